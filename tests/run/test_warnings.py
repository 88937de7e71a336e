"""Every host delivers a run's warnings."""

import json
import unittest

from command import AGENCY, CommandTest
from package import agency
from small_model import make_model_source
from viewer_client import ViewerProcess

# The only phase has its own update, so the facilitator's never runs.
SKIPPED_UPDATE = """
#include <agency/agency.h>
static void tally_step(ag_agent *self) { ag_tally(self, 0, 1); }
static void wait_step(ag_agent *self) {}
static void spawn_one(ag_agent *self) { ag_spawn(self, 0); }
static const ag_kind kinds[] = {{"cell"}};
static const ag_phase phases[] = {{"wait", .update = wait_step}};
static const ag_metric metrics[] = {{"steps_seen"}};
AG_MODEL(skipped) = {.name = "skipped", .steps = 3, .kinds = AG_TABLE(kinds),
                     .phases = AG_TABLE(phases), .metrics = AG_TABLE(metrics),
                     .facilitator = {.create = spawn_one, .update = tally_step}};
"""


class Warnings(CommandTest):
    def assert_every_host_warns(self, model, expected):
        completed = self.run_agency("run", model, "--json")
        (warning,) = json.loads(completed.stdout)["warnings"]
        self.assertIn(expected, warning)
        self.assertIn(warning, completed.stderr)
        self.assertEqual(self.run_agency_json("bench", model, "--repeat=2")["warnings"], [warning])
        with self.assertWarnsRegex(RuntimeWarning, expected):
            agency.Simulation(self.directory / model).run()

        viewer = ViewerProcess(AGENCY, model, "--no-open", cwd=self.directory)
        self.addCleanup(viewer.close)
        viewer.send_commands("step")
        self.assertEqual(viewer.wait_until()["warnings"], [warning])

    def test_a_models_warning(self):
        source = make_model_source("0", update='ag_warn(self, "the queue is full");')
        self.assert_every_host_warns(self.write_file("full.c", source), "the queue is full")

    def test_an_update_that_no_phase_runs(self):
        model = self.write_file("skipped.c", SKIPPED_UPDATE)
        self.assert_every_host_warns(model, "the facilitator's update never runs")
        self.assert_rejected("check", model, expected_status=1, expected_messages="never runs")


if __name__ == "__main__":
    unittest.main()

"""Python's use of the run specification, and the writes and declarations that it rejects."""
# Also under: address

import json
import unittest

from command import CommandTest
from package import agency
from small_model import make_model_source

CONFIG = {
    "model": "boids",
    "parameters": {"boids": 40},
    "seed": 5,
    "steps": 9,
    "changes": [{"step": 4, "name": "cohesion", "value": 0}],
}


class Specification(CommandTest):
    def setUp(self):
        super().setUp()
        self.config = self.directory / self.write_file("c.json", json.dumps(CONFIG))
        self.expected_hash = self.run_agency_json("run", "--config=c.json")["hash"]

    def test_a_config_gives_the_model_the_limit_and_the_changes(self):
        simulation = agency.Simulation(config=self.config)
        for _ in range(2):
            self.assertEqual(simulation.run()["step"].iloc[-1], 9)
            self.assertEqual(simulation.hash, self.expected_hash)
            simulation.reset()

    def test_a_loaded_checkpoint_keeps_its_pending_changes(self):
        self.run_agency("run", "--config=c.json", "--steps=2", "--save=s")
        simulation = agency.Simulation("boids", boids=7)
        simulation.load(self.directory / "s")
        simulation.step(7)
        self.assertEqual(simulation.hash, self.expected_hash)

    def test_the_report_repeats_an_assignment_that_overrides_the_schedule(self):
        schedule = self.directory / self.write_file("s.csv", "step,name,value\n2,cohesion,3\n")
        simulation = agency.Simulation(config=self.config, schedule=schedule)
        simulation.step(2)
        self.assertEqual(simulation.parameters["cohesion"], 3)
        simulation.set(cohesion=0.5)
        simulation.run()
        self.write_file("r.json", json.dumps(simulation.report))
        self.assertEqual(self.run_agency_json("run", "--config=r.json")["hash"], simulation.hash)

    def test_a_table_that_set_up_fills_survives_a_resume_and_a_reset(self):
        source = make_model_source("table[0]", "static int table[1];", set_up="table[0] += 7;")
        model = self.directory / self.write_file("table.c", source)
        self.run_agency("run", model, "--steps=1", "--save=s")
        self.assertEqual(self.run_agency_json("run", model, "--resume=s")["metrics"], {"value": 7})
        simulation = agency.Simulation(model)
        for restart in [simulation.reset, lambda: simulation.load(self.directory / "s")]:
            restart()
            simulation.step()
            self.assertEqual(
                (simulation.metrics, simulation.report["warnings"]), ({"value": 7}, [])
            )


class State(CommandTest):
    def test_nodes_have_their_names(self):
        path = self.directory / self.write_file("e.csv", "source,target\nOslo,Rome\nRome,Bern\n")
        simulation = agency.Simulation("epidemic", edges=path, infected=1)
        names = simulation.node_names[simulation.agents["node"]]
        self.assertCountEqual(names, ["Oslo", "Rome", "Bern"])
        links = zip(simulation.edges["source_name"], simulation.edges["target_name"], strict=True)
        self.assertCountEqual(map(sorted, links), [["Oslo", "Rome"], ["Bern", "Rome"]])
        self.assertIsNone(agency.Simulation("epidemic").node_names)

    def test_a_write_to_a_layer_or_to_the_edges_raises(self):
        for arrays in [agency.Simulation("wolfsheep").layers, agency.Simulation("epidemic").edges]:
            name = next(iter(arrays))
            with self.assertRaises(agency.InputError):
                arrays[name] = arrays[name] + 1
            with self.assertRaisesRegex(ValueError, "read-only"):
                arrays[name][0] = 1


class Declarations(unittest.TestCase):
    def test_an_ignored_or_ambiguous_declaration_is_rejected(self):
        for members, message in [
            ({"field": {"wealth": int}}, "'field' is unknown"),
            ({"color": "wealth"}, "'color' is unknown"),
            ({"agents": 500}, "'agents' would be ignored"),
            ({"fields": {"velocity": (float, 3)}}, "velocity cannot be"),
            ({"fields": {"velocity": None}}, "velocity cannot be"),
        ]:
            with self.assertRaisesRegex(agency.InputError, message):
                agency.Simulation(type("Declared", (agency.Model,), members))

    def test_a_constant_that_a_method_reads_is_accepted(self):
        class Growth(agency.Model):
            totals = {"size": int}
            increment = 3

            def step(self, agents):
                self.size += self.increment

        simulation = agency.Simulation(Growth)
        simulation.step(2)
        self.assertEqual(simulation.metrics["size"], 6)


if __name__ == "__main__":
    unittest.main()

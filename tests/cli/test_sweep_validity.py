"""A sweep's rows, warnings, trajectory hashes and Sobol indices say what its runs did."""

import json
import unittest
import xml.etree.ElementTree

from test_sweep import MODEL, SweepTest, wait_until

EXTINCTION_MODEL = """
#include <agency/agency.h>
typedef struct { int32_t count; } Settings;
typedef struct { double x; } Particle;
static void update_particle(ag_agent *self) {
    ((Particle *)ag_state(self))->x += ag_random_between(self, 0, 1);
    if (ag_step(self) == 5) ag_die(self);
}
static const ag_parameter parameters[] = {AG_PARAMETER(Settings, count, "3")};
static const ag_kind kinds[] = {
    {"particle", AG_FIELDS(Particle, x), .count = "count", .update = update_particle}};
AG_MODEL(extinction) = {
    .name = "extinction", .parameters = AG_TABLE(parameters), .kinds = AG_TABLE(kinds)};
"""


# Each step adds the number in the file `path` to memory that a global variable points to.
STATEFUL_MODEL = """
#include <agency/agency.h>
#include <stdio.h>
#include <stdlib.h>
typedef struct { char path[64]; } Settings;
static int64_t counter, *counters = &counter;
static void count_step(ag_agent *self) {
    FILE *file = fopen(((const Settings *)ag_parameters(self))->path, "r");
    int amount = 0;
    if (!file || fscanf(file, "%d", &amount) != 1) ag_fail(self, "no amount");
    if (file) fclose(file);
    if (counters == &counter) counters = calloc(1, sizeof *counters);
    *counters += amount;
}
static void measure_total(ag_facilitator *facilitator, double *metrics) { metrics[0] = *counters; }
static const ag_parameter parameters[] = {AG_PARAMETER(Settings, path, "a.txt")};
static const ag_kind kinds[] = {{"nobody"}};
static const ag_metric metrics[] = {{"total"}};
AG_MODEL(stateful) = {.name = "stateful", .steps = 10, .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds), .metrics = AG_TABLE(metrics), .measure = measure_total,
    .facilitator.update = count_step};
"""


class RunSpecification(SweepTest):
    def test_a_schedule_and_input_options_give_the_hashes_of_single_runs(self):
        links = "".join(f"{index},n{index},n{(index + 1) % 30}\n" for index in range(30))
        change = {"step": 2, "name": "recovery", "value": 0.01}
        shared = (
            *("--edges", self.write_file("e.csv", "when,p,q\n" + links), "--edge-columns", "p,q"),
            *("--schedule", self.write_file("s.csv", "step,name,value\n3,transmission,0.9\n")),
            *("--config", self.write_file("c.json", json.dumps({"changes": [change]}))),
            *("--steps", 9),
        )
        plan = ("sweep", "epidemic", *shared, "--vary", "infected=1,3", "--out", "a.db")
        self.run_agency(*plan, "--jobs", 1)
        for row in self.get_rows():
            settings = ("--set", f"infected={row['parameter_infected']}", "--seed", row["seed"])
            single_run = self.run_agency_json("run", "epidemic", *shared, *settings)
            self.write_file("row.json", self.get_results_csv("--run", row["run"]))
            replay = self.run_agency_json("run", "--config", "row.json")
            self.assertEqual((single_run["hash"], replay["hash"]), (row["hash"], row["hash"]))
        self.assert_rejected(*plan, "--edge-columns", "q,p", expected_messages="edge-columns")
        self.write_file("s.csv", "step,name,value\n4,transmission,0.9\n")
        self.assert_rejected(*plan, expected_messages="schedule")

    def test_ignored_columns_are_skipped_and_an_invalid_input_creates_no_file(self):
        agents = ("--agents-in", self.write_file("p.csv", "x,remark\n1,a\n2,b\n"))
        self.assert_rejected("sweep", MODEL, *agents, "--out=a.db", expected_messages="remark")
        self.assertFalse((self.directory / "a.db").exists())
        self.run_sweep(*agents, "--ignore-columns", "remark")
        self.assertEqual(self.get_rows()[0]["walkers"], "2")

    def test_a_report_supplies_its_step_limit_and_not_its_steps(self):
        report = self.run_agency("run", "epidemic", "--set=transmission=0", "--seed=1", "--json")
        self.write_file("r.json", report.stdout)
        varied = ("--vary", "transmission=0.05", "--replicates", 3)
        self.run_agency("sweep", "--config", "r.json", *varied, "--out", "a.db")
        self.run_agency("sweep", "epidemic", "--seed", 1, *varied, "--out", "b.db")
        self.assertEqual(self.get_rows(), self.get_rows(out="b.db"))

    def test_values_that_would_not_be_used_are_rejected(self):
        edges = ("--edges", self.write_file("e.csv", "a,b\nb,c\n"), "--set", "infected=1")
        self.write_file("s.csv", "step,name,value\n0,recovery,0.5\n")
        self.write_file("d.csv", "people,infected\n20,15\n10,5\n")
        self.write_file("bad.csv", "people,infected\n20,15\n10,11\n")
        sampled = ("--design", "lhs", "--samples", 4, "--range")
        for options, message in [
            ((*edges, "--vary", "people=100,5000"), "--edges replaces"),
            ((*edges, *sampled, "degree=2:4"), "--edges replaces"),
            (("--set", "people=10", "--set", "infected=50"), "infected=50 would exceed people=10"),
            (("--set", "people=10", "--vary", "infected=5,50,6"), "infected=50 would exceed"),
            (("--vary", "people=30:5:-5"), "infected=10 would exceed people=5"),
            ((*sampled, "people=9:99"), "infected=10 would exceed people=9"),
            (("--design", "bad.csv"), "infected=11 would exceed people=10"),
            (("--design", "d.csv", "--set", "people=50"), "--set"),
            (("--schedule", "s.csv", "--vary", "recovery=0.1,0.2"), "at step 0"),
        ]:
            self.assert_rejected(
                "sweep", "epidemic", *options, "--out", "a.db", expected_messages=message
            )
        self.assertFalse((self.directory / "a.db").exists())
        self.run_agency("sweep", "epidemic", "--design", "d.csv", "--out", "a.db")


class Identity(SweepTest):
    def test_runs_are_isolated_from_the_global_variables_of_earlier_runs(self):
        self.write_file("a.txt", "1")
        direct = STATEFUL_MODEL.replace("counters == &counter", "0")
        for name, source in [("direct", direct), ("allocated", STATEFUL_MODEL)]:
            model, out = self.write_file(f"{name}.c", source), f"{name}.db"
            output = self.run_agency("sweep", model, "--replicates=3", "--jobs=1", "--out", out)
            self.assertIn("not reproducible", output.stderr)
            self.assertEqual([row["total"] for row in self.get_rows(out=out)], ["10"] * 3)

    def test_a_changed_file_that_a_run_has_read_is_rejected(self):
        self.write_file("a.txt", "1")
        model = self.write_file("stateful.c", STATEFUL_MODEL)
        plan = ("sweep", model, "--vary", "path=a.txt,b.txt", "--out", "a.db")
        self.assertIn("1 failed", self.run_agency(*plan).stdout)
        self.write_file("b.txt", "2")
        self.run_agency(*plan, "--retry")
        self.write_file("b.txt", "3")
        extended = (*plan, "--replicates", 2, "--extend")
        self.assert_rejected(*extended, expected_messages="b.txt, which has changed")
        self.write_file("b.txt", "2")
        self.run_agency(*extended)
        self.assertEqual([row["total"] for row in self.get_rows()], ["10", "10", "20", "20"])

    def test_a_file_that_changes_during_the_sweep_stops_it(self):
        self.write_file("a.txt", "1")
        model = self.write_file("stateful.c", STATEFUL_MODEL)
        process = self.start_sweep("--replicates", 10**9, "--jobs", 1, model=model)
        wait_until(self.count_saved_runs)
        (self.directory / self.write_file("next.txt", "2")).replace(self.directory / "a.txt")
        self.assertEqual(process.wait(), 1)
        self.assertEqual({row["total"] for row in self.get_rows()}, {"10"})


class Warnings(SweepTest):
    def test_every_command_counts_and_shows_the_warnings(self):
        options = ("--vary", "label=none,warn", "--replicates", 2)
        outputs = [
            self.run_sweep(*options),
            self.run_agency("results", "a.db"),
            self.run_agency("analyze", "a.db", "--metric", "centre", "--plot", "p.svg"),
            self.run_agency("analyze", "a.db", "--metric", "centre", "--csv"),
        ]
        for output in outputs:
            self.assertIn("6 warnings in 2 runs", output.stderr)
            self.assertIn("run 3 and 1 more: =warning 1", output.stderr)
        self.assertIn("2 with warnings", self.read_file("p.svg"))
        self.assertEqual([row["warning_count"] for row in self.get_rows()], ["0", "0", "3", "3"])
        summary = self.run_agency_json("analyze", "a.db", "--metric", "centre")
        self.assertEqual((summary["warning_count"], summary["warned_runs"]), (6, 2))
        self.assertEqual(summary["warnings"], ["=warning 0", "=warning 1"])

        self.run_sweep("--vary", "label=none,warn", "--replicates", 3, "--extend")
        self.assertEqual(
            [tuple(row.values()) for row in self.get_rows("--warnings")],
            [(run, *row) for run in "456" for row in [("2", "'=warning 0"), ("1", "'=warning 1")]],
        )

    def test_a_run_with_many_distinct_warnings_keeps_their_total(self):
        self.run_sweep("--set", "label=warn", "--set", "walkers=1000", "--replicates", 50)
        rows = self.get_rows("--warnings")
        self.assertEqual(len(rows), 50 * 101)
        self.assertEqual(sum(int(row["count"]) for row in rows), 50 * 1000)
        self.assertIn("--warnings` lists the others", self.run_agency("results", "a.db").stderr)

    def test_warnings_survive_a_crash_and_are_not_duplicated_by_a_retry(self):
        statement = 'if (ag_step(self) == 1) ag_warn(self, "early"); else __builtin_trap();'
        source = EXTINCTION_MODEL.replace("if (ag_step(self) == 5) ag_die(self);", statement)
        options = (self.write_file("crash.c", source), "--set=count=1", "--replicates=2")
        for retry in ((), ("--retry",)):
            self.run_agency("sweep", *options, *retry, "--out=a.db", expected_status=1)
            self.assertEqual([row["warning_count"] for row in self.get_rows()], ["1", "1"])


class TrajectoryHashes(SweepTest):
    def test_runs_that_end_with_no_agents_differ_in_trajectory(self):
        model = self.write_file("extinction.c", EXTINCTION_MODEL)
        plan = ("sweep", model, "--replicates", 6, "--seed", 1)
        self.run_agency(*plan, "--out", "a.db")
        self.run_agency(*plan, "--every", 3, "--threads", 2, "--out", "b.db")
        rows = self.get_rows()
        self.assertEqual(len({row["hash"] for row in rows}), 1)
        self.assertEqual(len({row["trajectory_hash"] for row in rows}), 6)
        self.assertEqual(self.get_rows(out="b.db"), rows)

    def test_equal_trajectories_have_one_hash_whatever_the_seed(self):
        self.run_sweep("--set", "idle=true", "--replicates", 3)
        self.assertEqual(len({row["trajectory_hash"] for row in self.get_rows()}), 1)


class SobolIndices(SweepTest):
    def get_indices(self, metric, *options, out="a.db"):
        return self.get_rows("--metric", metric, "--csv", *options, command="analyze", out=out)

    def test_a_parameter_with_no_effect_has_an_index_of_zero(self):
        ranges = ("--range", "rewiring=0:1", "--range", "transmission=0.02:0.06")
        plan = ("sweep", "epidemic", "--set=people=100", *ranges, "--design=sobol", "--seed=1")
        for replicate_count in (1, 2):
            options = ("--samples", 64, "--replicates", replicate_count, "--extend")
            self.run_agency(*plan, *options, "--out", "a.db")
            seeds = [row["seed"] for row in self.get_rows()]
            self.assertEqual(len(set(seeds)), 64 * replicate_count)
            self.assertEqual(seeds[: 4 * replicate_count], seeds[:replicate_count] * 4)

            rewiring, transmission = self.get_indices("recovered", "--plot", "p.svg")
            self.assertEqual((rewiring["first"], rewiring["total"]), ("0", "0"))
            self.assertEqual((rewiring["total_low"], rewiring["total_high"]), ("", ""))
            self.assertIn("no effect", rewiring["note"])
            self.assertGreater(float(transmission["total_low"]), 0.3)
            self.assertLess(float(transmission["noise_low"]), float(transmission["noise_high"]))
            texts = set(xml.etree.ElementTree.XML(self.read_file("p.svg")).itertext())
            self.assertLessEqual({"(noise)", rewiring["note"]}, texts)

    def test_too_few_samples_give_no_interval_and_the_reason(self):
        for sample_count in (1, 2, 7, 8):
            out = f"{sample_count}.db"
            design = ("--range", "pace=0:1", "--range", "drift=0:1", "--design", "sobol")
            self.run_sweep(*design, "--samples", sample_count, "--seed", 1, out=out)
            for row in self.get_indices("centre", out=out):
                self.assertNotEqual(row["total"], "")
                self.assertEqual(row["first_low"] == row["total_high"] == "", sample_count < 8)
                self.assertEqual("too few usable samples" in row["note"], sample_count < 8)


if __name__ == "__main__":
    unittest.main()

"""`agency run` and `bench`: their reports, outputs and configs."""

# Also under: address thread

import json
import random
import unittest

from command import ROOT, SANITIZE, CommandTest

ALL_FIELD_TYPES = ROOT / "tests" / "cli" / "models" / "all_field_types.c"
WALKERS = ROOT / "tests" / "experiment" / "models" / "walkers.c"


class Run(CommandTest):
    def test_report_has_the_documented_keys(self):
        report = self.run_agency_json(
            "run", "boids", "--steps", 3, "--seed", 2**63 - 1, "--set", "boids=20"
        )
        keys = "model parameters seed engine threads isa steps agents updates seconds hash metrics"
        self.assertLessEqual(set(keys.split()), set(report))
        self.assertEqual((report["seed"], report["agents"], report["updates"]), (2**63 - 1, 20, 60))
        self.assertEqual(report["messages"], dict(sent=0, read=0, unread=0, undeliverable=0))
        self.assertRegex(report["hash"], "^[0-9a-f]{16}$")

    def test_the_default_seed_differs_and_fits_a_double(self):
        seeds = {self.run_agency_json("run", "boids", "--steps", 0)["seed"] for _ in range(3)}
        self.assertEqual(len(seeds), 3)
        self.assertLess(max(seeds), 2**53)

    def test_outputs_do_not_change_the_hash(self):
        run = ["run", ALL_FIELD_TYPES, "--seed", 5]
        outputs = "--agents-out a.csv --metrics-out m.csv --trace t.jsonl --story".split()
        self.assertEqual(
            self.run_agency_json(*run)["hash"], self.run_agency_json(*run, *outputs)["hash"]
        )
        self.assertEqual({p.name for p in self.directory.iterdir()}, {"a.csv", "m.csv", "t.jsonl"})

    def test_metrics_come_at_the_start_every_n_and_the_end(self):
        for steps, expected in [(0, [0]), (8, [0, 4, 8]), (10, [0, 4, 8, 10])]:
            report = self.run_agency_json(
                "run", ALL_FIELD_TYPES, "--steps", steps, "--every", 4, "--metrics-out", "m.csv"
            )
            rows = self.read_csv_rows("m.csv")
            self.assertEqual([int(row.pop("step")) for row in rows], expected)
            self.assertEqual({k: float(v) for k, v in rows[-1].items()}, report["metrics"])

    def test_no_metric_takes_the_name_of_the_step_or_the_clock(self):
        source = (ROOT / "cli" / "templates" / "plain.c").read_text()
        self.write_file("my.c", source.replace('"broke"', '"Step"').replace('"richest"', '"time"'))
        for every, header in [
            (1, "step,metric_Step,time"),
            ("1s", "step,metric_Step,metric_time,time"),
        ]:
            self.run_agency("run", "my.c", "--steps", 1, "--every", every, "--metrics-out", "m.csv")
            self.assertEqual(self.read_file("m.csv").splitlines()[0], header)

    def test_when_every_agent_dies_the_mean_is_empty(self):
        outputs = "--metrics-out m.csv --agents-out a.csv".split()
        report = self.run_agency_json(
            "run", ALL_FIELD_TYPES, "--set", "keepers=0", "--steps", 999, *outputs
        )
        self.assertEqual((report["agents"], report["outcome"]), (0, "extinct"))
        self.assertIsNone(report["metrics"]["mean_weight"])
        self.assertEqual(self.read_csv_rows("m.csv")[-1]["mean_weight"], "")
        self.assertEqual(self.read_csv_rows("a.csv"), [])

    def test_trace_accounts_for_every_message(self):
        message_counts = self.run_agency_json(
            "run", ALL_FIELD_TYPES, "--seed", 1, "--trace", "t.jsonl"
        )["messages"]
        lines = [json.loads(line) for line in self.read_file("t.jsonl").splitlines()]
        self.assertEqual(len(lines), message_counts["read"] + message_counts["undeliverable"])
        self.assertEqual([line["time"] for line in lines], sorted(line["time"] for line in lines))
        keys = ["time", "from", "to", "type", "performative", "conversation", "content"]
        self.assertEqual(list(lines[0]), keys)
        self.assertEqual((lines[0]["type"], lines[0]["performative"]), ("food", "propose"))
        self.assertTrue(0 < lines[0]["content"] < 0.1)

    def test_fifty_steps_and_fifty_more_are_a_hundred(self):
        for world in (["boids=300"], ["boids=60", "width=130", "height=90"]):
            run = ["run", "boids", "--seed", 3, *(f"--set={setting}" for setting in world)]
            uninterrupted = self.run_agency_json(*run, "--steps", 100, "--agents-out", "whole.csv")
            self.run_agency(*run, "--steps", 50, "--agents-out", "half.csv")
            header, *rows = self.read_file("half.csv").splitlines(keepends=True)
            random.Random(1).shuffle(rows)
            self.write_file("half.csv", header + "".join(rows))
            resumed = self.run_agency_json(
                *run, "--steps=50", "--agents-in=half.csv", "--agents-out=half.csv"
            )
            self.assertEqual(self.read_file("half.csv"), self.read_file("whole.csv"))
            self.assertEqual(resumed["hash"], uninterrupted["hash"])

    def test_every_field_type_reads_back(self):
        self.run_agency("run", ALL_FIELD_TYPES, "--seed", 1, "--steps", 8, "--agents-out", "a.csv")
        keeper = self.read_csv_rows("a.csv")[0]
        self.assertEqual((keeper["name"], keeper["wage"]), ('\'=Zoë, "Z"', "25.50"))
        self.assertEqual((keeper["scores"], keeper["rounds"]), ("[1,-2,3]", "[1,2]"))
        self.run_agency(
            "run", ALL_FIELD_TYPES, "--steps", 0, "--agents-in", "a.csv", "--agents-out", "b.csv"
        )
        self.assertEqual(self.read_file("a.csv"), self.read_file("b.csv"))

    def test_a_network_reads_back(self):
        self.write_file("odd.csv", 'from,to\n-1,=b\n"%c","#d"\n"e, f",-1\nalone,alone\n"//g",=b\n')
        for start in (["--set=degree=1", "--set=people=300"], ["--edges=odd.csv"]):
            run = ["run", "epidemic", "--seed=1", "--set=infected=1", "--agents-out=a.csv"]
            first = (
                self.run_agency_json(*run, *start, "--edges-out=e.csv")["hash"],
                self.read_file("a.csv"),
            )
            again = self.run_agency_json(*run, "--edges=e.csv", "--edges-out=f.csv")["hash"]
            self.assertEqual((again, self.read_file("a.csv")), first)
            self.assertEqual(self.read_file("e.csv"), self.read_file("f.csv"))
        self.assertIn("'=b", self.read_file("e.csv"))
        self.assert_rejected("run", "boids", "--edges-out=e.csv", expected_messages="no network")

    def test_layers_have_a_row_for_each_cell(self):
        self.run_agency("run", "wolfsheep", "--set=width=7", "--steps=3", "--layers-out=l.csv")
        cells = [tuple(map(int, row.values())) for row in self.read_csv_rows("l.csv")]
        self.assertEqual([cell[:2] for cell in cells], [(x, y) for y in range(7) for x in range(7)])
        self.assertGreater(len({cell[2] for cell in cells}), 3)
        self.assert_rejected("run", "boids", "--layers-out=l.csv", expected_messages="no layers")

    def test_a_report_is_a_config_that_reproduces_the_run(self):
        self.write_file("a.csv", "x,y,vx,vy\n1,2,0.5,0\n3,2,0,1\n30,9,1,1\n")
        change = {"step": 4, "name": "cohesion", "value": 0.3}
        self.write_file(
            "c.json", json.dumps({"parameters": {"max_speed": 2.1}, "changes": [change]})
        )
        run = ["run", "boids", "--steps", 9, "--agents-in", "a.csv"]
        first = self.run_agency_json(*run, "--config", "c.json")
        self.assertNotEqual(
            first["hash"], self.run_agency_json(*run, "--set", "max_speed=2.1")["hash"]
        )
        self.assertEqual((first["parameters"]["cohesion"], first["changes"]), (0.2, [change]))

        self.write_file("again.json", "\ufeff" + json.dumps(first))
        again = self.run_agency_json("run", "--config", self.directory / "again.json", cwd="/")
        for key in ("hash", "seed", "steps", "parameters", "metrics"):
            self.assertEqual(again[key], first[key])
        overridden = self.run_agency_json("run", "--config", "again.json", "--set", "max_speed=3")
        self.assertEqual(overridden["parameters"]["max_speed"], 3)

        self.write_file("a.csv", "x,y,vx,vy\n1,2,0.5,0\n")
        self.assert_rejected("run", "--config", "again.json", expected_messages="a.csv has changed")
        self.assertEqual(self.run_agency_json(*run, "--config", "again.json")["agents"], 1)

    def test_a_change_applies_once_its_step_is_done(self):
        def get_hash_after(steps, changes):
            self.write_file("c.json", json.dumps({"seed": 1, "steps": steps, "changes": changes}))
            return self.run_agency_json("run", "boids", "--set", "boids=200", "--config", "c.json")[
                "hash"
            ]

        change = [{"step": 2, "name": "alignment", "value": 0}]
        self.assertEqual(get_hash_after(2, change), get_hash_after(2, []))
        self.assertNotEqual(get_hash_after(3, change), get_hash_after(3, []))

    def test_only_a_small_run_prints_its_log_by_default(self):
        def prints_log(*options):
            return (
                "keeper 1 arrives"
                in self.run_agency("run", ALL_FIELD_TYPES, "--steps", 1, *options).stdout
            )

        self.assertTrue(prints_log())
        self.assertFalse(prints_log("--quiet"))
        self.assertFalse(prints_log("--set", "animals=500"))
        self.assertTrue(prints_log("--set", "animals=500", "--story"))
        self.assertFalse(prints_log("--json", "--story"))

    def test_an_output_on_standard_output_is_not_mixed_with_other_text(self):
        output = self.run_agency("run", ALL_FIELD_TYPES, "--steps", 2, "--metrics-out", "-").stdout
        self.assertEqual([line.split(",")[0] for line in output.splitlines()], ["step", *"012"])

    def test_what_a_model_prints_stays_out_of_results(self):
        run = ["run", WALKERS, "--set", "label=print", "--steps", 1]
        completed = self.run_agency(*run, "--json")
        self.assertEqual((json.loads(completed.stdout)["steps"], completed.stderr), (1, "begun\n"))
        self.assertEqual(len(self.run_agency(*run, "--metrics-out", "-").stdout.splitlines()), 3)

    def test_a_long_table_is_the_same_on_every_engine(self):
        sheep = f"--set=sheep={5000 if SANITIZE else 70000}"
        run = ["run", "wolfsheep", "--seed=1", "--steps=1", "--set=width=400", sheep]
        self.run_agency(*run, "--engine=sequential", "--agents-out=a.csv")
        ids = [int(row["id"]) for row in self.read_csv_rows("a.csv")]
        self.assertEqual(ids, sorted(set(ids)))
        for engine in ("threads", "tasks", "fibers"):
            report = self.run_agency_json(
                *run[:3],
                "--steps=0",
                "--set=width=400",
                "--agents-in=a.csv",
                "--engine",
                engine,
                "--threads=3",
                "--agents-out=b.csv",
            )
            self.assertEqual(
                (report["agents"], self.read_file("b.csv")), (len(ids), self.read_file("a.csv"))
            )

    def test_bench_leaves_the_outputs_of_its_last_run(self):
        outputs = "--agents-out a.csv --metrics-out m.csv --trace t.jsonl".split()
        self.run_agency("run", ALL_FIELD_TYPES, "--seed", 9, *outputs)
        expected = [self.read_file(name) for name in outputs[1::2]]
        self.run_agency("run", ALL_FIELD_TYPES, "--seed", 1, *outputs)
        self.assertNotIn(
            "arrives",
            self.run_agency("bench", ALL_FIELD_TYPES, "--seed=7", "--repeat=3", *outputs).stdout,
        )
        self.assertEqual([self.read_file(name) for name in outputs[1::2]], expected)

    def test_a_stalled_run_lists_the_waiting_agents(self):
        for mode in ([], ["--free"]):
            completed = self.run_agency(
                "run",
                ALL_FIELD_TYPES,
                "--set=keepers=0",
                "--set=animals=12",
                "--set=wait=1",
                "--json",
                *mode,
            )
            self.assertEqual(json.loads(completed.stdout)["outcome"], "stalled")
            self.assertEqual(len(json.loads(completed.stdout)["waiting"]), 10)

    def test_free_runs_end_on_every_engine(self):
        run = [
            "run",
            ALL_FIELD_TYPES,
            "--free",
            "--speed",
            1000,
            "--set",
            "keepers=0",
            "--metrics-out=m.csv",
        ]
        for engine in ("sequential", "threads", "threads --threads per-agent", "tasks", "fibers"):
            report = self.run_agency_json(*run, "--engine", *engine.split())
            self.assertEqual((report["outcome"], report["free"]), ("extinct", True))
            self.assertGreater(float(self.read_csv_rows("m.csv")[-1]["time"]), 3)

    def test_bench_averages_individually_reproducible_runs(self):
        self.write_file("c.json", '{"changes": [{"step": 5, "name": "appetite", "value": 2}]}')
        for options in ([], ["--config", "c.json"]):
            runs = [
                self.run_agency_json("run", ALL_FIELD_TYPES, "--seed", seed, *options)
                for seed in (7, 8, 9)
            ]
            bench = self.run_agency_json(
                "bench", ALL_FIELD_TYPES, "--seed", 7, "--repeat", 3, *options
            )
            self.assertEqual(bench["updates"], sum(run["updates"] for run in runs) / 3)
            for name, mean in bench["metrics"].items():
                self.assertAlmostEqual(mean, sum(run["metrics"][name] for run in runs) / 3)
            self.assertTrue(0 < bench["fastest"] <= bench["seconds"] <= bench["slowest"])

    def test_every_command_and_model_describes_itself(self):
        overview = self.run_agency("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        for command in (line.split()[0] for line in overview.splitlines()):
            self.assertRegex(
                self.run_agency(command, "--help").stdout, f"(?s)Examples:.* {command}"
            )
        for name in (line.split()[0] for line in self.run_agency("list").stdout.splitlines()):
            text = self.run_agency("describe", name).stdout
            for parameter in self.run_agency_json("describe", name)["parameters"]:
                self.assertIn(f"  {parameter['name']} = ", text)


if __name__ == "__main__":
    unittest.main()

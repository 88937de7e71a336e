"""Runs limited by simulation time: --until, periodic rows, and the reported outcome."""

# Also under: address

import json
import subprocess
import unittest

from command import AGENCY, ROOT, CommandTest, parse_csv_rows

QUEUE = ROOT / "tests" / "cli" / "models" / "queue.c"
CENTURIES = QUEUE.with_name("centuries.c")
RUN = ("run", QUEUE, "--seed", 1)


class Clock(CommandTest):
    def test_a_timer_past_the_limit_fails_the_run_only_when_it_is_next(self) -> None:
        for options in ([], ["--every=3650d", "--metrics-out=m.csv"]):
            self.assert_rejected(
                "run", CENTURIES, *options, expected_status=1, expected_messages="292 years"
            )
        for limit in ("--steps=3", "--until=100000d"):
            report = self.run_agency_json("run", CENTURIES, limit)
            self.assertEqual((report["outcome"], report["steps"]), ("completed", 3))

    def test_sigterm_stops_the_rows_of_a_long_gap_between_steps(self) -> None:
        command = [AGENCY, "run", CENTURIES, "--every=1ms", "--metrics-out=-"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout
            process.stdout.read(1)
            process.terminate()
            self.assertLess(len(process.stdout.read(10**7)), 10**7)
        self.assertEqual(process.returncode, 130)

    def test_until_stops_after_the_last_step_that_is_due(self):
        report = self.run_agency_json(*RUN, "--until", "1m")
        self.assertLessEqual(report["time"], 60)
        self.assertGreater(self.run_agency_json(*RUN, "--steps", report["steps"] + 1)["time"], 60)
        self.write_file("c.json", json.dumps({"until": 60}))
        for equivalent_option in ("--until=60", "--until=60000ms", "--config=c.json"):
            self.assertEqual(self.run_agency_json(*RUN, equivalent_option)["hash"], report["hash"])
        self.assertEqual(
            self.run_agency_json("run", "boids", "--set=boids=2", "--until=1h")["steps"], 3600
        )
        self.assertIn("clock", self.run_agency(*RUN, "--until", 60).stdout)
        bench = self.run_agency_json("bench", QUEUE, "--seed=1", "--repeat=1", "--until=60")
        self.assertEqual(bench["metrics"], report["metrics"])
        for invalid_value in ("0", "-1s", "soon", "1e30", "400000d"):
            self.assert_rejected(*RUN, f"--until={invalid_value}", expected_messages="--until")

    def test_a_sweep_stops_at_the_same_time(self):
        sweep = ("sweep", QUEUE, "--replicates", 3, "--every", 7, "--out", "a.db")
        self.run_agency(*sweep, "--until", 60)
        for row in parse_csv_rows(self.run_agency("results", "a.db").stdout):
            self.write_file(
                "c.json", self.run_agency("results", "a.db", "--run", row["run"]).stdout
            )
            for single_run in (("--seed", row["seed"], "--until", 60), ("--config", "c.json")):
                self.assertEqual(
                    self.run_agency_json("run", QUEUE, *single_run)["hash"], row["hash"]
                )
        self.assert_rejected(*sweep, "--until", 61, expected_messages="until")

    def test_a_series_on_the_clock_matches_each_single_run(self):
        options = ("--until=31", "--every=2.5s")
        self.run_agency("sweep", QUEUE, *options, "--vary=customers=1,40", "--seed=1", "--out=a.db")
        series = parse_csv_rows(self.run_agency("results", "a.db", "--series").stdout)
        short, long = ([row for row in series if row["run"] == run] for run in "12")
        single_run = self.run_agency(
            "run", QUEUE, *options, "--seed", long[0]["seed"], "--metrics-out=-"
        )
        self.assertEqual(
            [(row["time"], row["served"]) for row in long],
            [(row["time"], row["served"]) for row in parse_csv_rows(single_run.stdout)][:13],
        )
        self.assertEqual((short[-1]["served"], len(short) < 13), ("2", True))
        means = self.run_agency_json("analyze", "a.db", "--series", "--plot=p.svg")["series"]
        self.assertEqual((means[-1]["time"], means[-1]["mean"]), (30, int(long[-1]["served"])))
        self.assertIn("time (s)", self.read_file("p.svg"))

    def test_a_row_on_the_clock_is_the_state_at_that_time(self):
        rows = parse_csv_rows(
            self.run_agency(*RUN, "--until=30", "--every=2.5s", "--metrics-out=-").stdout
        )
        self.assertEqual(list(rows[0]), ["step", "served", "time"])
        self.assertEqual([float(row["time"]) for row in rows], [2.5 * i for i in range(13)])
        for row in rows[1:]:
            single_run = self.run_agency_json(*RUN, "--until", row["time"])
            self.assertEqual(single_run["steps"], int(row["step"]))
            self.assertEqual(single_run["metrics"]["served"], int(row["served"]))

    def test_a_resumed_run_keeps_its_time_limit_and_its_rows(self):
        outputs = ("--every=0.5s", "--metrics-out=m.csv", "--trace=t.jsonl")
        expected = (
            self.run_agency_json(*RUN, *outputs, "--until=60")["hash"],
            self.read_file("m.csv"),
            self.read_file("t.jsonl"),
        )
        for first, second in [("--until=20", ["--until=60"]), ("--steps=9", [])]:
            self.run_agency(*RUN, *outputs, "--until=60", first, "--save=s")
            resumed = self.run_agency_json(*RUN, *outputs, *second, "--resume=s")
            self.assertEqual(
                (resumed["hash"], self.read_file("m.csv"), self.read_file("t.jsonl")), expected
            )

    def test_idle_handlers_are_distinguished_from_deadlocked_scripts(self):
        completed = self.run_agency(*RUN)
        self.assertIn("had nothing left to do", completed.stdout)
        self.assertEqual(completed.stderr, "")
        blocked = self.run_agency(
            "run", "messaging", "--set=workload=idle", "--set=style=blocking", "--set=agents=3"
        )
        self.assertIn("stalled", blocked.stdout)
        self.assertIn("still wait", blocked.stderr)

    def test_a_model_that_makes_no_agents_gets_a_warning(self):
        self.write_file("empty.c", QUEUE.read_text().replace('"tellers",', ""))
        self.assertIn("`.count`", self.run_agency("run", "empty.c").stderr)
        self.assert_rejected("check", "empty.c", expected_status=1, expected_messages="`.count`")


if __name__ == "__main__":
    unittest.main()

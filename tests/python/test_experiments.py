"""Sweeps, tournaments and strategies from Python, and the manual's examples."""

import contextlib
import io
import re
import runpy
import subprocess
import sys
import unittest

import pandas as pd

from command import ROOT, CommandTest
from package import agency

WALKERS = ROOT / "tests" / "experiment" / "models" / "walkers.c"


class Counter(agency.Model):
    parameters = {"stride": 1}
    totals = {"total": int}

    def step(self, agents):
        self.total += 12 // self.stride + agents.random_below(2).sum()


def copycat(request):
    return request["theirs"][-1:] or "C"


class Experiments(CommandTest):
    def test_a_sweep_matches_the_command_line(self):
        options = ("--vary", "wanted=2,4", "--replicates", 3, "--seed", 9, "--set", "width=50")
        self.run_agency("sweep", "schelling", *options, "--out", "a.db")
        table = io.StringIO(self.run_agency("results", "a.db").stdout)
        expected = pd.read_csv(table, dtype={"hash": str})
        runs = agency.sweep("schelling", vary={"wanted": [2, 4]}, replicates=3, seed=9, width=50)
        columns = ["seed", "wanted", "moves", "hash"]
        pd.testing.assert_frame_equal(runs[columns], expected[columns])
        self.assertEqual(len(runs), 6)

    def test_varied_values_are_not_split_at_commas(self):
        lineups = ["cooperator,defector", ["grudger", copycat]]
        runs = agency.sweep("prisoners", vary={"strategies": lineups}, steps=3)
        self.assertEqual(list(runs["strategies"]), ["cooperator,defector", "grudger,host:copycat"])
        self.assertEqual(list(runs["status"]), ["ok", "ok"])
        labels = [" a", "b\\,", "[1]"]
        self.assertEqual(list(agency.sweep(WALKERS, vary={"label": labels})["label"]), labels)
        with self.assertRaisesRegex(agency.InputError, "no values"):
            agency.sweep("boids", vary={"cohesion": []})

    def test_a_config_and_a_schedule_give_the_hash_of_a_single_run(self):
        self.write_file("c.json", '{"changes": [{"step": 2, "name": "pace", "value": 3}]}')
        self.write_file("s.csv", "step,name,value\n5,pace,0.5\n")
        files = {"config": self.directory / "c.json", "schedule": self.directory / "s.csv"}
        run = agency.sweep(WALKERS, **files).iloc[0]
        options = ("--config", "c.json", "--schedule", "s.csv", "--seed", run["seed"])
        self.assertEqual(self.run_agency_json("run", WALKERS, *options)["hash"], run["hash"])

    def test_warnings_reach_the_caller_of_sweep_and_of_results(self):
        out, expected = self.directory / "a.db", r"warning 0 \(in 1 of 2 runs, first in run 2"
        with self.assertWarnsRegex(RuntimeWarning, expected):
            runs = agency.sweep(WALKERS, vary={"label": ["a", "warn"]}, walkers=2, out=out)
        self.assertEqual(list(runs["warning_count"]), [0, 2])
        with self.assertWarnsRegex(RuntimeWarning, expected):
            agency.results(out)

    def test_series_and_ranges(self):
        rows = agency.sweep(
            "boids", ranges={"cohesion": (1, 2)}, design="lhs", samples=4, steps=6, every=3, boids=9
        )
        self.assertEqual(list(rows["step"]), [0, 3, 6] * 4)
        self.assertEqual(sorted((rows["cohesion"].unique() * 4).astype(int)), [4, 5, 6, 7])

    def test_a_series_on_the_clock(self):
        rows = agency.sweep("schelling", until=30, period=15)
        self.assertEqual(list(rows["time"]), [0, 15, 30])

    def test_a_python_model_is_swept_and_its_failures_shown(self):
        with self.assertWarnsRegex(RuntimeWarning, "1 of 3 runs failed.*ZeroDivisionError"):
            runs = agency.sweep(Counter, vary={"stride": [3, 0, 4]}, steps=5, jobs=2)
        self.assertEqual(list(runs["status"]), ["ok", "failed", "ok"])
        reference = agency.Simulation(Counter, seed=runs["seed"][2], stride=4)
        reference.step(5)
        self.assertEqual(
            (reference.hash, reference.metrics["total"]), (runs["hash"][2], runs["total"][2])
        )

    def test_a_changed_model_is_rejected(self):
        class Changed(Counter):
            def step(self, agents):
                self.total += 1

        Changed.__name__ = "Counter"
        out = self.directory / "a.db"
        first = agency.sweep(Counter, replicates=2, steps=2, out=out)
        pd.testing.assert_frame_equal(agency.sweep(Counter, replicates=2, steps=2, out=out), first)
        with self.assertRaisesRegex(agency.InputError, "model"):
            agency.sweep(Changed, replicates=2, steps=2, out=out)
        self.assertEqual(len(agency.sweep(Counter, replicates=3, steps=2, out=out, extend=True)), 3)

    def test_a_changed_helper_or_constant_is_rejected(self):
        source = """if True:
            import json, numpy as np
            RATE, TABLE = 2, np.arange(3000)
            def helper(depth=3): return helper(depth - 1) if depth else RATE + TABLE[1500]
            class Mine(agency.Model):
                totals, extra = {"total": int}, 5
                def step(self, agents): self.total += helper() + self.extra + len(json.dumps(1))
        """

        def sweep(text):
            exec(text, names := {"agency": agency, "__name__": "mine"})
            return list(agency.sweep(names["Mine"], steps=1, out=self.directory / "a.db")["total"])

        self.assertEqual([sweep(source), sweep("\n# Moved.\n" + source)], [[1508], [1508]])
        for old, new in [
            ("= 2,", "= 3,"),
            ("3000)", "3000) * 2"),
            ("TE +", "TE -"),
            (", 5", ", 6"),
        ]:
            with self.subTest(new), self.assertRaisesRegex(agency.InputError, "model"):
                sweep(source.replace(old, new))

    def test_a_python_strategy_scores_like_its_c_equivalent(self):
        others = ["defector", "alternator", "grudger"]
        expected, actual = (
            agency.tournament("prisoners", [*others, strategy], seed=1, replicates=1)
            for strategy in ("tit_for_tat", copycat)
        )
        self.assertIn("copycat", list(actual["entrant"]))
        pd.testing.assert_frame_equal(
            actual.drop(columns="entrant"), expected.drop(columns="entrant")
        )

    def test_a_market_strategy_plays_and_an_invalid_response_forfeits(self):
        decisions = set()

        def eager(request):
            decisions.add(request["decision"])
            if request["decision"] == "offer" and request["news"] == "opened":
                company = request["listings"][0]["company"]["number"]
                return {"action": "offer", "company": company, "price": 9.5}
            return {"action": "accept" if request["decision"] == "reply" else "pass"}

        sim = agency.Simulation(
            "market", seed=1, strategies=[eager], engine="threads", threads="per-agent"
        )
        sim.step(10**6)
        self.assertEqual(
            (decisions, sim.metrics["illegal_answers"]), ({"offer", "reply", "bid"}, 0)
        )
        reference = agency.Simulation("market", seed=1, strategies=[eager], engine="sequential")
        reference.step(10**6)
        self.assertEqual(sim.hash, reference.hash)
        with self.assertWarnsRegex(RuntimeWarning, "forfeits.*expected an object"):
            agency.Simulation("market", seed=1, strategies=["bold", lambda _: 3]).step(10**6)

    def test_manual_examples_run(self):
        page = (ROOT / "docs/python.md").read_text()
        script = "".join(re.findall(r"^```python\n(.*?)^```$", page, re.M | re.S))
        with contextlib.chdir(self.directory), contextlib.redirect_stdout(io.StringIO()) as printed:
            runpy.run_path(self.write_file("page.py", script))
        self.assertIn("wary", printed.getvalue())

    def test_figure_example_writes_an_image(self):
        example = ROOT / "examples/python/sweep_figure.py"
        subprocess.run(
            [sys.executable, "-W", "error::RuntimeWarning", example], cwd=self.directory, check=True
        )
        self.assertGreater(len((self.directory / "threshold.png").read_bytes()), 20_000)


if __name__ == "__main__":
    unittest.main()

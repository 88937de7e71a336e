"""`agency tournament`, and strategies from files and other processes."""

# Also under: address

import csv
import json
import shlex
import signal
import subprocess
import sys
import time
import unittest
from xml.etree import ElementTree

from command import AGENCY, ROOT, CommandTest

THREE_ENTRANTS = ["--entrants", "cooperator,defector,tit_for_tat"]
EXEC_STRATEGY = "exec:" + shlex.join([sys.executable, str(ROOT / "examples" / "prisoner.py")])
STRATEGY_SOURCE = """#include <agency/prisoner.h>
static ag_move choose(ag_dilemma *game) {
    return ag_their_move(game, 1) ? ag_cooperate_with_chance(game, 1.0 / 3) : AG_COOPERATE;
}
AG_PRISONER_STRATEGY = {"copy", choose};
"""
SPECIAL_NAMES_MODEL = """#include <agency/agency.h>
#include <agency/tournament.h>
static ag_status play(ag_game *game, ag_error *error) { return AG_OK; }
static const char *const strategies[] = {"only"}, *const roles[] = {"=buyer, first", NULL};
static const ag_metric measures[] = {{"gain, net"}};
static const ag_tournament tournament = {
    {strategies, 1, sizeof *strategies}, .roles = roles, .measures = {measures, 1}, .play = play};
static const ag_kind kinds[] = {{.name = "player"}};
AG_MODEL(odd) = {.name = "odd", .kinds = AG_TABLE(kinds), .tournament = &tournament};
"""


class Tournament(CommandTest):
    def run_tournament(self, *options):
        return self.run_agency_json("tournament", "prisoners", "--seed", 1, *options)

    def test_the_standings_exclude_self_play(self):
        standings = self.run_tournament(*THREE_ENTRANTS, "--standings-out", "s.csv")["standings"]
        actual = [
            (
                s["rank"],
                s["strategy"],
                *(round(s[m]["mean"], 9) for m in ("score", "wins", "cooperation")),
            )
            for s in standings
        ]
        expected = [
            (1, "defector", 3.01, 1, 0),
            (2, "tit_for_tat", 1.9975, 0, 0.5025),
            (3, "cooperator", 1.5, 0, 1),
        ]
        self.assertEqual(actual, expected)
        rows = self.read_csv_rows("s.csv")
        self.assertEqual(
            [float(r["score_high"]) for r in rows], [s["score"]["high"] for s in standings]
        )
        self.assertRegex(
            self.run_agency("tournament", "prisoners", *THREE_ENTRANTS).stdout,
            r"1  defector +3.010 ± 0.000",
        )

    def test_an_interval_has_the_width_that_theory_gives(self):
        """Against `random`, a cooperator scores 0 or 3: a standard deviation of 1.5."""
        options = ["--entrants", "random,cooperator", "--set", "turns=25", "--replicates", 2500]
        score = self.run_tournament(*options)["standings"][1]["score"]
        error = 1.5 / (25 * 2500) ** 0.5
        self.assertAlmostEqual(score["mean"], 1.5, delta=4 * error)
        self.assertAlmostEqual((score["high"] - score["low"]) / (2 * 1.96 * error), 1, delta=0.05)

    def test_results_do_not_depend_on_the_thread_count(self):
        options = [
            "--set",
            "noise=0.05",
            "--replicates",
            2,
            "--moran",
            36,
            "--trials",
            20,
            "--generations",
            100,
        ]
        one, three = (self.run_tournament(*options, "--threads", threads) for threads in (1, 3))
        self.assertEqual((one["threads"], three["threads"], one["turns"]), (1, 3, 2 * 666 * 200))
        self.assertEqual((one["standings"], one["moran"]), (three["standings"], three["moran"]))

    def test_noise_reaches_the_moran_process(self):
        options = [
            "--entrants",
            "win_stay_lose_shift,tit_for_tat",
            "--moran",
            "5,5",
            "--replicates",
            100,
        ]
        noiseless, noisy = (
            self.run_tournament(*options, "--set", f"noise={noise}")["moran"]["fixations"][0][
                "rate"
            ]
            for noise in (0, 0.05)
        )
        self.assertTrue(noiseless["low"] < 0.5 < noiseless["high"] < noisy["low"])

    def test_a_file_plays_as_the_bundled_strategy_does(self):
        self.write_file("my copy.c", STRATEGY_SOURCE)
        tables, scores = [], []
        for name in "generous_tit_for_tat", "my copy.c":
            standings = self.run_tournament(
                "--entrants", f"joss,{name},random", "--set", "noise=0.1"
            )["standings"]
            tables.append([s["score"] for s in standings])
            options = ["--set", f"strategies=joss,{name}", "--steps", 50, "--seed", 1]
            scores.append(
                self.run_agency_json("run", "prisoners", *options)["metrics"]["score_joss"]
            )
        self.assertEqual(tables[0], tables[1])
        self.assertEqual(scores[0], scores[1])

    def test_no_output_overwrites_a_strategy(self):
        self.write_file("copy.c", STRATEGY_SOURCE)
        for arguments in [
            ("tournament", "prisoners", "--entrants", "all,copy.c", "--standings-out"),
            ("run", "prisoners", "--set", "strategies=defector,copy.c", "--metrics-out"),
        ]:
            self.assert_rejected(*arguments, "./copy.c", expected_messages="overwrite")
            self.assertEqual(self.read_file("copy.c"), STRATEGY_SOURCE)

    def test_a_forfeit_does_not_change_the_other_results(self):
        entrants = f"defector,exec:exit 3,{EXEC_STRATEGY},exec:echo 7; cat"
        result = self.run_tournament(
            "--entrants", entrants, "--replicates", 2, "--pairs-out", "p.csv"
        )
        single_run = self.run_tournament(
            "--entrants", f"defector,{EXEC_STRATEGY}", "--replicates", 2
        )
        self.assertEqual(
            [f["strategy"] for f in result["forfeits"]], ["exec:exit 3", "exec:echo 7; cat"]
        )
        self.assertEqual(result["standings"], single_run["standings"])
        self.assertAlmostEqual(single_run["standings"][1]["cooperation"]["mean"], 1 / 3, delta=0.1)
        self.assertEqual(len(self.read_file("p.csv").splitlines()), 1 + 4)

    def test_a_prisoner_who_forfeits_retires_and_the_rest_play_on(self):
        options = [
            "--set",
            "strategies=cooperator,exec:exit 1",
            "--set",
            "prisoners=4",
            "--set",
            "games=20",
        ]
        for mode in [], ["--free"]:
            completed = self.run_agency("run", "prisoners", *options, *mode, "--json")
            result = json.loads(completed.stdout)
            self.assertEqual((result["agents"], result["metrics"]["moves"]), (0, 40))
            self.assertEqual(completed.stderr.count("forfeits"), 2)

    def test_a_config_cannot_name_code_to_run(self):
        config = {"model": "prisoners", "parameters": {"strategies": "exec:touch ran"}}
        self.assert_rejected(
            "run",
            "prisoners",
            "--config",
            self.write_file("c.json", json.dumps(config)),
            expected_messages="command line",
        )
        self.assertFalse((self.directory / "ran").exists())

    def test_the_heat_map_has_a_cell_for_each_pair_and_keeps_names_as_text(self):
        name = EXEC_STRATEGY + " '<b>&'"
        self.run_tournament(
            "--entrants", f"defector,cooperator,{name}", "--replicates", 1, "--matrix-out", "m.svg"
        )
        tips = [
            e.text
            for e in ElementTree.fromstring(self.read_file("m.svg")).iterfind("{*}rect/{*}title")
        ]
        self.assertEqual(len(tips), 9)
        self.assertIn("defector against cooperator: 1000", tips)
        self.assertIn(f"{name} against cooperator: 600", tips)

    def test_the_names_of_roles_and_measures_are_quoted_in_csv(self):
        self.run_agency(
            "tournament", self.write_file("odd.c", SPECIAL_NAMES_MODEL), "--standings-out", "s.csv"
        )
        header, row = csv.reader(self.read_file("s.csv").splitlines())
        self.assertEqual(header[2:], ["role", "gain, net", "gain, net_low", "gain, net_high"])
        self.assertEqual(row[2:4], ["'=buyer, first", "0"])

    def test_an_interrupt_keeps_the_finished_replicates(self):
        options = [*THREE_ENTRANTS, "--replicates", "1000000000", "--pairs-out", "p.csv", "--json"]
        command = [AGENCY, "tournament", "prisoners", *options]
        with subprocess.Popen(command, cwd=self.directory, stdout=subprocess.PIPE) as process:
            while not list(self.directory.iterdir()):
                time.sleep(0.01)
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            result = json.load(process.stdout)
        self.assertEqual(process.returncode, 130)
        self.assertGreater(result["replicates"], 0)
        self.assertIn("defector,tit_for_tat,204,199\n", self.read_file("p.csv"))

    def test_sigterm_to_the_players_too_keeps_the_finished_replicates(self) -> None:
        script = """for turn in $(seq 200); do read question; echo '"C"'; done; kill $1 $$"""
        entrants = f"--entrants=defector,exec:sh {self.write_file('player.sh', script)} $PPID"
        options = ("--set=turns=2", "--replicates=1000", "--standings-out=s.csv")
        result = self.run_agency_json(
            "tournament", "prisoners", entrants, *options, expected_status=130
        )
        self.assertEqual(result["forfeits"], [])
        self.assertGreaterEqual(result["replicates"], 30)
        self.assertEqual(len(self.read_csv_rows("s.csv")), 2)

    def test_a_failed_output_does_not_affect_the_others(self) -> None:
        options = ("--standings-out=/dev/full", "--pairs-out=p.csv")
        result = self.run_agency_json(
            "tournament", "prisoners", *THREE_ENTRANTS, *options, expected_status=1
        )
        self.assertGreater(result["replicates"], 0)
        self.assertIn("defector,tit_for_tat,204,199\n", self.read_file("p.csv"))

    def test_invalid_options_are_reported_before_any_file_is_written(self):
        self.assert_rejected(
            "tournament", "prisoners", "--matrix-out", "m.png", expected_messages=".svg"
        )
        cases = [
            (["--entrants", "tit_for_tatt"], ["--entrants", "tit_for_tat'"]),
            (["--entrants", "memory_one:1:0:0:2"], "not a probability"),
            (["--entrants", "memory_one"], "memory_one:CC:CD:DC:DD"),
            (["--entrants", "absent.c"], "absent.c"),
            (["--replicates", 0], "--replicates"),
            (["--set", "strategies=defector"], "--entrants"),
            (["--set", "end_chance=1e-30"], "end_chance"),
            (["--steps", 5], "--steps"),
            (["--trials", 5], "--moran"),
            ([*THREE_ENTRANTS, "--moran", "1,2"], "2 numbers for 3 entrants"),
            ([*THREE_ENTRANTS, "--moran", 2], "from 3 to"),
        ]
        for options, expected_messages in cases:
            self.assert_rejected(
                "tournament",
                "prisoners",
                *options,
                "--pairs-out",
                "p.csv",
                expected_messages=expected_messages,
            )
        self.assert_rejected(
            "tournament", "market", "--pairs-out", "p.csv", expected_messages="round robin"
        )
        self.assert_rejected("tournament", "ultradome", expected_messages="no tournament")
        self.assert_rejected(
            "run", "prisoners", "--set", "strategies=defecter", expected_messages="'defector'"
        )
        self.assertEqual(list(self.directory.iterdir()), [])


if __name__ == "__main__":
    unittest.main()

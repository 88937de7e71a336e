"""The prisoners' strategies, against published scores, a reference implementation and theory."""

import shlex
import sys
import unittest
from pathlib import Path

import reference

from command import CommandTest, make_set_options

TEST_DIRECTORY = Path(__file__).parent
NAMES = list(reference.STRATEGIES)


def make_exec_entrant(name):
    return f"exec:{shlex.quote(sys.executable)} -BS {shlex.quote(reference.__file__)} {name}"


class Strategies(CommandTest):
    def play_tournament(self, entrants, replicates=1, **settings):
        options = make_set_options(**settings)
        options += ["--entrants", ",".join(entrants), "--replicates", replicates, "--seed", 1]
        result = self.run_agency("tournament", "prisoners", *options, "--pairs-out", "pairs.csv")
        self.assertEqual(result.stderr, "")
        rows = self.read_csv_rows("pairs.csv")
        return {(r["a"], r["b"]): (float(r["score_a"]), float(r["score_b"])) for r in rows}

    def test_scores_are_those_of_axelrod_python(self):
        pairs = self.play_tournament(["all"], replicates=3)
        lines = (TEST_DIRECTORY / "totals.txt").read_text().splitlines()
        table = {row[0]: row[1:] for row in map(str.split, lines) if row[0] != "#"}
        expected = {
            (a, b): int(total)
            for a, totals in table.items()
            for b, total in zip(table, totals, strict=True)
            if total != "-"
        }
        self.assertGreater(len(expected), 500)
        self.assertEqual({pair: pairs[pair][0] for pair in expected}, expected)

    def test_every_pair_scores_as_the_reference_does(self):
        for turns in 1, 3, 37, 200:
            pairs = self.play_tournament(NAMES, turns=turns)
            self.assertEqual(len(pairs), 30 * 30)
            for (a, b), totals in pairs.items():
                if a <= b:
                    self.assertEqual(totals, reference.play_match(a, b, turns), (a, b, turns))
                    self.assertEqual(totals[::-1], pairs[b, a])

    def test_under_noise_the_reference_plays_the_same_from_other_processes(self):
        for settings in {"turns": 70}, {"end_chance": 0.05}:
            ours = self.play_tournament(NAMES, noise=0.1, **settings)
            theirs = self.play_tournament(map(make_exec_entrant, NAMES), noise=0.1, **settings)
            self.assertEqual(list(ours.values()), list(theirs.values()))

    def test_the_reference_plays_the_same_in_the_population(self):
        def play_population(lineup):
            options = make_set_options(
                strategies=",".join(lineup), prisoners=5, games=150, noise=0.1
            )
            self.run_agency(
                "run", "prisoners", *options, "--seed", 4, "--steps", 150, "--agents-out", "a.csv"
            )
            return [row["score"] for row in self.read_csv_rows("a.csv")]

        lineup = ["gradual", "downing", "tideman_chieruzzi", "stein_rapoport", "prober"]
        self.assertEqual(play_population(lineup), play_population(map(make_exec_entrant, lineup)))

    def test_self_play_under_noise(self):
        for name, expected in ("tit_for_tat", 2.25), ("win_stay_lose_shift", 2.7765):
            for total in self.play_tournament([name], noise=0.05, turns=10**6)[name, name]:
                self.assertAlmostEqual(total / 10**6, expected, delta=0.02)

    def test_full_noise_flips_every_move(self):
        self.assertEqual(
            self.play_tournament(["defector"], noise=1), {("defector", "defector"): (600, 600)}
        )

    def test_cooperation_probabilities(self):
        """Against a constant opponent, the total score determines the cooperation rate."""
        expected = {
            ("random", "cooperator"): 1 / 2,
            ("generous_tit_for_tat", "defector"): (1 + 399 / 3) / 400,
            ("generous_tit_for_tat", "cooperator"): 1,
            ("grofman", "defector"): 7 / 12,
            ("joss", "cooperator"): (1 + 399 * 0.9) / 400,
            ("joss", "defector"): 1 / 400,
            ("tullock", "cooperator"): (11 + 389 * 0.9) / 400,
            ("tullock", "defector"): 11 / 400,
            ("feld", "cooperator"): (0.75 + 0.5) / 2,
            ("feld", "defector"): 1 / 400,
        }
        pairs = self.play_tournament(
            sorted({name for pair in expected for name in pair}), 1000, turns=400
        )
        for (a, b), rate in expected.items():
            points = pairs[a, b][0] / 400
            actual = (5 - points) / 2 if b == "cooperator" else 1 - points
            self.assertAlmostEqual(actual, rate, delta=0.003, msg=(a, b))

    def test_feld_has_the_slope_of_axelrod_python(self):
        """A slope of 0.5/199 would give 50 defections, which is 8 standard errors away."""
        score = self.play_tournament(["cooperator", "feld"], 40000)["feld", "cooperator"][0]
        expected = sum(turn * 0.5 / 200 for turn in range(200))
        self.assertAlmostEqual((score - 600) / 2, expected, delta=0.12)

    def test_memory_one_covers_pavlov_and_extortion(self):
        pavlov, extort = "memory_one:1:0:0:1", f"memory_one:{8 / 9}:0.5:{1 / 3}:0"
        pairs = self.play_tournament([*NAMES, pavlov])
        for name in NAMES:
            self.assertEqual(pairs[pavlov, name], pairs["win_stay_lose_shift", name])
        mine, theirs = self.play_tournament([extort, "random"], turns=10**6)[extort, "random"]
        self.assertAlmostEqual((mine - 10**6) / (theirs - 10**6), 2, delta=0.03)

    def test_a_match_that_may_end_has_the_right_mean_length_and_no_last_turn(self):
        names = ["cooperator", "stein_rapoport", "tideman_chieruzzi"]
        pairs = self.play_tournament(names, 20000, end_chance=0.2)
        for mine, theirs in pairs.values():
            self.assertEqual(mine, theirs)
            self.assertAlmostEqual(mine / 3, 5, delta=0.15)

    def test_payoffs_are_parameters(self):
        payoffs = {"reward": 2, "sucker": -1, "temptation": 2.5, "punishment": 0.25}
        pairs = self.play_tournament(["tit_for_tat", "defector"], turns=5, **payoffs)
        self.assertEqual(list(pairs.values()), [(10, 10), (0, 3.5), (3.5, 0), (1.25, 1.25)])


if __name__ == "__main__":
    unittest.main()

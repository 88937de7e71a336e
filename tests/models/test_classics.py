"""The classic models against their published check values."""

import statistics
import unittest

from command import CommandTest

# Model, settings, the quantity, and its mean over 100 seeds.
CHECKS = [
    ("flocking", "", "neighbours", 2.8),
    ("flocking", "birds=400 width=150 vision=15", "neighbours", 30.4),
    ("schelling", "", "moves", 1650),
    ("schelling", "width=100 residents=8000 radius=2 wanted=8", "moves", 7010),
    ("wolfsheep", "", "updates", 10830),
    (
        "wolfsheep",
        "width=100 sheep=1000 wolves=500 regrowth=10 sheep_birth=0.4 wolf_birth=0.2",
        "updates",
        383000,
    ),
]


def step_reference(defects, width, wrap):
    """One step of the spatial dilemma, on a map from each cell to whether it defects."""

    def get_neighbourhood(x, y):
        cells = [(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
        return defects.keys() & {(a % width, b % width) if wrap else (a, b) for a, b in cells}

    score = {
        cell: sum(not defects[other] for other in get_neighbourhood(*cell))
        * (1.9 if defects[cell] else 1)
        for cell in defects
    }
    return {
        cell: defects[
            max(get_neighbourhood(*cell), key=lambda c: (score[c], defects[c] == defects[cell]))
        ]
        for cell in defects
    }


class Classics(CommandTest):
    def test_the_comparison_suite(self):
        for model, settings, name, expected in CHECKS:
            with self.subTest(model=model, settings=settings):
                options = [f"--set={setting}" for setting in settings.split()]
                report = self.run_agency_json("bench", model, "--repeat=100", "--seed=1", *options)
                actual = {**report, **report["metrics"]}[name]
                self.assertAlmostEqual(actual / expected, 1, delta=0.04)

    def test_schelling_has_two_equal_groups_and_rejects_too_many_residents(self):
        self.run_agency("run", "schelling", "--agents-out=out.csv")
        rows = self.read_csv_rows("out.csv")
        self.assertEqual(sum(row["group"] == "first" for row in rows), 500)
        self.assertEqual(len({(row["x"], row["y"]) for row in rows}), 1000)
        full = self.run_agency_json("run", "schelling", "--set=residents=1600")
        self.assertEqual(full["metrics"]["moves"], 0)
        self.assert_rejected(
            "run", "schelling", "--set=residents=1601", expected_messages="residents"
        )

    def test_the_fraction_of_cooperators_converges_to_the_published_value(self):
        self.run_agency("run", "spatial_dilemma", "--seed=1", "--metrics-out=out.csv")
        rows = self.read_csv_rows("out.csv")
        fraction = statistics.mean(float(row["cooperators"]) / 40000 for row in rows[100:])
        self.assertAlmostEqual(fraction, 0.318, delta=0.01)

    def read_defectors(self, *options):
        self.run_agency("run", "spatial_dilemma", *options, "--agents-out=out.csv")
        rows = self.read_csv_rows("out.csv")
        return {(int(row["x"]), int(row["y"])): row["move"] == "defect" for row in rows}

    def test_the_spatial_dilemma_follows_its_rules(self):
        for width, wrap in ((2, True), (17, True), (17, False)):
            world = ["--seed=2", f"--set=width={width}", f"--set=wrap={str(wrap).lower()}"]
            expected = self.read_defectors(*world, "--steps=0")
            for _ in range(4):
                expected = step_reference(expected, width, wrap)
            self.assertEqual(self.read_defectors(*world, "--steps=4"), expected)

    def test_a_single_defector_grows_into_a_symmetric_pattern(self):
        centre = ["run", "spatial_dilemma", "--set=start=centre", "--set=width=41", "--set=wrap=no"]
        self.assertEqual(self.run_agency_json(*centre, "--steps=1")["metrics"]["defectors"], 9)
        cells = {
            cell
            for cell, is_defector in self.read_defectors(*centre[2:], "--steps=30").items()
            if is_defector
        }
        self.assertGreater(len(cells), 100)
        self.assertEqual(cells, {(40 - y, x) for x, y in cells})


if __name__ == "__main__":
    unittest.main()

"""Tests the circles model against its definition."""

import math
import unittest

from command import CommandTest


def compute_move(position, positions):
    forces = []
    for other in positions:
        distance = math.dist(position, other)
        if 0 < distance < 2:
            scale = 0.05 * math.sin(-2 * 3.141 * distance / 2) / distance
            forces.append([scale * (b - a) for a, b in zip(position, other, strict=True)])
    return [sum(force[axis] for force in forces) / max(len(forces), 1) for axis in range(3)]


class Circles(CommandTest):
    def read_positions(self, name):
        return [[float(row[axis]) for axis in "xyz"] for row in self.read_csv_rows(name)]

    def test_a_step_follows_the_definition(self):
        run = ("run", "circles", "--seed=1", "--set=circles=400")
        self.run_agency(*run, "--steps=30", "--agents-out=before.csv")
        report = self.run_agency_json(*run, "--steps=31", "--agents-out=after.csv")
        before, after = self.read_positions("before.csv"), self.read_positions("after.csv")
        moves = [compute_move(position, before) for position in before]
        for start, move, end in zip(before, moves, after, strict=True):
            expected = [min(max(a + b, 0), 7) for a, b in zip(start, move, strict=True)]
            self.assertLess(math.dist(expected, end), 2e-6)
        mean_drift = sum(math.hypot(*move) for move in moves) / len(moves)
        self.assertAlmostEqual(report["metrics"]["mean_drift"], mean_drift, 7)

    def test_every_engine_and_instruction_set_gives_one_hash(self):
        run = ("run", "circles", "--seed=1", "--set=circles=3000", "--steps=3")
        options = ["--isa=scalar", "--engine=sequential", "--threads=3", "--engine=fibers"]
        self.assertEqual(len({self.run_agency_json(*run, option)["hash"] for option in options}), 1)

    def test_a_supplied_particle_outside_the_cube_is_rejected(self):
        self.write_file("start.csv", "x,y,z,drift\n1,1,1,0\n1,1,6,0\n")
        run = ("run", "circles", "--set=width=5", "--agents-in=start.csv")
        self.assert_rejected(*run, expected_messages="(1, 1, 6) is outside the world")


if __name__ == "__main__":
    unittest.main()

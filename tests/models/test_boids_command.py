"""Boids through the command line: files of agents, memory, and extreme parameters."""

import math
import os
import random
import subprocess
import unittest

from command import AGENCY, CommandTest

UNIT_WEIGHTS = ["--set=separation=1", "--set=alignment=1", "--set=cohesion=1"]


def measure_peak_memory(*arguments):
    with subprocess.Popen([AGENCY, "run", *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024


class Boids(CommandTest):
    def test_default_weights_align_the_flock(self):
        def measure_polarization(*options):
            reports = [
                self.run_agency_json("run", "boids", f"--seed={seed}", *options)
                for seed in (1, 2, 3)
            ]
            return [report["metrics"]["polarization"] for report in reports]

        self.assertLess(max(measure_polarization("--steps=0")), 0.1)
        self.assertGreater(min(measure_polarization()), 0.5)
        self.assertLess(max(measure_polarization(*UNIT_WEIGHTS)), 0.2)

    def test_a_resumed_run_keeps_the_saved_weights(self):
        run = ["run", "boids", "--seed=1", "--set=boids=300", *UNIT_WEIGHTS]
        self.run_agency(*run, "--steps=10", "--save=flock.state")
        resumed = self.run_agency_json("run", "boids", "--resume=flock.state", "--steps=20")
        self.assertEqual(resumed["hash"], self.run_agency_json(*run, "--steps=20")["hash"])

    def test_a_run_continues_exactly_from_its_shuffled_agents(self):
        worlds = [
            ["--set=boids=1500"],
            ["--set=boids=200", "--set=width=140", "--set=height=90"],
            ["--set=boids=300", "--set=update=in_turn"],
        ]
        for world in worlds:
            with self.subTest(world=world):
                run = ["run", "boids", "--seed=5", *world]
                self.run_agency(*run, "--steps=100", "--agents-out=uninterrupted.csv")
                self.run_agency(*run, "--steps=50", "--agents-out=half.csv")
                header, *rows = self.read_file("half.csv").splitlines()
                random.Random(1).shuffle(rows)
                self.write_file("half.csv", "\n".join([header, *rows]))
                self.run_agency(
                    *run, "--steps=50", "--agents-in=half.csv", "--agents-out=continued.csv"
                )
                self.assertEqual(
                    self.read_file("continued.csv"), self.read_file("uninterrupted.csv")
                )

    def test_ten_million_boids_fit_in_64_bytes_each(self):
        self.assertLessEqual(
            measure_peak_memory("boids", "--set=boids=10000000", "--steps=2"), 64e7
        )

    def test_memory_is_proportional_to_agents_in_a_large_world_with_a_small_radius(self):
        corner = self.directory / "corner.csv"
        with corner.open("w") as file:  # A child's peak includes this process's, so keep it low.
            file.write("x,y,vx,vy\n")
            file.writelines(f"{i % 1000 / 64},{i // 1000 / 64},0,0\n" for i in range(1_000_000))
        large_world = ["--set=width=1e9", "--set=height=1e9", "--set=perception_radius=0.02"]
        self.assertLess(
            measure_peak_memory("boids", *large_world, f"--agents-in={corner}", "--steps=2"), 100e6
        )

    def test_the_state_stays_finite_at_the_parameters_limits(self):
        extremes = [
            ["max_speed=0"],
            ["perception_radius=0"],
            ["width=1e-9", "height=1e-9", "separation=1e6", "max_speed=1e9"],
            ["width=1e9", "perception_radius=1e9", "avoid_radius=1e9", "alignment=1e6"],
        ]
        for settings in extremes:
            options = [f"--set={setting}" for setting in ["boids=200", *settings]]
            report = self.run_agency_json("run", "boids", "--steps=30", *options)
            self.assertTrue(all(map(math.isfinite, report["metrics"].values())), settings)

    def test_an_empty_flock_has_no_metrics(self):
        report = self.run_agency_json("run", "boids", "--set=boids=0")
        self.assertEqual(report["metrics"], {"polarization": None, "mean_speed": None})

    def test_an_agent_outside_the_world_is_rejected(self):
        self.write_file("far.csv", "x,y,vx,vy\n5000,1,0,0\n")
        self.assert_rejected(
            "run", "boids", "--agents-in=far.csv", expected_messages=["boid 1", "outside the world"]
        )


if __name__ == "__main__":
    unittest.main()

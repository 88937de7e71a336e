"""Each run starts from fresh code and state, and from its own seed."""

import random
import subprocess
import unittest

import numpy as np
import pandas as pd

from command import ROOT, CommandTest
from package import agency
from small_model import make_model_source

GENERATOR, LEGACY_GENERATOR, STANDARD_GENERATOR = (
    np.random.default_rng(),
    np.random.RandomState(),
    random.Random(),
)
DRAWS = {
    "numpy": np.random.random,
    "standard": random.random,
    "generator": GENERATOR.random,
    "legacy_generator": LEGACY_GENERATOR.random,
    "standard_generator": STANDARD_GENERATOR.random,
}


class Leaky(agency.Model):
    totals = {"visit_count": int, **dict.fromkeys(DRAWS, float)}
    visits = np.zeros(1, int)

    def step(self, agents):
        self.visits[0] += 1
        self.visit_count = self.visits[0]
        for name, draw in DRAWS.items():
            setattr(self, name, draw())


class Reader(agency.Model):
    parameters = {"file": ""}
    totals = {"value": float}

    def create(self, agents):
        self.value = float(np.loadtxt(self.file))


class Isolation(CommandTest):
    def test_each_run_of_a_sweep_is_seeded_and_isolated(self):
        first, second = (
            agency.sweep(Leaky, replicates=4, steps=2, seed=1, jobs=jobs) for jobs in (1, 2)
        )
        self.assertEqual(list(first["visit_count"]), [2] * 4)
        self.assertEqual(len(set(first[list(DRAWS)].to_numpy().flat)), 4 * len(DRAWS))
        pd.testing.assert_frame_equal(first[list(DRAWS)], second[list(DRAWS)])

    def test_a_sweep_does_not_resume_after_a_data_file_changes(self):
        path = self.directory / self.write_file("data.txt", "1")
        options = {"file": path, "steps": 0, "out": self.directory / "a.db", "extend": True}
        for count in (1, 2):
            runs = agency.sweep(Reader, replicates=count, **options)
            self.assertEqual(list(runs["value"]), [1] * count)
        path.write_text("2")
        with self.assertRaisesRegex(agency.InputError, "data.txt"):
            agency.sweep(Reader, replicates=3, **options)

    def test_a_sweep_with_an_unhashable_object_runs_but_does_not_resume(self):
        class Opaque(agency.Model):
            NUMBERS = (number for number in [1])

        agency.sweep(Opaque, steps=1, out=self.directory / "a.db")
        with self.assertRaisesRegex(agency.InputError, "generator"):
            agency.sweep(Opaque, steps=1, out=self.directory / "a.db")

    def build_library(self, source):
        self.write_file("model.c", "#include <agency/stamp.h>\n" + source)
        command = ["cc", "-shared", "-fPIC", f"-I{ROOT}/include", "model.c", "-o", "built.so"]
        subprocess.run(command, cwd=self.directory, check=True)
        # Overwriting keeps the inode, which is the harder case.
        self.write_file("model.so", (self.directory / "built.so").read_bytes())
        return self.directory / "model.so"

    def test_a_rebuilt_library_is_loaded(self):
        old = agency.Simulation(self.build_library(make_model_source("1")))
        new = agency.Simulation(self.build_library(make_model_source("2")))
        self.assertEqual((old.metrics["value"], new.metrics["value"]), (1, 2))

    def test_global_variables_are_reset_between_simulations(self):
        path = self.build_library(make_model_source("n", "static int n;", set_up="n++;"))
        for _ in range(2):
            with agency.Simulation(path) as simulation:
                self.assertEqual(simulation.metrics["value"], 1)
        with agency.Simulation(path):
            self.assertEqual(list(agency.sweep(path, replicates=2)["value"]), [1, 1])
            with self.assertWarnsRegex(RuntimeWarning, "another simulation"):
                agency.Simulation(path).step(2)


if __name__ == "__main__":
    unittest.main()

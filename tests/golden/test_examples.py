"""The examples that are programs, and not models for `agency run`, give their recorded results."""

import contextlib
import runpy
import subprocess
import unittest
from pathlib import Path

from golden import GoldenTest, compute_digest, compute_log_digest

from command import AGENCY, ROOT
from package import agency


def run_laser():
    log = subprocess.check_output([Path(AGENCY).parent / "tests" / "golden_laser"], text=True)
    return {"lines": len(log.splitlines()), "log": compute_log_digest(log)}


def run_python_model(path, class_name, seed, step_count):
    model = runpy.run_path(ROOT / path)[class_name]
    with agency.Simulation(model, seed=int(seed)) as simulation:
        simulation.step(int(step_count))
        metrics = {f"metrics.{name}": value for name, value in simulation.metrics.items()}
        return {"hash": simulation.hash, "steps": simulation.steps} | metrics


def run_sweep_figure(output_directory):
    with contextlib.chdir(output_directory):
        runs = runpy.run_path(ROOT / "examples/python/sweep_figure.py")["runs"]
    columns = runs[["topology", "transmission", "seed", "recovered"]].itertuples(index=False)
    rows = sorted(
        f"{name} {chance:.2f} {seed} {count:.0f}" for name, chance, seed, count in columns
    )
    return {"runs": len(rows), "table": compute_digest("\n".join(rows))}


class GoldenExamples(GoldenTest):
    def run_example(self, arguments, _case_index):
        match arguments:
            case ["examples/laser.c"]:
                yield run_laser()
            case ["examples/python/sweep_figure.py"]:
                yield run_sweep_figure(self.directory)
            case _:
                yield run_python_model(*arguments)

    def test_examples_match_recorded_results(self):
        self.check_cases("examples.txt", self.run_example)


if __name__ == "__main__":
    unittest.main()

"""Boids on each concurrent engine with two threads, against the sequential engine."""

from harness import Comparison, Measurement, time_agency
from workloads import make_boids_arguments

STEPS = {100: 20_000, 1_000: 3_000, 10_000: 1_000, 100_000: 100, 1_000_000: 20}
MAX_FIBER_COUNT = 100_000


def time_boids(boids: int, *options: object) -> Measurement:
    arguments = (*make_boids_arguments(boids), "--steps", STEPS[boids])
    return time_agency("run", *arguments, "--engine", *options)


CASES = [
    Comparison(
        f"{boids:,} boids, {STEPS[boids]:,} steps: {engine}",
        time_boids(boids, engine, "--threads", 2),
        time_boids(boids, "sequential"),
        baseline_name="sequential",
        min_rounds=5,
    )
    for boids in STEPS
    for engine in ("threads", "tasks", "fibers")
    if engine != "fibers" or boids <= MAX_FIBER_COUNT
]

"""Boids against the scalar yardstick, on two threads against one, and in unusual worlds."""

import random

from harness import (
    BENCH,
    BoundedMetric,
    Comparison,
    Measurement,
    ScalingCase,
    get_temporary_directory,
    make_set_options,
    measure_bytes_per_item,
    time_agency,
    time_yardstick,
)
from workloads import make_boids_arguments

TITLE = "Boids and continuous space"

# The boid count, the width that the model derives from it, steps, and the target with AVX-512.
SIZES = [(1500, 1000, 1000, 7), (100_000, 8165, 100, 5), (1_000_000, 25820, 20, 4)]
PAIR_RULE = ("bench", BENCH / "models" / "nearest_neighbour.c", "--repeat", 1, "--threads", 1)


def time_boids(
    count: int, steps: int, *options: object, threads: int = 1, **world: object
) -> Measurement:
    """Small flocks cluster by chance, so they get several seeds."""
    run = ("--repeat", 5 if count < 2000 else 1, "--steps", steps, "--threads", threads)
    arguments = (*make_boids_arguments(count), *run, *make_set_options(**world), *options)
    return time_agency("bench", *arguments)


def make_size_cases(count: int, width: int, steps: int, target: float) -> list[Comparison]:
    name = f"{count:,} boids, {steps:,} steps"
    yardstick = time_yardstick("boids", count, width, steps, 1)
    one_thread, two_threads = time_boids(count, steps), time_boids(count, steps, threads=2)
    avx2 = time_boids(count, steps, "--isa", "avx2")
    speedup = 1.7 if count >= 100_000 else 1
    return [
        Comparison(f"{name}, one thread", one_thread, yardstick, target, "yardstick"),
        Comparison(f"{name}, AVX2", avx2, yardstick, 3, "yardstick"),
        Comparison(f"{name}, two threads", two_threads, one_thread, speedup, "one thread"),
    ]


def time_dense_cluster() -> float:
    """Starts 10,000 boids in a 200 x 200 square, as dense as the yardstick's world."""
    uniform = random.Random(1).uniform
    rows = (f"{uniform(4000, 4200):.2f},{uniform(4000, 4200):.2f},0,0\n" for _ in range(10_000))
    path = get_temporary_directory() / "cluster.csv"
    path.write_text("x,y,vx,vy\n" + "".join(rows))
    return time_boids(10_000, 3, "--agents-in", path, width=8165, height=8165)()


def time_with_metrics(period: int) -> Measurement:
    run = ("run", *make_boids_arguments(100_000), "--steps", 100, "--threads", 1, "--every", period)
    return lambda: time_agency(*run, "--metrics-out", get_temporary_directory() / "metrics.csv")()


WORLDS = {
    "A nearly empty world, 1,000,000 square": (1e6, 1e6),
    "A world 666,667 wide and 100 high": (666_667, 100),
    "A world 100 wide and 666,667 high": (100, 666_667),
}

CASES = [
    *(case for size in SIZES for case in make_size_cases(*size)),
    *(
        Comparison(
            f"{count:,} boids, two threads",
            time_boids(count, 500, threads=2),
            time_boids(count, 500),
            0.98,
            "one thread",
        )
        for count in (100, 500, 10_000)
    ),
    Comparison(
        "A pair rule with doubles, a minimum and integers",
        time_agency(*PAIR_RULE),
        time_agency(*PAIR_RULE, "--isa", "scalar"),
        3,
        "--isa scalar",
    ),
    Comparison(
        "One dense clump of 10,000 boids",
        time_dense_cluster,
        time_yardstick("boids", 10_000, 200, 3, 1),
        1,
        "yardstick",
    ),
    *(
        Comparison(
            f"{name}, 100,000 boids",
            time_boids(100_000, 20, width=width, height=height),
            time_boids(100_000, 20),
            0.5,
            "usual world",
        )
        for name, (width, height) in WORLDS.items()
    ),
    ScalingCase(
        "A radius of half the world, 2,000 to 6,000 boids, for each pair",
        time_boids(2000, 10, width=100, height=100),
        time_boids(6000, 10, width=100, height=100),
        0.7,
        factor=9,
    ),
    Comparison(
        "Metrics every step, 100,000 boids",
        time_with_metrics(1),
        time_with_metrics(100),
        0.8,
        "at the ends only",
    ),
    ScalingCase(
        "One to ten million boids, 5 steps", time_boids(10**6, 5), time_boids(10**7, 5), 0.6
    ),
    BoundedMetric(
        "Memory for each of ten million boids",
        measure_bytes_per_item(10**7, time_boids(10**7, 1), time_boids(0, 1)),
        "bytes",
        maximum=64,
    ),
]

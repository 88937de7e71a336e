"""The engines against each other on boids, and many threads against one."""

import random

from harness import (
    BoundedMetric,
    Case,
    Comparison,
    Measurement,
    get_temporary_directory,
    time_agency,
    time_yardstick,
)
from workloads import make_boids_arguments

TITLE = "Engines"
PER_AGENT = ("--free", "--engine", "threads", "--threads", "per-agent")
BOIDS, WIDTH = 100_000, 8165


def time_boids(
    engine: str, threads: int, *options: object, boids: int = BOIDS, steps: int = 100
) -> Measurement:
    run = ("--engine", engine, "--threads", threads, "--steps", steps)
    return time_agency("run", *make_boids_arguments(boids), *run, *options)


def time_clustered_boids(engine: str) -> Measurement:
    """Half the flock starts in a sixty-fourth of the world, and the other half outside its rows."""

    def measure() -> float:
        uniform = random.Random(1).uniform
        corner = WIDTH / 8
        rows = [(uniform(0, corner), uniform(0, corner)) for _ in range(BOIDS // 2)]
        rows += [(uniform(0, WIDTH - 1), uniform(corner, WIDTH - 1)) for _ in range(BOIDS // 2)]
        path = get_temporary_directory() / "clustered.csv"
        lines = (f"{x:.2f},{y:.2f},{uniform(-2, 2):.2f},{uniform(-2, 2):.2f}\n" for x, y in rows)
        path.write_text("x,y,vx,vy\n" + "".join(lines))
        return time_boids(engine, 2, "--agents-in", path, steps=30)()

    return measure


def time_small_flock(engine: str, threads: int) -> Measurement:
    return time_boids(engine, threads, boids=1500, steps=3000)


def time_all_to_all(threads: int) -> Measurement:
    return time_agency(
        "run", "messaging", "--free", "--set", "workload=all_to_all", "--threads", threads
    )


def time_market(threads: int) -> Measurement:
    return time_agency("run", "market", "--seed", 1, "--set", "players=500", "--threads", threads)


CASES: list[Case] = [
    Comparison(
        "Tasks, 100,000 boids", time_boids("tasks", 2), time_boids("threads", 2), 0.9, "threads"
    ),
    Comparison(
        "Tasks, 1,500 boids",
        time_small_flock("tasks", 2),
        time_small_flock("threads", 2),
        0.9,
        "threads",
    ),
    Comparison(
        "Tasks, 100,000 clumped boids",
        time_clustered_boids("tasks"),
        time_clustered_boids("threads"),
        1,
        "threads",
    ),
    Comparison(
        "Fibers, 100,000 boids on 2 carriers",
        time_boids("fibers", 2),
        time_yardstick("boids", BOIDS, WIDTH, 100, 1),
        0.5,
        "plain C",
    ),
    Comparison(
        "8 threads, 1,500 boids",
        time_small_flock("threads", 8),
        time_small_flock("threads", 1),
        1,
        "1 thread",
    ),
    Comparison("2 threads, a market of 500", time_market(2), time_market(1), 0.9, "1 thread"),
    Comparison(
        "8 threads, all to all, free", time_all_to_all(8), time_all_to_all(1), 0.95, "1 thread"
    ),
    *(
        BoundedMetric(
            f"{model.title()}, free, a thread per agent", time_agency("run", model, *PER_AGENT)
        )
        for model in ("prisoners", "ultradome")
    ),
]

"""Start-up, users' own files, and large tables."""

import tempfile
from functools import cache
from pathlib import Path

from harness import (
    AGENCY,
    CHECKOUT,
    BoundedMetric,
    Comparison,
    Measurement,
    ScalingCase,
    get_temporary_directory,
    make_set_options,
    measure_wall_time,
    run_command,
    time_agency,
)
from workloads import BOID_WEIGHTS, make_boids_arguments

TITLE = "Start-up, your own files and tables"

BOIDS_SOURCE = CHECKOUT / "models" / "boids.c"
RUN_OPTIONS = ("--steps", 100, "--threads", 1)
SET_UP = (AGENCY, "run", "boids", "--steps", 0, "--seed", 1, *make_set_options(**BOID_WEIGHTS))


def time_first_run() -> float:
    empty_cache = tempfile.mkdtemp(dir=get_temporary_directory())
    return measure_wall_time(
        AGENCY,
        "run",
        BOIDS_SOURCE,
        "--steps",
        0,
        *make_set_options(**BOID_WEIGHTS),
        XDG_CACHE_HOME=empty_cache,
    )()


def time_cached_run() -> float:
    run_command(AGENCY, "describe", BOIDS_SOURCE)
    return measure_wall_time(
        AGENCY, "run", BOIDS_SOURCE, "--steps", 0, *make_set_options(**BOID_WEIGHTS)
    )()


def get_table_path(row_count: int) -> Path:
    return get_temporary_directory() / f"{row_count}.csv"


@cache
def time_csv_write(row_count: int) -> Measurement:
    return lambda: measure_wall_time(
        *SET_UP, "--set", f"boids={row_count}", "--agents-out", get_table_path(row_count)
    )()


@cache
def time_csv_read(row_count: int) -> Measurement:
    def measure() -> float:
        if not get_table_path(row_count).exists():
            time_csv_write(row_count)()
        return measure_wall_time(*SET_UP, "--agents-in", get_table_path(row_count))()

    return measure


def make_metrics_case(boids: int, steps: int) -> Comparison:
    run = ("run", *make_boids_arguments(boids), "--steps", steps, "--threads", 1)
    return Comparison(
        f"Metrics at every step, {boids:,} boids, one thread",
        time_agency(*run, "--metrics-out", "/dev/null"),
        time_agency(*run),
        baseline_name="No metrics",
    )


CASES = [
    BoundedMetric("A whole command that only sets up", measure_wall_time(*SET_UP), maximum=0.02),
    BoundedMetric("The first run of a copy of boids.c", time_first_run, maximum=3),
    BoundedMetric("A cached run of it, whole command", time_cached_run, maximum=0.05),
    Comparison(
        "That copy, 100,000 boids, one thread",
        time_agency("run", *make_boids_arguments(100_000, BOIDS_SOURCE), *RUN_OPTIONS),
        time_agency("run", *make_boids_arguments(100_000), *RUN_OPTIONS),
        target=0.95,
        baseline_name="Bundled",
    ),
    make_metrics_case(1500, 5000),
    make_metrics_case(100_000, 100),
    BoundedMetric("Making 10 million boids and writing them as CSV", time_csv_write(10**7)),
    BoundedMetric("Reading them as CSV and setting up", time_csv_read(10**7)),
    ScalingCase(
        "Writing CSV, 1 to 10 million rows",
        time_csv_write(10**6),
        time_csv_write(10**7),
        target=0.7,
        min_rounds=5,
    ),
    ScalingCase(
        "Reading CSV, 1 to 10 million rows",
        time_csv_read(10**6),
        time_csv_read(10**7),
        target=0.7,
        min_rounds=5,
    ),
]

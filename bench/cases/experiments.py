"""A sweep's overhead, its speed-up on two jobs, and checkpoint throughput."""

from functools import cache
from pathlib import Path

from harness import (
    AGENCY,
    CHECKOUT,
    IS_SIDE_BY_SIDE,
    BoundedMetric,
    Case,
    Comparison,
    Measurement,
    ScalingCase,
    get_temporary_directory,
    make_set_options,
    measure_wall_time,
    run_command,
    run_json,
    take_sample,
)
from workloads import BOID_WEIGHTS

TITLE = "Sweeps and checkpoints"

# A run of this model is one formula, so all of its time is overhead.
TRIVIAL_MODEL = CHECKOUT / "tests" / "experiment" / "models" / "ishigami.c"


@cache
def time_sweep(model: object, runs: int, jobs: int, *options: object) -> Measurement:
    """Measures the wall time of a sweep into a new file."""

    def measure() -> float:
        database = get_temporary_directory() / "runs.db"
        database.unlink(missing_ok=True)
        run_command(AGENCY, "describe", model)
        plan = ("--replicates", runs, "--jobs", jobs, "--seed", 1, *options)
        return measure_wall_time(AGENCY, "sweep", model, *plan, "--out", database)()

    return measure


@cache
def save_checkpoint(*run: object) -> Path:
    path = get_temporary_directory() / f"{run[0]}.state"
    run_command(AGENCY, "run", *run, "--seed", 1, "--save", path)
    return path


def make_checkpoint_cases(title: str, *run: object) -> list[Case]:
    def measure_restore_rate() -> float:
        seconds = run_json("run", *run, "--resume", save_checkpoint(*run))["seconds"]
        return float(save_checkpoint(*run).stat().st_size / seconds / 1e6)

    def measure_save_rate() -> float:
        """What --save adds to a run that has nothing left to do, the sync to the disk included."""
        resume = (AGENCY, "run", *run, "--resume", save_checkpoint(*run))
        with_save = min(
            measure_wall_time(*resume, "--save", save_checkpoint(*run))() for _ in range(2)
        )
        without_save = min(measure_wall_time(*resume)() for _ in range(2))
        return save_checkpoint(*run).stat().st_size / max(with_save - without_save, 1e-3) / 1e6

    return [
        BoundedMetric(f"Saving {title}", measure_save_rate, "MB/s", minimum=500, min_rounds=5),
        BoundedMetric(f"Restoring {title}", measure_restore_rate, "MB/s", minimum=500),
    ]


RUN_COUNT = 100_000
# A comparison of two builds uses fewer runs, which would otherwise take a third of its time.
SCHELLING_RUN_COUNT = 3000 if IS_SIDE_BY_SIDE else RUN_COUNT
BENCH_COMMAND = measure_wall_time(
    AGENCY, "bench", "schelling", "--repeat", SCHELLING_RUN_COUNT, "--engine=sequential", "--seed=1"
)

CASES = [
    Comparison(
        f"Sweep of {SCHELLING_RUN_COUNT:,} small Schelling runs, one job",
        time_sweep("schelling", SCHELLING_RUN_COUNT, 1),
        BENCH_COMMAND,
        target=1 / 1.2,
        baseline_name="`agency bench`",
    ),
    Comparison(
        "The same sweep on two jobs",
        time_sweep("schelling", SCHELLING_RUN_COUNT, 2),
        time_sweep("schelling", SCHELLING_RUN_COUNT, 1),
        target=1.8,
        baseline_name="One job",
    ),
    BoundedMetric(
        "Overhead of a run in a sweep",
        lambda: time_sweep(TRIVIAL_MODEL, RUN_COUNT, 1)() / RUN_COUNT,
        maximum=50e-6,
    ),
    ScalingCase(
        "Sweep, 100,000 to a million runs",
        time_sweep(TRIVIAL_MODEL, RUN_COUNT, 1),
        time_sweep(TRIVIAL_MODEL, 10**6, 1),
    ),
    Comparison(
        "Memory of a sweep of a million runs",
        lambda: take_sample(time_sweep(TRIVIAL_MODEL, 10**6, 1)).peak_memory,
        lambda: take_sample(time_sweep(TRIVIAL_MODEL, RUN_COUNT, 1)).peak_memory,
        target=0.9,
        baseline_name="100,000 runs",
        unit="bytes",
    ),
    Comparison(
        "Sweep of 2,000 WolfSheep runs that keeps every step's metrics",
        time_sweep("wolfsheep", 2000, 1, "--every", 1),
        time_sweep("wolfsheep", 2000, 1),
        baseline_name="Final metrics only",
    ),
    *make_checkpoint_cases(
        "5 million boids", "boids", *make_set_options(boids=5_000_000, **BOID_WEIGHTS), "--steps", 1
    ),
    *make_checkpoint_cases(
        "5 million Schelling residents",
        *("schelling", *make_set_options(width=2500, residents=5_000_000), "--steps", 0),
    ),
    *make_checkpoint_cases(
        "an epidemic on 4 million links",
        *("epidemic", *make_set_options(people=1_000_000, transmission=0.2), "--steps", 10),
    ),
    *make_checkpoint_cases(
        "300,000 gladiators, with their parameter maps",
        *("ultradome", *make_set_options(gladiators=300_000), "--steps", 3),
    ),
]

"""Every bundled model at three sizes, on each engine, and through each interface.

Sizes differ in the work that they hold, so their costs are for one event: an update or a message.
"""

import tempfile
from collections.abc import Callable
from functools import cache
from math import isqrt
from pathlib import Path
from typing import NamedTuple

from harness import (
    AGENCY,
    BENCH,
    BUILD,
    Comparison,
    Measurement,
    get_temporary_directory,
    make_set_options,
    measure_wall_time,
    read_reported_time,
    run_json,
    time_agency,
    time_driver,
)
from workloads import BOID_WEIGHTS, flatten_parameters

REPLICATES = 2


class Model(NamedTuple):
    name: str
    small: int  # The agent count.
    medium: int
    steps: int
    parameters: Callable[[int], dict[str, object]]  # From the agent count, at a constant density.


def make_wolfsheep_parameters(animals: int) -> dict[str, object]:
    return {
        "sheep": animals * 3 // 5,
        "wolves": animals * 2 // 5,
        "width": isqrt(animals * 25 // 4),
    }


MODELS = [
    Model("boids", 1000, 100_000, 40, lambda n: {"boids": n, **BOID_WEIGHTS}),
    Model("circles", 1000, 100_000, 5, lambda n: {"circles": n}),
    Model("flocking", 1000, 100_000, 5, lambda n: {"birds": n, "width": isqrt(n * 50)}),
    Model("schelling", 1000, 100_000, 20, lambda n: {"residents": n, "width": isqrt(n * 8 // 5)}),
    Model("wolfsheep", 1000, 100_000, 20, make_wolfsheep_parameters),
    Model("spatial_dilemma", 1000, 100_000, 10, lambda n: {"width": isqrt(n)}),
    Model("epidemic", 1000, 100_000, 30, lambda n: {"people": n, "infected": n // 100}),
    Model("prisoners", 1000, 10_000, 100, lambda n: {"prisoners": n}),
    Model("ultradome", 1000, 10_000, 100, lambda n: {"gladiators": n}),
    Model("messaging", 1000, 100_000, 10, lambda n: {"workload": "scatter", "agents": n}),
    Model("market", 7, 100, 1_000_000, lambda n: {"players": n}),
]


def make_arguments(model: Model, agents: int) -> tuple[object, ...]:
    return (
        model.name,
        "--seed",
        1,
        "--steps",
        model.steps,
        *make_set_options(**model.parameters(agents)),
    )


@cache
def time_per_event(model: Model, agents: int, repeat: int = 1) -> Measurement:
    def measure() -> float:
        run = run_json("bench", *make_arguments(model, agents), "--repeat", repeat)
        return float(run["seconds"] / (run["updates"] + run["messages"]["sent"]))

    return measure


def make_size_cases(model: Model) -> list[Comparison]:
    medium = time_per_event(model, model.medium)
    others = {
        "small": time_per_event(model, model.small, 20),
        "large": time_per_event(model, 10 * model.medium),
    }
    title = f"{model.name} ({model.small:,} / {model.medium:,} / {10 * model.medium:,})"
    return [
        Comparison(f"{title}: {size}", measurement, medium, baseline_name="usual")
        for size, measurement in others.items()
    ]


def make_engine_cases(model: Model) -> list[Comparison]:
    run = ("run", *make_arguments(model, model.medium), "--engine")
    sequential = time_agency(*run, "sequential")
    return [
        Comparison(
            f"{model.name}: {name}",
            time_agency(*run, name, "--threads", 2),
            sequential,
            baseline_name="sequential",
        )
        for name in ("threads", "tasks", "fibers")
    ]


def time_sweep(run: tuple[object, ...]) -> Measurement:
    def measure() -> float:
        with tempfile.TemporaryDirectory(dir=get_temporary_directory()) as directory:
            plan = ("--replicates", REPLICATES, "--jobs", 1, "--out", Path(directory) / "runs.db")
            return measure_wall_time(AGENCY, "sweep", *run, *plan)() / REPLICATES

    return measure


def make_interface_cases(model: Model) -> list[Comparison]:
    run = (*make_arguments(model, model.medium), "--engine", "sequential")
    driver_arguments = (
        model.name,
        model.steps,
        *flatten_parameters(**model.parameters(model.medium)),
    )
    interfaces = {
        "command line": measure_wall_time(AGENCY, "run", *run),
        "Python": time_driver("package", *driver_arguments),
        "viewer": time_driver("viewer_overhead", *run, import_path=BENCH),
        "sweep": time_sweep(run),
    }
    library = read_reported_time(BUILD / "bench_library", *driver_arguments)
    return [
        Comparison(f"{model.name}: {name}", measurement, library, baseline_name="C library")
        for name, measurement in interfaces.items()
    ]


CASES = [
    case
    for make_cases in (make_engine_cases, make_interface_cases, make_size_cases)
    for model in MODELS
    for case in make_cases(model)
]

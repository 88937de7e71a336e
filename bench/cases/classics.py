"""The ABM Framework Comparison's models on one thread, and high rates of births and deaths."""

from harness import (
    BENCH,
    BoundedMetric,
    Comparison,
    Measurement,
    ScalingCase,
    make_set_options,
    measure_rate,
    take_sample,
    time_agency,
    time_yardstick,
)
from workloads import CLASSICS, FAST_BREEDING

TITLE = "The classic models, grids and births"

MILLION_BIRDS: dict[str, float] = {"birds": 1_000_000, "width": 7070, "vision": 5}
MILLION_RESIDENTS: dict[str, float] = {"width": 1118, "residents": 10**6, "radius": 2, "wanted": 8}
MILLION_ANIMALS: dict[str, float] = {
    "width": 2582,
    "sheep": 666_667,
    "wolves": 333_333,
    **FAST_BREEDING,
}


def time_model(model: object, steps: int, repeat: int = 1, /, **parameters: object) -> Measurement:
    options = ("--steps", steps, "--repeat", repeat, "--seed", 1, "--threads", 1)
    return time_agency("bench", model, *options, *make_set_options(**parameters))


def make_case(
    name: str, max_slowdown: float, steps: int, repeat: int, parameters: dict[str, float]
) -> Comparison:
    """`parameters` are in the order of the yardstick's arguments."""
    model = name.split(",")[0].lower()
    baseline = time_yardstick(model, *parameters.values(), steps, repeat)
    return Comparison(
        name,
        time_model(model, steps, repeat, **parameters),
        baseline,
        1 / max_slowdown,
        "yardstick",
    )


def time_spawn_churn(steps: int, **parameters: object) -> Measurement:
    return time_model(BENCH / "models" / "spawn_churn.c", steps, **parameters)


def measure_peak_megabytes(workload: Measurement) -> Measurement:
    def measure() -> float:
        workload()  # The first run compiles the model, and the compiler needs more than it does.
        return take_sample(workload).peak_memory / 1e6

    return measure


def make_birth_cases(description: str, kind: str, steps: int) -> list[BoundedMetric]:
    return [
        BoundedMetric(
            f"1,000 agents {description} that live for one step, {order}",
            measure_rate(steps / 1000, time_spawn_churn(steps, order=order, **{kind: 1000})),
            "million births/s",
        )
        for order in ("lockstep", "shuffled")
    ]


CASES = [
    make_case("Flocking, small", 1.1, *CLASSICS["flocking", "small"]),
    make_case("Flocking, large", 1.1, *CLASSICS["flocking", "large"]),
    Comparison(
        "Flocking, a million in lockstep",
        time_model("flocking", 20, update="lockstep", **MILLION_BIRDS),
        time_yardstick("flocking", *MILLION_BIRDS.values(), 20, 1),
        15,
        "yardstick, in turn",
    ),
    make_case("Flocking, a million in turn", 1.1, 3, 1, MILLION_BIRDS),
    make_case("Schelling, small", 2, *CLASSICS["schelling", "small"]),
    make_case("Schelling, large", 2, *CLASSICS["schelling", "large"]),
    make_case("Schelling, a million", 2, 20, 1, MILLION_RESIDENTS),
    make_case("WolfSheep, small", 1.6, *CLASSICS["wolfsheep", "small"]),
    make_case("WolfSheep, large", 1.6, *CLASSICS["wolfsheep", "large"]),
    make_case("WolfSheep, a million", 2, 10, 1, MILLION_ANIMALS),
    ScalingCase(
        "Spatial dilemma, 316 to 1,000 cells square",
        time_model("spatial_dilemma", 10, width=316),
        time_model("spatial_dilemma", 10, width=1000),
        0.6,
    ),
    *make_birth_cases("in no space", "nonspatial", 10_000),
    *make_birth_cases("in continuous space", "continuous", 1000),
    *make_birth_cases("on a grid", "grid", 1000),
    Comparison(
        "Peak memory over 100 million births",
        measure_peak_megabytes(time_spawn_churn(100_000, nonspatial=1000)),
        measure_peak_megabytes(time_spawn_churn(1000, nonspatial=1000)),
        0.9,
        "one million",
        "MB",
    ),
]

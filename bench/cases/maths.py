"""What the maths functions cost a pair rule, and how sampling scales with its parameter."""

from harness import BENCH, Case, Comparison, Measurement, make_set_options, time_agency

TITLE = "Maths and random numbers"
PAIR_MODEL = BENCH / "models" / "pair_force.c"
SAMPLING_MODEL = PAIR_MODEL.with_name("sampling.c")
SAMPLING_SIZES = {"poisson": 10**12, "binomial": 10**12, "gamma": 10**12, "weighted": 10**4}


def time_force(function: str) -> Measurement:
    return time_agency("run", PAIR_MODEL, "--threads", 1, "--set", f"{function}_count=50000")


def time_sampling(distribution: str, size: int) -> Measurement:
    options = make_set_options(distribution=distribution, size=size)
    return time_agency("run", SAMPLING_MODEL, "--threads", 1, *options)


CASES: list[Case] = [
    Comparison("A sine in a pair rule", time_force("sinf"), time_force("sin"), 2, "ag_math_sin"),
    *(
        Comparison(
            f"A pair rule with ag_math_{function}",
            time_force(function),
            time_force("linear"),
            baseline_name="a linear force",
        )
        for function in ("sin", "sinf", "cosf", "expf", "logf", "powf", "atan2f")
    ),
    *(
        Comparison(
            f"Two million {distribution} samples at a size of {size:,}",
            time_sampling(distribution, size),
            time_sampling(distribution, 100),
            0.5,
            "a size of 100",
        )
        for distribution, size in SAMPLING_SIZES.items()
    ),
]

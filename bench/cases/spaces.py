"""Three dimensions, pair rules across kinds, and clusters in a very large world."""

from harness import (
    BENCH,
    Comparison,
    Measurement,
    ScalingCase,
    make_set_options,
    time_agency,
    time_yardstick,
)

TITLE = "Three dimensions, two kinds and clusters"


def time_model(model: object, *options: object, **parameters: object) -> Measurement:
    run = ("--repeat", 1, "--threads", 1, *options, *make_set_options(**parameters))
    return time_agency("bench", model, *run)


TWO_KINDS, CLUSTER = BENCH / "models" / "two_kinds.c", BENCH / "models" / "cluster.c"
CLUSTER_VARIANTS: dict[str, dict[str, object]] = {
    "with a radius": {},
    "with no radius": {"radius": 0},
    "with no radius, in turn": {"radius": 0, "in_turn": "true"},
    "with no radius, 6 nearest": {"radius": 0, "nearest": 6},
}

CASES = [
    *(
        Comparison(
            f"{side**3:,} circles, {steps} steps, AVX2",
            time_model("circles", "--isa", "avx2", "--steps", steps, circles=side**3),
            time_yardstick("circles", side**3, side, steps, 1),
            5,
            "yardstick",
        )
        for side, steps in ((50, 10), (100, 3))
    ),
    Comparison(
        "A pair rule across two kinds of 100,000",
        time_model(TWO_KINDS, across_count=100_000),
        time_model(TWO_KINDS, own_count=100_000),
        0.77,
        "one kind",
    ),
    *(
        ScalingCase(
            f"A cluster of 50,000 to 500,000 in a world 10^15 wide, {name}",
            time_model(CLUSTER, agents=50_000, **parameters),
            time_model(CLUSTER, agents=500_000, **parameters),
            0.3,
        )
        for name, parameters in CLUSTER_VARIANTS.items()
    ),
]

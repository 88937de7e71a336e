"""Ultradome, and the prisoners' society, round robin and evolution."""

from functools import cache

from harness import (
    BoundedMetric,
    Case,
    Comparison,
    Measurement,
    ScalingCase,
    make_set_options,
    run_json,
    time_agency,
)

TITLE = "Ultradome and the Prisoner's Dilemma"
NOISY_TOURNAMENT = ("tournament", "prisoners", "--seed", 1, *make_set_options(noise=0.05))


def time_model(model: str, threads: int, **parameters: object) -> Measurement:
    return time_agency(
        "run", model, "--seed", 1, "--threads", threads, *make_set_options(**parameters)
    )


def time_ultradome(gladiators: int, threads: int = 2) -> Measurement:
    return time_model("ultradome", threads, gladiators=gladiators)


def time_prisoners(prisoners: int, threads: int = 2) -> Measurement:
    return time_model("prisoners", threads, prisoners=prisoners, games=20)


@cache
def measure_turn_rate(*options: object) -> Measurement:
    def measure() -> float:
        result = run_json(*NOISY_TOURNAMENT, "--threads", 1, *options)
        return float(result["turns"] / result["seconds"] / 1e6)

    return measure


def time_round_robin(threads: int) -> Measurement:
    return time_agency(*NOISY_TOURNAMENT, "--replicates", 200, "--threads", threads)


CASES: list[Case] = [
    BoundedMetric(
        "Round robin of all 36 strategies with noise, 1 thread",
        measure_turn_rate("--replicates", 200),
        "million turns/s",
        minimum=50,
    ),
    BoundedMetric(
        "The same, in matches of 5 turns on average",
        measure_turn_rate("--replicates", 1000, *make_set_options(end_chance=0.2)),
        "million turns/s",
    ),
    Comparison(
        "Round robin, 2 threads", time_round_robin(2), time_round_robin(1), baseline_name="1 thread"
    ),
    ScalingCase(
        "Society, 10,000 to 100,000 prisoners", time_prisoners(10**4), time_prisoners(10**5)
    ),
    # The work is linear, but the larger run does not fit in the caches.
    ScalingCase(
        "Society, 100,000 to a million prisoners", time_prisoners(10**5), time_prisoners(10**6), 0.5
    ),
    ScalingCase(
        "Ultradome, 10,000 to 100,000 gladiators", time_ultradome(10**4), time_ultradome(10**5)
    ),
    ScalingCase(
        "Ultradome, 100,000 to a million gladiators",
        time_ultradome(10**5),
        time_ultradome(10**6),
        0.5,
    ),
    Comparison(
        "Ultradome, 100,000 on 2 threads",
        time_ultradome(10**5),
        time_ultradome(10**5, 1),
        baseline_name="1 thread",
    ),
]

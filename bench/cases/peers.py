"""Agency beside Mesa and Go, and beside the yardsticks that convert the other peers' figures."""

from harness import (
    Comparison,
    Measurement,
    make_set_options,
    time_agency,
    time_go,
    time_mesa,
    time_yardstick,
)
from workloads import CLASSICS


def make_classic_cases(
    model: str, size: str, steps: int, repeat: int, parameters: dict[str, float]
) -> list[Comparison]:
    """Mesa gets fewer runs of the same length."""

    def time_candidate(run_count: int) -> Measurement:
        run = ("--steps", steps, "--repeat", run_count, "--seed", 1, "--threads", 1)
        return time_agency("bench", model, *run, *make_set_options(**parameters))

    arguments, mesa_repeat = (model, *parameters.values(), steps), max(repeat // 50, 1)
    peers = {
        "yardstick": (repeat, time_yardstick(*arguments, repeat)),
        "Mesa": (mesa_repeat, time_mesa("mesa_classics.py", *arguments, mesa_repeat)),
    }
    return [
        Comparison(
            f"{model}, {size}: {name}", time_candidate(run_count), baseline, baseline_name=name
        )
        for name, (run_count, baseline) in peers.items()
    ]


def make_messaging_case(workload: str) -> Comparison:
    handlers = time_agency("run", "messaging", "--free", *make_set_options(workload=workload))
    return Comparison(f"{workload}: Go", handlers, time_go(workload), baseline_name="Go")


CASES = [
    *(
        case
        for (model, size), workload in CLASSICS.items()
        for case in make_classic_cases(model, size, *workload)
    ),
    *map(make_messaging_case, ("ping_pong", "ring", "fan_in", "all_to_all", "spawn_tree")),
]

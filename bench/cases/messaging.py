"""Messaging against Go, its memory, and stress patterns of messages and timers."""

import os
from functools import cache

from harness import (
    BENCH,
    BoundedMetric,
    Case,
    Comparison,
    Measurement,
    ScalingCase,
    make_set_options,
    measure_bytes_per_item,
    measure_rate,
    run_json,
    take_sample,
    time_agency,
    time_go,
)

TITLE = "Messaging"
STRESS_MODEL = BENCH / "models" / "message_stress.c"
RANDOM_MESSAGES_MODEL = STRESS_MODEL.with_name("random_messages.c")
MILLION = 10**6
WORKLOADS = {
    "ping_pong": "Ping-pong",
    "ring": "A ring of 1,000",
    "fan_in": "100 senders to one",
    "all_to_all": "All to all among 120",
    "spawn_tree": "A tree of a million births",
}


def time_free_run(*options: object, **parameters: object) -> Measurement:
    return time_agency("run", "messaging", "--free", *options, *make_set_options(**parameters))


def time_scatter(agents: int, *options: object, messages: int = 20) -> Measurement:
    parameters = make_set_options(workload="scatter", agents=agents, messages=messages)
    return time_agency("run", "messaging", *options, *parameters)


def time_computation(threads: int, work: int) -> Measurement:
    return time_free_run(
        "--threads", threads, workload="all_to_all", work=work, messages=500_000 // work
    )


def measure_peak_megabytes(workload: Measurement) -> Measurement:
    return lambda: take_sample(workload).peak_memory / 1e6


def time_stress(name: str, *options: object, **parameters: object) -> Measurement:
    return time_agency(
        "run", STRESS_MODEL, "--seed", 1, *options, *make_set_options(pattern=name, **parameters)
    )


@cache
def time_per_event(name: str, *options: object, **parameters: object) -> Measurement:
    """Measures the time for one message or timer."""

    def measure() -> float:
        run = run_json(
            "run",
            STRESS_MODEL,
            "--seed",
            1,
            *options,
            *make_set_options(pattern=name, **parameters),
        )
        return float(run["seconds"] / run["metrics"]["received"])

    return measure


def compare_with_go(style: str, workload: str) -> Comparison:
    if style == "handler":
        candidate, target = time_free_run(workload=workload), 2
    else:
        candidate = time_free_run(workload=workload, style=style)
        target = 2 if workload in ("ping_pong", "ring") else 1
    return Comparison(
        f"{WORKLOADS[workload]}, {style} agents", candidate, time_go(workload), target, "Go"
    )


def compare_with_fan_in(origin: str, time_twenty_million: Measurement) -> Comparison:
    name = f"Ten million messages in lockstep, among a million {origin} agents"
    return Comparison(
        name, lambda: time_twenty_million() / 2, time_go("fan_in"), 2, "Go's 100 senders to one"
    )


def make_scaling_case(
    title: str, name: str, *options: object, agents: int, rounds: int
) -> ScalingCase:
    small, large = (
        time_stress(name, *options, agents=count, rounds=rounds) for count in (agents, 10 * agents)
    )
    return ScalingCase(f"{title}, {agents:,} to {10 * agents:,} agents", small, large)


CASES: list[Case] = [
    *(
        compare_with_go(style, workload)
        for style in ("handler", "blocking")
        for workload in WORKLOADS
    ),
    compare_with_fan_in("declared", time_agency("run", RANDOM_MESSAGES_MODEL, "--steps", 21)),
    compare_with_fan_in("spawned", time_scatter(MILLION)),
    Comparison(
        "Short computing, 2 threads",
        time_computation(2, 500),
        time_computation(1, 500),
        baseline_name="1 thread",
    ),
    Comparison(
        "Long computing, 2 threads",
        time_computation(2, 5000),
        time_computation(1, 5000),
        1.7,
        "1 thread",
    ),
    BoundedMetric(
        "An idle handler agent",
        measure_bytes_per_item(
            MILLION, time_free_run(workload="idle"), time_free_run(workload="idle", agents=1)
        ),
        "bytes",
        maximum=128,
    ),
    BoundedMetric(
        "Memory of 100 senders to one",
        measure_peak_megabytes(time_free_run(workload="fan_in")),
        "MB",
        maximum=64,
    ),
    BoundedMetric(
        "Memory of a million blocked fibers",
        measure_peak_megabytes(time_free_run(workload="idle", style="blocking")),
        "MB",
        maximum=5000,
    ),
    BoundedMetric("A kilobyte message among 10,000 agents, in steps", time_per_event("kilobyte")),
    BoundedMetric(
        "A kilobyte message among 10,000 agents, free", time_per_event("kilobyte", "--free")
    ),
    BoundedMetric("An exchange with one hot receiver, in steps", time_per_event("hot_receiver")),
    BoundedMetric(
        "An exchange with one hot receiver, free", time_per_event("hot_receiver", "--free")
    ),
    Comparison(
        "A million agents and one hot receiver, free, 2 threads",
        time_stress("hot_receiver", "--free", "--threads", 2, agents=MILLION, rounds=2),
        time_stress("hot_receiver", "--free", "--threads", 1, agents=MILLION, rounds=2),
        baseline_name="1 thread",
    ),
    BoundedMetric(
        "A copy of a broadcast among 1,000 agents",
        time_per_event("broadcast", agents=1000, rounds=3),
    ),
    BoundedMetric("A timer among 10,000 agents", time_per_event("timers")),
    BoundedMetric(
        "A timer among a million of one agent",
        time_per_event("timers", agents=1, timers=MILLION, rounds=1),
    ),
    BoundedMetric("A message that renews a timeout", time_per_event("timeouts")),
    BoundedMetric("A script's sleep among 10,000 agents", time_per_event("sleepers")),
    BoundedMetric(
        "Traced messages in lockstep",
        measure_rate(2 * MILLION, time_scatter(100_000, "--trace", os.devnull)),
        "messages/s",
    ),
    BoundedMetric(
        "Traced messages in a free run",
        measure_rate(2 * MILLION, time_free_run("--trace", os.devnull, workload="ping_pong")),
        "messages/s",
    ),
    ScalingCase(
        "Lockstep messages, 1 to 10 million agents",
        time_scatter(MILLION, messages=5),
        time_scatter(10 * MILLION, messages=5),
    ),
    ScalingCase(
        "A tree of births, 1 to 10 million",
        time_free_run(workload="spawn_tree"),
        time_free_run(workload="spawn_tree", agents=10 * MILLION),
    ),
    ScalingCase(
        "Senders to one, 100 to 1,000",
        time_free_run(workload="fan_in"),
        time_free_run(workload="fan_in", agents=1000),
    ),
    make_scaling_case("Kilobyte messages", "kilobyte", agents=10_000, rounds=20),
    make_scaling_case("One hot receiver", "hot_receiver", agents=100_000, rounds=4),
    make_scaling_case("Timers", "timers", agents=100_000, rounds=1),
    ScalingCase(
        "A selective receive behind 40,000 to 400,000 unread",
        time_stress("backlog", agents=1, rounds=40_000),
        time_stress("backlog", agents=1, rounds=400_000),
    ),
]

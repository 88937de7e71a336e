"""Reading edge lists, the epidemic, a hub with a million edges, and groups."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from harness import (
    AGENCY,
    BENCH,
    BoundedMetric,
    Case,
    Comparison,
    Measurement,
    ScalingCase,
    get_temporary_directory,
    make_set_options,
    measure_wall_time,
    run_command,
    time_agency,
)

TITLE = "Networks"
ONE_THREAD = ("--seed", 1, "--threads", 1)
STAR_MODEL = BENCH / "models" / "star_graph.c"
CONTACT_LAYERS_MODEL = BENCH.parent / "examples" / "contact_layers.c"


@cache
def write_edge_list(edges: int, line_format: str) -> Path:
    """Writes random edges, ten for each node. `line_format` takes the two endpoints."""
    path = get_temporary_directory() / f"{edges}-{len(line_format)}.txt"
    endpoint = f"int(rand() * {edges // 10})"
    statement = f'printf "{line_format}\\n", {endpoint}, {endpoint} > "{path}"'
    run_command("awk", f"BEGIN {{ while (i++ < {edges}) {statement} }}")
    return path


@cache
def write_star_graph() -> Path:
    path = get_temporary_directory() / "star.csv"
    path.write_text("".join(f"0,{leaf}\n" for leaf in range(1, 10**6 + 1)))
    return path


def time_with_edges(write_file: Callable[[], Path], *options: object) -> Measurement:
    return lambda: measure_wall_time(
        AGENCY, "run", "epidemic", *ONE_THREAD, "--edges", write_file(), *options
    )()


@cache
def time_edge_load(edges: int, line_format: str = "%d,%d") -> Measurement:
    return time_with_edges(lambda: write_edge_list(edges, line_format), "--steps", 0)


def time_epidemic(people: int, topology: str = "random") -> Measurement:
    options = make_set_options(people=people, infected=people // 100, topology=topology)
    return time_agency("run", "epidemic", *ONE_THREAD, "--steps", 50, *options)


def time_rewiring(leaves: int) -> Measurement:
    return time_agency("run", STAR_MODEL, *ONE_THREAD, *make_set_options(leaves=leaves))


def time_contact_layers(people: int) -> Measurement:
    options = make_set_options(people=people)
    return measure_wall_time(AGENCY, "run", CONTACT_LAYERS_MODEL, *ONE_THREAD, *options)


CASES: list[Case] = [
    BoundedMetric("Loading ten million edges between numbers", time_edge_load(10**7), maximum=3),
    BoundedMetric(
        "Loading ten million edges between e-mail addresses",
        time_edge_load(10**7, "user%d@example.org user%d@example.org"),
        maximum=3,
    ),
    ScalingCase("Loading, one to ten million edges", time_edge_load(10**6), time_edge_load(10**7)),
    ScalingCase(
        "Epidemic, 50 steps, 100,000 to a million people",
        time_epidemic(10**5),
        time_epidemic(10**6),
    ),
    Comparison(
        "Epidemic of a million, scale-free",
        time_epidemic(10**6, "scale_free"),
        time_epidemic(10**6),
        baseline_name="a random graph",
    ),
    BoundedMetric(
        "A hub with a million edges: loading it, and an epidemic through it",
        time_with_edges(
            write_star_graph, *make_set_options(infected=500000, transmission=1, recovery=1)
        ),
    ),
    ScalingCase(
        "A hub's links changing every step, 100,000 to a million",
        time_rewiring(10**5),
        time_rewiring(10**6),
    ),
    BoundedMetric(
        "A million people in households, schools and workplaces, 100 days",
        time_contact_layers(10**6),
        maximum=10,
    ),
]

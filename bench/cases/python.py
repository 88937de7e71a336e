"""The Python package: its overhead, and models written in it beside Mesa's."""

from harness import (
    CHECKOUT,
    BoundedMetric,
    Comparison,
    Measurement,
    ScalingCase,
    time_agency,
    time_driver,
    time_mesa,
)
from workloads import BOID_WEIGHTS, flatten_parameters, make_boids_arguments

TITLE = "Python"
EXAMPLES = CHECKOUT / "examples" / "python"


def make_stepping_case(boids: int, steps: int) -> Comparison:
    run = (
        "bench",
        *make_boids_arguments(boids),
        "--engine",
        "sequential",
        "--repeat",
        1,
        "--steps",
        steps,
    )
    return Comparison(
        f"Stepping {boids:,} boids",
        time_driver("package", "boids", steps, *flatten_parameters(boids=boids, **BOID_WEIGHTS)),
        time_agency(*run),
        0.95,
        "the command line",
    )


def time_statement(boids: int, statement: str) -> Measurement:
    return time_driver("calls", statement, *flatten_parameters(boids=boids, **BOID_WEIGHTS))


def time_schelling(agents: int, width: int) -> Measurement:
    return time_driver(
        "python_model", EXAMPLES / "schelling.py", "Schelling", 20, "agents", agents, "width", width
    )


def time_wealth(agents: int) -> Measurement:
    return time_driver("python_model", EXAMPLES / "wealth.py", "Wealth", 50, "agents", agents)


CASES = [
    make_stepping_case(1500, 5000),
    make_stepping_case(100_000, 100),
    BoundedMetric("`sim.step()` with one boid", time_statement(1, "sim.step()"), maximum=5e-6),
    BoundedMetric("`sim.metrics` with one boid", time_statement(1, "sim.metrics"), maximum=5e-6),
    BoundedMetric("`sim.hash` with one boid", time_statement(1, "sim.hash"), maximum=5e-6),
    BoundedMetric("`sim.set(…)`", time_statement(1, "sim.set(cohesion=2)"), maximum=5e-6),
    BoundedMetric(
        "Reading a field of one boid", time_statement(1, "sim.agents['vx']"), maximum=5e-6
    ),
    BoundedMetric("Reading a field of a million boids", time_statement(10**6, "sim.agents['vx']")),
    BoundedMetric(
        "Writing a field of a million boids", time_statement(10**6, "sim.agents['vx'] += 1")
    ),
    Comparison(
        "Schelling written in Python, 100,000 agents, 20 steps",
        time_schelling(100_000, 400),
        time_mesa("mesa_classics.py", "schelling", 400, 100_000, 1, 3, 20, 1),
        10,
        "Mesa",
    ),
    Comparison(
        "Wealth written in Python, 100,000 agents, 50 steps",
        time_wealth(100_000),
        time_mesa("mesa_wealth.py", 100_000, 50),
        10,
        "Mesa",
    ),
    ScalingCase(
        "Schelling written in Python, to a million",
        time_schelling(100_000, 400),
        time_schelling(10**6, 1265),
    ),
    ScalingCase("Wealth written in Python, to a million", time_wealth(100_000), time_wealth(10**6)),
]

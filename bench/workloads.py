"""Model parameters that several files of cases use."""

from harness import make_set_options

# Every boids benchmark sets these, so that its work does not depend on the model's defaults.
BOID_WEIGHTS = {"separation": 1, "alignment": 1, "cohesion": 1}

SLOW_BREEDING = {"regrowth": 20, "sheep_birth": 0.2, "wolf_birth": 0.1}
FAST_BREEDING = {"regrowth": 10, "sheep_birth": 0.4, "wolf_birth": 0.2}

# The ABM Framework Comparison's models, by model and size: the step count, the repeat count, and
# the parameters in the order of the yardstick's arguments.
CLASSICS: dict[tuple[str, str], tuple[int, int, dict[str, float]]] = {
    ("flocking", "small"): (100, 50, {"birds": 200, "width": 100, "vision": 5}),
    ("flocking", "large"): (100, 20, {"birds": 400, "width": 150, "vision": 15}),
    ("schelling", "small"): (20, 300, {"width": 40, "residents": 1000, "radius": 1, "wanted": 3}),
    ("schelling", "large"): (20, 40, {"width": 100, "residents": 8000, "radius": 2, "wanted": 8}),
    ("wolfsheep", "small"): (100, 300, {"width": 25, "sheep": 60, "wolves": 40, **SLOW_BREEDING}),
    ("wolfsheep", "large"): (
        100,
        20,
        {"width": 100, "sheep": 1000, "wolves": 500, **FAST_BREEDING},
    ),
}


def make_boids_arguments(count: int, model: object = "boids") -> tuple[object, ...]:
    """Returns the model argument and options for `count` boids with seed 1."""
    return (model, "--seed", 1, *make_set_options(boids=count, **BOID_WEIGHTS))


def flatten_parameters(**parameters: object) -> list[object]:
    """Returns the NAME VALUE arguments that the drivers take."""
    return [part for pair in parameters.items() for part in pair]

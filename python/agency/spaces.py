"""The spaces that a Python model can use. A size is a number, or the name of a parameter."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from .errors import require_choice

Size = float | str


@dataclass(frozen=True)
class Space:
    space_type: ClassVar[int]  # An ag_space.
    coordinate_type: ClassVar[str]

    @property
    def fields(self) -> dict[str, str]:
        """The fields that hold an agent's position."""
        return dict.fromkeys("xyz" if getattr(self, "depth", 0) else "xy", self.coordinate_type)

    def describe(self) -> dict[str, Any]:
        return {"space_type": self.space_type, **asdict(self)}


@dataclass(frozen=True)
class Continuous(Space):
    """A rectangle, in which agents have `x` and `y`. Searches are tuned for `radius`."""

    width: Size
    height: Size
    radius: Size
    wrap: bool = True
    depth: Size = 0  # If given, the world is a box, and agents also have `z`.

    space_type = 1
    coordinate_type = "float64"


@dataclass(frozen=True)
class Grid(Space):
    """Cells, at integer `x` and `y`. A neighbourhood's `shape` is square, diamond or hexagon."""

    width: Size
    height: Size
    wrap: bool = False
    exclusive: bool = False
    shape: str = "square"
    depth: Size = 0  # If given, the cells are cubes, and agents also have `z`.

    space_type = 2
    coordinate_type = "int32"

    def describe(self) -> dict[str, Any]:
        shape = require_choice("shape", self.shape, ["square", "diamond", "hexagon"])
        return {**super().describe(), "shape": shape}


@dataclass(frozen=True)
class Network(Space):
    """A `node` for each starting agent. The `topology` is random, small_world or scale_free."""

    degree: Size
    topology: str = "random"
    rewiring: Size = 0.1
    directed: bool = False

    space_type = 3
    coordinate_type = "int32"

    @property
    def fields(self) -> dict[str, str]:
        return {"node": self.coordinate_type}

    def describe(self) -> dict[str, Any]:
        topology = require_choice(
            "topology", self.topology, ["random", "small_world", "scale_free"]
        )
        return {**super().describe(), "topology": topology}

"""What a model written in Python declares."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

if TYPE_CHECKING:
    from .population import Population
    from .spaces import Space

Method = TypeVar("Method", bound=Callable[..., float])


@dataclass(frozen=True)
class Parameter:
    """A default with limits, which give the viewer a slider, or with `choices`."""

    default: float | str
    least: float = 0  # The minimum.
    most: float = 0  # The maximum.
    help: str = ""
    choices: Sequence[str] = ()


def metric(method: Method) -> Method:
    """Marks a method that computes a number from the agents. It must change nothing."""
    method.is_metric = True  # type: ignore[attr-defined]
    return method


class Model:
    """A model whose steps are NumPy functions over all its agents.

    In its methods, the parameters and totals are attributes of `self`. All persistent state is in
    the fields and the totals, so that the engine can hash and save it.
    """

    #: Each default, or a Parameter. Its type is the parameter's.
    parameters: ClassVar[Mapping[str, float | str | Parameter]] = {}

    #: Each agent's state: int, float, bool, a NumPy type such as "uint8", or a tuple of names.
    fields: ClassVar[Mapping[str, Any]] = {}

    #: The model's own numbers, as int or float. They start at zero, and are metrics too.
    totals: ClassVar[Mapping[str, type]] = {}

    #: The parameter that gives the initial number of agents.
    count: ClassVar[str] = "agents"

    space: ClassVar[Space | None] = None

    #: The default length of a run.
    steps: ClassVar[int] = 100

    #: The fields that the viewer uses for colour and heading.
    colour: ClassVar[str | None] = None
    heading: ClassVar[tuple[str, str] | None] = None

    def create(self, agents: Population) -> None:
        """Fills in the starting agents. They are zeros, at random positions in the space."""

    def step(self, agents: Population) -> None:
        """One step for all the agents."""

    def end(self) -> None:
        """Makes this step the last."""
        self._end_requested = True

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        def __setattr__(self, name: str, value: Any) -> None: ...

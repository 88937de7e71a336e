"""Agency: agent-based simulations and message-passing multi-agent systems, on a C engine."""

from .agents import Agents
from .errors import BusyError, Error, InputError, RunError
from .experiments import results, sweep, tournament
from .model import Model, Parameter, metric
from .population import Pairs, Population
from .simulation import Simulation, describe
from .spaces import Continuous, Grid, Network
from .view import View

__all__ = [
    "Agents",
    "BusyError",
    "Continuous",
    "Error",
    "Grid",
    "InputError",
    "Model",
    "Network",
    "Pairs",
    "Parameter",
    "Population",
    "RunError",
    "Simulation",
    "View",
    "describe",
    "metric",
    "results",
    "sweep",
    "tournament",
]

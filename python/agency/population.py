"""All the agents of a Python model, as its methods see them."""

from __future__ import annotations

import enum
import functools
import threading
from typing import TYPE_CHECKING, Any, cast

from . import _native
from .errors import BusyError, InputError, import_optional, require_integer

if TYPE_CHECKING:
    from ._columns import Array, Kind

_Opcode = enum.IntEnum(
    "_Verb", "RANDOM NORMAL PARTNER MOVE_ANYWHERE MOVE_NEARBY NEARBY DIE SPAWN END", start=0
)


class Pairs:
    """A row for each agent and neighbour.

    `agent` and `other` are indexes into the population's arrays, and `dx`, `dy` and `dz` are the
    shortest displacement between them. `count` gives each agent's number of neighbours.
    """

    def __init__(self, count: Array, other: Array, dx: Array, dy: Array, dz: Array) -> None:
        self.count, self.other, self.dx, self.dy, self.dz = count, other, dx, dy, dz

    @functools.cached_property
    def agent(self) -> Any:
        return import_optional("numpy").arange(len(self.count)).repeat(self.count)

    def sum(self, values: Array) -> Any:
        """Adds up a value of each row, for each agent."""
        return import_optional("numpy").bincount(self.agent, values, len(self.count))


class Population:
    """Each field is an attribute: an array in id order, to change in place or to replace.

    `where` is a mask, and None selects every agent. After `die` or `spawn`, read the fields again.
    """

    def __init__(self, kind: Kind, facilitator: int, writable: bool) -> None:
        self._kind, self._facilitator, self._writable = kind, facilitator, writable
        self._owner_thread: int | None = threading.get_ident()
        self._arrays: dict[str, Array] = {}

    def __enter__(self) -> Population:
        return self

    def __exit__(self, exception: object, *exception_info: object) -> None:
        try:
            if not exception:
                self._write_back()
        finally:
            self._owner_thread = None

    def _get_facilitator(self) -> int:
        if self._owner_thread != threading.get_ident():
            raise BusyError("agents can be used only inside the method that was given them")
        return self._facilitator

    def __len__(self) -> int:
        return int(_native.count_agents(self._get_facilitator(), 0))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        facilitator = self._get_facilitator()
        if name not in self._arrays:
            self._arrays[name] = self._kind.read_column(facilitator, name)
            self._arrays[name].flags.writeable = self._writable and name != "id"
        return self._arrays[name]

    def __setattr__(self, name: str, values: object) -> None:
        if name.startswith("_"):
            super().__setattr__(name, values)
            return
        self._check_writable()
        field = self._kind.get_field(name)
        if values is not self._arrays.get(name, self):
            self._arrays[name] = field.decode_values(field.encode_values(values, len(self)))

    def _check_writable(self) -> None:
        self._get_facilitator()
        if not self._writable:
            raise InputError("a metric may only read the agents")

    def _get_writable_arrays(self) -> dict[str, Array]:
        return {name: array for name, array in self._arrays.items() if name != "id"}

    def _write_back(self) -> None:
        if self._writable:
            fields, count = self._kind.fields, len(self)
            stored = {
                n: fields[n].encode_values(array, count)
                for n, array in self._get_writable_arrays().items()
            }
            self._kind.write_columns(self._facilitator, stored)

    def _validate_mask(self, where: object) -> Any:
        mask = import_optional("numpy").ascontiguousarray(where)
        if mask.dtype != bool or mask.shape != (len(self),):
            raise InputError(f"`where` needs {len(self)} booleans, not {mask.shape} {mask.dtype}")
        return mask.view("uint8") != 0

    def _run_operation(
        self, opcode: int, dtype: str, where: object = None, radius: float = 0
    ) -> Any:
        self._check_writable()
        mask = None if where is None else self._validate_mask(where)
        values = import_optional("numpy").zeros(len(self), dtype)
        address = None if mask is None else mask.ctypes.data
        _native.run_operation(
            self._facilitator, _native.Operation(opcode, address, radius, values.ctypes.data)
        )
        return values

    def random(self) -> Any:
        """A number from 0 up to 1 for each agent, from its own stream."""
        return self._run_operation(_Opcode.RANDOM, "float64")

    def random_below(self, count: int | Array) -> Any:
        """An integer from 0 to count - 1 for each agent."""
        return (self.random() * count).astype("int64")

    def random_normal(self, mean: float | Array = 0, deviation: float | Array = 1) -> Any:
        return mean + deviation * self._run_operation(_Opcode.NORMAL, "float64")

    def random_partner(self) -> Any:
        """The index of any other agent, for each. An agent that is alone gets its own."""
        return self._run_operation(_Opcode.PARTNER, "int64").clip(0)

    def _sync_positions(self) -> None:
        """Writes the positions to the engine, and reads back their wrapped values."""
        self._write_back()
        self._read_positions()

    def _read_positions(self) -> None:
        for name in self._arrays.keys() & {"x", "y", "z", "node"} if self._writable else ():
            self._arrays[name][...] = self._kind.read_column(self._facilitator, name)

    def nearby(self, radius: float) -> Pairs:
        """Each agent's neighbours: closer than `radius`, or at most that many cells or links."""
        np = import_optional("numpy")
        self._sync_positions()
        count = np.zeros(len(self), "int64")
        _native.run_operation(
            self._facilitator, _native.Operation(_Opcode.NEARBY, None, radius, count.ctypes.data)
        )
        columns = [np.empty(count.sum(), dtype) for dtype in ("int64", "float64", "float64")]
        columns.append(np.zeros(count.sum()))  # Without a depth, `dz` stays zero.
        _native.copy_pairs(self._facilitator, *(column.ctypes.data for column in columns))
        return Pairs(count, *columns)

    def _move(self, opcode: int, where: object, radius: float) -> Any:
        self._write_back()
        moved = self._run_operation(opcode, "bool", where, radius)
        self._read_positions()
        return moved

    def move_anywhere(self, where: Array | None = None) -> Any:
        """Moves agents, in a random order, to random free positions. Masks those that moved."""
        return self._move(_Opcode.MOVE_ANYWHERE, where, 0)

    def move_nearby(self, radius: float = 1, where: Array | None = None) -> Any:
        return self._move(_Opcode.MOVE_NEARBY, where, radius)

    def _end_run(self) -> None:
        _native.run_operation(self._facilitator, _native.Operation(_Opcode.END))

    def _invalidate_arrays(self) -> None:
        """The cached arrays no longer match the agents, so they become read-only."""
        for array in self._arrays.values():
            array.flags.writeable = False
        self._arrays.clear()

    def die(self, where: Array) -> None:
        self._write_back()
        self._run_operation(_Opcode.DIE, "bool", where)
        self._invalidate_arrays()

    def spawn(self, parents: Array | int, **fields: object) -> None:
        """Adds a copy of each agent in a mask, or that many zeroed agents, with `fields` set."""
        self._check_writable()
        np = import_optional("numpy")
        mask = self._validate_mask(parents) if np.ndim(parents) else None
        count = require_integer(
            "the number to spawn", cast(int, parents) if mask is None else mask.sum()
        )
        inherited = {} if mask is None else {n: getattr(self, n)[mask] for n in self._kind.fields}
        states = np.zeros(count, self._kind.state_dtype)
        for name, values in {**inherited, **fields}.items():
            states[name] = self._kind.get_field(name).encode_values(values, count)
        self._write_back()
        _native.run_operation(
            self._facilitator, _native.Operation(_Opcode.SPAWN, None, 0, states.ctypes.data, count)
        )
        self._invalidate_arrays()

"""A simulation's agents, as the host sees them between steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from .errors import (
    InputError,
    UnknownNameError,
    import_optional,
    make_unknown_name_error,
    require_choice,
)

if TYPE_CHECKING:
    from ._columns import Kind
    from .simulation import Simulation


class Agents:
    """`agents["x"]` is a NumPy copy of a field, in id order. Assigning to it writes back.

    Besides the fields that all the kinds share, there are "id" and "kind".
    """

    def __init__(self, simulation: Simulation, kinds: list[Kind]) -> None:
        self._simulation, self._handle, self._kinds = simulation, simulation._handle, kinds

    @property
    def kinds(self) -> list[str]:
        return [kind.name for kind in self._kinds]

    def of(self, kind: str) -> Agents:
        """The agents of one kind."""
        index = require_choice("kind", kind, self.kinds)
        return Agents(self._simulation, [self._kinds[index]])

    def __len__(self) -> int:
        with self._handle as facilitator:
            return sum(_native.count_agents(facilitator, kind.index) for kind in self._kinds)

    def _get_populated_kinds(self, facilitator: int) -> list[Kind]:
        return [kind for kind in self._kinds if _native.count_agents(facilitator, kind.index)]

    def _find_kinds_with_field(self, facilitator: int, name: str) -> list[Kind]:
        """The kinds to read a field from. A kind with no live agents need not have it."""
        matching = [k for k in self._kinds if name in k.fields or name in ("id", "kind")]
        if not matching:
            raise make_unknown_name_error(
                "field", name, [name for kind in self._kinds for name in kind.fields]
            )
        populated = self._get_populated_kinds(facilitator)
        if any(kind not in matching for kind in populated):
            raise UnknownNameError(f"not all have '{name}'; use agents.of('{matching[0].name}')")
        return populated or matching[:1]

    def keys(self) -> list[str]:
        with self._handle as facilitator:
            first, *others = self._get_populated_kinds(facilitator) or self._kinds[:1]
        return ["id", "kind", *(n for n in first.fields if all(n in k.fields for k in others))]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    @staticmethod
    def _compute_id_order(facilitator: int, kinds: list[Kind]) -> Any:
        ids = import_optional("numpy").concatenate(
            [kind.read_column(facilitator, "id") for kind in kinds]
        )
        return ids.argsort(kind="stable")

    def __getitem__(self, name: str) -> Any:
        np = import_optional("numpy")
        with self._handle as facilitator:
            kinds = self._find_kinds_with_field(facilitator, name)
            parts = [
                np.full(_native.count_agents(facilitator, k.index), k.name)
                if name == "kind"
                else k.read_column(facilitator, name)
                for k in kinds
            ]
            return (
                parts[0]
                if len(kinds) == 1
                else np.concatenate(parts)[self._compute_id_order(facilitator, kinds)]
            )

    def __setitem__(self, name: str, values: object) -> None:
        self.update({name: values})

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"cannot assign to agents.{name}; use agents['{name}']")
        super().__setattr__(name, value)

    def update(self, fields: Mapping[str, Any]) -> None:
        """Writes several fields atomically, as a move on a grid requires."""
        np = import_optional("numpy")
        with self._handle as facilitator:
            writes: dict[Kind, dict[str, Any]] = {}
            for name, values in fields.items():
                kinds = self._find_kinds_with_field(facilitator, name)
                counts = [_native.count_agents(facilitator, kind.index) for kind in kinds]
                parts = [values] * len(kinds)
                if len(kinds) > 1 and np.ndim(values):
                    if len(values) != sum(counts):
                        raise InputError(f"{name} needs {sum(counts)} values, not {len(values)}")
                    by_kind = np.asarray(values)[
                        self._compute_id_order(facilitator, kinds).argsort()
                    ]
                    parts = np.split(by_kind, np.cumsum(counts)[:-1])
                for kind, part, count in zip(kinds, parts, counts, strict=True):
                    writes.setdefault(kind, {})[name] = kind.get_field(name).encode_values(
                        part, count
                    )
            self._write_atomically(facilitator, list(writes.items()))

    def _write_atomically(
        self, facilitator: int, writes: list[tuple[Kind, dict[str, Any]]]
    ) -> None:
        for index, (kind, stored) in enumerate(writes):
            try:
                kind.write_columns(facilitator, stored)
            except Exception:
                for written_kind, previous_values in reversed(writes[:index]):
                    written_kind.write_columns(facilitator, previous_values)
                raise

    def to_frame(self) -> Any:
        """A pandas data frame, with a row for each agent."""
        columns = {name: self[name] for name in self.keys()}
        return import_optional("pandas").DataFrame(
            {name: list(column) if column.ndim > 1 else column for name, column in columns.items()}
        )

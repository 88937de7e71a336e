"""Adapts a Model class to an ag_model, and implements its callbacks."""

from __future__ import annotations

import ctypes
import inspect
import json
import math
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any

from . import _native
from ._callbacks import ExceptionTrap
from ._columns import NUMBER_TYPES, TEXT, Field, Kind
from .errors import InputError, import_optional
from .model import Model, Parameter
from .population import Population

TEXT_BYTES = 256
MAX_AGENTS = 2_000_000_000


def _compute_layout(types: Mapping[str, Any]) -> dict[str, Any]:
    """Assigns field offsets with C's alignment rules."""
    np = import_optional("numpy")
    fields, end, alignment = [], 0, 1
    for name, declared in types.items():
        choices = list(declared) if isinstance(declared, (list, tuple)) else []
        try:
            if declared is None or not all(isinstance(choice, str) for choice in choices):
                raise TypeError
            dtype = np.dtype("int32" if choices else declared)
            code = TEXT if dtype.kind == "S" else NUMBER_TYPES.index(dtype.name)
        except (TypeError, ValueError):
            raise InputError(
                f"{name} cannot be {declared!r}: use int, float, bool, a NumPy type of number, "
                "or a tuple of names"
            ) from None
        offset = end + -end % dtype.alignment
        fields.append(asdict(Field(name, code, offset, dtype.itemsize, list(map(str, choices)))))
        end, alignment = offset + dtype.itemsize, max(alignment, dtype.alignment)
    return {"size": end + -end % alignment, "fields": fields}


def _describe_parameters(model: type[Model], space: Mapping[str, Any]) -> list[dict[str, Any]]:
    declared: dict[str, Any] = {model.count: 100, **model.parameters}
    rows = {n: p if isinstance(p, Parameter) else Parameter(p) for n, p in declared.items()}
    if not rows[model.count].most:
        rows[model.count] = Parameter(rows[model.count].default, 0, MAX_AGENTS)
    types = {
        name: row.choices
        or (f"S{TEXT_BYTES}" if isinstance(row.default, str) else type(row.default))
        for name, row in rows.items()
    }
    fixed = {model.count, *space.values()}
    return [
        {**asdict(row), **field, "initial": str(row.default), "live": name not in fixed}
        for field, (name, row) in zip(_compute_layout(types)["fields"], rows.items(), strict=True)
    ]


def _find_metrics(model: type[Model]) -> dict[str, Callable[..., float]]:
    names = [name for base in reversed(model.__mro__) for name in vars(base)]
    members = {name: getattr(model, name, None) for name in names}
    return {
        name: method for name, method in members.items() if hasattr(method, "is_metric") and method
    }


def _collect_used_names(value: object, names: set[str]) -> None:
    """Adds the attribute names and string constants in the code of a function or descriptor."""
    if isinstance(value, property):
        value = value.fget
    elif isinstance(value, cached_property):
        value = value.func
    if isinstance(value, (FunctionType, staticmethod, classmethod)) or hasattr(
        type(value), "cache_info"
    ):
        value = getattr(inspect.unwrap(value), "__code__", None)  # type: ignore[arg-type]
    if isinstance(value, CodeType):
        names.update(value.co_names, (text for text in value.co_consts if isinstance(text, str)))
        for constant in value.co_consts:
            _collect_used_names(constant, names)


def _validate_attributes(model: type[Model]) -> None:
    """Rejects a class attribute that would have no effect, such as a misspelt declaration."""
    members = {
        name: value for base in reversed(model.__mro__) for name, value in vars(base).items()
    }
    data_names = [
        name
        for name, value in members.items()
        if not (name.startswith("_") or hasattr(Model, name) or name.isupper())
        and not (callable(value) or hasattr(value, "__get__"))
    ]
    if not data_names:
        return
    used_names: set[str] = set()
    for base in model.__mro__[:-1]:
        module_members = getattr(sys.modules.get(base.__module__), "__dict__", {})
        for value in [*vars(base).values(), *module_members.values()]:
            _collect_used_names(value, used_names)
    for name in data_names:
        if name in (model.count, *model.parameters, *model.totals):
            raise InputError(
                f"the class attribute '{name}' would be ignored: declare it only in `parameters` "
                "or `totals`"
            )
        if name not in used_names:
            raise InputError(
                f"the class attribute '{name}' is unknown and no method reads it. A model declares "
                f"{', '.join(Model.__annotations__)}; name a constant in upper case"
            )


def _validate_names(model: type[Model]) -> None:
    _validate_attributes(model)
    for name in model.fields:
        if hasattr(Population, name) or name.startswith("_"):
            raise InputError(f"a field cannot be called '{name}', since agents.{name} is taken")
    for name in model.parameters:
        if name in model.totals:
            raise InputError(f"'{name}' is both a parameter and a total")


def _describe_model(model: type[Model]) -> dict[str, Any]:
    _validate_names(model)
    space = model.space.describe() if model.space else {}
    heading = model.heading or (None, None)
    help_texts = {
        **dict.fromkeys(model.totals),
        **{n: m.__doc__ for n, m in _find_metrics(model).items()},
    }
    return {
        "name": model.__name__,
        "help": (vars(model).get("__doc__") or "").strip().partition("\n")[0],
        "steps": model.steps,
        "count": model.count,
        "space": space,
        "look": {"heading_x": heading[0], "heading_y": heading[1], "colour": model.colour},
        "state": _compute_layout({**(model.space.fields if model.space else {}), **model.fields}),
        "totals": _compute_layout(model.totals),
        "parameters": _describe_parameters(model, space),
        "metrics": [{"name": name, "help": text} for name, text in help_texts.items()],
    }


class ModelAdapter:
    """The engine's model for a class. One facilitator at a time may run it."""

    def __init__(self, model: type[Model], trap: ExceptionTrap) -> None:
        description = _describe_model(model)
        text = json.dumps(description, default=str)
        self.model, self._trap, self._pid = model, trap, os.getpid()
        self._metric_methods = list(_find_metrics(model).values())
        self._kind = Kind(0, {"name": "agent", **description["state"]})
        self._totals = Kind(0, {"name": "totals", **description["totals"]})
        self._callbacks = _native.Conduct(self._conduct), _native.Measure(self._measure)
        self.handle: int = _native.create_model(text.encode(), *self._callbacks)

    def _view_totals(self, facilitator: int) -> Any:
        """A view of the facilitator agent's state. It must not outlive the callback."""
        memory = (ctypes.c_char * self._totals.size).from_address(
            _native.edit_state(facilitator, 0)
        )
        return import_optional("numpy").frombuffer(memory, self._totals.state_dtype)

    def _read_attributes(self, facilitator: int) -> dict[str, Any]:
        totals = self._view_totals(facilitator).item() if self._totals.fields else ()
        return {
            **_native.get_parameters(facilitator),
            **dict(zip(self._totals.fields, totals, strict=True)),
        }

    def _create_instance(self, attributes: Mapping[str, Any]) -> Model:
        instance = self.model()
        if vars(instance):
            raise InputError("a model keeps nothing from __init__: use `parameters` or `totals`")
        vars(instance).update(attributes)
        return instance

    def _run_step(self, facilitator: int) -> None:
        before = self._read_attributes(facilitator)
        instance = self._create_instance(before)
        with Population(self._kind, facilitator, writable=True) as agents:
            if _native.get_progress(facilitator).steps:
                self.model.step(instance, agents)
            else:
                self.model.create(instance, agents)
            if vars(instance).pop("_end_requested", False):
                agents._end_run()
        for name, value in vars(instance).items():
            if name in self._totals.fields:
                stored = self._totals.fields[name].encode_values(value, 1)
                self._view_totals(facilitator)[name] = stored
            elif name not in before or value is not before[name]:
                raise InputError(f"self.{name} would not be kept: declare it in `totals`")

    def _conduct(self, facilitator: int, error: Any) -> int:
        return self._trap.call_with_status(error, self._run_step, facilitator)

    def _compute_metrics(self, facilitator: int) -> list[float]:
        attributes = self._read_attributes(facilitator)
        instance = self._create_instance(attributes)
        with Population(self._kind, facilitator, writable=False) as agents:
            measured = [
                float(m(instance, agents)) if agents else math.nan for m in self._metric_methods
            ]
        return [float(attributes[name]) for name in self._totals.fields] + measured

    def _measure(self, facilitator: int, metrics: Any) -> None:
        values = self._trap.call(self._compute_metrics, facilitator)
        if isinstance(values, BaseException) and os.getpid() != self._pid:
            # In a sweep's worker, only its exit can mark the run as failed.
            traceback.print_exception(type(values), values, values.__traceback__)
            sys.stderr.flush()
            os._exit(1)
        for index in range(len(self._totals.fields) + len(self._metric_methods)):
            metrics[index] = math.nan if isinstance(values, BaseException) else values[index]

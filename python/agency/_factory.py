"""Translates a model, parameters, input files and strategies to a run specification."""

from __future__ import annotations

import ctypes
import json
import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Union

from . import _native
from ._callbacks import ExceptionTrap
from ._columns import Kind
from ._fingerprint import Fingerprint
from ._model_adapter import ModelAdapter
from .errors import InputError
from .model import Model

Path = Union[str, "os.PathLike[str]"]
Source = Union[Path, "type[Model]"]
Columns = Union[str, "Sequence[str | int]"]
Strategy = Callable[["dict[str, Any]"], object]

_loader_lock = threading.Lock()  # Serialises calls to the loader.


def _convert_numpy_scalar(value: Any) -> object:
    """Lets a strategy return NumPy scalars."""
    if not hasattr(value, "item"):
        raise TypeError(f"a strategy cannot answer with {value!r}")
    return value.item()


def format_inputs(
    agents_in: Path | None = None,
    edges: Path | None = None,
    schedule: Path | None = None,
    resume: Path | None = None,
    edge_columns: Columns | None = None,
    ignore_columns: Columns | None = None,
) -> dict[str, str]:
    """The values for ag_run_spec_set_input, by option name."""
    paths = {"agents-in": agents_in, "edges": edges, "schedule": schedule, "resume": resume}
    inputs = {name: os.path.abspath(path) for name, path in paths.items() if path is not None}
    for name, columns in {"edge-columns": edge_columns, "ignore-columns": ignore_columns}.items():
        if columns:
            inputs[name] = columns if isinstance(columns, str) else ",".join(map(str, columns))
    return inputs


class SimulationFactory:
    """Owns `spec`, which is not yet resolved. Call `close` once its runners have been destroyed."""

    def __init__(
        self,
        model: Source | None,
        parameters: Mapping[str, object],
        inputs: Mapping[str, str] | None = None,
        config: Path | None = None,
    ) -> None:
        self.trap = ExceptionTrap()
        self.functions: dict[str, Strategy] = {}
        self.inputs = dict(inputs or {})
        self._request_callback = _native.Answer(self._handle_request)
        self._warn_callback = _native.Warn(self._handle_warning)
        # Keyed by thread. On an engine thread, a threading.local is destroyed after each callback.
        self._responses: dict[int, ctypes.Array[ctypes.c_char]] = {}
        self._adapter: ModelAdapter | None = None
        self.settings = {name: self.format_value(value) for name, value in parameters.items()}
        self.spec: int = _native.create_spec(self._request_callback)
        try:
            self._fill_spec(model, config)
        except BaseException:
            self.close()
            raise
        members = _native.RunSpec.from_address(self.spec)
        self.model: int = members.model
        self._hash: int = members.code_hash
        description = _native.describe_model(self.model)
        self.table: dict[str, Any] = description["table"]
        self.kinds = [Kind(index, layout) for index, layout in enumerate(description["kinds"])]
        self.lineup: str | None = description["lineup"]

    def _fill_spec(self, model: Source | None, config: Path | None) -> None:
        if config is not None:
            _native.read_config(self.spec, _native.encode(os.path.abspath(config)))
            if _native.RunSpec.from_address(self.spec).is_free:
                raise InputError(f"{config} describes a free run, which needs `agency run`")
        if isinstance(model, type) and issubclass(model, Model):
            self._adapter = ModelAdapter(model, self.trap)
            _native.set_model(self.spec, self._adapter.handle, 0)
        elif isinstance(model, (str, os.PathLike)) or (model is None and config is not None):
            with _loader_lock:
                _native.load_model(self.spec, None if model is None else _native.encode(model))
        else:
            raise InputError(f"a model is a name, a path or a Model class, not {model!r}")
        for name, value in self.settings.items():
            _native.specify_parameter(self.spec, _native.encode(name), _native.encode(value))
        for name, value in self.inputs.items():
            _native.specify_input(self.spec, name.encode(), _native.encode(value))

    def resolve_spec(self, strategies: str | None = None) -> None:
        """Loads the external strategies in `strategies`, by default those of the model's lineup."""
        with _loader_lock:
            if strategies is not None:
                _native.specify_strategies(self.spec, _native.encode(strategies))
            _native.resolve_spec(self.spec)

    def create_resume_spec(self, path: Path, lineup: str | None) -> int:
        """A resolved specification with only the model, its strategies and a checkpoint."""
        spec: int = _native.create_spec(self._request_callback)
        try:
            _native.set_model(spec, self.model, self._hash)
            _native.specify_input(spec, b"resume", _native.encode(os.path.abspath(path)))
            with _loader_lock:
                if lineup is not None:
                    _native.specify_strategies(spec, _native.encode(lineup))
                _native.resolve_spec(spec)
        except BaseException:
            _native.destroy_spec(spec)
            raise
        return spec

    def compute_fingerprint(self) -> Fingerprint:
        """Covers the Python code and data of the model and of its strategies."""
        model = (self._adapter.model, self.table) if self._adapter else (self._hash,)
        return Fingerprint(*model, *self.functions.values())

    @property
    def has_callbacks(self) -> bool:
        return bool(self._adapter or self.functions)

    def format_value(self, value: object) -> str:
        """A parameter's value as a string. A function is registered as a host strategy."""
        if isinstance(value, (list, tuple)):
            return ",".join(self.format_value(item).replace(",", "\\,") for item in value)
        if not callable(value):
            return str(value)
        name = stem = getattr(value, "__name__", type(value).__name__).strip("<>")
        while self.functions.setdefault(name, value) is not value:
            name = f"{stem}_{len(self.functions) + 1}"
        return f"host:{name}"

    def _call_strategy(self, name: bytes, request: bytes) -> bytes:
        function = self.functions[name.decode().removeprefix("host:")]
        return json.dumps(function(json.loads(request)), default=_convert_numpy_scalar).encode()

    def _handle_request(self, context: object, name: bytes, request: bytes) -> int | None:
        response = self.trap.call(self._call_strategy, name, request)
        if isinstance(response, BaseException):
            return None
        buffer = self._responses[threading.get_ident()] = ctypes.create_string_buffer(response)
        return ctypes.addressof(buffer)

    def _handle_warning(self, context: object, time: int, agent: int, line: bytes) -> bool:
        if not self.trap.exception:
            self.trap.call(warnings.warn, line.decode(errors="replace"), RuntimeWarning)
        return True

    def attach_warning_sink(self, runner: int) -> None:
        """Forwards the run's warnings, such as forfeits, to the warnings module."""
        _native.set_warning_sink(runner, self._warn_callback)

    def close(self) -> None:
        adapter, self._adapter = self._adapter, None
        spec, self.spec = self.spec, 0
        _native.destroy_spec(spec)
        if adapter:
            _native.destroy_model(adapter.handle)

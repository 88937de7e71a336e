"""One run of a model."""

from __future__ import annotations

import contextlib
import ctypes
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from . import _native
from ._columns import NUMBER_TYPES
from ._factory import Columns, Path, SimulationFactory, Source, format_inputs
from ._handle import Handle
from .agents import Agents
from .errors import (
    MAX_INT64,
    BusyError,
    InputError,
    import_optional,
    make_unknown_name_error,
    require_choice,
    require_integer,
    to_nanoseconds,
)
from .view import View

_ENGINES = _native.read_names("ag_engine_names", 5)
_ISAS = _native.read_names("ag_isa_names", 6)
_OUTCOMES = ["unfinished", "ended", "extinct", "stalled", "failed"]


def _make_execution(engine: str, threads: int | str | None, isa: str) -> _native.Execution:
    if isinstance(threads, str):
        count = require_choice("number of threads", threads, ["per-agent"]) - 1
    else:
        count = 0 if threads is None else require_integer("threads", threads, 1, 1024)
    return _native.Execution(
        require_choice("engine", engine, _ENGINES), count, require_choice("isa", isa, _ISAS)
    )


def _close_quietly(handle: Handle) -> None:
    with contextlib.suppress(BusyError):  # At exit, a daemon thread may still be stepping.
        handle.close()


def describe(model: Source) -> dict[str, Any]:
    """A model's table, as `agency describe --json` prints it."""
    with contextlib.closing(SimulationFactory(model, {})) as factory:
        return factory.table


class ReadOnlyArrays(dict[str, Any]):
    """Copies of part of the state. They reject writes, which would not reach the simulation."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        super().__init__(arrays)
        for array in arrays.values():
            array.flags.writeable = False

    def _reject_write(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise InputError("sim.layers and sim.edges are read-only; only the model can change them")

    __setitem__ = __delitem__ = setdefault = _reject_write  # type: ignore[assignment]
    __ior__ = update = _reject_write  # type: ignore[assignment]

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


class Parameters(Mapping[str, Any]):
    """A simulation's parameters. The live ones can be assigned between steps."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def _read_values(self) -> dict[str, Any]:
        with self._simulation._handle as facilitator:
            _native.apply_changes(self._simulation._handle.runner)
            return _native.get_parameters(facilitator)  # type: ignore[no-any-return]

    def __getitem__(self, name: str) -> Any:
        values = self._read_values()
        if name not in values:
            raise make_unknown_name_error("parameter", name, values)
        return values[name]

    def __setitem__(self, name: str, value: object) -> None:
        handle = self._simulation._handle
        text = handle.factory.format_value(value)
        with handle:
            _native.set_live_parameter(handle.runner, _native.encode(name), _native.encode(text))

    def __iter__(self) -> Iterator[str]:
        return iter(self._read_values())

    def __len__(self) -> int:
        return len(self._read_values())

    def __repr__(self) -> str:
        return repr(self._read_values())


class Simulation:
    """A bundled model by name, a C file, or a Model class, set up and at step 0.

    `config` and the keywords after it are the command line's options, and merge in the same way.
    Other keywords set parameters. So does `parameters`, for a name that a keyword here has taken.
    """

    def __init__(
        self,
        model: Source | None = None,
        /,
        *,
        seed: int | None = None,
        engine: str = "default",
        threads: int | str | None = None,
        isa: str = "auto",
        config: Path | None = None,
        agents_in: Path | None = None,
        ignore_columns: Columns | None = None,
        edges: Path | None = None,
        edge_columns: Columns | None = None,
        schedule: Path | None = None,
        resume: Path | None = None,
        parameters: Mapping[str, object] | None = None,
        **settings: object,
    ) -> None:
        self._execution = _make_execution(engine, threads, isa)
        inputs = format_inputs(agents_in, edges, schedule, resume, edge_columns, ignore_columns)
        self._factory = SimulationFactory(model, {**(parameters or {}), **settings}, inputs, config)
        self._has_callbacks = self._factory.has_callbacks
        self._handle = Handle(self._factory)
        self._error = _native.NativeError()
        self._metric_names = [metric["name"] for metric in self._factory.table["metrics"]]
        self._metric_values = (ctypes.c_double * len(self._metric_names))()
        self._view: View | None = None
        try:
            if seed is not None:
                _native.specify_seed(self._factory.spec, require_integer("the seed", seed))
            self._factory.resolve_spec()
            self._restart(self._factory.spec, None)
        except BaseException:
            self._factory.close()
            raise
        weakref.finalize(self, _close_quietly, self._handle)

    def _start_runner(self, spec: int, seed: int | None) -> int:
        runner: int = _native.create_runner(spec)
        try:
            _native.set_execution(_native.get_facilitator(runner), self._execution)
            self._factory.attach_warning_sink(runner)
            if seed is not None:
                _native.set_seed(runner, require_integer("the seed", seed))
            with self._factory.trap.capture_exceptions():
                _native.start_runner(runner)
        except BaseException:
            _native.destroy_runner(runner)
            raise
        return runner

    def _restart(self, spec: int, seed: int | None) -> None:
        """Replaces the runner, but only if a new one starts. The handle takes over `spec`."""
        try:
            runner = self._start_runner(spec, seed)
            if self._handle.runner and _native.explain_identity(_native.get_identity(runner)):
                # A C model's global variables are initialised only while no run uses them.
                _native.destroy_runner(runner)
                self._handle.replace(0, 0)
                runner = self._start_runner(spec, seed)
        except BaseException:
            self._handle.destroy_runner(0, spec)
            raise
        self._handle.replace(runner, spec)

    def reset(self, seed: int | None = None) -> None:
        """Returns to the start, with the parameters as first given and, by default, the seed."""
        with self._handle as facilitator:
            current_seed = _native.get_progress(facilitator).seed
            self._restart(self._factory.spec, current_seed if seed is None else seed)

    def _advance(self, count: int, until: int = 0) -> None:
        runner = self._handle.runner
        while count > 0:
            if self._has_callbacks:
                with self._factory.trap.capture_exceptions():
                    count = _native.run_steps(runner, count, until, self._error)
            else:
                count = _native.run_steps(runner, count, until, self._error)
                if self._factory.trap.exception:
                    self._factory.trap.reraise()
        if count < 0:
            raise self._error.to_exception()

    def step(self, count: int = 1) -> None:
        """Runs `count` steps, or fewer if the model ends. Ctrl-C stops it between steps."""
        count = require_integer("the number of steps", count)
        with self._handle:
            self._advance(count)

    def step_until(self, seconds: float) -> None:
        """Runs every step that is due by this time on the virtual clock."""
        until = max(to_nanoseconds("the time", seconds), 1)
        with self._handle:
            self._advance(MAX_INT64, until)

    def _measure(self, facilitator: int) -> list[float]:
        if self._has_callbacks:
            with self._factory.trap.capture_exceptions():
                _native.compute_metrics(facilitator, self._metric_values)
        else:
            _native.compute_metrics(facilitator, self._metric_values)
        return self._metric_values[:]  # type: ignore[no-any-return]

    def run(self, steps: int | None = None, every: int = 1) -> Any:
        """Runs `steps` more steps, by default to the config's or the model's limit, or its end.

        Returns a pandas data frame of `step` and the metrics: now, at each multiple of `every`, and
        at the last step.
        """
        pandas, every = import_optional("pandas"), require_integer("every", every, 1)
        with self._handle as facilitator:
            current_step = _native.get_progress(facilitator).steps
            if steps is None:
                step_limit = _native.get_step_limit(self._handle.runner)
                last_step = MAX_INT64 if step_limit < 0 else step_limit
                until = _native.get_time_limit(self._handle.runner)
            else:
                last_step, until = current_step + require_integer("steps", steps), 0
            rows = [[current_step, *self._measure(facilitator)]]
            while current_step < last_step:
                self._advance(min(every - current_step % every, last_step - current_step), until)
                previous_step, current_step = current_step, _native.get_progress(facilitator).steps
                if current_step == previous_step:
                    break
                rows.append([current_step, *self._measure(facilitator)])
        return pandas.DataFrame(rows, columns=["step", *self._metric_names])

    def _get_progress(self) -> _native.Progress:
        with self._handle as facilitator:
            return _native.get_progress(facilitator)  # type: ignore[no-any-return]

    @property
    def steps(self) -> int:
        """The number of steps that have run."""
        return int(self._get_progress().steps)

    @property
    def seed(self) -> int:
        return int(self._get_progress().seed)

    @property
    def time(self) -> float:
        """The virtual clock, in seconds."""
        return float(self._get_progress().time / 1e9)

    @property
    def outcome(self) -> str:
        """One of unfinished, ended, extinct, stalled and failed."""
        return _OUTCOMES[int(self._get_progress().outcome)]

    @property
    def hash(self) -> str:
        """The hash of the complete state, as the command line prints it."""
        with self._handle as facilitator:
            return f"{_native.compute_state_hash(facilitator):016x}"

    @property
    def metrics(self) -> dict[str, float]:
        """NaN stands for no value."""
        with self._handle as facilitator:
            return dict(zip(self._metric_names, self._measure(facilitator), strict=True))

    @property
    def messages(self) -> dict[str, int]:
        """How many were sent, and of those how many are read, unread and undeliverable."""
        with self._handle as facilitator:
            counts = _native.get_message_counts(facilitator)
        return {field[0]: getattr(counts, field[0]) for field in counts._fields_}

    @property
    def report(self) -> dict[str, Any]:
        """What `agency run --json` prints. Saved as JSON, it is a config that repeats the run."""
        with self._handle, self._factory.trap.capture_exceptions():
            return _native.make_report(self._handle.runner)  # type: ignore[no-any-return]

    @property
    def parameters(self) -> Parameters:
        return Parameters(self)

    def set(self, **parameters: object) -> None:
        """Changes live parameters."""
        for name, value in parameters.items():
            self.parameters[name] = value

    @property
    def agents(self) -> Agents:
        return Agents(self, self._factory.kinds)

    @property
    def layers(self) -> dict[str, Any]:
        """A read-only NumPy copy of each of the world's value layers, indexed by [y, x]."""
        copies = {}
        with self._handle as facilitator:
            for index, (name, type_index, width, height) in enumerate(
                _native.describe_layers(facilitator)
            ):
                cells = copies[name] = import_optional("numpy").empty(
                    (height, width), NUMBER_TYPES[type_index]
                )
                ctypes.memmove(
                    cells.ctypes.data, _native.get_layer(facilitator, index), cells.nbytes
                )
        return ReadOnlyArrays(copies)

    @property
    def edges(self) -> dict[str, Any]:
        """The links, as read-only NumPy arrays: `source` and `target` nodes, and `weight`.

        A network that was read from a file also has `source_name` and `target_name`.
        """
        np = import_optional("numpy")
        with self._handle as facilitator:
            count = _native.read_edge_arrays(facilitator, None, None, None)
            columns = np.empty(count, "int32"), np.empty(count, "int32"), np.empty(count)
            _native.read_edge_arrays(facilitator, *(column.ctypes.data for column in columns))
        arrays = dict(zip(("source", "target", "weight"), columns, strict=True))
        if (names := self.node_names) is not None:
            arrays.update(source_name=names[columns[0]], target_name=names[columns[1]])
        return ReadOnlyArrays(arrays)

    @property
    def node_names(self) -> Any:
        """A NumPy array of each node's name in the file of edges, or None without such a file.

        `sim.node_names[sim.agents["node"]]` names the node of each agent.
        """
        with self._handle as facilitator:
            names = _native.list_node_names(facilitator)
        return import_optional("numpy").array(names, dtype=object) if names else None

    def save(self, path: Path) -> None:
        """Writes a checkpoint, which `agency run --resume` can read too."""
        with self._handle:
            _native.save_checkpoint(self._handle.runner, _native.encode(path))

    def load(self, path: Path, seed: int | None = None) -> None:
        """Resumes a saved run of the same model, with its schedule. A `seed` makes a branch."""
        with self._handle as facilitator:
            name = self._factory.lineup
            lineup = _native.get_parameters(facilitator)[name] if name else None
            self._restart(self._factory.create_resume_spec(path, lineup), seed)

    def view(self, port: int = 0, open_browser: bool = True) -> View:
        """Serves the live page, which owns the simulation until the view is closed."""
        self._view = View(
            self, self._handle, require_integer("the port", port, 0, 65535), open_browser
        )
        return self._view

    def close(self) -> None:
        """Frees the simulation now. Arrays that it returned stay valid."""
        try:
            if self._view:
                self._view.close()
        finally:
            self._handle.close()

    def __enter__(self) -> Simulation:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"cannot assign to sim.{name}; for a parameter use sim.set")
        super().__setattr__(name, value)

    def __reduce__(self) -> Any:
        raise InputError("a simulation cannot be copied or pickled; use save and load")

    def __repr__(self) -> str:
        return f"<agency.Simulation of {self._factory.table['name']}>"

"""Many runs at once, as pandas data frames: sweeps and tournaments."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _native
from ._factory import Columns, Path, SimulationFactory, Source, Strategy, format_inputs
from ._isolation import RunPreparer
from .errors import InputError, import_optional, require_integer, to_nanoseconds


def _fork(context: object) -> int:
    """Forks through Python, so that the child's interpreter can run callbacks."""
    try:
        return os.fork()
    except OSError:
        return -1


class _Host:
    """Builds a native_host, and keeps its ctypes callbacks alive."""

    def __init__(self, factory: SimulationFactory, preparer: RunPreparer | None = None) -> None:
        should_continue, fork = (
            _native.ShouldContinue(factory.trap.should_continue),
            _native.Fork(_fork),
        )
        self._callbacks = [should_continue, fork]
        if preparer:
            self._callbacks.append(_native.PrepareRun(preparer.prepare_run))
        self.struct = _native.Host(*map(_native.get_address, self._callbacks))


def _create_sweep_host(factory: SimulationFactory, path: str) -> tuple[_Host, int]:
    """Also returns the fingerprint of the Python code that the sweep calls, or zero for none."""
    if not factory.has_callbacks:
        return _Host(factory), 0
    fingerprint = factory.compute_fingerprint()
    if fingerprint.unhashable and os.path.exists(path) and os.path.getsize(path):
        raise InputError(
            f"cannot resume {path}: the model uses {fingerprint.unhashable[0]}, which cannot be "
            "fingerprinted and so may have changed. Give another out="
        )
    return _Host(factory, RunPreparer(fingerprint.generators)), fingerprint.value


def _format_levels(factory: SimulationFactory, values: Iterable[object] | str) -> list[str] | str:
    """A string is passed through in the command line's syntax."""
    return values if isinstance(values, str) else [factory.format_value(value) for value in values]


def _list_strategies(
    factory: SimulationFactory, levels: Mapping[str, list[str] | str]
) -> str | None:
    """Every strategy that a varied lineup names, or None if the lineup is not varied."""
    for name, values in levels.items():
        if factory.lineup and name.lower() == factory.lineup.lower():
            return values if isinstance(values, str) else ",".join(values)
    return None


def _specify_seed(factory: SimulationFactory, seed: int | None) -> None:
    if seed is not None:
        _native.specify_seed(factory.spec, require_integer("the seed", seed))


def sweep(
    model: Source | None = None,
    /,
    *,
    vary: Mapping[str, Iterable[object] | str] | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    design: Path | None = None,
    samples: int = 0,
    replicates: int = 1,
    paired: bool = False,
    seed: int | None = None,
    steps: int | None = None,
    until: float = 0,
    every: int = 0,
    period: float = 0,
    out: Path | None = None,
    jobs: int = 0,
    timeout: float = 0,
    retry: bool = False,
    extend: bool = False,
    agents_in: Path | None = None,
    edges: Path | None = None,
    edge_columns: Columns | None = None,
    ignore_columns: Columns | None = None,
    schedule: Path | None = None,
    config: Path | None = None,
    parameters: Mapping[str, object] | None = None,
    **settings: object,
) -> Any:
    """Runs an experiment in worker processes, as `agency sweep` does. Returns a row for each run.

    With `every` steps, or a `period` in seconds, it returns a row for each record instead. With
    `out`, the results stay in that file, and the same call resumes the experiment. Other keywords
    set parameters for all runs.
    """
    import_optional("pandas")
    inputs = format_inputs(agents_in, edges, schedule, None, edge_columns, ignore_columns)
    factory = SimulationFactory(model, {**(parameters or {}), **settings}, inputs, config)
    with contextlib.closing(factory), tempfile.TemporaryDirectory() as directory:
        path = os.fspath(out or os.path.join(directory, "sweep.db"))
        levels = {name: _format_levels(factory, values) for name, values in (vary or {}).items()}
        plan = {
            "path": path,
            "vary": [
                f"{name}={values if isinstance(values, str) else json.dumps(values)}"
                for name, values in levels.items()
            ],
            "ranges": [f"{name}={low}:{high}" for name, (low, high) in (ranges or {}).items()],
            "design": design and os.fspath(design),
            "samples": require_integer("samples", samples),
            "replicates": require_integer("replicates", replicates, 1),
            "paired": bool(paired),
            "every": require_integer("every", every),
            "period": to_nanoseconds("period", period),
            "jobs": require_integer("jobs", jobs, 0, 1000),
            "timeout": float(timeout),
            "retry": bool(retry),
            "extend": bool(extend),
        }
        _specify_seed(factory, seed)
        step_limit = -1 if steps is None else require_integer("steps", steps)
        _native.specify_limits(factory.spec, step_limit, to_nanoseconds("until", until), False)
        factory.resolve_spec(_list_strategies(factory, levels))
        host, code_hash = _create_sweep_host(factory, path)
        with factory.trap.capture_exceptions():
            _native.run_sweep(factory.spec, code_hash, json.dumps(plan).encode(), host.struct)
        return _read_results(path, bool(every or period))


def _list_problems(summary: Mapping[str, Any]) -> list[str]:
    """Describes an experiment's missing runs, failures and warnings."""
    run_count, ended_count = summary["runs"], summary["ended"]
    messages = [summary["version_warning"]] if summary["version_warning"] else []
    if ended_count < run_count:
        messages.append(f"{run_count - ended_count} of {run_count} runs are yet to run")
    for group in summary["causes"]:
        failures = f"{ended_count - summary['ok']} of {run_count} runs failed"
        messages.append(f"{failures}; run {group['first']}: {group['cause']}")
    for group in summary["warnings"]:
        affected_runs = f"{group['runs']} of {run_count} runs, first in run {group['first']}"
        messages.append(f"{group['message']} (in {affected_runs})")
    return messages


def _read_results(path: Path, is_series: bool) -> Any:
    pandas = import_optional("pandas")
    with tempfile.TemporaryDirectory() as directory:
        csv_path = os.path.join(directory, "results.csv")
        summary = _native.export_results(_native.encode(path), is_series, _native.encode(csv_path))
        frame = pandas.read_csv(
            csv_path,
            dtype={"hash": str, "trajectory_hash": str},
            float_precision="round_trip",
            keep_default_na=False,
            na_values=[""],
        )
    frame.attrs["warning_count"] = summary["warning_count"]
    for message in _list_problems(summary):
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return frame


def results(path: Path, series: bool = False) -> Any:
    """An experiment's file as a data frame: its runs or, with `series`, their recorded steps.

    Missing runs, failures and the runs' 100 most frequent warnings each give a RuntimeWarning.
    """
    return _read_results(path, bool(series))


def tournament(
    model: Source,
    /,
    entrants: Sequence[str | Strategy] | str = "all",
    *,
    replicates: int = 0,
    seed: int | None = None,
    threads: int = 0,
    config: Path | None = None,
    parameters: Mapping[str, object] | None = None,
    **settings: object,
) -> Any:
    """Ranks strategies, as `agency tournament` does. A Python function can be one.

    Each measure has a column, and its 95% interval two more. The seed is in the frame's `attrs`.
    """
    pandas = import_optional("pandas")
    replicates = require_integer("replicates", replicates)
    threads = require_integer("threads", threads, 0, 1024)
    factory = SimulationFactory(model, {**(parameters or {}), **settings}, config=config)
    with contextlib.closing(factory):
        entrant_list = _native.encode(factory.format_value(entrants))
        if factory.functions and not threads:
            threads = 1  # More threads would only contend for the GIL.
        _specify_seed(factory, seed)
        host = _Host(factory)
        with factory.trap.capture_exceptions():
            ranking = _native.run_tournament(
                factory.spec, entrant_list, replicates, threads, host.struct
            )
    for message, count in ranking["warnings"].items():
        suffix = f" ({count} times)" if count > 1 else ""
        warnings.warn(message + suffix, RuntimeWarning, stacklevel=2)
    for name, reason in ranking["forfeits"].items():
        warnings.warn(f"{name} forfeited: {reason}", RuntimeWarning, stacklevel=2)
    for row in ranking["standings"]:
        row["entrant"] = row["entrant"].removeprefix("host:")
        for name, estimate in row.pop("measures").items():
            row.update(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))
    frame = pandas.DataFrame(ranking["standings"])
    frame.attrs["seed"] = ranking["seed"]
    return frame

"""The shared library: its structs, its functions, and its errors as exceptions."""

from __future__ import annotations

import ctypes
import json
import os
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t
from ctypes import c_uint64 as c_hash
from ctypes import c_void_p as c_handle
from pathlib import Path
from typing import Any

from .errors import InputError, RunError

BAD_INPUT, FAILED, NO_MEMORY = 1, 2, 3


class NativeError(ctypes.Structure):
    """ag_error."""

    _fields_ = [("status", c_int), ("message", ctypes.c_char * 512)]

    def to_exception(self) -> Exception:
        exception_type = {BAD_INPUT: InputError, NO_MEMORY: MemoryError}.get(self.status, RunError)
        return exception_type(self.message.decode(errors="replace"))  # type: ignore[no-any-return]


class Execution(ctypes.Structure):
    _fields_ = [("engine", c_int), ("threads", c_int), ("isa", c_int)]


class Progress(ctypes.Structure):
    _fields_ = [
        ("outcome", c_int),
        *((name, c_int64) for name in ("seed", "steps", "updates", "time", "agents")),
        ("reproducible", c_bool),
    ]


class MessageCounts(ctypes.Structure):
    _fields_ = [(name, c_int64) for name in ("sent", "read", "unread", "undeliverable")]


class RunSpec(ctypes.Structure):
    """The leading members of ag_run_spec."""

    _fields_ = [
        ("model", c_handle),
        ("code_hash", c_hash),
        ("strategies", c_handle),
        *((name, c_int64) for name in ("seed", "steps", "until")),
        *((name, c_bool) for name in ("has_seed", "has_steps", "is_free")),
    ]


class Column(ctypes.Structure):
    _fields_ = [("offset", c_size_t), ("size", c_size_t), ("values", c_handle)]


class Operation(ctypes.Structure):
    _fields_ = [
        ("opcode", c_int),
        ("mask", c_handle),
        ("radius", c_double),
        ("values", c_handle),
        ("count", c_size_t),
    ]


class Host(ctypes.Structure):
    _fields_ = [(name, c_handle) for name in ("should_continue", "fork", "prepare_run")]


c_error = POINTER(NativeError)
Conduct = CFUNCTYPE(c_int, c_handle, c_error)
Measure = CFUNCTYPE(None, c_handle, POINTER(c_double))
Answer = CFUNCTYPE(c_handle, c_handle, c_char_p, c_char_p)
Warn = CFUNCTYPE(c_bool, c_handle, c_int64, c_int64, c_char_p)
ShouldContinue = CFUNCTYPE(c_bool)
Fork = CFUNCTYPE(c_int, c_handle)
PrepareRun = CFUNCTYPE(None, c_handle, c_int64)

# Users' compiled models resolve their symbols in this library, which requires RTLD_GLOBAL.
library = ctypes.CDLL(
    str(Path(__file__).parent / "native/libagency_python.so"), mode=ctypes.RTLD_GLOBAL
)


def _bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = library[name]
    function.restype, function.argtypes = result, arguments
    return function


def _bind_checked(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """Binds a function that takes a final ag_error and returns a status or a pointer."""
    function = _bind(name, result, *arguments, c_error)

    def call(*values: Any) -> Any:
        error = NativeError()
        returned = function(*values, error)
        if returned is None or (returned and result is c_int):
            raise error.to_exception()
        return returned

    return call


def _bind_json(name: str, *arguments: Any) -> Callable[..., Any]:
    function = _bind_checked(name, c_handle, *arguments)

    def call(*values: Any) -> Any:
        text = function(*values)
        try:
            return json.loads(ctypes.string_at(text))
        finally:
            _free(text)

    return call


def read_names(symbol: str, count: int) -> list[str]:
    return [(name or b"").decode() for name in (c_char_p * count).in_dll(library, symbol)]


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InputError(f"{text!r} contains a null character")
    return encoded


def get_address(callback: Any) -> int | None:
    return ctypes.cast(callback, c_handle).value


_free = _bind("native_free", None, c_handle)

create_spec = _bind_checked("native_create_spec", c_handle, Answer)
destroy_spec = _bind("ag_run_spec_destroy", None, c_handle)
read_config = _bind_checked("ag_run_spec_read_config", c_int, c_handle, c_char_p)
load_model = _bind_checked("ag_run_spec_load_model", c_int, c_handle, c_char_p)
set_model = _bind_checked("ag_run_spec_set_model", c_int, c_handle, c_handle, c_hash)
specify_parameter = _bind_checked("ag_run_spec_set_parameter", c_int, c_handle, c_char_p, c_char_p)
specify_input = _bind_checked("ag_run_spec_set_input", c_int, c_handle, c_char_p, c_char_p)
specify_seed = _bind_checked("ag_run_spec_set_seed", c_int, c_handle, c_int64)
specify_limits = _bind_checked("ag_run_spec_set_limits", c_int, c_handle, c_int64, c_int64, c_bool)
specify_strategies = _bind_checked("ag_run_spec_load_strategies", c_int, c_handle, c_char_p)
resolve_spec = _bind_checked("ag_run_spec_resolve", c_int, c_handle)

create_runner = _bind_checked("ag_runner_create", c_handle, c_handle)
destroy_runner = _bind("ag_runner_destroy", None, c_handle)
get_facilitator = _bind("ag_runner_get_facilitator", c_handle, c_handle)
set_seed = _bind("ag_runner_set_seed", None, c_handle, c_int64)
set_live_parameter = _bind_checked("ag_runner_set_parameter", c_int, c_handle, c_char_p, c_char_p)
start_runner = _bind_checked("ag_runner_start", c_int, c_handle)
apply_changes = _bind_checked("ag_runner_apply_changes", c_int, c_handle)
get_step_limit = _bind("ag_runner_get_step_limit", c_int64, c_handle)
get_time_limit = _bind("ag_runner_get_time_limit", c_int64, c_handle)
save_checkpoint = _bind_checked("ag_runner_save", c_int, c_handle, c_char_p)
get_identity = _bind("ag_runner_get_identity", c_handle, c_handle)
explain_identity = _bind("ag_identity_explain_irreproducibility", c_char_p, c_handle)
make_report = _bind_json("native_make_report", c_handle)

describe_model = _bind_json("native_describe_model", c_handle)
create_model = _bind_checked("native_create_model", c_handle, c_char_p, Conduct, Measure)
destroy_model = _bind("native_destroy_model", None, c_handle)

get_parameters = _bind_json("native_get_parameters", c_handle)
set_execution = _bind_checked("ag_facilitator_set_execution", c_int, c_handle, Execution)
set_warning_sink = _bind("native_set_warning_sink", None, c_handle, Warn)
run_steps = _bind("native_run_steps", c_int64, c_handle, c_int64, c_int64, c_error)
get_progress = _bind("ag_facilitator_progress", Progress, c_handle)
get_message_counts = _bind("ag_facilitator_mail", MessageCounts, c_handle)
compute_state_hash = _bind("ag_facilitator_hash", c_hash, c_handle)
compute_metrics = _bind("ag_facilitator_metrics", None, c_handle, POINTER(c_double))
edit_state = _bind("ag_facilitator_edit", c_handle, c_handle, c_int64)
describe_layers = _bind_json("native_describe_layers", c_handle)
read_edge_arrays = _bind("native_read_edges", c_size_t, c_handle, c_handle, c_handle, c_handle)
list_node_names = _bind_json("native_list_node_names", c_handle)
get_layer = _bind("ag_facilitator_layer", c_handle, c_handle, c_int)

record_file_open = _bind("ag_record_file_open", None, c_char_p, c_int)


count_agents = _bind("ag_facilitator_count_agents", c_size_t, c_handle, c_int)
read_column = _bind_checked("native_read_column", c_int, c_handle, c_int, c_size_t, Column)
read_json_column = _bind_json("native_read_json_column", c_handle, c_int, c_int)
write_columns = _bind_checked(
    "native_write_columns", c_int, c_handle, c_int, c_size_t, POINTER(Column), c_size_t
)
run_operation = _bind_checked("native_run_operation", c_int, c_handle, POINTER(Operation))
copy_pairs = _bind("native_copy_pairs", None, c_handle, c_handle, c_handle, c_handle, c_handle)

open_viewer = _bind_checked("native_open_viewer", c_handle, c_handle, c_int)
get_viewer_url = _bind("ag_viewer_url", c_char_p, c_handle)
get_viewer_ticket = _bind("ag_viewer_ticket", c_char_p, c_handle)
close_viewer = _bind("ag_viewer_close", c_bool, c_handle)

run_sweep = _bind_checked("native_run_sweep", c_int, c_handle, c_hash, c_char_p, POINTER(Host))
export_results = _bind_json("native_export_results", c_char_p, c_bool, c_char_p)
run_tournament = _bind_json(
    "native_run_tournament", c_handle, c_char_p, c_int64, c_int, POINTER(Host)
)

"""Propagates exceptions, including KeyboardInterrupt, from callbacks across C frames."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from . import _native

_thread_state = threading.local()


def is_in_callback() -> bool:
    """Whether this thread is inside a callback from the library."""
    return getattr(_thread_state, "depth", 0) > 0


class ExceptionTrap:
    """Holds the first exception of any callback until the library returns."""

    def __init__(self) -> None:
        self.exception: BaseException | None = None
        self.interrupted = False

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The function's result, or the exception that it raised."""
        _thread_state.depth = getattr(_thread_state, "depth", 0) + 1
        try:
            return function(*arguments)
        except BaseException as exception:
            self.exception = self.exception or exception
            return exception
        finally:
            _thread_state.depth -= 1

    def call_with_status(self, error: Any, function: Callable[..., None], *arguments: Any) -> int:
        """Calls `function` for a C callback that returns a status and fills in an ag_error."""
        exception = self.call(function, *arguments)
        if exception is None:
            return 0
        message = f"{type(exception).__name__}: {exception}"
        error[0].status = _native.FAILED
        error[0].message = message.encode(errors="replace")[:511]
        return _native.FAILED

    def should_continue(self) -> bool:
        return not (self.interrupted or self.exception)

    def reraise(self) -> None:
        exception, self.exception = self.exception, None
        if exception:
            raise exception from exception.__cause__

    def _handle_sigint(self, number: int, frame: object) -> None:
        if self.interrupted and is_in_callback():
            raise KeyboardInterrupt
        self.interrupted = True

    @contextlib.contextmanager
    def capture_exceptions(self) -> Iterator[None]:
        """Wraps a library call that may invoke callbacks.

        The first SIGINT is deferred until the call returns, so that no step is left incomplete. A
        second one raises inside the callback.
        """
        should_defer = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        self.interrupted = False
        if should_defer:
            signal.signal(signal.SIGINT, self._handle_sigint)
        try:
            yield
        finally:
            if should_defer:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            self.reraise()
            if self.interrupted:
                raise KeyboardInterrupt

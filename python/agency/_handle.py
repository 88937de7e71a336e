"""Owns a runner, and gives one caller at a time access to it."""

from __future__ import annotations

import os
import threading
import weakref

from . import _native
from ._factory import SimulationFactory
from .errors import BusyError, Error

# Why a handle has no facilitator: the exception type and its message.
CLOSED = Error, "the simulation is closed"
IN_VIEWER = BusyError, "the simulation is on view; close the view first"
FORKED = Error, "the simulation belongs to the parent process; create another here"
_BUSY_MESSAGE = "the simulation is busy: it is stepping, or another thread is using it"

_live_handles: weakref.WeakSet[Handle] = weakref.WeakSet()


class Handle:
    """`with handle as run:` gives the facilitator, or raises if it is closed or in use."""

    def __init__(self, factory: SimulationFactory) -> None:
        self.factory = factory
        self.runner = 0
        self.facilitator: int | None = None  # The runner's, while it is available.
        self._spec = 0  # The runner's.
        self.lock = threading.Lock()
        self.unavailable_reason: tuple[type[Error], str] = CLOSED
        _live_handles.add(self)

    def __enter__(self) -> int:
        if not self.lock.acquire(False):
            raise BusyError(_BUSY_MESSAGE)
        if self.facilitator is None:
            self.lock.release()
            exception_type, message = self.unavailable_reason
            raise exception_type(message)
        return self.facilitator

    def __exit__(self, *exception_info: object) -> None:
        self.lock.release()

    def destroy_runner(self, runner: int, spec: int) -> None:
        """Also destroys `spec`, unless the factory owns it."""
        _native.destroy_runner(runner)
        if spec != self.factory.spec:
            _native.destroy_spec(spec)

    def replace(self, runner: int, spec: int) -> None:
        """Destroys the current runner. The caller must hold the lock."""
        previous = self.runner, self._spec
        self.runner, self._spec = runner, spec
        self.facilitator = _native.get_facilitator(runner) if runner else None
        self.destroy_runner(*previous)

    def close(self) -> None:
        if not self.lock.acquire(False):
            raise BusyError(_BUSY_MESSAGE)
        try:
            if self.facilitator is not None:
                self.replace(0, 0)
                self.factory.close()
        finally:
            self.lock.release()


def _invalidate_after_fork() -> None:
    """A facilitator's worker threads do not exist in a child process."""
    for handle in _live_handles:
        handle.facilitator = None
        handle.lock = threading.Lock()
        handle.unavailable_reason = FORKED


os.register_at_fork(after_in_child=_invalidate_after_fork)

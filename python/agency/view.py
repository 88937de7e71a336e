"""The live page for a simulation."""

from __future__ import annotations

import atexit
import html
import os
import threading
import webbrowser

from . import _callbacks, _native
from ._handle import CLOSED, IN_VIEWER, Handle
from .errors import BusyError

# The server's threads use a simulation while its view is open, so this keeps it alive.
_open_views: dict[View, object] = {}


class View:
    """A server on loopback. Closing it returns the simulation in the state that the page left."""

    def __init__(self, owner: object, handle: Handle, port: int, open_browser: bool) -> None:
        self._handle = handle
        with handle as facilitator:
            self._viewer = _native.open_viewer(handle.runner, port)
            _open_views[self] = owner
            self._facilitator = facilitator
            handle.facilitator, handle.unavailable_reason = None, IN_VIEWER
            self.url: str = _native.get_viewer_url(self._viewer).decode()
            ticket = _native.get_viewer_ticket(self._viewer).decode()
        if open_browser:
            webbrowser.open(ticket)

    def wait(self) -> None:
        """Serves until Ctrl-C, and then closes: the last line of a script."""
        print(f"{self.url}\nPress Ctrl-C to stop.", flush=True)
        try:
            threading.Event().wait()
        except KeyboardInterrupt:
            self.close()

    def close(self) -> None:
        """Raises whatever a Python model or strategy raised while the view was open."""
        if self not in _open_views:
            return
        if _callbacks.is_in_callback():
            raise BusyError("a view cannot be closed from inside a step")
        with self._handle.lock:
            if _open_views.pop(self, None) is None:
                return
            _native.close_viewer(self._viewer)
            self._handle.factory.attach_warning_sink(self._handle.runner)
            self._handle.facilitator, self._handle.unavailable_reason = self._facilitator, CLOSED
        self._handle.factory.trap.reraise()

    def __enter__(self) -> View:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agency.View at {self.url}>"

    def _repr_html_(self) -> str:
        return f'<a href="{html.escape(self.url)}" target="_blank">Open the live page</a>'


@atexit.register
def _close_all() -> None:
    for view in list(_open_views):
        view.close()


os.register_at_fork(after_in_child=_open_views.clear)

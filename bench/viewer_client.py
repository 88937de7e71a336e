"""Starts `agency view`, and sends it the HTTP requests that the browser page does."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from harness import AGENCY


class ViewerClient(HTTPConnection):
    def __init__(self, url: str, server_pid: int = 0) -> None:
        super().__init__(urlsplit(url).netloc, timeout=100)
        self.url, self.prefix, self.server_pid = url, urlsplit(url).path, server_pid

    def send_request(self, path: str, body: str | None = None) -> bytes:
        self.request("GET" if body is None else "POST", self.prefix + path, body)
        return self.getresponse().read()

    def send_control(self, path: str, value: str = "") -> None:
        if reason := json.loads(self.send_request(path, value)).get("error"):
            raise RuntimeError(f"the viewer rejected {path}: {reason}")

    def get_status(self) -> Any:
        return json.loads(self.send_request("status"))

    def start_unthrottled(self) -> None:
        self.send_control("setting?name=speed_limit", "flat out")
        self.send_control("button?name=start")


@contextmanager
def start_viewer(*arguments: object) -> Iterator[ViewerClient]:
    command = [AGENCY, "view", *map(str, arguments), "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout
            url = process.stdout.readline().decode().strip()
            if not url:
                raise RuntimeError(f"{command} exited with status {process.wait()}")
            with closing(ViewerClient(url, process.pid)) as client:
                yield client
        finally:
            process.terminate()

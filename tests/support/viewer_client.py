"""An HTTP client for the viewer, which makes the same requests as its page."""

import http.client
import json
import signal
import subprocess
import time
from urllib.parse import urlsplit

IO_TIMEOUT_SECONDS = 100
WAIT_TIMEOUT_SECONDS = 150


class ViewerClient:
    """One connection to a viewer."""

    def __init__(self, url):
        self.address = urlsplit(url)
        self.connection = http.client.HTTPConnection(
            self.address.netloc, timeout=IO_TIMEOUT_SECONDS
        )

    def send_request(self, path, method="GET", body=None, headers=None):
        """Returns the response, with its bytes as `body`. A relative `path` gets the token."""
        path = path if path.startswith("/") else self.address.path + path
        self.connection.request(method, path, body, headers or {})
        response = self.connection.getresponse()
        response.body = response.read()
        return response

    def get(self, path):
        response = self.send_request(path)
        assert response.status == 200, response.body
        return response.body

    def get_json(self, path):
        return json.loads(self.get(path))

    def get_frame(self):
        """Returns a frame's JSON header and its binary arrays."""
        header, _, arrays = self.get("frame").partition(b"\n")
        return json.loads(header), arrays

    def send_control(self, control, name, value=""):
        """Posts to "button", "parameter" or "setting". Returns the validation error, or ""."""
        response = self.send_request(f"{control}?name={name}", "POST", str(value).encode())
        assert response.status == 200, response.body
        return json.loads(response.body).get("error", "")

    def send_commands(self, *commands):
        for command in commands:
            self.send_control("button", command)

    def wait_until(self, predicate=lambda status: True):
        """Returns the first status that has no pending command and satisfies `predicate`."""
        deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
        while (status := self.get_json("status"))["busy"] or not predicate(status):
            assert time.monotonic() < deadline, status
            time.sleep(0.005)
        return status

    def close(self):
        self.connection.close()


class ViewerProcess(ViewerClient):
    """An `agency view` process, and a connection to it."""

    def __init__(self, program, *arguments, **options):
        command = [program, "view", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, **pipes, **options)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.communicate()[1]
        super().__init__(self.url)

    def close(self):
        """Sends SIGINT and checks the exit status, which a sanitizer report would change."""
        super().close()
        self.process.send_signal(signal.SIGINT)
        stderr = self.process.communicate(timeout=IO_TIMEOUT_SECONDS)[1]
        assert self.process.returncode == 130, stderr

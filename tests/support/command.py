"""Runs the built `agency` command for the tests."""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
AGENCY = os.environ.get("AGENCY", str(ROOT / "build" / "agency"))
SANITIZE = os.environ.get("AGENCY_SANITIZE", "")


def make_set_options(**parameters):
    """Returns a `--set NAME=VALUE` option for each parameter."""
    return [item for name, value in parameters.items() for item in ("--set", f"{name}={value}")]


def parse_csv_rows(text):
    """Returns each row of CSV `text` as a dictionary keyed by column name."""
    return list(csv.DictReader(io.StringIO(text)))


class CommandTest(unittest.TestCase):
    """Each test runs the command in its own temporary directory, `self.directory`."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def run_agency(self, *arguments, expected_status=0, **options):
        """Runs the command, checks its exit status, and returns the CompletedProcess."""
        options = {"cwd": self.directory, "timeout": 200, **options}
        command = [AGENCY, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        self.assertEqual(result.returncode, expected_status, f"{command}\n{result.stderr}")
        return result

    def run_agency_json(self, *arguments, **options):
        """Runs the command with --json, and returns its parsed standard output."""
        return json.loads(self.run_agency(*arguments, "--json", **options).stdout)

    def assert_rejected(self, *arguments, expected_messages=(), expected_status=2, **options):
        """Checks that the command fails, with each of `expected_messages` on standard error."""
        stderr = self.run_agency(*arguments, expected_status=expected_status, **options).stderr
        if isinstance(expected_messages, str):
            expected_messages = [expected_messages]
        for message in expected_messages:
            self.assertIn(message, stderr)

    def write_file(self, name, content):
        """Writes str or bytes `content` to `name` in the test's directory, and returns `name`."""
        path = self.directory / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def read_file(self, name):
        return (self.directory / name).read_text()

    def read_csv_rows(self, name):
        """Parses a CSV file without translating the line endings inside its cells."""
        return parse_csv_rows((self.directory / name).read_bytes().decode())

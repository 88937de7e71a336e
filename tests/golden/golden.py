"""Reads, records and compares the golden results. runs.txt describes their format."""

import hashlib
import os
import re
import shlex
from pathlib import Path

from command import CommandTest

IS_RECORDING = "AGENCY_GOLDEN_RECORD" in os.environ


def compute_digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def compute_log_digest(log):
    """Digests only the numbers in each line, so that rewording a message changes nothing."""
    lines = [" ".join(re.findall(r"\d+(?:\.\d+)?", line)) for line in log.splitlines()]
    return compute_digest("\n".join(lines))


def format_values(values):
    """Formats each value as it is stored. Floats round-trip, so they compare exactly."""
    return {name: str(value) for name, value in values.items() if value is not None}


class GoldenTest(CommandTest):
    maxDiff = None

    def check_cases(self, file_name, compute_results):
        """Compares each case with every result that `compute_results(arguments, index)` yields."""
        path = Path(__file__).with_name(file_name)
        text = path.read_text()
        cases = list(re.finditer(r"^(\w.*)\n(?: {4}(.*)\n)?", text, re.MULTILINE))
        self.assertTrue(cases)
        for index, case in reversed(list(enumerate(cases))):
            command, stored_values = case.groups()
            results = map(format_values, compute_results(shlex.split(command), index))
            with self.subTest(command):
                if stored_values is None and IS_RECORDING:
                    line = " ".join(f"{name}={value}" for name, value in next(results).items())
                    text = f"{text[: case.end()]}    {line}\n{text[case.end() :]}"
                    path.write_text(text)
                    continue
                self.assertIsNotNone(stored_values, "the case has no recorded values")
                expected = dict(pair.split("=") for pair in stored_values.split())
                self.assertEqual(next(results), expected)
                # Later results repeat the run without its log and trace.
                expected = {name: expected[name] for name in expected.keys() - {"log", "trace"}}
                for result in results:
                    self.assertEqual(result, expected, "in a repeated run")

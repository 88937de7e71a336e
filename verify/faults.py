"""Injects the faults of faults.toml into copies of the real files."""

import re
from dataclasses import dataclass
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parents[1]


class CheckError(Exception):
    """A check did not pass, or could not be run."""


@dataclass
class Fault:
    name: str
    file: str
    find: str
    replace: str
    caught_by: str  # A scenario, or a net's claim.
    function: str = ""  # Restricts the match to this function's body.
    recompile: str = ""  # For a header: the source file to compile with the fault.
    quick: bool = False  # Part of `make test`.

    def inject(self) -> str:
        """Returns the file's text with the fault injected. The match ignores white space."""
        text = (ROOT / self.file).read_text()
        start, end = 0, len(text)
        if self.function:
            head = rf"^\w[^\n;]*\b{self.function}\([^;{{]*\{{"
            body = re.search(head + r"([^\n]*\}$|.*?^\})", text, re.MULTILINE | re.DOTALL)
            start, end = body.span(1) if body else (0, 0)
        tokens = [re.escape(token) for token in re.findall(r"\w+|\.\.\.|\S", self.find)]
        pattern = r"\s*".join(tokens).replace(re.escape("..."), "[^;]*?")
        matches = list(re.compile(pattern).finditer(text, start, end))
        if len(matches) != 1:
            raise CheckError(
                f"the fault '{self.name}' matches {self.file} {self.function} {len(matches)}"
                f" times, not once: update `{self.find}` in verify/faults.toml"
            )
        return text[: matches[0].start()] + self.replace + text[matches[0].end() :]


def load_faults(kind: str) -> list[Fault]:
    table = tomllib.loads((ROOT / "verify" / "faults.toml").read_text())
    return [Fault(**row) for row in table[kind]]

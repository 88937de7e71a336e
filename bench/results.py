"""The result row of a case, the file that stores the rows, and the formatting of their values."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

PATH = Path(__file__).with_name("results.jsonl")


@dataclass
class Row:
    """Medians over the rounds. For a ScalingCase, the candidate is the large workload."""

    topic: str
    name: str
    kind: str  # The class of the case: "Comparison", "BoundedMetric" or "ScalingCase".
    unit: str
    rounds: int
    machine: str
    candidate: float
    candidate_peak: int
    baseline: float | None = None  # For a BoundedMetric, its bound.
    baseline_peak: int = 0
    baseline_name: str = ""
    ratio: float | None = None  # Higher is better, and 1 equals the baseline.
    spread: float = 0  # The range of the rounds' ratios, over their median.
    target: float | None = None

    @property
    def key(self) -> str:
        return f"{self.topic}/{self.name}"

    @property
    def verdict(self) -> str:
        if self.ratio is None or self.target is None:
            return ""
        return "met" if self.ratio >= self.target else "missed"

    @property
    def shortfall(self) -> float:
        """The slowdown relative to the target, or else to the baseline or to linear scaling."""
        return (self.target or 1) / self.ratio if self.ratio else 0


def load_rows() -> list[Row]:
    return [Row(**json.loads(line)) for line in PATH.read_text().splitlines()]


def record_rows(rows: list[Row], keys: list[str]) -> None:
    """Replaces `rows` in the file, orders it by `keys`, and drops rows that are not in `keys`."""
    merged = {row.key: row for row in [*load_rows(), *rows]}
    lines = (json.dumps(asdict(merged[key])) + "\n" for key in keys if key in merged)
    PATH.write_text("".join(lines))


def format_number(value: float) -> str:
    """Three significant digits, without an exponent."""
    value = float(f"{value:.3g}")
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


def format_quantity(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    if unit == "s":
        for smaller_unit in ("ms", "µs", "ns"):
            if abs(value) < 1:
                value, unit = value * 1000, smaller_unit
    return f"{format_number(value)} {unit}"


def format_megabytes(byte_count: int) -> str:
    return format_quantity(byte_count / 1e6, "MB") if byte_count else ""

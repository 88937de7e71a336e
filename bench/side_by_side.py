"""Times Agency's measurements with two builds, alternating, and fails if this build is slower.

Each build is driven by a child process that loads this checkout's cases. The ratio is this build's
cost over the other's, as the median of the rounds' ratios. Peers and yardsticks are not run.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import harness
from results import format_quantity

MAX_RATIO = 1.05


class Stage(NamedTuple):
    """A row gets `min_rounds` more rounds, and up to `max_rounds` within `seconds`."""

    min_rounds: int
    max_rounds: int
    seconds: float


# Only rows that are still over MAX_RATIO enter the next stage.
STAGES = [Stage(1, 5, 0.6), Stage(2, 12, 2), Stage(4, 30, 8)]


@dataclass
class Row:
    index: int  # In the child processes' list of measurements.
    name: str
    unit: str
    noise_floor: float
    pairs: list[tuple[float, float]] = field(default_factory=list)  # (this, other) of each round.

    @property
    def ratio(self) -> float:
        floor = max(self.noise_floor, 1e-12)
        ratio = median(max(this, floor) / max(other, floor) for this, other in self.pairs)
        return 1 / ratio if self.unit.endswith("/s") else ratio

    def __str__(self) -> str:
        this, other = (
            format_quantity(median(values), self.unit) for values in zip(*self.pairs, strict=True)
        )
        return f"{self.ratio:6.3f}  {self.name}: {this} against {other}, {len(self.pairs)} rounds"


def serve_measurements(pattern: str) -> None:
    """The child: lists the measurements, then runs the one whose index is on each input line."""
    descriptions: dict[harness.Measurement, tuple[str, str, float]] = {}
    for key, case in harness.load_cases().items():
        names = [key, f"{key} [{getattr(case, 'baseline_name', 'small size')}]"]
        for name, measurement in zip(names, harness.get_measurements(case), strict=False):
            if re.search(pattern, key) and measurement not in harness.external_measurements:
                noise_floor = getattr(case, "noise_floor", 0)
                descriptions.setdefault(measurement, (name, case.unit, noise_floor))
    print(json.dumps({"value": list(descriptions.values())}), flush=True)
    measurements = list(descriptions)
    for line in sys.stdin:
        response: dict[str, object]
        try:
            response = {"value": measurements[int(line)]()}
        except Exception as error:  # One failure must not abort the remaining rows.
            response = {"error": f"{harness.BUILD}: {error!r}"}
        print(json.dumps(response), flush=True)


def find_checkout(build: Path) -> Path:
    """Returns the source directory that `build` was configured from."""
    cache = (build / "CMakeCache.txt").read_text()
    return Path(re.findall(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", cache, re.MULTILINE)[0])


class BuildClient:
    """The child process that measures one build. It writes only under `output_directory`."""

    def __init__(self, build: Path, output_directory: Path, pattern: str) -> None:
        environment = os.environ | {
            "AGENCY": str(build / "agency"),
            "BENCH_CHECKOUT": str(find_checkout(build)),
            "BENCH_OUTPUT_DIRECTORY": str(output_directory),
            "PYTHONPATH": str(harness.BENCH),
        }
        program = "import side_by_side, sys; side_by_side.serve_measurements(sys.argv[1])"
        self.process = subprocess.Popen(
            [sys.executable, "-B", "-c", program, pattern],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.descriptions = self.read_response()

    def read_response(self) -> Any:
        assert self.process.stdout
        response = json.loads(self.process.stdout.readline())
        if "error" in response:
            raise RuntimeError(response["error"])
        return response["value"]

    def measure_row(self, row: Row) -> float:
        print(row.index, file=self.process.stdin, flush=True)
        return float(self.read_response())

    def close(self) -> None:
        self.process.communicate()


def run_stage(row: Row, stage: Stage, this: BuildClient, other: BuildClient) -> None:
    start = time.monotonic()
    for round_count in range(1, stage.max_rounds + 1):
        # The build that runs second finds warmer caches, so the order alternates.
        order = (this, other) if len(row.pairs) % 2 else (other, this)
        values = {client: client.measure_row(row) for client in order}
        row.pairs.append((values[this], values[other]))
        projected_time = (time.monotonic() - start) * (round_count + 1) / round_count
        if round_count >= stage.min_rounds and projected_time > stage.seconds:
            break


def compare_builds(this: BuildClient, other: BuildClient) -> bool:
    """Prints every row's ratio, and returns whether all were measured and within MAX_RATIO."""
    rows = [Row(index, *description) for index, description in enumerate(this.descriptions)]
    failures = []
    for number, stage in enumerate(STAGES, 1):
        pending = [row for row in rows if not row.pairs or row.ratio > MAX_RATIO]
        print(f"Pass {number} of {len(STAGES)}: {len(pending)} rows", file=sys.stderr)
        for row in pending:
            try:
                run_stage(row, stage, this, other)
                print(row, file=sys.stderr)
            except RuntimeError as error:
                failures.append(f"failed  {row.name}: {error}")
                print(failures[-1], file=sys.stderr)
                rows.remove(row)
    rows.sort(key=lambda row: -row.ratio)
    slow_count = sum(row.ratio > MAX_RATIO for row in rows)
    print("\nThis build's cost over the other's, worst first:", *failures, *rows, sep="\n")
    print(f"{slow_count} of {len(rows)} rows are over {MAX_RATIO}, and {len(failures)} failed")
    return not slow_count and not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory under test")
    parser.add_argument("other_build", type=Path, help="the build directory to compare it with")
    parser.add_argument("pattern", nargs="?", default="", help="matches TOPIC/NAME")
    options = parser.parse_args()
    builds = [options.build.resolve(), options.other_build.resolve()]
    for build in builds:
        if not (build / "agency").is_file():
            parser.error(f"{build / 'agency'} does not exist")

    this, other = (BuildClient(build, builds[0], options.pattern) for build in builds)
    try:
        if not this.descriptions:
            parser.error(f"no case matches {options.pattern!r}")
        return 0 if compare_builds(this, other) else 1
    finally:
        this.close()
        other.close()


if __name__ == "__main__":
    sys.exit(main())

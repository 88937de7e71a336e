"""Measures the cases in cases/*.py, prints their medians, and ranks the shortfalls."""

import argparse
import os
import platform
import re
import sys
import time
from functools import cache
from pathlib import Path
from statistics import median

import harness
import results
from harness import (
    MESA_PYTHON,
    BoundedMetric,
    Case,
    Measurement,
    Sample,
    ScalingCase,
    get_measurements,
    run_command,
)
from results import Row, format_megabytes, format_number, format_quantity

# Seconds for each case. No round but the first may exceed the budget.
BUDGET_WITH_TARGET, BUDGET_WITHOUT_TARGET = 3, 1.2
MAX_SHORTFALLS_SHOWN = 20

Cases = dict[str, Case]
Samples = dict[Measurement, list[Sample]]


def group_cases(cases: Cases) -> list[Cases]:
    """Cases that share a measurement, directly or transitively, are measured together."""
    groups: list[Cases] = []
    for key, case in cases.items():
        measurements = set(get_measurements(case))
        linked = [
            group
            for group in groups
            if any(measurements & set(get_measurements(member)) for member in group.values())
        ]
        groups = [group for group in groups if group not in linked]
        groups.append(dict(item for group in linked for item in group.items()) | {key: case})
    return groups


def get_time_budget(case: Case) -> float:
    bounds = [case.maximum, case.minimum] if isinstance(case, BoundedMetric) else [case.target]
    return BUDGET_WITH_TARGET if any(bounds) else BUDGET_WITHOUT_TARGET


def measure_group(group: Cases, rounds: int | None) -> Samples:
    """A machine's speed drifts, so measurements alternate and each round gives its own ratio."""
    samples: Samples = {key: [] for case in group.values() for key in get_measurements(case)}
    min_rounds = max(case.min_rounds for case in group.values())
    budget = sum(map(get_time_budget, group.values()))
    start = time.monotonic()
    for round_count in range(1, (rounds or 5) + 1):
        for measurement, series in samples.items():
            series.append(harness.take_sample(measurement))
        projected_time = (time.monotonic() - start) * (round_count + 1) / round_count
        if rounds is None and round_count >= min_rounds and projected_time > budget:
            break
    return samples


@cache
def describe_machine() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = f"{len(os.sched_getaffinity(0))} cores of {name[1] if name else platform.machine()}"
    isa = harness.run_json("run", "boids", "--steps", 0)["isa"].upper()
    compiler = re.sub(r"^cc \(.*\)", "GCC", run_command("cc", "--version").splitlines()[0])
    go_version = run_command("go", "env", "GOVERSION").strip().replace("go", "Go ")
    mesa_paths = MESA_PYTHON.parents[1].glob("lib/python3.12/site-packages/mesa-*.dist-info")
    tools = [compiler, go_version, *(path.stem.replace("mesa-", "Mesa ") for path in mesa_paths)]
    return f"{processor} with {isa} ({', '.join(tools)})"


def summarise_case(key: str, case: Case, samples: Samples) -> Row:
    all_series = [samples[measurement] for measurement in get_measurements(case)]
    values = [[sample.value for sample in series] for series in all_series]
    peaks = [int(median(sample.peak_memory for sample in series)) for series in all_series]
    row = Row(
        topic=key.partition("/")[0],
        name=case.name,
        kind=type(case).__name__,
        unit=case.unit,
        rounds=len(values[0]),
        machine=describe_machine(),
        candidate=median(values[0]),
        candidate_peak=peaks[0],
    )
    if isinstance(case, BoundedMetric):
        if case.maximum is not None:
            row.baseline, row.baseline_name = case.maximum, "at most"
            ratios = [case.maximum / max(value, 1e-12) for value in values[0]]
        elif case.minimum is not None:
            row.baseline, row.baseline_name = case.minimum, "at least"
            ratios = [value / case.minimum for value in values[0]]
        else:
            return row
        row.target = 1
    else:
        if isinstance(case, ScalingCase):
            factor, row.baseline_name = case.factor, f"1/{case.factor:g} of the size"
        else:
            factor, row.baseline_name = 1, case.baseline_name
        pairs = zip(*values, strict=True)
        ratios = [factor * baseline / candidate for candidate, baseline in pairs]
        row.baseline, row.baseline_peak, row.target = median(values[1]), peaks[1], case.target
    row.ratio = median(ratios)
    row.spread = (max(ratios) - min(ratios)) / row.ratio
    return row


def format_row(row: Row) -> str:
    line = f"{row.key}\n    {format_quantity(row.candidate, row.unit)}"
    line += f" ({format_megabytes(row.candidate_peak)})"
    if row.ratio is not None:
        line += f", {row.baseline_name or 'baseline'} {format_quantity(row.baseline, row.unit)}"
        line += f" ({format_megabytes(row.baseline_peak)})" if row.baseline_peak else ""
        line += f": ratio {format_number(row.ratio)}"
        line += f" ±{row.spread / 2:.0%}" if row.rounds > 1 else ""
    if row.target is not None:
        line += f", target {format_number(row.target)} {row.verdict}"
    return line


def print_shortfalls(rows: list[Row]) -> None:
    slow_rows = sorted((row for row in rows if row.shortfall > 1), key=lambda row: -row.shortfall)
    if slow_rows:
        print("\nWorst shortfalls, as multiples of the target, the baseline or linear scaling:")
    for row in slow_rows[:MAX_SHORTFALLS_SHOWN]:
        print(f"{row.shortfall:8.2f}  {row.verdict:6}  {row.key}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="matches TOPIC/NAME")
    parser.add_argument("--rounds", type=int, help="default: five, or fewer for a long case")
    parser.add_argument("--list", action="store_true", help="only lists the cases")
    parser.add_argument("--record", action="store_true", help=f"updates {results.PATH.name}")
    options = parser.parse_args()

    all_cases = harness.load_cases()
    cases = {key: case for key, case in all_cases.items() if re.search(options.pattern, key)}
    if not cases:
        parser.error(f"no case matches {options.pattern!r}")
    if options.list:
        print("\n".join(cases))
        return 0

    for key, case in list(cases.items()):
        if harness.raise_mesa_missing in get_measurements(case):
            print(f"{key}\n    skipped: Mesa is not installed (`make bench` needs micromamba)")
            del cases[key]

    rows: list[Row] = []
    status = 0
    for group in group_cases(cases):
        start = time.monotonic()
        try:
            samples = measure_group(group, options.rounds)
        except Exception as error:  # One failure must not abort the remaining cases.
            print(*group, f"    failed: {error!r}", sep="\n")
            status = 1
            continue
        measured = [summarise_case(key, case, samples) for key, case in group.items()]
        print(*map(format_row, measured), sep="\n")
        print(f"    [{measured[0].rounds} rounds in {time.monotonic() - start:.1f} s]", flush=True)
        rows += measured
        if options.record:
            results.record_rows(measured, list(all_cases))
    print_shortfalls(rows)
    return status


if __name__ == "__main__":
    sys.exit(main())

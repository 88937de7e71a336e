"""The building blocks of the files in cases/.

A measurement is a function that runs a workload once and returns a value, usually seconds. Cases
that hold the same measurement share its samples, so the factories below are cached.
"""

import atexit
import json
import os
import runpy
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
AGENCY = os.environ.get("AGENCY", str(ROOT / "build" / "agency"))
BUILD = Path(AGENCY).parent
MESA_PYTHON = ROOT / "build" / "mesa" / "bin" / "python"

# side_by_side.py sets these: the source tree of AGENCY, and a writable directory outside it.
CHECKOUT = Path(os.environ.get("BENCH_CHECKOUT", ROOT))
OUTPUT_DIRECTORY = Path(os.environ.get("BENCH_OUTPUT_DIRECTORY", BUILD))
IS_SIDE_BY_SIDE = "BENCH_CHECKOUT" in os.environ

Measurement = Callable[[], float]


@dataclass
class Comparison:
    """Two costs. The ratio is baseline / candidate, so above 1 the candidate is faster."""

    name: str  # The row's title in docs/speed.md.
    candidate: Measurement
    baseline: Measurement
    target: float | None = None  # The minimum ratio.
    baseline_name: str = ""
    unit: str = "s"
    min_rounds: int = 1  # Regardless of the time budget.


@dataclass
class BoundedMetric:
    """One value, with an optional bound. Higher is better if the unit ends in "/s"."""

    name: str
    candidate: Measurement
    unit: str = "s"
    maximum: float | None = None
    minimum: float | None = None
    min_rounds: int = 1
    noise_floor: float = 0  # When two builds are compared, values below this count as equal.


@dataclass
class ScalingCase:
    """A workload at two sizes. The ratio is 1 for linear scaling, and lower for superlinear."""

    name: str
    small: Measurement
    large: Measurement
    target: float | None = None
    factor: float = 10  # The large workload's size over the small one's.
    min_rounds: int = 1
    unit: str = "s"


Case = Comparison | BoundedMetric | ScalingCase


class Sample(NamedTuple):
    value: float
    peak_memory: int  # Resident bytes of the largest process that the measurement ran.


_peak_memory_log: list[int] = []
external_measurements: set[Measurement] = set()


def load_topics() -> dict[str, dict[str, Any]]:
    """Returns the globals of each file in cases/, by the file's stem."""
    return {path.stem: runpy.run_path(str(path)) for path in sorted(BENCH.glob("cases/*.py"))}


def load_cases() -> dict[str, Case]:
    """Returns every case, by TOPIC/NAME."""
    topics = load_topics().items()
    return {f"{topic}/{case.name}": case for topic, names in topics for case in names["CASES"]}


def get_measurements(case: Case) -> list[Measurement]:
    """Returns the candidate, and then the baseline if there is one."""
    match case:
        case Comparison():
            return [case.candidate, case.baseline]
        case ScalingCase():
            return [case.large, case.small]
        case BoundedMetric():
            return [case.candidate]


def mark_external(measurement: Measurement) -> Measurement:
    """Declares that `measurement` does not time Agency, so that side_by_side.py skips it."""
    external_measurements.add(measurement)
    return measurement


def run_command(*command: object, **environment: str) -> str:
    """Runs `command` with `environment` added to this process's, and returns its stdout."""
    # A direct child inherits this interpreter's peak memory; a child of GNU time does not.
    with tempfile.NamedTemporaryFile("r") as kibibytes:
        argv = ["time", "--format=%M", f"--output={kibibytes.name}", *map(str, command)]
        env = {**os.environ, **environment}
        process = subprocess.run(argv, env=env, check=True, stdout=subprocess.PIPE, text=True)
        _peak_memory_log.append(int(kibibytes.read()) * 1024)
    return process.stdout


def run_json(*arguments: object) -> dict[str, Any]:
    """Returns the object that an `agency` command prints with `--json`."""
    return dict(json.loads(run_command(AGENCY, *arguments, "--json")))


def take_sample(measurement: Measurement) -> Sample:
    start_index = len(_peak_memory_log)
    value = measurement()
    return Sample(value, max(_peak_memory_log[start_index:], default=0))


@cache
def get_temporary_directory() -> Path:
    """It is removed at exit, and is on the build's disk because /tmp may be in memory."""
    directory = tempfile.mkdtemp(dir=OUTPUT_DIRECTORY)
    atexit.register(shutil.rmtree, directory)
    return Path(directory)


def make_set_options(**parameters: object) -> list[str]:
    return [part for name, value in parameters.items() for part in ("--set", f"{name}={value}")]


@cache
def read_reported_time(*command: object, **environment: str) -> Measurement:
    """Measures the `seconds` of the JSON object that `command` prints."""
    return lambda: json.loads(run_command(*command, **environment))["seconds"]


def time_agency(*arguments: object) -> Measurement:
    """Measures the `seconds` that a command such as `agency bench` reports."""
    return read_reported_time(AGENCY, *arguments, "--json")


def time_yardstick(*arguments: object, **environment: str) -> Measurement:
    return mark_external(read_reported_time(BENCH / "yardstick" / "run", *arguments, **environment))


@cache
def time_go(workload: str) -> Measurement:
    """Measures the messaging yardstick on one thread or two, whichever is faster."""
    variants = [time_yardstick("messaging", workload, 1, GOMAXPROCS=count) for count in "12"]
    return mark_external(lambda: min(measure() for measure in variants))


def time_driver(name: str, *arguments: object, import_path: Path = BUILD / "site") -> Measurement:
    """Measures the `seconds` that a script in drivers/ reports."""
    command = ("/usr/bin/python3", "-B", BENCH / "drivers" / f"{name}.py", *arguments)
    return read_reported_time(*command, PYTHONPATH=str(import_path))


@mark_external
def raise_mesa_missing() -> float:
    """Replaces every Mesa measurement if Mesa is not installed. Cases that hold it are skipped."""
    raise FileNotFoundError(MESA_PYTHON)


def time_mesa(script: str, *arguments: object) -> Measurement:
    """Measures the `seconds` that a script in peers/ reports."""
    if not MESA_PYTHON.exists():
        return raise_mesa_missing
    command = (MESA_PYTHON, "-B", BENCH / "peers" / script, *arguments)
    return mark_external(read_reported_time(*command))


@cache
def measure_wall_time(*command: object, **environment: str) -> Measurement:
    def measure() -> float:
        start = time.perf_counter()
        run_command(*command, **environment)
        return time.perf_counter() - start

    return measure


def measure_rate(amount: float, duration: Measurement) -> Measurement:
    """Measures `amount` per second."""
    return lambda: amount / duration()


def measure_bytes_per_item(count: int, full: Measurement, empty: Measurement) -> Measurement:
    """Measures what each of the `count` items in `full` adds to the peak memory of `empty`."""
    return lambda: (take_sample(full).peak_memory - take_sample(empty).peak_memory) / count

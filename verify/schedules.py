"""Runs the schedule explorer, on the unchanged source or with an injected fault."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from faults import ROOT, CheckError, Fault

BUILD = Path(os.environ.get("AGENCY", ROOT / "build" / "agency")).parent
EXPLORE = BUILD / "explore"

# The other verdicts report a limit or a misuse of the explorer.
FAULT_VERDICTS = ("deadlock", "livelock", "assertion", "race", "use after free", "crash")


class Budget(NamedTuple):
    preemptions: int
    spurious: int


def run_explorer(*arguments: object, program: Path = EXPLORE) -> dict[str, str]:
    """Returns the `key: value` lines of the output, with its `verdict` and complete `text`."""
    command = [str(argument) for argument in (program, *arguments)]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    lines = [line.partition(": ") for line in process.stdout.splitlines()]
    result = {key: value for key, _, value in lines if value}
    if process.returncode != ("failure" in result):
        raise CheckError(f"{shlex.join(command)} returned {process.returncode}:\n{process.stderr}")
    return {
        **result,
        "text": process.stdout,
        "verdict": result.get("failure", "").partition(":")[0],
    }


def search_scenario(
    scenario: str, budget: Budget, *options: str, program: Path = EXPLORE
) -> dict[str, str]:
    limits = ["--preemptions", budget.preemptions, "--spurious", budget.spurious]
    return run_explorer(scenario, *limits, *options, program=program)


def list_scenarios() -> list[str]:
    """Lists all scenarios but the litmus tests."""
    names = run_explorer("--help")["text"].partition("scenarios are:")[2].split()
    return [name for name in names if not name.startswith("litmus/")]


def build_with_fault(fault: Fault, directory: Path) -> Path:
    """Repeats two of the build's own commands. The faulty object is linked ahead of the archives,
    so it overrides the original."""
    copy = directory / fault.file
    copy.parent.mkdir(parents=True)
    copy.write_text(fault.inject())
    unit = ROOT / (fault.recompile or fault.file)
    listing = subprocess.check_output(["ninja", "-t", "commands", "explore"], cwd=BUILD, text=True)
    commands = [shlex.split(line) for line in listing.splitlines()]
    (compiler,) = [c for c in commands if c[-1] == str(unit) and "-fsanitize=thread" in c]
    compiler = compiler[: compiler.index("-MD")]
    first_include = next(i for i, argument in enumerate(compiler) if argument.startswith("-I"))
    compiler.insert(first_include, f"-I{directory}/src")
    faulty, program = directory / "faulty.o", directory / "explore"
    source = unit if fault.recompile else copy
    options = ["-w", "-iquote", str(unit.parent), "-c", str(source), "-o", str(faulty)]
    subprocess.run(compiler + options, cwd=BUILD, check=True)

    linker = [argument for argument in commands[-1] if argument not in (":", "&&")]
    output = linker.index("-o")
    linker[output : output + 2] = [str(faulty), "-o", str(program)]
    subprocess.run(linker, cwd=BUILD, check=True)
    return program


def detect_fault(fault: Fault) -> dict[str, str]:
    """The explorer's report of a fault. Raises unless it is caught, by a schedule that replays."""
    with tempfile.TemporaryDirectory() as directory:
        program = build_with_fault(fault, Path(directory))
        found = search_scenario(fault.caught_by, Budget(2, 1), program=program)
        if found["verdict"] not in FAULT_VERDICTS:
            raise CheckError(f"the fault was not caught:\n{found['text']}")
        replayed = run_explorer(*found["replay"].split(), program=program)
        if not replayed["text"].endswith(found["text"]):
            raise CheckError(
                f"the schedule does not replay:\n{found['text']}{replayed['text'][-999:]}"
            )
    return found

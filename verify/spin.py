"""Checks a net's claims with Spin."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import petri
from faults import CheckError


@dataclass
class SpinResult:
    marking_count: int
    violated_claims: list[str]
    dead_transitions: list[str]


def parse_count(pattern: str, report: str) -> int:
    found = re.search(pattern, report)
    if not found or ("too small" in report and "errors: 0" in report):
        raise CheckError(f"Spin did not finish its search:\n{report}")
    return int(found[1])


def check_net(net: petri.Net, only: str | None = None) -> SpinResult:
    """Checks every claim, or `only` one. The counts are complete only if `bounded` holds."""
    promela = petri.to_promela(net)
    with tempfile.TemporaryDirectory() as directory:

        def run_tool(*command: str) -> str:
            process = subprocess.run(
                command, cwd=directory, capture_output=True, text=True, check=False
            )
            if process.returncode:
                raise CheckError(f"{' '.join(command)} failed:\n{process.stdout}{process.stderr}")
            return process.stdout

        Path(directory, "net.pml").write_text(promela)
        run_tool("spin", "-a", "net.pml")
        run_tool("cc", "-w", "-DNOREDUCE", "-o", "pan", "pan.c")
        reports = {}
        for name in [only] if only else net.claims:
            liveness = ["-a", "-f"] if "eventually" in net.claims[name] else []
            reports[name] = run_tool("./pan", "-w16", *liveness, "-N", name)

    first_report = next(iter(reports.values()))
    lines = promela.splitlines()
    unreached = [
        lines[int(line) - 1] for line in re.findall(r"net\.pml:(\d+), state", first_report)
    ]
    return SpinResult(
        marking_count=parse_count(r"(\d+) states, stored", first_report),
        violated_claims=[
            name for name, report in reports.items() if parse_count(r"errors: (\d+)", report)
        ],
        dead_transitions=sorted({line.partition("// ")[2] for line in unreached if "// " in line}),
    )

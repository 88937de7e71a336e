"""Runs the searches, checks the nets with Spin, and injects the faults."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import tomllib

import faults
import petri
import schedules
import spin
from faults import ROOT, CheckError, Fault
from schedules import Budget

Row = dict[str, object]
DOCS = ROOT / "docs"


class Check(NamedTuple):
    name: str  # It begins with the name of its table in the docs.
    run: Callable[[], Row]


def check_scenario(scenario: str, budget: Budget) -> Row:
    result = schedules.search_scenario(scenario, budget)
    if result["verdict"]:
        raise CheckError(result["text"])
    return {
        "Scenario": f"`{scenario}`",
        "Threads": int(result["threads"]),
        "Preemptions": budget.preemptions,
        "Spurious": budget.spurious,
        **{count.title(): int(result[count]) for count in ("states", "schedules", "outcomes")},
    }


def check_source_fault(fault: Fault) -> Row:
    result = schedules.detect_fault(fault)
    return {
        "Fault": fault.name,
        "Scenario": f"`{fault.caught_by}`",
        "Verdict": result["verdict"],
        "Preemptions": int(result["preemptions"]),
        "Spurious": int(result["spurious"]),
    }


def check_net(name: str) -> Row:
    net = petri.load_net(name)
    result = spin.check_net(net)
    if result.violated_claims or result.dead_transitions:
        raise CheckError(
            f"violated claims: {result.violated_claims}; "
            f"dead transitions: {result.dead_transitions}"
        )
    return {
        "Net": name,
        "Places": len(net.marking),
        "Transitions": len(net.transitions),
        "Markings": result.marking_count,
        "Claims that hold": ", ".join(f"`{claim}`" for claim in net.claims),
    }


def check_net_fault(fault: Fault) -> Row:
    if not spin.check_net(petri.parse_net(fault.inject()), fault.caught_by).violated_claims:
        raise CheckError(f"the claim {fault.caught_by} still holds")
    net = (ROOT / fault.file).stem
    return {"Net": net, "Fault": fault.name, "Claim that fails": f"`{fault.caught_by}`"}


def list_checks(quick: bool) -> list[Check]:
    budgets = tomllib.loads((ROOT / "verify" / "searches.toml").read_text())
    if unmatched := set(budgets) ^ set(schedules.list_scenarios()):
        sys.exit(f"verify/searches.toml and the scenarios differ in {', '.join(sorted(unmatched))}")
    checks = [
        Check(f"searches: {scenario} {pair}", partial(check_scenario, scenario, Budget(*pair)))
        for scenario, budget in budgets.items()
        for pair in ([budget["quick"]] if quick else budget["full"])
    ]
    checks += [Check(f"nets: {name}", partial(check_net, name)) for name in petri.list_nets()]
    for kind, check_fault in (("source", check_source_fault), ("net", check_net_fault)):
        chosen = [fault for fault in faults.load_faults(kind) if fault.quick or not quick]
        checks += [
            Check(f"{kind} faults: {fault.name}", partial(check_fault, fault)) for fault in chosen
        ]
    return checks


def run_check(check: Check) -> Row | None:
    try:
        row = check.run()
    except CheckError as failure:
        print(f"FAILED {check.name}\n{failure}", flush=True)
        return None
    counts = [f"{key.lower()} {value:,}" for key, value in row.items() if isinstance(value, int)]
    print(f"ok     {check.name}  {', '.join(counts)}".rstrip(), flush=True)
    return row


def format_table(rows: list[Row]) -> str:
    lines = [
        list(rows[0]),
        ["--:" if isinstance(cell, int) else "---" for cell in rows[0].values()],
        *([f"{c:,}" if isinstance(c, int) else str(c) for c in row.values()] for row in rows),
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def record_results(rows: dict[str, Row]) -> None:
    """Rewrites the table after each `<!-- make verify: NAME -->`, and draws the nets."""

    def replace_table(marker: re.Match[str]) -> str:
        chosen = [row for name, row in rows.items() if name.startswith(f"{marker[2]}: ")]
        return f"{marker[1]}\n\n{format_table(chosen)}\n"

    for page in (DOCS / "verification.md", DOCS / "petri-nets.md"):
        pattern = r"(<!-- make verify: ([\w ]+) -->)\n\n(?:\|.*\n)*\n*"
        page.write_text(re.sub(pattern, replace_table, page.read_text()))
    for name in petri.list_nets():
        command = ["dot", "-Tsvg", "-o", str(DOCS / "images" / f"net-{name}.svg")]
        subprocess.run(command, input=petri.to_dot(petri.load_net(name)), text=True, check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only", nargs="?", default="", help="run the checks whose names contain this"
    )
    parser.add_argument("--quick", action="store_true", help="shallow searches, and some faults")
    parser.add_argument("--record", action="store_true", help="put the results in the docs")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if options.record and (options.only or options.quick):
        parser.error("--record cannot be combined with --quick or a name filter")
    if not schedules.EXPLORE.exists():
        parser.error(f"{schedules.EXPLORE} is missing: only GCC's release build has it")
    checks = [check for check in list_checks(options.quick) if options.only in check.name]
    if not checks:
        parser.error(f"no check's name contains '{options.only}'")

    with ThreadPoolExecutor(options.jobs) as pool:
        results = zip(checks, pool.map(run_check, checks), strict=True)
        passed = {check.name: row for check, row in results if row}
    print(f"{len(passed)} of {len(checks)} checks passed")
    if len(passed) < len(checks):
        return 1
    if options.record:
        record_results(passed)
    return 0


if __name__ == "__main__":
    sys.exit(main())

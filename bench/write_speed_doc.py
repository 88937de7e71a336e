"""Writes docs/speed.md and its plots, from speed.md.in and the recorded results."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from string import Template

import plots
from harness import ROOT, load_topics
from results import Row, format_megabytes, format_number, format_quantity, load_rows

OWN_SECTIONS = ("peers", "speedup", "all_models")
FIRST_TOPICS = ("boids", "classics", "messaging", "engines")
THREADS = 2
CORES = (1, 2, 4, 8, 16, 32, 64)
MIN_SERIAL_FRACTION = 0.01  # Two threads cannot tell a smaller serial fraction from noise.

# Peers that no package installs, as multiples of the yardstick's time. speed.md.in has the source.
CLASSICS = [f"{m}, {s}" for m in ("flocking", "schelling", "wolfsheep") for s in ("small", "large")]
SIMULATORS = {
    "krABMaga 0.6": (2.4, 2.8),
}
# The same against Go, from rates in millions a second.
GO_RATES = {"ping_pong": 7.1, "ring": 6.9, "fan_in": 29, "all_to_all": 8.4, "spawn_tree": 1.8}
ACTOR_RATES = {
    "Java 25": (3.0, 3.2, 23, 7.6, 0.5),
    "Erlang/OTP 29": (3.4, 3.3, 7.0, 5.4, 0.4),
    "CAF 0.17": (3.0, 3.0, 5.9, 2.3, 0.7),
}

Grid = dict[str, dict[str, Row]]
Multiples = dict[str, dict[str, float]]


def format_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] + ["--:"] * (len(headings) - 1), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def arrange_rows(rows: list[Row], topic: str, *baseline_names: str) -> Grid:
    """Arranges cases named `LINE: COLUMN`."""
    lines: Grid = {}
    for row in rows:
        if row.topic == topic and row.baseline_name in baseline_names:
            line, _, column = row.name.rpartition(": ")
            lines.setdefault(line, {})[column] = row
    return lines


def format_ratio(ratio: float | None) -> str:
    return f"{format_number(ratio)}×" if ratio else ""


def append_peak_memory(text: str, peak: int) -> str:
    return f"{text} ({format_megabytes(peak)})" if peak else text


def format_candidate(row: Row) -> str:
    return append_peak_memory(format_quantity(row.candidate, row.unit), row.candidate_peak)


def format_baseline(row: Row) -> str:
    return append_peak_memory(format_quantity(row.baseline, row.unit), row.baseline_peak)


def format_named_baseline(row: Row) -> str:
    separator = " " if row.kind == "BoundedMetric" else ": "
    return f"{row.baseline_name}{separator}{format_baseline(row)}".strip(": ")


def format_target(row: Row) -> str:
    if row.target is None:
        return ""
    verdict = "met" if row.verdict == "met" else "**missed**"
    return verdict if row.kind == "BoundedMetric" else f"{format_ratio(row.target)} {verdict}"


def format_grid(lines: Grid, corner: str, format_cell: Callable[[Row], str]) -> str:
    """The shared baseline, then a column for each case."""
    columns = list(dict.fromkeys(column for line in lines.values() for column in line))
    first_rows = {name: next(iter(line.values())) for name, line in lines.items()}
    body = [
        [
            name,
            format_baseline(first_rows[name]),
            *(format_cell(line[c]) if c in line else "" for c in columns),
        ]
        for name, line in lines.items()
    ]
    return format_table(
        [corner, *{row.baseline_name for row in first_rows.values()}, *columns], body
    )


def format_peer_table(
    lines: Grid, multiples: Multiples, measured: str, candidate_column: str
) -> str:
    converted = [peer for peer in multiples if peer != measured]
    body = [
        [
            name,
            format_candidate(line[candidate_column]),
            append_peak_memory(format_ratio(line[measured].ratio), line[measured].baseline_peak)
            if measured in line
            else "",
            *(format_ratio(multiples[peer].get(name)) for peer in converted),
        ]
        for name, line in lines.items()
    ]
    return format_table(["", "Agency", measured, *(f"{peer} †" for peer in converted)], body)


def get_ratios(lines: Grid, column: str) -> dict[str, float]:
    return {name: line[column].ratio or 0 for name, line in lines.items() if column in line}


def write_peer_section(rows: list[Row]) -> dict[str, str]:
    classics, messaging = (
        arrange_rows(rows, "peers", "yardstick", "Mesa"),
        arrange_rows(rows, "peers", "Go"),
    )
    yardstick, go = get_ratios(classics, "yardstick"), get_ratios(messaging, "Go")
    simulators = {"Mesa": get_ratios(classics, "Mesa")} | {
        peer: {
            name: yardstick[name] * slower for name, slower in zip(CLASSICS, values, strict=False)
        }
        for peer, values in SIMULATORS.items()
    }
    actors = {"Go": go} | {
        peer: {n: go[n] * GO_RATES[n] / rate for n, rate in zip(GO_RATES, rates, strict=True)}
        for peer, rates in ACTOR_RATES.items()
    }
    plots.plot_peers({"Simulation, on one thread": simulators, "Messaging": actors}, ["Mesa", "Go"])
    return {
        "simulators": format_peer_table(classics, simulators, "Mesa", "yardstick"),
        "actors": format_peer_table(messaging, actors, "Go", "Go"),
    }


def write_target_section(rows: list[Row]) -> dict[str, str]:
    sections = []
    topic_globals = load_topics()
    for topic in dict.fromkeys([*FIRST_TOPICS, *topic_globals]):
        body = [
            [
                row.name,
                format_candidate(row),
                format_named_baseline(row),
                format_ratio(row.ratio) if row.kind == "Comparison" else "",
                format_target(row),
            ]
            for row in rows
            if row.topic == topic and row.kind != "ScalingCase"
        ]
        if body and topic not in OWN_SECTIONS:
            title = topic_globals[topic].get("TITLE", topic.capitalize())
            sections += [f"### {title}", f"`make bench ONLY=^{topic}/`"]
            sections += [format_table(["", "Agency", "Against", "Ratio", "Target"], body)]
    verdicts = [row.verdict for row in rows if row.verdict]
    return {
        "targets": "\n\n".join(sections),
        "score": f"{verdicts.count('met')} of {len(verdicts)}",
    }


def compute_serial_fraction(speedup: float) -> float:
    """Amdahl's law, solved for the serial fraction: the Karp-Flatt metric."""
    return min(max((THREADS / speedup - 1) / (THREADS - 1), MIN_SERIAL_FRACTION), 1)


def write_speedup_section(rows: list[Row]) -> dict[str, str]:
    lines = arrange_rows(rows, "speedup", "sequential")
    sizes = {name: float(name.split()[0].replace(",", "")) for name in lines}
    engines = {
        engine: {sizes[name]: ratio for name, ratio in get_ratios(lines, engine).items()}
        for engine in ("threads", "tasks", "fibers")
    }
    fractions = {
        f"{boids:,.0f} boids": compute_serial_fraction(ratio)
        for boids, ratio in engines["threads"].items()
    }
    projected: plots.Series = {
        name: {cores: 1 / (fraction + (1 - fraction) / cores) for cores in CORES}
        for name, fraction in fractions.items()
    }
    plots.plot_speedup(engines, THREADS)
    plots.plot_projection(projected, THREADS)

    def format_cell(row: Row) -> str:
        return f"{format_ratio(row.ratio)}, {(row.ratio or 0) / THREADS:.0%}"

    projected_cores = [cores for cores in CORES if cores > THREADS]
    return {
        "speed_up": format_grid(lines, "Run", format_cell),
        "projection": format_table(
            ["Flock", "Serial fraction", *(f"{cores} cores" for cores in projected_cores)],
            (
                [
                    name,
                    f"{fraction:.0%}",
                    *(format_ratio(projected[name][cores]) for cores in projected_cores),
                ]
                for name, fraction in fractions.items()
            ),
        ),
        **{f"best_{engine}": format_ratio(max(line.values())) for engine, line in engines.items()},
    }


def write_model_section(rows: list[Row]) -> dict[str, str]:
    def format_relative_speed(row: Row) -> str:
        return append_peak_memory(format_ratio(row.ratio), row.candidate_peak)

    sizes = [
        [
            name,
            format_candidate(line["small"]),
            format_baseline(line["large"]),
            format_candidate(line["large"]),
        ]
        for name, line in arrange_rows(rows, "all_models", "usual").items()
    ]
    growth = [
        [
            row.name,
            format_baseline(row),
            format_candidate(row),
            format_ratio(row.ratio),
            format_target(row),
        ]
        for row in rows
        if row.kind == "ScalingCase"
    ]
    return {
        "engines": format_grid(
            arrange_rows(rows, "all_models", "sequential"), "Model", format_relative_speed
        ),
        "interfaces": format_grid(
            arrange_rows(rows, "all_models", "C library"), "Model", format_relative_speed
        ),
        "sizes": format_table(["Model (agents)", "Small", "Usual", "Ten times"], sizes),
        "growth": format_table(["", "Smaller", "Larger", "Against linear", "Target"], growth),
    }


def main() -> None:
    rows = load_rows()
    parts = {"machine": "; or ".join(dict.fromkeys(row.machine for row in rows))}
    for write_section in (
        write_peer_section,
        write_target_section,
        write_speedup_section,
        write_model_section,
    ):
        parts |= write_section(rows)
    template = Template(Path(__file__).with_name("speed.md.in").read_text())
    (ROOT / "docs" / "speed.md").write_text(template.substitute(parts))


if __name__ == "__main__":
    main()

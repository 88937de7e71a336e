"""The plots of docs/speed.md."""

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from harness import ROOT

Series = dict[str, dict[float, float]]  # For each line, y by x.

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]  # Okabe and Ito's.
GREY = "#666666"
DECIMAL_FORMATTER = FuncFormatter(lambda value, _: f"{value:,.10g}")

matplotlib.rcParams.update(
    {
        "svg.hashsalt": "agency",  # Makes the output deterministic.
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.titlesize": 10,
        "axes.prop_cycle": matplotlib.cycler(color=COLOURS, marker=list("os^Dvp")),
        "grid.color": "#e5e5e5",
        "legend.frameon": False,
        "lines.markersize": 4,
    }
)


def create_figure(height: float) -> Figure:
    return Figure(figsize=(7, height), layout="constrained")


def save_figure(figure: Figure, name: str) -> None:
    figure.savefig(ROOT / "docs" / "images" / f"speed-{name}.svg", metadata={"Date": None})


def plot_lines(axes: Axes, series: Series, style: str = "-") -> None:
    for label, points in series.items():
        axes.plot(list(points), list(points.values()), linestyle=style, label=label)
    axes.set_xscale("log")
    axes.set_xticks(sorted({x for points in series.values() for x in points}))
    axes.xaxis.set_major_formatter(DECIMAL_FORMATTER)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid()


def plot_peers(panels: dict[str, dict[str, dict[str, float]]], measured: list[str]) -> None:
    """Each panel holds, for each peer, its multiple of Agency's time on each workload."""
    figure = create_figure(6.2)
    all_axes = figure.subplots(len(panels), sharex=True)
    for axes, (title, multiples) in zip(all_axes, panels.items(), strict=True):
        workloads = list(dict.fromkeys(name for values in multiples.values() for name in values))
        for index, (peer, values) in enumerate(multiples.items()):
            shift = (index - (len(multiples) - 1) / 2) * 0.14
            positions = [workloads.index(workload) + shift for workload in values]
            label, fill = (peer, "full") if peer in measured else (f"{peer}, converted", "none")
            axes.plot(values.values(), positions, linestyle="", ms=6, fillstyle=fill, label=label)
        for row in range(0, len(workloads), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", zorder=0)
        axes.axvline(1, color="black", linewidth=1, marker="", label="Agency")
        axes.set(title=title, xscale="log", ylim=(len(workloads) - 0.5, -0.5))
        axes.set_xticks([1, 2, 5, 10, 20, 50, 100, 200, 500])
        axes.set_yticks(range(len(workloads)), workloads)
        axes.xaxis.set_major_formatter(DECIMAL_FORMATTER)
        axes.tick_params(labelbottom=True)
        axes.grid(axis="x")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set_xlabel("The peer's time as a multiple of Agency's")
    save_figure(figure, "peers")


def plot_speedup(series: Series, threads: int) -> None:
    figure = create_figure(3.2)
    axes = figure.subplots()
    plot_lines(axes, series)
    for level, style, label in ((threads, "--", "ideal"), (1, ":", "sequential")):
        axes.axhline(level, color=GREY, linewidth=1, linestyle=style, marker="", label=label)
    axes.set(xlabel="Boids", ylabel=f"Speed-up on {threads} threads", ylim=(0, None))
    percent = (lambda ratio: 100 * ratio / threads, lambda percentage: percentage * threads / 100)
    axes.secondary_yaxis("right", functions=percent).set_ylabel("Efficiency, %")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5)
    save_figure(figure, "engines")


def plot_projection(series: Series, threads: int) -> None:
    figure = create_figure(3.2)
    axes = figure.subplots()
    plot_lines(axes, series, "--")
    cores = list(next(iter(series.values())))
    axes.plot(cores, cores, color=GREY, linewidth=1, marker="", label="ideal")
    axes.axvspan(cores[0], threads, color="#eeeeee", zorder=0)
    axes.set(xlabel="Cores", ylabel="Speed-up", yscale="log", xlim=(cores[0], None))
    axes.set_yticks(cores)
    axes.yaxis.set_major_formatter(DECIMAL_FORMATTER)
    axes.yaxis.set_minor_locator(NullLocator())
    axes.text(threads**0.5, cores[-1], "measured", ha="center", va="top")
    axes.text(threads * 1.1, cores[-1], "projected by Amdahl's law", va="top")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    save_figure(figure, "projection")

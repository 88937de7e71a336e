// Charts of the metrics. The server keeps their history, downsampled to a bounded size.
import {
  formatCompactNumber,
  getElement,
  createElement,
  formatNumber,
  setText,
  formatName,
  getThemeColour,
} from "./dom.js";
import { getPaletteColour } from "./legend.js";

// The library's legend writes markup and inline styles, so the caption replaces it.
const library = /** @type {{PLUGINS: unknown[], Plugins: {Legend: unknown}}} */ (
  /** @type {unknown} */ (Dygraph)
);
library.PLUGINS = library.PLUGINS.filter((plugin) => plugin !== library.Plugins.Legend);

/** @param {number | Date} value */
const formatAxisLabel = (value) => formatCompactNumber(Number(value));

/** @typedef {{name: string, help?: string | null, column: number, label: string, colour: string}} Series */

/** A row of the history is the step or the time, the count of agents, then each metric. */
const AGENT_COUNT_COLUMN = 1;
const FIRST_METRIC_COLUMN = 2;

class Chart {
  /** @type {InstanceType<typeof Dygraph> | null} */
  #graph = null;
  /** @type {(number | null)[][]} An x, then a y for each series. */
  #points = [];
  #isVisible = false;
  #isHovered = false;
  #positionLabel = createElement("small");
  #plot = createElement("div", { className: "chart", ariaHidden: "true", hidden: true });

  /**
   * @param {string} title Shown if there are several series.
   * @param {Series[]} series
   * @param {boolean} isAsync Whether the x axis is time rather than steps.
   */
  constructor(title, series, isAsync) {
    const isSingleSeries = series.length === 1;
    this.isAsync = isAsync;
    this.series = series;
    this.values = series.map(() => createElement("output", { ariaLive: "off" }));
    this.entries = series.map(({ name, help, label, colour }, index) => {
      const text = createElement(
        "span",
        { title: help || name },
        formatName(isSingleSeries ? name : label),
      );
      if (isSingleSeries)
        return createElement("figcaption", {}, text, this.#positionLabel, this.values[index]);
      const swatch = createElement("i");
      swatch.style.background = colour;
      return createElement("li", {}, swatch, text, this.values[index]);
    });
    this.figure = isSingleSeries
      ? createElement("figure", {}, this.entries[0], this.#plot)
      : createElement(
          "figure",
          { className: "multi-series" },
          createElement(
            "figcaption",
            {},
            createElement("span", {}, formatName(title)),
            this.#positionLabel,
          ),
          this.#plot,
          createElement("ul", {}, ...this.entries),
        );
    new IntersectionObserver((entries) => {
      this.#isVisible = entries[entries.length - 1].isIntersecting;
      this.draw();
    }).observe(this.figure);
  }

  /** @param {Float64Array[]} rows */
  show(rows) {
    const columns = [0, ...this.series.map(({ column }) => column)];
    this.#points = rows.map((row) =>
      columns.map((column) => (isFinite(row[column]) ? row[column] : null)),
    );
    // A constant agent count is hidden, since the status readout already shows it.
    this.series.forEach(({ column }, index) => {
      this.entries[index].hidden = rows.every((row) =>
        column === AGENT_COUNT_COLUMN ? row[column] === rows[0][column] : !isFinite(row[column]),
      );
    });
    this.figure.hidden = this.entries.every(({ hidden }) => hidden);
    this.#plot.hidden = this.#points.every(([, ...ys]) => !ys.some(Boolean));
    if (!this.#isHovered) this.#updateCaption();
    this.draw();
  }

  /** @param {number} [row] The index of the row under the pointer. */
  #updateCaption(row) {
    const [x, ...ys] = (this.#points.at(row ?? -1) ?? []).map((value) =>
      formatNumber(value ?? NaN),
    );
    this.#isHovered = row !== undefined;
    this.values.forEach((output, index) => setText(output, ys[index] ?? ""));
    setText(
      this.#positionLabel,
      !this.#isHovered ? "" : this.isAsync ? `at ${x} s` : `at step ${x}`,
    );
  }

  draw() {
    const points = /** @type {number[][]} */ (this.#points);
    if (!this.#isVisible || this.figure.hidden || this.#plot.hidden) return;
    const low = Math.min(...points.map(([, ...ys]) => Math.min(0, ...ys)));
    const high = Math.max(...points.map(([, ...ys]) => Math.max(0, ...ys)));
    const [first, last] = [points[0][0], points[points.length - 1][0]];
    /** @type {import("dygraphs").dygraphs.Options} */
    const options = {
      colors:
        this.series.length > 1
          ? this.series.map(({ colour }) => colour)
          : [getThemeColour("accent")],
      gridLineColor: getThemeColour("line"),
      axisLineColor: getThemeColour("line"),
      dateWindow: [first, Math.max(last, first + (this.isAsync ? 1 : 10))],
      valueRange: [low, high + (high - low) / 12],
    };
    if (!this.#graph) {
      this.#graph = new Dygraph(this.#plot, points, { ...this.#getStaticOptions(), ...options });
      return;
    }
    this.#graph.updateOptions({ ...options, file: points });
    this.#graph.resize(); // The window may have changed while the plot was hidden.
  }

  /** @returns {import("dygraphs").dygraphs.Options} */
  #getStaticOptions() {
    return {
      labels: ["x", ...this.series.map(({ column }) => `y${column}`)],
      strokeWidth: 1.75,
      fillGraph: this.series.length === 1,
      fillAlpha: 0.12,
      gridLineWidth: 1,
      axisLabelFontSize: 10,
      rightGap: 4,
      interactionModel: {},
      axes: {
        x: { drawGrid: false, pixelsPerLabel: 55, axisLabelFormatter: formatAxisLabel },
        y: { axisLabelWidth: 30, pixelsPerLabel: 20, axisLabelFormatter: formatAxisLabel },
      },
      highlightCallback: (_event, _x, _points, row) => this.#updateCaption(row),
      unhighlightCallback: () => this.#updateCaption(),
    };
  }
}

/**
 * Metrics that are named after the legend's labels, as `LABEL` or as `PREFIX_LABEL`, share a chart
 * for each prefix, in the legend's colours. Every other metric has its own chart.
 * @param {ModelDescription["model"]["metrics"]} metrics
 * @param {Frame} frame
 */
function groupMetrics(metrics, { markers, bytes }) {
  const keys = markers
    .flatMap(({ colouring }) =>
      (colouring.range ? [] : colouring.labels).map((label, paletteIndex) => ({
        label,
        colour: getPaletteColour(colouring, paletteIndex, bytes),
        title: label === colouring.name ? "kinds" : colouring.name,
      })),
    )
    .sort((a, b) => b.label.length - a.label.length);
  /** @type {Map<string, {title: string, series: Series[]}>} */
  const groups = new Map();
  metrics.forEach((metric, index) => {
    const key = keys.find(({ label }) => `_${metric.name}`.endsWith(`_${label}`));
    const title = key ? metric.name.slice(0, -key.label.length - 1) || key.title : metric.name;
    const id = `${Boolean(key)} ${title}`;
    const series = {
      label: "",
      colour: "",
      ...key,
      ...metric,
      column: FIRST_METRIC_COLUMN + index,
    };
    groups.set(id, { title, series: [...(groups.get(id)?.series ?? []), series] });
  });
  const agents = { name: "agents", help: "The number of live agents", label: "", colour: "" };
  return [...groups.values(), { title: "", series: [{ ...agents, column: AGENT_COUNT_COLUMN }] }];
}

export class Charts {
  /**
   * @param {ModelDescription} description
   * @param {Frame} frame A frame in the model's default colours.
   */
  constructor({ model: { metrics }, is_async: isAsync }, frame) {
    this.columnCount = FIRST_METRIC_COLUMN + metrics.length;
    this.charts = groupMetrics(metrics, frame).map(
      ({ title, series }) => new Chart(title, series, isAsync),
    );
    getElement("charts").append(...this.charts.map(({ figure }) => figure));
    getElement("charts").classList.toggle("tall", this.charts.length <= 4);
  }

  /** @param {Float64Array} history */
  show(history) {
    const rows = Array.from({ length: history.length / this.columnCount }, (_, row) =>
      history.subarray(row * this.columnCount, (row + 1) * this.columnCount),
    );
    for (const chart of this.charts) chart.show(rows);
  }

  redraw() {
    for (const chart of this.charts) chart.draw();
  }
}

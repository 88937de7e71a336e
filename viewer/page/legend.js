// The legend for a frame's colours.
import { getElement, createElement, formatNumber, formatName } from "./dom.js";

let displayedKey = "";

/** A longer list of choices or kinds is filtered to those in use. */
const MAX_UNFILTERED_LABELS = 6;

/**
 * @param {Colouring} colouring
 * @param {number} paletteIndex
 * @param {Uint8Array} bytes Of the frame.
 */
export function getPaletteColour({ palette }, paletteIndex, bytes) {
  const [red, green, blue, opacity] = bytes.subarray(palette + 4 * paletteIndex);
  return `rgba(${red}, ${green}, ${blue}, ${opacity / 255})`;
}

/**
 * @param {Colouring} colouring
 * @param {number} count The number of palette indices.
 * @param {Uint8Array} bytes
 * @returns {{prefix: string, background: string, suffix: string}[]}
 */
function createEntries(colouring, count, bytes) {
  const { name, labels, range, indices } = colouring;
  const getColour = (/** @type {number} */ paletteIndex) =>
    getPaletteColour(colouring, paletteIndex, bytes);
  if (!range) {
    const usedIndices = bytes.subarray(indices, indices + count);
    return labels
      .map((label, paletteIndex) => ({
        prefix: "",
        background: getColour(paletteIndex),
        suffix: formatName(label),
      }))
      .filter(
        (_, paletteIndex) =>
          labels.length <= MAX_UNFILTERED_LABELS || usedIndices.includes(paletteIndex),
      );
  }
  const stops = Array.from({ length: 16 }, (_, index) => getColour(17 * index));
  const [low, high] = range.map(formatNumber);
  return [
    {
      prefix: `${formatName(name)}\u2002${low}`,
      background: `linear-gradient(90deg, ${stops})`,
      suffix: high,
    },
  ];
}

/** @param {Frame} frame */
export function showLegend({ markers, layers, bytes }) {
  const allEntries = [
    ...markers
      .filter(({ count }) => markers.length <= MAX_UNFILTERED_LABELS || count > 0)
      .flatMap(({ colouring, count }) => createEntries(colouring, count, bytes)),
    ...layers.flatMap(({ colouring, columns, rows }) =>
      createEntries(colouring, columns * rows, bytes),
    ),
  ];
  const entries = new Map(allEntries.map((entry) => [JSON.stringify(entry), entry]));
  const key = [...entries.keys()].join();
  if (key === displayedKey) return;
  displayedKey = key;
  const items = [...entries.values()].map(({ prefix, background, suffix }) => {
    const swatch = createElement("i", { className: prefix ? "gradient" : "" });
    swatch.style.background = background;
    return createElement("li", {}, prefix, swatch, suffix);
  });
  getElement("legend").replaceChildren(...items);
}

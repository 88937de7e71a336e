// DOM and formatting helpers. Strings enter the page only as text nodes, never as markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 */
export function getElement(id, type) {
  const result = document.getElementById(id);
  if (!(result instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (result);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function createElement(tag, properties = {}, ...children) {
  const result = document.createElement(tag);
  Object.assign(result, properties);
  result.append(...children);
  return result;
}

/**
 * Skips unchanged text, which preserves the selection and avoids screen reader announcements.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const integerFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const decimalFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const compactFormat = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 4,
});

/** @param {number} value */
export function formatNumber(value) {
  const magnitude = Math.abs(value);
  if (!Number.isFinite(value)) return "–";
  if (magnitude >= 1e15 || (magnitude > 0 && magnitude < 1e-4)) return value.toExponential(2);
  return (magnitude >= 1000 ? integerFormat : decimalFormat).format(value);
}

/** @param {number} value */
export function formatCompactNumber(value) {
  return Math.abs(value) >= 1000 && Math.abs(value) < 1e15
    ? compactFormat.format(value)
    : formatNumber(value);
}

/** @param {string} name */
export function formatName(name) {
  return name.replaceAll("_", " ");
}

export const FONT = getComputedStyle(document.documentElement).fontFamily;

/** @type {Map<string, string>} */
const colourCache = new Map();

/**
 * Resolves the CSS custom property `--name` in the current theme.
 * @param {string} name
 */
export function getThemeColour(name) {
  const key = `${name} ${isDarkTheme()}`;
  if (!colourCache.has(key)) {
    const probe = document.body.appendChild(createElement("i"));
    probe.style.color = `var(--${name})`;
    colourCache.set(key, getComputedStyle(probe).color);
    probe.remove();
  }
  return colourCache.get(key) ?? "";
}

export const darkThemeQuery = matchMedia("(prefers-color-scheme: dark)");

export function isDarkTheme() {
  const selectedTheme = document.documentElement.dataset.theme;
  return selectedTheme ? selectedTheme === "dark" : darkThemeQuery.matches;
}

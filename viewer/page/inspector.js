// Shows one agent's state and parameter map.
import { getElement, createElement, formatNumber, setText } from "./dom.js";

const MAX_ENTRIES = 100;

/**
 * @param {Value} value
 * @returns {value is Value[] | {[name: string]: Value}}
 */
function isNested(value) {
  return typeof value === "object" && value !== null;
}

/**
 * Formats a value on one line.
 * @param {Value} value
 * @returns {string}
 */
export function formatValue(value) {
  if (!isNested(value)) return `${value ?? "–"}`;
  const entries = Object.entries(value);
  const parts = entries.slice(0, MAX_ENTRIES).map(([name, item]) => {
    const text = isNested(item) ? `(${formatValue(item)})` : formatValue(item);
    return Array.isArray(value) ? text : `${name} ${text}`;
  });
  return parts.join(", ") + (entries.length > MAX_ENTRIES ? ", …" : "");
}

/**
 * @param {Value[] | {[name: string]: Value}} record
 * @returns {HTMLElement[]}
 */
function createDefinitionItems(record) {
  // A composition's members are labelled by name, and not by index.
  const entries = Object.entries(record).flatMap(([name, value]) =>
    Array.isArray(record) && isNested(value) && Object.keys(value).length === 1
      ? Object.entries(value)
      : [/** @type {[string, Value]} */ ([name, value])],
  );
  const visibleEntries = entries.slice(0, MAX_ENTRIES);
  if (entries.length > visibleEntries.length)
    visibleEntries.push(["…", `${formatNumber(entries.length - visibleEntries.length)} more`]);
  return visibleEntries.flatMap(([name, value]) => {
    const isInline =
      !isNested(value) ||
      Object.keys(value).length === 0 ||
      (Array.isArray(value) && !value.some(isNested));
    const content = isInline
      ? formatValue(value) || "–"
      : createElement("dl", {}, ...createDefinitionItems(value));
    return [createElement("dt", {}, name), createElement("dd", {}, content)];
  });
}

let displayedKey = "";

/**
 * @param {string} id Empty if no agent is selected.
 * @param {Report["agent"]} agent Null once the agent is dead. Its last state stays visible.
 */
export function showAgent(id, agent) {
  getElement("inspector").hidden = id === "";
  setText(
    getElement("inspected"),
    !agent ? `Agent ${id} is not alive` : id === "0" ? "Facilitator" : `${agent.kind} ${id}`,
  );
  const key = JSON.stringify([id, agent]);
  if (key === displayedKey || (!agent && displayedKey.startsWith(`["${id}"`))) return;
  displayedKey = key;
  const records = agent ? [agent.state, agent.attributes].filter(isNested) : [];
  getElement("details").replaceChildren(...records.flatMap(createDefinitionItems));
}

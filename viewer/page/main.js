// The entry point. Connects the page's components, and polls the server for their data.
import { Charts } from "./charts.js";
import { Controls } from "./controls.js";
import {
  createElement,
  getElement,
  isDarkTheme,
  darkThemeQuery,
  setText,
  formatName,
} from "./dom.js";
import { EventLog } from "./event_log.js";
import { showAgent } from "./inspector.js";
import * as api from "./api.js";
import { Viewport } from "./viewport.js";
import { Table } from "./table.js";

const OFFLINE_MESSAGE = "The viewer is unreachable. Restart it, and open the URL that it prints.";
const NO_WEBGL_MESSAGE = "This browser has no WebGL2, so the world cannot be drawn.";

const RETRY_DELAY_MS = 2000;

const description = await api.getDescription();
const spaces = description.model.kinds.map(({ space }) => space);
const hasWorld = spaces.includes("continuous") || spaces.includes("grid");
const dock = getElement("dock", HTMLDetailsElement);
const colourSelect = getElement("colour", HTMLSelectElement);

/** @type {Status} */
let status = await api.getStatus();
let inspectedId = "";

/** The server version that each component displays. -1 forces a new request. */
const displayedVersions = { frame: -1, report: -1, history: -1 };
/** Increases on invalidation, so that a response to an earlier request is known to be stale. */
let generation = 0;

const controls = new Controls(description, sendControl);
/** @type {Charts | undefined} Created from the first frame, which gives their colours. */
let charts;
const table = new Table(description, invalidate, inspectAgent);
const eventLog = new EventLog();
const viewport = new Viewport((query) =>
  api.getNearest(query).then(inspectAgent, handleRequestError),
);

function invalidate() {
  generation++;
  displayedVersions.frame = displayedVersions.report = -1;
}

/** @param {string} id */
function inspectAgent(id) {
  inspectedId = id;
  if (id === "") showAgent("", null);
  invalidate();
}

/** @param {string} text */
function showError(text) {
  setText(getElement("error"), text);
  getElement("error").hidden = text === "";
}

/** @param {unknown} error */
function handleRequestError(error) {
  if (error instanceof api.RequestError) return showError(error.message);
  if (!(error instanceof api.NetworkError)) throw error;
  document.body.dataset.state = "offline";
  setText(getElement("state"), "Offline");
  showError(OFFLINE_MESSAGE);
}

/** @param {string[]} warnings */
function showWarnings(warnings) {
  const list = getElement("warnings");
  list.hidden = warnings.length === 0;
  if (list.textContent !== warnings.join(""))
    list.replaceChildren(...warnings.map((text) => createElement("li", {}, text)));
}

/** @param {Status} latest */
function showStatus(latest) {
  status = latest;
  controls.show(status);
  showWarnings(status.warnings);
  showError(status.error || (viewport.canDraw ? "" : NO_WEBGL_MESSAGE));
}

/** @type {import("./controls.js").Send} */
async function sendControl(control, name, value = "") {
  try {
    const response = await api.sendControl(control, name, value);
    showStatus(response.status);
    return response.error ?? "";
  } catch (error) {
    handleRequestError(error);
    return error instanceof api.RequestError ? error.message : "";
  }
}

async function updateFrame() {
  if (status.state !== "running" && displayedVersions.frame >= status.version) return;
  const requestGeneration = generation;
  const frame = await api.getFrame({
    after: displayedVersions.frame,
    colour: colourSelect.value,
    agent: inspectedId,
  });
  if (!frame) return;
  if (requestGeneration === generation) displayedVersions.frame = frame.version;
  charts ??= new Charts(description, frame);
  viewport.show(frame);
}

async function updateReport() {
  const { version, state } = status;
  const isNeeded = dock.open || inspectedId !== "" || state !== "running" || !hasWorld;
  if (state === "running") setText(getElement("hash"), "–");
  if (displayedVersions.report === version || !isNeeded) return;
  const [requestGeneration, agent] = [generation, inspectedId];
  const report = await api.getReport({ agent, ...(dock.open ? table.query : {}) });
  if (!report || requestGeneration !== generation) return;
  displayedVersions.report = version;
  setText(getElement("hash"), report.hash ?? "–");
  showAgent(agent, report.agent);
  if (report.table) table.show(report.table, agent);
  if (dock.open) eventLog.show(report);
  viewport.showMessages(report.messages);
}

async function updateHistory() {
  const { version } = status;
  if (!charts || displayedVersions.history === version) return;
  charts.show(await api.getHistory());
  displayedVersions.history = version;
}

/**
 * Makes one request at a time. A hidden tab gets no animation frames, so it stops polling.
 * @param {() => Promise<void>} update
 * @param {() => number} getDelay In milliseconds.
 */
async function pollForever(update, getDelay) {
  for (;;) {
    const delay = await update().then(getDelay, (error) => {
      handleRequestError(error);
      return RETRY_DELAY_MS;
    });
    if (delay > 0) await new Promise((resolve) => setTimeout(resolve, delay));
    await new Promise(requestAnimationFrame);
  }
}

function applyStyle() {
  const query = new URLSearchParams({
    theme: isDarkTheme() ? "dark" : "light",
    colour: colourSelect.value,
  });
  getElement("picture", HTMLAnchorElement).href = `picture.png?${query}`;
  viewport.redraw();
  charts?.redraw();
}

document.title = `${description.model.name} · Agency`;
setText(getElement("name"), description.model.name);
setText(getElement("help"), (getElement("help").title = description.model.help ?? ""));
colourSelect.append(
  ...Object.keys(description.colour_fields).map((name) => new Option(formatName(name), name)),
);
colourSelect.onchange = () => {
  invalidate();
  applyStyle();
};
dock.open = !hasWorld && !spaces.includes("network");
dock.ontoggle = invalidate;
darkThemeQuery.onchange = applyStyle;
getElement("theme").onclick = () => {
  document.documentElement.dataset.theme = isDarkTheme() ? "light" : "dark";
  applyStyle();
};
getElement("downloads").onclick = () => getElement("downloads").hidePopover();
getElement("close-inspector").onclick = () => inspectAgent("");
addEventListener("keydown", ({ key }) => key === "Escape" && inspectAgent(""));

showStatus(status);
applyStyle();
pollForever(
  () => api.getStatus().then(showStatus),
  () => 80,
);
pollForever(updateFrame, () => (status.state === "running" ? 0 : 20));
pollForever(updateReport, () => 60);
pollForever(updateHistory, () => 150);

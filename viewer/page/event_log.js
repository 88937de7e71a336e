// Shows the run's latest log lines or its latest messages.
import { getElement, createElement, formatNumber, setText } from "./dom.js";
import { formatValue } from "./inspector.js";

/** @param {MessageRecord} message */
function formatMessage({ from, to, type, content, delivered }) {
  const details = `${content === null ? "" : formatValue(content)}${delivered ? "" : " (undeliverable)"}`;
  return [
    `${from} → ${to} `,
    createElement("b", {}, type),
    " ",
    createElement("small", {}, details),
  ];
}

/**
 * @param {number} time In seconds.
 * @param {(Node | string)[]} parts
 */
function createItem(time, parts) {
  return createElement(
    "li",
    {},
    createElement("time", {}, `${formatNumber(time)} s`),
    createElement("span", {}, ...parts),
  );
}

export class EventLog {
  /** @type {"log" | "messages" | null} Null until the user selects a tab. */
  #selectedTab = null;
  /** @type {Report | null} */
  #report = null;
  #displayedKey = "";

  constructor() {
    for (const activeTab of /** @type {const} */ (["log", "messages"])) {
      getElement(`show-${activeTab}`).onclick = () => {
        this.#selectedTab = activeTab;
        if (this.#report) this.show(this.#report);
      };
    }
  }

  /** @param {Report} report */
  show(report) {
    const { log, messages, message_counts: counts } = report;
    const activeTab =
      this.#selectedTab ?? (log.length === 0 && messages.length > 0 ? "messages" : "log");
    this.#report = report;
    for (const tab of ["log", "messages"])
      getElement(`show-${tab}`).ariaPressed = `${tab === activeTab}`;
    setText(getElement("message-counts"), counts.sent ? `${formatNumber(counts.sent)} sent` : "");
    getElement("message-counts").title =
      `${formatNumber(counts.unread)} unread, ${formatNumber(counts.undeliverable)} undeliverable`;

    const text = JSON.stringify(report[activeTab]);
    if (text === this.#displayedKey) return;
    this.#displayedKey = text;
    const list = getElement("event-log");
    const isAtBottom = list.scrollHeight - list.scrollTop - list.clientHeight < 20;
    const items =
      activeTab === "log"
        ? log.map((line) => createItem(line.time, [line.text]))
        : messages.map((message) => createItem(message.time, formatMessage(message)));
    list.replaceChildren(...items);
    if (isAtBottom) list.scrollTop = list.scrollHeight;
  }
}

// The run's buttons and settings, and the status readouts.
import { getElement, createElement, formatNumber, setText } from "./dom.js";
import { createSliderScale, Setting } from "./setting.js";

/** @typedef {(control: "button" | "parameter" | "setting", name: string, value?: string) => Promise<string>} Send */

const SPEEDS = [1, 2, 5, 10, 20, 30, 60, 120, 250, 500, 1000];

/** @type {import("./setting.js").SliderScale} The last position removes the limit. */
const speedScale = {
  maxPosition: SPEEDS.length,
  toValue: (position) => `${SPEEDS[position] ?? "flat out"}`,
  toPosition: (value) => SPEEDS.filter((speed) => !(speed >= Number(value))).length,
};

/** @param {number} seconds */
function formatDuration(seconds) {
  if (seconds < 60) return `${formatNumber(seconds)} s`;
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return parts.map((part, index) => `${part}`.padStart(index ? 2 : 1, "0")).join(":");
}

/** A seed below 2^53, like those that the command line generates. */
function generateSeed() {
  return `${crypto.getRandomValues(new BigUint64Array(1))[0] >> 11n}`;
}

export class Controls {
  /** @type {{group: "parameters" | "settings", name: string, live: boolean, setting: Setting}[]} */
  #rows = [];
  /** @type {Map<string, number>} Steps per second of stepping, by engine, for this set-up. */
  #throughputs = new Map();
  #setUpKey = "";
  #state = "";
  #newSeedButton = getElement("new-seed");
  #buttons = {
    start: getElement("start", HTMLButtonElement),
    suspend: getElement("suspend", HTMLButtonElement),
    step: getElement("step", HTMLButtonElement),
    stop: getElement("stop", HTMLButtonElement),
  };

  /**
   * @param {ModelDescription} description
   * @param {Send} send
   */
  constructor({ model, slider_maximums, engines, is_async: isAsync }, send) {
    /** @type {Send} */
    this.send = send;
    this.isAsync = isAsync;
    for (const [index, parameter] of model.parameters.entries()) {
      const scale =
        parameter.live && !parameter.choices
          ? createSliderScale(parameter, slider_maximums[index])
          : null;
      this.#addSetting(parameter.live ? "live" : "fixed", "parameters", parameter, scale);
    }
    getElement("live").hidden = !model.parameters.some(({ live }) => live);
    this.#addViewerSettings(engines);

    const { start, suspend, step, stop } = this.#buttons;
    step.hidden = getElement("speed-limit").hidden = isAsync;
    start.onclick = () => send("button", "start");
    suspend.onclick = () => send("button", this.#state === "running" ? "suspend" : "resume");
    step.onclick = () => send("button", "step");
    stop.onclick = () => send("button", "stop");
    addEventListener("keydown", (event) => this.#handleShortcut(event));
  }

  /** @param {string[]} engines */
  #addViewerSettings(engines) {
    const seed = this.#addSetting("fixed", "settings", {
      name: "seed",
      type: "int64",
      help: "One seed gives one result",
    });
    this.#newSeedButton.onclick = () => seed.submit(generateSeed());
    seed.row.classList.add("wide");
    seed.input.before(this.#newSeedButton);

    /** @type {(name: string, help: string, overrides?: Partial<Parameter>) => Parameter} */
    const createLiveParameter = (name, help, overrides) => ({
      name,
      help,
      type: "double",
      live: true,
      ...overrides,
    });
    if (!this.isAsync) {
      this.#addSetting(
        "speed-limit",
        "settings",
        createLiveParameter("speed_limit", "Steps per second, or flat out"),
        speedScale,
      );
      this.#addSetting(
        "execution",
        "settings",
        createLiveParameter("last_step", "The step at which to finish, or none"),
      );
    }
    this.#addSetting(
      "execution",
      "settings",
      createLiveParameter("engine", "Changes the speed, never the result", { choices: engines }),
    );
    this.#addSetting(
      "execution",
      "settings",
      createLiveParameter("threads", "A number, or per-agent"),
    );
  }

  /**
   * @param {string} section
   * @param {"parameters" | "settings"} group
   * @param {Parameter} parameter
   * @param {import("./setting.js").SliderScale | null} scale
   */
  #addSetting(section, group, parameter, scale = null) {
    const { name, live = false } = parameter;
    const control = group === "parameters" ? "parameter" : "setting";
    const setting = new Setting(parameter, scale, (value) => this.send(control, name, value));
    getElement(section).append(setting.row);
    this.#rows.push({ group, name, live, setting });
    return setting;
  }

  /** @param {KeyboardEvent} event */
  #handleShortcut(event) {
    const { start, suspend, step, stop } = this.#buttons;
    const keyConsumers =
      event.key === " " ? "input, select, button, summary, a" : "input[type=text], select";
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target instanceof Element && event.target.matches(keyConsumers)) return;
    const button = { " ": start.disabled ? suspend : start, s: step, r: stop }[
      event.key.toLowerCase()
    ];
    if (!button || button.hidden) return;
    event.preventDefault();
    button.click();
  }

  /** @param {Status} status */
  show(status) {
    const { state, started, step, error, error_source } = status;
    this.#state = state;
    this.#showButtons(state);
    for (const { group, name, live, setting } of this.#rows) {
      setting.show(status[group][name], started && !live, name === error_source ? error : "");
    }
    this.#newSeedButton.hidden = started;
    getElement("locked").hidden = !started;

    document.body.dataset.state = state;
    document.body.ariaBusy = `${status.busy}`;
    setText(getElement("state"), state[0].toUpperCase() + state.slice(1));
    setText(getElement("outcome"), status.outcome);
    setText(getElement("steps"), this.isAsync ? "free run" : formatNumber(step));
    setText(getElement("clock"), formatDuration(status.seconds));
    setText(getElement("agents"), formatNumber(status.agents));
    setText(
      getElement("rate"),
      state === "running" && status.rate
        ? formatNumber(Number(status.rate.toFixed(status.rate < 10 ? 1 : 0)))
        : "–",
    );
    this.#showEngines(status);
  }

  /** @param {Status["state"]} state */
  #showButtons(state) {
    const { start, suspend, step, stop } = this.#buttons;
    const focused = document.activeElement;
    start.disabled = state !== "ready";
    suspend.disabled = state !== "running" && state !== "suspended";
    step.disabled = state === "finished" || state === "failed";
    stop.disabled = state === "ready";
    const primary = [start, suspend, stop].find(({ disabled }) => !disabled);
    for (const button of [start, suspend, stop])
      button.classList.toggle("primary", button === primary);
    if (focused instanceof HTMLButtonElement && focused.disabled) primary?.focus();
    const isSuspended = state === "suspended";
    setText(suspend.children[1], isSuspended ? "Resume" : "Suspend");
    suspend.querySelector("use")?.setAttribute("href", isSuspended ? "#i-play" : "#i-pause");
  }

  /** @param {Status} status */
  #showEngines({ measured: { engine, threads, throughput }, parameters, busy }) {
    const measured = engine === "sequential" ? engine : `${engine} × ${threads}`;
    const fixedRows = this.#rows.filter(({ group, live }) => group === "parameters" && !live);
    const setUpKey = JSON.stringify(fixedRows.map(({ name }) => parameters[name]));
    if (setUpKey !== this.#setUpKey) this.#throughputs.clear();
    else if (throughput > 0 && !busy) this.#throughputs.set(measured, throughput);
    this.#setUpKey = setUpKey;
    const maxThroughput = Math.max(...this.#throughputs.values());
    const rows = [...this.#throughputs].map(([name, rate]) => {
      const row = createElement(
        "li",
        { ariaCurrent: `${name === measured}` },
        name,
        createElement("output", { ariaLive: "off" }, formatNumber(Number(rate.toPrecision(3)))),
      );
      row.style.setProperty("--filled", `${(100 * rate) / maxThroughput}%`);
      return row;
    });
    getElement("engines").replaceChildren(...rows);
    getElement("comparison").hidden = rows.length === 0;
  }
}

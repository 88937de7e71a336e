// A labelled input for one parameter or setting, with its slider and its validation error.
import { getElement, createElement, setText, formatName } from "./dom.js";

/**
 * Converts between a slider's positions, from 0 to `maxPosition`, and values.
 * @typedef {{maxPosition: number, toValue(position: number): string, toPosition(value: string): number}} SliderScale
 */

/**
 * Divides a parameter's range into about 100 steps of a power of ten. Null if it is unbounded.
 * @param {Parameter} parameter
 * @param {number} sliderMaximum 0 selects the parameter's maximum.
 * @returns {SliderScale | null}
 */
export function createSliderScale({ type, decimals = 0, minimum = 0, maximum = 0 }, sliderMaximum) {
  const range = (sliderMaximum || maximum) - minimum;
  if (!(range > 0 && range < 1e9)) return null;
  const minStep = type === "float" || type === "double" ? 0 : 10 ** -decimals;
  const step = Math.max(minStep, 10 ** Math.floor(Math.log10(range / 50)));
  return {
    maxPosition: Math.floor(range / step + 1e-9),
    toValue: (position) => `${Number((minimum + position * step).toPrecision(12))}`,
    toPosition: (value) => (Number(value) - minimum) / step,
  };
}

/**
 * @param {string} type
 * @param {string[] | undefined} choices
 */
function createInput(type, choices) {
  const options = (choices ?? []).map((choice) => new Option(choice, choice));
  const select = createElement("select", {}, ...options);
  const input = createElement("input", {
    type: type === "bool" ? "checkbox" : "text",
    spellcheck: false,
  });
  return choices ? select : input;
}

/**
 * All hints share one fixed element, so that showing one causes no layout shift.
 * @param {string} name
 * @param {string | null | undefined} help
 */
function showHint(name, help) {
  getElement("hint").replaceChildren(
    ...(help ? [createElement("b", {}, formatName(name)), help] : []),
  );
}

let nextSettingId = 0;

export class Setting {
  /** The value that the server last reported. */
  #value = "";
  /** @type {string | null} */
  #queuedValue = null;
  #isSending = false;
  #isTyping = false;
  #validationError = "";

  /**
   * @param {Parameter} parameter
   * @param {SliderScale | null} scale
   * @param {(value: string) => Promise<string>} send Resolves to the validation error, or "".
   */
  constructor({ name, type, help, choices }, scale, send) {
    const id = `setting-${nextSettingId++}`;
    this.send = send;
    this.scale = scale;
    this.message = createElement("p", { id: `${id}-message`, role: "alert" });
    this.input = Object.assign(createInput(type, choices), { id });
    this.input.setAttribute("aria-describedby", this.message.id);
    this.input.oninput = () => (this.#isTyping = true);
    this.input.onchange = () =>
      this.submit(this.#checkbox ? `${this.#checkbox.checked}` : this.input.value);
    this.input.onblur = () => (this.#isTyping = false);
    this.input.onkeydown = ({ key }) => {
      if (key === "Escape") this.#revert();
    };

    this.slider = createElement("input", {
      type: "range",
      max: `${scale?.maxPosition}`,
      ariaLabel: `${formatName(name)} slider`,
    });
    this.slider.oninput = () => scale && this.submit(scale.toValue(this.slider.valueAsNumber));
    if (type === "text") this.input.classList.add("long");
    const label = createElement("label", { htmlFor: id }, formatName(name));
    this.row = createElement(
      "div",
      { className: "setting" },
      label,
      this.input,
      scale ? this.slider : "",
      this.message,
    );
    this.input.ariaDescription = help ?? null;
    for (const event of ["pointerenter", "focusin"])
      this.row.addEventListener(event, () => showHint(name, help));
    for (const event of ["pointerleave", "focusout"])
      this.row.addEventListener(event, () => showHint(name, null));
  }

  get #checkbox() {
    return this.input instanceof HTMLInputElement && this.input.type === "checkbox"
      ? this.input
      : null;
  }

  /**
   * Sends a value. Values submitted during a request are coalesced, and only the last is sent.
   * @param {string} value
   */
  async submit(value) {
    this.#isTyping = false;
    this.#queuedValue = value;
    this.#display(value);
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.#queuedValue !== null) {
      const sent = this.#queuedValue;
      this.#queuedValue = null;
      this.#validationError = await this.send(sent);
      this.#showError(this.#validationError);
    }
    this.#isSending = false;
  }

  /** @param {string} message */
  #showError(message) {
    setText(this.message, message);
    this.input.ariaInvalid = `${message !== ""}`;
  }

  /**
   * Shows the server's value, unless the user is typing or has an invalid value to correct. A
   * locked input always shows the server's value, and keeps its validation error.
   * @param {string} value
   * @param {boolean} isLocked
   * @param {string} runError A failure that the value caused after it was accepted.
   */
  show(value, isLocked, runError) {
    this.#value = value;
    if (this.input.disabled && !isLocked) this.#revert();
    this.input.disabled = this.slider.disabled = isLocked;
    if (isLocked || !(this.#isTyping || this.#isSending || this.#validationError))
      this.#display(value);
    this.#showError(this.#validationError || runError);
  }

  #revert() {
    this.#isTyping = false;
    this.#validationError = "";
    this.#showError("");
    this.#display(this.#value);
  }

  /** @param {string} value */
  #display(value) {
    if (this.#checkbox) this.#checkbox.checked = value === "true";
    else if (this.input.value !== value) this.input.value = value;
    const position = this.scale?.toPosition(value) ?? NaN;
    if (Number.isNaN(position)) return;
    this.slider.value = `${position}`;
    this.slider.ariaValueText = value;
    this.slider.style.setProperty(
      "--filled",
      `${(100 * this.slider.valueAsNumber) / Number(this.slider.max)}%`,
    );
  }
}

// Displays the latest frame through a camera that the pointer and the keyboard control.
import { getElement } from "./dom.js";
import { showLegend } from "./legend.js";
import { drawOverlay } from "./overlay.js";
import { Renderer } from "./renderer.js";

/** In pixels. GPUs limit the size of a point sprite. */
const MAX_MARKER_SIZE = 100;
const PICK_TOLERANCE = 14;

export class Viewport {
  #world = getElement("world", HTMLCanvasElement);
  #overlay = getElement("overlay", HTMLCanvasElement);
  /** @type {Renderer | null} */
  #renderer = null;
  /** @type {Frame | null} */
  #frame = null;
  /** @type {MessageRecord[]} */
  #messages = [];
  /** The centre, as fractions of the world's size, and the zoom, where 1 fits the whole world. */
  #camera = { x: 0.5, y: 0.5, zoom: 1 };
  #size = { width: 1, height: 1 };
  #isDrawScheduled = false;

  /**
   * @param {(query: {x: number, y: number, tolerance: number}) => void} onPick
   */
  constructor(onPick) {
    this.onPick = onPick;
    const gl = this.#world.getContext("webgl2", { antialias: false, depth: false });
    this.#renderer = gl && new Renderer(gl);
    this.#world.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.#world.addEventListener("webglcontextrestored", () => {
      this.#renderer = gl && new Renderer(gl);
      if (this.#frame) this.show(this.#frame);
    });
    new ResizeObserver(([{ contentRect }]) => {
      this.#size = contentRect;
      this.#draw();
    }).observe(this.#overlay);
    this.#addEventListeners();
  }

  get canDraw() {
    return this.#renderer !== null;
  }

  /** @param {Frame} frame */
  show(frame) {
    this.#frame = frame;
    this.#renderer?.uploadFrame(frame);
    showLegend(frame);
    this.redraw();
  }

  /** @param {MessageRecord[]} messages */
  showMessages(messages) {
    this.#messages = messages;
    if (this.#frame?.arrangement !== "space") this.redraw();
  }

  redraw() {
    if (this.#isDrawScheduled) return;
    this.#isDrawScheduled = true;
    requestAnimationFrame(() => {
      this.#isDrawScheduled = false;
      this.#draw();
    });
  }

  /**
   * Returns the transform from world units to CSS pixels, measured from the bottom left.
   * @param {Frame} frame
   */
  #getTransform({ width, height }) {
    const scale =
      this.#camera.zoom * Math.min(this.#size.width / width, this.#size.height / height);
    return {
      scale,
      x: this.#size.width / 2 - this.#camera.x * width * scale,
      y: this.#size.height / 2 - this.#camera.y * height * scale,
    };
  }

  #draw() {
    const frame = this.#frame;
    if (!frame) return;
    const ratio = devicePixelRatio;
    const [width, height] = [this.#size.width, this.#size.height].map((side) =>
      Math.round(side * ratio),
    );
    for (const canvas of [this.#world, this.#overlay]) {
      if (canvas.width !== width || canvas.height !== height)
        Object.assign(canvas, { width, height });
    }
    const { scale, x, y } = this.#getTransform(frame);
    this.#renderer?.render(frame, { scale: scale * ratio, x: x * ratio, y: y * ratio });

    const context = /** @type {CanvasRenderingContext2D} */ (this.#overlay.getContext("2d"));
    context.reset();
    context.scale(ratio, ratio);
    drawOverlay(context, frame, this.#messages, (worldX, worldY, size) => ({
      x: worldX * scale + x,
      y: this.#size.height - (worldY * scale + y),
      radius: (size * scale) / 2,
    }));
    this.#world.dataset.shown = `${frame.run}:${frame.step}`;
  }

  /**
   * Moves the world by an offset in pixels.
   * @param {number} right
   * @param {number} down
   */
  #pan(right, down) {
    if (!this.#frame) return;
    const { scale } = this.#getTransform(this.#frame);
    const clampFraction = (/** @type {number} */ fraction) => Math.min(Math.max(fraction, 0), 1);
    this.#camera.x = clampFraction(this.#camera.x - right / scale / this.#frame.width);
    this.#camera.y = clampFraction(this.#camera.y + down / scale / this.#frame.height);
    this.redraw();
  }

  /**
   * Zooms about the point that is `right` and `down` pixels from the centre.
   * @param {number} factor
   */
  #zoom(factor, right = 0, down = 0) {
    if (!this.#frame) return;
    const { zoom } = this.#camera;
    const largestMarkerSize =
      Math.max(...this.#frame.markers.map(({ size }) => size)) *
      this.#getTransform(this.#frame).scale;
    const maxZoom =
      largestMarkerSize > 0 ? Math.max((zoom * MAX_MARKER_SIZE) / largestMarkerSize, 1) : 1000;
    this.#camera.zoom = Math.min(Math.max(zoom * factor, 0.5), maxZoom);
    const growth = this.#camera.zoom / zoom - 1;
    this.#pan(-right * growth, -down * growth);
  }

  #resetCamera() {
    this.#camera = { x: 0.5, y: 0.5, zoom: 1 };
    this.redraw();
  }

  /**
   * @param {number} left
   * @param {number} top
   * @param {number} tolerance In pixels.
   */
  #pickAt(left, top, tolerance) {
    if (!this.#frame) return;
    const { scale, x, y } = this.#getTransform(this.#frame);
    this.onPick({
      x: (left - x) / scale,
      y: (this.#size.height - top - y) / scale,
      tolerance: tolerance / scale,
    });
  }

  #addEventListeners() {
    const canvas = this.#overlay;
    getElement("zoom-in").onclick = () => this.#zoom(1.5);
    getElement("zoom-out").onclick = () => this.#zoom(1 / 1.5);
    getElement("zoom-fit").onclick = () => this.#resetCamera();
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
        this.#zoom(
          Math.exp(-pixels / 400),
          event.offsetX - this.#size.width / 2,
          event.offsetY - this.#size.height / 2,
        );
      },
      { passive: false },
    );
    canvas.onpointerdown = (down) => this.#beginDrag(down);
    canvas.onkeydown = (event) => {
      const { width, height } = this.#size;
      const action = {
        ArrowLeft: () => this.#pan(40, 0),
        ArrowRight: () => this.#pan(-40, 0),
        ArrowUp: () => this.#pan(0, 40),
        ArrowDown: () => this.#pan(0, -40),
        "+": () => this.#zoom(1.5),
        "=": () => this.#zoom(1.5),
        "-": () => this.#zoom(1 / 1.5),
        0: () => this.#resetCamera(),
        Enter: () => this.#pickAt(width / 2, height / 2, width + height),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
  }

  /**
   * A click selects an agent. A movement of 4 pixels or more pans instead.
   * @param {PointerEvent} down
   */
  #beginDrag(down) {
    const canvas = this.#overlay;
    if (down.button !== 0 || !down.isPrimary) return;
    let lastEvent = down;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (move) => {
      const [deltaX, deltaY] = [move.clientX - lastEvent.clientX, move.clientY - lastEvent.clientY];
      if (!move.isPrimary || (lastEvent === down && Math.hypot(deltaX, deltaY) < 4)) return;
      canvas.classList.add("dragging");
      this.#pan(deltaX, deltaY);
      lastEvent = move;
    };
    canvas.onpointerup = canvas.onpointercancel = ({ type, offsetX, offsetY }) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      canvas.classList.remove("dragging");
      if (lastEvent === down && type === "pointerup")
        this.#pickAt(offsetX, offsetY, PICK_TOLERANCE);
    };
  }
}

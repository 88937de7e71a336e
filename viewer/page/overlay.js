// Draws the 2D overlay: the world's border, the selection and, for few agents, ids and messages.
import { FONT, getThemeColour } from "./dom.js";
import { getPaletteColour } from "./legend.js";
import { drawMessages } from "./message_arrows.js";

/** @typedef {{x: number, y: number, radius: number}} Circle In pixels from the top left. */
/** @typedef {Circle & {colour: string}} AgentCircle */
/** @typedef {(x: number, y: number, size: number) => Circle} Projection From world units. */

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Circle} circle
 */
function addCirclePath(context, { x, y, radius }) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

/**
 * Returns a circle for each agent whose id the frame includes.
 * @param {Frame} frame
 * @param {Projection} project
 */
function locateAgents({ markers, bytes }, project) {
  /** @type {Map<string, AgentCircle>} */
  const circles = new Map();
  for (const { ids, size, x, y, colouring } of markers) {
    const [xs, ys] = [x, y].map(
      (offset) => new Float32Array(bytes.buffer, bytes.byteOffset + offset, ids.length),
    );
    ids.forEach((id, index) => {
      const colour = getPaletteColour(colouring, bytes[colouring.indices + index], bytes);
      circles.set(id, { ...project(xs[index], ys[index], size), colour });
    });
  }
  return circles;
}

/**
 * Erases the overlay above each agent, and draws the agent's id if it fits.
 * @param {CanvasRenderingContext2D} context
 * @param {Map<string, AgentCircle>} circles
 */
function drawAgents(context, circles) {
  context.globalCompositeOperation = "destination-out";
  for (const circle of circles.values()) {
    addCirclePath(context, circle);
    context.fill();
  }
  context.globalCompositeOperation = "source-over";
  const maxIdLength = Math.max(...[...circles.keys()].map(({ length }) => length));
  for (const [id, circle] of circles) {
    const size = Math.min(circle.radius, (2.6 * circle.radius) / maxIdLength, 15);
    if (size < 7 && id !== "0") continue;
    context.fillStyle = "#0b1220";
    if (id === "0") {
      context.lineWidth = 1.25;
      context.strokeStyle = circle.colour;
      context.fillStyle = getThemeColour("field");
      addCirclePath(context, circle);
      context.fill();
      context.stroke();
      context.fillStyle = circle.colour;
    }
    context.font = `600 ${size}px ${FONT}`;
    context.fillText(id, circle.x, circle.y + size / 16);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {MessageRecord[]} messages
 * @param {Projection} project
 */
export function drawOverlay(context, frame, messages, project) {
  const { arrangement, width, height, selected } = frame;
  if (arrangement === "space") {
    const [from, to] = [project(0, 0, 0), project(width, height, 0)];
    context.strokeStyle = getThemeColour("line");
    context.strokeRect(from.x, from.y, to.x - from.x, to.y - from.y);
  }

  const circles = locateAgents(frame, project);
  if (arrangement === "ring")
    circles.set("0", {
      ...project(width / 2, height / 2, height / 11),
      colour: getThemeColour("muted"),
    });
  context.textAlign = "center";
  context.textBaseline = "middle";
  drawMessages(context, messages, circles);
  drawAgents(context, circles);

  if (selected) {
    const circle = project(...selected);
    context.lineWidth = 2;
    context.strokeStyle = getThemeColour("text");
    addCirclePath(context, { ...circle, radius: circle.radius + 5 });
    context.stroke();
  }
}

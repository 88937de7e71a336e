// Draws the latest messages as arrows in their senders' colours, which fade with age.
import { FONT, formatName, getThemeColour } from "./dom.js";

/** @typedef {import("./overlay.js").AgentCircle} AgentCircle */

/** Messages from earlier steps are drawn until there are this many arrows. */
const MIN_ARROW_COUNT = 12;
/** The newest arrows are labelled if there are at most this many. */
const MAX_LABEL_COUNT = 6;
const FADE_STEPS = 12;

/**
 * Selects the newest message between each pair of visible agents, newest first.
 * @param {MessageRecord[]} messages Oldest first.
 * @param {Map<string, AgentCircle>} circles
 */
function selectArrows(messages, circles) {
  /** @type {Map<string, {from: AgentCircle, to: AgentCircle, message: MessageRecord}>} */
  const arrows = new Map();
  for (const message of messages.toReversed()) {
    if (message.age >= FADE_STEPS || (message.age > 0 && arrows.size >= MIN_ARROW_COUNT)) break;
    const [from, to] = [circles.get(message.from), circles.get(message.to)];
    const key = `${message.from} ${message.to}`;
    if (from && to && from !== to && !arrows.has(key)) arrows.set(key, { from, to, message });
  }
  return [...arrows.values()];
}

/**
 * Arrows curve to one side, so that a reply does not cover its request.
 * @param {AgentCircle} from
 * @param {AgentCircle} to
 * @param {number} fraction The sideways offset, relative to the arrow's length.
 */
function offsetMidpoint(from, to, fraction) {
  return {
    x: (from.x + to.x) / 2 + (to.y - from.y) * fraction,
    y: (from.y + to.y) / 2 - (to.x - from.x) * fraction,
  };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {AgentCircle} from
 * @param {AgentCircle} to
 */
function drawArrow(context, from, to) {
  const controlPoint = offsetMidpoint(from, to, 0.12);
  const [tail, tip] = [from, to].map(({ x, y, radius }) => {
    const angle = Math.atan2(controlPoint.y - y, controlPoint.x - x);
    return { x: x + (radius + 3) * Math.cos(angle), y: y + (radius + 3) * Math.sin(angle), angle };
  });
  context.strokeStyle = from.colour;
  context.beginPath();
  context.moveTo(tail.x, tail.y);
  context.quadraticCurveTo(controlPoint.x, controlPoint.y, tip.x, tip.y);
  for (const barbAngle of [tip.angle - 0.45, tip.angle + 0.45]) {
    context.moveTo(tip.x, tip.y);
    context.lineTo(tip.x + 7 * Math.cos(barbAngle), tip.y + 7 * Math.sin(barbAngle));
  }
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {{x: number, y: number}} position
 */
function drawLabel(context, text, { x, y }) {
  context.font = `500 11px ${FONT}`;
  context.lineWidth = 5;
  context.strokeStyle = getThemeColour("world");
  context.fillStyle = getThemeColour("text");
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {MessageRecord[]} messages Oldest first.
 * @param {Map<string, AgentCircle>} circles By id.
 */
export function drawMessages(context, messages, circles) {
  const arrows = selectArrows(messages, circles);
  const isDense = arrows.length > 4 * MIN_ARROW_COUNT;
  context.lineCap = context.lineJoin = "round";
  context.lineWidth = isDense ? 1.25 : 1.75;
  for (const { from, to, message } of arrows) {
    const opacity = !isDense ? 1 : from === circles.get("0") ? 0.15 : 0.7;
    context.globalAlpha = opacity * (message.age === 0 ? 1 : 0.5 * (1 - message.age / FADE_STEPS));
    drawArrow(context, from, to);
  }
  context.globalAlpha = 1;
  const newest = arrows.filter(({ message }) => message.age === arrows[0].message.age);
  for (const { from, to, message } of newest.length <= MAX_LABEL_COUNT ? newest : [])
    drawLabel(context, formatName(message.type), offsetMidpoint(from, to, 0.06));
}

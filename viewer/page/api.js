// The HTTP client. Paths are relative, so they include the token and work through a tunnel.

/** The server responded with an error status. The message is the response body. */
export class RequestError extends Error {}
/** The server could not be reached. */
export class NetworkError extends Error {}

/**
 * @param {string} path
 * @param {Record<string, string | number>} query
 * @param {RequestInit} [options]
 */
async function sendRequest(path, query, options) {
  const search = new URLSearchParams(
    Object.entries(query).map(([key, value]) => [key, `${value}`]),
  );
  let response, body;
  try {
    response = await fetch(`${path}?${search}`, options);
    body = await response.arrayBuffer();
  } catch (cause) {
    throw new NetworkError(path, { cause });
  }
  if (!response.ok) throw new RequestError(decodeText(body));
  return body;
}

/** @param {AllowSharedBufferSource} bytes */
function decodeText(bytes) {
  return new TextDecoder().decode(bytes);
}

/**
 * A JSON reviver that keeps the source text of an integer which a double cannot represent.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function preserveLargeIntegers(_key, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded && /^-?\d+$/.test(context?.source ?? "") ? context?.source : value;
}

/** @returns {Promise<ModelDescription>} */
export async function getDescription() {
  return JSON.parse(decodeText(await sendRequest("model", {})));
}

/**
 * @param {Record<string, string | number>} query
 * @returns {Promise<Report | null>} Null while the model is not set up.
 */
export async function getReport(query) {
  const text = decodeText(await sendRequest("report", query));
  return text ? JSON.parse(text, preserveLargeIntegers) : null;
}

/** Rows of the step or the time, then the count of agents, then each metric. */
export async function getHistory() {
  return new Float64Array(await sendRequest("history", {}));
}

/**
 * A frame is a line of JSON, and then the arrays that it points into.
 * @param {Record<string, string | number>} query
 * @returns {Promise<Frame | null>} Null if nothing has changed.
 */
export async function getFrame(query) {
  const buffer = await sendRequest("frame", query);
  if (buffer.byteLength === 0) return null;
  const headerLength = new Uint8Array(buffer).indexOf("\n".charCodeAt(0)) + 1;
  const header = JSON.parse(decodeText(new Uint8Array(buffer, 0, headerLength)));
  return { ...header, bytes: new Uint8Array(buffer, headerLength) };
}

/**
 * @param {{x: number, y: number, tolerance: number}} query
 * @returns {Promise<string>} The nearest agent's id, or "".
 */
export async function getNearest(query) {
  return decodeText(await sendRequest("nearest", query));
}

/** Serialises controls and status requests, so that a stale status never follows a newer one. */
let queue = Promise.resolve();

/**
 * @param {() => Promise<ArrayBuffer>} send
 * @returns {Promise<any>}
 */
function enqueueRequest(send) {
  const result = queue.then(async () => JSON.parse(decodeText(await send())));
  queue = result.catch(() => {});
  return result;
}

/** @returns {Promise<Status>} */
export function getStatus() {
  return enqueueRequest(() => sendRequest("status", {}));
}

/**
 * @param {"button" | "parameter" | "setting"} control
 * @param {string} name
 * @param {string} value
 * @returns {Promise<{error?: string, status: Status}>}
 */
export function sendControl(control, name, value) {
  return enqueueRequest(() => sendRequest(control, { name }, { method: "POST", body: value }));
}

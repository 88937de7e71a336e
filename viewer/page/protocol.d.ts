/* The server's responses. Ids, seeds and parameter values are strings, which keep all 64 bits. */

declare const Dygraph: typeof import("dygraphs").default;

type Value = null | boolean | number | string | Value[] | { [name: string]: Value };

interface Parameter {
  name: string;
  type: string;
  help?: string | null;
  live?: boolean;
  choices?: string[];
  decimals?: number;
  minimum?: number;
  maximum?: number;
}

interface ModelDescription {
  model: {
    name: string;
    help: string | null;
    parameters: Parameter[];
    kinds: { name: string; space: string }[];
    metrics: { name: string; help?: string | null }[];
  };
  engines: string[];
  /** One for each parameter. 0 selects the parameter's own maximum. */
  slider_maximums: number[];
  /** The fields that agents can be coloured by. */
  colour_fields: Record<string, true>;
  is_async: boolean;
}

interface Status {
  state: "ready" | "running" | "suspended" | "finished" | "failed";
  started: boolean;
  /** Whether a command or a change is still pending. */
  busy: boolean;
  /** Increases whenever anything that the page displays changes. */
  version: number;
  /** Increases with each set-up. */
  run: number;
  step: number;
  seconds: number;
  agents: number;
  rate: number;
  /** `throughput` is steps per second spent stepping, or 0 until it has been measured. */
  measured: { engine: string; threads: string; throughput: number };
  outcome: string;
  warnings: string[];
  error: string;
  /** The parameter or setting that caused `error`. */
  error_source: string | null;
  parameters: Record<string, string>;
  settings: Record<string, string>;
}

/** A colour for each label or, with `range`, a colour map between two values. */
interface Colouring {
  name: string;
  labels: string[];
  range: [number, number] | null;
  palette: number;
  indices: number;
}

/** `x`, `y` and `headings` are byte offsets into the frame, like a colouring's arrays. */
interface Markers {
  shape: "disc" | "tile" | "arrow";
  size: number;
  count: number;
  x: number;
  y: number;
  headings: number;
  colouring: Colouring;
  ids: string[];
}

interface Layer {
  columns: number;
  rows: number;
  colouring: Colouring;
}

interface Frame {
  version: number;
  run: number;
  step: number;
  width: number;
  height: number;
  staggered: boolean;
  arrangement: "space" | "network" | "ring" | "rows";
  markers: Markers[];
  layers: Layer[];
  links: { count: number; endpoints: number; opacity: number };
  /** The inspected agent's x, y and size. */
  selected: [number, number, number] | null;
  bytes: Uint8Array<ArrayBuffer>;
}

interface LogLine {
  time: number;
  text: string;
}

interface MessageRecord {
  time: number;
  /** Steps since it was delivered. */
  age: number;
  from: string;
  to: string;
  type: string;
  content: Value;
  delivered: boolean;
}

interface Report {
  step: number;
  hash: string | null;
  message_counts: { sent: number; unread: number; undeliverable: number };
  log: LogLine[];
  messages: MessageRecord[];
  agent: { kind: string; state: Value; attributes: Record<string, Value> } | null;
  table: { count: number; columns: { name: string; sortable: boolean }[]; rows: string[][] } | null;
}

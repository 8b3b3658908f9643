// What the server sends, and what the modules pass around. Only `tsc` reads this file.

type Point = [number, number];
type Box = [x: number, y: number, width: number, height: number];

/** The frames from `first` up to, and without, `stop`. */
interface Stretch {
  first: number;
  stop: number;
}

interface Doubt extends Stretch {
  person?: string;
}

interface Trial extends Stretch {
  name: string;
  stimulus: string;
  condition: string;
  confidence: number | null;
  checked: boolean;
}

interface Scene {
  person: string;
  targets: string[];
  regions: [string, Point[]][];
  heads: Record<string, [number, number, number][]>;
}

interface BlindTrial extends Stretch {
  id: string;
  trial: string;
  done: boolean;
  scene: Scene | null;
}

interface Region {
  name: string;
  use: "target" | "television" | "ignore" | "seat";
  points: Point[];
  place?: number;
  corrections?: number;
}

type Column =
  | `face_${"x" | "y" | "w" | "h"}`
  | `gaze_${"yaw_deg" | "pitch_deg" | "x" | "y"}`
  | `head_${"x" | "y"}`
  | ("look" | "reason" | "confidence" | "human" | "frame" | "person" | "target" | "cone90_deg");

/** A recording's tables. A screen's has no `people`, and a room's no `looks`. */
interface Codes extends Record<Column, Float32Array> {
  stamp: string;
  time_ms: Float64Array;
  end_ms: number;
  warnings: string[];
  doubts: [number, number, string?][];
  targets: string[];
  looks: string[];
  reasons: string[];
  layout: string;
  crop: Box | null;
  sides: { mirrored: string; evidence: string };
  marks: (string | null)[];
  trials_are_fixed: boolean;
  size: { width: number; height: number };
  people: string[];
  fixed_targets: string[];
}

/** A recording's human work. */
interface State {
  stamp: string;
  behind: boolean;
  error: string | null;
  seen: Record<string, number>;
  last: { coder: string; text: string } | null;
  undo: { id: string; text: string } | null;
  redo: { id: string; text: string } | null;
  excluded: string;
  looks: [target: string, kind: string, reason: string, first: number, stop: number][];
  trials: Trial[];
  mirrored: boolean;
  marks: (string | null)[];
  turning: boolean;
  clips: number;
  picked_by: string | null;
  codings_in_visit: number;
  blind: BlindTrial[];
  stopped_ms: number | null;
  regions: Region[];
  labels: [frame: number, eye: Point, target: Point, id: string][];
  ignored: { id: string; name: string; frame: number; x: number; y: number }[];
}

interface Clip {
  name: string;
  label: string;
  clip: string;
  command: string;
  verdict: string;
  reasons: string[];
  checked: number;
  goal: number;
  done: boolean;
  excluded: string;
  has_pixels: boolean;
}

interface Visit {
  label: string;
  clips: string[];
  verdict: string;
  why: string;
  progress: number;
  done: boolean;
  excluded: string;
  coders: string[];
}

interface Listing {
  folder: string;
  recordings: Clip[];
  visits: Visit[];
  notes: string[];
}

/** Something that a coder can do, by its button or by any of its keys. */
interface Action {
  label: string;
  run: () => unknown;
  keys?: string[];
  icon?: string;
}

interface Style {
  colour: string;
  text?: string;
  ink?: string;
}

/** A drag on the timeline. `span` gives what to outline for the edge under the pointer. */
interface Grab {
  cursor: string;
  span: (edge: number) => Stretch;
  drop: (span: Stretch, edge: number) => unknown;
  click?: () => unknown;
}

/** A row of the timeline. It draws a `style` for each frame, `stretches`, a `level` or a `wave`. */
interface Lane {
  title: string;
  height: number;
  style?: (frame: number) => Style | null | undefined;
  stretches?: () => (Stretch & Style)[];
  level?: (frame: number) => number;
  wave?: (fromMs: number, toMs: number) => number;
  grab?: (frame: number, isNear: (edge: number) => boolean) => Grab | undefined;
}

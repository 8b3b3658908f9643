// How a screen recording is shown: the sides, the face, the look, and the timeline's lanes.

import { arrow, el, fill, meter, penOf, percent } from "./dom.js";
import { MACHINE } from "./looks.js";

const COLOURS = { left: "#56b4e9", right: "#e69f00", on: "#00c88c", away: "#d683b1", missing: "#7c8594" };
const LOOK_STYLES = Object.fromEntries(Object.entries(COLOURS).map(([text, colour]) => [text, { text, colour }]));
const HIDDEN = { colour: "#2a303a", text: "to be coded blind", ink: "#9aa4b2" };
const SOURCE_STYLES = [
  null,
  { colour: "#9aa4b2", text: "human" },
  { colour: "#63c78a", text: "accepted" },
  { colour: "#e8ebf0", text: "corrected" },
];
const RADIANS = Math.PI / 180;
const FACE_MARGIN = 1.25;

export class ScreenDisplay {
  edges = { left: el(".edge", { id: "left-edge" }), right: el(".edge", { id: "right-edge" }) };
  face = el("canvas.face");
  look = el(".look", { id: "look" });
  crop = null;

  constructor(editor) {
    this.editor = editor;
  }

  layout() {
    const stage = [this.edges.left, this.editor.canvas, this.edges.right];
    return { stage, side: [el(".closeup", {}, this.face, this.look)] };
  }

  /** Redo what changes only with the codes. */
  update() {
    const { editor } = this;
    for (const [edge, key, sign] of [["left", "A", "◀"], ["right", "D", "▶"]]) {
      const look = editor.lookToward(edge);
      const words = look === "on" ? [el("b", {}, "on"), "the screen"] : ["participant's", el("b", {}, look)];
      fill(this.edges[edge], el("span.sign", {}, sign), words, editor.keyButton(key));
      this.edges[edge].style.setProperty("--look", COLOURS[look]);
    }
    fill(editor.facts, this.#facts());
    let room = (editor.app.listing.goal - editor.looks.checked) * editor.looks.count;
    const due = editor.doubts.filter(({ first, stop }) => (room -= stop - first) > first - stop);
    this.due = due.map((doubt, n) => ({ ...doubt, colour: "#f0796b", text: `doubt ${n + 1}` }));
  }

  #facts() {
    const { codes, state, looks, blind, app } = this.editor;
    const mirrored = el("span.dim", { title: `Evidence: ${codes.sides.evidence}` }, `mirrored: ${codes.sides.mirrored}`);
    if (blind) {
      const done = state.blind.filter((trial) => trial.done).length;
      const count = `${done} of ${state.blind.length} trials`;
      return [el("span.badge.blind", {}, "blind"), mirrored, meter(done / state.blind.length), count];
    }
    const { verdict, reasons } = codes.quality ?? {};
    return [
      verdict && el(`span.badge.${verdict}`, { title: reasons.join("; ") }, verdict),
      state.excluded && el("span.badge.excluded", { title: state.excluded }, "excluded"),
      mirrored,
      meter(looks.checked / app.listing.goal),
      el("span", { id: "checked" }, `${percent(looks.checked)} checked, goal ${percent(app.listing.goal)}`),
    ];
  }

  lookStyle = (frame) => LOOK_STYLES[this.editor.looks.nameAt(frame)] ?? (this.editor.blind ? null : HIDDEN);

  lanes() {
    const { codes, state, looks, blind } = this.editor;
    const block = (text, { first, stop }) => ({ first, stop, text, colour: "#3b4657", ink: "#e8ebf0" });
    const looksLane = { title: "looks", height: 30, style: this.lookStyle };
    if (blind) {
      const stretches = () => state.blind.map((one) => block(one.trial + (one.done ? " (handed in)" : ""), one));
      return [{ title: "trials", height: 18, stretches }, looksLane];
    }
    const trials = () => codes.trials.map((trial) => block(trial.name, trial));
    const level = (frame) => (looks.source[frame] === MACHINE ? codes.confidence[frame] : 1);
    return [
      codes.trials.length > 0 && { title: "trials", height: 16, stretches: trials },
      looksLane,
      { title: "confidence", height: 22, level },
      { title: "to check", height: 16, stretches: () => this.due },
      { title: "checked", height: 16, style: (frame) => SOURCE_STYLES[looks.source[frame]] },
    ].filter(Boolean);
  }

  paint(pen, scale) {
    const { codes, looks, player, picking, toCanvas, showDrawing } = this.editor;
    const { frame } = player;
    const look = looks.nameAt(frame);
    const [x, y, w, h] = ["x", "y", "w", "h"].map((part) => codes[`face_${part}`][frame]);
    const offered = picking?.frame === frame ? picking.boxes : [];
    pen.strokeStyle = offered.length ? "#fff" : (COLOURS[look] ?? "#9aa4b2");
    for (const [x, y, w, h] of offered) pen.strokeRect(...toCanvas(x, y), w * scale, h * scale);
    if (showDrawing && !offered.length && !Number.isNaN(x)) {
      pen.strokeRect(...toCanvas(x, y), w * scale, h * scale);
      const [yaw, pitch] = [codes.gaze_yaw_deg[frame] * RADIANS, codes.gaze_pitch_deg[frame] * RADIANS];
      const [fromX, fromY] = [x + w / 2, y + h / 5];
      const to = [fromX + 2 * w * Math.sin(yaw) * Math.cos(pitch), fromY - 2 * w * Math.sin(pitch)];
      pen.lineWidth = 3;
      if (!Number.isNaN(yaw)) arrow(pen, toCanvas(fromX, fromY), toCanvas(...to));
    }
    this.editor.canvas.classList.toggle("pointing", offered.length > 0);
    for (const [edge, plate] of Object.entries(this.edges)) {
      plate.classList.toggle("lit", look === this.editor.lookToward(edge));
    }
    this.#enlarge({ x: x + w / 2, y: y + h * 0.42, size: w * FACE_MARGIN });
    this.#describe(frame, look, offered.length > 0);
  }

  /** The close-up holds still until the face has moved, so that the eyes' own motion stands out. */
  #enlarge(face) {
    const { picture } = this.editor.player;
    const { pen, width, height } = penOf(this.face);
    const strayed = (part) => Math.abs(face[part] - this.crop[part]) > 0.1 * this.crop.size;
    if (!Number.isNaN(face.x) && (!this.crop || ["x", "y", "size"].some(strayed))) this.crop = face;
    if (!picture) return;
    const { x, y, size } = this.crop ?? { x: picture.width / 2, y: picture.height / 2, size: picture.width / 2 };
    const tall = (size * height) / width;
    pen.imageSmoothingQuality = "high";
    pen.drawImage(picture, x - size / 2, y - tall / 2, size, tall, 0, 0, width, height);
  }

  #describe(frame, look, picking) {
    const { codes, looks, blind, hint } = this.editor;
    const chance = codes.confidence[frame];
    const machine = Number.isNaN(chance) ? "machine" : `machine, ${percent(chance)} sure`;
    const source = blind ? "your code" : (SOURCE_STYLES[looks.source[frame]]?.text ?? machine);
    const name = look === "left" || look === "right" ? `participant's ${look}` : look;
    const detail = look && [looks.reasonAt(frame), source].filter(Boolean).join(" · ");
    fill(this.look, el("b", {}, name ?? (blind ? "not coded yet" : HIDDEN.text)), el("span", {}, detail));
    this.look.style.setProperty("--look", COLOURS[look] ?? "#9aa4b2");
    const target = this.editor.target();
    const frames = (stretch) => `frames ${stretch.first} to ${stretch.stop - 1}`;
    hint.textContent =
      picking ? "Click the participant's face. Esc cancels."
      : !target ? "This frame is outside the trial."
      : `A, S, D or W codes ${frames(target)}. Enter ${blind ? "hands the trial in" : `accepts ${frames(this.editor.target(true))}`}.`;
  }
}

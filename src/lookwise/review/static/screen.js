// Checking and correcting a screen recording, or coding it blind.

import { json } from "./api.js";
import { ask, el, field, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { Looks } from "./looks.js";
import { ScreenDisplay } from "./screen_display.js";

const CANNOT_TELL = "a human could not tell";
const holds = (stretch, frame) => stretch && stretch.first <= frame && frame < stretch.stop;
const overlap = (a, b) => Math.min(a.stop, b.stop) - Math.max(a.first, b.first);

export class ScreenEditor extends Editor {
  display = new ScreenDisplay(this);
  visited = [];
  /** The faces on offer while one is being picked. */
  picking = null;

  take(codes, state) {
    Object.assign(this, { codes, state, looks: new Looks(codes, state, this.looks) });
    this.mirrored = codes.sides.mirrored === "yes";
    this.doubts = this.looks.doubts();
    this.display.update();
  }

  layout() {
    this.canvas.onclick = (event) => this.picking && this.act(() => this.#pick(...this.toPicture(event)));
    return this.display.layout();
  }

  lanes = () => this.display.lanes();
  marks = () => ({ overview: this.display.lookStyle, stretch: this.stretch, target: this.target() });
  paint = (pen, scale) => this.display.paint(pen, scale);

  begin() {
    if (this.blind) return this.#nextTrial();
    this.stretch = this.doubts[0] ?? null;
    if (this.stretch) this.visited.push(this.stretch);
    return this.player.go(this.stretch?.first ?? 0);
  }

  /** Give the look of eyes that point to the picture's `left` or `right` edge. */
  lookToward(edge) {
    if (this.codes.layout === "single") return "on";
    return this.mirrored ? edge : { left: "right", right: "left" }[edge];
  }

  /** Give the frames that a code would be for: from the playhead on, or the `whole` stretch. */
  target(whole = false) {
    const { frame } = this.player;
    if (this.selected) return this.selected;
    const within = holds(this.stretch, frame) ? this.stretch : !this.blind && this.looks.around(frame);
    return within ? { first: whole ? within.first : frame, stop: within.stop } : null;
  }

  keys() {
    const toward = (edge) => () => this.#code(this.lookToward(edge));
    const sides = this.codes.layout === "single" ? "on the screen" : "eyes to that edge";
    const nudge = (step) => () => this.#moveBoundary((boundary) => boundary + step);
    const code = [
      [sides, { A: toward("left"), D: toward("right") }],
      ["away", { S: () => this.#code("away") }],
      ["cannot tell", { W: () => this.#code("missing") }],
      ["boundary to here", { B: () => this.#moveBoundary(() => this.player.frame) }],
      ["nudge boundary", { ",": nudge(-1), ".": nudge(1) }],
      ...this.editingKeys(),
    ];
    const watch = this.watchingKeys();
    watch.splice(3, 0, ["a look", { "↑": () => this.#toLook(-1), "↓": () => this.#toLook(1) }]);
    const replay = ["replay stretch", { R: () => this.#replay() }];
    if (this.blind) {
      const trial = [
        ["hand in, go on", { Enter: () => this.#handIn() }],
        ["next trial", { N: () => this.#nextTrial() }],
      ];
      return { Trial: [...trial, replay], Code: code, Watch: watch };
    }
    const check = [
      ["accept, go on", { Enter: () => this.#accept() }],
      ["next doubt, back", { N: () => this.#nextDoubt(), P: () => this.#previousDoubt() }],
      replay,
      ["next recording", { "⇧N": () => this.toNextRecording() }],
    ];
    const recording = [
      ["pick the face", { F: () => this.#offerFaces() }],
      ["mirrored", { M: () => this.#markMirrored() }],
      ["exclude", { X: () => this.#exclude() }],
    ];
    return { Check: check, Watch: watch, Code: code, Recording: recording };
  }

  cancel() {
    if (!this.picking && !this.selection && !this.blind) this.stretch = null;
    this.picking = this.selection = null;
  }

  async #saveLooks(kind, looks) {
    if (this.state.turning || this.player.problem) throw new Error("No code was saved, since the frame is not shown.");
    const { goal } = this.app.listing;
    const before = this.looks.checked;
    await this.save({ kind, looks, mirrored: this.mirrored });
    this.selection = null;
    const reached = !this.blind && before < goal && this.looks.checked >= goal;
    if (reached) toast("You have checked a fifth of this recording. ⇧N opens the next.", "good");
  }

  #code(target, frames = this.target()) {
    if (!frames) return toast("This frame is outside the trial. R goes back to it.");
    const reason = target === "missing" ? CANNOT_TELL : "";
    return this.#saveLooks("code", [{ first: frames.first, stop: frames.stop, target, reason }]);
  }

  async #accept() {
    const goOn = !this.selected && holds(this.stretch, this.player.frame);
    const looks = this.looks.unchecked(this.target(true));
    if (looks.length) await this.#saveLooks("accept", looks);
    if (goOn) await this.#nextDoubt();
  }

  async #moveBoundary(moved) {
    const from = this.looks.boundaryNear(this.player.frame);
    if (from === undefined) return toast("This look has no boundary to move.");
    const to = moved(from);
    const frames = { first: Math.min(from, to), stop: Math.max(from, to) };
    if (to !== from) await this.#code(this.looks.nameAt(to < from ? from : from - 1), frames);
    await this.player.go(to);
  }

  #toLook(step) {
    const { frame } = this.player;
    return this.player.go(step > 0 ? this.looks.around(frame).stop : this.looks.around(Math.max(frame - 1, 0)).first);
  }

  #nextDoubt() {
    const seen = (doubt) => this.visited.some((other) => overlap(doubt, other) > (doubt.stop - doubt.first) / 2);
    const next = this.doubts.find((doubt) => !seen(doubt));
    if (next) this.visited.push(next);
    else this.visited = [];
    this.stretch = next ?? null;
    const skipped = this.doubts.length ? " N returns to those that you passed over." : "";
    return next ? this.#replay() : toast(`That was the last doubtful stretch.${skipped}`);
  }

  #previousDoubt() {
    if (this.visited.length > 1 && this.stretch) this.visited.pop();
    this.stretch = this.visited.at(-1) ?? null;
    return this.#replay();
  }

  /** Play the stretch once, and come back to its start, so that a key then codes all of it. */
  async #replay() {
    const { first, stop } = this.selected ?? this.stretch ?? this.looks.around(this.player.frame);
    await this.player.go(first);
    this.player.play(stop, first);
  }

  async #nextTrial() {
    const open = this.state.blind.filter((trial) => !trial.done);
    const after = this.state.blind.findIndex((trial) => trial.id === this.stretch?.id);
    this.stretch = open.find((trial) => this.state.blind.indexOf(trial) > after) ?? open[0] ?? null;
    if (this.stretch) return this.player.go(this.stretch.first);
    const { left } = await json("blind", { coder: this.app.coder });
    location.hash = left.length ? this.app.link(left[0], true) : "";
    if (!left.length) toast("You have coded all of your blind trials.", "good");
  }

  async #handIn() {
    await this.save({ kind: "finish", sample: this.stretch.id });
    await this.#nextTrial();
  }

  async #offerFaces() {
    this.player.pause();
    const { frame } = this.player;
    const boxes = await json("faces", { name: this.name, frame });
    if (boxes.length) this.picking = { frame, boxes };
    else toast("No face was found in this frame. Try another.");
  }

  async #pick(x, y) {
    if (this.picking.frame === this.player.frame) {
      await this.save({ kind: "face", frame: this.picking.frame, x, y });
      toast("The face is picked. The recording is being decoded again.");
    }
    this.picking = null;
  }

  async #markMirrored() {
    this.player.pause();
    const sided = this.state.looks.filter(([target]) => target === "left" || target === "right").length;
    const texts = [
      "In a mirrored picture, writing reads backwards. This swaps the machine's left and right, "
        + "here and in any other clip of the same Lookit response.",
      sided > 0 && `Looks with a side that people have coded or accepted here: ${sided}. They keep `
        + "pointing to the same edge of the picture, so their left and right swap too.",
      "Z takes it back.",
    ];
    const state = this.mirrored ? "not mirrored" : "mirrored";
    const body = texts.map((text) => text && el("p", {}, text));
    if (await ask(`Mark the recording as ${state}?`, body, `Mark as ${state}`)) {
      await this.save({ kind: "mirrored", mirrored: !this.mirrored });
    }
  }

  async #exclude() {
    this.player.pause();
    if (this.state.excluded) {
      await this.save({ kind: "excluded", reason: "" });
      return toast("The recording is included again.");
    }
    const body = [
      el("p", {}, "Its codes are kept, and its trials are marked as excluded in the measures."),
      field("Reason", "reason", { required: true, pattern: ".*\\S.*" }),
    ];
    const answer = await ask("Exclude this recording?", body, "Exclude");
    if (answer) await this.save({ kind: "excluded", reason: answer.reason });
  }
}

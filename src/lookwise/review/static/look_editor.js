// Coding one person's looks, as both checking and blind coding do.

import { styleOf } from "./canvas.js";
import { clock, el, fill, toast } from "./dom.js";
import { Editor, holds } from "./editor.js";
import { Looks } from "./looks.js";
import { labelOf } from "./people.js";
import { between } from "./timeline.js";

const CANNOT_TELL = "a human could not tell";
const LABELS = { center: "Centre", away: "Away", missing: "Can’t tell" };
const KEYS = { center: "C", away: "S", missing: "W" };
const AT_EDGES = ["left", "right", "on"];

export class LookEditor extends Editor {
  /** @type {Looks} */
  looks;
  mirrored = false;
  /** @type {Record<string, HTMLElement>} The buttons beside the picture. */
  edges = {};

  take(codes, state) {
    super.take(codes, state);
    this.looks = new Looks(codes, state, this.looks);
    this.mirrored = codes.sides?.mirrored === "yes";
  }

  /** The looks that can be coded. */
  get targets() {
    return this.codes.targets;
  }

  /** Give the look of eyes that point to the picture's `left` or `right` edge. */
  lookToward(edge) {
    if (this.targets.includes("on")) return "on";
    return this.mirrored ? edge : { left: "right", right: "left" }[edge];
  }

  get #hasEdges() {
    return (
      this.targets.includes("on") || ["left", "right"].every((side) => this.targets.includes(side))
    );
  }

  /** The looks that have a button in the side panel. */
  get listedTargets() {
    return this.targets.filter((target) => !(this.#hasEdges && AT_EDGES.includes(target)));
  }

  get #numbered() {
    return this.listedTargets.filter((target) => !Object.hasOwn(KEYS, target));
  }

  /** A code holds from the playhead to the end of the stretch, and never over a later code. */
  target() {
    const { frame } = this.player;
    if (this.selected) return this.selected;
    const within = holds(this.stretch, frame)
      ? this.stretch
      : !this.isBlind && this.looks.around(frame);
    return within ? { first: frame, stop: this.looks.nextCode(frame, within.stop) } : null;
  }

  /** @returns {Record<string, Action>} */
  ownActions() {
    const code = (target) => () => this.targets.includes(target()) && this.code(target());
    const nudge = (step) => () => this.#moveNearest((boundary) => boundary + step);
    const fixed = Object.entries(KEYS).map(([target, key]) => [
      target,
      { label: LABELS[target], keys: [key], run: code(() => target) },
    ]);
    const digits = [..."123456789"].slice(0, this.isBlind || this.#numbered.length ? 9 : 0);
    const numbered = digits.map((key, place) => [
      `target${key}`,
      { label: "", keys: [key], run: code(() => this.#numbered[place]) },
    ]);
    return {
      left: {
        label: "Eyes to the left edge",
        keys: ["A"],
        run: code(() => this.lookToward("left")),
      },
      right: {
        label: "Eyes to the right edge",
        keys: ["D"],
        run: code(() => this.lookToward("right")),
      },
      ...Object.fromEntries([...fixed, ...numbered]),
      boundary: {
        label: "Move the nearest border here",
        keys: ["B"],
        run: () => this.#moveNearest(() => this.player.frame),
      },
      earlier: { label: "Move it a frame back", keys: [","], run: nudge(-1) },
      later: { label: "Move it a frame on", keys: ["."], run: nudge(1) },
      lookBack: { label: "One look back", keys: ["↑"], icon: "first", run: () => this.#toLook(-1) },
      lookOn: { label: "One look on", keys: ["↓"], icon: "last", run: () => this.#toLook(1) },
    };
  }

  codeButtons() {
    return this.listedTargets.map((target) => {
      const isFixed = Object.hasOwn(KEYS, target);
      const key = isFixed ? KEYS[target] : "123456789"[this.#numbered.indexOf(target)];
      const label = [
        el("span", {}, isFixed ? LABELS[target] : labelOf(target)),
        key && el("kbd", {}, key),
      ];
      const element = this.panels.button(label, () => this.code(target), ".code");
      element.style.setProperty("--look", styleOf(target).colour);
      return element;
    });
  }

  edgeButtons() {
    if (!this.#hasEdges) return [];
    return ["left", "right"].map((edge) => {
      this.edges[edge] = this.panels.button("", this.actions[edge].run, ".edge");
      return Object.assign(this.edges[edge], {
        id: `${edge}-edge`,
        title: this.actions[edge].label,
      });
    });
  }

  /** Say on each edge which look it stands for, and light the one of this frame. */
  showEdges() {
    for (const [edge, plate] of Object.entries(this.edges)) {
      const look = this.lookToward(edge);
      plate.classList.toggle("lit", look === this.looks.nameAt(this.player.frame));
      if (plate.dataset.look === look) continue;
      const words =
        look === "on" ? [el("b", {}, "on"), "the screen"] : ["participant’s", el("b", {}, look)];
      const [sign, key] = edge === "left" ? ["◀", "A"] : ["▶", "D"];
      fill(plate, el("span.sign", {}, sign), words, el("kbd", {}, key));
      plate.style.setProperty("--look", styleOf(look).colour);
      plate.dataset.look = look;
    }
  }

  /** Say which frames a code would be for. */
  get targetText() {
    const target = this.target();
    if (!target) return "This frame is outside the trial.";
    const [from, to] = [target.first, target.stop].map((frame) =>
      clock(this.player.times[frame] ?? this.codes.end_ms, 2),
    );
    return `${this.selection ? "Selected:" : "A code holds from"} ${from} to ${to}`;
  }

  /** @returns {Lane} */
  looksLane() {
    const grab = (frame, isNear) => {
      const from = this.looks.boundaryNear(frame);
      if (from === undefined || !isNear(from)) return this.selecting(frame);
      const drop = (_, edge) => this.act(() => this.#moveBoundary(from, edge));
      return { cursor: "col-resize", span: (edge) => between(from, edge), drop };
    };
    return { title: "looks", height: 24, style: this.overview, grab };
  }

  async saveLooks(kind, looks) {
    if (this.obstacle) throw new Error(`No code was saved. ${this.obstacle}`);
    await this.save({ kind, looks, mirrored: this.mirrored });
    this.selection = null;
  }

  code(target, frames = this.target()) {
    if (!frames) return toast("This frame is outside the trial. Replay goes back to it.");
    const reason = target === "missing" ? CANNOT_TELL : "";
    return this.saveLooks("code", [{ first: frames.first, stop: frames.stop, target, reason }]);
  }

  #moveNearest(moved) {
    const from = this.looks.boundaryNear(this.player.frame);
    if (from === undefined) return toast("This look has no border to move.");
    return this.#moveBoundary(from, moved(from));
  }

  async #moveBoundary(from, to) {
    if (to !== from)
      await this.code(this.looks.nameAt(to < from ? from : from - 1), between(from, to));
    await this.player.go(to);
  }

  #toLook(step) {
    const { looks, player } = this;
    return player.go(
      step > 0
        ? looks.around(player.frame).stop
        : looks.around(Math.max(player.frame - 1, 0)).first,
    );
  }
}

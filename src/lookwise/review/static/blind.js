// Coding the drawn trials of a screen or a room, with nothing of the machine's codes in sight.

import { json } from "./api.js";
import { app, link } from "./app.js";
import { polygon, ring, styleOf, tag } from "./canvas.js";
import { Closeup, faceBox } from "./closeup.js";
import { badge, clock, el, meter, note, refill, toast } from "./dom.js";
import { holds } from "./editor.js";
import { LookEditor } from "./look_editor.js";

export class BlindEditor extends LookEditor {
  isBlind = true;
  /** @type {BlindTrial | null} */
  stretch = null;
  #closeup = new Closeup();
  #buttons = el(".codes");

  overview = (frame) => this.looks.nameAt(frame) && styleOf(this.looks.nameAt(frame));

  get #isRoom() {
    return this.clip.command === "room";
  }

  get targets() {
    return this.#isRoom ? (this.stretch?.scene.targets ?? []) : super.targets;
  }

  get #open() {
    return this.state.blind.filter((trial) => !trial.done);
  }

  /** Go on from the coder's last code, if a trial is half done. */
  async begin() {
    const { stopped_ms: ms } = this.state;
    if (ms === null) return this.#nextTrial();
    await this.returnTo(this.player.frameAt(ms + 0.5));
    toast(`You stopped here: your last code was at ${clock(ms, 1)}.`);
  }

  returnTo(frame) {
    this.stretch = this.#open.find((trial) => holds(trial, frame)) ?? this.stretch;
    return super.returnTo(frame);
  }

  nothingTo(kind) {
    const hasHandedIn = kind === "undo" && this.#open.length < this.state.blind.length;
    return hasHandedIn ? "A trial that is handed in cannot be changed." : super.nothingTo(kind);
  }

  ownActions() {
    return {
      handIn: { label: "Hand this trial in…", keys: ["Enter"], run: () => this.#handIn() },
      replay: {
        label: "Replay",
        keys: ["R"],
        run: () => this.replay(this.selected ?? this.stretch),
      },
      next: { label: "Next trial", keys: ["N"], run: () => this.#nextTrial() },
      ...super.ownActions(),
    };
  }

  layout() {
    const { panels } = this;
    const others = el(".buttons", {}, panels.buttonOf("replay"), panels.buttonOf("next"));
    const tabs = { Code: [this.#buttons, panels.buttonOf("handIn", ".primary"), others] };
    return { edges: this.edgeButtons(), top: this.#closeup.element, tabs };
  }

  lanes() {
    const block = ({ first, stop, trial, done }) => ({
      first,
      stop,
      text: done ? `${trial} (handed in)` : trial,
      colour: "#3b4657",
      ink: "#e8ebf0",
    });
    return [
      { title: "trials", height: 18, stretches: () => this.state.blind.map(block) },
      this.looksLane(),
    ];
  }

  async #nextTrial() {
    const open = this.#open;
    const next = open.find((trial) => trial.first > (this.stretch?.first ?? -1)) ?? open[0];
    this.selection = null;
    if (next) {
      this.stretch = next;
      return this.player.go(next.first);
    }
    const { left } = await json("blind", { coder: app.coder });
    location.hash = link(left.length ? { name: left[0], blind: true } : {});
    if (!left.length) toast("You have coded all of your blind trials.", "good");
  }

  async #handIn() {
    const trial = this.stretch;
    const gap = this.looks.look.subarray(trial.first, trial.stop).indexOf(-1);
    if (gap >= 0) {
      await this.player.go(trial.first + gap);
      return toast("This frame has no code yet. Code the whole trial first.", "bad");
    }
    const body = [
      "You cannot change its codes afterwards.",
      !this.player.hasShown(trial) &&
        note("You have not watched all of this trial since you opened it."),
    ];
    const question = { title: `Hand in “${trial.trial}”?`, body, action: "Hand in", isFinal: true };
    if (await this.askToSave(question, () => ({ kind: "finish", sample: trial.id })))
      await this.#nextTrial();
  }

  paint(pen) {
    const { codes, player, panels, state, stretch } = this;
    const box = this.#isRoom ? this.#paintScene(pen) : faceBox(codes, player.frame);
    if (!this.#isRoom && this.showsDrawing) {
      pen.strokeStyle = styleOf("none").colour;
      pen.strokeRect(
        ...panels.toCanvas([box[0], box[1]]),
        box[2] * panels.scale,
        box[3] * panels.scale,
      );
    }
    this.#closeup.showFace(player.picture, box);
    this.#closeup.showLook(this.looks.nameAt(player.frame), "your code", "not coded yet");
    this.showEdges();
    refill(this.#buttons, this.targets, () => this.codeButtons());
    const [all, done] = [state.blind.length, state.blind.length - this.#open.length];
    refill(panels.facts, [all, done], () => [
      badge("blind"),
      meter(done / all),
      `${done} of ${all} trials`,
    ]);
    const who = stretch?.scene ? `What does ${stretch.scene.person} look at? ` : "";
    panels.hint.textContent = who + this.targetText;
  }

  /** Draw a room's regions and heads, and give a box around the head of the person to code. */
  #paintScene(pen) {
    const { toCanvas } = this.panels;
    const { scene } = this.stretch ?? {};
    const now = this.player.times[this.player.frame];
    let box = Array(4).fill(Number.NaN);
    for (const [name, points] of this.showsDrawing ? (scene?.regions ?? []) : []) {
      polygon(pen, points.map(toCanvas), styleOf(name).colour, name);
    }
    for (const [person, places] of Object.entries(scene?.heads ?? {})) {
      const [, x, y] =
        places.find(([ms]) => Math.abs(ms - now) <= 150) ??
        places.find(([ms]) => Math.abs(ms - now) <= 600) ??
        [];
      if (x === undefined) continue;
      const [isCoded, at] = [person === scene.person, toCanvas([x, y])];
      if (isCoded) ring(pen, at, 24, "#fff");
      if (isCoded || this.showsDrawing)
        tag(pen, person, [at[0] - 14, at[1] - 26], isCoded ? "#fff" : "#c3cad4");
      const scale = (this.player.picture?.width ?? 1) / this.codes.size.width;
      const side = (this.codes.size.width / 4) * scale;
      if (isCoded) box = [x * scale - side / 2, y * scale - side * 0.3, side, side];
    }
    return box;
  }
}

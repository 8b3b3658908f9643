// Checking and correcting a screen recording.

import { arrow, styleOf } from "./canvas.js";
import { Checking } from "./checking.js";
import { Closeup, faceBox } from "./closeup.js";
import { el, percent, toast } from "./dom.js";
import { LookEditor } from "./look_editor.js";
import { MACHINE } from "./looks.js";
import { TrialMarking } from "./trials.js";
import { VisitMarking } from "./visit.js";

const HIDDEN = { colour: "#2a303a", text: "to be coded blind", ink: "#9aa4b2" };
const SOURCE_STYLES = [
  null,
  { colour: "#9aa4b2", text: "human" },
  { colour: "#63c78a", text: "accepted" },
  { colour: "#e8ebf0", text: "corrected" },
];
const STRETCH_MS = 2000;
const RADIANS = Math.PI / 180;

export class ScreenEditor extends LookEditor {
  #closeup = new Closeup();
  #trials = new TrialMarking(this);
  #visit = new VisitMarking(this);
  #checking = new Checking(this, {
    doubts: () => this.#doubts(),
    around: () => this.looks.around(this.player.frame),
    unchecked: (stretch) => this.looks.unchecked(stretch),
    accept: (looks) => this.saveLooks("accept", looks),
  });

  overview = (frame) => {
    const look = this.looks.nameAt(frame);
    return look ? styleOf(look) : HIDDEN;
  };

  /** Where the doubts run out before the goal, the unchecked frames follow in order. */
  #doubts() {
    const { codes, looks, player, clip } = this;
    const ranked = codes.doubts.map(([first, stop]) => ({ first, stop }));
    const open = ranked.filter(({ first, stop }) =>
      looks.source.subarray(first, stop).includes(MACHINE),
    );
    const first = looks.source.findIndex(
      (source, frame) => source === MACHINE && looks.look[frame] >= 0,
    );
    if (open.length || first < 0 || looks.checked >= clip.goal) return open;
    return [{ first, stop: player.frameAt(player.times[first] + STRETCH_MS) + 1 }];
  }

  get obstacle() {
    const isTurning = this.state.turning || String(this.state.marks) !== String(this.codes.marks);
    return isTurning
      ? "The looks are being coded again, for the new face or sides…"
      : super.obstacle;
  }

  begin() {
    return this.#checking.begin();
  }

  ownActions() {
    return {
      ...this.#checking.actions({ next: "N", replay: "R" }),
      ...super.ownActions(),
      ...this.#trials.actions(),
      ...this.#visit.actions(),
    };
  }

  layout() {
    const check = [el(".codes", {}, this.codeButtons()), this.#checking.buttons()];
    const visit = [this.#visit.panel(), this.#checking.clipLinks()];
    const tabs = { Check: check, Trials: this.#trials.panel(), Visit: visit };
    return { edges: this.edgeButtons(), top: this.#closeup.element, tabs };
  }

  cancel() {
    if (!this.#visit.picking && !this.selection) this.stretch = null;
    this.#visit.picking = null;
    super.cancel();
  }

  async saveLooks(kind, looks) {
    const [before, { goal }] = [this.looks.checked, this.clip];
    await super.saveLooks(kind, looks);
    if (before < goal && this.looks.checked >= goal) {
      toast("You have checked enough of this recording. You can go on to the next.", "good");
    }
  }

  lanes() {
    const { codes, looks } = this;
    const doubt = (frame) => Math.min(2 * (1 - codes.confidence[frame]), 1);
    const style = (frame) => SOURCE_STYLES[looks.source[frame]];
    const grab = (frame) => this.selecting(frame);
    return [
      this.#trials.lane(),
      this.looksLane(),
      { title: "doubt", height: 15, level: doubt, style, grab },
    ];
  }

  paint(pen) {
    const { codes, looks, player, panels } = this;
    const { frame } = player;
    const [look, box] = [looks.nameAt(frame), faceBox(codes, frame)];
    const isPicking = this.#visit.paint(pen);
    if (this.showsDrawing && !isPicking) this.#paintFace(pen, box, styleOf(look ?? "none").colour);
    const chance = codes.confidence[frame];
    const machine = Number.isNaN(chance) ? "machine" : `machine, ${percent(chance)} sure`;
    const detail = [looks.reasonAt(frame), SOURCE_STYLES[looks.source[frame]]?.text ?? machine];
    this.#closeup.showFace(player.picture, box);
    this.#closeup.showLook(look, detail.filter(Boolean).join(" · "), HIDDEN.text);
    this.showEdges();
    this.#checking.show(looks.checked);
    this.#trials.show();
    panels.hint.textContent = isPicking ? "Click the participant’s face." : this.targetText;
  }

  #paintFace(pen, [x, y, width, height], colour) {
    const { toCanvas, scale } = this.panels;
    const { frame } = this.player;
    pen.strokeStyle = colour;
    pen.strokeRect(...toCanvas([x, y]), width * scale, height * scale);
    const [yaw, pitch] = [
      this.codes.gaze_yaw_deg[frame] * RADIANS,
      this.codes.gaze_pitch_deg[frame] * RADIANS,
    ];
    const [fromX, fromY] = [x + width / 2, y + height / 5];
    const [toX, toY] = [
      fromX + 2 * width * Math.sin(yaw) * Math.cos(pitch),
      fromY - 2 * width * Math.sin(pitch),
    ];
    pen.lineWidth = 3;
    if (!Number.isNaN(toX)) arrow(pen, toCanvas([fromX, fromY]), toCanvas([toX, toY]));
  }
}

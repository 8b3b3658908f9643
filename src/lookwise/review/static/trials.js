// Marking, moving and confirming trials.

import { field } from "./dialogs.js";
import { clamp, clock, el, icon, percent, refill, toast } from "./dom.js";
import { holds } from "./editor.js";
import { between } from "./timeline.js";

const SURE = 0.8;
const FIXED = "Lookit’s own events time these trials.";
const HOW = "Drag across the row of trials to mark one. Drag a trial, or its ends, to move it.";
/** @param {Trial} trial */
const isDoubtful = ({ checked, confidence }) =>
  !checked && confidence !== null && confidence < SURE;

export class TrialMarking {
  #list = el(".items", { id: "trials" });
  #buttons = el(".buttons");

  /** @param {import("./screen.js").ScreenEditor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  get #trials() {
    return this.editor.state.trials;
  }

  get #current() {
    return this.#trials.findLast((trial) => holds(trial, this.editor.player.frame));
  }

  /** @returns {Record<string, Action>} */
  actions() {
    if (this.editor.codes.trials_are_fixed) return {};
    const mark = () => {
      const { selected } = this.editor;
      return selected
        ? this.#add(selected)
        : toast(`Select its frames first. Or: ${HOW.toLowerCase()}`);
    };
    return { trial: { label: "Make the selection a trial", keys: ["T"], run: mark } };
  }

  panel() {
    return [this.#buttons, this.#list];
  }

  /** @returns {Lane} */
  lane() {
    const block = (trial) => ({
      ...trial,
      text: [trial.name, trial.stimulus].filter(Boolean).join(" · "),
      colour: isDoubtful(trial) ? "#7a6524" : "#3b4657",
      ink: "#e8ebf0",
    });
    const grab = this.editor.codes.trials_are_fixed
      ? undefined
      : (frame, isNear) => this.#grab(frame, isNear);
    return { title: "trials", height: 18, stretches: () => this.#trials.map(block), grab };
  }

  /** @returns {Grab} */
  #grab(frame, isNear) {
    const { editor } = this;
    const click = () => editor.act(() => editor.panels.openTab("Trials"));
    const moving = (trial, cursor, span) => ({
      cursor,
      span,
      click,
      drop: (ends) => editor.act(() => this.#set(trial, ends)),
    });
    const under = this.#trials.findLast((trial) => holds(trial, frame));
    for (const trial of under ? [under] : this.#trials) {
      if (isNear(trial.first))
        return moving(trial, "col-resize", (edge) => between(edge, trial.stop));
      if (isNear(trial.stop))
        return moving(trial, "col-resize", (edge) => between(trial.first, edge));
    }
    if (under) return moving(under, "grab", (edge) => this.#shifted(under, edge - frame));
    return {
      cursor: "copy",
      click,
      span: (edge) => between(frame, edge),
      drop: (ends) => editor.act(() => this.#add(ends)),
    };
  }

  /** Move a trial by some frames. It keeps its length in time, whatever the frame rate does. */
  #shifted({ first, stop }, frames) {
    const { player, codes } = this.editor;
    const length = (player.times[stop] ?? codes.end_ms) - player.times[first];
    const start = clamp(first + frames, 0, player.frameAt(codes.end_ms - length + 1));
    return {
      first: start,
      stop: Math.max(player.frameAt(player.times[start] + length - 5), start) + 1,
    };
  }

  #editOf(trial, changes) {
    return {
      kind: "trial",
      name: trial.name,
      was: trial.name,
      first: trial.first,
      stop: trial.stop,
      ...changes,
    };
  }

  #set(trial, changes = {}) {
    return this.editor.save(this.#editOf(trial, changes));
  }

  async #add({ first, stop }) {
    const { editor } = this;
    let number = this.#trials.length + 1;
    while (this.#trials.some((trial) => trial.name === String(number))) number++;
    await editor.save({ kind: "trial", name: String(number), first, stop });
    editor.selection = null;
    editor.panels.openTab("Trials");
    await editor.player.go(first);
  }

  #describe(trial) {
    const conditions = [...new Set(this.#trials.map((one) => one.condition))].filter(Boolean);
    const body = [
      field("Name", "name", { required: true, value: trial.name }),
      field("Condition, if any", "condition", { value: trial.condition }, conditions),
    ];
    const question = { title: `Trial ${trial.name}`, body, action: "Save" };
    return this.editor.askToSave(question, (fields) => this.#editOf(trial, fields));
  }

  async #confirm(trial) {
    await this.#set(trial);
    const open = this.#trials.filter((one) => !one.checked);
    const next = open.find((one) => one.first > trial.first) ?? open[0];
    return next ? this.#watch(next) : toast("Every trial is confirmed.", "good");
  }

  async #remove(trial) {
    await this.#set(trial, { removed: true });
    toast(`Trial ${trial.name} is removed. Undo brings it back.`);
  }

  #watch(trial) {
    this.editor.selection = null;
    return this.editor.replay(trial);
  }

  show() {
    const { panels, player, codes } = this.editor;
    if (panels.tab !== "Trials") return;
    const current = this.#current;
    const act = (label, run, classes) => panels.button(label, () => run(current), classes);
    refill(this.#buttons, current ?? null, () => {
      if (codes.trials_are_fixed || !current)
        return el("p.dim", {}, codes.trials_are_fixed ? FIXED : HOW);
      return [
        !current.checked && act("Confirm", (trial) => this.#confirm(trial), ".primary"),
        act("Rename…", (trial) => this.#describe(trial)),
        act("Remove", (trial) => this.#remove(trial)),
      ];
    });
    const item = (trial) => {
      const words = [trial.stimulus, trial.condition].filter(Boolean).join(", ");
      const sureness = trial.confidence !== null && `${percent(trial.confidence)} sure`;
      const state = el(
        isDoubtful(trial) ? "span.warn" : "span.dim",
        {},
        trial.checked ? icon("done") : sureness,
      );
      const time = el("span.dim", {}, clock(player.times[trial.first] ?? codes.end_ms, 1));
      const row = panels.button(
        [el("span.gap", {}, el("b", {}, trial.name), ` ${words}`), time, state],
        () => this.#watch(trial),
        ".item",
      );
      return Object.assign(row, { ariaCurrent: trial === current ? "true" : null });
    };
    refill(this.#list, [this.#trials, current?.name], () => this.#trials.map(item));
  }
}

// What the pages of all recordings share: the player, the selection, the keys, and saving.

import { json, packed, Refusal, repeat, server } from "./api.js";
import { app } from "./app.js";
import { ask, dialogs } from "./dialogs.js";
import { toast } from "./dom.js";
import { isForControl, keyOf } from "./keys.js";
import { Panels } from "./panels.js";
import { Player } from "./player.js";
import { Sound } from "./sound.js";
import { between, Timeline } from "./timeline.js";

const POLL_MS = 700;

/** @param {Stretch | null} stretch */
export const holds = (stretch, frame) => stretch && stretch.first <= frame && frame < stretch.stop;

/** A subclass gives `take`, `ownActions`, `layout`, `lanes`, `paint` and `target`. */
export class Editor {
  isBlind = false;
  route = "edit";
  /** @type {Codes} */
  codes;
  /** @type {State} */
  state;
  /** @type {Stretch | null} The doubt or trial in hand. */
  stretch = null;
  /** @type {{first: number, stop?: number} | null} */
  selection = null;
  showsDrawing = true;
  isSaving = false;
  /** @type {Error | null} Why the last edit was not saved. */
  failure = null;
  #queue = Promise.resolve();
  #waiting = 0;
  #saves = 0;

  /**
   * @param {Clip} clip
   * @param {AbortSignal} signal Aborted when the page is left.
   */
  constructor(clip, signal) {
    this.clip = clip;
    this.signal = signal;
  }

  async open() {
    const { signal, isBlind } = this;
    const { name } = this.clip;
    this.query = { name, coder: app.coder, blind: isBlind };
    const [codes, state] = await Promise.all([
      packed("codes", this.query),
      json("state", this.query),
    ]);
    if (signal.aborted) return;
    this.sound = new Sound(name, app.launch.sound, !isBlind, () => this.draw());
    this.player = new Player({ name, blind: isBlind }, codes.time_ms, this.sound, () =>
      this.#moved(),
    );
    this.timeline = new Timeline(this.player, codes.end_ms, (frame) => this.selecting(frame));
    this.take(codes, state);
    /** @type {Record<string, Action>} */
    this.actions = { ...this.#sharedActions(), ...this.ownActions() };
    this.panels = new Panels(this);
    this.panels.show(this.layout());
    addEventListener("keydown", (event) => this.#press(event), { signal });
    for (const kind of ["resize", "trouble"]) addEventListener(kind, () => this.draw(), { signal });
    const isBusy = () => this.isSaving || (this.#waiting > 0 && !dialogs.isOpen);
    addEventListener("beforeunload", (event) => isBusy() && event.preventDefault(), { signal });
    signal.addEventListener("abort", () => this.player.halt());
    await this.act(() => this.begin());
    this.sound.load(0).then(() => this.draw());
    repeat(() => this.#refresh(), POLL_MS, signal);
  }

  /** @returns {unknown} */
  begin() {
    return this.player.go(0);
  }

  /** Take new codes or a new state. */
  take(codes, state) {
    this.codes = codes;
    this.state = state;
  }

  /** @returns {Record<string, Action>} */
  ownActions() {
    return {};
  }

  /** @returns {import("./panels.js").Layout} */
  layout() {
    return { tabs: {} };
  }

  /** @returns {Lane[]} */
  lanes() {
    return [];
  }

  /** @param {CanvasRenderingContext2D} _pen */
  paint(_pen) {}

  /** @returns {Stretch | null} The frames that the next code is for. */
  target() {
    return this.selected;
  }

  /** Why the picture cannot be coded just now, or nothing. */
  get obstacle() {
    return this.player.problem;
  }

  /** Actions take turns, so a code that follows a step is for the frame that the step showed. */
  act(action) {
    if (server.trouble) return Promise.resolve(toast("That was not saved, or done.", "bad"));
    const { opened } = dialogs;
    this.#waiting++;
    this.#queue = this.#queue
      .then(() => this.player.scrubbing)
      .then(() => {
        if (this.failure instanceof Refusal) this.failure = null;
        // A key that was pressed before a question was asked is no longer meant.
        if (opened === dialogs.opened && !this.signal.aborted) return action();
      })
      .catch((error) => toast(error.message, "bad"))
      .finally(() => {
        this.#waiting--;
        this.draw();
      });
    return this.#queue;
  }

  /** Wait for all that was asked for. An open question is cancelled. */
  settled() {
    document.querySelector("dialog")?.close();
    return this.#queue;
  }

  /** The page shows an edit only once the server has it on disk. */
  async save(edit, seen = this.state.seen) {
    this.isSaving = true;
    this.#saves++;
    this.panels.showStatus();
    try {
      const state = await json(this.route, this.query, { ...edit, seen });
      this.failure = null;
      this.take(this.codes, state);
      return state.edit;
    } catch (error) {
      this.failure = dialogs.isOpen && error instanceof Refusal ? null : error;
      if (error instanceof Refusal) this.take(this.codes, await json("state", this.query));
      throw new Error(`Not saved. ${error.message}`);
    } finally {
      this.isSaving = false;
      this.#saves++;
    }
  }

  /** Ask, and save the edit for the answer. It is made on the state as of the question. */
  askToSave(question, editFor) {
    this.player.pause();
    let { seen } = this.state;
    const submit = (fields) =>
      this.save(editFor(fields), seen).finally(() => {
        seen = this.state.seen;
      });
    return ask({ ...question, submit });
  }

  /** @param {"undo" | "redo"} kind */
  async #undo(kind) {
    if (!this.state[kind]) return toast(this.nothingTo(kind));
    const edit = await this.save({ kind, of: this.state[kind].id });
    toast(`${kind === "undo" ? "Undone" : "Redone"}: ${edit.text}.`);
    this.selection = null;
    if (edit.onset_ms !== null) await this.returnTo(this.player.frameAt(edit.onset_ms + 0.5));
  }

  nothingTo(kind) {
    return `You have nothing to ${kind} in this recording.`;
  }

  returnTo(frame) {
    return this.player.go(frame);
  }

  /** Pick up newly decoded tables, and edits from another tab. */
  async #refresh() {
    const saves = this.#saves;
    const state = await json("state", this.query);
    const codes = state.stamp === this.codes.stamp ? this.codes : await packed("codes", this.query);
    if (this.isSaving || saves !== this.#saves) return;
    if (codes === this.codes && JSON.stringify(state) === JSON.stringify(this.state)) return;
    const { name } = this.clip;
    const stem = name.slice(name.lastIndexOf("/") + 1);
    if (state.seen?.[stem] !== this.state.seen?.[stem]) {
      toast(`${state.last.coder}, in another tab: ${state.last.text}.`);
    }
    this.take(codes, state);
    this.draw();
  }

  /** The frames marked by hand. Until its end is marked, a selection ends at the playhead. */
  get selected() {
    const { first, stop } = this.selection ?? {};
    if (first === undefined) return null;
    const { frame } = this.player;
    return stop
      ? { first, stop }
      : { first: Math.min(first, frame), stop: Math.max(first, frame) + 1 };
  }

  /** @returns {Grab} */
  selecting(from) {
    const select = async (span) => {
      await this.player.go(span.first);
      this.selection = span;
    };
    return {
      cursor: "text",
      span: (edge) => between(from, edge),
      drop: (span) => this.act(() => select(span)),
    };
  }

  /** A selection ends when the playhead leaves it, so that no code goes to frames out of sight. */
  #moved() {
    if (!holds(this.selected, this.player.frame)) this.selection = null;
    this.timeline.follow();
    this.draw();
  }

  /** Play a stretch once, and come back to its start, so that a code is then for all of it. */
  async replay({ first, stop }) {
    await this.player.go(first);
    this.player.play(stop, first);
  }

  cancel() {
    this.selection = null;
  }

  #sharedActions() {
    const { player, timeline, sound } = this;
    const step = (frames) => () => player.go(player.frame + frames);
    const toggle = (owner, name) => () => {
      owner[name] = !owner[name];
    };
    const select = (ends) => () => {
      this.selection = ends();
    };
    const play = () => {
      if (player.playing) player.pause();
      else player.play();
    };
    return {
      play: { label: "Play or pause", keys: ["Space"], icon: "play", run: play },
      back: { label: "One frame back", keys: ["←"], icon: "back", run: step(-1) },
      on: { label: "One frame on", keys: ["→"], icon: "on", run: step(1) },
      farBack: { label: "Ten frames back", keys: ["Shift+←"], run: step(-10) },
      farOn: { label: "Ten frames on", keys: ["Shift+→"], run: step(10) },
      slower: { label: "Slower", keys: ["Q", "["], run: () => player.changeSpeed(-1) },
      faster: { label: "Faster", keys: ["E", "]"], run: () => player.changeSpeed(1) },
      sound: { label: "Sound on or off", keys: ["V"], icon: "sound", run: toggle(sound, "isOn") },
      drawing: {
        label: "Show or hide the drawing",
        keys: ["H"],
        icon: "eye",
        run: toggle(this, "showsDrawing"),
      },
      zoomOut: { label: "Zoom out", keys: ["-"], icon: "less", run: () => timeline.zoom(2) },
      zoomIn: { label: "Zoom in", keys: ["+"], icon: "more", run: () => timeline.zoom(0.5) },
      in: { label: "Select from here", keys: ["I"], run: select(() => ({ first: player.frame })) },
      out: { label: "Select up to here", keys: ["O"], run: select(() => this.selected) },
      cancel: { label: "Cancel", keys: ["Esc"], run: () => this.cancel() },
      undo: { label: "Undo", keys: ["Z"], icon: "undo", run: () => this.#undo("undo") },
      redo: { label: "Redo", keys: ["Shift+Z"], icon: "redo", run: () => this.#undo("redo") },
      help: { label: "Help", keys: ["?"], run: () => this.panels.showHelp() },
    };
  }

  #press(event) {
    const key = keyOf(event);
    const action = Object.values(this.actions).find(({ keys }) => keys?.includes(key));
    if (!action || dialogs.isOpen || isForControl(event, key)) return;
    event.preventDefault();
    // A held key moves no faster than frames can be shown, and never edits twice.
    if (!event.repeat || (!this.#waiting && /([←→↑↓+-])$/.test(key))) this.act(action.run);
  }

  /** @type {Lane["style"]} */
  overview = () => null;

  draw() {
    if (this.signal.aborted || !this.panels) return;
    const wave = this.sound.exists && this.sound.isOn && ((from, to) => this.sound.peak(from, to));
    const lanes = [...this.lanes(), wave && { title: "sound", height: 20, wave }].filter(Boolean);
    const { overview } = this;
    const stretch = holds(this.stretch, this.player.frame) || this.isBlind ? this.stretch : null;
    this.timeline.show(lanes, {
      overview,
      stretch,
      target: this.target(),
      chosen: Boolean(this.selection),
    });
    this.paint(this.panels.showPicture());
    this.panels.showStatus();
  }
}

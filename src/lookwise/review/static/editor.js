// What the pages of a screen and of a room recording share: the player, the keys, and saving.

import { json, packed } from "./api.js";
import { clock, el, fill, penOf, toast } from "./dom.js";
import { Player } from "./player.js";
import { Timeline } from "./timeline.js";

const POLL_MS = 700;
const KEY_NAMES = {
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc",
  "+": "+", "=": "+", _: "-", "<": ",", ">": ".",
};

function keyOf(event) {
  const name = KEY_NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  return event.shiftKey && /^([A-Z←→])$/.test(name) ? `⇧${name}` : name;
}

/** A subclass gives `take(codes, state)`, `keys()`, `layout()` and `paint(pen)`. */
export class Editor {
  canvas = el("canvas.picture");
  veil = el(".veil");
  status = el("span.status", { id: "status" });
  facts = el("span.facts");
  position = el("span.position", { id: "position" });
  hint = el("span.hint", { id: "hint" });
  notes = el(".notes");
  stretch = null;
  selection = null;
  showDrawing = true;
  #queue = Promise.resolve();
  #waiting = 0;
  #saves = 0;
  #closing = new AbortController();

  constructor(app, name, blind) {
    Object.assign(this, { app, name, blind, query: { name, coder: app.coder, blind } });
  }

  async open() {
    const [codes, state] = await Promise.all([packed("codes", this.query), json("state", this.query)]);
    const { signal } = this.#closing;
    if (signal.aborted) return;
    const moved = () => {
      this.timeline.follow();
      this.draw();
    };
    this.player = new Player(this.name, codes.time_ms, moved, codes.has_video ?? true);
    this.timeline = new Timeline(this.player, codes.end_ms, (chosen) => (this.selection = chosen));
    this.take(codes, state);
    this.#build();
    addEventListener("keydown", (event) => this.#press(event), { signal });
    addEventListener("resize", () => this.draw(), { signal });
    addEventListener("beforeunload", (event) => this.saving && event.preventDefault(), { signal });
    await this.act(() => this.begin());
    this.#watch();
  }

  begin() {
    return this.player.go(0);
  }

  close() {
    this.#closing.abort();
    if (this.player) this.player.playing = null;
  }

  /** Actions take turns, so a code that follows a step is for the frame that the step showed. */
  act(action) {
    this.#waiting++;
    this.#queue = this.#queue
      .then(() => this.#closing.signal.aborted || action())
      .catch((error) => toast(error.message, "bad"))
      .finally(() => {
        this.#waiting--;
        this.draw();
      });
    return this.#queue;
  }

  /** The page shows an edit only once the server has it on disk. */
  async save(edit, route = "edit") {
    this.saving = true;
    this.#saves++;
    this.#drawStatus();
    try {
      const state = await json(route, this.query, edit);
      this.failure = null;
      this.take(this.codes, state);
      return state.edit;
    } catch (error) {
      this.failure = error.message;
      throw new Error(`Not saved. ${error.message}`);
    } finally {
      this.saving = false;
      this.#saves++;
    }
  }

  async undo(kind) {
    if (kind === "undo" && !this.state.can_undo) return toast("You have nothing to undo here.");
    const edit = await this.save({ kind });
    toast(`${kind === "undo" ? "Undone" : "Redone"}: ${edit.kind}`);
    if (edit.onset_ms != null) await this.player.go(this.player.frameAt(edit.onset_ms + 0.5));
  }

  /** Pick up newly decoded tables, and edits from another tab. */
  async #watch() {
    while (!this.#closing.signal.aborted) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      try {
        const saves = this.#saves;
        const state = await json("state", this.query);
        const codes = state.stamp === this.codes.stamp ? this.codes : await packed("codes", this.query);
        const same = codes === this.codes && JSON.stringify(state) === JSON.stringify(this.state);
        if (!this.saving && saves === this.#saves && !same) {
          this.take(codes, state);
          this.draw();
        }
        this.offline = null;
      } catch (error) {
        this.offline = error.message;
      }
      this.#drawStatus();
    }
  }

  /** The frames marked by hand. Until its end is marked, a selection ends at the playhead. */
  get selected() {
    if (!this.selection || this.selection.stop) return this.selection;
    const ends = [this.selection.first, this.player.frame];
    return { first: Math.min(...ends), stop: Math.max(...ends) + 1 };
  }

  watchingKeys() {
    const { player, timeline } = this;
    const step = (frames) => () => player.go(player.frame + frames);
    const toggle = () => void (player.playing ? player.pause() : player.play());
    return [
      ["play, pause", { Space: toggle }],
      ["a frame", { "←": step(-1), "→": step(1) }],
      ["ten frames", { "⇧←": step(-10), "⇧→": step(10) }],
      ["slower, faster", { "[": () => player.changeSpeed(-1), "]": () => player.changeSpeed(1) }],
      ["zoom", { "-": () => timeline.zoom(2), "+": () => timeline.zoom(0.5) }],
      ["hide drawing", { H: () => (this.showDrawing = !this.showDrawing) }],
    ];
  }

  editingKeys() {
    const select = () => (this.selection = { first: this.player.frame });
    return [
      ["select in, out", { I: select, O: () => (this.selection = this.selected) }],
      ["cancel", { Esc: () => this.cancel() }],
      ["undo, redo", { Z: () => this.undo("undo"), "⇧Z": () => this.undo("redo") }],
    ];
  }

  cancel() {
    this.selection = null;
  }

  toNextRecording() {
    const names = this.app.listing.recordings.map((row) => row.name);
    const next = names[names.indexOf(this.name) + 1];
    location.hash = next === undefined ? "" : this.app.link(next);
  }

  keyButton(key) {
    const press = () => this.act(this.actions[key]);
    return el("kbd", { onclick: press }, key);
  }

  #build() {
    const groups = Object.entries(this.keys());
    this.actions = Object.assign({}, ...groups.flatMap(([, rows]) => rows.map(([, keys]) => keys)));
    const line = ([label, keys]) =>
      el("li", {}, el("span.caps", {}, Object.keys(keys).map((key) => this.keyButton(key))), label);
    const legend = groups.map(([title, rows]) => el("section", {}, el("h2", {}, title), el("ul", {}, rows.map(line))));
    const header = el(
      "header",
      {},
      el("a.back", { href: "#" }, "‹ Recordings"),
      el("h1.name", { title: this.name }, el("bdi", {}, this.app.listing.recordings.find((row) => row.name === this.name).label)),
      this.facts,
      el(".gap"),
      this.status,
      this.app.coderButton(),
    );
    const { stage, side } = this.layout();
    const aside = el("aside", {}, side, this.notes, el(".keys", {}, legend));
    const footer = el("footer", {}, el(".bar", {}, this.position, this.hint), this.timeline.canvas);
    const page = el(".editor", {}, header, el(".stage", {}, stage, this.veil), aside, footer);
    page.classList.toggle("blind", this.blind);
    fill(this.app.root, page);
  }

  #press(event) {
    const key = keyOf(event);
    const chord = event.altKey || ((event.ctrlKey || event.metaKey) && !key.endsWith("Z"));
    if (!this.actions[key] || chord || document.querySelector("dialog")) return;
    event.preventDefault();
    // A held key moves no faster than frames can be shown, and never edits twice.
    if (!event.repeat || (!this.#waiting && /[←→↑↓+-]/.test(key))) this.act(this.actions[key]);
  }

  draw() {
    if (this.#closing.signal.aborted) return;
    const { frame, picture, times, speed, playing } = this.player;
    this.timeline.draw(this.lanes(), this.marks());
    const { pen, width, height } = penOf(this.canvas);
    const size = picture ?? this.codes.size ?? { width: 640, height: 480 };
    const scale = Math.min(width / size.width, height / size.height);
    const [left, top] = [(width - size.width * scale) / 2, (height - size.height * scale) / 2];
    this.toCanvas = (x, y) => [left + x * scale, top + y * scale];
    this.toPicture = ({ offsetX, offsetY }) => [(offsetX - left) / scale, (offsetY - top) / scale];
    if (picture) pen.drawImage(picture, left, top, size.width * scale, size.height * scale);
    pen.lineWidth = 2;
    this.paint(pen, scale);
    this.canvas.dataset.frame = frame;
    this.veil.textContent = this.state.turning ? "Swapping the sides…" : this.player.problem;
    const motion = el("span.dim", {}, `${playing ? "playing" : "paused"}, ${speed}×`);
    fill(this.position, el("b", {}, clock(times[frame])), el("span", {}, `frame ${frame}`), motion);
    this.#drawStatus();
  }

  #drawStatus() {
    const { error, behind } = this.state;
    const [kind, text] =
      this.saving ? ["busy", "Saving…"]
      : this.offline ? ["bad", "No server"]
      : this.failure ? ["bad", "Last edit not saved"]
      : error ? ["bad", "Saved, but not in the tables"]
      : behind ? ["fine", "Saved, updating tables"]
      : ["fine", "Saved"];
    Object.assign(this.status, { className: `status ${kind}`, textContent: text });
    const notes = [this.offline, error, ...this.codes.warnings].filter(Boolean);
    if (this.notes.textContent !== notes.join("")) fill(this.notes, notes.map((note) => el("p.note", {}, note)));
  }
}

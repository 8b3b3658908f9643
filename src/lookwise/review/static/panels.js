// The parts around a recording's picture: the header, the side panel's tabs, and the transport bar.

import { json, server } from "./api.js";
import { app, coderButton, link } from "./app.js";
import { penOf } from "./canvas.js";
import { ask } from "./dialogs.js";
import { button, clock, el, fill, icon, note, refill } from "./dom.js";
import { pickFolder } from "./picker.js";
import { SPEEDS } from "./player.js";

const STEPS =
  "Watch the stretch. Where its look is wrong, go to the first wrong frame and give the right " +
  "one, which holds from there on. Then accept the rest. Each edit is saved at once.";
const BLIND_STEPS =
  "Give the look at the trial’s first frame, and again wherever it changes. Then hand it in.";
const MOUSE =
  "On the timeline: drag on the ruler to move through the video, across a row of looks to select " +
  "frames, and on the border between two looks to move it. The wheel zooms.";

/**
 * @typedef {object} Layout
 * @property {Record<string, any>} tabs The content of each tab of the side panel.
 * @property {Element[]} [edges] What stands left and right of the picture.
 * @property {any} [top] What stands above the tabs.
 */

export class Panels {
  /** @type {HTMLCanvasElement} */
  canvas = el("canvas.picture");
  /** Beside the title. */
  facts = el("span.facts");
  hint = el("span.hint", { id: "hint" });
  tab = "";
  /** A picture's pixel, in those of the canvas. */
  scale = 1;
  #corner = [0, 0];
  #tabs = new Map();
  #veil = el(".veil");
  #notes = el(".notes");
  #status = el("span.status", { id: "status" });
  #position = el("span.position", { id: "position" });
  #speed = el("select.speed", { title: "Speed (Q, E)", ariaLabel: "Speed" });
  #tools = {};

  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {string[]} Further things that the coder should know of this recording. */
    this.remarks = [];
  }

  /** Give a button that does something in its turn among the keys. */
  button(label, run, classes = "") {
    return el(`button${classes}`, { onclick: () => this.editor.act(run) }, label);
  }

  /** Give the button of one of the editor's actions, with its key. */
  buttonOf(name, classes = "") {
    const { label, run, keys } = this.editor.actions[name];
    const element = this.button(
      [el("span", {}, label), keys && el("kbd", {}, keys[0])],
      run,
      classes,
    );
    return Object.assign(element, { id: name });
  }

  #tool(name) {
    if (!this.editor.actions[name]) return null;
    const { label, run, keys, icon: shape } = this.editor.actions[name];
    this.#tools[name] = this.button(icon(shape), run, ".tool");
    return Object.assign(this.#tools[name], { title: `${label} (${keys[0]})`, ariaLabel: label });
  }

  /** @param {Layout} layout */
  show({ tabs, edges = [], top }) {
    const { editor } = this;
    const tools = (...names) =>
      el(
        ".tools",
        {},
        names.map((name) => this.#tool(name)),
      );
    const header = el(
      "header",
      {},
      el("a.back", { href: link() }, icon("back"), "Recordings"),
      el("h1.name", { title: editor.clip.name }, el("bdi", {}, editor.clip.label)),
      this.facts,
      el(".gap"),
      this.#status,
      tools("undo", "redo"),
      this.button("Help", editor.actions.help.run),
      coderButton(),
    );
    for (const [name, content] of Object.entries(tabs)) {
      const onclick = () => {
        this.openTab(name);
        editor.draw();
      };
      this.#tabs.set(name, [el("button", { onclick }, name), el(".panel", {}, content)]);
    }
    const [labels, panels] = [0, 1].map((part) => [...this.#tabs.values()].map((tab) => tab[part]));
    const aside = el(
      "aside",
      {},
      top,
      labels.length > 1 && el("nav.tabs", {}, labels),
      panels,
      this.#notes,
    );
    fill(
      this.#speed,
      SPEEDS.map((value) => el("option", { value }, `${value}×`)),
    );
    this.#speed.onchange = () => {
      editor.player.speed = Number(this.#speed.value);
      this.#speed.blur();
    };
    const transport = [
      tools("lookBack", "back", "play", "on", "lookOn"),
      this.#position,
      this.#speed,
    ];
    const bar = el(
      ".bar",
      {},
      transport,
      tools("sound", "drawing"),
      this.hint,
      tools("zoomOut", "zoomIn"),
    );
    const stage = el(".stage", {}, edges[0], el(".screen", {}, this.canvas, this.#veil), edges[1]);
    const page = el(
      ".editor",
      {},
      header,
      stage,
      aside,
      el("footer", {}, bar, editor.timeline.canvas),
    );
    page.classList.toggle("blind", editor.isBlind);
    // A clicked button takes no focus, so Enter and Space still do what their labels say.
    page.onmousedown = (event) => event.target.closest("button") && event.preventDefault();
    this.canvas.oncontextmenu = () => false;
    fill(app.root, page);
    this.openTab(Object.keys(tabs)[0]);
  }

  openTab(name) {
    this.tab = name;
    for (const [other, [label, panel]] of this.#tabs) {
      label.ariaCurrent = other === name ? "true" : null;
      panel.hidden = other !== name;
    }
  }

  /** Draw the frame, and give the pen to draw on it with. A blind coder sees only the crop. */
  showPicture() {
    const { codes, player, isBlind } = this.editor;
    const { pen, width, height } = penOf(this.canvas);
    const size = codes.size ?? player.picture ?? { width: 640, height: 480 };
    const [x, y, wide, tall] = (isBlind && codes.crop) || [0, 0, size.width, size.height];
    const scale = Math.min(width / wide, height / tall);
    this.scale = scale;
    this.#corner = [
      (width - wide * scale) / 2 - x * scale,
      (height - tall * scale) / 2 - y * scale,
    ];
    const [left, top] = this.#corner;
    if (player.picture)
      pen.drawImage(player.picture, left, top, size.width * scale, size.height * scale);
    this.canvas.dataset.frame = String(player.frame);
    pen.lineWidth = 2;
    return pen;
  }

  /** @returns {Point} */
  toCanvas = ([x, y]) => [this.#corner[0] + x * this.scale, this.#corner[1] + y * this.scale];

  /** @returns {Point} */
  toPicture = ({ offsetX, offsetY }) => [
    (offsetX - this.#corner[0]) / this.scale,
    (offsetY - this.#corner[1]) / this.scale,
  ];

  showStatus() {
    const { player, sound, state, codes, obstacle, showsDrawing } = this.editor;
    const [kind, text] = this.#saving();
    Object.assign(this.#status, { className: `status ${kind}`, textContent: text });
    fill(this.#position, el("b", {}, clock(player.times[player.frame])), `frame ${player.frame}`);
    if (document.activeElement !== this.#speed) this.#speed.value = player.speed;
    const icons = {
      play: player.playing ? "pause" : "play",
      sound: sound.isOn && sound.exists ? "sound" : "silent",
    };
    for (const [name, shape] of Object.entries(icons))
      refill(this.#tools[name], shape, () => icon(shape));
    this.#tools.sound.disabled = !sound.exists;
    this.#tools.drawing.ariaPressed = String(showsDrawing);
    for (const name of ["undo", "redo"]) {
      const { label, keys } = this.editor.actions[name];
      this.#tools[name].title = `${label} ${state[name]?.text ?? ""} (${keys[0]})`;
      this.#tools[name].classList.toggle("idle", !state[name]);
    }
    const canFind = app.launch.is_app && obstacle.includes("--videos");
    refill(
      this.#veil,
      obstacle,
      () => obstacle && [el("p", {}, obstacle), canFind && this.findButton()],
    );
    const notes = [state.error, ...this.remarks, ...codes.warnings].filter(Boolean);
    refill(this.#notes, notes, () => notes.map((one) => note(one)));
  }

  #saving() {
    const { isSaving, failure, state } = this.editor;
    if (server.trouble) return ["bad", isSaving ? "Not saved yet" : "No answer"];
    if (isSaving) return ["busy", "Saving…"];
    if (failure) return ["bad", "Last edit not saved"];
    if (state.error) return ["bad", "Saved, but not in the tables"];
    return ["fine", state.behind ? "Saved, updating tables" : "Saved"];
  }

  findButton() {
    return button("Find the videos…", async () => {
      const path = await pickFolder("Where are the videos now?");
      if (!path) return;
      await json("videos", {}, { path });
      dispatchEvent(new Event("hashchange"));
    });
  }

  showHelp() {
    /** @param {Action} action */
    const line = ({ label, keys }) =>
      el(
        "li",
        {},
        label,
        el(
          "span",
          {},
          keys.map((key) => el("kbd", {}, key)),
        ),
      );
    const lines = Object.values(this.editor.actions)
      .filter(({ keys, label }) => keys && label)
      .map(line);
    return ask({
      title: "Mouse and keys",
      body: [this.editor.isBlind ? BLIND_STEPS : STEPS, MOUSE, el("ul.keys", {}, lines)],
    });
  }
}

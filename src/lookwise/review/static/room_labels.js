// Clicking where people look, to teach a room model.

import { arrow } from "./canvas.js";
import { counted, el, refill, toast } from "./dom.js";
import { anchorOf, called } from "./people.js";

const ABOUT =
  "Labels teach a model of your own rooms, with lookwise train room. They change no table. " +
  "A second click on the same frame moves the label.";

export class Labelling {
  #list = el(".items", { id: "labels" });

  /** @param {import("./room.js").RoomEditor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  /** @returns {Record<string, Action>} */
  actions() {
    const toggle = () => {
      const { panels, player } = this.editor;
      player.pause();
      panels.openTab(panels.tab === "Labels" ? "Check" : "Labels");
    };
    return { label: { label: "Label by clicks", keys: ["L"], run: toggle } };
  }

  panel() {
    const { panels, actions } = this.editor;
    const choose = ["personBack", "personOn"].map((name) =>
      panels.button(actions[name].label, actions[name].run),
    );
    return [el(".pairs", {}, choose), this.#list, el("p.dim", {}, ABOUT)];
  }

  get hint() {
    return this.editor.person ? `Click where ${called(this.editor.person)} looks.` : "";
  }

  /** @returns {Lane} */
  lane() {
    const stretches = () =>
      this.editor.state.labels.map(([first]) => ({ first, stop: first + 1, colour: "#fff" }));
    return { title: "labels", height: 10, stretches };
  }

  label([x, y]) {
    const { editor } = this;
    const { width, height } = editor.codes.size;
    editor.player.pause();
    if (x < 0 || y < 0 || x > width || y > height) return toast("That is outside the picture.");
    return editor.save({
      kind: "label",
      who: anchorOf(editor.head),
      person: editor.person,
      point: [x, y],
    });
  }

  paint(pen) {
    const { editor } = this;
    const { panels, people, player, state } = editor;
    if (panels.tab !== "Labels") return;
    const here = state.labels.filter(([frame]) => frame === player.frame);
    pen.strokeStyle = "#fff";
    for (const [, eye, target] of here) arrow(pen, panels.toCanvas(eye), panels.toCanvas(target));
    const line = ([frame, eye, , id]) => {
      const whose = el(
        "span.gap",
        {},
        `${called(people.nearest(frame, eye)?.person ?? "Someone")}, in this frame`,
      );
      return el(
        ".line",
        {},
        whose,
        panels.button("Remove", () => editor.save({ kind: "remove", of: id }), ".small"),
      );
    };
    const count = el("h2", {}, counted(state.labels.length, "label"));
    refill(this.#list, [here, state.labels.length], () => [count, here.map(line)]);
  }
}

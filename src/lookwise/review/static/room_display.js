// How a room recording is shown: regions, heads, cones, labels, and a lane for each person.

import { arrow, el, fill } from "./dom.js";

const COLOURS = ["#56b4e9", "#e69f00", "#00c88c", "#d683b1", "#f0e442", "#a99bf5", "#f0796b", "#8fd3c7"];
const GREYS = { none: "#8b95a5", unknown: "#667082", missing: "#4d596b" };
const CORRECTED = { colour: "#e8ebf0", text: "corrected" };
const MOST_LANES = 4;
const MOST_LISTED = 200;
const RAY_PX = 70;

export class RoomDisplay {
  people = el(".chips", { id: "people" });
  regions = el(".chips", { id: "regions" });
  #styles = new Map();
  #listed = null;

  constructor(editor) {
    this.editor = editor;
  }

  layout() {
    const lists = el(".lists", {}, el("h2", {}, "People"), this.people, el("h2", {}, "Regions"), this.regions);
    return { stage: [this.editor.canvas], side: [lists] };
  }

  /** A target keeps its colour for as long as the page is open. */
  #style(text) {
    if (!this.#styles.has(text)) {
      const coloured = [...this.#styles.keys()].filter((name) => !Object.hasOwn(GREYS, name)).length;
      const colour = Object.hasOwn(GREYS, text) ? GREYS[text] : COLOURS[coloured % COLOURS.length];
      this.#styles.set(text, { text, colour });
    }
    return this.#styles.get(text);
  }

  styleOf(person) {
    return (frame) => {
      const target = this.editor.people.targetOf(person, frame);
      return target && this.#style(target);
    };
  }

  update() {
    const { editor } = this;
    const chip = (region) => {
      const erase = el("button.quiet", { title: "Remove", onclick: () => editor.erase(region) }, "×");
      const use = region.use === "seat" && el("span.dim", {}, "seat");
      const box = el("span.chip", {}, el("bdi", {}, region.name), use, region.place !== null && erase);
      box.style.borderColor = this.#style(region.name).colour;
      return box;
    };
    const { regions, labels } = editor.state;
    fill(this.regions, regions.length ? regions.map(chip) : el("span.dim", {}, "None yet. R draws one."));
    fill(editor.facts, el("span.badge", {}, "room"), el("span.dim", { id: "labels" }, `gaze labels: ${labels.length}`));
    this.#listed = null;
  }

  lanes() {
    const { people, person, codes, state } = this.editor;
    const shown = people.longest.slice(0, MOST_LANES);
    if (person && !shown.includes(person)) shown[MOST_LANES - 1] = person;
    const lane = (name) => ({ title: `${name === person ? "▸ " : ""}${name}`, height: 20, style: this.styleOf(name) });
    const labels = () => state.labels.map(([first]) => ({ first, stop: first + 1, colour: "#fff" }));
    return [
      ...shown.map(lane),
      { title: "corrected", height: 14, style: (frame) => codes.human[people.rowsOf(person)[frame]] === 1 && CORRECTED },
      { title: "labels", height: 14, stretches: labels },
    ];
  }

  paint(pen) {
    const { editor } = this;
    const { state, people, player, outline, labelling, toCanvas } = editor;
    if (editor.showDrawing) {
      for (const { name, points } of state.regions) this.#outline(pen, points, this.#style(name).colour, name);
      for (const head of people.at(player.frame)) this.#head(pen, head);
    }
    pen.strokeStyle = "#fff";
    for (const [frame, eye, target] of state.labels) {
      if (frame === player.frame) arrow(pen, toCanvas(...eye), toCanvas(...target));
    }
    if (outline?.length) this.#outline(pen, outline, "#ffffff");
    for (const corner of outline ?? []) pen.strokeRect(...toCanvas(...corner).map((at) => at - 2), 4, 4);
    editor.canvas.classList.toggle("pointing", Boolean(outline) || labelling);
    this.#listPeople();
    const { first, stop } = editor.target();
    editor.hint.textContent =
      outline ? "Drag a rectangle, or click each corner and press Enter. Esc cancels."
      : labelling ? `Click where person ${editor.person} looks. ↑ and ↓ choose another. L ends.`
      : editor.person ? `T corrects the target of person ${editor.person} in frames ${first} to ${stop - 1}.`
      : "Nobody was found.";
  }

  #listPeople() {
    const { editor } = this;
    if (this.#listed === editor.person) return;
    this.#listed = editor.person;
    const chip = (name) =>
      el(name === editor.person ? "button.quiet.primary" : "button.quiet", { onclick: () => editor.act(() => editor.show(name)) }, name);
    fill(this.people, editor.people.longest.slice(0, MOST_LISTED).map(chip));
  }

  #outline(pen, points, colour, name) {
    const corners = points.map((point) => this.editor.toCanvas(...point));
    pen.beginPath();
    for (const corner of corners) pen.lineTo(...corner);
    pen.closePath();
    [pen.strokeStyle, pen.fillStyle] = [colour, `${colour}22`];
    pen.fill();
    pen.stroke();
    if (name) this.#tag(pen, name, corners[0], colour);
  }

  #head(pen, { row, person, x, y }) {
    const { codes, toCanvas, labelling } = this.editor;
    const [at, target] = [toCanvas(x, y), codes.targets[codes.target[row]]];
    const chosen = person === this.editor.person;
    const angle = Math.atan2(codes.gaze_y[row], codes.gaze_x[row]);
    const { colour } = this.#style(target);
    // The machine's guess would pull a person's click toward it.
    if (!Number.isNaN(angle) && !labelling) {
      const half = (Math.min(codes.cone90_deg[row], 180) * Math.PI) / 180;
      [pen.strokeStyle, pen.fillStyle] = [colour, `${colour}33`];
      pen.beginPath();
      pen.moveTo(...at);
      pen.arc(...at, RAY_PX, angle - half, angle + half);
      pen.fill();
      arrow(pen, at, [at[0] + RAY_PX * Math.cos(angle), at[1] + RAY_PX * Math.sin(angle)]);
    }
    pen.strokeStyle = chosen ? "#fff" : "#9aa4b2";
    pen.beginPath();
    pen.arc(...at, chosen ? 14 : 7, 0, 2 * Math.PI);
    pen.stroke();
    this.#tag(pen, labelling ? person : `${person} → ${target}`, [at[0] - 14, at[1] - 18], chosen ? "#fff" : "#c3cad4");
  }

  #tag(pen, text, [x, y], colour) {
    pen.fillStyle = "#14171cd9";
    pen.fillRect(x, y - 18, pen.measureText(text).width + 8, 17);
    pen.fillStyle = colour;
    pen.fillText(text, x + 4, y - 9);
  }
}

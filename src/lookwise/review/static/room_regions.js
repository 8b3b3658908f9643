// Drawing, renaming, moving and reshaping a room's regions, and accepting proposed ones.

import { json } from "./api.js";
import { drag, polygon, styleOf } from "./canvas.js";
import { choice, field } from "./dialogs.js";
import { counted, el, refill, toast } from "./dom.js";

/** @type {[Region["use"], string][]} */
const USES = [
  ["target", "Something that people look at"],
  ["television", "The same, and the people shown in it are not real"],
  ["ignore", "No target, and the people in it are not real"],
  ["seat", "A seat: whoever sits here gets the name"],
];
const GRIP_PX = 8;

function encloses(points, [x, y]) {
  const crossings = points.filter(([fromX, fromY], place) => {
    const [toX, toY] = points.at(place - 1);
    return fromY > y !== toY > y && x < fromX + ((toX - fromX) * (y - fromY)) / (toY - fromY);
  });
  return crossings.length % 2 === 1;
}

const middles = (points) =>
  points.map(([x, y], place) => [
    (x + points.at(place - 1)[0]) / 2,
    (y + points.at(place - 1)[1]) / 2,
  ]);
const rounded = (points) =>
  points.map((point) => point.map((value) => Math.round(value * 10) / 10));

export class RegionEditing {
  /** @type {Point[] | null} The corners so far, while a region is being drawn. */
  #outline = null;
  /** @type {Point[] | null} The chosen region's corners, while it is being dragged. */
  #draft = null;
  /** @type {Region[]} */
  #proposed = [];
  #place = -1;
  #list = el(".items", { id: "regions" });

  /** @param {import("./room.js").RoomEditor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  get isDrawing() {
    return this.#outline !== null && this.editor.panels.tab === "Regions";
  }

  get #chosen() {
    return this.editor.state.regions[this.#place];
  }

  get hint() {
    if (this.isDrawing) return "Drag a rectangle, or click each corner and then the first again.";
    return "Drag a region to move it, or its dots to reshape it.";
  }

  /** @returns {Record<string, Action>} */
  actions() {
    const draw = () => {
      this.editor.player.pause();
      this.editor.panels.openTab("Regions");
      [this.#outline, this.#place] = [[], -1];
    };
    return { region: { label: "Draw a region", keys: ["R"], run: draw } };
  }

  panel() {
    const { editor } = this;
    const file = el("input", { type: "file", accept: ".json", hidden: true });
    file.onchange = () =>
      editor.act(() =>
        this.#propose(file.files[0]).finally(() => Object.assign(file, { value: "" })),
      );
    const title = "A file from lookwise regions, or from LabelMe";
    const load = el("button", { title, onclick: () => file.click() }, "Load proposals…");
    return [el(".pairs", {}, editor.panels.buttonOf("region"), load, file), this.#list];
  }

  cancel() {
    [this.#outline, this.#place] = [null, -1];
  }

  async #propose(file) {
    const labelme = await file
      .text()
      .then(JSON.parse)
      .catch(() => null);
    if (!labelme?.shapes)
      throw new Error(
        `${file.name} holds no regions. Choose a file from lookwise regions or LabelMe.`,
      );
    this.#proposed = await json(
      "proposals",
      { name: this.editor.clip.name },
      { labelme: { ...labelme, imageData: null } },
    );
    toast(`${counted(this.#proposed.length, "region")} proposed. Accept those that are right.`);
  }

  press(event) {
    const { panels, state } = this.editor;
    const point = panels.toPicture(event);
    const isAt = ([x, y]) => Math.hypot(x - point[0], y - point[1]) * panels.scale < GRIP_PX;
    if (this.isDrawing) {
      const closes =
        this.#outline.length > 2 && [this.#outline[0], this.#outline.at(-1)].some(isAt);
      return closes ? this.editor.act(() => this.finish()) : this.#drawFrom(event, point);
    }
    const points = this.#chosen?.points ?? [];
    const [corner, side] = [points, middles(points)].map((some) => some.findIndex(isAt));
    if (corner >= 0) return this.#reshape(event, (to) => points.with(corner, to));
    if (side >= 0) return this.#reshape(event, (to) => points.toSpliced(side, 0, to));
    if (!encloses(points, point))
      this.#place = state.regions.findLastIndex((one) => encloses(one.points, point));
    const moved = this.#chosen?.points;
    if (moved)
      this.#reshape(event, ([toX, toY]) =>
        moved.map(([x, y]) => [x + toX - point[0], y + toY - point[1]]),
      );
    this.editor.draw();
  }

  /** Call `move` with the pointer's place in the picture, once it has left its press. */
  #follow(press, move, drop) {
    const { editor } = this;
    let hasMoved = false;
    const moved = (event) => {
      hasMoved ||=
        Math.hypot(event.offsetX - press.offsetX, event.offsetY - press.offsetY) > GRIP_PX / 2;
      if (hasMoved) move(editor.panels.toPicture(event));
      editor.draw();
    };
    drag(editor.panels.canvas, press, moved, () => hasMoved && editor.act(drop));
  }

  #reshape(press, pointsFor) {
    const [region, { seen }] = [this.#chosen, this.editor.state];
    const move = (to) => {
      this.#draft = pointsFor(to);
    };
    const forget = () => {
      this.#draft = null;
    };
    this.#follow(press, move, () =>
      this.editor
        .save(this.#change(region, { points: rounded(this.#draft) }), seen)
        .finally(forget),
    );
  }

  /** @param {Region} region */
  #change({ name, use, points, place }, changes) {
    return { kind: "region", name, use, points, replaces: { place, name }, ...changes };
  }

  /** A click adds a corner, and a drag draws a whole rectangle. */
  #drawFrom(press, [x, y]) {
    const rectangle = ([toX, toY]) => {
      this.#outline = [
        [x, y],
        [toX, y],
        [toX, toY],
        [x, toY],
      ];
    };
    if (this.#outline.push([x, y]) === 1) this.#follow(press, rectangle, () => this.finish());
    this.editor.draw();
  }

  #fields({ name = "", use = "target" } = {}) {
    return [
      field("Name", "name", { required: true, value: name }),
      choice("It is", "use", USES, use),
    ];
  }

  async finish() {
    if (this.#outline.length < 3) return toast("A region needs three corners or more.");
    const question = { title: "Name the region", body: this.#fields(), action: "Save" };
    await this.editor.askToSave(question, (fields) => ({
      kind: "region",
      ...fields,
      points: rounded(this.#outline),
    }));
    this.#outline = null;
  }

  #rename(region) {
    const question = {
      title: `Rename “${region.name}”`,
      body: this.#fields(region),
      action: "Save",
    };
    return this.editor.askToSave(question, (fields) => this.#change(region, fields));
  }

  async #erase({ name, place, corrections }) {
    const edit = { kind: "erase", place, name, with_corrections: corrections > 0 };
    const body = `Corrected or accepted looks point to it (${corrections}). They will count no longer.`;
    const question = { title: `Delete “${name}”?`, body, action: "Delete", isFinal: true };
    if (
      !(await (corrections ? this.editor.askToSave(question, () => edit) : this.editor.save(edit)))
    )
      return;
    this.#place = -1;
    toast("The region is deleted. Undo brings it back.");
  }

  async #settle(proposal, isAccepted) {
    const question = {
      title: "Accept this region",
      body: this.#fields(proposal),
      action: "Accept",
    };
    const editFor = (fields) => ({ kind: "region", ...fields, points: proposal.points });
    if (isAccepted && !(await this.editor.askToSave(question, editFor))) return;
    this.#proposed = this.#proposed.filter((one) => one !== proposal);
  }

  paint(pen) {
    const { panels, state } = this.editor;
    const isOpen = panels.tab === "Regions";
    const corners = (region) =>
      ((region === this.#chosen && this.#draft) || region.points).map(panels.toCanvas);
    const dots = (points, size) => {
      pen.fillStyle = "#fff";
      for (const [x, y] of points) pen.fillRect(x - size / 2, y - size / 2, size, size);
    };
    for (const region of state.regions) {
      const isTarget = region.use === "target" || region.use === "television";
      if (isTarget) polygon(pen, corners(region), styleOf(region.name).colour, region.name);
      else if (isOpen)
        polygon(pen, corners(region), styleOf("none").colour, `${region.name} (${region.use})`);
    }
    if (!isOpen) return;
    if (this.#chosen) {
      dots(corners(this.#chosen), 8);
      dots(middles(corners(this.#chosen)), 4);
    }
    pen.setLineDash([6, 4]);
    for (const one of this.#proposed) polygon(pen, corners(one), "#ffffff", `${one.name}?`);
    if (this.#outline?.length) polygon(pen, this.#outline.map(panels.toCanvas), "#ffffff");
    pen.setLineDash([]);
    dots((this.#outline ?? []).map(panels.toCanvas), 6);
    refill(this.#list, [state.regions, this.#place, this.#proposed], () => this.#lines());
  }

  #lines() {
    const { panels, state } = this.editor;
    const small = (label, run) => panels.button(label, run, ".small");
    const line = (region) => {
      const choose = () => {
        this.#place = region.place;
      };
      const name = panels.button(
        [region.name, region.use !== "target" && el("span.dim", {}, region.use)],
        choose,
        ".item",
      );
      name.ariaCurrent = region === this.#chosen ? "true" : null;
      return el(
        ".line",
        {},
        name,
        small("Rename…", () => this.#rename(region)),
        small("Delete", () => this.#erase(region)),
      );
    };
    const proposal = (one) =>
      el(
        ".line",
        {},
        el("i.gap", {}, `${one.name}?`),
        small("Accept…", () => this.#settle(one, true)),
        small("Dismiss", () => this.#settle(one, false)),
      );
    const lines = [...this.#proposed.map(proposal), ...state.regions.map(line)];
    return lines.length ? lines : el("p.dim", {}, "None yet. Draw the things that people look at.");
  }
}

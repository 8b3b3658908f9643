// Regions, names, targets and gaze labels of a room recording.

import { ask, el, field, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { People } from "./people.js";
import { RoomDisplay } from "./room_display.js";

const USES = {
  target: "A target",
  television: "A target that shows people who are not real",
  ignore: "No target, and its people are not real",
  seat: "A seat: whoever sits here gets the name",
};
const DRAG_PX = 8;
const PICK_PX = 40;

function choice(label, name, options) {
  const select = el("select", { name }, options.map(([value, text]) => el("option", { value }, text)));
  return el("label", {}, label, select);
}

export class RoomEditor extends Editor {
  display = new RoomDisplay(this);
  /** The chosen person's name or number. */
  person = null;
  /** The corners so far, while a region is being drawn. */
  outline = null;
  labelling = false;

  take(codes, state) {
    if (codes !== this.codes) {
      const head = this.people?.headOf(this.person, this.player.frame);
      this.people = new People(codes);
      const same = head && this.people.nearest(head.frame, [head.x, head.y])?.person;
      this.person = same || (codes.people.includes(this.person) ? this.person : this.people.longest[0]);
    }
    Object.assign(this, { codes, state });
    this.display.update();
  }

  layout() {
    this.canvas.onpointerdown = (event) => this.#pointerDown(event);
    return this.display.layout();
  }

  lanes = () => this.display.lanes();
  marks = () => ({ overview: this.display.styleOf(this.person), target: this.person && this.target() });
  paint = (pen, scale) => this.display.paint(pen, scale);

  /** Give the frames that a corrected target would be for. */
  target() {
    const { frame } = this.player;
    return this.selected ?? { first: frame, stop: this.people.endOfLook(this.person, frame) };
  }

  keys() {
    const people = [
      ["choose a person", { "↑": () => this.#choose(-1), "↓": () => this.#choose(1) }],
      ["name, or merge", { N: () => this.#name() }],
      ["correct target", { T: () => this.#correct() }],
      ["label by clicks", { L: () => this.#toggleLabelling() }],
      ...this.editingKeys(),
    ];
    const regions = [
      ["draw a region", { R: () => this.#beginRegion() }],
      ["close its outline", { Enter: () => this.outline?.length > 2 && this.#saveRegion() }],
    ];
    const watch = [...this.watchingKeys(), ["next recording", { "⇧N": () => this.toNextRecording() }]];
    return { People: people, Regions: regions, Watch: watch };
  }

  cancel() {
    this.outline = this.selection = null;
    this.labelling = false;
  }

  async #edit(edit, done) {
    await this.save(edit);
    if (done) toast(done);
  }

  save(edit) {
    return super.save(edit, "room-edit");
  }

  erase({ place, name }) {
    return this.act(() => this.#edit({ kind: "erase", place, name }, "The region is removed. Z brings it back."));
  }

  /** Choose a person, and show them if they are not in this frame. */
  async show(person) {
    this.person = person;
    if (!this.people.headOf(person, this.player.frame)) await this.player.go(this.people.firstHead(person)?.frame ?? 0);
  }

  #choose(step) {
    const here = this.people.at(this.player.frame).map((head) => head.person);
    this.person = here.at((here.indexOf(this.person) + step) % here.length) ?? this.person;
  }

  /** Edits name a place and a time, never a track, so that they outlast a rerun. */
  #anchor(head = this.people.headOf(this.person, this.player.frame)) {
    this.player.pause();
    if (!head) throw new Error("Choose a person who is seen in this frame.");
    return { frame: head.frame, x: head.x, y: head.y };
  }

  #pointerDown(event) {
    const start = this.toPicture(event);
    if (this.outline) return this.#drawFrom(event, start);
    this.act(() => {
      if (this.labelling) return this.#label(start);
      const head = this.people.nearest(this.player.frame, start);
      const [x, y] = head ? this.toCanvas(head.x, head.y) : [];
      if (Math.hypot(x - event.offsetX, y - event.offsetY) < PICK_PX) this.person = head.person;
    });
  }

  #beginRegion() {
    this.player.pause();
    this.labelling = false;
    this.outline = [];
  }

  /** A click adds a corner, and a drag draws a whole rectangle. */
  #drawFrom(down, [x, y]) {
    const first = this.outline.length === 0;
    let dragged = false;
    this.outline.push([x, y]);
    this.draw();
    this.canvas.setPointerCapture(down.pointerId);
    this.canvas.onpointermove = (move) => {
      dragged ||= first && Math.hypot(move.offsetX - down.offsetX, move.offsetY - down.offsetY) > DRAG_PX;
      const [toX, toY] = this.toPicture(move);
      if (dragged && this.outline) this.outline = [[x, y], [toX, y], [toX, toY], [x, toY]];
      this.draw();
    };
    this.canvas.onlostpointercapture = () => {
      this.canvas.onpointermove = null;
      if (dragged && this.outline) this.act(() => this.#saveRegion());
    };
  }

  async #saveRegion() {
    const body = [field("Name", "name", { required: true }), choice("It is", "use", Object.entries(USES))];
    const answer = await ask("Name the region", body, "Save");
    const points = this.outline.map((point) => point.map((value) => Math.round(value * 10) / 10));
    if (answer) await this.#edit({ kind: "region", ...answer, points });
    this.outline = null;
  }

  async #name() {
    const who = this.#anchor();
    const known = this.codes.people.filter((name) => !/^\d+$/.test(name));
    const input = field("Name", "name", { required: true });
    input.lastChild.setAttribute("list", "names");
    const body = [
      el("p", {}, "Tracks with the same name are merged. The name “ignore” leaves this one out."),
      input,
      el("datalist", { id: "names" }, known.map((value) => el("option", { value }))),
    ];
    const answer = await ask(`Name person ${this.person}`, body, "Save");
    if (answer) await this.#edit({ kind: "name", who, name: answer.name }, "The name shows in a moment.");
  }

  async #correct() {
    const who = this.#anchor();
    const { first, stop } = this.target();
    const regions = new Set(this.state.regions.filter((one) => one.use === "target").map((one) => one.name));
    const others = this.people.at(who.frame).filter((head) => head.person !== this.person);
    const targets = [
      ...[...regions].map((name) => [name, name]),
      ...others.map((head) => [this.#anchor(head), `person ${head.person}`]),
      ...this.codes.fixed_targets.map((name) => [name, name]),
    ];
    const body = choice(`In frames ${first} to ${stop - 1}`, "place", targets.map(([, text], place) => [place, text]));
    const answer = await ask(`What does person ${this.person} look at?`, body, "Save");
    if (!answer) return;
    const [target] = targets[answer.place];
    await this.#edit({ kind: "target", who, first, stop, target }, "The target shows in a moment.");
    this.selection = null;
  }

  #toggleLabelling() {
    this.player.pause();
    this.outline = null;
    this.labelling = !this.labelling;
  }

  #label(point) {
    return this.#edit({ kind: "label", who: this.#anchor(), person: this.person, point });
  }
}

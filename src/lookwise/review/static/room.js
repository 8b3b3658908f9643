// Checking a room recording: who looks at what. Its people, regions and labels each have a tab.

import { json } from "./api.js";
import { arrow, ring, styleOf, tag } from "./canvas.js";
import { Checking } from "./checking.js";
import { choice } from "./dialogs.js";
import { clock, el, refill } from "./dom.js";
import { Editor, holds } from "./editor.js";
import { anchorOf, called, labelOf, People } from "./people.js";
import { Labelling } from "./room_labels.js";
import { PeopleEditing } from "./room_people.js";
import { RegionEditing } from "./room_regions.js";
import { askExclusion } from "./visit.js";

const CHECKED = { colour: "#e8ebf0", text: "checked" };
const HANDS_OF = "'s hands";
const NO_VIDEO = "The video is not found, so skeletons are shown. Give its folder as --videos.";
const MOST_LANES = 3;
const PICK_PX = 40;
const RAY_PX = 70;

export class RoomEditor extends Editor {
  route = "room-edit";
  /** @type {People} */
  people;
  /** The chosen person's name or number. */
  person = "";
  #targets = el(".targets");
  #editing = new PeopleEditing(this);
  #regions = new RegionEditing(this);
  #labelling = new Labelling(this);
  #checking = new Checking(this, {
    doubts: () => this.#doubts(),
    around: () => this.people.around(this.person, this.player.frame),
    unchecked: (stretch) => this.people.unchecked(this.person, stretch),
    accept: (looks) => this.#accept(looks),
    opened: ({ person }) => {
      if (this.codes.people.includes(person)) this.person = person;
    },
  });

  overview = (frame) => this.#styleOf(this.person, frame);

  take(codes, state) {
    if (codes !== this.codes) {
      const head = this.people?.firstHead(this.person, this.player.frame);
      this.people = new People(codes);
      const same = head && this.people.nearest(head.frame, [head.x, head.y])?.person;
      this.person =
        same || (codes.people.includes(this.person) ? this.person : this.people.longest[0]);
    }
    const isResized = this.codes && JSON.stringify(codes.size) !== JSON.stringify(this.codes.size);
    super.take(codes, state);
    if (isResized) this.player.refresh();
  }

  async begin() {
    await this.#checking.begin();
    if (!(await json("video", { name: this.clip.name })).is_found)
      this.panels.remarks.push(NO_VIDEO);
  }

  #doubts() {
    const doubts = this.codes.doubts.map(([first, stop, person]) => ({ first, stop, person }));
    return doubts.filter((doubt) => this.people.unchecked(doubt.person, doubt).length);
  }

  /** The chosen person's head in this frame. */
  get head() {
    return this.people.headOf(this.person, this.player.frame);
  }

  /** A correction holds to the end of the stretch or look, and never over a later one. */
  target() {
    const { people, person, stretch } = this;
    const { frame } = this.player;
    if (this.selected || !person) return this.selected;
    const look = people.around(person, frame);
    if (!holds(stretch, frame)) return { first: frame, stop: look.stop };
    let stop = Math.min(look.stop, stretch.stop);
    while (stop < stretch.stop && !people.isChecked(person, stop)) stop++;
    return { first: frame, stop };
  }

  ownActions() {
    const checking = this.#checking.actions({ next: "D", replay: "W" });
    const enter = () =>
      this.#regions.isDrawing ? this.#regions.finish() : this.#checking.accept();
    return {
      ...checking,
      accept: { ...checking.accept, run: enter },
      correct: { label: "Correct the target", keys: ["T"], run: () => this.#askTarget() },
      personBack: { label: "Previous person", keys: ["↑"], run: () => this.#choose(-1) },
      personOn: { label: "Next person", keys: ["↓"], run: () => this.#choose(1) },
      exclude: { label: "Exclusion…", keys: ["X"], run: () => askExclusion(this) },
      ...this.#editing.actions(),
      ...this.#regions.actions(),
      ...this.#labelling.actions(),
    };
  }

  layout() {
    const { panels } = this;
    panels.canvas.onpointerdown = (event) => event.button === 0 && this.#press(event);
    const tabs = {
      Check: [this.#targets, this.#checking.buttons(), panels.buttonOf("exclude")],
      People: this.#editing.panel(),
      Regions: this.#regions.panel(),
      Labels: this.#labelling.panel(),
    };
    return { tabs };
  }

  cancel() {
    if (this.panels.tab === "Labels") this.panels.openTab("Check");
    if (!this.selection) this.stretch = null;
    this.#regions.cancel();
    super.cancel();
  }

  /** Choose a person, and show them if they are not in this frame. */
  async show(person) {
    this.person = person;
    this.stretch = null;
    if (!this.head) await this.player.go(this.people.firstHead(person)?.frame ?? 0);
  }

  #choose(step) {
    const here = this.people.at(this.player.frame).map((head) => head.person);
    return here.length && this.show(here.at((here.indexOf(this.person) + step) % here.length));
  }

  #press(event) {
    const point = this.panels.toPicture(event);
    if (this.panels.tab === "Regions") return this.#regions.press(event);
    if (this.panels.tab === "Labels") return this.act(() => this.#labelling.label(point));
    const head = this.people.nearest(this.player.frame, point);
    const apart = head && Math.hypot(head.x - point[0], head.y - point[1]) * this.panels.scale;
    if (apart < PICK_PX && head.person !== this.person) this.act(() => this.show(head.person));
  }

  /** The names of what the chosen person could look at in this frame. */
  get #choices() {
    const regions = this.state.regions.filter(
      ({ use }) => use === "target" || use === "television",
    );
    const others = this.people
      .at(this.player.frame)
      .map((head) => head.person)
      .filter((one) => one !== this.person);
    const fixed = this.codes.fixed_targets.filter((target) => target !== "missing");
    return [
      ...new Set([
        ...regions.map(({ name }) => name),
        ...others,
        ...others.map((one) => one + HANDS_OF),
        ...fixed,
      ]),
    ];
  }

  /** Give a target as an edit names it: a person by their head, and all else by its name. */
  #named(target, frame) {
    const person = [target, target.slice(0, -HANDS_OF.length)].find(
      (name, hands) => this.codes.people.includes(name) && (!hands || target.endsWith(HANDS_OF)),
    );
    return person
      ? { ...anchorOf(this.people.firstHead(person, frame)), hands: person !== target }
      : target;
  }

  #correction(target) {
    const { first, stop } = this.target();
    return {
      kind: "target",
      who: anchorOf(this.head),
      first,
      stop,
      target: this.#named(target, first),
    };
  }

  async #correct(target) {
    await this.save(this.#correction(target));
    this.selection = null;
  }

  async #askTarget() {
    this.player.pause();
    const edits = this.#choices.map((target) => this.#correction(target));
    const body = choice(
      this.#targetText,
      "place",
      this.#choices.map((target, place) => [place, labelOf(target)]),
    );
    const question = { title: `What does ${called(this.person)} look at?`, body, action: "Save" };
    if (await this.askToSave(question, ({ place }) => edits[place])) this.selection = null;
  }

  #accept(looks) {
    const who = anchorOf(this.people.firstHead(this.person, looks[0].first));
    const named = looks.map((look) => ({ ...look, target: this.#named(look.target, look.first) }));
    this.selection = null;
    return this.save({ kind: "confirm", who, looks: named });
  }

  get #targetText() {
    const { first, stop } = this.target();
    const [from, to] = [first, stop].map((frame) =>
      clock(this.player.times[frame] ?? this.codes.end_ms, 1),
    );
    return `A correction holds from ${from} to ${to}`;
  }

  #styleOf(person, frame) {
    const target = this.people.targetOf(person, frame);
    return target && styleOf(target);
  }

  lanes() {
    const { people, person } = this;
    const shown = people.longest.slice(0, MOST_LANES);
    if (person && !shown.includes(person)) shown[MOST_LANES - 1] = person;
    const lane = (name) => ({
      title: `${name === person ? "▸ " : ""}${name}`,
      height: 18,
      style: (frame) => this.#styleOf(name, frame),
      grab: (frame) => {
        const selecting = this.selecting(frame);
        const click = () => {
          this.person = name;
          this.draw();
        };
        return { ...selecting, click, drop: (span) => [click(), selecting.drop(span, 0)] };
      },
    });
    const checked = {
      title: "checked",
      height: 10,
      style: (frame) => people.isChecked(person, frame) && CHECKED,
    };
    return [...shown.map(lane), this.panels.tab === "Labels" ? this.#labelling.lane() : checked];
  }

  paint(pen) {
    const { panels, people, person, player } = this;
    if (this.showsDrawing || panels.tab === "Regions") this.#regions.paint(pen);
    const showsHeads = this.showsDrawing && panels.tab !== "Regions";
    for (const head of showsHeads ? people.at(player.frame) : []) this.#paintHead(pen, head);
    this.#editing.paint(pen);
    this.#labelling.paint(pen);
    this.#checking.show(people.checked);
    const [choices, now] = [this.#choices, people.targetOf(person, player.frame)];
    const chip = (target) => {
      const element = panels.button(labelOf(target), () => this.#correct(target), ".code");
      element.style.setProperty(
        "--look",
        styleOf(target.endsWith(HANDS_OF) ? "hands" : target).colour,
      );
      return Object.assign(element, { ariaPressed: String(target === now) });
    };
    refill(this.#targets, [person, choices, now], () =>
      person
        ? [el("h2", {}, `${called(person)} looks at`), el(".codes", {}, choices.map(chip))]
        : "Nobody was found.",
    );
    panels.canvas.classList.toggle("pointing", this.#regions.isDrawing || panels.tab === "Labels");
    const hints = {
      Regions: this.#regions.hint,
      Labels: this.#labelling.hint,
      People: "Click a head to choose a person.",
    };
    panels.hint.textContent = hints[panels.tab] ?? (person ? this.#targetText : "");
  }

  #paintHead(pen, { row, person, x, y }) {
    const { codes, panels } = this;
    const [at, target] = [panels.toCanvas([x, y]), codes.targets[codes.target[row]]];
    const angle = Math.atan2(codes.gaze_y[row], codes.gaze_x[row]);
    const { colour } = styleOf(target ?? "none");
    // The machine's guess would pull a labeller's click toward it.
    const showsGaze = target && panels.tab === "Check";
    if (showsGaze && !Number.isNaN(angle)) {
      const half = (Math.min(codes.cone90_deg[row], 180) * Math.PI) / 180;
      [pen.strokeStyle, pen.fillStyle] = [colour, `${colour}33`];
      pen.beginPath();
      pen.moveTo(...at);
      pen.arc(...at, RAY_PX, angle - half, angle + half);
      pen.fill();
      arrow(pen, at, [at[0] + RAY_PX * Math.cos(angle), at[1] + RAY_PX * Math.sin(angle)]);
    }
    const isChosen = person === this.person;
    if (isChosen) ring(pen, at, 16, "#fff");
    tag(
      pen,
      showsGaze ? `${person} → ${target}` : person,
      [at[0] - 14, at[1] - 20],
      isChosen ? "#fff" : "#c3cad4",
    );
  }
}

// Renaming, merging, splitting, ignoring and restoring the people of a room.

import { tag } from "./canvas.js";
import { choice, field } from "./dialogs.js";
import { clock, el, refill, toast } from "./dom.js";
import { anchorOf, called } from "./people.js";

const MOST_LISTED = 200;

export class PeopleEditing {
  #list = el(".items", { id: "people" });

  /** @param {import("./room.js").RoomEditor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  /** @returns {Record<string, Action>} */
  actions() {
    return {
      rename: { label: "Rename…", keys: ["N"], run: () => this.#rename() },
      merge: { label: "Merge…", run: () => this.#merge() },
      split: { label: "Split here…", run: () => this.#split() },
      ignore: { label: "Ignore", run: () => this.#ignore() },
    };
  }

  panel() {
    const buttons = Object.keys(this.actions()).map((name) => this.editor.panels.buttonOf(name));
    return [el(".pairs", {}, buttons), this.#list];
  }

  get #who() {
    const { people, person, player } = this.editor;
    return anchorOf(people.firstHead(person, player.frame));
  }

  #rename() {
    const [{ person }, who] = [this.editor, this.#who];
    const body = field("Name", "name", {
      required: true,
      value: called(person) === person ? person : "",
    });
    const question = { title: `Rename ${called(person)}`, body, action: "Rename" };
    return this.editor.askToSave(question, ({ name }) => ({ kind: "rename", who, name }));
  }

  #merge() {
    const [{ person, people }, who] = [this.editor, this.#who];
    const others = people.longest
      .filter((one) => one !== person && people.firstHead(one))
      .slice(0, MOST_LISTED);
    if (!others.length) return toast("There is nobody else to merge with.");
    const body = [
      "Merge two people who are one, as when someone leaves and comes back.",
      choice(
        `${called(person)} is the same as`,
        "into",
        others.map((one) => [one, called(one)]),
      ),
    ];
    const editFor = ({ into }) => ({ kind: "merge", who, into: anchorOf(people.firstHead(into)) });
    return this.editor.askToSave(
      { title: `Merge ${called(person)}`, body, action: "Merge" },
      editFor,
    );
  }

  #split() {
    const { person, player, head } = this.editor;
    const who = anchorOf(head);
    const body = [
      `From ${clock(player.times[who.frame], 1)} on, ${called(person)} is someone else.`,
      field("That person’s name, if you know it", "name"),
    ];
    const question = { title: `Split ${called(person)} here`, body, action: "Split" };
    return this.editor.askToSave(question, ({ name }) => ({ kind: "split", who, name }));
  }

  async #ignore() {
    const { person } = this.editor;
    await this.editor.save({ kind: "ignore", who: this.#who });
    toast(`${called(person)} is left out of the tables. Restore, in the list, brings them back.`);
  }

  paint(pen) {
    const { editor } = this;
    const { panels, people, person, state, player } = editor;
    if (panels.tab !== "People") return;
    for (const { frame, x, y } of state.ignored) {
      if (frame === player.frame) tag(pen, "ignored", panels.toCanvas([x, y]), "#9aa4b2");
    }
    const item = (name) => {
      const row = panels.button(called(name), () => editor.show(name), ".item");
      return Object.assign(row, { ariaCurrent: name === person ? "true" : null });
    };
    const ignored = ({ id, name, frame }) => {
      const label =
        name === "ignore" ? `Someone at ${clock(player.times[frame], 1)}` : called(name);
      const restore = panels.button(
        "Restore",
        () => editor.save({ kind: "remove", of: id }),
        ".small",
      );
      return el(
        ".line",
        {},
        panels.button(`${label} (ignored)`, () => player.go(frame), ".item.dim"),
        restore,
      );
    };
    const listed = people.longest.slice(0, MOST_LISTED);
    refill(this.#list, [listed, person, state.ignored], () => [
      listed.map(item),
      state.ignored.map(ignored),
    ]);
  }
}

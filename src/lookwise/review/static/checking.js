// Going through a recording's doubtful stretches, for a screen and a room alike.

import { clipNamed, link, toNextRecording, visitOf } from "./app.js";
import { badge, el, meter, percent, refill, toast } from "./dom.js";
import { holds } from "./editor.js";

const overlap = (a, b) => Math.min(a.stop, b.stop) - Math.max(a.first, b.first);

/**
 * @typedef {object} Checked What an editor tells its `Checking`.
 * @property {() => Doubt[]} doubts Those that are still to check, the most doubtful first.
 * @property {() => Stretch} around The look at the playhead.
 * @property {(stretch: Stretch) => Stretch[]} unchecked The machine's looks in a stretch.
 * @property {(looks: any[]) => Promise<unknown>} accept
 * @property {(doubt: Doubt) => void} [opened]
 */

export class Checking {
  /** @type {Doubt[]} */
  #visited = [];
  #acceptLabel = el("span");

  /**
   * @param {import("./editor.js").Editor} editor
   * @param {Checked} checked
   */
  constructor(editor, checked) {
    this.editor = editor;
    this.checked = checked;
  }

  /** @returns {Record<string, Action>} */
  actions({ next, replay }) {
    const { editor } = this;
    return {
      accept: { label: "Accept and go on", keys: ["Enter"], run: () => this.accept() },
      previous: { label: "Back", keys: ["P"], run: () => this.#previous() },
      replay: { label: "Replay", keys: [replay], run: () => editor.replay(this.inHand) },
      next: { label: "Skip", keys: [next], run: () => this.#next() },
      nextRecording: {
        label: "Next recording",
        keys: ["Shift+N"],
        run: () => toNextRecording(editor.clip.name),
      },
    };
  }

  buttons() {
    const { panels } = this.editor;
    const accept = panels.buttonOf("accept", ".primary");
    accept.firstChild.replaceWith(this.#acceptLabel);
    return [
      accept,
      el(
        ".buttons",
        {},
        ["previous", "replay", "next"].map((name) => panels.buttonOf(name)),
      ),
    ];
  }

  begin() {
    this.#open(this.checked.doubts()[0]);
    return this.editor.player.go(this.editor.stretch?.first ?? 0);
  }

  /** The frames that Enter accepts. */
  get inHand() {
    const { selected, stretch, player } = this.editor;
    return selected ?? (holds(stretch, player.frame) ? stretch : this.checked.around());
  }

  /** Nothing is accepted unseen: what has not been on screen is played instead. */
  async accept() {
    const { editor, inHand } = this;
    const looks = this.checked.unchecked(inHand);
    if (looks.length && !editor.player.hasShown(inHand)) {
      if (editor.player.playing) return toast("Watch it to its end, and then accept it.");
      return editor.replay(inHand);
    }
    const goesOn = !editor.selected;
    if (looks.length) await this.checked.accept(looks);
    if (goesOn) await this.#next();
  }

  #open(doubt) {
    if (doubt) this.#visited.push(doubt);
    this.editor.stretch = doubt ?? null;
    this.editor.selection = null;
    if (doubt) this.checked.opened?.(doubt);
    return doubt;
  }

  #next() {
    const doubts = this.checked.doubts();
    const covers = (doubt) => (other) =>
      other.person === doubt.person && overlap(doubt, other) > (doubt.stop - doubt.first) / 2;
    const doubt = this.#open(doubts.find((one) => !this.#visited.some(covers(one))));
    if (doubt) return this.editor.replay(doubt);
    this.#visited = [];
    const skipped = doubts.length ? " Skip returns to those that you passed over." : "";
    toast(`That was the last doubtful stretch.${skipped}`);
  }

  #previous() {
    if (this.#visited.length > 1 && this.editor.stretch) this.#visited.pop();
    const doubt = this.#open(this.#visited.pop());
    return doubt
      ? this.editor.replay(doubt)
      : toast("You have not been to a doubtful stretch yet.");
  }

  /** Show the verdict, the visit's clips and how much is checked. */
  show(checked) {
    const { clip, state, panels, player } = this.editor;
    const isDone = checked >= clip.goal || Boolean(state.excluded);
    this.#acceptLabel.textContent = player.hasShown(this.inHand)
      ? "Accept and go on"
      : "Watch this stretch";
    refill(panels.facts, [percent(checked), state.excluded, isDone], () => {
      const visit = visitOf(clip.name);
      const verdict = visit.verdict && Object.assign(badge(visit.verdict), { title: visit.why });
      const excluded =
        state.excluded && Object.assign(badge("excluded"), { title: state.excluded });
      const next = panels.button(
        "Next recording",
        this.editor.actions.nextRecording.run,
        isDone ? ".primary" : "",
      );
      const progress = el("span.dim", { id: "checked" }, `${percent(checked)} checked`);
      return [
        excluded || verdict,
        meter(checked / clip.goal),
        Object.assign(progress, { title: `The goal is ${percent(clip.goal)}` }),
        next,
      ];
    });
  }

  /** Give links to the other clips of the visit. */
  clipLinks() {
    const { clips } = visitOf(this.editor.clip.name);
    const chip = (name) =>
      el(
        "a.chip",
        { href: link({ name }), ariaCurrent: name === this.editor.clip.name ? "page" : null },
        clipNamed(name).clip,
      );
    return clips.length > 1 && el(".chips", {}, clips.map(chip));
  }
}

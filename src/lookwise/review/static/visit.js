// What is said of a whole visit: whose face it is, its mirroring, and its exclusion.

import { json } from "./api.js";
import { faceBox } from "./closeup.js";
import { field, tick } from "./dialogs.js";
import { el, refill, toast } from "./dom.js";

const REASONS = ["fussy", "asleep", "parent interfered", "someone else in view", "bad picture"];
const inside = ([x, y, width, height], [pointX, pointY]) =>
  x <= pointX && pointX <= x + width && y <= pointY && pointY <= y + height;

/**
 * Exclude a recording and its visit, or take it back in.
 * @param {import("./editor.js").Editor} editor
 */
export function askExclusion(editor) {
  const { excluded, clips = 1 } = editor.state;
  if (excluded) {
    const question = {
      title: "Include it again?",
      body: `It was excluded as “${excluded}”.`,
      action: "Include",
    };
    return editor.askToSave(question, () => ({ kind: "excluded", reason: "" }));
  }
  const body = [
    "Its codes are kept. Its trials are marked as excluded, with your reason, in the tables and the report.",
    field("Reason", "reason", { required: true, pattern: ".*\\S.*", maxLength: 300 }, REASONS),
    clips > 1 && tick(`Only this clip, and not all ${clips} of the visit`, "only"),
  ];
  const title = `Exclude this ${clips > 1 ? "visit" : "recording"}?`;
  const editFor = ({ reason, only }) => ({ kind: "excluded", reason, whole_visit: !only });
  return editor.askToSave({ title, body, action: "Exclude" }, editFor);
}

export class VisitMarking {
  /** @type {{frame: number, boxes: Box[]} | null} The faces on offer, while one is picked. */
  picking = null;
  #panel = el(".settings");

  /** @param {import("./screen.js").ScreenEditor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  /** @returns {Record<string, Action>} */
  actions() {
    return {
      face: { label: "Pick the face", keys: ["F"], run: () => this.#offerFaces() },
      mirror: { label: "Mirroring…", keys: ["M"], run: () => this.#askMirrored() },
      exclude: { label: "Exclusion…", keys: ["X"], run: () => askExclusion(this.editor) },
    };
  }

  panel() {
    const { editor } = this;
    const { canvas, toPicture } = editor.panels;
    canvas.onclick = (event) => this.picking && editor.act(() => this.#pick(toPicture(event)));
    return this.#panel;
  }

  /** Outline the faces on offer, and say whether there are any. */
  paint(pen) {
    const { panels, player, state, codes } = this.editor;
    const facts = {
      face: state.picked_by ? `picked by ${state.picked_by}` : "chosen by lookwise",
      mirror: `mirrored: ${codes.sides.mirrored}`,
      exclude: state.excluded ? `excluded: ${state.excluded}` : "included",
    };
    const line = ([name, fact]) => [panels.buttonOf(name), el("span.dim", { title: fact }, fact)];
    refill(this.#panel, facts, () => Object.entries(facts).map(line));
    if (this.picking?.frame !== player.frame) this.picking = null;
    pen.strokeStyle = "#fff";
    for (const [x, y, width, height] of this.picking?.boxes ?? []) {
      pen.strokeRect(...panels.toCanvas([x, y]), width * panels.scale, height * panels.scale);
    }
    panels.canvas.classList.toggle("pointing", Boolean(this.picking));
    return Boolean(this.picking);
  }

  async #offerFaces() {
    const { player, clip } = this.editor;
    player.pause();
    const { frame } = player;
    const boxes = await json("faces", { name: clip.name, frame });
    if (boxes.length) this.picking = { frame, boxes };
    toast(
      boxes.length
        ? "Click the participant’s face."
        : "No face was found in this frame. Try another.",
    );
  }

  async #pick([x, y]) {
    const { editor } = this;
    const { frame, boxes } = this.picking;
    const box = boxes.find((one) => inside(one, [x, y]));
    if (!box) return toast("Click inside one of the boxes, or press Esc.");
    this.picking = null;
    const edit = { kind: "face", frame, x, y };
    const { clips, codings_in_visit: codings } = editor.state;
    const isFollowed = inside(faceBox(editor.codes, frame), [
      box[0] + box[2] / 2,
      box[1] + box[3] / 2,
    ]);
    if (isFollowed || (clips === 1 && !codings)) return editor.save(edit);
    const body = [
      `lookwise will follow this face${clips > 1 ? ` in all ${clips} clips of the visit` : ""}.`,
      codings > 0 &&
        "The looks that were checked while it followed another face are set aside. Undo brings them back.",
      codings > 0 && tick("Keep the corrected looks: they were already about this face", "keep"),
      clips > 1 && tick("Only this clip was wrong", "only"),
    ];
    const editFor = ({ keep, only }) => ({
      ...edit,
      keep_corrections: Boolean(keep),
      whole_visit: !only,
    });
    return editor.askToSave({ title: "Follow this face?", body, action: "Follow it" }, editFor);
  }

  #askMirrored() {
    const { editor } = this;
    if (editor.state.turning) return toast("Wait until the last change is done.");
    const mirrored = !editor.mirrored;
    const { clips, looks } = editor.state;
    const sided = looks.filter(([target]) => target === "left" || target === "right").length;
    const body = [
      `In a mirrored picture, writing reads backwards. This swaps the machine’s left and right${clips > 1 ? `, in all ${clips} clips of the visit` : ""}.`,
      sided > 0 &&
        `Looks with a side that people have coded or accepted here: ${sided}. They keep pointing to ` +
          "the same edge of the picture, so their left and right swap too.",
      "Undo takes it back.",
    ];
    const action = `Mark as ${mirrored ? "mirrored" : "not mirrored"}`;
    return editor.askToSave({ title: `${action}?`, body, action }, () => ({
      kind: "mirrored",
      mirrored,
    }));
  }
}

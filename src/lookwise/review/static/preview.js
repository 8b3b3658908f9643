// A frame of the study's videos, on which to click the face or drag a crop.

import { request } from "./api.js";
import { drag, penOf, ring } from "./canvas.js";
import { button, clamp, el, fill, refill } from "./dom.js";

const ABOUT =
  "lookwise follows the youngest face. If the participant is someone else, click their face. To " +
  "search only a part of the picture, such as a tile of a call, drag around it. Both hold for " +
  "every video in the folder.";
const LEAST_CROP_PX = 32;

export class Preview {
  #canvas = el("canvas.preview");
  #about = el("p.dim");
  #clear = el("span.buttons");
  /** @type {ImageBitmap | null} */
  #picture = null;
  #place = { video: 0, ms: 1000 };

  /** `answers` gets the `face` and the `crop`. */
  constructor({ path, videos }, answers, onChange) {
    this.path = path;
    this.answers = answers;
    this.onChange = onChange;
    const other =
      videos > 1 &&
      button(
        "Another video",
        () => this.#load({ video: this.#place.video + 1, ms: 1000 }),
        ".small",
      );
    const later = button("10 s later", () => this.#load({ ms: this.#place.ms + 10_000 }), ".small");
    this.element = el(
      "section.card",
      {},
      this.#canvas,
      el(".buttons", {}, later, other, this.#clear),
      this.#about,
    );
    this.#canvas.onpointerdown = (event) =>
      event.button === 0 && this.#takesClicks && this.#press(event);
    new ResizeObserver(() => this.draw()).observe(this.#canvas);
    this.#load({}).catch((error) => fill(this.#about, error.message));
  }

  get #takesClicks() {
    return this.#picture && this.answers.kind === "screen";
  }

  async #load(changes) {
    Object.assign(this.#place, changes);
    const response = await request("preview", { path: this.path, ...this.#place });
    this.#picture = await createImageBitmap(await response.blob());
    this.#canvas.style.aspectRatio = `${this.#picture.width} / ${this.#picture.height}`;
    this.draw();
  }

  /** The picture's scale and corner in the canvas. */
  get #fit() {
    const [{ clientWidth, clientHeight }, { width, height }] = [this.#canvas, this.#picture];
    const scale = Math.min(clientWidth / width, clientHeight / height);
    return {
      scale,
      left: (clientWidth - width * scale) / 2,
      top: (clientHeight - height * scale) / 2,
    };
  }

  #press(press) {
    const [{ scale, left, top }, { width, height }] = [this.#fit, this.#picture];
    const at = ({ offsetX, offsetY }) =>
      [clamp((offsetX - left) / scale, 0, width), clamp((offsetY - top) / scale, 0, height)].map(
        Math.round,
      );
    const [x, y] = at(press);
    let isCrop = false;
    const move = (event) => {
      const [toX, toY] = at(event);
      const crop = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
      if (Math.min(crop[2], crop[3]) < LEAST_CROP_PX) return;
      isCrop = true;
      this.answers.crop = crop;
      this.draw();
    };
    drag(this.#canvas, press, move, () => {
      this.answers.face = isCrop ? undefined : [x, y];
      this.onChange();
    });
  }

  draw() {
    const { pen } = penOf(this.#canvas);
    if (!this.#picture) return;
    const { scale, left, top } = this.#fit;
    const { face, crop } = this.#takesClicks ? this.answers : { face: null, crop: null };
    pen.translate(left, top);
    pen.scale(scale, scale);
    pen.globalAlpha = crop ? 0.3 : 1;
    pen.drawImage(this.#picture, 0, 0);
    pen.globalAlpha = 1;
    const [x, y, width, height] = crop ?? [];
    if (crop) pen.drawImage(this.#picture, x, y, width, height, x, y, width, height);
    pen.lineWidth = 3 / scale;
    if (face) ring(pen, face, 14 / scale, "#fff");
    this.#about.textContent = this.#takesClicks ? ABOUT : "";
    const clear = (name) =>
      button(
        `Clear the ${name}`,
        () => this.onChange(Object.assign(this.answers, { [name]: undefined })),
        ".small",
      );
    refill(this.#clear, [Boolean(face), Boolean(crop)], () => [
      face && clear("face"),
      crop && clear("crop"),
    ]);
  }
}

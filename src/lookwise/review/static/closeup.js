// An enlarged face, with the look of this frame beneath it.

import { penOf, styleOf } from "./canvas.js";
import { el, fill } from "./dom.js";

const FACE_MARGIN = 1.25;

export class Closeup {
  #canvas = el("canvas.face");
  #look = el(".look", { id: "look" });
  element = el(".closeup", {}, this.#canvas, this.#look);
  /** @type {{x: number, y: number, size: number} | null} */
  #crop = null;

  /**
   * It holds still until the face has moved, so that the eyes' own motion stands out.
   * @param {ImageBitmap | null} picture
   * @param {number[]} box The face's x, y, width and height, which are NaN where none was found.
   */
  showFace(picture, [left, top, wide, tall]) {
    const face = { x: left + wide / 2, y: top + tall * 0.3, size: wide * FACE_MARGIN };
    const strayed = (part) => Math.abs(face[part] - this.#crop[part]) > 0.1 * this.#crop.size;
    if (!Number.isNaN(face.x) && (!this.#crop || ["x", "y", "size"].some(strayed)))
      this.#crop = face;
    const { pen, width, height } = penOf(this.#canvas);
    if (!picture) return;
    const { x, y, size } = this.#crop ?? {
      x: picture.width / 2,
      y: picture.height / 2,
      size: picture.width / 2,
    };
    const scale = Math.min(width / size, height / (0.45 * size));
    pen.imageSmoothingQuality = "high";
    pen.drawImage(
      picture,
      width / 2 - x * scale,
      height * 0.45 - y * scale,
      picture.width * scale,
      picture.height * scale,
    );
  }

  /** `absent` stands for a frame with no look. */
  showLook(look, detail, absent) {
    const name = look === "left" || look === "right" ? `participant’s ${look}` : look;
    fill(this.#look, el("b", {}, name ?? absent), look && el("span", {}, detail));
    this.#look.style.setProperty("--look", styleOf(look ?? "none").colour);
  }
}

/**
 * @param {Codes} codes
 * @returns {Box}
 */
export const faceBox = (codes, frame) => [
  codes.face_x[frame],
  codes.face_y[frame],
  codes.face_w[frame],
  codes.face_h[frame],
];

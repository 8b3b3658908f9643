// A timeline that zooms. Its lanes say what each frame or stretch looks like, and what a drag does.

import { drag, penOf } from "./canvas.js";
import { clamp, clock, el } from "./dom.js";

const LEFT = 76;
const RIGHT = 12;
const OVERVIEW = { top: 4, height: 7 };
const RULER = 32;
const GAP = 2;
const GRIP_PX = 6;
const SHORTEST_MS = 400;
const FIRST_MS = 20_000;
const LONGEST_WAVE_MS = 600_000;
const TALL_WINDOW_PX = 760;
const TICKS_MS = [50, 100, 250, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 3e5, 6e5, 18e5, 36e5];
const [INK, DIM, WELL] = ["#e8ebf0", "#9aa4b2", "#1d222a"];

/** Give the frames between two edges, and at least one. */
export const between = (a, b) => ({
  first: Math.min(a, b),
  stop: Math.max(a, b) + Number(a === b),
});

export class Timeline {
  /** @type {HTMLCanvasElement} */
  canvas = el("canvas.timeline");
  start = 0;
  span = 1;
  isDragging = false;
  /** @type {(Lane & {top: number})[]} */
  #lanes = [];
  /** @type {{overview?: Lane["style"], stretch?: Stretch, target?: Stretch, chosen?: boolean}} */
  #marks = {};
  /** @type {{lane: Lane & {top: number}, span: Stretch} | null} */
  #dragged = null;

  /**
   * @param {import("./player.js").Player} player
   * @param {(frame: number) => Grab} selecting What a drag with Shift does.
   */
  constructor(player, endMs, selecting) {
    this.player = player;
    this.endMs = endMs;
    this.selecting = selecting;
    this.length = Math.min(endMs, FIRST_MS);
    this.canvas.onpointerdown = (event) => event.button === 0 && this.#press(event);
    this.canvas.onpointermove = (event) => {
      if (!this.isDragging) this.canvas.style.cursor = this.#grabAt(event)?.cursor ?? "";
    };
    this.canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  zoom(factor, about = this.player.times[this.player.frame]) {
    const length = clamp(this.length * factor, Math.min(SHORTEST_MS, this.endMs), this.endMs);
    this.start = about - ((about - this.start) * length) / this.length;
    this.length = length;
    this.#draw();
  }

  /** Bring the playhead into view. */
  follow() {
    const now = this.player.times[this.player.frame];
    const place = (now - this.start) / this.length;
    if (!this.isDragging && (place < 0.03 || place > 0.9)) this.start = now - 0.3 * this.length;
  }

  /**
   * `marks` has the `overview` style, the `stretch` in hand, the `target` of the next code, and
   * whether that was `chosen` by hand.
   * @param {Lane[]} lanes
   */
  show(lanes, marks) {
    const scale = innerHeight > TALL_WINDOW_PX ? 1.4 : 1;
    let top = RULER;
    this.#lanes = lanes.map((lane) => {
      const placed = { ...lane, top, height: Math.round(lane.height * scale) };
      top += placed.height + GAP;
      return placed;
    });
    this.#marks = marks;
    this.canvas.style.height = `${top + 4}px`;
    this.#draw();
  }

  #draw() {
    const { pen, width, height } = penOf(this.canvas);
    this.span = width - LEFT - RIGHT;
    this.start = clamp(this.start, 0, this.endMs - this.length);
    pen.fillStyle = DIM;
    for (const lane of this.#lanes)
      pen.fillText(lane.title, 12, lane.top + lane.height / 2, LEFT - 16);
    pen.translate(LEFT, 0);
    pen.rect(-1, 0, this.span + 2, height);
    pen.clip();
    this.#overview(pen, this.#marks.overview);
    this.#ruler(pen);
    const frames = this.#columns(this.start, this.length);
    for (const lane of this.#lanes) this.#lane(pen, lane, frames);
    this.#overlay(pen, height - RULER - GAP - 4);
  }

  #x = (frame) =>
    (((this.player.times[frame] ?? this.endMs) - this.start) / this.length) * this.span;

  #columns(start, length) {
    const timeOf = (x) => start + ((x + 0.5) / this.span) * length;
    return Array.from({ length: this.span }, (_, x) => this.player.frameAt(timeOf(x)));
  }

  #band(pen, styles, top, height) {
    for (let from = 0, to = 1; from < styles.length; from = to++) {
      while (to < styles.length && styles[to] === styles[from]) to++;
      if (styles[from]) this.#block(pen, styles[from], from, to, top, height);
    }
  }

  #block(pen, { colour, text = "", ink = "#10131a" }, from, to, top, height) {
    pen.fillStyle = colour;
    pen.fillRect(from, top, Math.max(to - from, 1), height);
    const left = Math.max(from, 0);
    if (!text || height < 14 || to - left < 24 || pen.measureText(text).width + 8 > to - left)
      return;
    pen.fillStyle = ink;
    pen.fillText(text, left + 5, top + height / 2 + 1);
  }

  #overview(pen, style) {
    const { top, height } = OVERVIEW;
    this.#block(pen, { colour: WELL }, 0, this.span, top, height);
    pen.globalAlpha = 0.6;
    this.#band(pen, this.#columns(0, this.endMs).map(style), top, height);
    pen.globalAlpha = 1;
    pen.strokeStyle = DIM;
    const scale = this.span / this.endMs;
    pen.strokeRect(this.start * scale, top - 1.5, Math.max(this.length * scale, 2), height + 3);
  }

  #ruler(pen) {
    const step = TICKS_MS.find((ms) => (ms / this.length) * this.span >= 70) ?? TICKS_MS.at(-1);
    pen.fillStyle = DIM;
    for (let ms = Math.ceil(this.start / step) * step; ms < this.start + this.length; ms += step) {
      const x = Math.round(((ms - this.start) / this.length) * this.span);
      pen.fillRect(x, RULER - 7, 1, 5);
      pen.fillText(clock(ms, step < 1000 ? 2 : 0), x + 4, RULER - 9);
    }
  }

  /** @param {Lane & {top: number}} lane */
  #lane(pen, lane, frames) {
    const { top, height, style, stretches, level, wave } = lane;
    this.#block(pen, { colour: WELL }, 0, this.span, top, height);
    for (let x = 0; level && x < frames.length; x++) {
      pen.fillStyle = "#f0796b99";
      pen.fillRect(x, top + height, 1, -level(frames[x]) * height);
    }
    if (style) this.#band(pen, frames.map(style), top, height);
    for (const stretch of stretches?.() ?? []) {
      const [from, to] = [this.#x(stretch.first), this.#x(stretch.stop)];
      if (to > 0 && from < this.span) this.#block(pen, stretch, from, to - 1, top, height);
    }
    if (wave) this.#wave(pen, wave, top + height / 2, height);
  }

  #wave(pen, wave, middle, height) {
    pen.fillStyle = "#7f93b0";
    if (this.length > LONGEST_WAVE_MS) return pen.fillText("Zoom in to see the sound.", 5, middle);
    const step = this.length / this.span;
    for (let x = 0; x < this.span; x++) {
      const ms = this.start + x * step;
      const size = Math.max(wave(ms, ms + step) * height, 1);
      pen.fillRect(x, middle - size / 2, 1, size);
    }
  }

  #overlay(pen, height) {
    const { stretch, target, chosen } = this.#marks;
    const box = ({ first, stop }, top, tall) => {
      const [from, to] = [first, stop].map((edge) => clamp(this.#x(edge), -5, this.span + 5));
      return [from, top, to - from, tall];
    };
    if (stretch) {
      pen.fillStyle = "#14171c80";
      pen.fillRect(0, RULER, Math.max(this.#x(stretch.first), 0), height);
      pen.fillRect(
        this.#x(stretch.stop),
        RULER,
        Math.max(this.span - this.#x(stretch.stop), 0),
        height,
      );
    }
    [pen.strokeStyle, pen.fillStyle] = [INK, "#ffffff38"];
    if (this.#dragged) {
      const { span, lane } = this.#dragged;
      pen.fillRect(...box(span, lane.top, lane.height));
      pen.strokeRect(...box(span, lane.top, lane.height));
    } else if (target) {
      if (chosen) pen.fillRect(...box(target, RULER, height));
      else pen.setLineDash([4, 3]);
      pen.strokeRect(...box(target, RULER - 0.5, height + 1));
    }
    const { frame } = this.player;
    pen.fillRect(...box({ first: frame, stop: frame + 1 }, RULER, height));
    pen.fillStyle = "#fff";
    pen.fillRect(this.#x(frame) - 1, RULER - 16, 2, height + 19);
  }

  #timeAt = ({ offsetX }) => this.start + clamp((offsetX - LEFT) / this.span, 0, 1) * this.length;
  #laneAt = ({ offsetY }) => this.#lanes.findLast((lane) => lane.top <= offsetY);

  /** Give the border between two frames that is nearest to the pointer. */
  #edgeAt(event) {
    const frame = this.player.frameAt(this.#timeAt(event));
    return frame + Number(event.offsetX - LEFT > (this.#x(frame) + this.#x(frame + 1)) / 2);
  }

  #grabAt(event) {
    const frame = this.player.frameAt(this.#timeAt(event));
    if (event.shiftKey && this.#laneAt(event)) return this.selecting(frame);
    const isNear = (edge) => Math.abs(this.#x(edge) + LEFT - event.offsetX) < GRIP_PX;
    return this.#laneAt(event)?.grab?.(frame, isNear);
  }

  #press(press) {
    const isWhole = press.offsetY < OVERVIEW.top + OVERVIEW.height + 4;
    const [grab, lane] = [this.#grabAt(press), this.#laneAt(press)];
    let edge = 0;
    const move = (event) => {
      if (grab && (this.#dragged || Math.abs(event.offsetX - press.offsetX) > 3)) {
        edge = this.#edgeAt(event);
        this.#dragged = { lane, span: grab.span(edge) };
      }
      const wholeMs = ((event.offsetX - LEFT) / this.span) * this.endMs;
      this.player.scrub(this.player.frameAt(isWhole ? wholeMs : this.#timeAt(event)));
    };
    this.isDragging = !isWhole;
    move(press);
    drag(this.canvas, press, move, (isDropped) => {
      const dragged = this.#dragged;
      [this.isDragging, this.#dragged] = [false, null];
      if (isDropped && dragged) grab.drop(dragged.span, edge);
      else if (isDropped) grab?.click?.();
      this.#draw();
    });
  }

  #wheel(event) {
    event.preventDefault();
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.start += ((event.deltaX || event.deltaY) * this.length) / this.span;
      this.#draw();
    } else {
      this.zoom(Math.exp(event.deltaY / 400), this.#timeAt(event));
    }
  }
}

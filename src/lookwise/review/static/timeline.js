// A timeline that zooms. Its lanes say what each frame or stretch looks like.

import { clamp, clock, el, penOf } from "./dom.js";

const LEFT = 84;
const RIGHT = 12;
const OVERVIEW = { top: 6, height: 10 };
const RULER = 40;
const GAP = 3;
const SHORTEST_MS = 400;
const FIRST_MS = 20_000;
const TICKS_MS = [50, 100, 250, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 3e5, 6e5, 18e5, 36e5];
const [INK, DIM, WELL] = ["#e8ebf0", "#9aa4b2", "#1d222a"];

/**
 * A lane has a `title`, a `height`, and one of:
 * `style(frame)`, which gives `{colour, text}` or nothing; `level(frame)`, from 0 to 1;
 * `stretches()`, which gives `{first, stop, colour, text}` for each.
 */
export class Timeline {
  canvas = el("canvas.timeline");
  start = 0;

  constructor(player, endMs, onSelect) {
    Object.assign(this, { player, endMs, onSelect, length: Math.min(endMs, FIRST_MS) });
    this.canvas.onpointerdown = (event) => this.#press(event);
    this.canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  zoom(factor, about = this.player.times[this.player.frame]) {
    const length = clamp(this.length * factor, Math.min(SHORTEST_MS, this.endMs), this.endMs);
    this.start = about - ((about - this.start) * length) / this.length;
    this.length = length;
    this.draw();
  }

  /** Bring the playhead into view. */
  follow() {
    const now = this.player.times[this.player.frame];
    const place = (now - this.start) / this.length;
    if (!this.dragging && (place < 0.03 || place > 0.9)) this.start = now - 0.3 * this.length;
  }

  /** `marks` has the `overview` style, the `stretch` in hand, and the `target` of the next key. */
  draw(lanes = this.lanes, marks = this.marks) {
    Object.assign(this, { lanes, marks });
    this.canvas.style.height = `${lanes.reduce((sum, lane) => sum + lane.height + GAP, RULER + 6)}px`;
    const { pen, width, height } = penOf(this.canvas);
    this.span = width - LEFT - RIGHT;
    this.start = clamp(this.start, 0, this.endMs - this.length);
    let top = RULER;
    pen.fillStyle = DIM;
    pen.fillText("whole", 12, OVERVIEW.top + 5);
    const tops = lanes.map((lane) => (top += lane.height + GAP) - lane.height - GAP);
    lanes.forEach((lane, n) => pen.fillText(lane.title, 12, tops[n] + lane.height / 2, LEFT - 16));
    pen.translate(LEFT, 0);
    pen.rect(-1, 0, this.span + 2, height);
    pen.clip();
    this.#overview(pen, marks.overview);
    this.#ruler(pen);
    const frames = this.#columns(this.start, this.length);
    lanes.forEach((lane, n) => this.#lane(pen, lane, tops[n], frames));
    this.#marks(pen, marks, top - GAP - RULER);
  }

  #x = (frame) => (((this.player.times[frame] ?? this.endMs) - this.start) / this.length) * this.span;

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

  #block(pen, { colour, text, ink = "#10131a" }, from, to, top, height) {
    pen.fillStyle = colour;
    pen.fillRect(from, top, Math.max(to - from, 1), height);
    from = Math.max(from, 0);
    if (!text || height < 14 || to - from < 24 || pen.measureText(text).width + 8 > to - from) return;
    pen.fillStyle = ink;
    pen.fillText(text, from + 4, top + height / 2 + 1);
  }

  #overview(pen, style) {
    const { top, height } = OVERVIEW;
    pen.globalAlpha = 0.6;
    this.#band(pen, this.#columns(0, this.endMs).map(style), top, height);
    pen.globalAlpha = 1;
    pen.strokeStyle = INK;
    const scale = this.span / this.endMs;
    pen.strokeRect(this.start * scale, top - 2.5, Math.max(this.length * scale, 2), height + 5);
  }

  #ruler(pen) {
    const step = TICKS_MS.find((ms) => (ms / this.length) * this.span >= 70) ?? TICKS_MS.at(-1);
    pen.fillStyle = DIM;
    for (let ms = Math.ceil(this.start / step) * step; ms < this.start + this.length; ms += step) {
      const x = Math.round(((ms - this.start) / this.length) * this.span);
      pen.fillRect(x, RULER - 14, 1, 12);
      pen.fillText(clock(ms, step < 1000 ? 2 : 0), x + 4, RULER - 9);
    }
  }

  #lane(pen, lane, top, frames) {
    pen.fillStyle = WELL;
    pen.fillRect(0, top, this.span, lane.height);
    if (lane.style) this.#band(pen, frames.map(lane.style), top, lane.height);
    for (const stretch of lane.stretches?.() ?? []) {
      const [from, to] = [this.#x(stretch.first), this.#x(stretch.stop)];
      if (to > 0 && from < this.span) this.#block(pen, stretch, from, to - 1, top, lane.height);
    }
    for (let x = 0; lane.level && x < frames.length; x++) {
      const level = lane.level(frames[x]);
      pen.fillStyle = level < 0.8 ? "#f0796b" : "#4d596b";
      pen.fillRect(x, top + lane.height, 1, -level * lane.height);
    }
  }

  #marks(pen, { stretch, target }, height) {
    if (stretch) {
      const [from, to] = [this.#x(stretch.first), this.#x(stretch.stop)];
      pen.fillStyle = "#14171c80";
      pen.fillRect(0, RULER, Math.max(from, 0), height);
      pen.fillRect(to, RULER, Math.max(this.span - to, 0), height);
    }
    if (target) {
      const [from, to] = [this.#x(target.first), this.#x(target.stop)];
      pen.strokeStyle = INK;
      pen.setLineDash([4, 3]);
      pen.strokeRect(Math.max(from, -5), RULER - 0.5, Math.min(to, this.span + 5) - Math.max(from, -5), height + 1);
    }
    const [from, to] = [this.#x(this.player.frame), this.#x(this.player.frame + 1)];
    pen.fillStyle = "#ffffff40";
    pen.fillRect(from, RULER, to - from, height);
    pen.fillStyle = "#fff";
    pen.fillRect(from - 1, RULER - 18, 2, height + 22);
  }

  #press(event) {
    const whole = event.offsetY < OVERVIEW.top + OVERVIEW.height + 4;
    const frameAt = ({ offsetX }) => {
      const share = clamp((offsetX - LEFT) / this.span, 0, 1);
      return this.player.frameAt(whole ? share * this.endMs : this.start + share * this.length);
    };
    const anchor = frameAt(event);
    const drag = (move) => {
      const frame = frameAt(move);
      if (event.shiftKey) this.onSelect({ first: Math.min(anchor, frame), stop: Math.max(anchor, frame) + 1 });
      this.player.scrub(frame);
    };
    this.dragging = !whole;
    this.canvas.setPointerCapture(event.pointerId);
    this.canvas.onpointermove = drag;
    this.canvas.onlostpointercapture = () => (this.dragging = this.canvas.onpointermove = null);
    drag(event);
  }

  #wheel(event) {
    event.preventDefault();
    const perPixel = this.length / this.span;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.start += (event.deltaX || event.deltaY) * perPixel;
      this.draw();
    } else {
      this.zoom(Math.exp(event.deltaY / 400), this.start + (event.offsetX - LEFT) * perPixel);
    }
  }
}

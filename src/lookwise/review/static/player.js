// Shows frames that the server decodes. `frame` changes only together with the picture, so the
// frame on screen is always the frame being coded.

import { request } from "./api.js";
import { clamp } from "./dom.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const AHEAD = [1, 2, 3, 4, 5, 6];
const BEHIND = [-1, -2, -3];
const MOST_KEPT = 48;
const LONGEST_WAIT_MS = 500;

export class Player {
  frame = 0;
  picture = null;
  problem = "";
  playing = null;
  speed = 1;
  #kept = new Map();
  #wanted = 0;
  #scrubbing = false;

  constructor(name, times, onChange, hasVideo = true) {
    Object.assign(this, { name, times, onChange, hasVideo });
  }

  /** Give the frame that shows at a time. */
  frameAt(ms) {
    let [low, high] = [0, this.times.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.times[middle] <= ms) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  async go(frame) {
    this.playing = null;
    await this.#show(frame);
  }

  /** Follow the pointer, leaving out the places that it has passed meanwhile. */
  async scrub(frame) {
    this.playing = null;
    this.scrubbedTo = frame;
    if (this.#scrubbing) return;
    this.#scrubbing = true;
    do await this.#show((frame = this.scrubbedTo));
    while (frame !== this.scrubbedTo);
    this.#scrubbing = false;
  }

  pause() {
    this.playing = null;
    this.#wanted = this.frame;
    this.onChange();
  }

  /** Play on the frames' own times up to `stop`, and then show the frame `rest`, if one is given. */
  async play(stop = this.times.length, rest = null) {
    const run = (this.playing = {});
    let due = performance.now();
    while (this.playing === run && this.frame < stop - 1) {
      const next = Math.min(this.frame + this.#stride, stop - 1);
      const lasts = Math.min(this.times[next] - this.times[this.frame], LONGEST_WAIT_MS);
      due = Math.max(due + lasts / this.speed, performance.now() - 100);
      await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
      if (this.playing === run) await this.#show(next);
    }
    if (this.playing !== run) return;
    if (rest === null) this.pause();
    else await this.go(rest);
  }

  changeSpeed(step) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + step, 0, SPEEDS.length - 1)];
    this.onChange();
  }

  get #stride() {
    return this.playing ? Math.max(1, this.speed) : 1;
  }

  async #show(asked) {
    const frame = (this.#wanted = clamp(asked, 0, this.times.length - 1));
    const { picture, problem } = await this.#fetch(frame);
    if (frame !== this.#wanted) return;
    const direction = frame < this.frame ? -1 : 1;
    Object.assign(this, { frame, picture, problem });
    this.onChange();
    if (picture) this.#readAhead(frame, direction);
  }

  async #readAhead(frame, direction) {
    for (const step of this.playing ? AHEAD : [...AHEAD, ...BEHIND]) {
      const next = frame + step * direction * this.#stride;
      if (this.#wanted !== frame) return;
      if (next >= 0 && next < this.times.length) await this.#fetch(next);
    }
  }

  #fetch(frame) {
    const loading = this.#kept.get(frame) ?? this.#load(frame);
    this.#kept.delete(frame);
    this.#kept.set(frame, loading);
    if (this.#kept.size > MOST_KEPT) {
      const [[oldest, dropped]] = this.#kept;
      this.#kept.delete(oldest);
      dropped.then(({ picture }) => picture !== this.picture && picture?.close());
    }
    return loading;
  }

  async #load(frame) {
    if (!this.hasVideo) return { picture: null, problem: "" };
    try {
      const response = await request("frame", { name: this.name, frame });
      return { picture: await createImageBitmap(await response.blob()), problem: "" };
    } catch (error) {
      this.#kept.delete(frame);
      return { picture: null, problem: error.message };
    }
  }
}

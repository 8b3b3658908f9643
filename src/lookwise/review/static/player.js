// Shows frames that the server decodes. `frame` changes only together with the picture, so the
// frame on screen is always the frame being coded.

import { request, sleep } from "./api.js";
import { clamp } from "./dom.js";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const AHEAD = [1, 2, 3, 4, 5, 6];
const BEHIND = [-1, -2, -3];
const MOST_KEPT = 48;
const LONG_GAP_MS = 1500;
const MOST_LATE_MS = 300;
const ENOUGH_WATCHED = 0.9;

export class Player {
  frame = 0;
  /** @type {ImageBitmap | null} */
  picture = null;
  problem = "";
  /** @type {object | null} */
  playing = null;
  speed = 1;
  #watched;
  #kept = new Map();
  #wanted = 0;
  #scrubbedTo = 0;
  /** @type {Promise<void> | null} Resolves once the frame under the pointer is shown. */
  scrubbing = null;

  /**
   * @param {Float64Array} times
   * @param {import("./sound.js").Sound} sound
   */
  constructor(query, times, sound, onChange) {
    this.query = query;
    this.times = times;
    this.sound = sound;
    this.onChange = onChange;
    this.#watched = new Uint8Array(times.length);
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

  /** Whether nearly all of some frames have been on screen since the page opened. */
  hasShown({ first, stop }) {
    const count = this.#watched.subarray(first, stop).reduce((sum, one) => sum + one, 0);
    return count >= Math.floor(ENOUGH_WATCHED * (stop - first));
  }

  async go(frame) {
    this.halt();
    await this.scrubbing;
    await this.#show(frame);
  }

  /** Follow the pointer, leaving out the places that it has passed meanwhile. */
  scrub(frame) {
    this.halt();
    this.#scrubbedTo = frame;
    this.scrubbing ??= this.#catchUp();
  }

  async #catchUp() {
    for (let shown = null; shown !== this.#scrubbedTo; ) {
      shown = this.#scrubbedTo;
      await this.#show(shown);
    }
    this.scrubbing = null;
  }

  /** Drop the frames that were fetched, since the server now draws them otherwise. */
  refresh() {
    this.#kept.clear();
    return this.#show(this.frame);
  }

  halt() {
    this.playing = null;
    this.sound.stop();
  }

  pause() {
    this.halt();
    this.#wanted = this.frame;
    this.onChange();
  }

  /**
   * Play on the frames' own times up to `stop`, and then show the frame `rest`, if one is given.
   * A frame that is late is left out, so that the picture stays with the sound.
   */
  async play(stop = this.times.length, rest = null) {
    const run = {};
    this.playing = run;
    this.onChange();
    while (this.playing === run && this.frame < stop - 1) await this.#playOn(run, stop);
    if (this.playing !== run) return;
    if (rest === null) this.pause();
    else await this.go(rest);
  }

  /** Play until the clock must be set anew: after a gap, a stall, or a change of speed or sound. */
  async #playOn(run, stop) {
    const { times, speed, sound } = this;
    const [startMs, isOn, stride] = [times[this.frame], sound.isOn, this.#stride];
    const began = await sound.start(startMs, speed);
    const lateness = (frame) => performance.now() - began - (times[frame] - startMs) / speed;
    const goesOn = () => this.playing === run && speed === this.speed && isOn === sound.isOn;
    while (goesOn() && this.frame < stop - 1) {
      const from = this.frame;
      let next = Math.min(from + stride, stop - 1);
      const isGap = times[next] - times[from] > LONG_GAP_MS * stride;
      await sleep(isGap ? 500 : -lateness(next));
      if (!goesOn()) return;
      const hasStalled = lateness(next) > MOST_LATE_MS;
      while (!hasStalled && next + stride < stop && lateness(next + stride) > 0) next += stride;
      await this.#show(next);
      if (this.frame === next && this.picture) this.#watched.fill(1, from, next);
      if (isGap || hasStalled) return;
    }
  }

  changeSpeed(step) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + step, 0, SPEEDS.length - 1)];
  }

  get #stride() {
    return this.playing ? Math.max(1, this.speed) : 1;
  }

  async #show(asked) {
    const frame = clamp(asked, 0, this.times.length - 1);
    this.#wanted = frame;
    const { picture, problem } = await this.#fetch(frame);
    if (frame !== this.#wanted) return;
    const direction = frame < this.frame ? -1 : 1;
    Object.assign(this, { frame, picture, problem });
    if (picture) this.#watched[frame] = 1;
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
    try {
      const response = await request("frame", { ...this.query, frame });
      return { picture: await createImageBitmap(await response.blob()), problem: "" };
    } catch (error) {
      this.#kept.delete(frame);
      return { picture: null, problem: error.message };
    }
  }
}

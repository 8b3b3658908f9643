// A recording's sound, fetched in pieces: played from a given time, and summed up as a waveform.

import { request, sleep } from "./api.js";

const PEAK_MS = 10;
const MOST_KEPT = 6;
const LEAD_S = 0.04;
const SPEEDS_HEARD = [0.5, 1, 2];

/** @type {AudioContext | undefined} */
let output;

export class Sound {
  /** Whether any piece so far has had sound. */
  exists = false;
  /** @type {Map<number, Promise<AudioBuffer | null>>} */
  #pieces = new Map();
  /** @type {Map<number, Float32Array>} */
  #peaks = new Map();
  #loudest = 0.1;
  #loading = false;
  /** @type {AudioBufferSourceNode[] | null} */
  #sources = null;

  constructor(name, { rate, piece_ms }, isOn, onLoad) {
    this.name = name;
    this.rate = rate;
    this.pieceMs = piece_ms;
    this.isOn = isOn;
    this.onLoad = onLoad;
  }

  /** Play from a time on. Give the `performance.now()` at which that time is heard. */
  async start(ms, speed) {
    this.stop();
    if (!this.isOn || !this.exists || !SPEEDS_HEARD.includes(speed)) return performance.now();
    const sources = [];
    this.#sources = sources;
    output ??= new AudioContext();
    const first = Math.floor(ms / this.pieceMs);
    await Promise.all([this.load(first), Promise.race([output.resume(), sleep(300)])]);
    if (output.state !== "running") return performance.now();
    const zero = output.currentTime + LEAD_S - ms / 1000 / speed;
    this.#queue(first, zero, speed, sources, ms % this.pieceMs);
    this.#queue(first + 1, zero, speed, sources);
    return performance.now() + 1000 * (LEAD_S + (output.outputLatency ?? 0));
  }

  stop() {
    for (const source of this.#sources ?? []) source.stop();
    this.#sources = null;
  }

  /** `zero` is when the recording's start would be played. Two pieces are always queued. */
  async #queue(piece, zero, speed, sources, skippedMs = 0) {
    const buffer = await this.load(piece);
    if (sources !== this.#sources || !buffer) return;
    const source = new AudioBufferSourceNode(output, { buffer, playbackRate: speed });
    source.connect(output.destination);
    const due = zero + (piece * this.pieceMs + skippedMs) / 1000 / speed;
    const late = Math.max(output.currentTime - due, 0);
    source.start(due + late, skippedMs / 1000 + late * speed);
    source.onended = () =>
      sources === this.#sources && this.#queue(piece + 2, zero, speed, sources);
    sources.push(source);
  }

  load(piece) {
    if (!this.#pieces.has(piece)) this.#pieces.set(piece, this.#fetch(piece));
    const loading = this.#pieces.get(piece);
    if (this.#pieces.size > MOST_KEPT) this.#pieces.delete(this.#pieces.keys().next().value);
    return loading;
  }

  async #fetch(piece) {
    // Without the video there is no sound, and the picture already says why.
    const response = await request("sound", { name: this.name, piece }).catch(() => null);
    const samples = new Int16Array((await response?.arrayBuffer()) ?? new ArrayBuffer(0));
    const levels = new Float32Array(samples.length);
    const peaks = new Float32Array(this.pieceMs / PEAK_MS);
    const width = (this.rate * PEAK_MS) / 1000;
    for (let place = 0; place < samples.length; place++) {
      const peak = Math.floor(place / width);
      levels[place] = samples[place] / 2 ** 15;
      peaks[peak] = Math.max(peaks[peak], Math.abs(levels[place]));
    }
    this.#peaks.set(piece, peaks);
    if (!samples.length) return null;
    this.#loudest = Math.max(this.#loudest, ...peaks);
    this.exists = true;
    const buffer = new AudioBuffer({ length: levels.length, sampleRate: this.rate });
    buffer.copyToChannel(levels, 0);
    return buffer;
  }

  /** Give the loudness of a stretch, from 0 to 1. What is not yet fetched is, and is 0 till then. */
  peak(fromMs, toMs) {
    const piece = Math.floor(fromMs / this.pieceMs);
    const peaks = this.#peaks.get(piece);
    if (!peaks && !this.#loading) {
      this.#loading = true;
      this.load(piece).then(() => {
        this.#loading = false;
        this.onLoad();
      });
    }
    const [first, last] = [fromMs, toMs].map((ms) => (ms - piece * this.pieceMs) / PEAK_MS);
    return peaks ? Math.max(0, ...peaks.subarray(first, last + 1)) / this.#loudest : 0;
  }
}

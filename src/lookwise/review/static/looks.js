// Each frame's look: the stored tables, with the saved edits laid over them.

export const [MACHINE, GIVEN, ACCEPTED, CORRECTED] = [0, 1, 2, 3];
const NO_LOOK = -1;

export class Looks {
  /** The share of frames that a human has coded or accepted. */
  checked = 0;

  /**
   * @param {Codes} codes
   * @param {State} state
   * @param {Looks} [earlier] Lends the machine's looks, which an undo shows until it has decoded.
   */
  constructor(codes, state, earlier) {
    const count = codes.time_ms.length;
    this.count = count;
    this.names = [...(codes.looks ?? [])];
    this.reasons = [...(codes.reasons ?? [])];
    this.origin = JSON.stringify([count, codes.marks, codes.sides, codes.looks]);
    /** @type {Int16Array} */
    this.machine =
      earlier?.origin === this.origin ? earlier.machine : new Int16Array(count).fill(NO_LOOK);
    this.look = new Int16Array(count).fill(NO_LOOK);
    this.source = new Uint8Array(count);
    this.reason = codes.reason?.slice() ?? new Float32Array(count).fill(NO_LOOK);
    if (codes.look) this.#takeStored(codes, state.behind || state.stamp !== codes.stamp);
    // The two may have been fetched on either side of a change of mirroring.
    const isSwapped = state.mirrored !== (codes.sides?.mirrored === "yes");
    const swap = new Map(
      isSwapped
        ? [
            ["left", "right"],
            ["right", "left"],
          ]
        : [],
    );
    const placeIn = (list, text) =>
      list.includes(text) ? list.indexOf(text) : list.push(text) - 1;
    for (const [target, kind, reason, first, stop] of state.looks) {
      this.look.fill(placeIn(this.names, swap.get(target) ?? target), first, stop);
      this.source.fill(kind === "accept" ? ACCEPTED : CORRECTED, first, stop);
      this.reason.fill(placeIn(this.reasons, reason), first, stop);
    }
    let checked = 0;
    for (let frame = 0; frame < count; frame++) checked += Number(this.source[frame] !== MACHINE);
    this.checked = checked / count;
  }

  #takeStored({ look: stored, human }, isBehind) {
    const { machine, look, source } = this;
    for (let frame = 0; frame < stored.length; frame++) {
      look[frame] = stored[frame] >= 0 ? stored[frame] : NO_LOOK;
      if (human[frame] !== 1) machine[frame] = look[frame];
      else if (isBehind && machine[frame] !== NO_LOOK) look[frame] = machine[frame];
      else source[frame] = GIVEN;
    }
  }

  nameAt(frame) {
    return this.names[this.look[frame]];
  }

  reasonAt(frame) {
    return this.reasons[this.reason[frame]];
  }

  /** Give the frames of the look that holds a frame. */
  around(frame) {
    let [first, stop] = [frame, frame + 1];
    while (this.look[first - 1] === this.look[frame]) first--;
    while (this.look[stop] === this.look[frame]) stop++;
    return { first, stop };
  }

  /** Give the frame after `frame` at which a person's next code begins, or else `stop`. */
  nextCode(frame, stop) {
    const { look, source } = this;
    for (let next = frame + 1; next < stop; next++) {
      const isNew = look[next] !== look[next - 1] || source[next - 1] !== CORRECTED;
      if (source[next] === CORRECTED && isNew) return next;
    }
    return stop;
  }

  /** Give the first frame of the later look, at the change of look that is nearest to a frame. */
  boundaryNear(frame) {
    const { first, stop } = this.around(frame);
    const known = [first, stop].filter((end) => this.look[end - 1] >= 0 && this.look[end] >= 0);
    return known.sort((a, b) => Math.abs(a - frame) - Math.abs(b - frame))[0];
  }

  /** Give the machine's looks within a stretch, just as they are shown. */
  unchecked({ first, stop }) {
    const looks = [];
    for (let frame = first; frame < stop; frame++) {
      if (this.source[frame] !== MACHINE || this.look[frame] === NO_LOOK) continue;
      const [last, target, reason] = [looks.at(-1), this.nameAt(frame), this.reasonAt(frame)];
      if (last?.stop === frame && last.target === target && last.reason === reason) last.stop++;
      else looks.push({ first: frame, stop: frame + 1, target, reason });
    }
    return looks;
  }
}

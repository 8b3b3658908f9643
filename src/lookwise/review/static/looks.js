// Each frame's look: the stored tables, with the human's saved edits laid over them.

export const [MACHINE, GIVEN, ACCEPTED, CORRECTED] = [0, 1, 2, 3];
export const NO_LOOK = -1;

export class Looks {
  /** `earlier` lends the machine's own looks, which an undo shows until it has decoded again. */
  constructor(codes, state, earlier) {
    const count = codes.time_ms.length;
    const kept = earlier?.codes.sides.mirrored === codes.sides.mirrored && earlier.look.length === count;
    Object.assign(this, { codes, count, names: codes.looks, reasons: [...codes.reasons] });
    this.machine = kept ? earlier.machine : new Int8Array(count).fill(NO_LOOK);
    this.look = new Int8Array(count);
    this.source = new Uint8Array(count);
    this.reason = codes.reason.slice();
    this.#takeStored(codes, state.behind);
    // The two may have been fetched on either side of a change of mirroring.
    const swap = state.mirrored === (codes.sides.mirrored === "yes") ? {} : { left: "right", right: "left" };
    for (const [target, kind, reason, first, stop] of state.looks) {
      if (!this.reasons.includes(reason)) this.reasons.push(reason);
      this.look.fill(this.names.indexOf(swap[target] ?? target), first, stop);
      this.source.fill(kind === "accept" ? ACCEPTED : CORRECTED, first, stop);
      this.reason.fill(this.reasons.indexOf(reason), first, stop);
    }
    let checked = 0;
    for (let frame = 0; frame < count; frame++) checked += this.source[frame] !== MACHINE;
    this.checked = checked / count;
  }

  #takeStored({ look: stored, human }, behind) {
    const { machine, look, source } = this;
    for (let frame = 0; frame < stored.length; frame++) {
      look[frame] = stored[frame] >= 0 ? stored[frame] : NO_LOOK;
      if (human[frame] !== 1) machine[frame] = look[frame];
      else if (behind && machine[frame] !== NO_LOOK) look[frame] = machine[frame];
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

  /** Give the first frame of the later look, at the change of look that is nearest to a frame. */
  boundaryNear(frame) {
    const { first, stop } = this.around(frame);
    const inner = [first, stop].filter((end) => end > 0 && end < this.count);
    const known = inner.filter((end) => this.look[end - 1] !== NO_LOOK && this.look[end] !== NO_LOOK);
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

  /** Give the doubtful stretches that are still to check, the most doubtful first. */
  doubts() {
    const open = ([first, stop]) => this.source.subarray(first, stop).includes(MACHINE);
    return this.codes.doubts.filter(open).map(([first, stop]) => ({ first, stop }));
  }
}

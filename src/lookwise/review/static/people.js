// The rows of a room's gaze table, by frame and by person.

export class People {
  #rows = new Map();

  /** @param {Codes} codes */
  constructor(codes) {
    this.codes = codes;
    this.starts = new Int32Array(codes.time_ms.length + 1);
    const seen = codes.people.map(() => 0);
    codes.frame.forEach((frame, row) => {
      this.starts[frame + 1]++;
      seen[codes.person[row]]++;
    });
    for (let frame = 1; frame < this.starts.length; frame++)
      this.starts[frame] += this.starts[frame - 1];
    /** Everyone, those who are seen for longest first. */
    this.longest = [...seen.keys()]
      .sort((a, b) => seen[b] - seen[a])
      .map((place) => codes.people[place]);
    /** The share of rows that a human has coded or accepted. */
    this.checked =
      codes.human.reduce((sum, one) => sum + (one || 0), 0) / (codes.human.length || 1);
  }

  /** Give the people whose heads are seen in a frame. */
  at(frame) {
    const { codes, starts } = this;
    const rows = Array.from(
      { length: starts[frame + 1] - starts[frame] },
      (_, n) => starts[frame] + n,
    );
    return rows
      .filter((row) => !Number.isNaN(codes.head_x[row]))
      .map((row) => ({
        row,
        frame,
        person: codes.people[codes.person[row]],
        x: codes.head_x[row],
        y: codes.head_y[row],
      }));
  }

  headOf(person, frame) {
    return this.at(frame).find((head) => head.person === person);
  }

  /** Give a person's first head from a frame on, or else their first of all. */
  firstHead(person, from = 0) {
    const isSeen = (row) => row >= 0 && !Number.isNaN(this.codes.head_x[row]);
    const later = this.rowsOf(person).subarray(from).findIndex(isSeen);
    if (later >= 0) return this.headOf(person, from + later);
    return from > 0 ? this.firstHead(person) : undefined;
  }

  nearest(frame, [x, y]) {
    const apart = (head) => Math.hypot(head.x - x, head.y - y);
    return this.at(frame).sort((a, b) => apart(a) - apart(b))[0];
  }

  /** Give a person's row in each frame, or -1. */
  rowsOf(person) {
    if (!this.#rows.has(person)) {
      const { codes } = this;
      const [rows, place] = [
        new Int32Array(codes.time_ms.length).fill(-1),
        codes.people.indexOf(person),
      ];
      for (let row = 0; row < codes.person.length; row++) {
        if (codes.person[row] === place) rows[codes.frame[row]] = row;
      }
      this.#rows.set(person, rows);
    }
    return this.#rows.get(person);
  }

  targetOf(person, frame) {
    return this.codes.targets[this.codes.target[this.rowsOf(person)[frame]]];
  }

  isChecked(person, frame) {
    return this.codes.human[this.rowsOf(person)[frame]] === 1;
  }

  /** Give the frames of a person's look that holds a frame. */
  around(person, frame) {
    const [rows, { target }] = [this.rowsOf(person), this.codes];
    const isSame = (other) => Object.is(target[rows[other]], target[rows[frame]]);
    let [first, stop] = [frame, frame + 1];
    while (first > 0 && isSame(first - 1)) first--;
    while (stop < rows.length && isSame(stop)) stop++;
    return { first, stop };
  }

  /** Give the machine's looks of a person within a stretch. */
  unchecked(person, { first, stop }) {
    const looks = [];
    for (let frame = first; frame < stop; frame++) {
      const [last, target] = [looks.at(-1), this.targetOf(person, frame)];
      if (!target || this.isChecked(person, frame)) continue;
      if (last?.stop === frame && last.target === target) last.stop++;
      else looks.push({ first: frame, stop: frame + 1, target });
    }
    return looks;
  }
}

/** Edits name a place and a time, never a track, so that they outlast a rerun. */
export function anchorOf(head) {
  if (!head) throw new Error("Choose a person who is seen in this frame.");
  return { frame: head.frame, x: head.x, y: head.y };
}

const TARGET_LABELS = { hands: "own hands", none: "nothing marked", unknown: "can’t tell" };

/** Give a room's target as its button says it. */
export const labelOf = (target) =>
  Object.hasOwn(TARGET_LABELS, target) ? TARGET_LABELS[target] : called(target);

export const called = (person) => (/^\d+$/.test(person) ? `Person ${person}` : person);

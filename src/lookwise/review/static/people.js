// The rows of a room's gaze table, by frame and by person.

export class People {
  #rows = new Map();

  constructor(codes) {
    this.codes = codes;
    this.starts = new Int32Array(codes.time_ms.length + 1);
    const seen = codes.people.map(() => 0);
    codes.frame.forEach((frame, row) => {
      this.starts[frame + 1]++;
      seen[codes.person[row]]++;
    });
    for (let frame = 1; frame < this.starts.length; frame++) this.starts[frame] += this.starts[frame - 1];
    /** Everyone, those who are seen for longest first. */
    this.longest = [...seen.keys()].sort((a, b) => seen[b] - seen[a]).map((place) => codes.people[place]);
  }

  /** Give the people whose heads are seen in a frame. */
  at(frame) {
    const { codes, starts } = this;
    const rows = Array.from({ length: starts[frame + 1] - starts[frame] }, (_, n) => starts[frame] + n);
    return rows
      .filter((row) => !Number.isNaN(codes.head_x[row]))
      .map((row) => ({ row, frame, person: codes.people[codes.person[row]], x: codes.head_x[row], y: codes.head_y[row] }));
  }

  headOf(person, frame) {
    return this.at(frame).find((head) => head.person === person);
  }

  firstHead(person) {
    const frame = this.rowsOf(person).findIndex((row) => row >= 0 && !Number.isNaN(this.codes.head_x[row]));
    return frame < 0 ? undefined : this.headOf(person, frame);
  }

  nearest(frame, [x, y]) {
    const apart = (head) => Math.hypot(head.x - x, head.y - y);
    return this.at(frame).sort((a, b) => apart(a) - apart(b))[0];
  }

  /** Give a person's row in each frame, or -1. */
  rowsOf(person) {
    if (!this.#rows.has(person)) {
      const { codes } = this;
      const [rows, place] = [new Int32Array(codes.time_ms.length).fill(-1), codes.people.indexOf(person)];
      codes.person.forEach((who, row) => who === place && (rows[codes.frame[row]] = row));
      this.#rows.set(person, rows);
    }
    return this.#rows.get(person);
  }

  targetOf(person, frame) {
    return this.codes.targets[this.codes.target[this.rowsOf(person)[frame]]];
  }

  endOfLook(person, frame) {
    const [rows, { target }] = [this.rowsOf(person), this.codes];
    let stop = frame + 1;
    while (stop < rows.length && target[rows[stop]] === target[rows[frame]]) stop++;
    return stop;
  }
}

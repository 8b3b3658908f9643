"""VCode, and PrefLookTimestamp, which is VCode without the first line."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Bools, Floats
from lookwise.codes.timeline import SCREEN_LOOKS, Timeline
from lookwise.errors import InputError
from lookwise.formats.model import IGNORE, Codes, Coding, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import NOT_CODED, in_whole_ms, looks_from_spans, screen_looks
from lookwise.formats.tables import LATEST_MS, listed

_NUMBER, _GAP = r'"?(-?\d+(?:\.\d+)?)"?', r" *[,;\t] *"
_ROW = re.compile(rf'\s*{_NUMBER}{_GAP}{_NUMBER}{_GAP}"?([^\W\d][^,;\t"]*|\d(?=,\(null))"?(.*)')
_TRACKS = (
    dict.fromkeys(["trial", "trials", "trail", "trails"], "trial")
    | dict.fromkeys(["outoframe", "outoffame", "noface", "nobabyface", "none"], "missing")
    | {"end": "end", "codingactive": "codingactive"}
)
_NOT_GAZE = re.compile(
    r"fuss|talk|peek|point|look|preview|distract|instruct|(no)?sound|over_sh|sitting|.*posture"
)
_NO_FACE_MARKS = ["noface", "nobabyface", "none"]
_CANCELLED = ("x", "delete")
_COLUMN_LINE = "Time,Duration,TrackName,comment"


def recognises(head: str) -> bool:
    if re.search(r"^\W*time\W+duration\W+trackname", head, re.IGNORECASE | re.MULTILINE):
        return True
    rows = [_ROW.fullmatch(line) for line in head.strip().splitlines()[:20]]
    # Marks last no time, which tells them from a headless table of onsets and offsets.
    return bool(rows and rows[0]) and any(row and float(row[2]) == 0 for row in rows)


def recognises_preflook(head: str) -> bool:
    return head.lstrip().startswith("Tracks:") and "codingactive" in head and recognises(head)


def read(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    rows = _read_rows(path, options)
    roles = {track: options.look_of(track, _TRACKS, others=False) for track in set(rows["track"])}
    role = np.array([roles[track] for track in rows["track"]], dtype=object)
    time, duration = rows["time"].to_numpy(float), rows["duration"].to_numpy(float)
    unknown = sorted(t for t, r in roles.items() if r is None and not _NOT_GAZE.match(t.lower()))
    is_look = np.isin(role, SCREEN_LOOKS)
    masks = (role == "missing") & ~rows["track"].str.lower().isin(_NO_FACE_MARKS).to_numpy()
    masks &= (duration > 0) | ~rows["short"].to_numpy(bool)
    marks = is_look & ~masks
    if not marks.any() or (unknown and set(role[marks]) <= {"away", "missing"}):
        cause = f"it has no looks left or right. Its tracks are: {listed(sorted(roles))}"
        raise InputError(path, cause, "Say which mean what, as in --map L=left,R=right")

    ends = time[role == "end"] + 1  # the frame at the mark still belongs to the trial
    active = role == "codingactive"
    end = np.concatenate([ends, (time + duration)[marks | active]]).max()
    gaze = _hold_marks(time[marks], duration[marks], role[marks], end)
    if active.any():
        gaze = gaze.between(time[active].min(), (time + duration)[active].max())
    hidden = np.column_stack([time, time + duration])
    looks = _masked(path, gaze, hidden[masks], hidden[active], options.uncoded)
    trials, open_trial = _trials(time[role == "trial"], ends, gaze.edges[[0, -1]])
    warnings = [f"Tracks that were not read as looks: {listed(unknown)}."] * bool(unknown)
    warnings += ["Its last trial has no end mark, and is left out of its trials."] * open_trial
    return Coding(looks, trials, warnings=tuple(warnings))


def _read_rows(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Rows are known by their shape: real files lack or garble the lines above them."""
    rows = []
    # Only comments, which are not kept, hold more than ASCII.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.split("\n"), 1):
        row = _ROW.fullmatch(line)
        if row and abs(float(row[1])) < LATEST_MS and 0 <= float(row[2]) < LATEST_MS:
            comment = row[4].strip(' ,;\t"').lower()
            if comment not in _CANCELLED:
                rows.append((float(row[1]), float(row[2]), row[3].strip(), not row[4].strip()))
        elif re.match(r"\W*\d[^,;\t]*[,;\t]", line) and not _is_unused(line, options):
            cause = f'line {number} is not "time,duration,track" in ms: {listed([line])}'
            raise InputError(path, cause, "Correct or remove it")
    table = pd.DataFrame(rows, columns=["time", "duration", "track", "short"])
    return table.astype({"track": str}).sort_values("time", kind="stable")


def _is_unused(line: str, options: ReadOptions) -> bool:
    """Whether a faulty row is cancelled, or of a track that is not read."""
    _, _, track, comment, *_ = [cell.strip(' "\r') for cell in re.split("[,;\t]", line)] + [""] * 3
    role = options.look_of(track, _TRACKS, others=False)
    is_other_track = role is None and bool(_ROW.fullmatch(line) or _NOT_GAZE.match(track.lower()))
    return is_other_track or role == IGNORE or comment.lower() in _CANCELLED


def _hold_marks(time: Floats, duration: Floats, targets: Array, end: float) -> Timeline:
    """A mark holds until the next one. One with a duration of its own holds no longer."""
    following = np.append(time[1:], end)
    offsets = np.where(duration > 0, np.minimum(time + duration, following), following)
    held = np.full(2 * len(time), IGNORE, dtype=object)
    held[::2] = targets
    return Timeline.joined(np.append(np.column_stack([time, offsets]).ravel(), end), held)


def _masked(
    path: Path, gaze: Timeline, hidden: Floats, active: Floats, uncoded: str | None
) -> pd.DataFrame:
    def within(spans: Floats) -> Bools:
        begun, ended = (np.searchsorted(np.sort(s), edges[:-1], side="right") for s in spans.T)
        return np.asarray(begun > ended)

    cuts = np.concatenate([gaze.edges, hidden.ravel(), active.ravel()])
    edges = np.unique(cuts.clip(gaze.edges[0], gaze.edges[-1]))
    targets, masked = gaze.at(edges[:-1]), within(hidden)
    reasons = np.where(masked, "out of frame", np.where(targets == "missing", "no face", ""))
    targets[masked] = "missing"
    if len(active):
        idle = ~within(active)
        targets[idle], reasons = "missing", np.where(idle, NOT_CODED, reasons)
    spans = {"onset_ms": edges[:-1], "offset_ms": edges[1:], "target": targets, "reason": reasons}
    return looks_from_spans(path, pd.DataFrame(spans), uncoded)


def _trials(starts: Floats, ends: Floats, coded: Floats) -> tuple[pd.DataFrame, bool]:
    """Give the trials, and whether the last was left open."""
    starts, ends = np.unique(starts), np.unique(ends)
    if not len(starts):
        ends = ends[ends > coded[0]]
        starts = np.append(coded[0], ends)[:-1]
    stops = np.append(np.union1d(starts, ends), np.inf)
    offsets = stops[np.searchsorted(stops, starts, side="right")]
    closed = np.isfinite(offsets)
    trials = pd.DataFrame({"onset_ms": starts[closed], "offset_ms": offsets[closed]})
    trials.insert(0, "trial", [str(number + 1) for number in range(len(trials))])
    return trials, bool((starts[~closed] < coded[1]).any())


def _marks(codes: Codes) -> tuple[list[tuple[int, int, str]], int, int]:
    """Give the rows of the looks and trials, and the coding's start and end."""
    looks = in_whole_ms(screen_looks(codes.path, codes.looks, "VCode", set(SCREEN_LOOKS)))
    rows = []
    for onset, offset, target in looks[["onset_ms", "offset_ms", "target"]].to_numpy(object):
        if target != "missing":
            rows.append((onset, 0, target))
            continue
        if not rows:  # coding starts at the first gaze mark, even one that is masked
            rows.append((onset, 0, "away"))
        rows.append((onset, offset - onset, "outofframe"))
    for onset, offset in in_whole_ms(codes.trials)[["onset_ms", "offset_ms"]].to_numpy(object):
        rows += [(onset, 0, "trial"), (offset - 1, 0, "end")]
    return rows, looks["onset_ms"].min(), looks["offset_ms"].max()


def _text(rows: list[tuple[int, int, str]], tracks: list[str], comment: str) -> str:
    names = ", ".join(dict.fromkeys(tracks + [track for _, _, track in rows]))
    lines = [f"{time},{duration},{track}{comment}\n" for time, duration, track in rows]
    return f"Tracks: {names}\n{_COLUMN_LINE}\n\n{''.join(lines)}"


def write(codes: Codes, path: Path) -> None:
    rows, _, end = _marks(codes)
    last_end = max((time + 1 for time, _, track in rows if track == "end"), default=end)
    if last_end > end:  # the last look would otherwise hold until then
        rows.append((end, last_end - end, "outofframe"))
    rows = sorted({*rows, (max(end, last_end) - 1, 0, "end")})
    text = _text(rows, ["left", "right", "away", "outofframe", "end"], ",(null)")
    first_line = "Offset: 0, Movie: MoviePathHere, DataFile: (null)\n"
    path.write_text(first_line + text, encoding="utf-8", newline="\n")


def write_preflook(codes: Codes, path: Path) -> None:
    rows, start, end = _marks(codes)
    rows = [*sorted(rows), (start, end - start, "codingactive")]
    text = _text(rows, ["left", "right", "away", "codingactive", "outofframe"], "")
    path.write_text(text, encoding="utf-8", newline="\n")

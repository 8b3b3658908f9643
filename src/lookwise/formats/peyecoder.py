"""peyecoder: its long and wide CSV, and its `.vcx`."""

import plistlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.looks import frame_offsets
from lookwise.errors import MALFORMED, InputError
from lookwise.formats.model import Coding, ReadOptions, Sides
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import looks_from_spans, times_of_frames, translate
from lookwise.formats.tables import (
    HEAD_CHARACTERS,
    Columns,
    Table,
    find_header,
    listed,
    read_table,
    read_text,
)
from lookwise.formats.tracks import one_observation
from lookwise.measures.trials import EXCLUDE_REASON

LONG_HEADER: Columns = [["trial_number"], ["time"], ["time_centered"], ["response"]]
WIDE_HEADER: Columns = [["tr_num"], ["target_side"], ["crit_onset", "critonset"]]

_WORDS = {"off": "away"}  # between the pictures
_TARGET_SIDES = {"L": "left", "R": "right"}
_INVERSIONS: dict[str, Sides] = {"response": "participant", "trial order": "image"}
_FRAME_MS = 1000 / 30
_SLOT_MS = 60_000
_NO_VIDEO_TIMES = (
    "It has times within trials only. Each trial is put at a whole minute, by its number, so "
    "these times are not the video's."
)


def read_csv(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    long = find_header(read_text(path, HEAD_CHARACTERS), LONG_HEADER) is not None
    table = read_table(path, LONG_HEADER if long else WIDE_HEADER)
    table = one_observation(table, options, "sub_num")
    frames = _long_frames(table) if long else _wide_frames(table)
    if frames.empty:
        raise InputError(path, "none of its trials is coded", "Export it again")
    number = table.numbers("trial_number" if long else "tr_num")
    about = pd.DataFrame(
        {
            "number": number,
            "target_side": table.text("target_side").str.upper().map(_TARGET_SIDES).fillna(""),
            "condition": table.text("condition"),
        }
    )
    frames = frames.join(about).sort_values(["number", "time"], kind="stable")
    if (twice := frames.duplicated(["number", "time"])).any():
        cause = f"trial {frames['number'][twice].iloc[0]:g} is in it twice"
        raise InputError(path, cause, "Give each trial its own number")
    slot = _SLOT_MS * (1 + (frames["time"].max() + _FRAME_MS) // _SLOT_MS)
    onsets = ((frames["number"] - 1) * slot + frames["time"]).to_numpy(float).round(3)
    spans = frames.assign(
        onset_ms=onsets,
        offset_ms=frame_offsets(onsets).round(3),
        target=translate(path, frames["code"], options, _WORDS),
        reason=np.where(frames["code"].str.lower() == "off", "off", ""),
    )
    trials = spans.groupby("number").agg(
        offset_ms=("offset_ms", "last"),
        target_side=("target_side", "first"),
        word_onset_ms=("word", "first"),
        condition=("condition", "first"),
    )
    trials.insert(0, "onset_ms", (trials.index - 1) * slot)
    trials.insert(0, "trial", [f"{number:g}" for number in trials.index])
    inversions = set(table.text("inversion").str.casefold())
    if len(inversions) > 1:
        raise InputError(path, "its rows differ in Inversion", "Export it again in one way")
    sides = _INVERSIONS.get(inversions.pop())
    looks = looks_from_spans(path, spans)
    return Coding(looks, trials.reset_index(drop=True), sides=sides, warnings=(_NO_VIDEO_TIMES,))


def _long_frames(table: Table) -> pd.DataFrame:
    time = table.times("time")
    word = (time - table.times("time_centered")).round(2)
    return pd.DataFrame({"time": time, "word": word, "code": table.text("response")})


def _wide_frames(table: Table) -> pd.DataFrame:
    """Cells hold accuracy, and their columns the time from the word's onset."""
    times = {
        key: int(match[1])
        for key, title in table.titles.items()
        if (match := re.fullmatch(r"[Ff](-?\d{1,9})", title))
    }
    if unsigned := [
        title for title in table.titles.values() if re.fullmatch(r"[Ff][ ._]\d+", title)
    ]:
        cause = f"the column {listed(unsigned[:1])} seems to have lost its minus sign"
        raise InputError(table.path, cause, "Export it again. In R, read with check.names = FALSE")
    frame_ms = _frame_ms(list(times.values()))
    steps = {key: round(time / frame_ms) for key, time in times.items()}
    word_frames = _frame_of(table.times(table.need("crit_onset", "critonset")), frame_ms)
    rows, lines = [], []
    cells = table.cells[list(steps)].to_numpy(object)
    trials = zip(table.cells.index, table.text("target_side"), word_frames, cells, strict=True)
    for line, side, word, accuracies in trials:
        target = _TARGET_SIDES.get(side.upper(), "missing")
        other = {"left": "right", "right": "left"}.get(target, "missing")
        codes = {
            "1": target,
            "0": other,
            "0.5": "center",
            "-": "away",
            ".": "off",
            "N/A": "missing",
        }
        filled = {step: cell for step, cell in zip(steps.values(), accuracies, strict=True) if cell}
        word = max(word, -min(filled, default=0))  # early versions took the next frame
        for step, accuracy in filled.items():
            plain = accuracy.replace(",", ".").removesuffix(".0")
            rows.append(((step + word) * frame_ms, word * frame_ms, codes.get(plain, plain)))
            lines.append(line)
    return pd.DataFrame(rows, index=lines, columns=["time", "word", "code"]).round(2)


def _frame_ms(column_ms: list[int]) -> float:
    """peyecoder names a column for each frame, at a whole number of frames a second."""
    gaps = np.diff(np.unique(column_ms))
    if not len(gaps):
        return _FRAME_MS
    return 1000 / max(round(1000 / float(gaps[gaps < 1.5 * gaps.min()].mean())), 1)


def _frame_of(word_ms: Floats, frame_ms: float) -> Floats:
    """peyecoder moves the word's onset back to the start of its frame."""
    return np.asarray(np.floor((word_ms / frame_ms).round(6)))


def read_vcx(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    """Read the responses and trials alone: the rest names the child and holds birth dates."""
    try:
        subject = plistlib.loads(path.read_bytes())["Subject"]
        responses, order = list(subject["Responses"].values()), _trial_order(subject)
        if not all("Frame" in response for response in responses):
            cause = "it has iCoder's timecodes, which need not start with the video"
            raise InputError(path, cause, "Open it in peyecoder, and save or export it from there")
        rows = [
            (int(r["Frame"]), r["Trial Status"] in ("on", True), str(r["Trial"]), str(r["Type"]))
            for r in responses
        ]
    except (*MALFORMED, ExpatError) as error:
        raise InputError(path, "not a peyecoder file", "Save it again from peyecoder") from error
    events = pd.DataFrame(sorted(rows), columns=["frame", "open", "trial", "code"])
    if events.empty:
        raise InputError(path, "it holds no responses", "Check that it was coded")
    if (events["frame"] < 0).any():
        raise InputError(path, "it has a frame before the first", "Save it again from peyecoder")
    # Coding ends before the video does, so a warning about fewer frames would mean nothing.
    rate = replace(options, fps=None) if recording.frame_times else options
    onsets, _ = times_of_frames(path, events["frame"].to_numpy(), rate, recording)
    events = events.assign(onset_ms=onsets, offset_ms=np.append(onsets[1:], onsets[-1]))
    spans = events[events["open"] & (events["trial"] == events["trial"].shift(-1))]
    trials = spans.groupby("trial", sort=False).agg({"onset_ms": "min", "offset_ms": "max"})
    spans = spans.assign(target=translate(path, spans["code"], options, _WORDS))
    if "target_side" in order and options.sides != "participant":
        # The order has the child's sides, and all of a coding is in those of its responses.
        order["target_side"] = order["target_side"].map(recording.mirroring.convert)
    trials = trials.join(order).fillna(dict.fromkeys(order.select_dtypes(exclude="number"), ""))
    return Coding(looks_from_spans(path, spans), trials.reset_index())


def _trial_order(subject: dict[str, Any]) -> pd.DataFrame:
    """Describe the trials, by number. peyecoder's exports leave out those with a reason here."""
    trials: dict[str, dict[str, Any]] = {}
    frame_ms = 1000 / max(round(float(subject.get("Framerate") or 30)), 1)
    for entry in subject.get("Trial Order", []):
        row: dict[str, Any] = {
            "target_side": _TARGET_SIDES.get(entry.get("Target Side"), ""),
            "condition": str(entry.get("Condition", "")),
        }
        if word_ms := entry.get("Critical Onset"):
            frame = float(_frame_of(np.array(float(word_ms)), frame_ms))
            row["word_onset_ms"] = round(frame * frame_ms, 2)
        if str(entry.get("Used")).lower() == "no":
            row[EXCLUDE_REASON] = "not used"
        trials[str(entry["Trial Number"])] = row
    # The second prescreener's entries serve for reliability alone.
    for entry in subject.get("Pre-Screen Information", {}).get("Pre-Screen Array 0", {}).values():
        if entry["Eliminate"]:
            reason = str(entry.get("Reason") or "eliminated")
            trials.setdefault(str(entry["Trial"]), {})[EXCLUDE_REASON] = reason
    return pd.DataFrame.from_dict(trials, orient="index")

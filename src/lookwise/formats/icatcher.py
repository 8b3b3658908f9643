"""iCatcher+'s text and npz output, which number the frames and hold no times."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.errors import InputError
from lookwise.formats.model import Codes, Coding, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import (
    check_frame_count,
    coding_from_frames,
    screen_looks,
    times_of_frames,
    translate,
)
from lookwise.formats.tables import listed, read_text
from lookwise.results.archives import read_arrays

MOST_NPZ_BYTES = 100_000_000
"""When unpacked."""

_CLASSES = {-3: "none", -2: "noface", -1: "nobabyface", 0: "away", 1: "left", 2: "right"}
_REASONS = {"none": "no prediction", "noface": "no face", "nobabyface": "no child's face"}
_WORDS = dict.fromkeys(_REASONS, "missing") | {"off": "away"}
_NO_CONFIDENCE = -1.0
_ROW = re.compile(
    r'\s*"?(\d{1,9})"? *[,;\t] *"? *([A-Za-z]+) *"?'
    r'(?: *[,;\t] *"? *(-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)"?)?[\s,;]*'
)


def recognises(head: str) -> bool:
    rows = [_ROW.fullmatch(line) for line in head.strip().splitlines()[:5]]
    return any(rows[:2]) and bool(rows[-1])


def read_text_output(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if row := _ROW.fullmatch(line):
            rows.append((int(row[1]), row[2].lower(), float((row[3] or "nan").replace(",", "."))))
        elif re.match(r"\W*\d", line):
            cause = f'line {number} is not "frame, label, confidence": {listed([line])}'
            raise InputError(path, cause, "Correct or remove it")
    table = pd.DataFrame(rows, columns=["frame", "label", "confidence"])
    # --on_off writes "on" for frames with no face too. Only their confidence gives them away.
    table.loc[(table["label"] == "on") & (table["confidence"] < 0), "label"] = "noface"
    return _coding(path, table, options, recording)


def read_npz(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    remedy = "Give the file that iCatcher+ wrote with --output_format compressed"
    try:
        arrays = read_arrays(path, MOST_NPZ_BYTES)
        if "arr_0" not in arrays or arrays["arr_0"].ndim != 1:
            raise ValueError(f"it holds {listed(arrays)}, and no list of classes")
        check_frame_count(path, len(arrays["arr_0"]))
        labels = pd.Series(arrays["arr_0"].astype(float)).map(_CLASSES)
        confidence = np.asarray(arrays.get("arr_1", np.nan), dtype=float)
        table = pd.DataFrame({"frame": labels.index, "label": labels, "confidence": confidence})
    except ValueError as error:
        raise InputError(path, f"not iCatcher+'s npz ({error})", remedy) from error
    if labels.isna().any():
        raise InputError(path, "it has classes outside iCatcher+'s -3 to 2", remedy)
    return _coding(path, table, options, recording)


def _coding(
    path: Path, table: pd.DataFrame, options: ReadOptions, recording: RecordingFacts
) -> Coding:
    if table.empty:
        raise InputError(path, "it holds no frames", "Check that iCatcher+ ran to its end")
    if (table["confidence"] > 100).any():
        cause = f"it has the confidence {table['confidence'].max():g}"
        raise InputError(path, cause, "Give the file as iCatcher+ wrote it")
    time_ms, warnings = times_of_frames(path, table["frame"].to_numpy(), options, recording)
    frames = table.assign(
        time_ms=time_ms,
        look=translate(path, table["label"], options, _WORDS),
        confidence=table["confidence"].where(table["confidence"] >= 0),
        reason=table["label"].map(_REASONS).fillna("").astype(str),
    )
    return coding_from_frames(path, frames.drop(columns="label"), warnings=warnings)


def _labels(codes: Codes, allowed: set[str]) -> pd.DataFrame:
    assert codes.frames is not None
    screen_looks(codes.path, codes.looks, "this iCatcher+ format", allowed)
    frames = codes.frames.set_index("frame")
    frames = frames.reindex(range(frames.index.max() + 1))  # a row's place is its frame number
    frames = frames.fillna({"look": "missing", "reason": _REASONS["none"]})
    missing = frames["look"] == "missing"
    why = frames["reason"].map({text: word for word, text in _REASONS.items()}).fillna("noface")
    confidence = frames["confidence"].fillna(1.0).mask(missing, _NO_CONFIDENCE)
    return pd.DataFrame({"label": frames["look"].mask(missing, why), "confidence": confidence})


def write_text_output(codes: Codes, path: Path) -> None:
    table = _labels(codes, {"left", "right", "away", "missing", "on"})
    if (table["label"] == "on").any():  # as --on_off writes it
        table["label"] = table["label"].replace("away", "off")
    rows = zip(table.index, table["label"], table["confidence"], strict=True)
    text = "".join(f"{frame}, {label}, {confidence:.2f}\n" for frame, label, confidence in rows)
    path.write_text(text, encoding="utf-8", newline="\n")


def write_npz(codes: Codes, path: Path) -> None:
    table = _labels(codes, {"left", "right", "away", "missing"})
    classes = table["label"].map({word: number for number, word in _CLASSES.items()})
    with path.open("wb") as file:
        np.savez(file, classes.to_numpy(np.int64), table["confidence"].to_numpy(float))

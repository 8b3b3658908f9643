"""OpenFace's CSV, by the Lookit paper's rule: the sign of the gaze angle, and no face is away."""

from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.errors import InputError
from lookwise.formats.model import Coding, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import check_frame_count, coding_from_frames, times_of_frames, translate
from lookwise.formats.tables import Columns, Table, listed, read_table

HEADER: Columns = [["frame"], ["timestamp"], ["success"]]

_EYES = ("gaze_0_x", "gaze_1_x")
_ASSUMED_RATE = "OpenFace's times assume a constant frame rate. Give --videos for the true ones."


def read(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    kept = {"frame", "face_id", "timestamp", "success", "gaze_angle_x", *_EYES}
    table = _one_face(read_table(path, HEADER, only=kept), options)
    if table.find("gaze_angle_x"):
        sideways = table.numbers("gaze_angle_x", empty_ok=True)
    elif all(table.find(eye) for eye in _EYES):  # their sum has the angle's sign
        sideways = np.sum([table.numbers(eye, empty_ok=True) for eye in _EYES], axis=0)
    else:
        cause = f"it has no gaze columns, only {listed(table.titles.values())}"
        raise InputError(path, cause, "Run OpenFace with -gaze")
    numbers = table.numbers("frame", large=True)
    table.refuse("frame", (numbers < 1) | (numbers % 1 != 0), "is not a frame counted from 1")
    check_frame_count(path, numbers.max())
    table.refuse("frame", np.append(False, np.diff(numbers) <= 0), "is out of order or repeated")
    listed_frames = numbers.astype(int) - 1
    # With several faces, a frame without this one has no row.
    frames = np.arange(listed_frames[0], listed_frames[-1] + 1)
    seen = (table.numbers("success") != 0) & np.isfinite(sideways)
    looks = np.full(len(frames), "away", dtype=object)
    looks[listed_frames[seen] - frames[0]] = np.where(np.signbit(sideways[seen]), "left", "right")
    time_ms: Floats
    if recording.frame_times is None and options.fps is None:
        time_ms = np.interp(frames, listed_frames, table.times("timestamp", seconds=True))
        warnings: tuple[str, ...] = (_ASSUMED_RATE,)
    else:
        time_ms, warnings = times_of_frames(path, frames, options, recording)
    rows = pd.DataFrame({"frame": frames, "time_ms": time_ms, "look": looks})
    rows["reason"] = np.where(looks == "away", "no face", "")
    rows["look"] = translate(path, rows["look"], options)
    return coding_from_frames(path, rows, "image", warnings)


def _one_face(table: Table, options: ReadOptions) -> Table:
    faces = table.text("face_id")
    present = list(faces.unique())
    wanted = options.tiers if len(present) > 1 else present
    if len(wanted) != 1 or wanted[0] not in present:
        cause = f"it has these faces: {listed(present)}"
        raise InputError(table.path, cause, "Choose one with --tier")
    return table.where(faces == wanted[0])

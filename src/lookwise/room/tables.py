"""The tables of a room recording: `gaze.csv` and `looks.csv`."""

import numpy as np
import pandas as pd

from lookwise.arrays import Array, Bools, Floats, Ints
from lookwise.codes.looks import LOOK_COLUMNS, frame_offsets, looks_from_frames
from lookwise.room.gaze import Gaze
from lookwise.room.people import Bodies, Frames
from lookwise.vision.body_points import head_centroid

NOT_SEEN = "not seen"
NO_HEAD = "too few head points"
NOBODY = "nobody seen"

_DECIMALS = {"head_x": 1, "head_y": 1, "gaze_x": 4, "gaze_y": 4, "cone90_deg": 1}


def gaze_table(frames: Frames, bodies: Bodies, person: Ints, gaze: Gaze) -> pd.DataFrame:
    numbers = np.column_stack([head_centroid(bodies.keypoints), gaze.direction, gaze.cone90_deg])
    table = pd.DataFrame(numbers.astype(float), columns=list(_DECIMALS)).round(_DECIMALS)
    table.insert(0, "frame", frames.number[bodies.frame])
    table.insert(1, "time_ms", frames.time_ms[bodies.frame])
    table.insert(2, "person", person)
    table = table.assign(target="", target_p=np.nan)
    if frames.images:
        table["image"] = np.array(frames.images)[bodies.frame]
    return table


def looks_table(frames: Frames, frame: Ints, person: Ints, known: Bools) -> pd.DataFrame:
    """Say for each person when their gaze is known. The rest of the recording is `missing`."""
    time_ms = frames.time_ms
    if np.isnan(time_ms).any():
        return pd.DataFrame(columns=LOOK_COLUMNS)
    if not len(frame):
        return looks_from_frames(time_ms, "missing", reason=NOBODY, person="")
    offsets = frame_offsets(time_ms)
    if frames.unrelated:
        looks = _labels(np.where(known, "", NO_HEAD))
        spans = {"onset_ms": time_ms[frame], "offset_ms": offsets[frame].round(3)}
        rest = {"person": person.astype(str), "confidence": np.nan, "source": "model"}
        return pd.DataFrame(looks | spans | rest)[LOOK_COLUMNS]
    order = np.argsort(person, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(person[order])) + 1)
    return pd.concat(
        [
            _looks_of(str(person[rows[0]]), time_ms, offsets[-1], frame[rows], known[rows])
            for rows in groups
        ],
        ignore_index=True,
    )


def _looks_of(
    person: str, time_ms: Floats, end_ms: float, frame: Ints, known: Bools
) -> pd.DataFrame:
    # Only the frames around the track are looked at, so that many short tracks stay cheap.
    first, stop = max(frame[0] - 2, 0), min(frame[-1] + 3, len(time_ms))
    reason = np.full(stop - first, NOT_SEEN, dtype=object)
    reason[frame - first] = np.where(known, "", NO_HEAD)
    labels = _labels(reason)
    looks = looks_from_frames(time_ms[first:stop], labels["target"], reason=reason, person=person)
    looks.loc[0, "onset_ms"] = time_ms[0]
    looks.loc[len(looks) - 1, "offset_ms"] = round(end_ms, 3)
    return looks


def _labels(reason: Array) -> dict[str, Array]:
    return {"target": np.where(reason == "", "", "missing"), "reason": reason}

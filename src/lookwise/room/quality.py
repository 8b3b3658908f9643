"""A verdict on each room recording, and the stretches that a human should look at first."""

from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.doubts import MISSING_ERROR, rank_stretches
from lookwise.codes.looks import frame_offsets
from lookwise.results.records import Verdict
from lookwise.room.coding import Coded
from lookwise.room.looks import HUMAN
from lookwise.room.people import Frames
from lookwise.room.regions import MISSING, UNKNOWN

# For each measure: below the first value a human should check, below the second they should code.
_LIMITS = {
    "found": (0.9, 0.6, "someone is lost from sight for much of their time"),
    "coverage": (0.8, 0.5, "many looks could not be told"),
    "head_px": (14, 8, "the heads are small"),
    "confidence": (0.65, 0.45, "many targets are doubtful"),
}
_DOUBT_COLUMNS = ["rank", "onset_ms", "offset_ms", "expected_error_ms", "person"]


class RoomQuality(Verdict):
    """`coverage` is the share of people's time in the room with a target, `none` included."""

    found: float | None = None
    """The share of their time in which they are seen, for the person who is lost the most."""
    lost_ms: dict[str, float] = {}
    """For each person who was lost from sight while in the room, for how long."""
    head_px: float | None = None
    """The median width of a head."""


def judge(coded: Coded, frames: Frames) -> RoomQuality:
    """Measure a recording."""
    gaze, figures = coded.gaze, coded.scene.figures
    if gaze.empty:
        return RoomQuality(verdict="check", reasons=["nobody was found"])
    frame_ms = np.nan_to_num(frame_offsets(frames.time_ms) - frames.time_ms, nan=1).clip(1e-3)
    ms, is_told = frame_ms[figures.frame], ~gaze["target"].isin([MISSING, UNKNOWN]).to_numpy()
    whole, lost = (np.bincount(coded.scene.person, ms * rows) for rows in (True, ~figures.seen))
    # A passer-by who is hidden for a moment says little about the recording.
    counts = whole >= 0.1 * whole.max()
    sureness = gaze["target_p"].fillna(1).to_numpy()[is_told]
    measures: dict[str, Any] = {
        "found": round(float(1 - (lost / whole)[counts].max()), 3),
        "coverage": round(float(ms[is_told].sum() / ms.sum()), 3),
        "head_px": round(float(np.median(figures.size)), 1),
        "confidence": round(float(sureness.mean()), 3) if is_told.any() else None,
    }
    reasons, is_poor = list(coded.doubts), False
    for name, value in measures.items():
        check_below, poor_below, reason = _LIMITS[name]
        if value is not None and value < check_below:
            reasons.append(reason)
            is_poor |= value < poor_below
    lost_ms = {
        name: round(ms, 3) for name, ms in zip(coded.people, lost.tolist(), strict=True) if ms
    }
    return RoomQuality(
        verdict="poor" if is_poor else "check" if reasons else "good",
        reasons=reasons,
        lost_ms=lost_ms,
        **measures,
    )


def rank_doubts(coded: Coded, frames: Frames) -> pd.DataFrame:
    """Rank everyone's stretches by the time for which their target is expected to be wrong."""
    gaze, scene = coded.gaze, coded.scene
    if gaze.empty or np.isnan(frames.time_ms).any():  # pictures without times have no stretches
        return pd.DataFrame(columns=_DOUBT_COLUMNS)
    chances = np.where(gaze["target"] == UNKNOWN, 1, 1 - gaze["target_p"])
    chances = np.where(gaze["source"] == HUMAN, 0, np.nan_to_num(chances, nan=MISSING_ERROR))
    tables = []
    order = np.argsort(scene.person, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(scene.person[order])) + 1):
        frame = scene.figures.frame[rows]
        first = max(frame[0] - 1, 0)  # a neighbour on each side tells a lone frame's length
        time_ms = frames.time_ms[first : frame[-1] + 2]
        errors = np.bincount(frame - first, chances[rows], len(time_ms)).astype(float)
        own = rank_stretches(time_ms - time_ms[0], errors)
        own[["onset_ms", "offset_ms"]] += time_ms[0]
        tables.append(own.assign(person=scene.people[scene.person[rows[0]]]))
    table = pd.concat(tables).sort_values("expected_error_ms", ascending=False, kind="stable")
    return (
        table.assign(rank=np.arange(len(table)) + 1)[_DOUBT_COLUMNS].round(3).reset_index(drop=True)
    )

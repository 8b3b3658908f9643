"""Looks: who looked at what, from when to when."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lookwise.arrays import Floats

LOOK_COLUMNS = ["person", "target", "onset_ms", "offset_ms", "confidence", "reason", "source"]
PARTICIPANT = "participant"
"""The `person` of every screen look."""
NO_VIDEO = "no video"
"""The `reason` of a long gap between frames."""
ROUNDING_MS = 0.5
"""A look that was rounded to whole ms still begins at its frame."""

_LONG_GAP_MS = 500.0
_LONG_GAP_FRAMES = 3
_LONE_FRAME_MS = 1000 / 30


def frame_offsets(time_ms: Floats) -> Floats:
    """Give the time at which each frame ends.

    A frame lasts until the next. The last, and one before a long gap, lasts the median frame time.
    """
    steps = np.diff(time_ms)
    median = float(np.median(steps[steps > 0])) if (steps > 0).any() else _LONE_FRAME_MS
    following = np.append(time_ms[1:], np.inf)[: len(time_ms)]
    gap = following - time_ms > max(_LONG_GAP_MS, _LONG_GAP_FRAMES * median)
    return np.where(gap, time_ms + median, following)


def looks_from_frames(
    time_ms: Floats,
    target: ArrayLike,
    *,
    confidence: ArrayLike = np.nan,
    reason: ArrayLike = "",
    source: ArrayLike = "model",
    person: str = PARTICIPANT,
) -> pd.DataFrame:
    """Join one person's consecutive frames of equal target, reason and source into looks.

    The looks cover all the time from the first frame to the end of the last: a long gap between
    frames is `missing`. A look's confidence is the mean of its frames'.
    """
    spans = pd.DataFrame({"onset_ms": time_ms, "offset_ms": frame_offsets(time_ms)})
    spans = spans.assign(target=target, confidence=confidence, reason=reason, source=source)  # type: ignore[arg-type]
    following = spans["onset_ms"].shift(-1)
    gaps = spans.assign(
        onset_ms=spans["offset_ms"],
        offset_ms=following,
        target="missing",
        confidence=np.nan,
        reason=NO_VIDEO,
    )
    spans = pd.concat([spans, gaps]).sort_index(kind="stable")
    spans = spans[spans["offset_ms"] > spans["onset_ms"]].reset_index(drop=True)
    labels = spans[["target", "reason", "source"]].fillna("")
    looks = spans.groupby((labels != labels.shift()).any(axis=1).cumsum()).agg(
        target=("target", "first"),
        onset_ms=("onset_ms", "first"),
        offset_ms=("offset_ms", "last"),
        confidence=("confidence", "mean"),
        reason=("reason", "first"),
        source=("source", "first"),
    )
    return looks.assign(person=person)[LOOK_COLUMNS].round(3).reset_index(drop=True)

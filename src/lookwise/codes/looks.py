"""Looks: who looked at what, from when to when."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lookwise.codes.arrays import Array, Floats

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
    ends = frame_offsets(time_ms)
    # Each frame is followed by its gap, which mostly lasts no time.
    onsets = np.column_stack([time_ms, ends]).ravel()
    offsets = np.append(onsets[1:], -np.inf)[: len(onsets)]
    lasting = np.flatnonzero(offsets > onsets)
    frame, is_gap = lasting // 2, lasting % 2 == 1

    def spread(values: ArrayLike, kind: type = object) -> Array:
        return np.broadcast_to(np.asarray(values, kind), len(time_ms))[frame]

    labels = {"target": spread(target), "reason": spread(reason), "source": spread(source)}
    sureness = spread(confidence, float)
    labels["target"][is_gap], labels["reason"][is_gap], sureness[is_gap] = (
        "missing",
        NO_VIDEO,
        np.nan,
    )
    new = np.arange(len(frame)) == 0
    for texts in labels.values():
        plain = np.where(pd.isna(texts), "", texts)
        new[1:] |= plain[1:] != plain[:-1]
    looks = {name: texts[new] for name, texts in labels.items()}
    looks["onset_ms"] = onsets[lasting][new].round(3)
    looks["offset_ms"] = offsets[lasting][np.roll(new, -1)].round(3)
    looks["confidence"] = pd.Series(sureness).groupby(new.cumsum()).mean().to_numpy().round(3)
    looks["person"] = np.full(new.sum(), person, object)
    return pd.DataFrame({name: looks[name] for name in LOOK_COLUMNS})

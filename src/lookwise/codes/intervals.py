"""Stretches of time on a recording's frames. Each includes its onset, and not its offset."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lookwise.codes.arrays import Floats, Ints
from lookwise.codes.looks import ROUNDING_MS

ENDS = ["onset_ms", "offset_ms"]


def frames_from(time_ms: Floats, at_ms: ArrayLike) -> Ints:
    """Give the first frame at or after each time, which may have been rounded to whole ms.

    >>> frames_from(np.array([0, 33.3, 66.7, 100]), [10, 67]).tolist()
    [1, 2]
    """
    return np.asarray(np.searchsorted(time_ms, np.asarray(at_ms, float) - ROUNDING_MS))


def top_layer(bounds: Ints, count: int) -> Ints:
    """Lay stretches (first, stop) over `count` cells, in order. Give each cell's last, or -1.

    >>> top_layer(np.array([[0, 3], [1, 2]]), 4).tolist()
    [0, 1, 0, -1]
    """
    top = np.full(count, -1)
    for row, (first, stop) in enumerate(bounds.tolist()):
        top[first:stop] = row
    return top


def rows_at(time_ms: Floats, stretches: pd.DataFrame, slack_ms: float = 0) -> Ints:
    """Give for each frame the last row of `stretches` that holds it, or -1.

    `slack_ms` is taken off each end of every stretch.
    """
    ends = stretches[ENDS].to_numpy(float) + np.array([slack_ms, -slack_ms])
    return top_layer(frames_from(time_ms, ends), len(time_ms))


def clipped(stretches: pd.DataFrame, onset_ms: float, offset_ms: float) -> pd.DataFrame:
    """Give the parts of `stretches` that lie between two times."""
    inside = stretches.assign(**{end: stretches[end].clip(onset_ms, offset_ms) for end in ENDS})
    return inside[inside["offset_ms"] > inside["onset_ms"]]

"""The stretches most worth a human's time."""

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.looks import frame_offsets

DOUBTS = "doubts.csv"
STRETCH_MS = 2000
MISSING_ERROR = 0.3
"""The chance of an error in a `missing` frame: a human can often code what the model cannot."""

_STEPS = 8  # of the places where a stretch may start, in each stretch's length


def rank_stretches(time_ms: Floats, error_chance: Floats) -> pd.DataFrame:
    """Give stretches of `STRETCH_MS` that do not overlap, those with most expected error first."""
    offset_ms = frame_offsets(time_ms)
    total = np.append(0, np.cumsum(error_chance * (offset_ms - time_ms)))
    last_start = max(offset_ms[-1] - STRETCH_MS, 0)
    marks = np.append(np.arange(0, last_start, STRETCH_MS / _STEPS), last_start)
    first = np.unique(np.searchsorted(time_ms, marks, side="right").clip(1) - 1)
    last = np.searchsorted(time_ms, time_ms[first] + STRETCH_MS)
    errors, taken, chosen = total[last] - total[first], np.zeros(len(time_ms), bool), []
    for place in np.argsort(-errors, kind="stable"):
        if errors[place] > 0 and not taken[first[place] : last[place]].any():
            taken[first[place] : last[place]] = True
            chosen.append(place)
    stretches = {
        "rank": np.arange(len(chosen)) + 1,
        "onset_ms": time_ms[first[chosen]],
        "offset_ms": offset_ms[last[chosen] - 1],
        "expected_error_ms": errors[chosen].round(1),
    }
    return pd.DataFrame(stretches).round(3)

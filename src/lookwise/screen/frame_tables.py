"""What follows from a table of coded frames: its confidences and its looks."""

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.looks import looks_from_frames


def confidences(frames: pd.DataFrame) -> Floats:
    """Give the probability of each frame's look, or NaN where it has none."""
    sureness = frames[["p_left", "p_right", "p_away"]].max(axis=1)
    return np.where(frames["look"] == "on", 1 - frames["p_away"], sureness)


def looks_of(frames: pd.DataFrame) -> pd.DataFrame:
    """Join the rows of a frames table into looks."""
    return looks_from_frames(
        frames["time_ms"].to_numpy(float),
        frames["look"],
        confidence=confidences(frames),
        reason=frames["reason"],
        source=frames["source"],
    )

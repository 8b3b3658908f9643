"""How doubtful each frame of a screen result is, which ranks the stretches to check."""

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.doubts import MISSING_ERROR
from lookwise.screen.frame_tables import confidences


def error_chances(frames: pd.DataFrame) -> Floats:
    """Give the chance that a human would code each frame otherwise."""
    chances = np.nan_to_num(1 - confidences(frames), nan=MISSING_ERROR)
    return np.where(frames["source"] == "human", 0.0, chances)

"""Where on the screen the eyes were, by which a change of look is told from a movement."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats

_MOMENT_MS = 200
# In shares of the screen. Two pictures' middles lie 0.3 to either side of its own.
_BETWEEN_PICTURES, _LEAST_MOVE = 0.13, 0.12


@dataclass(frozen=True)
class Eyes:
    """The frames that the model coded as looks at the screen. A human's looks need no check."""

    time_ms: Floats
    points: Floats
    two_sides: bool
    """Whether the looks are only left and right, even where the eyes are between the two."""

    @classmethod
    def of(cls, frames: pd.DataFrame, layout: str | None) -> "Eyes":
        own = frames[(frames["source"] == "model") & frames["screen_x"].notna()]
        points = own[["screen_x", "screen_y"]].to_numpy(float)
        return cls(own["time_ms"].to_numpy(float), points, layout == "sides")

    def are_central(self, time_ms: float, until_ms: float) -> bool:
        """Whether the eyes were between the pictures at a time, in a look that ends `until_ms`."""
        end_ms = min(time_ms + _MOMENT_MS, until_ms)
        x, _ = self._during(min(time_ms, end_ms - _MOMENT_MS), end_ms)
        return self.two_sides and bool(abs(x - 0.5) < _BETWEEN_PICTURES)

    def stayed(self, leaving_ms: float, landing_ms: float) -> bool:
        """Whether the eyes hardly moved, as when noise carries a look across a border."""
        before = self._during(leaving_ms - _MOMENT_MS, leaving_ms)
        after = self._during(landing_ms, landing_ms + _MOMENT_MS)
        across, down = after - before
        return (abs(across) if self.two_sides else math.hypot(across, down)) < _LEAST_MOVE

    def _during(self, onset_ms: float, offset_ms: float) -> Floats:
        first, last = np.searchsorted(self.time_ms, (onset_ms, offset_ms))
        if first == last:
            return np.full(2, np.nan)
        return np.asarray(np.median(self.points[first:last], axis=0))

"""Telling from a few pixels where a face has moved, and whether it still looks the same."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lookwise.codes.arrays import Picture, Pixels
from lookwise.vision.crops import Square

_PATCH_PX, _WINDOW_PX = 32, 21
_PATCH_SIDE = 0.72  # of a face's region: the window then holds the eyes and the nose
_MIDDLE = np.full((1, 2), (_PATCH_PX - 1) / 2, np.float32)
_WINDOW = (slice((_PATCH_PX - _WINDOW_PX) // 2, (_PATCH_PX + _WINDOW_PX) // 2),) * 2
_NOISE_LEVELS = 0.5


@dataclass(frozen=True)
class Move:
    shift: complex = 0
    """Rightward and downward, in pixels."""
    change: float = 0.0
    """How much differs beside the shift, as a share of the face's own contrast."""


class Likeness:
    """How the middle of a face looked in one frame."""

    def __init__(self, grey: Pixels, region: Square) -> None:
        self._turn = complex(math.cos(region.angle), math.sin(region.angle))
        self._place = replace(region, side=_PATCH_SIDE * region.side)
        self._patch = self._cut(grey, 0)
        self._contrast = float(self._patch[_WINDOW].std()) + 1e-3

    def find_in(self, grey: Pixels, last: Move) -> Move:
        """Find it in another frame, near where it last was."""
        place, found, errors = cv2.calcOpticalFlowPyrLK(
            self._patch,
            self._cut(grey, last.shift),
            _MIDDLE,
            _MIDDLE.copy(),
            winSize=(_WINDOW_PX, _WINDOW_PX),
            maxLevel=0,
            minEigThreshold=0,
        )
        if not found.item():
            return replace(last, change=math.inf)
        step = complex(*(place - _MIDDLE)[0].tolist()) * self._place.side / _PATCH_PX
        change = max(errors.item() - _NOISE_LEVELS, 0) / self._contrast
        return Move(last.shift + step * self._turn, change)

    def _cut(self, grey: Pixels, shift: complex) -> Picture:
        return self._place.moved(shift).cut(grey, _PATCH_PX, cv2.BORDER_REPLICATE)

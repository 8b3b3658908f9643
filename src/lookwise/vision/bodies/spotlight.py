"""Blurring all but one person out of a crop.

The pose network reads whoever stands out in its crop. Among people who stand close together, it
mixes their limbs or jumps from one to the next, unless it is shown one alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Picture
from lookwise.vision.crops import Square

_CELLS = 48  # the mask is drawn this small, which also softens its edge
_BLUR_CELLS = 6
_HEAD_RADIUS, _HALF_BODY = 1.1, 1.7  # in head widths
_RIVAL_RADIUS = 0.8


@dataclass(frozen=True)
class Spotlight:
    head: Square
    """Its angle is that of the trunk."""
    rivals: Sequence[Square] = ()
    """Other people's heads, which are blurred even where they are in front of this body."""

    def on(self, crop: Picture, region: Square) -> Picture:
        """Give the crop of a region with only this head, and the strip below it, left sharp."""
        steps = (np.arange(_CELLS) + 0.5) / _CELLS
        places = region.to_picture(np.stack(np.meshgrid(steps, steps), axis=-1)) @ [1, 1j]
        own = _from_head(places, self.head)
        lit = (np.abs(own.real) < _HALF_BODY) & (own.imag > 0.5)
        for rival in self.rivals:
            lit &= np.abs(_from_head(places, rival)) > _RIVAL_RADIUS
        lit |= np.abs(own) < _HEAD_RADIUS
        size = crop.shape[:2]
        share = cv2.resize(cv2.blur(lit.astype(np.float32), (2, 2)), size)
        coarse = cv2.resize(crop, (_BLUR_CELLS, _BLUR_CELLS), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.blendLinear(crop, cv2.resize(coarse, size), share, 1 - share))


def _from_head(places: Array, head: Square) -> Array:
    """Give places in head widths from a head: x across the trunk, and y down it."""
    return np.asarray((places - complex(head.x, head.y)) * np.exp(-1j * head.angle) / head.side)

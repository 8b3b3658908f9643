"""Turning the eyes of a real photo up or down, by warping their crops.

Portraits show real eyes at one known angle only, that of the camera. A network that learned from
them alone would read every real eye as level. Warped, they cover a range of known angles.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lookwise.codes.arrays import Array
from lookwise.vision.faces.iris import IRIS_MEASURES
from lookwise.vision.faces.measures import CROP_IN_EYE_SPANS, EYE_CROP, MIDLINE_POINTS

# An adult's eye, in the crop's pixels: how far a degree of pitch moves each part.
_IRIS_PX, _UPPER_LID_PX, _LOWER_LID_PX = 0.185, 0.14, 0.05
_OWN_LID_PX = 0.45
_SKIN_PX = 8  # how far from the lids the skin still follows them
_NARROWEST = 0.25  # of the gap at rest


def lids_of(faces: dict[str, Array]) -> Tensor:
    """Give each eye's middle height, the gap between its lids and its half width, in pixels."""
    height, width = EYE_CROP
    sides = np.stack(np.split(faces["shape"][:, len(MIDLINE_POINTS) :, :2], 2, axis=1), axis=1)
    outer, inner, upper, lower = np.moveaxis(sides[:, :, :4], 2, 0) * width / CROP_IN_EYE_SPANS
    across = np.linalg.norm(outer - inner, axis=-1)
    middle = (height - 1) / 2 + (upper + lower - outer - inner)[..., 1] / 2
    gap = faces["irises"][..., IRIS_MEASURES.index("opening")] * across
    return torch.tensor(np.stack([middle, gap.clip(2), across.clip(6) / 2], axis=-1)).float()


def redirect(crops: Tensor, lids: Tensor, up_deg: Tensor) -> tuple[Tensor, Tensor]:
    """Give the crops with the gaze raised by `up_deg`, and the share of the lids' gap left."""
    height, width = EYE_CROP
    middle, gap, half_width = (values[..., None, None] for values in lids.unbind(-1))
    down = -up_deg[:, None, None, None]
    x, y = torch.arange(width) - (width - 1) / 2, torch.arange(height)[:, None]
    arch = (1 - (x / (1.15 * half_width)) ** 2).clamp(min=0)  # the corners stay in place
    # The lids also move by themselves, as in a smile or a drowsy look, which is no gaze.
    own = _OWN_LID_PX * torch.randn(2, *down.shape) * (down != 0)
    lower = _LOWER_LID_PX * down + own[0]
    upper = torch.minimum(_UPPER_LID_PX * down + own[1], lower + (1 - _NARROWEST) * gap)
    top, bottom = middle + (upper - gap / 2) * arch, middle + (lower + gap / 2) * arch

    def ramp(values: Tensor) -> Tensor:
        return values.clamp(0, 1)

    # Between the lids the eyeball slides. Above and below, the skin stretches.
    shift = upper * ramp(1 + (y - top) / _SKIN_PX)
    shift = shift.lerp((_IRIS_PX * down).expand_as(shift), ramp((y - top) / 1.5))
    shift = shift.lerp(lower * ramp(1 - (y - bottom) / _SKIN_PX), ramp(y - bottom + 0.2))
    rows = (y - shift * arch + 0.5) / height * 2 - 1
    grid = torch.stack([(2 * x / width).expand_as(rows), rows], -1).flatten(0, 1)
    values = crops.float().view(-1, 1, height, width)
    warped = functional.grid_sample(values, grid, "bicubic", "border", align_corners=False)
    return warped.view(crops.shape).clamp(0, 255), (1 + (lower - upper) / gap).mean((1, 2, 3))

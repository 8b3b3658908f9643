"""Tilted square regions of a picture, which are what the networks see."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lookwise.codes.arrays import Floats, Picture, Pixels


@dataclass(frozen=True)
class Square:
    """A square of a picture, in pixels. Its x axis is turned clockwise by `angle` radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0
    flipped: bool = False
    """Whether its x axis is reversed, so that the crop is a mirror image."""

    @classmethod
    def around(cls, picture: Picture) -> "Square":
        height, width = picture.shape[:2]
        return cls(width / 2, height / 2, max(width, height))

    @property
    def centre(self) -> complex:
        return complex(self.x, self.y)

    def moved(self, shift: complex) -> "Square":
        return Square(self.x + shift.real, self.y + shift.imag, self.side, self.angle, self.flipped)

    def _axes(self) -> tuple[float, float, float, float]:
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        return (-cos, -sin, -sin, cos) if self.flipped else (cos, sin, -sin, cos)

    def to_picture(self, points: Floats) -> Floats:
        """Map (..., 2) points, with the square running from 0 to 1, to the picture's pixels."""
        return np.asarray((points - 0.5) @ np.reshape(self._axes(), (2, 2)) + (self.x, self.y))

    def cut(
        self, picture: Pixels, size: int, border: int = cv2.BORDER_CONSTANT, height: int = 0
    ) -> Picture:
        """Give the square as a `size` × `size` picture, or only that many of its middle rows."""
        # Bilinear sampling skips pixels when it shrinks by more than two, so sample finer first.
        finer, shape = min(4, max(1, int(self.side / size / 1.5))), (size, height or size)
        xx, xy, yx, yy = (value / size / finer for value in self._axes())
        across, down = ((length * finer - 1) / 2 for length in shape)
        rows = _span(self.y, across * abs(xy) + down * abs(yy) + 2, picture.shape[0])
        columns = _span(self.x, across * abs(xx) + down * abs(yx) + 2, picture.shape[1])
        matrix = [
            [xx, yx, self.x - columns.start - 0.5 - across * xx - down * yx],
            [xy, yy, self.y - rows.start - 0.5 - across * xy - down * yy],
        ]
        fine, flags = (shape[0] * finer, shape[1] * finer), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(picture[rows, columns], np.array(matrix), fine, None, flags, border)
        if finer > 1:
            crop = cv2.resize(crop, shape, interpolation=cv2.INTER_AREA)
        return np.asarray(crop, np.uint8)


def _span(centre: float, reach: float, length: int) -> slice:
    """Give the rows or columns within reach, and at least the nearest one."""
    start = min(max(int(centre - reach), 0), length - 1)
    return slice(start, min(max(int(centre + reach) + 1, start + 1), length))

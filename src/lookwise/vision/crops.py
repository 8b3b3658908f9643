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

    def cut(self, picture: Pixels, size: int, border: int = cv2.BORDER_CONSTANT) -> Picture:
        """Give the square as a `size` × `size` picture."""
        # Bilinear sampling skips pixels when it shrinks by more than two, so sample finer first.
        fine = size * min(4, max(1, int(self.side / size / 1.5)))
        xx, xy, yx, yy = (value / fine for value in self._axes())
        half = (fine - 1) / 2
        reach = half * (abs(xx) + abs(yx)) + 2
        rows, columns = (
            _span(self.y, reach, picture.shape[0]),
            _span(self.x, reach, picture.shape[1]),
        )
        matrix = [
            [xx, yx, self.x - columns.start - 0.5 - half * (xx + yx)],
            [xy, yy, self.y - rows.start - 0.5 - half * (xy + yy)],
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(
            picture[rows, columns], np.array(matrix), (fine, fine), None, flags, border
        )
        if fine != size:
            crop = cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA)
        return np.asarray(crop, np.uint8)


def _span(centre: float, reach: float, length: int) -> slice:
    """Give the rows or columns within reach, and at least the nearest one."""
    start = min(max(int(centre - reach), 0), length - 1)
    return slice(start, min(max(int(centre + reach) + 1, start + 1), length))

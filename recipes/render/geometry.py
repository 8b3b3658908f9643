"""Axes, angles and the pinhole camera.

Lengths are in mm. The camera sits at the origin and looks along -z, with x toward the
image's right and y up. A head's own axes match the camera's when it faces the camera.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Random = np.random.Generator


def unit(vector: Array) -> Array:
    """Scale vectors, along the last axis, to length one."""
    scaled: Array = vector / np.sqrt((vector * vector).sum(-1, keepdims=True) + 1e-12)
    return scaled


def smoothstep(start: float, end: float, value: ArrayLike) -> Array:
    """Rise smoothly from 0 at `start` to 1 at `end`."""
    part: Array = np.clip((np.asarray(value) - start) / (end - start), 0, 1)
    return part * part * (3 - 2 * part)


def bump(points: Array, centre: ArrayLike, radii: ArrayLike) -> Array:
    """Weigh points by a Gaussian around `centre`."""
    weights: Array = np.exp(-(((points - np.asarray(centre)) / radii) ** 2).sum(-1))
    return weights


def log_uniform(rng: Random, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def bounded_normal(rng: Random, spread: float, limit: float) -> float:
    """Draw from a centred normal distribution that is cut off at `limit`."""
    while abs(value := rng.normal(0, spread)) > limit:
        pass
    return value


def direction(yaw_deg: float, pitch_deg: float) -> Array:
    """Turn +z by a yaw (toward +x) and a pitch (toward +y)."""
    return rotation(yaw_deg, pitch_deg)[:, 2]


def angles(vector: Array) -> tuple[float, float]:
    """Give a vector's yaw and pitch in degrees: the inverse of `direction`."""
    x, y, z = vector
    return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))


def rotation(yaw_deg: float, pitch_deg: float, roll_deg: float = 0.0) -> Array:
    """Build a head's rotation. Positive roll is clockwise in the picture."""
    yaw, pitch, roll = map(math.radians, (yaw_deg, pitch_deg, roll_deg))
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    cr, sr = math.cos(roll), math.sin(roll)
    turned = np.array([[cy, -sy * sp, sy * cp], [0, cp, sp], [-sy, -cy * sp, cy * cp]])
    rolled: Array = turned @ np.array([[cr, sr, 0], [-sr, cr, 0], [0, 0, 1]])
    return rolled


def sight_axes(place: Array) -> Array:
    """Give the axes that truth is measured in: z runs from `place` to the camera."""
    return rotation(*angles(-place))


@dataclass(frozen=True)
class Camera:
    """A pinhole camera. Pixel (0, 0) is the centre of the top left pixel."""

    width: int
    height: int
    focal_px: float
    shift_px: tuple[float, float] = (0.0, 0.0)
    """The optical axis, from the picture's centre: non-zero for a crop."""

    @property
    def centre(self) -> Array:
        """The pixel on the optical axis."""
        return np.array([self.width - 1, self.height - 1]) / 2 + self.shift_px

    def project(self, points: Array) -> Array:
        """Give the pixels of points."""
        pixels: Array = points[..., :2] / points[..., 2:] * (-self.focal_px, self.focal_px)
        return pixels + self.centre

    def place(self, x: float, y: float, depth_mm: float) -> Array:
        """Give the point at a depth behind a pixel."""
        right, down = ((x, y) - self.centre) / self.focal_px
        return np.array([right, -down, -1.0]) * depth_mm

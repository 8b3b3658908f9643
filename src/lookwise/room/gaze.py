"""Gaze in the picture's plane and in 3D, and what every gaze model offers.

In 3D, a gaze is a unit vector along its own line of sight from the camera: toward the image's
right, downward, and away from the camera. Its first two parts are its direction in the picture.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lookwise.codes.arrays import Bools, Floats

LEAST_HEAD_POINTS = 2
CONE_IN_SPREADS = 1.9
"""The half-angle in 3D that holds the truth 9 times in 10, as a multiple of the expected error."""

_PLANE_CONE_IN_SPREADS = 1.5
_LEAST_IN_PLANE = 0.02


@dataclass(frozen=True)
class Gaze:
    """One row a person, with NaN where there is no estimate."""

    direction: Floats
    """Unit vectors, x right and y down."""
    cone90_deg: Floats
    """The half-angle that holds the truth 9 times in 10."""

    @property
    def known(self) -> Bools:
        return np.asarray(np.isfinite(self.direction).all(axis=1))

    def errors_deg(self, truth: Floats) -> Floats:
        """Give the angle to each true direction, which need not be a unit vector."""
        return np.asarray(
            np.abs(np.angle((self.direction @ [1, 1j]) * (truth @ [1, -1j]), deg=True))
        )


class GazeModel(Protocol):
    def predict(self, keypoints: Floats) -> Gaze:
        """Estimate gaze from people × 17 × (x, y, confidence), as in `vision.body_points`."""


def unit(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of no length becomes NaN."""
    length = np.hypot(vectors[:, :1], vectors[:, 1:])
    return np.asarray(vectors / np.where(length > 0, length, np.nan))


def from_angles(angles_deg: Floats) -> Floats:
    """Turn rows of yaw and pitch into unit vectors.

    Yaw is 0 toward the camera and positive toward the image's right. Pitch is positive upward.
    """
    yaw, pitch = np.radians(angles_deg).T
    return np.stack([np.sin(yaw) * np.cos(pitch), -np.sin(pitch), -np.cos(yaw) * np.cos(pitch)], -1)


def to_angles(vectors: Floats) -> Floats:
    """Undo `from_angles`. Yaw is ±180° straight away from the camera."""
    right, down, away = vectors.T
    return np.degrees([np.arctan2(right, -away), np.arctan2(-down, np.hypot(right, away))]).T


def normalised(vectors: Floats) -> Floats:
    """Scale vectors of any size, along the last axis, to length 1. Those of no length stay so."""
    length = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.asarray(vectors / (length + np.float32(1e-9)))


def cone_of(across: Floats, vectors: Floats) -> Floats:
    """Give the 90% cone in the picture, in radians, of gazes with this expected error in 3D.

    It opens as a gaze nears the line of sight, where a small error can point it any way.
    """
    return np.asarray(2 * np.arctan(_PLANE_CONE_IN_SPREADS * across / (2 * _in_plane(vectors))))


def across_of(cone: Floats, vectors: Floats) -> Floats:
    """Undo `cone_of`."""
    opening = np.tan(np.minimum(cone, 3.141) / 2)
    return np.asarray(2 * opening * _in_plane(vectors) / _PLANE_CONE_IN_SPREADS)


def _in_plane(vectors: Floats) -> Floats:
    return np.asarray(np.maximum(np.hypot(vectors[:, 0], vectors[:, 1]), _LEAST_IN_PLANE))

"""Gaze in the picture's plane, and what every gaze model offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lookwise.codes.arrays import Bools, Floats

LEAST_HEAD_POINTS = 2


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
    """Turn rows of yaw and pitch into unit vectors: right, down, and away from the camera.

    Yaw is 0 toward the camera and positive toward the image's right. Pitch is positive upward.
    """
    yaw, pitch = np.radians(angles_deg).T
    return np.stack([np.sin(yaw) * np.cos(pitch), -np.sin(pitch), -np.cos(yaw) * np.cos(pitch)], -1)

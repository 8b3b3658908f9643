"""The paper's baseline without a network, Geom, rebuilt from the description in its section 4.1."""

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.room.gaze import Gaze, unit
from lookwise.vision import body_points as body

CONE90_DEG = 107.0
"""Geom has no uncertainty of its own. This is its 90th percentile on GazeFollow's training rows."""


class Geometry:
    """Needs the nose and an eye."""

    def predict(self, keypoints: Floats) -> Gaze:
        keypoints = np.asarray(keypoints, np.float64)
        eyes = keypoints[:, body.LEFT_EYE : body.RIGHT_EYE + 1]
        between_eyes = body.centroid(eyes)
        nose = body.centroid(keypoints[:, body.NOSE, None])
        eye_axis = unit(eyes[:, 0, :2] - eyes[:, 1, :2])
        level = ~(eyes[..., 2] > 0).all(axis=1) | np.isnan(eye_axis[:, 0])
        eye_axis[level] = (1, 0)
        symmetry_axis = eye_axis[:, ::-1] * (-1, 1)
        # The face's normal leaves the symmetry axis at a right angle, toward the nose.
        side = _along(nose - between_eyes, eye_axis)
        normal = eye_axis * np.where(side == 0, 1, np.sign(side))
        ahead = between_eyes - body.centroid(keypoints[:, body.LEFT_EAR : body.RIGHT_EAR + 1])
        pitch = np.nan_to_num(np.arctan2(_along(ahead, symmetry_axis), abs(_along(ahead, normal))))
        direction = normal * np.cos(pitch) + symmetry_axis * np.sin(pitch)
        return Gaze(direction, np.where(np.isnan(direction[:, 0]), np.nan, CONE90_DEG))


def _along(vectors: Floats, axes: Floats) -> Floats:
    return np.asarray((vectors * axes).sum(axis=1, keepdims=True))

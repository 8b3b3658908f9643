"""Adding what the face mesh and the eyes show to the estimate from keypoints."""

import math
from functools import cache

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.room.gaze import Gaze, GazeModel, unit
from lookwise.room.networks import Network

_FACE_WEIGHT = 0.5
# How far gaze strays from the head's axis, and from the eyes' measured line, in radians.
_HEAD_SPREAD = 0.2
_EYE_SPREAD = 0.16
# The eyes go further than the head when it nods, and rest a little below its axis.
_PITCH_GAIN = 1.2
_RESTING_PITCH_DEG = -8.0
_TURNS = np.linspace(-np.pi, np.pi, 180, endpoint=False)
_BLOCK = 4096


def estimate_gaze(model: GazeModel, keypoints: Floats, face: Floats) -> Gaze:
    """Run a model. One that is marked for it, as the default is, also weighs in `face`."""
    gaze = model.predict(keypoints)
    if not (isinstance(model, Network) and model.uses_face):
        return gaze
    rows = np.flatnonzero(gaze.known & np.isfinite(face[:, 0]))
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        both = _blend(Gaze(gaze.direction[block], gaze.cone90_deg[block]), face[block])
        gaze.direction[block], gaze.cone90_deg[block] = both.direction, both.cone90_deg
    return gaze


@cache
def _projected_normal() -> tuple[Floats, Floats]:
    """Tabulate its log density, within 1e-8: importing SciPy would take longer than a photo."""
    along = np.linspace(-1, 1, 50_001) / min(_EYE_SPREAD, _HEAD_SPREAD)
    below = np.array([math.erfc(value) for value in (-along / np.sqrt(2)).tolist()])
    return along, np.log1p(along * np.sqrt(np.pi / 2) * np.exp(along**2 / 2) * below)


def _blend(gaze: Gaze, face: Floats) -> Gaze:
    """Average the two distributions on the circle.

    They come from the same pixels, so a product would count the evidence twice. In an average,
    disagreement widens the cone, and so does a face that looks into the camera.
    """
    has_eyes = np.isfinite(face[:, 2:3])
    yaw, pitch = np.where(has_eyes, face[:, 2:], face[:, :2]).T
    yaw, pitch = np.radians(yaw), np.radians(_PITCH_GAIN * pitch + _RESTING_PITCH_DEG)
    seen = np.sin(yaw) * np.cos(pitch) - 1j * np.sin(pitch)
    # The grid turns with the keypoints' direction, so that a narrow cone sits on it exactly.
    grid = (gaze.direction @ [1, 1j])[:, None] * np.exp(1j * _TURNS)
    along = (seen[:, None] * grid.conj()).real / np.where(has_eyes, _EYE_SPREAD, _HEAD_SPREAD)
    from_face = np.exp(np.interp(along, *_projected_normal()))
    from_body = 0.1 ** (np.abs(_TURNS) / np.radians(gaze.cone90_deg)[:, None])  # Laplace
    shares = [part / part.sum(axis=1, keepdims=True) for part in (from_face, from_body)]
    density = _FACE_WEIGHT * shares[0] + (1 - _FACE_WEIGHT) * shares[1]
    mean = (density * grid).sum(axis=1)
    off = np.abs(np.angle(grid * mean.conj()[:, None], deg=True))
    order = np.argsort(off, axis=1)
    edge = (np.take_along_axis(density, order, axis=1).cumsum(axis=1) < 0.9).sum(axis=1)
    people = np.arange(len(off))
    return Gaze(unit(np.column_stack([mean.real, mean.imag])), off[people, order[people, edge]])

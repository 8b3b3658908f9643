"""A plain 3D head: fitted to keypoints to place the hidden ones, and turned to simulate looks.

Places in the picture are complex numbers here, x + iy, so that a product turns and scales them.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from lookwise.codes.arrays import Array, Floats
from lookwise.vision.body_points import HEAD, head_width

# Nose, eyes and ears of a head that faces the camera, in head widths: right, down and away.
_SHAPE = np.array(
    [[0, 0.1, -0.76], [0.21, -0.12, -0.56], [-0.21, -0.12, -0.56], [0.5, 0, 0], [-0.5, 0, 0]]
)
# Each point is in sight while the head is turned less than this from the way the point faces.
_FACING = np.radians([0, 35, -35, 85, -85])
_IN_SIGHT = np.radians([112, 100, 100, 103, 103])
_GRID = np.radians(np.mgrid[-180:180:6, -50:61:10].reshape(2, -1))
_BLOCK = 1000


@dataclass(frozen=True)
class Heads:
    """Angles are in radians: yaw toward the image's right, and pitch downward."""

    yaw: Floats
    pitch: Floats
    placing: Array
    """Width in pixels and roll, as one complex factor."""
    middle: Array

    def points(self, shape: Floats = _SHAPE) -> Array:
        """Give the five points, seen or not."""
        flat = _project(shape, self.yaw[:, None], self.pitch[:, None])
        return np.asarray(self.middle[:, None] + self.placing[:, None] * flat)

    def in_sight(self) -> Array:
        return _sight_margin(self.yaw[:, None]) > 0

    def __getitem__(self, rows: Array) -> "Heads":
        return Heads(self.yaw[rows], self.pitch[rows], self.placing[rows], self.middle[rows])


def fit_heads(keypoints: Floats, random: Generator) -> Heads:
    """Draw a likely pose for each head, from its points and from which of them are hidden."""
    blocks = [
        _fit_block(keypoints[start : start + _BLOCK], random)
        for start in range(0, len(keypoints), _BLOCK)
    ]
    return Heads(*map(np.concatenate, zip(*blocks, strict=True)))


def with_hidden_points(keypoints: Floats, heads: Heads) -> Floats:
    """Give absent head points a place. They stay absent until they get a confidence."""
    points, filled = heads.points(), keypoints.copy()
    absent = keypoints[:, HEAD, 2:] == 0
    np.copyto(filled[:, HEAD, :2], np.stack([points.real, points.imag], axis=-1), where=absent)
    return filled


def simulate_looks(keypoints: Floats, heads: Heads, random: Generator) -> tuple[Floats, Floats]:
    """Give people who face the camera new heads, turned at random, and say where they then look.

    GazeFollow has few such people, and they mostly look at what they handle. These teach that a
    head turns apart from its body, and that a level, frontal face says little of direction.
    """
    count = len(keypoints)
    turn, nod = random.normal(0, [[0.25], [0.22]], (2, count))
    turned = replace(heads, yaw=heads.yaw / 2 + turn, pitch=0.1 + nod)
    stretched = _SHAPE * random.normal(1, 0.08, (count, 1, 3))
    points = turned.points(stretched + random.normal(0, 0.03, (count, 5, 1)) * [0, 1, 1])
    simulated = keypoints.copy()
    simulated[:, HEAD, 0], simulated[:, HEAD, 1] = points.real, points.imag
    simulated[:, HEAD, 2] = _sight_margin(turned.yaw[:, None]) > random.normal(0, 0.12, (count, 5))
    # The eyes lead the head's turn, and rest below the line from the ears to the nose.
    yaw = turned.yaw + random.normal(0.7 * turn, 0.16)
    pitch = turned.pitch + random.normal(0.3 * nod + 0.22, 0.16)
    gaze = _project(np.array([0, 0, -1.0]), yaw, pitch) * heads.placing
    return simulated, np.stack([gaze.real, gaze.imag], axis=1)


def _project(shape: Floats, yaw: Floats, pitch: Floats) -> Array:
    x, y, z = np.moveaxis(shape, -1, 0)
    y, z = y * np.cos(pitch) - z * np.sin(pitch), y * np.sin(pitch) + z * np.cos(pitch)
    return np.asarray(x * np.cos(yaw) - z * np.sin(yaw) + 1j * y)


def _sight_margin(yaw: Floats) -> Floats:
    """Give how far each point is from going out of sight, in radians."""
    return np.asarray(_IN_SIGHT - np.abs(np.angle(np.exp(1j * (yaw + _FACING)))))


def _fit_block(keypoints: Floats, random: Generator) -> tuple[Array, Array, Array, Array]:
    yaw, pitch = _GRID
    model = _project(_SHAPE, yaw[:, None], pitch[:, None]).T.astype(np.complex64)
    present = (keypoints[:, HEAD, 2] > 0).astype(np.float32)
    count = present.sum(axis=1, keepdims=True)
    points = keypoints[:, HEAD, 0] + 1j * keypoints[:, HEAD, 1]
    centroid = (points * present).sum(axis=1, keepdims=True) / count
    points = (points - centroid) * present
    model_centroid = present @ model / count
    spread = present @ np.abs(model) ** 2 - count * np.abs(model_centroid) ** 2 + 1e-4
    placing = points @ model.conj() / spread + 1e-6
    width = head_width(keypoints)[:, None] + 1
    misfit = (np.abs(points) ** 2).sum(axis=1, keepdims=True) - np.abs(placing) ** 2 * spread
    odds = (_sight_margin(yaw[:, None]).T / 0.15).astype(np.float32)
    cost = present @ np.logaddexp(0, -odds) + (1 - present) @ np.logaddexp(0, odds)
    cost += misfit / (0.05 * width) ** 2 / 2 + (np.log(np.abs(placing) / width) / 0.3) ** 2 / 2
    cost += (np.angle(placing) / 0.3) ** 2 / 2 + ((pitch - 0.1) / 0.35) ** 2 / 2
    best = (cost - random.gumbel(size=cost.shape) / 2).argmin(axis=1)
    chosen = np.arange(len(best)), best
    middle = centroid[:, 0] - placing[chosen] * model_centroid[chosen]
    return yaw[best], pitch[best], placing[chosen], middle

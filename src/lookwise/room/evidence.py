"""How well a gaze fits each kind of target: its density there, for each steradian.

The picture tells exactly which way a target lies across the line of sight, and only roughly how
much nearer or farther it is. So the density is averaged over the distances that it may have.
"""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.room.figures import Figures, wrapped
from lookwise.room.gaze import normalised
from lookwise.room.lens import Pinhole

HEAD_M = 0.145
"""The width that every head is taken to have."""

# How far the ratio of two people's distances may be off, as logarithms, and how often.
_DEPTH_ERRORS = np.array([-0.3, -0.14, -0.06, 0, 0.06, 0.14, 0.3], np.float32)
_DEPTH_SHARES = np.array([0.03, 0.13, 0.22, 0.24, 0.22, 0.13, 0.03], np.float32)
_REGION_DEPTHS = np.array([0.35, 2.5])  # the least and the most, as shares of the looker's distance
_ALL_AROUND = 0.99 * np.pi  # a region that holds the looker's own head lies in no direction


@dataclass(frozen=True)
class Lookers:
    """Some rows of a scene. What they are compared with has a row for each, and then columns."""

    figures: Figures
    distance: Floats
    pinhole: Pinhole

    def lines(self, places: Array, distances: Floats) -> Floats:
        """Give the lines from each head to points, in metres along the axes of the head's gaze."""
        own = self.figures.place.reshape(-1, *[1] * (places.ndim - 1))
        rays = self.pinhole.rays(places)
        cosine = np.minimum((rays * self.pinhole.rays(own)).sum(axis=-1), 1)
        sine = np.linalg.norm(np.cross(rays, self.pinhole.rays(own)), axis=-1)
        aside = np.exp(1j * np.angle(places - own)) * sine * distances
        away = cosine * distances - self.distance.reshape(own.shape)
        return np.stack([aside.real, aside.imag, away], axis=-1, dtype=np.float32)

    def at_directions(self, directions: Floats, blur: Floats | float) -> Floats:
        """Give the density at unit vectors, for targets about `blur` radians in radius.

        It falls off exponentially with the angle, as real errors do.
        """
        own, column = self.figures, (-1, *[1] * (directions.ndim - 2))
        heading = own.heading
        sideways = np.column_stack([-np.sin(heading), np.cos(heading), np.zeros_like(heading)])
        chords = 2 - 2 * np.einsum("r...k,rk->r...", directions, own.gaze)
        aside = np.einsum("r...k,rk->r...", directions, sideways) ** 2
        along, across = (
            np.hypot(error.reshape(column), blur) / 2
            for error in (own.spread, np.minimum(own.across, own.spread))
        )
        steps = np.sqrt(np.maximum(chords - aside, 0) / along**2 + aside / across**2)
        return np.asarray(np.exp(-steps) / (2 * np.pi * along * across))

    def at_points(self, places: Array, distances: Floats, doubt: Floats, radius_m: float) -> Floats:
        """Give the density at balls. `doubt` scales the error of their distances, from 0 to 1."""
        maybe = distances[..., None] * np.exp(doubt[..., None] * _DEPTH_ERRORS)
        lines = self.lines(places[..., None], maybe)
        length = np.maximum(np.linalg.norm(lines, axis=-1), radius_m)
        return np.asarray(self.at_directions(normalised(lines), radius_m / length) @ _DEPTH_SHARES)

    def at_outline(self, outline: Array) -> Floats:
        """Give the mean density over a region, whose distance is unknown."""
        own = self.figures
        spots, spot_of = np.unique(own.place.round(), return_inverse=True)
        middle, reach = _extent(spots, outline)[:, spot_of]
        in_plane = _mean_in_plane(own, middle, reach) * (reach < _ALL_AROUND)

        centres = np.full((len(own), 1), outline.mean())
        lines = self.lines(centres, self.distance[:, None] * _REGION_DEPTHS)
        farthest, nearest = np.arccos(normalised(lines)[:, ::-1, 2].clip(-1, 1)).T
        angle = np.arccos(own.gaze[:, 2].clip(-1, 1))
        within = np.tanh((angle - farthest) / own.spread) - np.tanh((angle - nearest) / own.spread)
        in_depth = within / 2 / np.maximum(nearest - farthest, 0.1)
        return np.asarray(in_plane * in_depth / np.maximum(np.sin(angle), own.spread))


def _extent(places: Array, outline: Array) -> Floats:
    """Give the direction of an outline's middle from each place, and half the angle it covers."""
    angles = np.unwrap(np.angle(np.append(outline, outline[0]) - places[:, None]), axis=1)
    low, high = angles.min(axis=1), angles.max(axis=1)
    return np.array([(low + high) / 2, (high - low) / 2])


def _mean_in_plane(own: Figures, middle: Floats, reach: Floats) -> Floats:
    """Average a Laplace distribution on the circle from `middle - reach` to `middle + reach`."""
    scale = np.maximum(own.cone, 0.02) / np.log(10)

    def below(angle: Floats) -> Floats:
        rest = wrapped(angle)
        within = np.sign(rest) * np.expm1(-np.abs(rest) / scale) / np.expm1(-np.pi / scale)
        return np.asarray((angle - rest) / (2 * np.pi) + within / 2)

    off, reach = wrapped(middle - own.heading).astype(float), np.maximum(reach, 0.01)
    return np.asarray(np.maximum(below(off + reach) - below(off - reach), 0) / (2 * reach))

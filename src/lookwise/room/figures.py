"""The few numbers that are kept of each body, so that hours of keypoints need little memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Array, Bools, Floats, Ints
from lookwise.room.gaze import GazeModel, cone_of
from lookwise.room.lens import Lens
from lookwise.room.sight import estimate_gaze
from lookwise.vision import body_points as body
from lookwise.vision.bodies.face import OPENING

_LEAST_WIDTH_PX = 2
_BETWEEN_PEOPLE_S = 1000.0


@dataclass(frozen=True)
class Figures:
    """One row for each body in each frame. Places are x + iy, and angles run from x toward y."""

    frame: Ints
    spot: Array
    """The head's place in the picture, or the body's where the head has no points."""
    has_head: Bools
    place: Array
    """The same without the lens's distortion, as are the rest."""
    width: Floats
    """Of the head, as the keypoints show it. It is the yardstick for places."""
    size: Floats
    """The same with the foreshortening taken out, which tells the distance."""
    hands: Array
    """The place of what the hands hold, or NaN."""
    hands_depth: Floats
    """How much farther from the camera that is than the head, in head widths."""
    posture: Array
    """A place in `POSTURES`."""
    gaze: Floats
    """Unit vectors in 3D, as in `room.gaze`, or NaN."""
    spread: Floats
    """The gaze's expected error in radians."""
    across: Floats
    """The same, as far as it turns the direction in the picture."""
    opening: Floats
    """The gap between the lids in eye widths, or NaN where the face is too small."""
    seen: Bools
    """False where the person is lost, and their place is only filled in."""

    @property
    def has_gaze(self) -> Bools:
        return np.asarray(np.isfinite(self.gaze[:, 0]))

    @property
    def heading(self) -> Floats:
        """The gaze in the picture, in radians."""
        return np.asarray(np.arctan2(self.gaze[:, 1], self.gaze[:, 0]))

    @property
    def cone(self) -> Floats:
        """The heading's 90% cone, in radians."""
        return cone_of(self.across, self.gaze)

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: Bools | Ints) -> "Figures":
        return Figures(*(column[rows] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Figures"]) -> "Figures":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def figures_of(
    frame: Ints, keypoints: Floats, face: Floats, model: GazeModel, lens: Lens | None
) -> Figures:
    spot = place = _place(keypoints)
    if lens is not None:
        straight = lens.straighten(_complex(keypoints))
        keypoints = np.stack([straight.real, straight.imag, keypoints[..., 2]], -1, dtype="f4")
        place = _place(keypoints)
    sight = estimate_gaze(model, keypoints, face)
    width = np.maximum(body.head_width(keypoints), _LEAST_WIDTH_PX, dtype=np.float32)
    return Figures(
        frame.astype(np.int32),
        spot,
        body.count_head_points(keypoints) > 0,
        place,
        width,
        sight.width.astype(np.float32),
        place + _complex(sight.hands * sight.width[:, None]),
        sight.hands[:, 2].astype(np.float32),
        sight.posture,
        sight.vector.astype(np.float32),
        sight.spread.astype(np.float32),
        sight.across.astype(np.float32),
        face[:, OPENING].astype(np.float32),
        np.ones(len(frame), bool),
    )


def own_clock(figures: Figures, time_ms: Floats, person: Ints) -> tuple[Ints, Floats]:
    """Give the rows in order of person and time, and seconds that run on from one to the next.

    People lie so far apart on that clock that no window of time holds two.
    """
    order = np.argsort(person, kind="stable")
    step = np.diff(time_ms[figures.frame[order]] / 1000, prepend=0)
    step[np.diff(person[order], prepend=-1) != 0] = _BETWEEN_PEOPLE_S
    return order, np.cumsum(step)


def nearby_mean(values: Floats, clock: Floats, seconds: float) -> Floats:
    """Give the mean of the values, or of rows of them, within this time. NaN is passed over."""
    first, stop = clock.searchsorted(clock - seconds), clock.searchsorted(clock + seconds, "right")

    def total(parts: Array) -> Array:
        sums = np.zeros((len(parts) + 1, *parts.shape[1:]))
        np.cumsum(parts, axis=0, dtype=float, out=sums[1:])
        return np.asarray(sums[stop] - sums[first], np.float32)

    count = total(np.isfinite(values))
    return np.asarray(total(np.nan_to_num(values)) / np.where(count > 0, count, np.nan))


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """Repeat each row as often as it counts, and number its copies from 0."""
    row = np.repeat(np.arange(len(counts)), counts)
    return row, np.arange(len(row)) - (np.cumsum(counts) - counts)[row]


def directions(figures: Figures, lens: Lens | None) -> Array:
    """Give the gaze as unit vectors in the picture, as the lens shows it."""
    ahead = np.exp(1j * figures.heading)
    if lens is None:
        return np.asarray(ahead)
    known = figures.has_gaze
    place = figures.place[known].astype(complex)
    ahead[known] = np.exp(1j * np.angle(lens.bend(place + ahead[known]) - lens.bend(place)))
    return np.asarray(ahead)


def wrapped(angles: Floats) -> Floats:
    return np.asarray(angles - 2 * np.pi * np.rint(angles / (2 * np.pi)))


def _place(keypoints: Floats) -> Array:
    places = body.head_centroid(keypoints)
    for points in (keypoints[:, body.HEAD_AND_SHOULDERS], keypoints):
        headless = np.isnan(places[:, 0])
        places[headless] = body.centroid(points[headless])
    return _complex(np.nan_to_num(places))


def _complex(points: Floats) -> Array:
    return np.asarray(points[..., 0] + 1j * points[..., 1], np.complex64)

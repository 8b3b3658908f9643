"""The few numbers that are kept of each body, so that hours of keypoints need little memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookwise.codes.arrays import Array, Bools, Floats, Ints
from lookwise.room.faces import estimate_gaze
from lookwise.room.gaze import GazeModel
from lookwise.room.lens import Lens
from lookwise.vision import body_points as body

_LEAST_WIDTH_PX = 2
_LONGEST_FILLED_MS = 2000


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
    """Of the head."""
    hands: Array
    heading: Floats
    """The gaze in radians, or NaN."""
    cone: Floats
    """In radians."""
    seen: Bools
    """False where the place is only filled in, between two sightings."""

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
    gaze = estimate_gaze(model, keypoints, face)
    return Figures(
        frame.astype(np.int32),
        spot,
        body.count_head_points(keypoints) > 0,
        place,
        np.maximum(body.head_width(keypoints), _LEAST_WIDTH_PX, dtype=np.float32),
        _complex(body.centroid(keypoints[:, body.LEFT_WRIST : body.RIGHT_WRIST + 1])),
        np.angle(_complex(gaze.direction)),
        np.radians(gaze.cone90_deg, dtype=np.float32),
        np.ones(len(frame), bool),
    )


def with_gaps_filled(figures: Figures, person: Ints, time_ms: Floats) -> tuple[Figures, Ints]:
    """Carry each person in a straight line through a brief loss, with a place and no gaze.

    Also give the row that each new row comes from.
    """
    order = np.argsort(person, kind="stable")
    before, after = order[:-1], order[1:]
    lost = figures.frame[after] - figures.frame[before] - 1
    span_ms = time_ms[figures.frame[after]] - time_ms[figures.frame[before]]
    gap, step = spread(lost * ((person[before] == person[after]) & (span_ms <= _LONGEST_FILLED_MS)))
    start, end = figures[before[gap]], figures[after[gap]]
    share = ((step + 1) / (lost[gap] + 1)).astype(np.float32)
    filled = replace(
        start,
        frame=(start.frame + step + 1).astype(np.int32),
        spot=start.spot + share * (end.spot - start.spot),
        place=start.place + share * (end.place - start.place),
        hands=start.hands * np.nan,
        heading=start.heading * np.nan,
        cone=start.cone * np.nan,
        seen=~start.seen,
    )
    both, origin = Figures.joined([figures, filled]), np.append(np.arange(len(person)), before[gap])
    order = np.lexsort((person[origin], both.frame))
    return both[order], origin[order]


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """Repeat each row as often as it counts, and number its copies from 0."""
    row = np.repeat(np.arange(len(counts)), counts)
    return row, np.arange(len(row)) - (np.cumsum(counts) - counts)[row]


def directions(figures: Figures, lens: Lens | None) -> Array:
    """Give the gaze as unit vectors in the picture, as the lens shows it."""
    ahead = np.exp(1j * figures.heading)
    if lens is None:
        return np.asarray(ahead)
    known = np.isfinite(figures.heading)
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

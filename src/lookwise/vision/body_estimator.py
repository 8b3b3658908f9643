"""What the rest of lookwise asks of a body estimator, so that a better one can take its place."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from lookwise.codes.arrays import Floats, Picture
from lookwise.errors import LookwiseError
from lookwise.vision import body_points as named
from lookwise.vision.body_points import HEAD, MOST_PEOPLE, head_width
from lookwise.vision.crops import Square

_SAME_HEAD = 0.75  # in head widths, as are the next two
_ON_LIMB = 0.85
_SAME_FLANK = 0.45
_BEYOND_DOUBT = 0.72
_LIMB_ENDS = [named.LEFT_WRIST, named.RIGHT_WRIST, named.LEFT_ANKLE, named.RIGHT_ANKLE]
_FLANKS = np.array([named.LEFT_SHOULDER, named.LEFT_HIP, named.LEFT_KNEE]) + np.array([[0], [1]])


class Crowded(LookwiseError):
    """A frame shows more than `MOST_PEOPLE`."""

    cause = f"a frame shows more than {MOST_PEOPLE} people"
    remedy = "Crop the picture to the people that you study"

    def __str__(self) -> str:
        return f"{self.cause.capitalize()}. {self.remedy}."


@dataclass(frozen=True)
class Body:
    keypoints: Floats
    """17 × 3, as in `body_points`. Absent points still hold the likeliest place."""
    score: float
    """How sure the estimator is that this is a person, from 0 to 1."""
    region: Square
    """Where to look for this person next."""

    @cached_property
    def head(self) -> Square:
        """The middle and the width of the head."""
        placed = np.column_stack([self.keypoints[:, :2], np.ones(len(self.keypoints))])
        x, y = placed[HEAD, :2].mean(axis=0).tolist()
        return Square(x, y, float(head_width(placed)), self.region.angle)

    def moved(self, shift: complex) -> "Body":
        keypoints = np.add(self.keypoints, (shift.real, shift.imag, 0), dtype=np.float32)
        return replace(self, keypoints=keypoints, region=self.region.moved(shift))

    def is_at(self, x: float, y: float, widths: float = _SAME_HEAD) -> bool:
        return math.hypot(x - self.head.x, y - self.head.y) < widths * self.head.side

    def is_part_of(self, other: "Body") -> bool:
        """Whether this is only another's hand or foot, or their body under a second head."""
        if self.score >= _BEYOND_DOUBT:
            return False
        ends, width = other.keypoints[_LIMB_ENDS], other.head.side
        apart = np.hypot(*(ends[ends[:, 2] > 0, :2] - (self.head.x, self.head.y)).T)
        shifts = self.keypoints[_FLANKS][:, None, :, :2] - other.keypoints[_FLANKS][..., :2]
        is_near = np.linalg.norm(shifts, axis=-1).mean(axis=-1) < _SAME_FLANK * width
        shares_flank = (is_near & other.keypoints[_FLANKS, 2].all(axis=1)).any()
        is_limb = (apart < _ON_LIMB * width).any() and self.head.side < width
        return bool(is_limb or shares_flank)


@dataclass(frozen=True)
class Tile(Square):
    """A part of a picture to search."""

    has_changed: Callable[[Square], bool] = field(default=lambda head: True, compare=False)
    """Whether a head at this place could be new. An estimator may pass over the other places."""


class BodyEstimator(Protocol):
    @property
    def signature(self) -> Mapping[str, Any]:
        """All that its output depends on beside the pixels, as JSON, with hashes under `models`."""

    def find(self, picture: Picture, tiles: Iterable[Tile], known: Sequence[Body]) -> list[Body]:
        """Give the people in these parts of a picture who are not among `known`."""

    def follow(self, picture: Picture, body: Body) -> Body | None:
        """Find the last frame's person in this one."""


def has_head_of(body: Body, others: Iterable[Body]) -> bool:
    return any(other.is_at(body.head.x, body.head.y) for other in others)


def is_among(body: Body, others: Sequence[Body]) -> bool:
    """Whether a newly found body is one of these people, or a part of one."""
    return has_head_of(body, others) or any(map(body.is_part_of, others))

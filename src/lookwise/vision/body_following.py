"""Following people through one chunk of video, running networks only where the picture changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lookwise.arrays import Array, Picture
from lookwise.vision.body_estimator import Body, BodyEstimator, is_among
from lookwise.vision.crops import Square

_TILE_SHRINK = 0.56
_TILE_STRIDE = 0.75
_LEAST_TILE_PX = 110
_MOST_TILES_ACROSS = 6
_TILT = 0.7  # radians

_SEARCH_EVERY_MS = 290
_SEARCHES_A_SWEEP = 32  # every tile gets its turn, for someone who was missed and sits still
REREAD_MS = 1000
_LOST_MS = 2000
_THUMBNAIL_PX = 256
_PATCH_PX = 32
_CHANGE_LEVELS = 20
_STIRRED_SIDE = 0.07  # of a tile: the smallest head that the detector finds in it


def tiles_of(picture: Picture) -> list[Square]:
    """Cover a picture with overlapping squares, from all of it down to a sixth of its length.

    Two tilted views are for people who bend or recline, and a wider one for close-ups.
    """
    height, width = picture.shape[:2]
    whole = Square.around(picture)
    tiles = [replace(whole, angle=angle) for angle in (0, -_TILT, _TILT)]
    tiles.append(replace(whole, side=1.6 * whole.side))
    side = whole.side * _TILE_SHRINK
    while side >= max(_LEAST_TILE_PX, whole.side / _MOST_TILES_ACROSS):
        tiles += [Square(x, y, side) for y in _spread(height, side) for x in _spread(width, side)]
        side *= _TILE_SHRINK
    return tiles


def _spread(length: int, side: float) -> list[float]:
    if side >= length:
        return [length / 2]
    count = math.ceil((length - side) / (_TILE_STRIDE * side)) + 1
    return list(np.linspace(side / 2, length - side / 2, count).tolist())


@dataclass(frozen=True)
class _Followed:
    body: Body
    read_ms: float
    patches: Array
    """How the head and the body looked when the keypoints were read."""


class BodyFollower:
    """Gives each frame's people, in the order that the frames are shown."""

    def __init__(self, estimator: BodyEstimator) -> None:
        self._estimator = estimator
        self._followed: list[_Followed] = []
        self._lost: list[_Followed] = []
        self._shape: tuple[int, ...] = ()
        self._tiles: list[Square] = []
        self._searches = 0
        self._searched_ms = -math.inf
        self._thumbnail: Array | None = None
        self._searched_bodies: list[Body] = []

    def step(self, picture: Picture, time_ms: float) -> list[Body]:
        if picture.shape != self._shape:
            self._shape, self._tiles = picture.shape, tiles_of(picture)
            self._followed, self._lost, self._thumbnail = [], [], None
        tiles = [_close_up(person.body) for person in self._follow(picture, time_ms)]
        bodies = [person.body for person in self._followed]
        if self._thumbnail is None or time_ms - self._searched_ms >= _SEARCH_EVERY_MS:
            self._lost = [
                person
                for person in self._lost
                if time_ms - person.read_ms < _LOST_MS and not is_among(person.body, bodies)
            ]
            tiles = [_close_up(person.body) for person in self._lost]
            tiles += self._tiles_due(picture, bodies)
            self._searched_ms = time_ms
        found = self._estimator.find(picture, tiles, bodies)
        self._followed += [_Followed(body, time_ms, _patches(picture, body)) for body in found]
        return bodies + found

    def _follow(self, picture: Picture, time_ms: float) -> list[_Followed]:
        """Move everyone on to this frame, and give those who were lost."""
        kept: list[_Followed] = []
        lost = []
        for person in sorted(self._followed, key=lambda person: -person.body.score):
            changed = cv2.absdiff(_patches(picture, person.body), person.patches) > _CHANGE_LEVELS
            if changed.mean() < 0.004 and time_ms - person.read_ms < REREAD_MS:
                kept.append(person)
                continue
            body = self._estimator.follow(picture, person.body)
            if body is None or is_among(body, (other.body for other in kept)):
                lost.append(person)
            else:
                kept.append(_Followed(body, time_ms, _patches(picture, body)))
        self._followed = kept
        self._lost += lost
        return lost

    def _tiles_due(self, picture: Picture, bodies: Sequence[Body]) -> list[Square]:
        """Give the tiles that changed in a way that nobody known explains, and a few in turn."""
        scale = min(1.0, _THUMBNAIL_PX / max(picture.shape[:2]))
        size = [max(1, round(length * scale)) for length in picture.shape[1::-1]]
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        before, self._thumbnail = self._thumbnail, cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        explained, self._searched_bodies = [*self._searched_bodies, *bodies], list(bodies)
        if before is None:
            return self._tiles
        stirred = cv2.absdiff(self._thumbnail, before) > _CHANGE_LEVELS
        for body in explained:
            points, margin = body.keypoints[:, :2], 1.2 * body.head.side
            stirred[_window(points.min(axis=0) - margin, points.max(axis=0) + margin, scale)] = 0
        self._searches += 1
        due = []
        for number, tile in enumerate(self._tiles):
            middle, reach = np.array([tile.x, tile.y]), 0.45 * tile.side
            area = stirred[_window(middle - reach, middle + reach, scale)].sum()
            in_turn = (number + self._searches) % _SEARCHES_A_SWEEP == 0
            if in_turn or area >= (_STIRRED_SIDE * tile.side * scale) ** 2:
                due.append(tile)
        return due


def _window(low: Array, high: Array, scale: float) -> tuple[slice, slice]:
    (left, top), (right, bottom) = np.maximum(np.array([low, high]) * scale, 0).astype(int)
    return slice(top, bottom + 1), slice(left, right + 1)


def _close_up(body: Body) -> Square:
    return Square(body.head.x, body.head.y + body.head.side, 10 * body.head.side)


def _patches(picture: Picture, body: Body) -> Array:
    head = replace(body.head, side=2.5 * body.head.side)
    trunk = replace(body.region, side=0.6 * body.region.side)
    return np.concatenate([square.cut(picture, _PATCH_PX) for square in (head, trunk)])

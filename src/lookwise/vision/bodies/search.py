"""Choosing where to look for new people: where the picture changed, and nobody known is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Bools, Picture
from lookwise.vision.bodies.motion import Shot, Window, changed, halvings_for, window
from lookwise.vision.body_estimator import Body, Tile
from lookwise.vision.body_points import BONES, LEFT_SHOULDER, NOSE, RIGHT_SHOULDER
from lookwise.vision.crops import Square

_TILE_SHRINK = 0.56
_TILE_STRIDE = 0.75
_VIDEO_SLACK = 0.05  # a still is searched only once, so its tiles overlap more
_LEAST_TILE_PX = 110
_MOST_TILES_ACROSS = 6
_TILT = 0.7  # radians

_LEAST_THUMBNAIL_PX = 192
_STIRRED_SIDE = 0.07  # of a tile: the smallest head that the detector finds in it
_TALLEST = 1.0  # in sides of a tile: something taller that moves is left to a larger tile
_SEARCHES_A_SWEEP = 32  # every tile gets its turn, for someone who was missed and sits quietly
_WALKER_SHARE = 0.006  # of the picture: the least that moves of someone who gets a close-up
_EDGE_LEVELS = 10
_NEW_SHARE = 0.03  # of the pixels around a head
_LIMBS = np.array([*BONES, (NOSE, LEFT_SHOULDER), (NOSE, RIGHT_SHOULDER)])
_LIMB_WIDTH = 2.2  # in head widths


def tiles_of(picture: Picture, slack: float = 0) -> list[Tile]:
    """Cover a picture with overlapping squares, from all of it down to a sixth of its length.

    Two tilted views give a second and third chance, and a wider one is for close-ups. The detector
    finds someone who lies about as well as someone upright, so it needs no turned tiles.
    """
    height, width = picture.shape[:2]
    whole = Tile(**vars(Square.around(picture)))
    tiles = [replace(whole, angle=angle) for angle in (0, -_TILT, _TILT)]
    tiles.append(replace(whole, side=1.6 * whole.side))
    side = whole.side * _TILE_SHRINK
    while side >= max(_LEAST_TILE_PX, whole.side / _MOST_TILES_ACROSS):
        columns, rows = (_spread(length, side, slack) for length in (width, height))
        tiles += [Tile(x, y, side) for y in rows for x in columns]
        side *= _TILE_SHRINK
    return tiles


def _spread(length: int, side: float, slack: float) -> list[float]:
    count = math.ceil((length - side) / ((_TILE_STRIDE + slack) * side) - slack) + 1
    if count <= 1:
        return [length / 2]
    return list(np.linspace(side / 2, length - side / 2, count).tolist())


@dataclass
class _Watched:
    tile: Tile
    part: Window
    background: Array
    """The thumbnail at this tile's last turn, as far as no known person covered it."""
    stirred_ms: float = -math.inf
    """When a movement last had it searched."""


class BodySearch:
    """Watches the tiles of a video, from a first frame in which all of `tiles` are searched."""

    def __init__(self, shot: Shot) -> None:
        self.tiles = tiles_of(shot.picture, _VIDEO_SLACK)
        self._halvings = halvings_for(max(shot.picture.shape), _LEAST_THUMBNAIL_PX)
        self._before = shot.grey(self._halvings)
        level = [tile for tile in self.tiles if not tile.angle]
        self._watched = [_Watched(t, self._window(t, 0.45), self._before) for t in level]
        self._bodies: Sequence[Body] = ()
        self._searches = 0
        self._walker = complex(math.inf)

    def explain(self, bodies: Sequence[Body]) -> None:
        """Note who was there at a search, so that their moving away is no news at the next."""
        self._bodies = bodies

    def tiles_due(self, shot: Shot, bodies: Sequence[Body], rest_ms: float) -> list[Tile]:
        """Give the tiles in which something unknown moves, and a few changed ones in turn.

        A curtain or a television moves all day, so a tile then rests for `rest_ms`.
        """
        grey = shot.grey(self._halvings)
        moved, self._before = changed(grey, self._before, self._halvings), grey
        free = self._free_of(bodies)
        stirred = moved & free & self._free_of(self._bodies)
        joined = cv2.dilate(stirred.astype(np.uint8), np.ones((3, 3), np.uint8))
        _, things, boxes, _ = cv2.connectedComponentsWithStats(joined)
        heights = boxes[:, cv2.CC_STAT_HEIGHT].take(things.astype(int)) * 2**self._halvings
        self._searches += 1
        due = self._close_up_of_walker(things, boxes, moved) if bodies else []
        for number, watched in enumerate(self._watched, self._searches):
            least = (_STIRRED_SIDE * watched.tile.side / 2**self._halvings) ** 2
            rested = shot.time_ms - watched.stirred_ms >= rest_ms
            if number % _SEARCHES_A_SWEEP == 0:
                new = _new_edges(grey, watched.background) & free
                if np.count_nonzero(new[watched.part]) < least / 4:
                    continue
                watched.background = np.where(free, grey, watched.background)
            elif rested and np.count_nonzero(stirred[watched.part]) >= least:
                new = _new_edges(grey, watched.background) & stirred
                new &= heights <= _TALLEST * watched.tile.side
                if np.count_nonzero(new[watched.part]) < least / 2:
                    continue
                watched.stirred_ms = shot.time_ms
            else:
                continue
            due.append(replace(watched.tile, has_changed=partial(self._has_changed, new)))
        return due

    def _close_up_of_walker(self, things: Array, boxes: Array, moved: Bools) -> list[Tile]:
        """Give a tile on the top of the largest unknown thing that moves, if it is on its way.

        One search easily misses the back of someone who passes close to others.
        """
        areas, scale = boxes[1:, cv2.CC_STAT_AREA], 2**self._halvings
        if areas.max(initial=0) < _WALKER_SHARE * things.size:
            return []
        thing = areas.argmax() + 1
        _, top, width, height, _ = boxes[thing].tolist()
        columns = np.nonzero(things[top : top + height // 3 + 1] == thing)[1]
        place, before = complex(columns.mean(), top) * scale, self._walker
        if abs(place - before) < width * scale / 8:  # a curtain or a television stays in its place
            return []
        self._walker, side = place, max(2.5 * width * scale, things.shape[1] * scale / 3.5)
        has_changed = partial(self._has_changed, moved)  # their head may be before a known body
        return [Tile(place.real, place.imag + side / 8, side, has_changed=has_changed)]

    def _has_changed(self, new: Bools, head: Square) -> bool:
        around = new[self._window(head, 0.75)]
        return bool(np.count_nonzero(around) > _NEW_SHARE * around.size)

    def _window(self, square: Square, reach: float) -> Window:
        return window(np.array([[square.x, square.y]]), reach * square.side, self._halvings)

    def _free_of(self, bodies: Sequence[Body]) -> Bools:
        covered, scale = np.zeros_like(self._before), 2**self._halvings
        for body in bodies:
            limbs = np.rint(body.keypoints[_LIMBS, :2] / scale).astype(np.int32)
            width = math.ceil(_LIMB_WIDTH * body.head.side / scale)
            cv2.polylines(covered, list(limbs), False, 1, width)
        return np.asarray(covered == 0)


def _new_edges(grey: Array, before: Array) -> Bools:
    """Tell where edges came or went. A change of exposure or a soft shadow moves none."""
    difference = np.subtract(grey, before, dtype=np.int16)
    return np.asarray(np.abs(difference - cv2.blur(difference, (7, 7))) > _EDGE_LEVELS)

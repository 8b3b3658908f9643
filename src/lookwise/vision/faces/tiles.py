"""Where to look for a face that is small in a large picture, such as a call's tile."""

import math

import cv2
import numpy as np

from lookwise.codes.arrays import Picture
from lookwise.vision.crops import Square

# The detector finds a face that fills a twelfth of its view, and gaze needs one of 40 pixels.
_LEAST_SIDE_PX, _LARGE_PX = 480, 800
_TILES_ACROSS, _OVERLAP = 3, 0.2
_FOCUS_SIDES_PX = (200, 600)
_SAMPLED_PX = 40
_VISIBLE_LEVELS = 12


def tiles_of(picture: Picture) -> list[Square]:
    """Give the tiles that cover a large picture, without the blank ones. A small one needs none."""
    height, width = picture.shape[:2]
    if max(width, height) <= _LARGE_PX:
        return []
    side = max(_LEAST_SIDE_PX, max(width, height) / _TILES_ACROSS)

    def centres(length: int) -> list[float]:
        steps = math.ceil((length - side) / (side * (1 - _OVERLAP)))
        return [length / 2] if steps < 1 else [*np.linspace(side / 2, length - side / 2, steps + 1)]

    tiles = [Square(x, y, side) for y in centres(height) for x in centres(width)]
    return [tile for tile in tiles if np.ptp(_sample(picture, tile)) > _VISIBLE_LEVELS]


def views_around(focus: tuple[float, float] | None) -> list[Square]:
    """Give close views of the point at which the user says that the face is."""
    return [] if focus is None else [Square(*focus, side) for side in _FOCUS_SIDES_PX]


class TileRota:
    """Gives a video's tiles a few at a time, and none that is as it was when last searched."""

    def __init__(self) -> None:
        self._searched: dict[Square, Picture] = {}
        """The longest ago comes first."""

    def due(self, picture: Picture, most_changed: int) -> list[Square]:
        now = {tile: _sample(picture, tile) for tile in tiles_of(picture)}
        changed = [
            tile
            for tile, then in self._searched.items()
            if tile in now and cv2.norm(then, now[tile], cv2.NORM_INF) > _VISIBLE_LEVELS
        ]
        due = [tile for tile in now if tile not in self._searched] + changed[:most_changed]
        for tile in due:
            self._searched.pop(tile, None)
            self._searched[tile] = now[tile]
        return due


def _sample(picture: Picture, tile: Square) -> Picture:
    """Give a coarse grid of a tile's green levels."""
    left, top = (max(round(centre - tile.side / 2), 0) for centre in (tile.x, tile.y))
    side, step = round(tile.side), round(tile.side / _SAMPLED_PX)
    return picture[top : top + side : step, left : left + side : step, 1].copy()

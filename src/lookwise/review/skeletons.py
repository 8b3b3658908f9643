"""A room's stored keypoints, drawn as a picture for when there is no video."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from lookwise.codes.arrays import Floats, Picture
from lookwise.room.people import Bodies, People
from lookwise.room.regions import Region, Size
from lookwise.vision.body_points import BONES

_MARGIN = 1.08
_LONGEST_SIDE = 1280
_GROUND, _BONE = (34, 39, 48), (190, 198, 210)


class Skeletons:
    def __init__(self, people: People) -> None:
        self._people = people
        self._open: tuple[int, Bodies] | None = None

    @cached_property
    def _survey(self) -> tuple[list[int], Floats]:
        """Give the last frame with a body up to each chunk, and the furthest x and y of any."""
        lasts: list[int] = []
        furthest = np.full(2, 100.0)
        for block in self._people.blocks():
            lasts.append(int(block.frame.max(initial=lasts[-1] if lasts else -1)))
            points = np.nan_to_num(block.keypoints[block.keypoints[..., 2] > 0][:, :2])
            furthest = np.maximum(furthest, points.max(axis=0, initial=0))
        return lasts, furthest

    def extent(self, regions: Sequence[Region]) -> Size:
        """Give the size of a picture that holds every keypoint and region."""
        corners = [(region.outline.real.max(), region.outline.imag.max()) for region in regions]
        width, height = np.vstack([self._survey[1] * _MARGIN, *corners]).max(axis=0)
        return int(width) + 1, int(height) + 1

    def bodies(self, frame: int) -> Floats:
        """Give the keypoints of everyone who was found in a frame."""
        place, opened = int(np.searchsorted(self._survey[0], frame)), self._open
        if place == len(self._people.chunks):
            return np.empty((0, 17, 3))
        if opened is None or opened[0] != place:
            block = next(replace(self._people, chunks=self._people.chunks[place:]).blocks())
            # Alone, a chunk counts its frames from 0.
            shift = self._survey[0][place] - block.frame.max()
            opened = self._open = place, replace(block, frame=block.frame + shift)
        return np.asarray(opened[1].keypoints[opened[1].frame == frame])

    def picture(self, frame: int, size: Size) -> Picture:
        scale = _LONGEST_SIDE / max(size)
        width, height = (max(round(side * scale), 1) for side in size)
        picture = np.full((height, width, 3), _GROUND, np.uint8)
        bones = self.bodies(frame)[:, np.array(BONES)].reshape(-1, 2, 3)
        lines = np.nan_to_num(bones[(bones[..., 2] > 0).all(axis=1)][..., :2] * scale)
        cv2.polylines(picture, list(lines.astype(np.int32)), False, _BONE, 3, cv2.LINE_AA)
        return picture

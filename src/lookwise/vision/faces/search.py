"""When to search a video for new faces, and telling them from clutter that only looks like one."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from lookwise.codes.arrays import Picture
from lookwise.media.frames import Frame
from lookwise.vision.crops import Square
from lookwise.vision.faces.appearance import judge_appearance
from lookwise.vision.faces.finding import (
    HARD_SEARCHES,
    Face,
    distinct,
    refind,
    search,
    search_closely,
    search_harder,
)
from lookwise.vision.faces.measures import cut_eyes, read_faces
from lookwise.vision.faces.tiles import TileRota

_URGENT_MS, _ROUTINE_MS, _BESIDE_A_CHILD_MS = 240, 960, 1920
_HARDER_EVERY = 4  # searches
_REMEMBER_LOST_MS = 5000
_TILES_AT_ONCE = 3
_NO_FACE = 0.3
_PATCH_PX = 32
_STILL_SHARE = 0.08  # of a patch's own mean level


class FaceSearch:
    """Searches one chunk's frames, in their order."""

    def __init__(self, close_views: Sequence[Square] = ()) -> None:
        self._close_views, self._tiles = close_views, TileRota()
        self.searched_ms = self.due_ms = -math.inf
        self._searches = 0
        self._lost: list[tuple[float, Face]] = []
        self._clutter: list[tuple[Face, Picture]] = []
        """Glimpses that never moved, each with the picture in which it was last seen."""
        self._searched: Picture | None = None

    def look(self, frame: Frame, faces: list[Face], lost: Sequence[Face], now: bool) -> list[Face]:
        """Give a frame's followed faces, with any new ones if a search is due or wanted `now`."""
        now_ms = frame.container_ms
        self._lost = [
            (when_ms, old)
            for when_ms, old in (*self._lost, *((now_ms, face) for face in lost))
            if now_ms - when_ms < _REMEMBER_LOST_MS and not any(f.is_at(old.region) for f in faces)
        ]
        if now or now_ms >= self.searched_ms + self._wait_ms(faces):
            self.searched_ms = now_ms
            faces = self._search(frame.picture, faces)
        self.due_ms = self.searched_ms + self._wait_ms(faces)
        return faces

    def _wait_ms(self, faces: Sequence[Face]) -> float:
        is_missed = any(
            old.has_been_clear and not any(face.is_at(old.region) for face in faces)
            for _, old in self._lost
        )
        if is_missed or _nobody_among(faces):
            return _URGENT_MS
        return _BESIDE_A_CHILD_MS if has_child(faces) else _ROUTINE_MS

    def _search(self, picture: Picture, faces: list[Face]) -> list[Face]:
        self._clutter = [
            (face, old) for face, old in self._clutter if _is_still(face, old, picture)
        ]
        clutter = [face for face, _ in self._clutter]
        faces = distinct([*faces, *(refind(picture, old) for _, old in self._lost)])
        faces = distinct(faces + search(picture, faces + clutter, near=_nobody_among(faces)))
        tiles = self._tiles.due(picture, 1 if has_child(faces) else _TILES_AT_ONCE)
        views = [*self._close_views, *tiles]
        faces = distinct(faces + search_closely(picture, faces + clutter, views))
        # A parent in clear view must not end the search for a child in the shadows.
        if _nobody_among(faces) or self._searches % _HARDER_EVERY == 0:
            kind = self._searches % HARD_SEARCHES
            faces = distinct(faces + search_harder(picture, faces + clutter, kind))
        before, self._searched = self._searched, picture
        still = [
            face for face in faces if before is not None and _is_clutter(face, before, picture)
        ]
        self._clutter += [(face, picture) for face in still]
        self._searches += 1
        return [face for face in faces if face not in still]


def _nobody_among(faces: Sequence[Face]) -> bool:
    return not any(face.has_been_clear for face in faces)


def has_child(faces: Sequence[Face]) -> bool:
    clear = [face.mesh.appearance for face in faces if face.detection is None]
    return bool(clear) and bool(judge_appearance(np.array(clear))["youth"].max() > 0)


def _is_clutter(face: Face, before: Picture, now: Picture) -> bool:
    """A child can keep still behind a shoulder, so the gaze network must see no face in it."""
    if face.has_been_clear or not _is_still(face, before, now):
        return False
    grey = np.asarray(cv2.cvtColor(now, cv2.COLOR_RGB2GRAY), np.uint8)
    reading = read_faces([face], [cut_eyes(grey, face.mesh)])
    return bool(max(reading["fitted"], reading["eyes_seen"]) < _NO_FACE)


def _is_still(face: Face, before: Picture, now: Picture) -> bool:
    middle = replace(face.region, side=0.7 * face.region.side)
    one, other = (cv2.blur(middle.cut(picture, _PATCH_PX), (3, 3)) for picture in (before, now))
    return bool(np.percentile(cv2.absdiff(one, other), 98) < _STILL_SHARE * one.mean() + 1)

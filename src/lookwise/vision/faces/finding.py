"""Finding the faces in one picture, dark, small, tilted and half-covered ones included."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from lookwise.codes.arrays import Picture, Pixels
from lookwise.vision.crops import Square
from lookwise.vision.detection import FAR_FACES, NEAR_FACES, Detection, Detector
from lookwise.vision.faces.mesh import Mesh, brighten, centre_brightness, fit_mesh, region_of
from lookwise.vision.faces.tiles import tiles_of

CONFIRMED = 0.0
"""The mesh presence from which a face counts as clearly seen."""
HARD_SEARCHES = 3
"""How many kinds of harder search `search_harder` has."""

_HOPELESS = -4.0
_LEAST_SCORE = 0.35
_GLIMPSE_SCORE = 0.55  # what the detector alone must give to start following a face
_CLOSE_UP = 1.6  # a face fills 40% of the close-up, which suits the near detector
_SAME_FACE = 0.3  # of a region's side, which is about half a face
_MOST_FACES = 6
_TILT = math.radians(55)
_GAMMA = (255 * np.linspace(0, 1, 256) ** 0.5).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Face:
    """A face that the mesh confirms, or a glimpse: a turned or covered one that it does not."""

    mesh: Mesh
    detection: Detection | None = None
    """For a glimpse, the detector's hit, whose place is surer than the mesh's."""
    was_clear: bool = False
    """Whether the mesh confirmed it in a frame from which it was followed. Clutter never is."""

    @property
    def has_been_clear(self) -> bool:
        return self.was_clear or self.detection is None

    @cached_property
    def region(self) -> Square:
        return self.mesh.region if self.detection is None else region_of(self.detection)

    def is_at(self, place: Square) -> bool:
        own = self.region
        reach = _SAME_FACE * (own.side + place.side) / 2
        return math.hypot(own.x - place.x, own.y - place.y) < reach


def refind(picture: Pixels, face: Face) -> Face | None:
    """Find a neighbouring frame's face in this one, detecting only if the mesh loses it."""
    if face.detection is None:
        mesh = fit_mesh(picture, face.region)
        if mesh.presence >= CONFIRMED:
            return Face(mesh)
    found = look_closely(picture, face.region, _LEAST_SCORE)
    return found and replace(found, was_clear=face.has_been_clear)


def look_closely(picture: Pixels, place: Square, least_score: float) -> Face | None:
    """Detect again on a brightened close-up of one place."""
    close_up = replace(place, side=place.side * _CLOSE_UP, angle=place.angle / 2)
    hits = NEAR_FACES.detect(picture, close_up, _LEAST_SCORE, _lift_centre)
    for hit in hits:
        if math.dist(hit.centre, (place.x, place.y)) < 0.4 * place.side:
            face = _confirm(picture, hit)
            return face if face.detection is None or hit.score >= least_score else None
    return None


def search(picture: Picture, known: Sequence[Face], *, near: bool) -> list[Face]:
    """Give the faces of the whole picture, but none where one is `known`."""
    whole = Square.around(picture)
    detectors = (FAR_FACES, NEAR_FACES) if near else (FAR_FACES,)
    return _examine(picture, [(detector, whole) for detector in detectors], known, lift=False)


def search_closely(picture: Picture, known: Sequence[Face], views: Sequence[Square]) -> list[Face]:
    """Search parts of a picture, for faces that are too small to be found in the whole."""
    return _examine(picture, [(FAR_FACES, view) for view in views], known, lift=False)


def search_harder(picture: Picture, known: Sequence[Face], kind: int) -> list[Face]:
    """Search with the shadows lifted: whole (kind 0), tilted each way (1), or in tiles (2)."""
    whole = Square.around(picture)
    height, width = picture.shape[:2]
    views = [
        [whole],
        [replace(whole, angle=angle) for angle in (-_TILT, _TILT)],
        [Square(width * x, height * y, whole.side * 0.6) for x in (0.3, 0.7) for y in (0.3, 0.7)],
    ][kind]
    return _examine(picture, [(FAR_FACES, view) for view in views], known, lift=True)


def find_in_still(picture: Picture, close_views: Sequence[Square] = ()) -> list[Face]:
    """Search a picture that has no neighbours, as hard as it takes."""
    faces = search(picture, [], near=True)
    faces = distinct(faces + search_closely(picture, faces, [*close_views, *tiles_of(picture)]))
    for kind in range(HARD_SEARCHES):
        if kind == 0 or all(face.detection for face in faces):
            clear = [face for face in faces if face.detection is None]
            faces = distinct(faces + search_harder(picture, clear, kind))
    return faces


def distinct(faces: Iterable[Face | None]) -> list[Face]:
    """Keep the clearest of the faces at each place."""
    kept: list[Face] = []
    for face in sorted(filter(None, faces), key=lambda face: face.detection is not None):
        if not any(other.is_at(face.region) for other in kept):
            kept.append(face)
    return kept[:_MOST_FACES]


def _examine(
    picture: Picture, views: Sequence[tuple[Detector, Square]], known: Sequence[Face], lift: bool
) -> list[Face]:
    found: list[Face] = []
    for detector, view in views:
        hits = detector.detect(picture, view, _LEAST_SCORE, _lift_shadows if lift else None)
        for hit in hits[:_MOST_FACES]:
            place = region_of(hit)
            clear = [face for face in found if face.detection is None]
            if any(face.is_at(place) for face in (*known, *clear)):
                continue
            face: Face | None = _confirm(picture, hit)
            if face is not None and face.detection is not None:
                face = look_closely(picture, place, _GLIMPSE_SCORE)
            found = distinct([*found, face])
    return found


def _confirm(picture: Pixels, hit: Detection) -> Face:
    """Fit the mesh twice, since it is most exact on the crop that it chose itself."""
    first = fit_mesh(picture, region_of(hit))
    second = fit_mesh(picture, first.region) if first.presence > _HOPELESS else first
    mesh = second if second.presence >= min(first.presence, CONFIRMED) else first
    return Face(mesh, None if mesh.presence >= CONFIRMED else hit)


def _lift_shadows(crop: Picture) -> Picture:
    return np.asarray(cv2.LUT(crop, _GAMMA), np.uint8)


def _lift_centre(crop: Picture) -> Picture:
    return brighten(crop, centre_brightness(crop))

"""Every face of every frame, measured for the observation store."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from lookwise.arrays import Array, Picture
from lookwise.codes.files import sha256_of
from lookwise.media.frames import Frame
from lookwise.vision import face_mesh, gaze_network
from lookwise.vision.detection import FAR_FACES, NEAR_FACES
from lookwise.vision.face_finding import Face, find_in_still
from lookwise.vision.face_following import follow_faces
from lookwise.vision.face_measures import measure_face
from lookwise.vision.networks import HASHES
from lookwise.vision.observations import Sighting

_VERSION = 2  # raise it with any change to how faces are found or measured
_BATCH_FRAMES = 32

_Measured = tuple[dict[str, Any], list[dict[str, Array]]]


@cache
def face_models() -> dict[str, str]:
    """Give the SHA-256 of each network that observing faces uses."""
    names = (NEAR_FACES.network, FAR_FACES.network, face_mesh.NETWORK)
    return {name: HASHES[name] for name in names} | {"gaze": sha256_of(gaze_network.WEIGHTS)}


def columns_of(rows: Sequence[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


@dataclass(frozen=True)
class FaceObserver:
    stills: bool = False

    @property
    def signature(self) -> dict[str, Any]:
        return {"faces": _VERSION, "stills": self.stills, "models": face_models()}

    def watch(self, frames: Iterable[Frame]) -> Iterator[Sighting]:
        alone = ((frame, find_in_still(frame.picture)) for frame in frames)
        batch: list[_Measured] = []
        for frame, faces in alone if self.stills else follow_faces(frames):
            picture = frame.picture
            batch.append((_describe(picture), [self.measure(picture, face) for face in faces]))
            if len(batch) == _BATCH_FRAMES:
                yield from _with_gaze(batch)
                batch = []
        yield from _with_gaze(batch)

    def measure(self, picture: Picture, face: Face) -> dict[str, Array]:
        return measure_face(picture, face)


def _describe(picture: Picture) -> dict[str, Any]:
    height, width = picture.shape[:2]
    sampled = cv2.resize(picture, (128, 96), interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(sampled, cv2.COLOR_RGB2GRAY)
    thumbnail = cv2.resize(grey, (16, 12), interpolation=cv2.INTER_AREA)
    return {"size": (width, height), "thumbnail": thumbnail}


def _with_gaze(batch: Sequence[_Measured]) -> list[Sighting]:
    rows = [row for _, faces in batch for row in faces]
    estimates = gaze_network.estimate_gaze(columns_of(rows)) if rows else {}
    for place, row in enumerate(rows):
        del row["eyes"]  # the store holds no picture in which anyone can be recognised
        row.update({name: values[place] for name, values in estimates.items()})
    return [Sighting(*measured) for measured in batch]

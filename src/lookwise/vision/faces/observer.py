"""Every face of every frame, measured for the observation store."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Pixels
from lookwise.codes.boxes import Box
from lookwise.media.frames import Frame
from lookwise.media.windows import Colours, Greys, cropped
from lookwise.results.files import sha256_of
from lookwise.vision.detection import FAR_FACES, NEAR_FACES
from lookwise.vision.faces import appearance, gaze_network
from lookwise.vision.faces import mesh as face_mesh
from lookwise.vision.faces.finding import Face, find_in_still
from lookwise.vision.faces.following import Seen, follow_faces
from lookwise.vision.faces.measures import cut_eyes, read_faces
from lookwise.vision.faces.tiles import views_around
from lookwise.vision.networks import HASHES
from lookwise.vision.watching import Row, Sighting

_VERSION = 6  # raise it with any change to how faces are found or measured
_BATCH_FRAMES, _BATCH_PIXELS = 32, 16_000_000

_Row = dict[str, Array]


@cache
def face_models() -> dict[str, str]:
    """Give the SHA-256 of each network that observing faces uses."""
    names = (NEAR_FACES.network, FAR_FACES.network, face_mesh.NETWORK)
    own = {"gaze": sha256_of(gaze_network.WEIGHTS), "appearance": sha256_of(appearance.WEIGHTS)}
    return {name: HASHES[name] for name in names} | own


@dataclass(frozen=True)
class FaceObserver:
    stills: bool = False
    skipping: bool = True
    """False fits the mesh in every frame, to check what skipping costs."""
    crop: Box | None = None
    """The only part of the picture that is seen. Boxes are stored in pixels of the whole."""
    focus: tuple[float, float] | None = None
    """A point around which to search more closely."""

    @property
    def signature(self) -> dict[str, Any]:
        return {"faces": _VERSION, **asdict(self), "models": face_models()}

    def watch(self, frames: Iterable[Frame]) -> Iterator[Sighting]:
        return self._watch(frames, self.focus) if self.crop is None else self._watch_part(frames)

    def _watch_part(self, frames: Iterable[Frame]) -> Iterator[Sighting]:
        crop, sizes = self.crop, deque[tuple[int, ...]]()
        assert crop is not None

        def parts() -> Iterator[Frame]:
            for frame in frames:
                sizes.append(Colours(frame).shape[::-1])
                yield cropped(frame, crop)

        focus = self.focus and (self.focus[0] - crop.x, self.focus[1] - crop.y)
        corner = np.array([crop.x, crop.y, 0, 0], np.float32)
        for seen in self._watch(parts(), focus):
            rows = [{**row, "box": np.add(corner, row["box"])} for row in seen.candidates]
            yield Sighting({**seen.frame, "size": sizes.popleft(), "view": crop}, rows)

    def _watch(
        self, frames: Iterable[Frame], focus: tuple[float, float] | None
    ) -> Iterator[Sighting]:
        close_views = views_around(focus)
        alone = ((frame, find_in_still(frame.picture, close_views)) for frame in frames)
        seen = alone if self.stills else follow_faces(frames, close_views, skipping=self.skipping)
        before: Pixels | None = None
        for batch in _batches(seen):
            rows = _read([pair for view in batch for pair in view.eyes.items()])
            for view in batch:
                own = [self.row(view.frame, face, rows[face]) for face in view.eyes]
                changed = [row | _change(row["box"], before, view.grey) for row in own]
                yield Sighting(view.facts, changed)
                before = view.grey

    def row(self, frame: Frame, face: Face, measures: _Row) -> _Row:
        """Give what is stored of a face. A benchmark adds its baseline's measures here."""
        return measures


class _View:
    """A frame with its faces and their eyes."""

    def __init__(self, frame: Frame, faces: Sequence[Face]) -> None:
        self.grey = grey = Greys(frame)
        step = max(grey.shape[1] // 128, 1)
        thumbnail = cv2.resize(grey[::step, ::step], (16, 12), interpolation=cv2.INTER_AREA)
        self.frame = frame
        self.facts: Row = {"size": grey.shape[::-1], "thumbnail": thumbnail}
        self.eyes = {face: cut_eyes(grey, face.mesh) for face in faces}


def _batches(seen: Iterable[Seen]) -> Iterator[list[_View]]:
    """Group frames for the gaze network."""
    batch: list[_View] = []
    for frame, faces in seen:
        batch.append(_View(frame, faces))
        if len(batch) >= min(_BATCH_FRAMES, _BATCH_PIXELS / frame.pixels):
            yield batch
            batch = []
    if batch:
        yield batch


def _read(faces_and_eyes: Sequence[tuple[Face, Array]]) -> dict[Face, _Row]:
    if not faces_and_eyes:
        return {}
    faces, eyes = zip(*faces_and_eyes, strict=True)
    columns = read_faces(faces, eyes)
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return dict(zip(faces, rows, strict=True))


def _change(box: Array, before: Pixels | None, now: Pixels) -> _Row:
    """Give the most that a pixel of a face changed since the frame before, or -1 if unknown."""
    left, top, width, height = map(round, box.tolist())
    rows = slice(max(top, 0), min(top + height, now.shape[0]))
    columns = slice(max(left, 0), min(left + width, now.shape[1]))
    in_view = rows.start < rows.stop and columns.start < columns.stop
    most = -1.0
    if before is not None and before.shape == now.shape and in_view:
        most = cv2.norm(before[rows, columns], now[rows, columns], cv2.NORM_INF)
    return {"change": np.array(most, np.int16)}

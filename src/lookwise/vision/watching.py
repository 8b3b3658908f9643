"""A worker's part in observing a video: from one chunk's frames to one file of the store."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from lookwise.codes.arrays import Array
from lookwise.errors import InputError, UsageError
from lookwise.media.frames import Frame, read_frames
from lookwise.media.index import Chunk, VideoIndex, index_video
from lookwise.media.windows import Outside
from lookwise.results.files import atomic
from lookwise.results.zipped import size_of
from lookwise.vision.body_estimator import Crowded
from lookwise.vision.networks import on_cores

Row = Mapping[str, ArrayLike]
_STACKED_FRAMES = 500  # a video with one key frame has long chunks, and rows take much memory


@dataclass(frozen=True)
class Sighting:
    """What one frame showed: facts of the frame, and one row for each candidate face or body."""

    frame: Row
    candidates: Sequence[Row]


class Observer(Protocol):
    """Turns pixels into numbers. It is pickled, to reach the workers."""

    @property
    def signature(self) -> Mapping[str, Any]:
        """All that its output depends on beside the video, as JSON. A change discards the store."""

    def watch(self, frames: Iterable[Frame]) -> Iterable[Sighting]:
        """Give one sighting for each frame of a chunk. No state may outlive the call."""


@dataclass(frozen=True)
class Assignment:
    """All that a worker is told of a video."""

    video: Path
    """A full path, since the worker has a working folder of its own."""
    size: int
    observer: Observer
    signature: Mapping[str, Any]

    def index(self) -> VideoIndex:
        with self._unchanged():
            return index_video(self.video)

    def fill(self, chunk: Chunk, file: Path, cores: int) -> None:
        _keep_to_one_core()
        if self.observer.signature != self.signature:
            raise UsageError("A worker has other models. Start it from this same environment.")
        times: list[float] = []

        def frames() -> Iterator[Frame]:
            for frame in read_frames(self.video, chunk):
                times.append(frame.container_ms)
                yield frame

        with self._unchanged(), on_cores(cores):
            try:
                arrays = _columns(iter(self.observer.watch(frames())))
            except Crowded as error:
                raise InputError(self.video, error.cause, error.remedy) from error
            except Outside as error:
                raise InputError(self.video, str(error), "Check --crop") from error
        save_chunk(arrays | {"frames.container_ms": np.array(times)}, file)

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        if size_of(self.video) is None:
            remedy = "Keep the videos and the results on a disk that all workers share"
            raise InputError(self.video, "a worker does not find it", remedy)
        yield
        if size_of(self.video) != self.size:
            raise InputError(self.video, "it changed while it was read", "Run this again")


def save_chunk(arrays: Mapping[str, Any], file: Path) -> None:
    with atomic(file) as scratch, scratch.open("wb") as stream:
        np.savez(stream, **arrays)


@cache
def _keep_to_one_core() -> None:
    """Chunks are the unit of parallel work, and sums must not depend on how they are split."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _columns(sightings: Iterator[Sighting]) -> dict[str, Array]:
    parts: dict[str, list[Array]] = {}
    counts: list[int] = []
    while block := list(islice(sightings, _STACKED_FRAMES)):
        counts += [len(sighting.candidates) for sighting in block]
        tables = {
            "frames": [sighting.frame for sighting in block],
            "candidates": [row for sighting in block for row in sighting.candidates],
        }
        for table, rows in tables.items():
            for column in rows[0] if rows else ():
                values = np.array([row[column] for row in rows])
                parts.setdefault(f"{table}.{column}", []).append(values)
    columns = {label: np.concatenate(values) for label, values in parts.items()}
    return columns | {"candidates.frame": np.repeat(np.arange(len(counts)), counts)}

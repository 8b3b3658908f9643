"""Everyone in one recording, whether it came as pixels or as keypoints.

Bodies stay on disk, in the store of observations, and are read a chunk at a time.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.arrays import Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.errors import InputError
from lookwise.formats.poses import Poses, read_poses
from lookwise.formats.tables import LATEST_MS
from lookwise.parallel.batch import Work
from lookwise.results.placing import content_hash
from lookwise.results.recordings import Recording
from lookwise.results.records import Part, Source
from lookwise.results.result import Result
from lookwise.room.regions import Size
from lookwise.version import __version__
from lookwise.vision.bodies.face import no_faces, with_all_measures
from lookwise.vision.bodies.observer import BodyObserver
from lookwise.vision.observations import (
    STORE_VERSION,
    chunk_files,
    is_stored,
    observe,
    read_observations,
    write_index,
)
from lookwise.vision.watching import save_chunk

OWN_SOURCE = "lookwise"
_CHUNK_FRAMES = 3000
_BODY_COLUMNS = ("candidates.keypoints", "candidates.face")


@dataclass(frozen=True)
class Frames:
    """One row a frame."""

    number: Ints
    time_ms: Floats
    """NaN for unrelated pictures from a keypoint file, which have no times."""
    unrelated: bool
    images: Sequence[str] = ()
    """The names of unrelated pictures in a keypoint file."""


@dataclass(frozen=True)
class Bodies:
    """One row for each person in each frame, in order of frame."""

    frame: Ints
    """A row of `Frames`."""
    keypoints: Floats
    face: Floats
    """`vision.bodies.face.FACE_MEASURES`, or NaN."""


@dataclass(frozen=True)
class People:
    frames: Frames
    chunks: list[Path]
    keypoint_source: str
    size: Size | None
    """The picture's, which keypoint files do not tell."""
    source: Source
    models: dict[str, str]
    warnings: list[str]

    def blocks(self) -> Iterator[Bodies]:
        """Read the bodies of one chunk after the other."""
        first = 0
        for chunk in self.chunks:
            with np.load(chunk) as stored:
                frame = stored["candidates.frame"] + first
                keypoints, face = map(stored.get, _BODY_COLUMNS)
                first += len(stored["frames.container_ms"])
            keypoints = np.empty((0, 17, 3), np.float32) if keypoints is None else keypoints
            face = no_faces(len(frame)) if face is None else with_all_measures(face)
            yield Bodies(frame, keypoints, face)

    @property
    def bodies(self) -> Bodies:
        columns = zip(*(vars(block).values() for block in self.blocks()), strict=True)
        return Bodies(*map(np.concatenate, columns))


def is_keypoint_input(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".json"


def people_in_pixels(recording: Recording, work: Work, *, stills: bool) -> People:
    observe(recording, BodyObserver(stills), work, without=_BODY_COLUMNS)
    return people_in_store(recording.result.observations)


def people_in_store(folder: Path) -> People:
    """Read a store without its input."""
    index = json.loads((folder / "index.json").read_bytes())
    seen = read_observations(folder, without=_BODY_COLUMNS)
    chunks = [folder / name for name in index["files"]]
    if source := index.get("keypoint_source"):
        numbers, time_ms = seen.frames["number"], seen.frames["container_ms"]
        frames = Frames(numbers, time_ms, index["unrelated"], index["images"])
        return People(frames, chunks, source, None, Source(**index["input"]), {}, [])
    frames = Frames(np.arange(len(seen.time_ms)), seen.time_ms, index["observer"]["stills"])
    width, height = seen.frames["size"][0].tolist()
    found = Source(**seen.identity)
    return People(frames, chunks, OWN_SOURCE, (width, height), found, seen.models, seen.warnings)


def people_in_keypoints(recording: Recording, *, stills: bool, fps: float | None) -> People:
    """Read a keypoint file, or OpenPose's folder, into the recording's store."""
    path, folder = recording.path, recording.result.observations
    if not path.exists():
        raise InputError(path, "no such file", "Check the path")
    content: dict[str, Any] = {"sha256": next(iter(recording.hashes), None) or content_hash(path)}
    content |= {"bytes": path.stat().st_size} if path.is_file() else {}
    key = {"store_version": STORE_VERSION, "read_as": [__version__, stills, fps, content]}
    if not is_stored(folder, key):
        _store_keypoints(path, folder, key, stills, fps)
    return people_in_store(folder)


def _store_keypoints(
    path: Path, folder: Path, key: dict[str, Any], stills: bool, fps: float | None
) -> None:
    poses = read_poses(path)
    frames = _frames_of(poses, path, stills, fps)
    count = len(frames.number)
    files = chunk_files(folder, key, math.ceil(count / _CHUNK_FRAMES))
    for first, file in zip(range(0, count, _CHUNK_FRAMES), files, strict=True):
        span = slice(first, first + _CHUNK_FRAMES)
        rows = slice(*poses.frame.searchsorted([span.start, span.stop]))
        placed = poses.keypoints[rows, :, 2].any(axis=1)
        arrays = {
            "frames.container_ms": frames.time_ms[span],
            "frames.number": frames.number[span],
            "candidates.frame": poses.frame[rows][placed] - first,
            "candidates.keypoints": poses.keypoints[rows][placed],
        }
        save_chunk(arrays, file)
    identity = {"frames": count} | key["read_as"][-1]
    index = key | {"input": identity, "frames": count, "keypoint_source": poses.source}
    index |= {"unrelated": frames.unrelated, "images": list(frames.images), "warnings": []}
    write_index(folder, index, files)


def one_after_another(parts: Sequence[People], paths: Sequence[Path], result: Result) -> People:
    """Join a camera's consecutive files. Each begins where the one before it ends."""
    first = parts[0]
    numbers, times, listed, warnings = [], [], [], []
    number, start_ms = 0, 0.0
    for part, path in zip(parts, paths, strict=True):
        if (part.keypoint_source, part.size) != (first.keypoint_source, first.size):
            cause = f"its picture size or kind differs from that of {paths[0].name}"
            raise InputError(path, cause, "Join only the files of one camera")
        if part.frames.unrelated:
            raise InputError(path, "it holds unrelated pictures", "Give --fps, or do not join it")
        numbers.append(part.frames.number + number)
        times.append((part.frames.time_ms + start_ms).round(3))
        file = Part(**part.source.as_json(), path=result.stored_path(path))
        listed.append(file.but(first_frame=number, start_ms=start_ms))
        warnings += [f"{path.name}: {warning}" for warning in part.warnings]
        number, start_ms = int(numbers[-1][-1]) + 1, round(float(frame_offsets(times[-1])[-1]), 3)
    frames = Frames(np.concatenate(numbers), np.concatenate(times), unrelated=False)
    chunks = [chunk for part in parts for chunk in part.chunks]
    source = Source(frames=len(frames.number), parts=listed)
    return replace(first, frames=frames, chunks=chunks, source=source, warnings=warnings)


def _frames_of(poses: Poses, path: Path, stills: bool, fps: float | None) -> Frames:
    count, numbers = len(poses.images), poses.frame_numbers
    if not count:
        raise InputError(path, "it holds no frames", "Check that the pose tool found people")
    # COCO's results are of separate pictures, unless the user says otherwise by giving a rate.
    unrelated = stills or (poses.source == "coco" and fps is None)
    if count == 1 and fps is None:
        return Frames(np.arange(1), np.zeros(1), unrelated)
    last = count - 1 if unrelated or numbers is None else int(numbers[-1])
    if fps is not None and last * 1000 / fps > LATEST_MS:
        remedy = "Check --fps and the frames' numbers, or use --stills"
        raise InputError(path, f"its frame {last:,} lies over a week into the recording", remedy)
    if unrelated:
        time_ms = np.arange(count) * (1000 / fps if fps else np.nan)
        return Frames(np.arange(count), time_ms.round(3), True, poses.images)
    if numbers is None and count > 1:
        remedy = "Give each video's keypoints apart, or use --stills for unrelated pictures"
        raise InputError(path, "its frames are not one numbered series", remedy)
    if fps is None:
        remedy = "Give the video's rate with --fps, or use --stills for unrelated pictures"
        raise InputError(path, "keypoint files hold no times", remedy)
    numbers = np.arange(1) if numbers is None else numbers
    return Frames(numbers, (numbers * 1000 / fps).round(3), False)

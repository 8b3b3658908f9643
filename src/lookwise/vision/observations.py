"""The store of what was seen in each frame: the seam between slow and fast.

`<stem>.observations/` holds `index.json` and one `.npz` for each chunk of the video. Chunks depend
on the video alone and are observed apart, so the number of workers changes nothing.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from lookwise.arrays import Array, Floats
from lookwise.batch import Work
from lookwise.codes.files import atomic, sha256_of, write_json
from lookwise.codes.results import OBSERVATIONS, Recording
from lookwise.errors import InputError
from lookwise.media.frames import Frame, read_frames, times_from_first
from lookwise.media.index import Chunk, index_video, unreadable

STORE_VERSION = 1
Row = Mapping[str, ArrayLike]


@dataclass(frozen=True)
class Sighting:
    """What one frame showed: facts of the frame, and one row for each candidate face or body."""

    frame: Row
    candidates: Sequence[Row]


class Observer(Protocol):
    """Turns pixels into numbers."""

    @property
    def signature(self) -> Mapping[str, Any]:
        """All that its output depends on beside the video, as JSON. A change discards the store."""

    def watch(self, frames: Iterable[Frame]) -> Iterable[Sighting]:
        """Give one sighting for each frame of a chunk. No state may outlive the call."""


@dataclass(frozen=True)
class Observations:
    """A whole recording's sightings, as parallel arrays."""

    frames: dict[str, Array]
    """One row a frame: `container_ms`, `chunk` and the observer's facts."""
    candidates: dict[str, Array]
    """One row a candidate, in order of `frame`. With no candidate, that is its only column."""
    identity: dict[str, Any]
    """The input's size, hash, frame count and first frame's offset, for `run.json`."""
    warnings: list[str]

    @property
    def time_ms(self) -> Floats:
        return times_from_first(self.frames["container_ms"])


def observe(
    recording: Recording, observer: Observer, work: Work, *, without: Collection[str] = ()
) -> Observations:
    """Fill the chunks that the recording's store lacks, and read it whole."""
    index = index_video(recording.path)
    recording.check_place()
    folder = recording.file(OBSERVATIONS)
    identity = {"bytes": recording.path.stat().st_size, "sha256": sha256_of(recording.path)}
    key = {
        "store_version": STORE_VERSION,
        "input": identity,
        "observer": observer.signature,
        "chunks": [asdict(chunk) for chunk in index.chunks],
    }
    # The key is in each chunk's name, so a chunk of another input or model can never be read.
    tag = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:12]
    files = [folder / f"{tag}-{number:05}.npz" for number in range(len(index.chunks))]

    def fill(chunk: Chunk, file: Path) -> None:
        if file.is_file():
            work.advance(chunk.frames / index.frames)
        else:
            _fill(recording.path, chunk, observer, file, lambda: work.advance(1 / index.frames))

    futures = [work.executor.submit(fill, *pair) for pair in zip(index.chunks, files, strict=True)]
    wait(futures)
    for future in futures:
        future.result()
    key |= {"files": [file.name for file in files], "frames": index.frames}
    write_json(key | {"warnings": index.warnings}, folder / "index.json")
    for stale in set(folder.glob("*.npz")) - set(files):
        stale.unlink(missing_ok=True)
    observations = read_observations(folder, without=without)
    if not observations.identity["frames"]:
        raise unreadable(recording.path, "none of its frames can be decoded")
    return observations


def read_observations(folder: Path, *, without: Collection[str] = ()) -> Observations:
    """Read a store without its video. `without` names columns to skip, as `candidates.face`."""
    index = json.loads((folder / "index.json").read_bytes())
    if index["store_version"] > STORE_VERSION:
        raise InputError(folder, "a newer lookwise wrote it", "Upgrade lookwise")
    tables: dict[str, dict[str, list[Array]]] = {"frames": {}, "candidates": {}}
    count = 0
    for number, name in enumerate(index["files"]):
        with np.load(folder / name) as stored:
            arrays = {label: stored[label] for label in stored if label not in without}
        length = len(arrays["frames.container_ms"])
        arrays["candidates.frame"] += count
        arrays["frames.chunk"] = np.full(length, number)
        count += length
        for label, values in arrays.items():
            table, column = label.split(".")
            tables[table].setdefault(column, []).append(values)
    frames, candidates = (
        {column: np.concatenate(parts) for column, parts in tables[table].items()}
        for table in ("frames", "candidates")
    )
    warnings = list(index["warnings"])
    if count < index["frames"] and not warnings:
        warnings.append(f"{index['frames'] - count} damaged frames could not be decoded.")
    offset_ms = float(frames["container_ms"][0]) if count else 0.0
    identity = index["input"] | {"frames": count, "first_frame_offset_ms": offset_ms}
    return Observations(frames, candidates, identity, warnings)


def _fill(
    video: Path, chunk: Chunk, observer: Observer, file: Path, on_frame: Callable[[], None]
) -> None:
    times: list[float] = []

    def frames() -> Iterator[Frame]:
        for frame in read_frames(video, chunk):
            times.append(frame.container_ms)
            yield frame
            on_frame()

    sightings = list(observer.watch(frames()))
    counts = np.array([len(sighting.candidates) for sighting in sightings], dtype=int)
    arrays: dict[str, Any] = {
        "frames.container_ms": np.array(times),
        "candidates.frame": np.repeat(np.arange(len(times)), counts),
        **_stack("frames", [sighting.frame for sighting in sightings]),
        **_stack("candidates", [row for sighting in sightings for row in sighting.candidates]),
    }
    with atomic(file) as scratch, scratch.open("wb") as stream:
        np.savez(stream, **arrays)


def _stack(table: str, rows: Sequence[Row]) -> dict[str, Array]:
    columns = rows[0] if rows else ()
    return {f"{table}.{column}": np.array([row[column] for row in rows]) for column in columns}

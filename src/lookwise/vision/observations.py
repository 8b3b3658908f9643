"""The store of what was seen in each frame: the seam between slow and fast.

`<stem>.observations/` holds `index.json` and one `.npz` for each chunk of the video. Chunks depend
on the video alone and are observed apart, so the number of workers changes nothing.
"""

import hashlib
import json
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.errors import InputError, WorkerDied
from lookwise.media.frames import times_from_first
from lookwise.media.index import unreadable
from lookwise.parallel.batch import Work
from lookwise.results.archives import ZIP_DAMAGE
from lookwise.results.files import SCRATCH_SUFFIX, sha256_of, write_json
from lookwise.results.recordings import Recording
from lookwise.results.zipped import size_of
from lookwise.vision.watching import Assignment, Observer

STORE_VERSION = 1
_READING = {"reading": 2}
"""A store without this has its video indexed again, and keeps the chunks that still hold."""
_INDEX = "index.json"
_MOST_CORES = 4  # for one chunk: the networks are too small to use more
_WIDE = ("candidates.shape", "candidates.features")
_DAMAGE = (*ZIP_DAMAGE, ValueError, KeyError)


@dataclass(frozen=True)
class WideColumn:
    """A column that stays on disk until it is indexed: hours of it would fill the memory."""

    label: str
    files: list[Path]
    bounds: Ints
    """The first row of each file, and then the end."""

    def __len__(self) -> int:
        return int(self.bounds[-1])

    def __getitem__(self, rows: Ints | slice) -> Array:
        rows = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows % len(self)
        order = np.argsort(rows, kind="stable")
        groups = np.split(order, np.searchsorted(rows[order], self.bounds[1:-1]))
        gathered = np.empty(0)
        for file, first, places in zip(self.files, self.bounds, groups, strict=False):
            if len(places):
                with np.load(file) as stored:
                    values = stored[self.label]
                if not len(gathered):
                    gathered = np.empty((len(rows), *values.shape[1:]), values.dtype)
                gathered[places] = values[rows[places] - first]
        return gathered


@dataclass(frozen=True)
class Observations:
    """A whole recording's sightings, as parallel arrays."""

    frames: dict[str, Array]
    """One row a frame: `container_ms`, `chunk` and the observer's facts."""
    candidates: dict[str, Any]
    """Arrays and `WideColumn`s, in order of `frame`. With no candidate, that is the only one."""
    identity: dict[str, Any]
    """The input's size, hash, frame count and first frame's offset, for `run.json`."""
    warnings: list[str]
    models: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each network that made them."""

    @property
    def time_ms(self) -> Floats:
        return times_from_first(self.frames["container_ms"])

    @property
    def view(self) -> Ints:
        """Each frame's x, y, width and height of the part that was searched."""
        return self.frames.get("view", np.pad(self.frames["size"], [(0, 0), (2, 0)]))


def observe(
    recording: Recording, observer: Observer, work: Work, *, without: Collection[str] = ()
) -> Observations:
    """Fill the chunks that the recording's store lacks, and read it whole."""
    path, folder = recording.path, recording.result.observations
    if (size := size_of(path)) is None:
        raise InputError(path, "no such file", "Check the path")
    with recording.result.lock(work.check):
        identity = {"bytes": size, "sha256": next(iter(recording.hashes), None) or sha256_of(path)}
        key = {"store_version": STORE_VERSION, "input": identity, "observer": observer.signature}
        if is_stored(folder, key | _READING):
            work.advance(1)
        else:
            try:
                _fill(
                    folder,
                    key,
                    Assignment(path.absolute(), size, observer, observer.signature),
                    work,
                )
            except InputError as error:  # name it as the user did
                raise InputError(path, error.cause, error.remedy) from error
            except WorkerDied as error:
                cause = "the process that read it crashed, or was killed, on each attempt"
                remedy = "Convert it with another program or, if memory ran out, lower --workers"
                raise InputError(path, cause, remedy) from error
        observations = read_observations(folder, without=without)
    if not observations.identity["frames"]:
        raise unreadable(path, "none of its frames can be decoded")
    return observations


def _fill(folder: Path, key: dict[str, Any], assignment: Assignment, work: Work) -> None:
    (index,) = work.run([(assignment.index, 0)])
    key = key | {"chunks": [asdict(chunk) for chunk in index.chunks]}
    if index.pixel_aspect != 1:
        key["pixel_aspect"] = index.pixel_aspect
    files = chunk_files(folder.absolute(), key, len(index.chunks))
    cores = max(min(work.cores // len(files), _MOST_CORES), 1)
    calls = [
        (partial(assignment.fill, chunk, file, cores), chunk.frames / index.frames)
        for chunk, file in zip(index.chunks, files, strict=True)
        if not _is_whole(file)
    ]
    work.advance(max(1 - sum(share for _, share in calls), 0))
    work.run(sorted(calls, key=lambda call: -call[1]))  # the short ones last, so no core waits long
    if {file.name for file in files} - {file.name for file in folder.glob("*.npz")}:
        remedy = "Keep the results on a disk that all workers share"
        raise InputError(assignment.video, f"what a worker wrote is not in {folder}", remedy)
    facts = {"frames": index.frames, "warnings": index.warnings, "zero_ms": index.player_zero_ms}
    write_index(folder, key | _READING | facts, files)


def chunk_files(folder: Path, key: Mapping[str, Any], count: int) -> list[Path]:
    """The key is in each chunk's name, so a chunk of another input or model can never be read."""
    tag = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:12]
    return [folder / f"{tag}-{number:05}.npz" for number in range(count)]


def write_index(folder: Path, index: Mapping[str, Any], files: Collection[Path]) -> None:
    """Make these chunks the store, and remove earlier ones and what a killed worker left."""
    names = [file.name for file in files]
    write_json({**index, "files": names}, folder / _INDEX)
    present = {file.name for file in folder.iterdir() if file.suffix in (".npz", SCRATCH_SUFFIX)}
    for stale in present - set(names):
        (folder / stale).unlink(missing_ok=True)


def is_stored(folder: Path, key: Mapping[str, Any]) -> bool:
    """Whether a store is whole, and its index has all that `key` has."""
    try:
        index = json.loads((folder / _INDEX).read_bytes())
        same = all(index[name] == value for name, value in json.loads(json.dumps(key)).items())
        return same and all(_is_whole(folder / name) for name in index["files"])
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        return False


def _is_whole(chunk: Path) -> bool:
    """After a power cut, a file can have its name and not its content."""
    try:
        with zipfile.ZipFile(chunk) as archive:
            return archive.testzip() is None
    except (FileNotFoundError, *_DAMAGE):
        return False


def read_observations(folder: Path, *, without: Collection[str] = ()) -> Observations:
    """Read a store without its video. `without` names columns to skip, as `candidates.face`."""
    try:
        return _read(folder, without)
    except _DAMAGE as error:
        remedy = "Run again the command that wrote it, which keeps all human work"
        raise InputError(folder, f"it is damaged ({error!r})", remedy) from error


def _read(folder: Path, without: Collection[str]) -> Observations:
    index = json.loads((folder / _INDEX).read_bytes())
    if index["store_version"] > STORE_VERSION:
        raise InputError(folder, "a newer lookwise wrote it", "Upgrade lookwise")
    tables: dict[str, dict[str, list[Array]]] = {"frames": {}, "candidates": {}}
    count = 0
    files, wide = [folder / name for name in index["files"]], set[str]()
    for number, file in enumerate(files):
        with np.load(file) as stored:
            arrays = {label: stored[label] for label in stored if label not in (*without, *_WIDE)}
            wide |= stored.keys() & _WIDE
        length = len(arrays["frames.container_ms"])
        arrays["candidates.frame"] += count
        arrays["frames.chunk"] = np.full(length, number)
        count += length
        for label, values in arrays.items():
            table, column = label.split(".")
            tables[table].setdefault(column, []).append(values)
    bounds = np.cumsum([0, *map(len, tables["candidates"]["frame"])])
    on_disk = {label.split(".")[1]: WideColumn(label, files, bounds) for label in wide}
    frames, candidates = (
        {column: np.concatenate(parts.pop(column)) for column in list(parts)}
        for parts in tables.values()
    )
    warnings = list(index["warnings"])
    if count < index["frames"] and not warnings:
        warnings.append(f"{index['frames'] - count} damaged frames could not be decoded.")
    offset_ms = float(frames["container_ms"][0]) if count else 0.0
    identity = index["input"] | {"frames": count, "first_frame_offset_ms": offset_ms}
    if "zero_ms" in index:
        offset_ms = round(offset_ms - index["zero_ms"], 3)
        identity |= {"first_frame_offset_ms": offset_ms, "on_player_clock": True}
    models = index.get("observer", {}).get("models", {})  # a keypoint file has no observer
    return Observations(frames, candidates | on_disk, identity, warnings, models)

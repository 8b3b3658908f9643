"""What every keypoint reader gives."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

import ijson
import numpy as np

from lookwise.codes.arrays import Floats, Ints
from lookwise.errors import InputError
from lookwise.results.files import parse_json

_LARGE_BYTES = 20_000_000  # parsed whole, JSON takes ten times its size
_NUMBERED = re.compile(r"(.*?)(\d{1,15})(\D*)")


@dataclass(frozen=True)
class Poses:
    """The people of a keypoint file, in order of frame."""

    source: str
    """The tool that wrote the file."""
    keypoints: Floats
    """People × 17 × (x, y, confidence), in the order of `vision.body_points.NAMES`."""
    frame: Ints
    """For each person, a place in `frame_numbers`."""
    frame_numbers: Ints | None
    """Each frame's number in its video, from 0. None if the frames are not those of one video."""
    images: Sequence[str]
    """Each frame's name in the file."""


class Gathered:
    """People's keypoints as they are read, in one buffer that grows in place."""

    def __init__(self) -> None:
        self._keypoints, self._frames = bytearray(), array("q")

    def add(self, keypoints: Floats, frames: Iterable[int]) -> None:
        """`frames` gives each person's frame, numbered in the order of reading."""
        self._keypoints += keypoints.astype(np.float32).tobytes()
        self._frames.extend(frames)

    def poses(self, source: str, order: Ints, numbers: Ints | None, images: Sequence[str]) -> Poses:
        """`order` sorts the frames. `numbers` and `images` are already sorted."""
        keypoints = np.frombuffer(self._keypoints, np.float32).reshape(-1, 17, 3)
        frame = np.argsort(order)[np.array(self._frames, int)]
        if (np.diff(frame) < 0).any():
            rows = np.argsort(frame, kind="stable")
            frame = frame[rows]
            for point in range(17):  # so that there is never a second copy of all
                keypoints[:, point] = keypoints[rows, point]
        return Poses(source, keypoints, frame, numbers, images)


def batches(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def order_names(names: Sequence[str]) -> tuple[Ints, Ints | None]:
    """Sort names by their last number. Also give the numbers, if nothing else sets names apart."""
    kinds: dict[tuple[str, str], int] = {}
    kind, numbers = np.empty((2, len(names)), np.int64)
    for place, name in enumerate(names):
        split = _NUMBERED.fullmatch(PurePath(name).stem)
        kind[place] = kinds.setdefault((split[1], split[3]) if split else (name, ""), len(kinds))
        numbers[place] = int(split[2]) if split else -1
    rank = np.argsort([kinds[key] for key in sorted(kinds)])
    order = np.lexsort((numbers, rank[kind]))
    one_series = len(kinds) <= 1 and (np.diff(numbers[order], prepend=-1) > 0).all()
    return order, numbers[order] if one_series else None


def natural_key(name: str) -> list[int | str]:
    """Sort `part2` before `part10`."""
    return [int(p) if n % 2 else p for n, p in enumerate(re.split(r"(\d+)", name.casefold()))]


def read_json(path: Path) -> Any:
    try:
        return parse_json(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise _not_json(path, error) from error


def read_lazily(path: Path) -> Any:
    """Read JSON. In a large file, the list of people or frames becomes an iterator."""
    if path.stat().st_size < _LARGE_BYTES:
        return read_json(path)
    with path.open("rb") as file:
        if file.read(1000).lstrip().startswith(b"["):
            return _items(path, "item")
    meta_info: Any = next(_items(path, "meta_info"), {})
    return {"meta_info": meta_info, "instance_info": _items(path, "instance_info.item")}


def _items(path: Path, prefix: str) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            yield from ijson.items(file, prefix, use_float=True)
    except ijson.JSONError as error:
        raise _not_json(path, str(error).splitlines()[0]) from error


def _not_json(path: Path, cause: object) -> InputError:
    return InputError(path, f"not valid JSON ({cause})", "Check that the tool finished writing it")

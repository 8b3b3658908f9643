"""What every keypoint reader gives."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.arrays import Floats, Ints
from lookwise.errors import InputError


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


def from_frames(
    source: str, people: Sequence[Floats], numbers: Sequence[int] | None, images: Sequence[str]
) -> Poses:
    """Join each frame's people."""
    return Poses(
        source,
        np.concatenate([np.empty((0, 17, 3), np.float32), *people]),
        np.repeat(np.arange(len(people)), np.array([len(group) for group in people], int)),
        None if numbers is None else np.array(numbers, np.int64),
        images,
    )


def order_names(names: Sequence[str]) -> tuple[list[int], list[int] | None]:
    """Sort names by their last number. Also give the numbers, if nothing else sets names apart."""
    splits = [re.fullmatch(r"(.*?)(\d{1,15})(\D*)", Path(name).stem) for name in names]
    keys = [
        (split[1], split[3], int(split[2])) if split else (name, "", -1)
        for name, split in zip(names, splits, strict=True)
    ]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    one_series = all(splits) and len({key[:2] for key in keys}) <= 1 and len(set(keys)) == len(keys)
    return order, [keys[place][2] for place in order] if one_series else None


def natural_key(name: str) -> list[int | str]:
    """Sort `part2` before `part10`."""
    return [int(p) if n % 2 else p for n, p in enumerate(re.split(r"(\d+)", name.casefold()))]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        remedy = "Check that the tool finished writing it"
        raise InputError(path, f"not valid JSON ({error})", remedy) from error

"""OpenPose's `--write_json`: one file a frame."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.errors import InputError
from lookwise.formats.poses.layouts import from_openpose, scale_confidences, stack_people
from lookwise.formats.poses.sequence import Poses, from_frames, order_names, read_json

_ENDING = "_keypoints"
_LARGEST_FRAME_BYTES = 5_000_000


def is_openpose_folder(folder: Path) -> bool:
    """Tell whether a folder holds the frames of one recording, as OpenPose writes them."""
    files = sorted(_json_files(folder))
    named = [file for file in files if file.stem.lower().endswith(_ENDING)]
    # Renamed files count only as a numbered series, since a folder may hold unrelated ones.
    if not named and not order_names([file.name for file in files])[1]:
        return False
    return any(map(_is_frame, (named or files)[:3]))


def read_openpose(path: Path) -> Poses:
    """Read one frame's file, or a folder of them in the order of their numbers."""
    files = sorted(_json_files(path)) if path.is_dir() else [path]
    files = [file for file in files if file.stem.lower().endswith(_ENDING)] or files
    order, numbers = order_names([file.name for file in files])
    files = [files[place] for place in order]
    frames = [stack_people(_people_in(file), empty=25) for file in files]
    # The layout is judged on the whole recording, so that one odd skeleton cannot refuse it.
    points = stack_people([], empty=25)
    if any(len(people) for people in frames):
        points = np.concatenate([people for people in frames if len(people)])
    ends = np.cumsum([len(people) for people in frames])[:-1]
    people = np.split(scale_confidences(from_openpose(points)), ends)
    from_first = None if numbers is None else [number - numbers[0] for number in numbers]
    return from_frames("openpose", people, from_first, [file.name for file in files])


def _people_in(file: Path) -> list[Any]:
    content = read_json(file)
    if not isinstance(content, dict) or "people" not in content:
        raise InputError(file, "not one of OpenPose's files", "Move it out of this folder")
    return [
        person["pose_keypoints" if "pose_keypoints" in person else "pose_keypoints_2d"]
        for person in content["people"]
    ]


def _json_files(folder: Path) -> Iterator[Path]:
    for file in folder.iterdir():
        name = file.name.lower()
        if name.endswith(".json") and not name.startswith(".") and not name.endswith(".run.json"):
            yield file


def _is_frame(file: Path) -> bool:
    if not file.is_file() or file.stat().st_size > _LARGEST_FRAME_BYTES:
        return False
    try:
        return "people" in json.loads(file.read_bytes())
    except (TypeError, ValueError, RecursionError):
        return False

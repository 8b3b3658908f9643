"""OpenPose's `--write_json`: one file a frame."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.errors import InputError
from lookwise.formats.poses.layouts import from_openpose, scale_confidences, stack_people
from lookwise.formats.poses.sequence import Gathered, Poses, order_names, read_json

_ENDING = "_keypoints.json"
_JUDGED_TOGETHER = 2000
_LARGEST_FRAME_BYTES = 5_000_000


def is_openpose_folder(folder: Path) -> bool:
    """Tell whether a folder holds the frames of one recording, as OpenPose writes them."""
    names = _frame_files(folder)
    # Renamed files count only as a numbered series, since a folder may hold unrelated ones.
    if not names or (not names[0].lower().endswith(_ENDING) and order_names(names)[1] is None):
        return False
    return any(_is_frame(folder / name) for name in names[:3])


def read_openpose(path: Path) -> Poses:
    """Read one frame's file, or a folder of them in the order of their numbers."""
    folder, names = (path, _frame_files(path)) if path.is_dir() else (path.parent, [path.name])
    order, numbers = order_names(names)
    names = [names[place] for place in order]
    gathered, people, frames = Gathered(), [], []
    for frame, name in enumerate(names):
        found = _people_in(folder / name)
        people += found
        frames += [frame] * len(found)
        # The layout is judged on many people at once, so that one odd skeleton cannot refuse it.
        last = frame == len(names) - 1
        if last or len(people) >= 2 * _JUDGED_TOGETHER:
            taken = slice(None if last else _JUDGED_TOGETHER)
            points = from_openpose(stack_people(people[taken], empty=25))
            gathered.add(scale_confidences(points), frames[taken])
            del people[taken], frames[taken]
    from_first = None if numbers is None else numbers - numbers[:1]
    return gathered.poses("openpose", np.arange(len(names)), from_first, names)


def _people_in(file: Path) -> list[Any]:
    content = read_json(file)
    if not isinstance(content, dict) or "people" not in content:
        raise InputError(file, "not one of OpenPose's files", "Move it out of this folder")
    return [
        person["pose_keypoints" if "pose_keypoints" in person else "pose_keypoints_2d"]
        for person in content["people"]
    ]


def _frame_files(folder: Path) -> list[str]:
    """List the names that end as OpenPose's do, or else those of all JSON files."""
    names = sorted(
        name
        for name in (file.name for file in folder.iterdir())
        if name.lower().endswith(".json") and name[0] != "." and not name.endswith(".run.json")
    )
    return [name for name in names if name.lower().endswith(_ENDING)] or names


def _is_frame(file: Path) -> bool:
    if not file.is_file() or file.stat().st_size > _LARGEST_FRAME_BYTES:
        return False
    try:
        return "people" in json.loads(file.read_bytes())
    except (TypeError, ValueError, RecursionError):
        return False

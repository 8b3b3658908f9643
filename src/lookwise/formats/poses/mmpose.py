"""MMPose's 2D predictions, as its demo scripts and its inferencer save them."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.formats.poses.coco import LEAST_CONFIDENCE
from lookwise.formats.poses.layouts import (
    LayoutError,
    by_name,
    from_coco,
    scale_confidences,
    stack_people,
)
from lookwise.formats.poses.sequence import Gathered, Poses, batches

_FRAMES_AT_ONCE = 50  # each point is a list, and many live lists keep the garbage collector busy


def is_mmpose(entry: Any) -> bool:
    return isinstance(entry, dict) and ("instances" in entry or "keypoint_scores" in entry)


def read_mmpose(entries: Iterable[Any], names: Mapping[str, str]) -> Poses:
    """Read a video's frames or one picture's people. `names`, if any, decide the order."""
    rest = iter(entries)
    first = list(islice(rest, 1))
    if not first or "instances" not in first[0]:
        first = [{"frame_id": 0, "instances": [*first, *rest]}]
    gathered = Gathered()
    read: list[int] = []
    for batch in batches(chain(first, rest), _FRAMES_AT_ONCE):
        frames = [len(read) + n for n, frame in enumerate(batch) for _ in frame["instances"]]
        people = [person for frame in batch for person in frame["instances"]]
        gathered.add(_people(people, names), frames)
        read += [int(frame["frame_id"]) for frame in batch]
    order = np.argsort(read, kind="stable")
    ids = np.array(read, np.int64)[order]
    # The demo scripts count from 1, and the inferencer from 0.
    numbers = ids - ids[0] if np.diff(ids).all() else None
    return gathered.poses("mmpose", order, numbers, list(map(str, ids.tolist())))


def _people(instances: list[Any], names: Mapping[str, str]) -> Floats:
    if not instances:
        return stack_people([])
    places = np.array([person["keypoints"] for person in instances], float)
    if places.shape[2:] != (2,):
        raise LayoutError("its keypoints are not 2D")
    points = stack_people(np.dstack([places, [person["keypoint_scores"] for person in instances]]))
    if names:
        points = by_name(points, [names[str(place)] for place in range(points.shape[1])])
    return scale_confidences(from_coco(points), LEAST_CONFIDENCE)

"""MMPose's 2D predictions, as its demo scripts and its inferencer save them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lookwise.arrays import Floats
from lookwise.formats.poses.coco import LEAST_CONFIDENCE
from lookwise.formats.poses.layouts import (
    LayoutError,
    by_name,
    from_coco,
    scale_confidences,
    stack_people,
)
from lookwise.formats.poses.sequence import Poses, from_frames


def is_mmpose(content: Any) -> bool:
    if isinstance(content, dict):
        return "instance_info" in content
    first = content[0] if isinstance(content, list) and content else None
    return isinstance(first, dict) and ("instances" in first or "keypoint_scores" in first)


def read_mmpose(content: Any) -> Poses:
    """Read a video's frames or one picture's people. Names in `meta_info` decide the order."""
    names: Mapping[str, str] = {}
    if isinstance(content, dict):
        names = content.get("meta_info", {}).get("keypoint_id2name", {})
        content = content["instance_info"]
    if not content or "instances" not in content[0]:
        content = [{"frame_id": 0, "instances": content}]
    frames = sorted(content, key=lambda frame: int(frame["frame_id"]))
    ids = [int(frame["frame_id"]) for frame in frames]
    people = [_people(frame["instances"], names) for frame in frames]
    # The demo scripts count from 1, and the inferencer from 0.
    numbers = [number - ids[0] for number in ids] if len(set(ids)) == len(ids) else None
    return from_frames("mmpose", people, numbers, list(map(str, ids)))


def _people(instances: list[Any], names: Mapping[str, str]) -> Floats:
    if any(np.shape(person["keypoints"])[1:] != (2,) for person in instances):
        raise LayoutError("its keypoints are not 2D")
    points = stack_people(
        [np.column_stack([person["keypoints"], person["keypoint_scores"]]) for person in instances]
    )
    if names and instances:
        points = by_name(points, [names[str(place)] for place in range(points.shape[1])])
    return scale_confidences(from_coco(points), LEAST_CONFIDENCE)

"""COCO's keypoint results, which AlphaPose writes too: one list of all people in all pictures."""

from typing import Any

import numpy as np

from lookwise.formats.poses.layouts import from_coco, scale_confidences, stack_people
from lookwise.formats.poses.sequence import Poses, order_names

LEAST_CONFIDENCE = 0.3
"""Top-down tools place every point, seen or not. MMPose draws none under this."""


def read_results(entries: list[Any]) -> Poses:
    points = from_coco(stack_people([entry["keypoints"] for entry in entries]))
    keypoints = scale_confidences(points, LEAST_CONFIDENCE)
    names = [str(entry["image_id"]) for entry in entries]
    unique = list(dict.fromkeys(names))
    order, numbers = order_names(unique)
    images = [unique[place] for place in order]
    places = {name: place for place, name in enumerate(images)}
    frame = np.array([places[name] for name in names], int)
    alphapose = any("idx" in entry or isinstance(entry["image_id"], str) for entry in entries)
    frame_numbers = None if numbers is None else np.array(numbers, np.int64)
    rows = np.argsort(frame, kind="stable")
    source = "alphapose" if alphapose else "coco"
    return Poses(source, keypoints[rows], frame[rows], frame_numbers, images)

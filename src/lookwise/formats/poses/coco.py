"""COCO's keypoint results, which AlphaPose writes too: one list of all people in all pictures."""

from collections.abc import Iterable
from typing import Any

from lookwise.formats.poses.layouts import from_coco, scale_confidences, stack_people
from lookwise.formats.poses.sequence import Gathered, Poses, batches, order_names

LEAST_CONFIDENCE = 0.3
"""Top-down tools place every point, seen or not. MMPose draws none under this."""
_PEOPLE_AT_ONCE = 1000


def read_results(entries: Iterable[Any]) -> Poses:
    gathered, alphapose = Gathered(), False
    places: dict[str, int] = {}
    for batch in batches(entries, _PEOPLE_AT_ONCE):
        points = from_coco(stack_people([entry["keypoints"] for entry in batch]))
        frames = [places.setdefault(str(entry["image_id"]), len(places)) for entry in batch]
        gathered.add(scale_confidences(points, LEAST_CONFIDENCE), frames)
        alphapose |= any("idx" in entry or isinstance(entry["image_id"], str) for entry in batch)
    names = list(places)
    order, numbers = order_names(names)
    source = "alphapose" if alphapose else "coco"
    return gathered.poses(source, order, numbers, [names[place] for place in order])

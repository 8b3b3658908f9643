"""The orders in which tools list keypoints, and checks that an order is the one assumed."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lookwise.codes.arrays import Bools, Floats
from lookwise.vision import body_points as body

_OPENPOSE_ARMS = "nose neck RShoulder RElbow RWrist LShoulder LElbow LWrist"
_OPENPOSE_REST = "RHip RKnee RAnkle LHip LKnee LAnkle REye LEye REar LEar"
# From OpenPose's doc/02_output.md. BODY_25 ends with six points of the feet.
OPENPOSE = {
    18: f"{_OPENPOSE_ARMS} {_OPENPOSE_REST}".split(),
    25: f"{_OPENPOSE_ARMS} MidHip {_OPENPOSE_REST}".split(),
}
_BEGIN_WITH_COCO = (17, 26, 133, 136)  # COCO, Halpe, COCO-WholeBody, Halpe's whole body
FARTHEST_PX = 1e6


class LayoutError(Exception):
    """The keypoints cannot be told apart by name."""


def as_points(values: Any) -> Floats:
    """Turn one person's flat or nested x, y, confidence triples into an array."""
    points = np.asarray(values, np.float64)
    if points.size % 3 or (points.ndim > 1 and points.shape[-1] != 3):
        raise LayoutError("its keypoints are not triples of x, y and confidence")
    points = points.reshape(-1, 3)
    usable = (np.abs(points) < FARTHEST_PX).all(axis=1) & (points[:, 2] > 0)
    return np.where(usable[:, None], points, 0).astype(np.float32)


def by_name(points: Floats, names: Sequence[str]) -> Floats:
    """Pick the 17 keypoints out of (..., points, 3). Those that `names` lacks are absent."""
    places = {_plain(name): place for place, name in enumerate(names)}
    picks = np.array([places.get(_plain(name), -1) for name in body.NAMES])
    if (picks[body.HEAD] < 0).any():
        raise LayoutError("its keypoints do not include the nose, both eyes and both ears")
    return np.where(picks[:, None] >= 0, points[..., picks, :], 0)


def from_openpose(points: Floats) -> Floats:
    """Pick the 17 keypoints out of (people, 18 or 25, 3)."""
    if points.shape[1] not in OPENPOSE:
        raise LayoutError(f"{points.shape[1]} keypoints a person is neither BODY_25 nor COCO-18")
    # Other layouts have as many points, but not a neck between the shoulders in second place.
    neck, right, left = points[:, 1], points[:, 2], points[:, 5]
    between = _distance(neck, (left + right) / 2) <= 0.3 * _distance(left, right) + 3
    if _mostly_fails(between, (points[:, [1, 2, 5], 2] > 0).all(axis=1)):
        raise LayoutError(
            f"its {points.shape[1]} keypoints are not in OpenPose's usual order: the neck does "
            "not lie between the shoulders"
        )
    return by_name(points, OPENPOSE[points.shape[1]])


def from_coco(points: Floats) -> Floats:
    """Pick the 17 keypoints out of (people, points, 3) in a layout that begins with COCO's."""
    if points.shape[1] not in _BEGIN_WITH_COCO:
        raise LayoutError(f"its {points.shape[1]} keypoints a person have no names or known order")
    return points[:, :17]


def stack_people(people: Sequence[Any] | Floats, empty: int = 17) -> Floats:
    if not len(people):
        return np.empty((0, empty, 3), np.float32)
    if len(set(map(len, people))) > 1:
        raise LayoutError("its people have different numbers of keypoints")
    values = np.asarray(people, np.float64)
    shape = as_points(values[0]).shape
    return as_points(values.reshape(-1, 3)).reshape(-1, *shape)


def scale_confidences(keypoints: Floats, least: float = 0.0) -> Floats:
    """Bring confidences into 0 to 1, and make points under `least` absent.

    COCO's flags (1 hidden but placed, 2 visible) become 0.5 and 1.
    """
    confidence = keypoints[..., 2]
    if (confidence == 2).any() and np.isin(confidence, (0, 1, 2)).all():
        confidence = confidence / 2
    scaled = np.concatenate([keypoints[..., :2], np.minimum(confidence, 1)[..., None]], axis=-1)
    return np.where((confidence > least)[..., None], scaled, 0).astype(np.float32)


def check_plausible(keypoints: Floats) -> None:
    """Refuse coordinates that are not pixels, and heads that are larger than their bodies."""
    keypoints = keypoints[:: len(keypoints) // 5000 + 1]
    present = keypoints[..., 2] > 0
    if present.any() and np.abs(keypoints[present][:, :2]).max() <= 2:
        raise LayoutError("its coordinates are fractions of the picture, which distorts angles")
    reach = np.where(present, _distance(keypoints, body.head_centroid(keypoints)[:, None]), 0)
    shoulders = slice(body.LEFT_SHOULDER, body.RIGHT_SHOULDER + 1)
    compact = reach[:, body.HEAD].max(axis=1) < 0.8 * reach[:, shoulders].max(axis=1)
    testable = (body.count_head_points(keypoints) >= 3) & present[:, shoulders].all(axis=1)
    if _mostly_fails(compact, testable):
        raise LayoutError(
            "its keypoints are not in the expected order: the nose, eyes and ears do not lie "
            "together, apart from the shoulders"
        )


def _mostly_fails(passes: Bools, testable: ArrayLike) -> bool:
    return bool(2 * np.logical_and(passes, testable).sum() < np.count_nonzero(testable))


def _distance(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.hypot(first[..., 0] - second[..., 0], first[..., 1] - second[..., 1]))


def _plain(name: str) -> str:
    """Make `left_eye`, `Left Eye` and `LEye` equal."""
    return re.sub("[^a-z]", "", name.lower()).replace("left", "l").replace("right", "r")

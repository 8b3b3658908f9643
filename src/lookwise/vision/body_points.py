"""The 17 named keypoints that every body is described by, whoever found it.

Keypoints are arrays of shape (..., 17, 3): x and y in pixels, and a confidence from 0 to 1.
A confidence of 0 means absent, whatever x and y hold. Left and right are the person's own.
"""

import numpy as np

from lookwise.codes.arrays import Floats, Ints

MOST_PEOPLE = 100
"""In one frame. More are refused, since time and memory grow with the square of a crowd."""

_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
NAMES = ("nose", *(f"{side}_{part}" for part in _PAIRS for side in ("left", "right")))
"""COCO's order."""
NOSE, LEFT_EYE, RIGHT_EYE, LEFT_EAR, RIGHT_EAR, LEFT_SHOULDER, RIGHT_SHOULDER = range(7)
LEFT_ELBOW, RIGHT_ELBOW, LEFT_WRIST, RIGHT_WRIST, LEFT_HIP, RIGHT_HIP = range(7, 13)
LEFT_KNEE, RIGHT_KNEE, LEFT_ANKLE, RIGHT_ANKLE = range(13, 17)
HEAD = slice(0, 5)
HEAD_AND_SHOULDERS = slice(0, 7)
MIRROR = np.array([0, *(point + (1 if point % 2 else -1) for point in range(1, 17))])
"""Each keypoint's counterpart on the other side."""
BONES = (
    *((0, 1), (0, 2), (1, 3), (2, 4), (5, 6), (5, 7), (7, 9), (6, 8), (8, 10)),
    *((5, 11), (6, 12), (11, 12), (11, 13), (13, 15), (12, 14), (14, 16)),
)
# In head widths, from ear to ear. Foreshortening only shortens, so the longest tells the size.
_SPANS = (
    *((3, 4, 1.0), (1, 2, 0.42), (0, 3, 0.8), (0, 4, 0.8), (1, 3, 0.6), (2, 4, 0.6)),
    *((5, 6, 2.3), (3, 5, 1.5), (4, 6, 1.5), (0, 5, 2.0), (0, 6, 2.0), (5, 11, 3.4), (6, 12, 3.4)),
    *((0, 1, 0.4), (0, 2, 0.4), (1, 4, 0.95), (2, 3, 0.95)),
)
_FROM, _TO = np.array([span[:2] for span in _SPANS]).T
_LENGTHS = np.array([span[2] for span in _SPANS], np.float32)


def count_head_points(keypoints: Floats) -> Ints:
    return np.asarray((keypoints[..., HEAD, 2] > 0).sum(axis=-1))


def centroid(points: Floats) -> Floats:
    """Give the mean place of the points that are present, or NaN where none is."""
    present = points[..., 2:] > 0
    count = present.sum(axis=-2, dtype=points.dtype)
    total = np.where(present, points[..., :2], 0).sum(axis=-2)
    return np.asarray(total / np.where(count > 0, count, np.nan))


def head_centroid(keypoints: Floats) -> Floats:
    return centroid(keypoints[..., HEAD, :])


def head_width(keypoints: Floats) -> Floats:
    """Estimate the head's width in pixels, for one person or a list. 0 where nothing tells it."""
    x, y, confidence = keypoints.T
    spans = (x[_FROM] - x[_TO]) ** 2 + (y[_FROM] - y[_TO]) ** 2
    spans = np.where((confidence[_FROM] > 0) & (confidence[_TO] > 0), spans, 0)
    return np.asarray(np.sqrt((spans.T / _LENGTHS**2).max(axis=-1)))


def mirrored(keypoints: Floats) -> Floats:
    """Give the keypoints of the mirror image about x = 0, in which left and right swap names."""
    return np.asarray(keypoints[..., MIRROR, :] * np.array([-1, 1, 1], keypoints.dtype))

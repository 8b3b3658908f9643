"""What the gaze networks see of a person's keypoints: nothing of their place or size.

Features come as one row each, with a column for each person, which is the fast way round.
"""

import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.vision import body_points as body

PAPER_ORDER = np.array([body.NOSE, body.RIGHT_EYE, body.LEFT_EYE, body.RIGHT_EAR, body.LEFT_EAR])

_HEAD_MIDDLE = len(body.NAMES)
_FACE_LINES = [(3, 1), (4, 2), (3, 0), (4, 0), (1, 0), (2, 0), (1, 2), (3, 4)]
_BODY_LINES = [(5, 6), (7, 9), (8, 10), (5, 7), (6, 8), (11, 5), (12, 6), (5, 0), (6, 0), (5, 3)]
_BODY_LINES += [(6, 4), (11, 13), (12, 14), (_HEAD_MIDDLE, 9), (_HEAD_MIDDLE, 10)]
_LINES = np.array(_FACE_LINES + _BODY_LINES)
# A line much shorter than this, in head widths, points nowhere in particular.
_SHORT = np.array([0.15] * len(_FACE_LINES) + [0.5] * len(_BODY_LINES), np.float32)[:, None]
_TINY = np.float32(1e-6)


def head_features(keypoints: Floats) -> Floats:
    """Give the paper's 15 features: x of its five points, then their y, then their confidence.

    Points are centred on their centroid and divided by the distance of the farthest.
    """
    features = np.array(keypoints[:, PAPER_ORDER].transpose(2, 1, 0), np.float32, order="C")
    places = features[:2]
    _centre(places, features[2] > 0)
    places /= np.sqrt((places * places).sum(axis=0).max(axis=0)) + _TINY
    return features.reshape(15, -1)


def body_features(keypoints: Floats) -> Floats:
    """Give each point's place from the head, the directions of limbs, and the confidences."""
    columns = np.array(keypoints.transpose(2, 1, 0), np.float32, order="C")
    places, confidence = columns[:2], columns[2]
    present = confidence > 0
    _centre(places, present)
    reach = np.sqrt((places * places).sum(axis=0))
    radius = reach[body.HEAD].max(axis=0) + _TINY
    width = np.maximum(body.head_width(columns.transpose(2, 1, 0)), radius)
    scale = reach / 2 + 1.5 * width
    scale[body.HEAD] = radius
    ends = np.concatenate([places, np.zeros_like(places[:, :1])], axis=1)
    has_end = np.concatenate([present, np.ones_like(present[:1])])
    lines = ends[:, _LINES[:, 1]] - ends[:, _LINES[:, 0]]
    lines *= has_end[_LINES[:, 0]] & has_end[_LINES[:, 1]]
    lines /= np.sqrt((lines * lines).sum(axis=0)) + _SHORT * width
    places /= scale
    rest = [confidence, present[body.HEAD], 2 * radius[None] / width - 1]
    return np.concatenate([places[0], lines[0], places[1], lines[1], *rest], dtype=np.float32)


def mirror_matrix() -> Floats:
    """Give the matrix that turns `body_features` into those of the mirror image."""
    other = [*body.MIRROR, _HEAD_MIDDLE]
    lines = _LINES.tolist()
    points = np.eye(len(body.NAMES))[body.MIRROR]
    images = [[other[start], other[end]] for start, end in lines]
    turned = np.array([[(i == line) - (i[::-1] == line) for line in lines] for i in images])
    head = points[body.HEAD, body.HEAD]
    blocks = [-points, -turned, points, turned, points, head, np.eye(1)]
    ends = np.cumsum([len(block) for block in blocks])
    matrix = np.zeros((ends[-1], ends[-1]), np.float32)
    for block, end in zip(blocks, ends, strict=True):
        matrix[end - len(block) : end, end - len(block) : end] = block
    return matrix


def _centre(places: Array, present: Array) -> None:
    """Move (2, points, people) in place so that the head's centroid and absent points are at 0."""
    np.copyto(places, 0, where=~present)
    count = np.maximum(present[body.HEAD].sum(axis=0, dtype=np.float32), 1)
    places -= places[:, body.HEAD].sum(axis=1, keepdims=True) / count
    places *= present

"""Telling from the pixels alone whether a body stayed put, merely shifted, or changed."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Bools, Floats, Picture
from lookwise.vision.body_estimator import Body
from lookwise.vision.body_points import HEAD, LEFT_SHOULDER

_CHANGE_LEVELS = 16
_RAW_CHANGE_LEVELS = 24  # no halving has smoothed the camera's noise
_LEAST_HEAD_PX = 11  # a body is judged on the smallest copy that leaves its head this wide
_CHANGED_SHARE = 0.008
_HEAD_VIEW = 1.5  # in head widths
_MOST_HEAD_ERROR = 0.3  # of the head's own contrast
_MOST_LIMB_ERROR = 10.0  # in grey levels
_MOST_SHIFT = 1.0  # in head widths

Window = tuple[slice, slice]


class Shot:
    """One frame's picture and time, with grey copies that are each half the one before."""

    def __init__(self, picture: Picture, time_ms: float) -> None:
        self.picture, self.time_ms = picture, time_ms
        self._greys: list[Array] = []

    def grey(self, halvings: int) -> Array:
        if not self._greys:
            self._greys.append(cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY))
        while len(self._greys) <= halvings:
            self._greys.append(cv2.pyrDown(self._greys[-1]))
        return self._greys[halvings]


def is_inside(keypoints: Floats, picture: Picture) -> Bools:
    places = keypoints[:, :2]
    return np.asarray(((places >= 0) & (places < picture.shape[1::-1])).all(axis=1))


def halvings_for(length: float, least: float) -> int:
    """Tell how often a length can be halved and stay at `least` or more."""
    return int(math.log2(max(length / least, 1)))


def window(points: Floats, margin: float, halvings: int) -> Window:
    """Give the part of a grey copy that lies around these points of the picture."""
    corners = [*(points.min(axis=0) - margin).tolist(), *(points.max(axis=0) + margin).tolist()]
    left, top, right, bottom = (max(math.floor(place) >> halvings, 0) for place in corners)
    return slice(top, bottom + 1), slice(left, right + 1)


def changed(one: Array, other: Array, halvings: int) -> Bools:
    return np.asarray(
        cv2.absdiff(one, other) > (_CHANGE_LEVELS if halvings else _RAW_CHANGE_LEVELS)
    )


@dataclass(frozen=True)
class Likeness:
    """How a body looked in one frame."""

    body: Body
    halvings: int
    whole: Window
    head: Window
    pixels: Array
    head_pixels: Array

    @classmethod
    def of(cls, body: Body, shot: Shot) -> "Likeness":
        head, halvings = body.head, halvings_for(body.head.side, _LEAST_HEAD_PX)
        middle = np.array([[head.x, head.y]])
        seen = np.concatenate([middle, body.keypoints[body.keypoints[:, 2] > 0, :2]])
        parts = window(seen, 1.25 * head.side, halvings), window(middle, 1.25 * head.side, halvings)
        return cls(body, halvings, *parts, *(shot.grey(halvings)[part].copy() for part in parts))

    def is_unchanged(self, shot: Shot) -> bool:
        if not self.head_pixels.size:  # the head is outside the picture
            return False
        grey = shot.grey(self.halvings)
        pairs = (self.whole, self.pixels), (self.head, self.head_pixels)
        shares = (
            np.count_nonzero(changed(grey[part], old, self.halvings)) / old.size
            for part, old in pairs
        )
        return bool(sum(shares) < _CHANGED_SHARE)

    def carried(self, shot: Shot) -> Body | None:
        """Move the keypoints with the optical flow, if the head and limbs look as they did."""
        if not self.head_pixels.size:
            return None
        # Point 0 is the whole head, which moves as one: a turn is for the estimator to read.
        body, scale = self.body, 2**self.halvings
        now = np.ascontiguousarray(shot.grey(self.halvings)[self.whole])
        places = np.concatenate([[(body.head.x, body.head.y)], body.keypoints[LEFT_SHOULDER:, :2]])
        corner = self.whole[1].start, self.whole[0].start
        before = ((places - 0.5) / scale - corner).astype(np.float32)
        side = max(round(_HEAD_VIEW * body.head.side / scale), 5)
        after, status, errors = cv2.calcOpticalFlowPyrLK(
            self.pixels, now, before, before.copy(), winSize=(side, side), maxLevel=1
        )
        found = status[:, 0] > 0
        shifts = np.where(found[:, None], after - before, 0) * scale
        old, new = (
            cv2.getRectSubPix(pixels, (side, side), at[0].tolist(), patchType=cv2.CV_32F)
            for pixels, at in ((self.pixels, before), (now, after if found[0] else before))
        )
        seen = np.append(True, body.keypoints[LEFT_SHOULDER:, 2] > 0) & found
        if (
            not found[0]
            or np.sqrt(np.mean((new - old) ** 2)) > _MOST_HEAD_ERROR * old.std()
            or errors[seen].max() > _MOST_LIMB_ERROR
            or np.hypot(*shifts[seen].T).max() > _MOST_SHIFT * body.head.side
        ):
            return None
        shifts[~seen] = shift = np.median(shifts[seen], axis=0)
        keypoints = body.keypoints.copy()
        keypoints[HEAD, :2] += shifts[0]
        keypoints[LEFT_SHOULDER:, :2] += shifts[1:]
        return replace(body, keypoints=keypoints, region=body.region.moved(complex(*shift)))

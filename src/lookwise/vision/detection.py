"""MediaPipe's single-shot detectors, which find faces and people in the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookwise.codes.arrays import Floats, Picture, Pixels
from lookwise.vision.crops import Square
from lookwise.vision.networks import load_network

_SAME_OBJECT_OVERLAP = 0.3


@dataclass(frozen=True)
class Detection:
    """One hit, in the picture's pixels."""

    score: float
    centre: Floats
    size: float
    keypoints: Floats


@dataclass(frozen=True)
class Detector:
    network: str
    grids: tuple[tuple[int, int], ...]
    """For each layer of anchors: the cells along a side, and the anchors in a cell."""

    @cached_property
    def _anchors(self) -> Floats:
        layers = [
            (np.mgrid[:cells, :cells][::-1].reshape(2, -1).T.repeat(count, axis=0) + 0.5) / cells
            for cells, count in self.grids
        ]
        return np.concatenate(layers)

    def detect(
        self,
        picture: Pixels,
        region: Square,
        least_score: float,
        enhance: Callable[[Picture], Picture] | None = None,
    ) -> list[Detection]:
        """Find the objects in a region, best first, averaging the anchors that hit the same one."""
        network = load_network(self.network)
        crop = region.cut(picture, network.size)
        offsets, logits = network(enhance(crop) if enhance else crop, low=-1.0)
        hits = np.flatnonzero(logits[:, 0] > np.log(least_score / (1 - least_score)))
        hits = hits[np.argsort(-logits[hits, 0])]
        scores = 1 / (1 + np.exp(-logits[hits, 0]))
        values = offsets[hits].reshape(len(hits), offsets.shape[1] // 2, 2) / network.size
        sizes = np.abs(values[:, 1]).mean(axis=1) * region.side
        points = region.to_picture(np.delete(values, 1, axis=1) + self._anchors[hits, None])
        detections = []
        while len(scores):
            same = overlap(points[0, 0], sizes[0], points[:, 0], sizes) > _SAME_OBJECT_OVERLAP
            same[0] = True
            weights = scores[same] / scores[same].sum()
            mean = np.tensordot(weights, points[same], 1)
            size = float(weights @ sizes[same])
            detections.append(Detection(float(scores[0]), mean[0], size, mean[1:]))
            scores, sizes, points = scores[~same], sizes[~same], points[~same]
        return detections


def overlap(centre: Floats, size: float, centres: Floats, sizes: Floats) -> Floats:
    """Give the intersection over union of one upright square with each of several."""
    halves = sizes[:, None] / 2
    low = np.maximum(centre - size / 2, centres - halves)
    high = np.minimum(centre + size / 2, centres + halves)
    shared = np.clip(high - low, 0, None).prod(axis=1)
    return np.asarray(shared / np.maximum(size**2 + sizes**2 - shared, 1e-9))


# The anchors of each are those of its graph in MediaPipe's `modules/` folder.
NEAR_FACES = Detector("face_detection_short_range", ((16, 2), (8, 6)))
FAR_FACES = Detector("face_detection_full_range_sparse", ((48, 1),))
PEOPLE = Detector("pose_detection", ((28, 2), (14, 2), (7, 6)))

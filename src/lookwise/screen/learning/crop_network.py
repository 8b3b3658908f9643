"""The Lookit paper's kind of model: a network that reads each frame's look from one crop.

It is trained with PyTorch and run by OpenCV. It always sees unmirrored pictures, and answers in
their sides.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from lookwise.codes.arrays import Floats, Ints, Picture
from lookwise.media.frames import read_frames
from lookwise.screen.learning.correction import SWAP_SIDES, softmax
from lookwise.vision.crops import Square
from lookwise.vision.observations import Observations

Region = Literal["face", "eyes"]

_FACE_MARGIN = 1.15
_EYES_IN_SPANS = 1.4
# The colours that networks pretrained on ImageNet expect.
_MEAN, _SD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255


@dataclass(frozen=True)
class CropNetwork:
    onnx: bytes
    """From `as_input` of one crop to the log odds of image left, image right and away."""
    region: Region
    size: int

    def chances(self, crops: Iterable[Picture], mirrored: bool) -> Floats:
        """Give each crop's probabilities, in the sides of the picture as it was recorded."""
        network = cv2.dnn.readNetFromONNX(np.frombuffer(self.onnx, np.uint8))
        log_odds = []
        for crop in crops:
            network.setInput(as_input(crop[None]))
            log_odds.append(network.forward().reshape(3).astype(float))
        chances = softmax(np.array(log_odds))
        return chances[:, SWAP_SIDES] if mirrored else chances


def as_input(crops: Picture) -> Floats:
    return np.ascontiguousarray(((crops - _MEAN) / _SD).transpose(0, 3, 1, 2))


def find_regions(seen: Observations, rows: Ints, region: Region) -> Floats:
    """Give each frame's x, y, side and angle. A frame with no face keeps the last one's."""
    found = rows >= 0
    if not found.any():
        size = seen.frames["size"]
        return np.column_stack([size / 2, size.max(axis=1), np.zeros(len(size))])
    rows = rows[np.maximum.accumulate(np.where(found, np.arange(len(rows)), found.argmax()))]
    box, span, roll, shape = (
        seen.candidates[name][rows] for name in ("box", "eye_span", "roll", "shape")
    )
    centre = box[:, :2] + box[:, 2:] / 2
    if region == "face":
        return np.column_stack([centre, box[:, 2:].max(axis=1) * _FACE_MARGIN, 0 * roll])
    # The shape is measured from between the eyes, and its outline fills the box.
    points = (shape[..., 0] + 1j * shape[..., 1]) * (span * np.exp(1j * roll))[:, None]
    middle = [(axis.min(axis=1) + axis.max(axis=1)) / 2 for axis in (points.real, points.imag)]
    return np.column_stack([centre - np.column_stack(middle), span * _EYES_IN_SPANS, roll])


def cut_crops(
    video: Path, regions: Floats, region: Region, size: int, mirrored: bool, stride: int = 1
) -> Iterator[Picture]:
    """Yield the unmirrored crop of every `stride`-th frame."""
    frames = islice(read_frames(video), 0, None, stride)
    for frame, (x, y, side, angle) in zip(frames, regions[::stride].tolist(), strict=False):
        crop = Square(x, y, side, angle, flipped=mirrored).cut(frame.picture, size)
        if region == "eyes":  # the band that holds both eyes, stretched to a square
            margin = math.ceil(size / 4)
            crop = np.asarray(cv2.resize(crop[margin:-margin], (size, size)), np.uint8)
        yield crop

"""The 468 points of a face, and the head's pose from them."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from lookwise.codes.arrays import Floats, Picture, Pixels
from lookwise.vision.crops import Square
from lookwise.vision.detection import Detection
from lookwise.vision.networks import load_network

NETWORK = "face_landmark"
EYE_CORNERS = [[33, 133], [263, 362]]
"""Outer and inner corner of the eye on the image's left, then of the one on its right."""

_MARGIN = 1.5  # MediaPipe's own, around both a detection and the last frame's mesh
_MOST_GAIN = 6.0
_WELL_LIT = 110.0
# Mirror pairs, image left first, on parts that expressions move little.
_LEFT = [33, 133, 234, 127, 162, 54, 70, 116, 129]
_RIGHT = [263, 362, 454, 356, 389, 284, 300, 345, 358]
_UPPER = [10, 151, 9, 109, 338]
_LOWER = [2, 164, 0, 205, 425]


@dataclass(frozen=True)
class Mesh:
    points: Floats
    """468 × (x, y, depth) in pixels. Depth grows away from the camera."""
    presence: float
    """The network's log odds that its crop holds a face."""
    brightness: float
    """The mean level of the middle of the face, 0 to 255."""
    appearance: Floats
    """What two inner layers of the network hold, averaged over 4 × 4 parts of the face."""

    def moved(self, shift: complex) -> "Mesh":
        points = np.add(self.points, (shift.real, shift.imag, 0))
        return Mesh(points, self.presence, self.brightness, self.appearance)

    def toward(self, other: "Mesh", share: float) -> "Mesh":
        return Mesh(
            self.points + share * (other.points - self.points),
            self.presence + share * (other.presence - self.presence),
            self.brightness + share * (other.brightness - self.brightness),
            self.appearance + share * (other.appearance - self.appearance),
        )

    @property
    def head_angles_deg(self) -> Floats:
        return np.asarray(head_angles_deg(self.points[None])[0])

    @cached_property
    def roll(self) -> float:
        """The clockwise tilt of the line between the eyes, in radians."""
        x, y, _ = (self.points[263] - self.points[33]).tolist()
        return math.atan2(y, x)

    @cached_property
    def eye_span(self) -> float:
        """The distance in 3D between the outer eye corners, in pixels."""
        return math.dist(self.points[33].tolist(), self.points[263].tolist())

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, width and height."""
        places = np.ascontiguousarray(self.points[:, :2].T)
        (left, top), (right, bottom) = places.min(axis=1).tolist(), places.max(axis=1).tolist()
        return left, top, right - left, bottom - top

    @cached_property
    def region(self) -> Square:
        """Where to look for this face next."""
        left, top, width, height = self.box
        return Square(left + width / 2, top + height / 2, _MARGIN * max(width, height), self.roll)


def head_angles_deg(meshes: Floats) -> Floats:
    """Turn N meshes' points into yaw toward the image's right and pitch upward.

    The network sees only a crop, so both are from the line to the camera wherever the face sits.
    """
    across = (meshes[:, _RIGHT] - meshes[:, _LEFT]).sum(axis=1)
    down = (meshes[:, _LOWER] - meshes[:, _UPPER]).sum(axis=1)
    (a, b, c), (d, e, f) = across.T, down.T
    x, y, z = b * f - c * e, c * d - a * f, a * e - b * d  # the head's backward axis
    return np.asarray(np.degrees([np.arctan2(-x, z), np.arctan2(y, np.hypot(x, z))]).T)


def region_of(face: Detection) -> Square:
    """Give the mesh's crop for a detected face, whose first two keypoints are the eyes."""
    x, y = face.keypoints[1] - face.keypoints[0]
    return Square(face.centre[0], face.centre[1], _MARGIN * face.size, math.atan2(y, x))


def centre_brightness(crop: Picture) -> float:
    third = len(crop) // 3
    return sum(cv2.mean(crop[third:-third, third:-third])) / 3


def brighten(crop: Picture, brightness: float) -> Picture:
    """Lift the crop of a face of this brightness to the level at which the networks work best."""
    gain = min(_WELL_LIT / max(brightness, 1.0), _MOST_GAIN)
    return crop if gain <= 1 else np.asarray(cv2.convertScaleAbs(crop, alpha=gain), np.uint8)


def fit_mesh(picture: Pixels, region: Square) -> Mesh:
    network = load_network(NETWORK)
    size = network.size
    crop = region.cut(picture, size, cv2.BORDER_REPLICATE)
    brightness = centre_brightness(crop)
    points, logit, *layers = network(brighten(crop, brightness))
    points = points.reshape(-1, 3) / np.float64(size)
    points[:, :2] = region.to_picture(points[:, :2])
    points[:, 2] *= region.side
    parts = [_averaging(len(layer)) @ layer.reshape(-1, layer.shape[-1]) for layer in layers]
    return Mesh(points, logit.item(), brightness, np.concatenate(parts, axis=None))


@cache
def _averaging(cells: int) -> Floats:
    """Give the matrix that averages the middle two thirds of a square layer into 4 × 4 parts."""
    along = np.eye(6, dtype=np.float32)[1:-1].repeat(cells // 6, axis=1) / (cells // 6)
    return np.kron(along, along)

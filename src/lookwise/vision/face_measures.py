"""What is taken from each face's pixels: its place, pose and shape, and a crop of each eye."""

import math

import cv2
import numpy as np

from lookwise.arrays import Array, Picture
from lookwise.vision.crops import Square
from lookwise.vision.face_finding import Face
from lookwise.vision.face_mesh import EYE_CORNERS, Mesh

EYE_CROP = (28, 44)
"""Height and width. The network sees the middle 24 × 40, and training shifts that window."""
MIDLINE_POINTS = [10, 9, 168, 197, 4, 2, 0, 17, 152]
"""Forehead, brow, nose, lips and chin."""
SIDE_POINTS = [
    [33, 133, 159, 145, 105, 55, 129, 61, 234, 54, 172, 205],
    [263, 362, 386, 374, 334, 285, 358, 291, 454, 284, 397, 425],
]
"""Eye corners, lids, brow, nostril, mouth, temple, jaw and cheek, on the image's left and right."""

_SHAPE_POINTS = np.array(MIDLINE_POINTS + SIDE_POINTS[0] + SIDE_POINTS[1])
_CROP_IN_EYE_SPANS = 0.55


def measure_face(picture: Picture, face: Face) -> dict[str, Array]:
    """Give a face's row for the observation store, with `eyes` still as pixels."""
    mesh, hit = face.mesh, face.detection
    box = mesh.box if hit is None else (*(hit.centre - hit.size / 2), hit.size, hit.size)
    numbers = {
        "box": box,
        "presence": mesh.presence,
        "score": 1.0 if hit is None else hit.score,
        "brightness": mesh.brightness,
        "eye_span": mesh.eye_span,
        "roll": mesh.roll,
        "mesh_head_deg": mesh.head_angles_deg,
        "shape": _level_shape(mesh),
    }
    row: dict[str, Array] = {name: np.asarray(value, np.float32) for name, value in numbers.items()}
    return row | {"eyes": _cut_eyes(picture, mesh)}


def _level_shape(mesh: Mesh) -> Array:
    """Give chosen mesh points from between the eyes, in eye spans, with the roll taken out."""
    cos, sin = math.cos(mesh.roll) / mesh.eye_span, math.sin(mesh.roll) / mesh.eye_span
    points = mesh.points[_SHAPE_POINTS] - (mesh.points[33] + mesh.points[263]) / 2
    return np.asarray(points @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1 / mesh.eye_span]])


def _cut_eyes(picture: Picture, mesh: Mesh) -> Array:
    """Give both eyes in grey, level, each with its nose side to the right."""
    height, width = EYE_CROP
    top = (width - height) // 2
    crops = []
    for side, (outer, inner) in enumerate(mesh.points[EYE_CORNERS].tolist()):
        x, y = (outer[0] + inner[0]) / 2, (outer[1] + inner[1]) / 2
        region = Square(x, y, _CROP_IN_EYE_SPANS * mesh.eye_span, mesh.roll, flipped=side == 1)
        crop = region.cut(picture, width, cv2.BORDER_REPLICATE)[top : top + height]
        crops.append(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))
    return np.array(crops)

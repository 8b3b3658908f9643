"""What is taken from each face's pixels: its place, pose and shape, and a crop of each eye."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lookwise.codes.arrays import Array, Floats, Pixels
from lookwise.vision.crops import Square
from lookwise.vision.faces.appearance import judge_appearance
from lookwise.vision.faces.finding import Face
from lookwise.vision.faces.gaze_network import estimate_gaze
from lookwise.vision.faces.mesh import EYE_CORNERS, Mesh, head_angles_deg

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
CROP_IN_EYE_SPANS = 0.55


def measure_faces(faces: Sequence[Face], eyes: Sequence[Array]) -> dict[str, Array]:
    """Give the faces' measures as columns, with `eyes` and `appearance` still unread."""
    meshes, hits = [face.mesh for face in faces], [face.detection for face in faces]
    points = np.array([mesh.points for mesh in meshes])
    eye_span, roll = np.array([(mesh.eye_span, mesh.roll) for mesh in meshes]).T
    numbers: dict[str, ArrayLike] = {
        "box": [
            mesh.box if hit is None else (*(hit.centre - hit.size / 2), hit.size, hit.size)
            for mesh, hit in zip(meshes, hits, strict=True)
        ],
        "presence": [mesh.presence for mesh in meshes],
        "score": [1.0 if hit is None else hit.score for hit in hits],
        "brightness": [mesh.brightness for mesh in meshes],
        "eye_span": eye_span,
        "roll": roll,
        "mesh_head_deg": head_angles_deg(points),
        "appearance": [mesh.appearance for mesh in meshes],
        "shape": _level_shapes(points, eye_span, roll),
    }
    columns = {name: np.asarray(values, np.float32) for name, values in numbers.items()}
    return {**columns, "eyes": np.array(eyes)}


def read_faces(faces: Sequence[Face], eyes: Sequence[Array]) -> dict[str, Array]:
    """Give the faces' columns with our networks' readings in place of their pixels."""
    columns = measure_faces(faces, eyes)
    columns |= estimate_gaze(columns) | judge_appearance(columns.pop("appearance"))
    del columns["eyes"]  # the store holds no picture in which anyone can be recognised
    return columns


def _level_shapes(points: Floats, eye_span: Floats, roll: Floats) -> Array:
    """Give chosen mesh points from between the eyes, in eye spans, with the roll taken out."""
    x, y, z = (points[:, _SHAPE_POINTS] - (points[:, [33]] + points[:, [263]]) / 2).T / eye_span
    cos, sin = np.cos(roll), np.sin(roll)
    return np.array([x * cos + y * sin, y * cos - x * sin, z]).T


def cut_eyes(grey: Pixels, mesh: Mesh) -> Array:
    """Give both eyes, level, each with its nose side to the right."""
    height, width = EYE_CROP
    crops = []
    for side, corners in enumerate(EYE_CORNERS):
        outer, inner = (mesh.points[corner].tolist() for corner in corners)
        x, y = (outer[0] + inner[0]) / 2, (outer[1] + inner[1]) / 2
        region = Square(x, y, CROP_IN_EYE_SPANS * mesh.eye_span, mesh.roll, flipped=side == 1)
        crops.append(region.cut(grey, width, cv2.BORDER_REPLICATE, height))
    return np.array(crops)

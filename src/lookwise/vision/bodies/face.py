"""What a head's pixels say of its gaze: our head network, the face mesh and the irises."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Floats, Picture
from lookwise.vision.bodies.head_network import HeadReading
from lookwise.vision.body_estimator import Body
from lookwise.vision.body_points import LEFT_EYE, NOSE, RIGHT_EYE
from lookwise.vision.crops import Square
from lookwise.vision.detection import NEAR_FACES
from lookwise.vision.faces import iris
from lookwise.vision.faces import mesh as face_mesh

NETWORKS = (NEAR_FACES.network, face_mesh.NETWORK, iris.NETWORK)
FACE_MEASURES = (
    *("head_yaw_deg", "head_pitch_deg", "gaze_yaw_deg", "gaze_pitch_deg", "eye_opening"),
    *("right", "down", "away", "spread", "presence"),
)
"""Angles are from the line to the camera: yaw toward the image's right, and pitch upward. The gap
between the lids is in eye widths. The last five are a `HeadReading`'s.

Stores from before 0.3 have only the first four.
"""
MESH_DEG, EYES_DEG, OPENING = slice(0, 2), slice(2, 4), 4
HEAD_DIRECTION, HEAD_SPREAD, HEAD_PRESENCE = slice(5, 8), 8, 9

_LEAST_HEAD_PX = 20
_LEAST_EYE_SPAN_PX = 30
_LEAST_OPENING = 0.12
_LEAST_PRESENCE = 0.5
_EYE_VIEW = 0.4  # of the span of both eyes
_EYE_PX = 20
_EYE_CHANGE = 0.06  # of the eyes' mean level


def no_faces(count: int) -> Floats:
    return np.full((count, len(FACE_MEASURES)), np.nan, np.float32)


def with_all_measures(faces: Floats) -> Floats:
    """Give NaN for the measures that an older store lacks."""
    return np.hstack([faces, no_faces(len(faces))[:, faces.shape[1] :]], dtype=np.float32)


def measures_of(head: HeadReading, face: "Face | None") -> Floats:
    measures: Floats = face.measures.copy() if face else no_faces(1)[0]
    measures[HEAD_DIRECTION.start :] = *head.direction, head.spread, head.presence
    return measures


@dataclass(frozen=True)
class Face:
    measures: Floats
    """`FACE_MEASURES` up to the eyes' opening, with NaN where the eyes are too small or shut."""
    region: Square
    """Where to look for it next."""
    eyes: list[Square]
    eye_pixels: Array


def find_face(
    picture: Picture, body: Body, seen: HeadReading, earlier: Square | None
) -> Face | None:
    """Measure a body's face, unless it is too small or turned away.

    `earlier` is where a neighbouring frame puts it, which mostly saves the search.
    """
    points, head = body.keypoints, body.head
    if head.side < _LEAST_HEAD_PX or not points[[LEFT_EYE, RIGHT_EYE], 2].any():
        return None
    if seen.direction[2] > seen.spread:  # it points away from the camera, by more than its error
        return None
    if earlier and (face := _measure(picture, earlier)):
        return face
    nose = points[NOSE, :2]
    angle = head.angle - min(
        max(head.angle / 2, -0.4), 0.4
    )  # a head stays more level than its trunk
    view = Square(float(nose[0]), float(nose[1]), 3.2 * head.side, angle)
    for hit in NEAR_FACES.detect(picture, view, 0.4):
        if math.dist(hit.centre, nose) < 0.7 * head.side:
            return _measure(picture, face_mesh.fit_mesh(picture, face_mesh.region_of(hit)).region)
    return None


def follow_face(picture: Picture, face: Face) -> Face | None:
    """Measure a neighbouring frame's face in this one, unless both eyes look as they did."""
    change = np.abs(_eye_pixels(picture, face.eyes) - face.eye_pixels).max()
    same = change < _EYE_CHANGE * face.eye_pixels.mean()
    return face if same else _measure(picture, face.region)


def _measure(picture: Picture, region: Square) -> Face | None:
    mesh = face_mesh.fit_mesh(picture, region)
    if mesh.presence < _LEAST_PRESENCE:
        return None
    measures: Floats = no_faces(1)[0]
    measures[MESH_DEG] = mesh.head_angles_deg
    if mesh.eye_span >= _LEAST_EYE_SPAN_PX:
        irises = iris.measure_irises(picture, mesh)
        measures[OPENING] = irises[:, iris.IRIS_MEASURES.index("opening")].mean()
        if measures[OPENING] >= _LEAST_OPENING:
            head, roll = measures[None, MESH_DEG], np.array([mesh.roll])
            measures[EYES_DEG] = iris.geometric_gaze_deg(irises[None], head, roll)[0]
    middles = mesh.points[face_mesh.EYE_CORNERS, :2].mean(axis=1).tolist()
    eyes = [Square(x, y, _EYE_VIEW * mesh.eye_span, mesh.roll) for x, y in middles]
    return Face(measures, mesh.region, eyes, _eye_pixels(picture, eyes))


def _eye_pixels(picture: Picture, eyes: Sequence[Square]) -> Array:
    crops = np.concatenate([eye.cut(picture, _EYE_PX) for eye in eyes])
    return cv2.blur(cv2.cvtColor(crops, cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3))

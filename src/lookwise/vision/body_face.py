"""What the face mesh and the irises say of a body's gaze, where its face is large enough."""

import math

import numpy as np

from lookwise.arrays import Floats, Picture
from lookwise.vision import face_mesh, iris
from lookwise.vision.body_estimator import Body
from lookwise.vision.body_points import LEFT_EYE, NOSE, RIGHT_EYE
from lookwise.vision.crops import Square
from lookwise.vision.detection import NEAR_FACES

NETWORKS = (NEAR_FACES.network, face_mesh.NETWORK, iris.NETWORK)
FACE_MEASURES = ("head_yaw_deg", "head_pitch_deg", "gaze_yaw_deg", "gaze_pitch_deg")
"""From the line to the camera: yaw toward the image's right, and pitch upward."""

_LEAST_HEAD_PX = 20
_LEAST_EYE_SPAN_PX = 30
_LEAST_OPENING = 0.12
_LEAST_PRESENCE = 0.5


def no_faces(count: int) -> Floats:
    return np.full((count, len(FACE_MEASURES)), np.nan, np.float32)


def measure_face(picture: Picture, body: Body) -> Floats:
    """Give `FACE_MEASURES`, with NaN for what is too small, shut or turned away to measure."""
    measures: Floats = no_faces(1)[0]
    mesh = _fit(picture, body)
    if mesh is None:
        return measures
    measures[:2] = mesh.head_angles_deg
    if mesh.eye_span >= _LEAST_EYE_SPAN_PX:
        irises = iris.measure_irises(picture, mesh)
        if irises[:, iris.IRIS_MEASURES.index("opening")].mean() >= _LEAST_OPENING:
            head, roll = measures[None, :2], np.array([mesh.roll])
            measures[2:] = iris.geometric_gaze_deg(irises[None], head, roll)[0]
    return measures


def _fit(picture: Picture, body: Body) -> face_mesh.Mesh | None:
    points, head = body.keypoints, body.head
    if head.side < _LEAST_HEAD_PX or not points[[LEFT_EYE, RIGHT_EYE], 2].any():
        return None
    nose = points[NOSE, :2]
    view = Square(float(nose[0]), float(nose[1]), 3.2 * head.side, head.angle / 2)
    for hit in NEAR_FACES.detect(picture, view, 0.4):
        if math.dist(hit.centre, nose) < 0.7 * head.side:
            first = face_mesh.fit_mesh(picture, face_mesh.region_of(hit))
            mesh = face_mesh.fit_mesh(picture, first.region)
            return mesh if mesh.presence >= _LEAST_PRESENCE else None
    return None

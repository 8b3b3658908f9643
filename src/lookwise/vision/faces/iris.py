"""Gaze from plain geometry: where each iris lies between the corners of its eye."""

import math

import cv2
import numpy as np

from lookwise.codes.arrays import Floats, Picture
from lookwise.vision.crops import Square
from lookwise.vision.faces.mesh import EYE_CORNERS, Mesh, brighten
from lookwise.vision.networks import load_network

NETWORK = "iris_landmark"
IRIS_MEASURES = ("inward", "down", "opening", "diameter")

_MARGIN = 2.3  # MediaPipe's own
_OUTER, _INNER, _LOWER_LID, _UPPER_LID = 0, 8, 4, 12
# An iris moves on a ball of 12 mm radius, between corners that are 30 mm apart.
_EYE_WIDTH_IN_RADII = 30 / 12
_RESTING_HEIGHT = 0.08  # a level iris lies this many eye widths above the corners


def measure_irises(picture: Picture, mesh: Mesh) -> Floats:
    """Give `IRIS_MEASURES` in eye widths, for the eye on the image's left and then its right."""
    network = load_network(NETWORK)
    measures = np.empty((2, len(IRIS_MEASURES)))
    for side, (outer, inner) in enumerate(mesh.points[EYE_CORNERS].tolist()):
        x, y = (outer[0] + inner[0]) / 2, (outer[1] + inner[1]) / 2
        width = math.dist(outer, inner)
        region = Square(x, y, _MARGIN * width, mesh.roll, flipped=side == 1)
        crop = region.cut(picture, network.size, cv2.BORDER_REPLICATE)
        contour, iris = network(brighten(crop, mesh.brightness))
        lids = contour.reshape(-1, 3)[:16, :2].tolist()
        centre, _, top, _, bottom = iris.reshape(-1, 3)[:, :2].tolist()
        measures[side] = (
            centre[0] - (lids[_OUTER][0] + lids[_INNER][0]) / 2,
            centre[1] - (lids[_OUTER][1] + lids[_INNER][1]) / 2,
            lids[_LOWER_LID][1] - lids[_UPPER_LID][1],
            math.dist(top, bottom),
        )
    return measures * (_MARGIN / network.size)


def geometric_gaze_deg(irises: Floats, head_deg: Floats, roll: Floats) -> Floats:
    """Add the eyes' turn to the head's. Takes N × 2 × 4, N × 2 and N; gives N × (yaw, pitch)."""
    across = (irises[:, 0, 0] - irises[:, 1, 0]) / 2
    down = irises[:, :, 1].mean(axis=1) + _RESTING_HEIGHT
    cos, sin = np.cos(roll), np.sin(roll)
    shift = np.stack([across * cos - down * sin, -(across * sin + down * cos)], axis=1)
    sines = np.sin(np.radians(head_deg)) + _EYE_WIDTH_IN_RADII * shift
    return np.asarray(np.degrees(np.arcsin(np.clip(sines, -1, 1))))

"""How grown a face looks, from the proportions of its mesh.

Maturity is log(1 + age in years), up to 25 years: 0.7 at one year, 1.8 at five, 3.3 for adults.
It only serves to tell the child from the others in a picture, and is no estimate of age.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Array, Floats, blocks_of
from lookwise.vision.faces.gaze_network import dense, geometry_of, load_layers
from lookwise.vision.faces.measures import MIDLINE_POINTS

MATURITY_MODEL = Path(__file__).with_name("models") / "maturity.npz"
ADULT = 2.0
"""The maturity above which a face is taken as no small child's."""
_NEEDED = ("shape", "mesh_head_deg", "roll", "presence", "eye_span")


def proportions_of(faces: Mapping[str, Array]) -> Floats:
    """Give log lengths in eye spans, and the head's pose. None changes in a mirror."""
    midline = faces["shape"][:, : len(MIDLINE_POINTS)]
    left, right = np.split(faces["shape"][:, len(MIDLINE_POINTS) :], 2, axis=1)
    middle = (left + right) / 2
    spans = [
        (left - right)[:, [1, 6, 7, 8, 9, 10]],  # inner eye corners, nostrils, mouth, face, jaw
        midline[:, [0, 5, 6, 8]] - midline[:, [2]],  # bridge to forehead, nose, lip and chin
        middle[:, [4, 6, 7]]
        - middle[:, :2].mean(axis=1, keepdims=True),  # eye to brow, nose, mouth
        midline[:, [4]] - middle[:, [6]],  # how far the nose stands out
    ]
    lengths = np.linalg.norm(np.concatenate(spans, axis=1), axis=2)
    pose = geometry_of(faces)
    return np.column_stack([np.log(lengths + 1e-6), np.abs(pose[:, 0]), pose[:, 1:3]])


def estimate_maturity(faces: Mapping[str, Array]) -> tuple[Floats, Floats]:
    """Give each face's maturity and its standard error."""
    layers = load_layers(MATURITY_MODEL)
    outputs = np.empty((len(faces["shape"]), 2))
    for block in blocks_of(len(outputs)):
        proportions = proportions_of({name: faces[name][block] for name in _NEEDED})
        hidden = np.maximum(dense(proportions, layers, "hidden"), 0)
        outputs[block] = dense(hidden, layers, "output")
    maturity, log_sd = outputs.T
    return np.clip(maturity, 0, 3.5), np.exp(np.clip(log_sd, -1.2, 2))

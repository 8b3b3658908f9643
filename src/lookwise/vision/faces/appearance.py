"""How young a face looks and whether it is turned away, read off the mesh network's inner layers.

Those layers are computed for the mesh anyway, and they hold much that its points do not.
"""

from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Array
from lookwise.vision.faces.gaze_network import dense, load_layers

WEIGHTS = Path(__file__).with_name("appearance_network.npz")


def judge_appearance(appearance: Array) -> dict[str, Array]:
    """Give columns for N × `Mesh.appearance`.

    `youth` is the log odds that the face is a child's under ten and not an adult's. It is no
    estimate of age. `turned` is the chance that the head faces over about 40° from the camera.
    """
    youth, turned = run_two_layers(appearance, WEIGHTS).T
    return {"youth": youth, "turned": 0.5 + 0.5 * np.tanh(turned / 2)}


def run_two_layers(inputs: Array, weights: Path) -> Array:
    layers = load_layers(weights)
    return dense(np.maximum(dense(inputs, layers, "hidden"), 0), layers, "output")

"""Our gaze network: eye crops and head pose in; direction and uncertainty out.

It sees each face level, and both as it is and mirrored, so it has no side of its own.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.vision.convolutions import Convolutions

WEIGHTS = Path(__file__).with_name("gaze_network.npz")
WINDOW = (24, 40)
CONVOLUTIONS = ((16, 4, 2), (32, 3, 2), (32, 3, 1), (64, 3, 2))
"""Channels, kernel and stride of each layer. Each pads by one."""
OUTPUTS = ("x", "y", "log_sd_x", "log_sd_y", "openness", "eyes_seen", "fitted")
OUTPUT_MIRROR = np.array([-1, 1, 1, 1, 1, 1, 1], np.float32)
GEOMETRY_MIRROR = np.array([-1, 1, 1, 1], np.float32)


def to_vector(angles_deg: Floats) -> Floats:
    """Turn N × (yaw, pitch) into the rightward and upward parts of a unit vector."""
    yaw, pitch = np.radians(angles_deg).T
    return np.stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch)], axis=1)


def to_angles_deg(vector: Floats) -> Floats:
    x, y = vector.T
    forward = np.sqrt(np.maximum(1 - x * x - y * y, 1e-4))
    yaw, pitch = np.arctan2(x, forward), np.arctan2(y, np.hypot(x, forward))
    return np.asarray(np.degrees([yaw, pitch]).T)


def turn(vector: Floats, clockwise: Floats) -> Floats:
    """Turn rightward and upward parts about the line to the camera."""
    (x, y), cos, sin = vector.T, np.cos(clockwise), np.sin(clockwise)
    return np.stack([x * cos + y * sin, y * cos - x * sin], axis=1)


def geometry_of(faces: Mapping[str, Array]) -> Floats:
    """Give the network's inputs beside the eyes, from columns of `measure_faces`."""
    head = turn(to_vector(faces["mesh_head_deg"]), -faces["roll"])
    presence = np.clip(faces["presence"], -10, 10) / 10
    size = np.log(np.clip(faces["eye_span"], 25, 110) / 60)
    return np.column_stack([3 * head, presence, size]).astype(np.float32)


def estimate_gaze(faces: Mapping[str, Array], weights: Path = WEIGHTS) -> dict[str, Array]:
    """Run on a batch of faces, given as columns of `measure_faces`.

    Gives `gaze_deg` and `gaze_sd_deg` (yaw, pitch), `openness` (0 to 1), and the probabilities
    `eyes_seen` (nothing hides both eyes) and `fitted` (the mesh lies on a face).
    `features` is the last hidden layer, for learning from human codes.
    """
    layers = load_layers(weights)
    eyes = _describe_eyes(faces["eyes"], weights)
    geometry = geometry_of(faces)
    views = [(eyes, geometry), (eyes[:, ::-1], geometry * GEOMETRY_MIRROR)]
    values = np.stack([np.hstack([pair.reshape(len(pair), -1), pose]) for pair, pose in views])
    for name in ("hidden0", "hidden1"):
        values = np.maximum(dense(values, layers, name), 0)
    plain, mirrored = dense(values, layers, "output")
    outputs = (plain + mirrored * OUTPUT_MIRROR) / 2
    eyes_seen, fitted = (0.5 + 0.5 * np.tanh(outputs[:, 5:] / 2)).T
    return {
        "gaze_deg": to_angles_deg(turn(outputs[:, :2], faces["roll"])),
        "gaze_sd_deg": np.degrees(np.exp(np.clip(outputs[:, 2:4], -5, 0))),
        "openness": np.clip(outputs[:, 4], 0, 1),
        "eyes_seen": eyes_seen,
        "fitted": fitted,
        "features": np.hstack(list(values)).astype(np.float16),
    }


@cache
def load_layers(path: Path) -> dict[str, Array]:
    with np.load(path) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


def dense(values: Array, layers: Mapping[str, Array], name: str) -> Array:
    return np.asarray(values @ layers[f"{name}.weight"] + layers[f"{name}.bias"])


@cache
def _convolutions(weights: Path) -> Convolutions:
    layers, names = load_layers(weights), [f"conv{n}" for n in range(len(CONVOLUTIONS))]
    pairs = [(layers[f"{name}.weight"], layers[f"{name}.bias"]) for name in names]
    return Convolutions((2, *WINDOW, 1), CONVOLUTIONS, pairs)


def _describe_eyes(crops: Array, weights: Path) -> Array:
    top, left = ((have - need) // 2 for have, need in zip(crops.shape[2:], WINDOW, strict=True))
    values = crops[:, :, top:-top, left:-left].reshape(-1, *WINDOW, 1).astype(np.float32)
    values -= values.mean(axis=(1, 2), keepdims=True)
    values /= values.std(axis=(1, 2), keepdims=True) + 1
    values = np.maximum(dense(_convolutions(weights)(values), load_layers(weights), "eye"), 0)
    return values.reshape(len(crops), 2, -1)

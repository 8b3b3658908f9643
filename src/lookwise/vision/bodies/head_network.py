"""Our head network: from a small crop, whether a head is there and which way it points.

It knows heads from every side. It sees each crop both as it is and mirrored, so it has no side of
its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Floats, Picture
from lookwise.results.files import sha256_of
from lookwise.vision.convolutions import Convolutions
from lookwise.vision.crops import Square

WEIGHTS = Path(__file__).with_name("head_network.npz")
CROP_PX = 40
CROP_IN_HEADS = 2.0
CONVOLUTIONS = ((20, 4, 2), (32, 3, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), (96, 3, 2))
"""Channels, kernel and stride of each layer. Each pads by one."""
OUTPUTS = ("right", "down", "away", "log_spread", "presence", "x", "y", "log_width")
"""The last three place the head in the crop, in head widths."""

_MIRROR = np.array([-1, 1, 1, 1, 1, -1, 1, 1], np.float32)


@dataclass(frozen=True)
class HeadReading:
    direction: Floats
    """A unit vector: toward the image's right, downward, and away from the camera."""
    spread: float
    """The expected error of `direction`, in radians."""
    presence: float
    """The log odds that the crop holds a head."""
    place: Square
    """The head's middle and width, as the network sees them."""


def crop_head(picture: Picture, head: Square) -> Picture:
    return replace(head, side=CROP_IN_HEADS * head.side).cut(picture, CROP_PX, cv2.BORDER_REPLICATE)


def standardised(crops: Array) -> Array:
    """Take the brightness, the light's colour and the contrast out of N × side × side × 3 crops."""
    values = crops.astype(np.float32)
    values -= values.mean(axis=(1, 2), keepdims=True)
    values /= np.sqrt((values * values).mean(axis=(1, 2, 3), keepdims=True)) + 4
    return values


def read_heads(picture: Picture, heads: Sequence[Square]) -> list[HeadReading]:
    """Read the heads that are thought to be at these places, each upright along its trunk."""
    if not heads:
        return []
    crops = standardised(np.array([crop_head(picture, head) for head in heads]))
    plain, mirrored = np.split(_run_network(np.concatenate([crops, crops[:, :, ::-1]])), 2)
    return list(map(_reading, heads, (plain + mirrored * _MIRROR) / 2))


def settle_on_heads(picture: Picture, guesses: Sequence[Square], steps: int) -> list[HeadReading]:
    """Move each guess toward the head near it, a step at a time, and read it where it ends."""
    readings = read_heads(picture, guesses)
    for _ in range(steps):
        readings = read_heads(picture, [reading.place for reading in readings])
    return readings


def _run_network(values: Array) -> Array:
    """Give `OUTPUTS` for standardised crops."""
    layers = _layers()
    hidden = _convolutions()(values) @ layers["hidden"] + layers["hidden.bias"]
    return np.asarray(np.maximum(hidden, 0) @ layers["output"] + layers["output.bias"])


def _reading(head: Square, outputs: Array) -> HeadReading:
    right, down, away, log_spread, presence, x, y, log_width = outputs.tolist()
    turn = np.exp(1j * head.angle)
    flat, shift = complex(right, down) * turn, complex(x, y) * turn * head.side
    direction = np.array([flat.real, flat.imag, away])
    direction /= np.linalg.norm(direction) + 1e-9
    side = max(head.side * float(np.exp(log_width)), 1.0)
    place = Square(head.x + shift.real, head.y + shift.imag, side, head.angle)
    return HeadReading(direction, float(np.exp(log_spread)), presence, place)


@cache
def weights_hash() -> str:
    return sha256_of(WEIGHTS)


@cache
def _convolutions() -> Convolutions:
    layers, names = _layers(), [f"conv{n}" for n in range(len(CONVOLUTIONS))]
    pairs = [(layers[name], layers[f"{name}.bias"]) for name in names]
    return Convolutions((2, CROP_PX, CROP_PX, 3), CONVOLUTIONS, pairs)


@cache
def _layers() -> dict[str, Array]:
    with np.load(WEIGHTS) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}

"""What a body's keypoints say in 3D: its gaze, its size, where its hands are, and its posture.

The network learned from simulated bodies, whose truth is exact, so it has no habit of its own.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.room.features import body_features, mirror_matrix
from lookwise.vision import body_points as body

WEIGHTS = Path(__file__).with_name("models") / "body.npz"
POSTURES = ("standing", "sitting", "lying")
STANDING, SITTING, LYING = range(len(POSTURES))
OUTPUTS = ("right", "down", "away", "log_spread", "log_width", "hands_depth", *POSTURES)
HANDS_UNIT = 2.0
"""The head widths in one unit of the output `hands_depth`."""

_MIRROR_OUTPUT = np.array([-1] + [1] * (len(OUTPUTS) - 1), np.float32)[:, None]
_MOST_UPRIGHT = np.radians([62, 75])  # a neck leans further than a whole body does
_BASES = (
    slice(body.LEFT_KNEE, None),
    slice(body.LEFT_HIP, body.LEFT_KNEE),
    slice(body.LEFT_SHOULDER, body.LEFT_ELBOW),
)
"""A body's axis runs to its head from the first of these that is found: legs, hips, shoulders."""
_PAST_WRIST = 0.55  # in forearms
_HELD_DEPTH = 1.4  # times that of the wrists
_HANDS_TOGETHER = 2.5  # in head widths
_SITS_BEHIND_FURNITURE = 1.0  # log odds: in a room, it is mostly a table that hides the feet
_BLOCK = 2048  # people at a time, so that the work stays in the processor's cache


@dataclass(frozen=True)
class BodyReading:
    """One row a person."""

    gaze: Floats
    """Unit vectors: toward the image's right, downward, and away from the camera."""
    spread: Floats
    """The expected error of `gaze`, in radians."""
    width: Floats
    """Of the head in pixels, with the foreshortening taken out."""
    hands: Floats
    """The line in 3D from the head to what the hands hold, in head widths. NaN without wrists."""
    posture: Array
    """A place in `POSTURES`."""


def upright(keypoints: Floats) -> tuple[Floats, Array]:
    """Turn the bodies that lie across the picture, or upside down, so that their heads are on top.

    Also give each one's turn, as the complex factor that turns it back. It is 1 for the others.
    """
    head, base = body.head_centroid(keypoints), np.full((len(keypoints), 2), np.nan)
    limit = np.full(len(keypoints), _MOST_UPRIGHT[0])
    for points in _BASES:
        rows = np.isnan(base[:, 0])
        base[rows] = body.centroid(keypoints[rows, points])
    limit[rows] = _MOST_UPRIGHT[1]
    tilt = np.nan_to_num(np.angle((head - base) @ [1j, -1]))
    turn = np.where(np.abs(tilt) > limit, np.exp(1j * tilt), 1).astype(np.complex64)
    rows, turned = np.flatnonzero(turn != 1), keypoints.astype(np.float32)
    places = (turned[rows, :, 0] + 1j * turned[rows, :, 1]) / turn[rows, None]
    turned[rows, :, 0], turned[rows, :, 1] = places.real, places.imag
    return turned, turn


def turned_back(vectors: Floats, turn: Array) -> Floats:
    """Turn the parts of 2D or 3D vectors that lie in the picture's plane."""
    flat = (vectors[:, 0] + 1j * vectors[:, 1]) * turn
    return np.column_stack([flat.real, flat.imag, vectors[:, 2:]])


def network_inputs(keypoints: Floats, turn: Array) -> Floats:
    """Give the features of upright bodies, and of how far they were turned, a column each."""
    return np.concatenate([body_features(keypoints), [turn != 1, turn.real < -0.5]], dtype="f4")


def read_bodies(keypoints: Floats, turn: Array) -> BodyReading:
    """Read people × 17 × 3 keypoints as `upright` gives them. Vectors are the upright body's."""
    outputs = np.empty((len(keypoints), len(OUTPUTS)), np.float32)
    for start in range(0, len(keypoints), _BLOCK):
        block = slice(start, start + _BLOCK)
        outputs[block] = _run(network_inputs(keypoints[block], turn[block])).T
    gaze = outputs[:, :3] / (np.linalg.norm(outputs[:, :3], axis=1, keepdims=True) + 1e-9)
    has_feet = keypoints[:, body.LEFT_ANKLE :, 2].any(axis=1)
    outputs[~has_feet, OUTPUTS.index("sitting")] += _SITS_BEHIND_FURNITURE
    width = np.maximum(body.head_width(keypoints), 1) * np.exp(outputs[:, 4].clip(-1, 1.5))
    return BodyReading(
        gaze,
        np.exp(outputs[:, 3].clip(-3, 0.5)),
        width,
        np.column_stack([_held(keypoints, width), outputs[:, 5] * HANDS_UNIT * _HELD_DEPTH]),
        outputs[:, 6:].argmax(axis=1).astype(np.int8),
    )


def _held(keypoints: Floats, width: Floats) -> Floats:
    """Give a place just past the wrists or, where they are far apart, past the higher one."""
    elbows = keypoints[:, body.LEFT_ELBOW : body.RIGHT_ELBOW + 1]
    hands = keypoints[:, body.LEFT_WRIST : body.RIGHT_WRIST + 1].copy()
    forearms = np.where(elbows[..., 2:] > 0, hands[..., :2] - elbows[..., :2], 0)
    hands[..., :2] += _PAST_WRIST * forearms - body.head_centroid(keypoints)[:, None]
    left, right = np.moveaxis(hands, 1, 0)
    are_apart = (np.hypot(*(left - right)[:, :2].T) > _HANDS_TOGETHER * width) & (
        hands[..., 2] > 0
    ).all(axis=1)
    higher = np.where(left[:, 1:2] < right[:, 1:2], left[:, :2], right[:, :2])
    return np.asarray(np.where(are_apart[:, None], higher, body.centroid(hands)) / width[:, None])


def _run(inputs: Floats) -> Floats:
    """Average the answers for each body and for its mirror image."""
    layers, mirrored_first = _layers()
    answers = []
    for first in (layers[0][0], mirrored_first):
        values = first @ inputs + layers[0][1]
        for weight, bias in layers[1:]:
            values = weight @ np.maximum(values, 0, out=values) + bias
        answers.append(values)
    return np.asarray((answers[0] + answers[1] * _MIRROR_OUTPUT) / 2)


@cache
def _layers() -> tuple[list[tuple[Floats, Floats]], Floats]:
    with np.load(WEIGHTS) as stored:
        arrays = [values.astype(np.float32) for values in stored.values()]
    layers = [
        (weight, bias[:, None]) for weight, bias in zip(arrays[::2], arrays[1::2], strict=True)
    ]
    mirror, mirrored_first = mirror_matrix(), layers[0][0].copy()
    mirrored_first[:, : len(mirror)] = mirrored_first[:, : len(mirror)] @ mirror
    return layers, mirrored_first

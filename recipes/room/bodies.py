"""Simulated bodies in 3D that stand, sit or lie, as keypoints from any side with exact truth.

Lengths are in head widths, and angles in degrees. A body's own axes are its left, up and forward,
which are the camera's right, up and toward when the body faces it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.room.body_network import LYING, SITTING, STANDING
from lookwise.vision.body_points import HEAD, LEFT_HIP, LEFT_SHOULDER, LEFT_WRIST, RIGHT_WRIST

_HEAD = np.array([[0, -12, 74], [21, 12, 55], [-21, 12, 55], [50, 0, 0], [-50, 0, 0]]) / 100
# A head point is in sight while the camera is less than this from the way that the point faces.
_FACING, _IN_SIGHT = np.radians([[0, 35, -35, 85, -85], [113, 100, 100, 103, 103]])
_SIDES = np.array([1, -1])
# For arms that hang, rest on a lap or a table, hold something, or do anything: their share, the
# chance of a look at the hands, and the mean and SD of the shoulder's and the elbow's bend.
_ARMS = np.array(
    [
        [0.33, 0.00, 0, 13, 15, 12],
        [0.24, 0.22, 18, 16, 52, 16],
        [0.25, 0.50, 18, 18, 88, 18],
        [0.18, 0.15, 50, 45, 60, 42],
    ]
)
# How often shoulders, elbows, wrists, hips, knees and ankles are found, where they are in view.
_FOUND = np.repeat([0.97, 0.88, 0.86, 0.9, 0.8, 0.72], 2)
_WRISTS = slice(LEFT_WRIST, RIGHT_WRIST + 1)


@dataclass(frozen=True)
class Simulated:
    keypoints: Floats
    """With a head 1 wide. Absent points hold their true place."""
    gaze: Floats
    """Unit vectors: right, down and away from the camera."""
    hands_depth: Floats
    """How much farther from the camera the hands are than the head."""
    posture: Ints


def simulate_bodies(count: int, random: Generator) -> Simulated:
    posture = random.choice([STANDING, SITTING, LYING], count, p=[0.44, 0.42, 0.14])
    lies = posture == LYING
    bends = (random.random(count) < 0.1) * random.uniform(15, 75, count)
    lean = (random.normal(2, np.where(posture == SITTING, 13, 6)) + bends) * np.where(lies, 0.3, 1)
    trunk = _turn(random.normal(0, 12, count), -lean, random.normal(0, 5, count))
    neck = trunk[:, :, 1] * random.normal(3.15, 0.25, (count, 1))
    arms = random.choice(len(_ARMS), count, p=_ARMS[:, 0])
    limbs = np.concatenate(
        [neck[:, None] + _moved(trunk, _arms(arms, random)), _legs(posture, random)], 1
    )

    above = random.normal((0, 1.25, 0.15), (0.08, 0.2, 0.18), (count, 3))
    ears = neck + _moved(trunk, above[:, None])[:, 0]
    at_hands = random.random(count) < _ARMS[arms, 1] * np.where(lies, 0.4, 1)
    hands = limbs[:, LEFT_WRIST - LEFT_SHOULDER :][:, :2].mean(axis=1)
    gaze, head = _looks(hands - ears, at_hands, lean, random)
    ears += 0.35 * (head[:, :, 1] - trunk[:, :, 1]) * random.uniform(0, 2, (count, 1))
    shape = _HEAD * random.normal(1, (0.06, 0.15, 0.06), (count, 1, 3))
    # MediaPipe puts the ears nearer to the face than people who label do.
    shape[..., 2] *= np.minimum(random.uniform(0.6, 1.6, (count, 1)), 1)
    face = _moved(head, shape)
    points = np.concatenate([ears[:, None] + face, limbs], axis=1)
    points -= points[:, HEAD].mean(axis=1, keepdims=True)

    view = _view(lies, random)
    points, distance = _moved(view, points), random.uniform(9, 50, (count, 1, 1))
    places = points[..., :2] * (1, -1) * distance / np.maximum(distance - points[..., 2:], 4)
    found = _found((view @ head)[:, 2], random)
    wrists = np.maximum(found[:, _WRISTS], 1e-3)
    return Simulated(
        np.concatenate([places, found[..., None]], axis=-1, dtype=np.float32),
        _moved(view, gaze[:, None])[:, 0] * (1, -1, -1),
        -np.average(points[:, _WRISTS, 2], axis=1, weights=wrists),
        posture,
    )


def _turn(yaw: Floats | float, pitch: Floats | float, roll: Floats | float = 0.0) -> Array:
    """Give rotations that turn the forward axis to the left and upward, after a roll about it."""
    radians = np.radians(np.broadcast_arrays(yaw, pitch, roll))
    (cy, cp, cr), (sy, sp, sr) = np.cos(radians), np.sin(radians)
    left, up = np.stack([cy, 0 * cy, -sy], -1), np.stack([-sy * sp, cp, -cy * sp], -1)
    cr, sr = cr[..., None], sr[..., None]
    forward = np.stack([sy * cp, sp, cy * cp], -1)
    return np.stack([cr * left - sr * up, sr * left + cr * up, forward], axis=-1)


def _moved(turns: Array, points: Floats) -> Floats:
    return np.asarray(points @ turns.transpose(0, 2, 1))


def _bone(forward_deg: Floats, outward_deg: Floats, length: Floats) -> Floats:
    """Give people × sides of a bone that hangs down, and is then swung forward and outward."""
    forward, outward = np.radians(forward_deg), np.radians(outward_deg)
    along = np.sin(outward) * _SIDES, *(np.cos(outward) * [-np.cos(forward), np.sin(forward)])
    return np.asarray(np.stack(along, axis=-1) * length[:, None, None])


def _pair(mean: Array | float, spread: Array | float, count: int, random: Generator) -> Floats:
    """Draw an angle for each side. The two are partly alike."""
    noise = 0.75 * random.normal(size=(count, 1)) + 0.66 * random.normal(size=(count, 2))
    return np.asarray(np.reshape(mean, (-1, 1)) + np.reshape(spread, (-1, 1)) * noise)


def _arms(kind: Ints, random: Generator) -> Floats:
    count = len(kind)
    # One person in four does something else with their other arm.
    other = np.where(random.random(count) < 0.25, random.integers(len(_ARMS), size=count), kind)
    kinds = random.permuted(np.column_stack([kind, other]), axis=1)
    _, _, raised, raised_sd, bent, bent_sd = np.moveaxis(_ARMS[kinds], -1, 0)
    raised = raised + raised_sd * _pair(0, 1, count, random)
    bent = np.clip(bent + bent_sd * _pair(0, 1, count, random), 0, 150)
    size = random.normal(1, 0.08, count)
    shoulders = _bone(0 * bent, 90 + 0 * bent, random.normal(1.12, 0.11, count))
    elbows = shoulders + _bone(raised, 9 + raised_sd * _pair(0.1, 0.55, count, random), 1.85 * size)
    inward = np.minimum(bent, 80) * _pair(0.3, 0.22, count, random)
    wrists = elbows + _bone(raised + bent, 3 - inward, 1.65 * size)
    return np.concatenate([shoulders, elbows, wrists], axis=1)


def _legs(posture: Ints, random: Generator) -> Floats:
    count, sits = len(posture), posture == SITTING
    drawn_up = (posture == LYING) * np.maximum(random.uniform(-60, 75, count), 0)
    stride = random.normal(0, 14, (count, 1)) * _SIDES * ~sits[:, None]
    raised = _pair(np.where(sits, 80, 5 + drawn_up), np.where(sits, 15, 6), count, random) + stride
    bent = _pair(np.where(sits, 85, 8 + 1.6 * drawn_up), np.where(sits, 28, 12), count, random)
    size, apart = random.normal(1, 0.08, count), _pair(3, np.where(sits, 11, 5), count, random)
    hips = _bone(0 * bent, 90 + 0 * bent, random.normal(0.68, 0.09, count))
    knees = hips + _bone(raised, apart, 2.65 * size)
    ankles = knees + _bone(raised - np.abs(bent), _pair(0, 6, count, random), 2.6 * size)
    return np.concatenate([hips, knees, ankles], axis=1)


def _looks(
    to_hands: Floats, at_hands: Array, lean: Floats, random: Generator
) -> tuple[Floats, Array]:
    """Draw each gaze, and a head that follows it only part of the way."""
    count = len(lean)
    yaw = random.normal(0, random.uniform(15, 60, count)).clip(-115, 115)
    pitch = random.normal(-2 - 0.6 * np.maximum(lean - 10, 0), random.uniform(8, 28, count))
    left, up, forward = (to_hands + random.normal((0, 0.2, 0.5), 0.35, (count, 3))).T
    yaw = np.where(at_hands, np.degrees(np.arctan2(left, np.abs(forward))), yaw)
    pitch = np.where(at_hands, np.degrees(np.arctan2(up, np.hypot(left, forward))), pitch)
    rest = -0.5 * lean
    nod = rest + random.uniform(0.55, 0.95, count) * (pitch - rest) + random.normal(2, 7, count)
    turn = random.uniform(0.65, 1, count) * yaw + random.normal(0, 10, count)
    return _turn(yaw, pitch)[:, :, 2], _turn(turn, nod, random.normal(0, 6, count))


def _view(lies: Array, random: Generator) -> Array:
    """Lay down those who lie, turn everyone any way, and look from level to high above."""
    count = len(lies)
    rolled = _turn(random.normal(0, 65, count) * lies, 0)
    laid = _turn(0, random.uniform(68, 95, count) * lies)
    facing = random.uniform(-180, 180, count) * np.where(random.random(count) < 0.3, 0.4, 1)
    above = np.where(
        random.random(count) < 0.5, random.normal(3, 11, count), random.normal(26, 13, count)
    )
    camera = _turn(0, 0, random.normal(0, 7, count)) @ _turn(0, -above)
    return np.asarray(camera @ _turn(facing, 0) @ laid @ rolled)


def _found(to_camera: Floats, random: Generator) -> Floats:
    """Tell which points are found. `to_camera` is in the head's own axes."""
    count = len(to_camera)
    facing = np.stack([np.sin(_FACING), 0 * _FACING, np.cos(_FACING)])
    head = np.arccos((to_camera @ facing).clip(-1, 1)) < _IN_SIGHT + random.normal(
        0, 0.16, (count, 5)
    )
    head[:, 3:] |= (head.sum(axis=1) < 2)[:, None]  # a back shows both ears
    found = np.concatenate([head, random.random((count, 12)) < _FOUND], axis=1)
    found[random.random(count) < 0.4, LEFT_SHOULDER:] = True
    # Furniture, or the picture's edge, hides the body from some joint down.
    cut = random.choice(
        [17, LEFT_HIP + 2, LEFT_HIP, LEFT_SHOULDER + 2], count, p=[0.7, 0.13, 0.1, 0.07]
    )
    return np.asarray(found & (np.arange(17) < cut[:, None]), np.float32)

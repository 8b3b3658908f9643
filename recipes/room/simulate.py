"""Simulated rooms with exact truth: two to five people in 3D, seen by two high cameras.

Each person looks at the others, their own hands, three things in the room, or none of these. The
targets that they can turn to lie 35° or more apart in the room, and may be in line in a picture.
From three people on, the last also stands behind the second as the first sees them, so that those
two cannot see each other. Places are in metres: x and y on the floor, z up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter
from scipy.special import ndtri

from lookwise.codes.arrays import Array, Bools, Floats, Ints

TEST_SEEDS = range(1000, 1012)
"""Only for reporting."""
TUNING_SEEDS = range(12)
PEOPLE = ("Ada", "Ben", "Cai", "Dev", "Eve")
REGIONS = ("television", "picture", "window")
SIZE = (1280, 960)

FOCAL_PX = 750
_HEAD_M = 0.16
_LEAST_APART = np.radians(35)
_FARTHEST_TURN = 2.1  # from the way that the seat faces, in radians
# In head widths from the middle of the head: to the person's left, up and forward.
_HEAD = np.array([[0, -10, 76], [21, 12, 56], [-21, 12, 56], [50, 0, 0], [-50, 0, 0]]) / 100
_SIDE = [[1.15, -1.5, 0], [1.3, -3.3, 0.4], [0.6, -3.6, 1.9], [0.7, -4.5, 0], [0.8, -4.6, 2.7]]
_BODY = np.repeat([*_SIDE, [0.8, -7.2, 2.6]], 2, axis=0) * np.tile([[1, 1, 1], [-1, 1, 1]], (6, 1))
# A head point is in sight while the camera is less than this from the way that the point faces.
_FACING, _IN_SIGHT = np.radians([[0, 35, -35, 85, -85], [115, 100, 100, 103, 103]])
# How often GazeFollow's people have shoulders, elbows, wrists, hips, knees and ankles labelled.
_PRESENT = np.append([0.97] * 5, np.repeat([0.94, 0.79, 0.77, 0.78, 0.51, 0.37], 2))
_POINT_NOISE = np.array([0.05] * 5 + [0.12] * 12)[:, None]  # head widths, of each of two noises
_HEAD_NOISE = np.radians([14, 10])  # how far the head strays from the gaze, in yaw and pitch
_NOISE_S, _DROP_OUT_S, _TURN_S, _LOOK_S = 0.4, 1.0, 0.3, 4.0


@dataclass(frozen=True)
class View:
    """One camera's picture. Arrays are frames × people."""

    keypoints: Floats
    seen: Bools
    heads: Array
    """Places in the picture are x + iy."""
    gaze: Array
    behind: Bools
    """The head is turned so far that its nose is out of sight."""
    regions: dict[str, Array]
    camera: Floats
    """Its place."""


@dataclass(frozen=True)
class Room:
    time_ms: Floats
    target: Array
    """Frames × people, by name."""
    views: list[View]

    @property
    def people(self) -> tuple[str, ...]:
        return PEOPLE[: self.target.shape[1]]


def simulate(seed: int, seconds: float = 120, fps: float = 25, people: int | None = None) -> Room:
    """Simulate one room. Unless it is given, the number of people goes round with the seed."""
    random, people = np.random.default_rng(seed), people or 2 + seed % 4
    cameras, things, facing = _lay_out(random, people)
    count = round(seconds * fps)
    heads, aims = things[:people], _aims(things, facing)
    target, aim = _script(random, heads, aims, facing, count, fps)
    sizes = _HEAD_M * random.normal(1, 0.05, people)

    def drift(lasts_s: float, *shape: int) -> Floats:
        kept = np.exp(-1 / (fps * lasts_s))
        white = random.standard_normal((count + round(5 * fps * lasts_s), people, *shape))
        return np.asarray(lfilter([np.sqrt(1 - kept**2)], [1, -kept], white, axis=0)[-count:])

    line = aim - heads
    turn = np.angle((line[..., 0] + 1j * line[..., 1]) * np.exp(-1j * facing))
    pitch = np.arcsin(line[..., 2] / np.linalg.norm(line, axis=-1))
    turn, pitch = uniform_filter1d([turn, pitch], max(1, round(_TURN_S * fps)), axis=1)
    gaze = _posed(np.array([[0, 0, 1.0]]), facing + turn, pitch)[..., 0, :]
    body_yaw = facing + 0.4 * uniform_filter1d(turn, round(fps), axis=0)
    stray = drift(_NOISE_S, 2) * _HEAD_NOISE
    yaw = facing + 0.9 * turn + stray[..., 0]
    places = heads + 0.02 * drift(5, 3)
    parts = _posed(_HEAD, yaw, 0.75 * pitch + 0.1 + stray[..., 1]), _posed(_BODY, body_yaw, 0 * yaw)
    points = places[..., None, :] + sizes[:, None, None] * np.concatenate(parts, axis=-2)

    views = []
    for camera in cameras:
        flat, middle = _project(camera, points), _project(camera, places)
        width = FOCAL_PX * sizes / np.linalg.norm(heads - camera, axis=-1)
        noise = drift(_NOISE_S, 17, 2) + random.standard_normal((count, people, 17, 2))
        flat += (noise * _POINT_NOISE) @ [1, 1j] * width[:, None]
        off = _wrap(yaw - _bearing(camera - heads))
        margin = _IN_SIGHT - np.abs(_wrap(off[..., None] + _FACING))
        present = drift(_DROP_OUT_S, 17) < ndtri(_PRESENT)
        in_sight = margin > 0.12 * drift(_NOISE_S, 5)
        in_sight[..., 3:] |= in_sight.sum(axis=-1, keepdims=True) < 2  # a back shows both ears
        present[..., :5] &= in_sight
        confidence = present * np.clip(0.8 + 0.08 * drift(_NOISE_S, 17), 0.4, 1)
        keypoints = np.stack([flat.real * present, flat.imag * present, confidence], axis=-1)
        true = _project(camera, places + 0.01 * gaze) - middle
        regions = {
            name: _project(camera, thing + _posed(_FRAME, _bearing(-thing), np.array(0.0)))
            for name, thing in zip(REGIONS, things[people:], strict=True)
        }
        seen, behind = drift(_DROP_OUT_S) < ndtri(0.98), margin[..., 0] < 0
        keypoints = keypoints.astype(np.float32)
        views.append(View(keypoints, seen, middle, true / abs(true), behind, regions, camera))
    names = np.array([*PEOPLE[:people], *REGIONS, "hands", "none"])
    return Room(np.arange(count) * 1000 / fps, names[target], views)


_FRAME = np.array([[-0.4, -0.25, 0], [0.4, -0.25, 0], [0.4, 0.25, 0], [-0.4, 0.25, 0]])


def _lay_out(random: Generator, people: int) -> tuple[Floats, Floats, Floats]:
    """Search for the places of cameras, people and things, and for the way each seat faces."""
    low = np.array([[-2.3, -2.3, 1.2]] * people + [[-2.8, -2.8, 0.4]] * len(REGIONS))
    high = np.array([[2.3, 2.3, 1.2]] * people + [[2.8, 2.8, 2.4]] * len(REGIONS))
    while True:
        around = random.uniform(0, 2 * np.pi) + np.array([0, random.uniform(0.8, 3.1)])
        cameras = np.column_stack([4.5 * np.cos(around), 4.5 * np.sin(around), [2.9, 2.9]])
        things, facing = random.uniform(low, high), random.uniform(-np.pi, np.pi, people)
        for step in np.geomspace(1.5, 0.1, 120):
            moves = step * random.standard_normal((60, len(low), 4))
            moves *= random.random((60, len(low), 1)) < 0.25
            tried = np.clip(things + moves[..., :3], low, high)
            turned = facing + moves[:, :people, 3]
            if people > 2:
                line = tried[:, 1] - tried[:, 0]
                tried[:, people - 1] = tried[:, 1] + 1.2 * _unit(line)
            faults = _faults(cameras, tried, turned)
            things, facing = tried[faults.argmin()], turned[faults.argmin()]
            if faults.min() == 0:
                return cameras, things, facing


def _faults(cameras: Floats, things: Floats, facing: Floats) -> Floats:
    """Say how far each of many layouts is from the rules."""
    people = facing.shape[1]
    lines = _aims(things, facing) - things[:, :people, None]
    visible = _visible(lines, facing)
    apart = np.arccos((_unit(lines) @ _unit(lines).swapaxes(-1, -2)).clip(-1, 1))
    pairs = np.triu(visible[..., None] & visible[..., None, :], 1)
    faults = (np.maximum(_LEAST_APART - apart, 0) * pairs).sum(axis=(1, 2, 3))
    faults += np.maximum(1 - visible[..., :people].sum(axis=2), 0).sum(axis=1)
    faults += np.maximum(4 - visible.sum(axis=2), 0).sum(axis=1) / 4
    faults += ~(visible[:, 0, 1] & visible[:, 1, 0])
    others = ~np.eye(people, lines.shape[2] - 1, dtype=bool)
    faults += np.maximum(1.1 - np.linalg.norm(lines[:, :, :-1][:, others], axis=-1), 0).sum(axis=1)
    for camera in cameras:
        places = _project(camera, things)
        off_middle = places - complex(*SIZE) / 2
        faults += np.maximum(np.abs(off_middle.real) / SIZE[0] - 0.42, 0).sum(axis=1)
        faults += np.maximum(np.abs(off_middle.imag) / SIZE[1] - 0.42, 0).sum(axis=1)
        between = np.abs(places[:, :people, None] - places[:, None])[:, others]
        faults += np.maximum(1 - between / 80, 0).sum(axis=1)
    return np.asarray(faults)


def _visible(lines: Floats, facing: Floats) -> Bools:
    """Tell for people × targets which they can turn to, and which no nearer head hides."""
    people = facing.shape[-1]
    visible = np.abs(_wrap(_bearing(lines) - facing[..., None])) < _FARTHEST_TURN
    visible &= ~np.eye(people, lines.shape[-2], dtype=bool)
    if people > 2:
        visible[..., 0, people - 1] = visible[..., people - 1, 0] = False
    return visible


def _aims(things: Floats, facing: Floats) -> Floats:
    """Give people × targets × place. A person's own head stands in their own column."""
    people = facing.shape[-1]
    hands = _HEAD_M * _posed(_BODY[4:5] * [0, 1, 1], facing, 0 * facing)
    shared = np.repeat(things[..., None, :, :], people, axis=-3)
    return np.concatenate([shared, hands + things[..., :people, None, :]], axis=-2)


def _script(
    random: Generator, heads: Floats, aims: Floats, facing: Floats, count: int, fps: float
) -> tuple[Ints, Floats]:
    """Choose each look. Whoever is looked at tends to look back."""
    people, none = len(heads), aims.shape[1]
    target, aim = np.full((count, people), -1), np.empty((count, people, 3))
    ends, lines = np.zeros(people, int), aims - heads[:, None]
    visible = _visible(lines, facing)
    while (start := ends.min()) < count:
        who = int(ends.argmin())
        odds = np.append(visible[who], 0.5)
        odds[:people] *= 1 + 3 * (target[start] == who)
        choice = random.choice(len(odds), p=odds / odds.sum())
        place = aims[who, choice % none]
        while choice == none:
            yaw, pitch = random.uniform([-1.8, -0.9], [1.8, 0.7])
            line = _posed(np.array([[0, 0, 1.0]]), facing[who] + yaw, pitch)[0]
            place = heads[who] + line
            if (_unit(lines[who]) @ line).max() < np.cos(_LEAST_APART):
                break
        ends[who] += round(fps * max(0.6, _LOOK_S * random.lognormal(0, 0.7)))
        target[start : ends[who], who], aim[start : ends[who], who] = choice, place
    return target, aim


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _posed(shape: Floats, yaw: Array, pitch: Array) -> Floats:
    """Turn points that are given as left, up and forward."""
    left, up, forward = shape.T
    raised = (forward + 1j * up) * np.exp(1j * np.asarray(pitch))[..., None]
    floor = (raised.real + 1j * left) * np.exp(1j * np.asarray(yaw))[..., None]
    return np.stack([floor.real, floor.imag, raised.imag], axis=-1)


def camera_axes(camera: Floats) -> Floats:
    """Give the right, down and ahead of a camera at this place, as rows."""
    ahead = _unit(np.array([0, 0, 1.0]) - camera)
    right = _unit(np.cross(ahead, [0, 0, 1]))
    return np.array([right, np.cross(ahead, right), ahead])


def _project(camera: Floats, points: Floats) -> Array:
    lines = (points - camera) @ camera_axes(camera).T
    return np.asarray(complex(*SIZE) / 2 + FOCAL_PX * (lines[..., :2] @ [1, 1j]) / lines[..., 2])


def _bearing(lines: Floats) -> Floats:
    return np.asarray(np.arctan2(lines[..., 1], lines[..., 0]))


def _wrap(angles: Floats) -> Floats:
    return np.asarray((angles + np.pi) % (2 * np.pi) - np.pi)

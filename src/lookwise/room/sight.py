"""One gaze in 3D for each body, from its keypoints and from what the head's pixels show.

The weights were chosen on real people: GazeFollow's training rows and photos, Pointing'04, the
London faces, and the four-camera scene.
"""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.room.body_network import BodyReading, read_bodies, turned_back, upright
from lookwise.room.gaze import Gaze, GazeModel, across_of, cone_of, from_angles, normalised, unit
from lookwise.room.networks import Network
from lookwise.vision import body_points as body
from lookwise.vision.bodies import face as pixels

# The default network learned from web photos, whose people mostly look at what they handle. So its
# say grows where hands explain its answer, and where the body alone hardly tells a heading.
_LEAST_SAY, _SAY_OF_HANDS, _SAY_OF_WRISTS, _SAY_IN_LINE, _SAY_DOWNWARD = 0.12, 0.55, 0.15, 0.5, 0.15
_HABIT = 0.13  # how far below a level look it points, in radians
_HANDS_ANGLE, _HANDS_REACH = 1.3, 3.9  # in radians, and in head widths

# Each weight is about one over the square of that source's error in radians.
_KEYPOINT_WEIGHT, _WEIGHT_OF_WRISTS = 0.5, 0.5
_HEAD_WEIGHT, _MESH_WEIGHT, _EYES_WEIGHT = 2.7, 38.0, 70.0
_HALF_PRESENCE = 4.5
_EYES_LEAD, _LEAD_IN_PROFILE = 0.3, 0.3
_PULL_OF_HANDS, _ON_ITS_WAY = 1.8, 0.6

_LEAST_SPREAD, _SPREAD_OF_HANDS = 0.14, 0.22  # in radians: how far eyes stray from the head
_MOST_WIDENING = 1.2
_SPREAD_OF_WEIGHT, _SPREAD_OF_DISCORD = 0.95, 0.35


@dataclass(frozen=True)
class Sight(Gaze):
    """One row a person, with NaN where there is no estimate."""

    vector: Floats
    """Unit vectors: toward the image's right, downward, and away from the camera."""
    spread: Floats
    """The expected error of `vector`, in radians."""
    across: Floats
    """The same, as far as it turns the direction in the picture."""
    width: Floats
    hands: Floats
    posture: Array
    """These three are as in `BodyReading`, in the picture's own axes."""


@dataclass(frozen=True)
class _Estimate:
    """The gaze of each upright body, from its keypoints alone."""

    vector: Floats
    weight: Floats
    discord: Floats
    """How far the two networks differ, in radians."""
    hands: Floats
    """How well raised hands explain it, from 0 to 1."""


def estimate_gaze(model: GazeModel, keypoints: Floats, face: Floats) -> Sight:
    """Run a model. The default is one source among others. Any other decides the heading alone."""
    turned, turn = upright(keypoints)
    reading = read_bodies(turned, turn)
    about_body = reading.width, turned_back(reading.hands, turn), reading.posture
    if isinstance(model, Network) and model.uses_face:
        mixed = _from_keypoints(turned, model.predict(turned).direction, reading)
        vector, spread = _with_pixels(mixed, reading, face, turn)
        cone_deg = np.degrees(cone_of(spread, vector))
        return Sight(unit(vector[:, :2]), cone_deg, vector, spread, spread, *about_body)
    plane, nothing = model.predict(keypoints), np.zeros(len(keypoints), np.float32)
    alone = _Estimate(reading.gaze, reading.spread**-2, nothing, nothing)
    vector, spread = _with_pixels(alone, reading, face, turn)
    away = vector[:, 2:].clip(-0.99, 0.99)
    vector = np.hstack([plane.direction * np.sqrt(1 - away**2), away])
    vector[~plane.known] = np.nan
    across = across_of(np.radians(plane.cone90_deg), vector)
    # A wide cone in the picture may only mean a look along the line of sight.
    spread = across.clip(spread, _MOST_WIDENING * spread)
    return Sight(plane.direction, plane.cone90_deg, vector, spread, across, *about_body)


def _from_keypoints(keypoints: Floats, heading: Floats, reading: BodyReading) -> _Estimate:
    """Mix the default network's heading into the body network's gaze."""
    wrists = keypoints[:, body.LEFT_WRIST : body.RIGHT_WRIST + 1]
    present = wrists[..., 2] > 0
    lines = np.nan_to_num(wrists[..., :2] - body.head_centroid(keypoints)[:, None]) @ [1, 1j]
    off = np.angle(lines * (heading @ [1, -1j])[:, None])
    reach = np.hypot(np.abs(lines) / reading.width[:, None], reading.hands[:, 2:])
    is_raised = _logistic((_HANDS_REACH - reach) / 0.5)
    hands = (present * np.exp(-((off / _HANDS_ANGLE) ** 2)) * is_raised).max(axis=1)

    (_, down, away), has_wrists = reading.gaze.T, present.any(axis=1)
    say = _LEAST_SAY + _SAY_OF_HANDS * hands + _SAY_OF_WRISTS * has_wrists
    say = (say + _SAY_IN_LINE * away**2 + _SAY_DOWNWARD * down).clip(0, 1)[:, None]
    length = np.sqrt(np.maximum(1 - away**2, 0.25**2))
    x, y = heading.T
    apart = np.column_stack([x * length, (y - _HABIT * x**2) * length, away]) - reading.gaze
    weight = (_KEYPOINT_WEIGHT + _WEIGHT_OF_WRISTS * has_wrists) / reading.spread**2
    return _Estimate(
        normalised(reading.gaze + say * apart), weight, np.linalg.norm(apart, axis=1), hands
    )


def _with_pixels(
    estimate: _Estimate, reading: BodyReading, face: Floats, turn: Array
) -> tuple[Floats, Floats]:
    """Weigh in what the head's pixels show. Give the gaze, turned back, and its spread."""
    total, weights = estimate.vector * estimate.weight[:, None], estimate.weight.copy()
    discord = estimate.discord**2
    rows = np.flatnonzero(np.isfinite(face).any(axis=1))
    parts = _pixel_votes(face[rows], turned_back(estimate.vector[rows], turn[rows]))
    seen = turned_back(np.sum(parts, axis=0), 1 / turn[rows])
    weights[rows] += np.linalg.norm(parts, axis=2).sum(axis=0)
    total[rows] += seen
    agreement = np.linalg.norm(total[rows], axis=1) / weights[rows]
    discord[rows] = discord[rows] * estimate.weight[rows] / weights[rows] + 2 * (1 - agreement)

    # The eyes go further than the head: down, and to the hands if the head is well on its way.
    held = normalised(np.nan_to_num(reading.hands[rows]))
    chords = ((normalised(total[rows]) - held) ** 2).sum(axis=1)
    pull = _PULL_OF_HANDS * estimate.hands[rows] * np.exp(-chords / _ON_ITS_WAY**2)
    total[rows] += held * (pull * weights[rows])[:, None]
    # Seen from the front, a lowered head may be a level one below a high camera.
    right, down, away = seen.T
    in_profile = right**2 / (right**2 + away**2 + 1e-9)
    total[rows, 1] += down.clip(0) * (_EYES_LEAD + _LEAD_IN_PROFILE * in_profile)

    squared = _LEAST_SPREAD**2 + (_SPREAD_OF_HANDS * estimate.hands) ** 2
    squared += _SPREAD_OF_WEIGHT / weights + _SPREAD_OF_DISCORD * discord
    return turned_back(normalised(total), turn), np.sqrt(squared)


def _pixel_votes(face: Floats, from_keypoints: Floats) -> list[Floats]:
    """Give the directions of the head network, the mesh and the irises, each times its weight."""
    head = np.nan_to_num(face[:, pixels.HEAD_DIRECTION])
    mesh, eyes = (
        np.nan_to_num(from_angles(face[:, part])) for part in (pixels.MESH_DEG, pixels.EYES_DEG)
    )
    is_head = _logistic(face[:, pixels.HEAD_PRESENCE] - _HALF_PRESENCE)
    sureness = np.nan_to_num(is_head / face[:, pixels.HEAD_SPREAD] ** 1.5)[:, None]
    # The mesh can be fitted to the back of a head, where the other sources disagree with it.
    is_face = _logistic(((mesh * (head + from_keypoints)).sum(axis=1, keepdims=True) - 0.5) / 0.2)
    return [
        _HEAD_WEIGHT * sureness * head,
        _MESH_WEIGHT * is_face * mesh,
        _EYES_WEIGHT * is_face * eyes,
    ]


def _logistic(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))

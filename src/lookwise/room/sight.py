"""One gaze in 3D for each body, from its keypoints and from what the head's pixels show.

The weights were chosen on real people: GazeFollow's training rows and photos, Pointing'04, the
London faces, and the four-camera scene.
"""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.room.body_network import BodyReading, read_bodies, turned_back, upright
from lookwise.room.gaze import Gaze, GazeModel, across_of, cone_of, from_angles, normalised, unit
from lookwise.room.networks import Network
from lookwise.vision import body_points as body
from lookwise.vision.bodies import face as pixels

# The default network learned from web photos, whose people mostly look at what they handle. So its
# say grows where hands explain its answer, and where the body alone hardly tells a heading.
_LEAST_SAY, _SAY_OF_HANDS, _SAY_OF_WRISTS, _SAY_IN_LINE, _SAY_DOWNWARD = 0.12, 0.55, 0.15, 0.5, 0.15
_HABIT = 0.13  # how far below a level look it points, in radians
_HANDS_ANGLE, _HANDS_REACH = 1.3, 3.7  # in radians, and in head widths

# Each weight is about one over the square of that source's error in radians.
_KEYPOINT_WEIGHT, _WEIGHT_OF_HANDS, _WEIGHT_OF_WRISTS = 0.4, 1.2, 0.3
_HEAD_WEIGHT, _MESH_WEIGHT, _EYES_WEIGHT = 2.7, 45.0, 70.0
_HALF_PRESENCE = 5.0
_EYES_LEAD, _EYES_LEAD_TO_HANDS = 0.3, 0.35  # the eyes go further down than the head

_LEAST_SPREAD, _SPREAD_OF_HANDS = 0.14, 0.22  # in radians: how far eyes stray from the head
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
    body: BodyReading


def estimate_gaze(model: GazeModel, keypoints: Floats, face: Floats) -> Sight:
    """Run a model. The default is one source among others. Any other decides the heading alone."""
    turned, turn = upright(keypoints)
    reading = read_bodies(turned, turn)
    is_default = isinstance(model, Network) and model.uses_face
    plane = model.predict(turned if is_default else keypoints)
    if is_default:
        vector, weight, discord, hands = _from_keypoints(turned, plane.direction, reading)
        vector, spread = _with_pixels(turned_back(vector, turn), weight, discord, hands, face, turn)
        cone_deg = np.degrees(cone_of(spread, vector))
        return Sight(unit(vector[:, :2]), cone_deg, vector, spread, spread, reading)
    nothing = np.zeros(len(keypoints), np.float32)
    own = turned_back(reading.gaze, turn)
    vector, spread = _with_pixels(own, reading.spread**-2, nothing, nothing, face, turn)
    away = vector[:, 2:].clip(-0.99, 0.99)
    vector = np.hstack([plane.direction * np.sqrt(1 - away**2), away])
    vector[~plane.known] = np.nan
    across = across_of(np.radians(plane.cone90_deg), vector)
    spread = np.maximum(spread, across)
    return Sight(plane.direction, plane.cone90_deg, vector, spread, across, reading)


def _from_keypoints(
    keypoints: Floats, heading: Floats, reading: BodyReading
) -> tuple[Floats, Floats, Floats, Floats]:
    """Mix the default network's heading into the body network's gaze.

    Give that, its weight, how far the two differ, and how well the hands explain it (0 to 1).
    """
    wrists = keypoints[:, body.LEFT_WRIST : body.RIGHT_WRIST + 1]
    present = wrists[..., 2] > 0
    lines = np.nan_to_num(wrists[..., :2] - body.head_centroid(keypoints)[:, None]) @ [1, 1j]
    off = np.angle(lines * (heading @ [1, -1j])[:, None])
    reach = np.hypot(np.abs(lines) / reading.width[:, None], reading.hands_depth[:, None])
    is_raised = _logistic((_HANDS_REACH - reach) / 0.5)
    hands = (present * np.exp(-((off / _HANDS_ANGLE) ** 2)) * is_raised).max(axis=1)

    (_, down, away), has_wrists = reading.gaze.T, present.any(axis=1)
    say = _LEAST_SAY + _SAY_OF_HANDS * hands + _SAY_OF_WRISTS * has_wrists
    say = (say + _SAY_IN_LINE * away**2 + _SAY_DOWNWARD * down).clip(0, 1)[:, None]
    length = np.sqrt(np.maximum(1 - away**2, 0.25**2))
    x, y = heading.T
    other = np.column_stack([x * length, (y - _HABIT * x**2) * length, away])
    weight = _KEYPOINT_WEIGHT + _WEIGHT_OF_HANDS * hands + _WEIGHT_OF_WRISTS * has_wrists
    discord = np.linalg.norm(other - reading.gaze, axis=1)
    vector = normalised(reading.gaze + say * (other - reading.gaze))
    return vector, weight / reading.spread**2, discord, hands


def _with_pixels(
    vector: Floats, weight: Floats, discord: Floats, hands: Floats, face: Floats, turn: Floats
) -> tuple[Floats, Floats]:
    """Weigh in the head network, the mesh and the irises where they exist. Also give the spread."""
    total, weights = vector * weight[:, None], weight.copy()
    rows = np.flatnonzero(np.isfinite(face).any(axis=1))
    face = face[rows]
    head = np.nan_to_num(face[:, pixels.HEAD_DIRECTION])
    mesh, eyes = (
        np.nan_to_num(from_angles(face[:, part])) for part in (pixels.MESH_DEG, pixels.EYES_DEG)
    )
    is_head = _logistic(face[:, pixels.HEAD_PRESENCE] - _HALF_PRESENCE)
    # The mesh can be fitted to the back of a head, where the other sources disagree with it.
    is_face = _logistic(((mesh * (head + vector[rows])).sum(axis=1) - 0.5) / 0.2)
    parts = [
        head * np.nan_to_num(_HEAD_WEIGHT * is_head / face[:, pixels.HEAD_SPREAD] ** 1.5)[:, None],
        mesh * _MESH_WEIGHT * is_face[:, None],
        eyes * _EYES_WEIGHT * is_face[:, None],
    ]
    seen = turned_back(np.sum(parts, axis=0), 1 / turn[rows])
    lead = _EYES_LEAD * seen[:, 1].clip(0)
    led = seen.copy()
    led[:, 1] += lead + _EYES_LEAD_TO_HANDS * hands[rows] * np.linalg.norm(seen, axis=1)
    weights[rows] += np.linalg.norm(parts, axis=2).sum(axis=0)
    agreement = np.linalg.norm(total[rows] + turned_back(seen, turn[rows]), axis=1) / weights[rows]
    total[rows] += turned_back(led, turn[rows])

    squared = discord**2 * weight / weights
    squared[rows] += 2 * np.maximum(1 - agreement, 0)
    squared = _LEAST_SPREAD**2 + _SPREAD_OF_WEIGHT / weights + _SPREAD_OF_DISCORD * squared
    return normalised(total), np.sqrt(squared + (_SPREAD_OF_HANDS * hands) ** 2)


def _logistic(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))

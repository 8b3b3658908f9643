"""How eyes, head and body move through a schedule of looks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from recipes.render.actor import Pose
from recipes.render.geometry import (
    Array,
    Random,
    angles,
    bounded_normal,
    direction,
    rotation,
    sight_axes,
    smoothstep,
    unit,
)
from recipes.render.schedule import Schedule

AWAY_KINDS = ("down", "up", "beside", "turned", "behind")
_AWAY_SHARES = (0.25, 0.12, 0.23, 0.22, 0.18)
_PLACES = {"left": 1, "center": 0, "right": -1}
_EYE_RANGE_DEG = (42, 32)
_STEP_MS = 10


@dataclass(frozen=True)
class Screen:
    """The screen under the camera, with a stimulus on each side."""

    centre: Array
    axes: Array
    side_mm: float
    """From the screen's centre to a stimulus's centre."""
    half_size_mm: tuple[float, float]

    def point(self, x: float, y: float) -> Array:
        """Give a point in the screen's plane. The participant's left is +x."""
        point: Array = self.centre + self.axes @ (x, y, 0)
        return point


@dataclass(frozen=True)
class Habits:
    """How one person moves."""

    sway_mm: float = 18.0
    head_wander_deg: float = 3.0
    contrary_share: float = 0.25
    """The share of looks at a side in which the head stays turned the other way."""
    blink_gap_ms: float = 6000.0
    away_kind: str | None = None
    """One of `AWAY_KINDS` for every look away. By default each draws its own."""
    smile: float = 0.0
    below_share: float = 0.0
    """The share of looks away that go just under the screen, mostly with the eyes."""


class _Aim(NamedTuple):
    onset_ms: float
    target: Array


def wander(rng: Random, times_ms: Array, period_ms: float, count: int) -> Array:
    """Give `count` smooth random curves with a spread of about 1."""
    knots = np.arange(-1, times_ms[-1] / period_ms + 2) * period_ms
    curves: Array = CubicSpline(knots, rng.normal(size=(len(knots), count)).clip(-2, 2))(times_ms)
    return curves


def _angles_to(home: Array, point: Array) -> Array:
    return np.array(angles((point - home) @ sight_axes(home)))


def _away_angles(rng: Random, kind: str, screen: Screen, home: Array) -> tuple[Array, float]:
    """Give a gaze that is clear of the screen, and the share of it that the head takes."""
    side = rng.choice([-1, 1])
    half_width, half_height = screen.half_size_mm
    if kind == "down":
        edge = _angles_to(home, screen.point(0, -half_height))
        return np.add(edge, (rng.normal(0, 12), -rng.uniform(12, 35))), rng.uniform(0.4, 0.8)
    if kind == "below":
        edge = _angles_to(home, screen.point(rng.uniform(-1, 1) * half_width, -half_height))
        return np.add(edge, (0, -rng.uniform(6, 12))), rng.uniform(0, 0.4)
    if kind == "up":
        top = max(_angles_to(home, screen.point(0, half_height))[1], 0)
        return np.array([rng.normal(0, 14), top + rng.uniform(12, 35)]), rng.uniform(0.3, 0.8)
    edge = _angles_to(home, screen.point(side * half_width, 0))
    beyond, share = {
        "beside": (rng.uniform(10, 20), rng.uniform(0.1, 0.3)),
        "turned": (rng.uniform(22, 55), rng.uniform(0.65, 0.85)),
        "behind": (rng.uniform(100, 120), 0.9),
    }[kind]
    return np.add(edge, (side * beyond, rng.normal(3, 7))), share


def _plan(
    rng: Random, schedule: Schedule, screen: Screen, home: Array, habits: Habits
) -> tuple[list[_Aim], list[_Aim]]:
    """Give the points that the eyes fix, and the angles that the head makes for."""
    eyes, head = [], []
    centre = _angles_to(home, screen.centre)
    follows, rest = rng.uniform(0.15, 0.7), centre * (1, 0.7) + rng.normal(0, (3, 6))
    for onset, offset, look in schedule:
        if look in _PLACES:
            side = _PLACES[look]
            aim = _angles_to(home, screen.point(side * screen.side_mm, 0))
            turn = (aim - centre) * follows * rng.uniform(0.5, 1.5) + rest
            if rng.random() < habits.contrary_share:
                turn[0] = centre[0] - side * rng.uniform(5, 17)
            # A head turned far must start back early, or the eyes could not reach the screen.
            far = bool(head) and np.abs(head[-1].target - aim).max() > _EYE_RANGE_DEG[1]
            start = onset - 330 if far else onset + rng.uniform(120, 300)
        elif look == "asleep":  # the head stays, so only the lids tell
            aim, turn, start = centre, rest, onset
        else:
            kind = habits.away_kind or str(rng.choice(AWAY_KINDS, p=_AWAY_SHARES))
            kind = "turned" if kind == "behind" and offset - onset < 1300 else kind
            if habits.below_share and rng.random() < habits.below_share:
                kind = "below"
            aim, share = _away_angles(rng, kind, screen, home)
            turn, start = rest + (aim - rest) * share, onset + rng.uniform(100, 200)
        head.append(_Aim(max(start, head[-1].onset_ms if head else 0), turn))
        time = onset
        while time == onset or time < offset - 150:
            if look in _PLACES:
                x, y = side + bounded_normal(rng, 0.17, 0.4), bounded_normal(rng, 0.17, 0.4)
                point = screen.point(x * screen.side_mm, y * screen.side_mm)
            else:
                scatter = [bounded_normal(rng, 2, 4) for _ in range(2)]
                point = home + sight_axes(home) @ direction(*(aim + scatter)) * 1200
            eyes.append(_Aim(time, point))
            time += 150 + rng.lognormal(np.log(400), 0.6)
    return eyes, head


def _head_angles(aims: list[_Aim], times_ms: Array) -> Array:
    """Smooth the head's aims into turns of about 400 ms, each centred on its onset."""
    grid = np.arange(0, times_ms[-1] + 2 * _STEP_MS, _STEP_MS)
    current = np.searchsorted([aim.onset_ms for aim in aims[1:]], grid, side="right")
    steps = np.array([aim.target for aim in aims])[current]
    turns = gaussian_filter1d(steps, 105 / _STEP_MS, axis=0, mode="nearest")
    return np.column_stack([np.interp(times_ms, grid, turn) for turn in turns.T])


def _sight(aims: list[_Aim], onsets: Array, time_ms: float, place: Array) -> Array:
    """Give the vector to what is looked at. A saccade is half done at its onset."""
    k = int(np.abs(onsets - time_ms).argmin())
    before, after = aims[max(k - 1, 0)].target - place, aims[k].target - place
    size_deg = np.degrees(np.arccos(np.clip(unit(before) @ unit(after), -1, 1)))
    half_ms = (25 + 2.2 * min(size_deg, 45)) / 2
    done = smoothstep(-half_ms, half_ms, time_ms - onsets[k])
    sight: Array = unit(unit(before) * (1 - done) + unit(after) * done)
    return sight * np.linalg.norm(after if done > 0.5 else before)


def _blinks(rng: Random, times_ms: Array, gap_ms: float) -> Array:
    shut, start = np.zeros(len(times_ms)), rng.uniform(0.3, 1) * gap_ms
    while start < times_ms[-1]:
        closed = rng.uniform(90, 190)
        shut += np.interp(times_ms - start, (0, 70, closed, closed + 170), (0, 1, 1, 0))
        start += 500 + rng.gamma(2, gap_ms / 2)
    return shut


def animate(
    rng: Random, schedule: Schedule, times_ms: Array, screen: Screen, home: Array, habits: Habits
) -> list[Pose]:
    """Give the pose at each time of a person who sits at `home` and looks as scheduled."""
    eye_aims, head_aims = _plan(rng, schedule, screen, home, habits)
    onsets = np.array([aim.onset_ms for aim in eye_aims])
    sway = wander(rng, times_ms, 3500, 3) + 0.15 * wander(rng, times_ms, 600, 3)
    heads = np.column_stack([_head_angles(head_aims, times_ms), np.zeros(len(times_ms))])
    heads += wander(rng, times_ms, 1700, 3) * habits.head_wander_deg * (0.8, 0.8, 1.2)
    heads[:, 2] += rng.normal(0, 1.3 * habits.head_wander_deg) + sway[:, 0] * habits.sway_mm / 8
    moods = (wander(rng, times_ms, 2200, 4) - 0.4).clip(0, 1.3) * (0.5, 0.25, 0.5, 0.3)
    moods[:, 0] += habits.smile
    squints = 0.14 * wander(rng, times_ms, 2500, 1)[:, 0] + 0.5 * moods[:, 0] - 0.4 * moods[:, 2]
    blinks, pupil_mm = _blinks(rng, times_ms, habits.blink_gap_ms), rng.uniform(1.6, 3)
    for onset, offset, look in schedule:
        if look == "asleep":
            asleep = smoothstep(-100, 100, np.minimum(times_ms - onset, offset - times_ms))
            blinks = np.maximum(blinks, asleep)
    poses = []
    for k, time in enumerate(times_ms):
        turn = rotation(*heads[k])
        # The head turns about the neck, which lies behind and below the eyes.
        place = home + sway[k] * habits.sway_mm * (1, 0.5, 1) + (turn - np.eye(3)) @ (0, 35, 55)
        sight = _sight(eye_aims, onsets, time, place)
        in_head = np.array(angles(sight @ sight_axes(place) @ turn))
        reachable = in_head.clip(np.negative(_EYE_RANGE_DEG), _EYE_RANGE_DEG)
        pose = Pose(
            place=place,
            head_deg=(heads[k, 0], heads[k, 1], heads[k, 2]),
            gaze_deg=angles(turn @ direction(*reachable)),
            focus_mm=float(np.linalg.norm(sight)),
            blink=blinks[k],
            squint=squints[k],
            pupil_mm=pupil_mm,
            expression=moods[k],
        )
        poses.append(pose)
    return poses

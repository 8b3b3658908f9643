"""How looks follow each other in time, as learned from real human codes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Floats, rows_of

TIME_MODEL = Path(__file__).with_name("models") / "time_model.json"


@dataclass(frozen=True)
class TimeModel:
    """A Markov chain in continuous time over the two sides and away, the same for either side."""

    side_ms: float
    """The mean length of a look at a side."""
    away_ms: float
    side_to_away: float
    """The share of looks at a side that end in a look away."""
    covered_limit_ms: float
    """The longest stretch with no face through which a look at the screen is taken to go on."""
    away_limit_ms: float
    """How long after a face turned away and vanished it is still taken to be away."""
    unseen_away: tuple[float, float]
    """The chance of away in a stretch with no face, with a look away at one end and at both."""
    evidence_ms: float = 50.0
    """Frames closer than this share their errors, and so share one frame's weight."""
    sharpness: float = 1.0
    """The power that makes the probabilities calibrated."""

    def smooth(self, time_ms: Floats, likelihoods: Floats) -> Floats:
        """Give each frame's probabilities from all frames' likelihoods. NaN rows say nothing."""
        steps = np.diff(time_ms, prepend=time_ms[0] - self.evidence_ms)
        weights = np.minimum(np.maximum(steps, 1) / self.evidence_ms, 1)[:, None]
        relative = np.nan_to_num(likelihoods / likelihoods.max(axis=1, keepdims=True), nan=1.0)
        evidence = np.maximum(relative, 1e-4) ** weights
        leave_side, leave_away = (-np.expm1(-steps / ms) for ms in (self.side_ms, self.away_ms))
        to_away = leave_side * self.side_to_away
        frames = np.column_stack([evidence, leave_side - to_away, to_away, leave_away / 2])
        forward = np.fromiter(_forward(frames), (float, 3), len(frames))
        backward = np.fromiter(_backward(frames[::-1]), (float, 3), len(frames))
        return normalised((forward * backward[::-1]) ** self.sharpness)


def _forward(frames: Floats) -> Iterator[tuple[float, float, float]]:
    a, b, c = 1.0, 1.0, 1.0
    for x, y, z, cross, leave, back in rows_of(frames):
        stay = 1 - cross - leave
        a, b, c = (
            x * (a * stay + b * cross + c * back),
            y * (b * stay + a * cross + c * back),
            z * (c * (1 - 2 * back) + (a + b) * leave),
        )
        total = a + b + c
        a, b, c = a / total, b / total, c / total
        yield a, b, c


def _backward(frames: Floats) -> Iterator[tuple[float, float, float]]:
    a, b, c = 1.0, 1.0, 1.0
    for x, y, z, cross, leave, back in rows_of(frames):
        yield a, b, c
        total = a * x + b * y + c * z
        a, b, c, stay = a * x / total, b * y / total, c * z / total, 1 - cross - leave
        a, b, c = (
            a * stay + b * cross + c * leave,
            b * stay + a * cross + c * leave,
            c * (1 - 2 * back) + (a + b) * back,
        )


def normalised(values: Floats) -> Floats:
    return np.asarray(values / values.sum(axis=-1, keepdims=True))


@cache
def default_time_model() -> TimeModel:
    return TimeModel(**json.loads(TIME_MODEL.read_bytes()))

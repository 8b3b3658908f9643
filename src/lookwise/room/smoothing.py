"""Gaze over time: a hidden Markov model on a grid of directions.

Gaze drifts a little from frame to frame, and now and then jumps anywhere. A frame counts by the
narrowness of its cone, so jitter is averaged away while a real turn stays a step.
"""

from dataclasses import replace

import numpy as np

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.room.figures import Figures, wrapped

_GRID = np.linspace(-np.pi, np.pi, 72, endpoint=False, dtype=np.float32)
_DRIFT = np.exp(-((wrapped(_GRID[:, None] - _GRID) / np.radians(10)) ** 2) / 2).astype(np.float32)
_DRIFT /= _DRIFT.sum(axis=1, keepdims=True)
_DRIFTS_A_SECOND = 1.5
_JUMPS_A_SECOND = 0.5
_ERROR_LASTS_S = 0.3  # for each radian of cone. Closer frames share their error, and count less
_OUTLIER = 10.0  # in scales of the error: further than this, a frame is no more wrong

_CONE_WINDOW_S = 0.6
_JITTER_REMOVED = 2.4  # near 2.7, the square of a normal error's 90% bound
_LEAST_CONE_KEPT = 0.6

_SEGMENT, _MARGIN, _SEGMENTS_AT_ONCE = 300, 60, 128
_BETWEEN_PEOPLE_S = 1000.0


def smooth_gaze(figures: Figures, time_ms: Floats, person: Ints) -> Figures:
    """Filter each person's heading and cone, with the frames before and after."""
    rows = np.flatnonzero(np.isfinite(figures.heading))
    rows = rows[np.argsort(person[rows], kind="stable")]
    step = np.diff(time_ms[figures.frame[rows]] / 1000, prepend=0).astype(np.float32)
    step[np.diff(person[rows], prepend=-1) != 0] = _BETWEEN_PEOPLE_S
    heading, cone = figures.heading.copy(), figures.cone.copy()
    size = _SEGMENT * _SEGMENTS_AT_ONCE
    for start in range(0, len(rows), size):
        first = max(start - _MARGIN, 0)
        wide, core = (
            slice(first, start + size + _MARGIN),
            slice(start - first, start - first + size),
        )
        seen = step[wide], figures.heading[rows[wide]], figures.cone[rows[wide]]
        mean, written = _mean_direction(*seen), rows[start : start + size]
        heading[written], cone[written] = np.angle(mean[core]), _cones(*seen, mean)[core]
    return replace(figures, heading=heading, cone=cone)


def _mean_direction(step: Floats, heading: Floats, cone: Floats) -> Array:
    """Run forward and backward. Overlapping segments run side by side, which is far quicker."""
    count = len(step)
    length, margin = (count, 0) if count <= _SEGMENT else (_SEGMENT, _MARGIN)
    places = np.arange(-margin, length + margin)[:, None] + np.arange(0, count, length)
    real, places = (places >= 0) & (places < count), places.clip(0, count - 1)
    step = step[places][..., None]
    apart = np.abs(wrapped(heading[places][..., None] - _GRID))
    apart *= np.float32(np.log(10)) / np.maximum(cone[places][..., None], 0.05)
    lasts = _ERROR_LASTS_S * cone[places][..., None]
    weight = real[..., None] * step / (step + lasts)
    evidence = np.exp(np.minimum(apart, _OUTLIER, out=apart) * -weight, out=apart)
    unjumped = np.exp(-_JUMPS_A_SECOND * step)
    stays = unjumped * np.exp(-_DRIFTS_A_SECOND * step)
    drifts, jumps = unjumped - stays, (1 - unjumped) / len(_GRID)

    def moved(belief: Floats, at: int) -> Floats:
        belief = belief / belief.sum(axis=1, keepdims=True)
        return np.asarray(stays[at] * belief + drifts[at] * (belief @ _DRIFT) + jumps[at])

    beliefs = np.empty_like(evidence)
    forward = backward = np.ones_like(evidence[0])
    for at in range(len(places)):
        beliefs[at] = forward = moved(forward, at) * evidence[at]
    for at in range(len(places) - 1, margin, -1):
        backward = moved(backward * evidence[at], at)
        beliefs[at - 1] *= backward
    beliefs = beliefs[margin : margin + length]
    mean = (beliefs @ np.cos(_GRID) + 1j * (beliefs @ np.sin(_GRID))) / beliefs.sum(axis=2)
    return np.asarray(mean.T.ravel()[:count])


def _cones(step: Floats, heading: Floats, cone: Floats, mean: Array) -> Floats:
    """Narrow the cone only by the jitter that was taken out.

    A steady error shows no jitter, and seeing it a thousand times makes it no smaller.
    """
    clock = np.cumsum(step, dtype=float)
    first, stop = (
        clock.searchsorted(clock - _CONE_WINDOW_S),
        clock.searchsorted(clock + _CONE_WINDOW_S),
    )

    def nearby(values: Floats) -> Floats:
        sums = np.append(0, np.cumsum(values, dtype=float))
        return np.asarray((sums[stop] - sums[first]) / (stop - first))

    usual = nearby(cone)
    jitter = nearby(wrapped(heading - np.angle(mean)) ** 2)
    kept = np.maximum(usual**2 - _JITTER_REMOVED * jitter, (_LEAST_CONE_KEPT * usual) ** 2)
    doubt = -2 * np.log(np.abs(mean).clip(1e-3, 1))
    alone = stop - first == 1
    return np.asarray(np.minimum(np.sqrt(kept + doubt * ~alone), np.pi))

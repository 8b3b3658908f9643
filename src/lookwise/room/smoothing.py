"""Gaze, size and eyes over time.

Each gaze becomes the mean of those around it in time that point much the same way. A frame counts
by the narrowness of its cone, so jitter is averaged away while a real turn stays a step.
"""

from dataclasses import replace

import numpy as np

from lookwise.codes.arrays import Floats, Ints
from lookwise.room.figures import Figures, nearby_mean, own_clock
from lookwise.room.gaze import normalised

_FIRST_MEAN_S = 0.09
_LAGS_S = np.arange(-10, 11) * 0.14
_MEMORY_S = 1.3
_SAME_LOOK = (1.6, 1.0)  # in each round, how far apart two gazes of one look lie, in their noise
_STEP_S, _NOISE_WINDOW_S, _LEAST_NOISE = 0.4, 2.0, 0.04
_BLOCK = 8192

_CONE_WINDOW_S = 0.6
_LEAST_SPREAD_KEPT = 0.7
_MOST_ACROSS = 2.0  # a cone of 180° stands for an endless error, which would swamp a mean
_SIZE_WINDOW_S = 1.0
_BLINK_WINDOW_S = 0.4


def smooth_gaze(figures: Figures, time_ms: Floats, person: Ints) -> Figures:
    """Filter each person's gaze, size and eyes, with the frames before and after."""
    order, clock = own_clock(figures, time_ms, person)
    size, opening = np.empty_like(figures.size), np.empty_like(figures.opening)
    size[order] = nearby_mean(figures.size[order], clock, _SIZE_WINDOW_S)
    opening[order] = nearby_mean(figures.opening[order], clock, _BLINK_WINDOW_S)

    known = figures.has_gaze[order]
    rows, clock = order[known], clock[known]
    gaze, spread, across = figures.gaze.copy(), figures.spread.copy(), figures.across.copy()
    usual = nearby_mean(spread[rows], clock, _CONE_WINDOW_S)
    gaze[rows] = _mean_of_each_look(gaze[rows], spread[rows], clock)
    # A steady error shows no jitter, and seeing it a thousand times makes it no smaller.
    jitter = nearby_mean(
        ((gaze[rows] - figures.gaze[rows]) ** 2).sum(axis=1), clock, _CONE_WINDOW_S
    )
    kept = np.sqrt(np.maximum(1 - 0.5 * jitter / usual**2, _LEAST_SPREAD_KEPT**2))
    spread[rows] = usual * kept
    across[rows] = nearby_mean(across[rows].clip(max=_MOST_ACROSS), clock, _CONE_WINDOW_S) * kept
    return replace(figures, gaze=gaze, spread=spread, across=across, size=size, opening=opening)


def _mean_of_each_look(gaze: Floats, spread: Floats, clock: Floats) -> Floats:
    weighed = nearby_mean(gaze / spread[:, None] ** 2, clock, _FIRST_MEAN_S)
    mean = normalised(weighed)
    # A steady gaze shows even a small turn clearly, however wide its cone.
    steps = ((mean - mean[clock.searchsorted(clock - _STEP_S)]) ** 2).sum(axis=1)
    noise = np.minimum(nearby_mean(np.sqrt(steps), clock, _NOISE_WINDOW_S) + _LEAST_NOISE, spread)
    for reach in _SAME_LOOK:
        before, mean = mean, np.empty_like(mean)
        for start in range(0, len(clock), _BLOCK):
            block = slice(start, start + _BLOCK)
            times = clock[block, None]
            near = clock.searchsorted(times + _LAGS_S - 1e-6).clip(max=len(clock) - 1)
            late = ((clock[near] - times) / _MEMORY_S).astype(np.float32)
            chords = 2 - 2 * np.einsum("rlk,rk->rl", before[near], before[block])
            apart = chords / (reach * noise[block, None]) ** 2
            mean[block] = np.einsum("rl,rlk->rk", np.exp(-(late**2 + apart) / 2), weighed[near])
        mean = normalised(mean)
    return mean

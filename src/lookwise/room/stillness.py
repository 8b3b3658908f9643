"""Long stillness, as in sleep, and tracks that never move at all, as a poster's."""

from itertools import pairwise

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Bools, Floats, Ints
from lookwise.room.figures import Figures
from lookwise.vision.bodies.person import REREAD_MS

STILL_MS = 300_000
_STILL_STEP_MS = 2000
_LONGEST_LOSS_STEPS = 30
# How far the head and the hands may stray, in head widths, and the gaze, in radians.
_STILL_LIMITS = np.array([0.5, 1.5, 0.5])
_PICTURE_MS = 30_000
_PICTURE_STEP_MS = 1000
_PICTURE_LIMITS = np.array([0.15, 0.8, 0.4])
_MOST_STIRS_A_SECOND = 0.3  # the start of each chunk counts as one


def still_rows(figures: Figures, time_ms: Floats, person: Ints) -> Bools:
    """Mark the stretches of five minutes or more in which head, hands and gaze stay put."""
    who, step, poses, widths, step_of = _poses(figures, time_ms, person, _STILL_STEP_MS)
    starts = [0]
    for at in range(1, len(who)):
        first = starts[-1]
        broken = who[at] != who[first] or step[at] - step[at - 1] > _LONGEST_LOSS_STEPS
        # One odd step is the keypoints' noise.
        strayed = _strayed(poses[at : at + 2], poses[first], widths[first]) > _STILL_LIMITS
        if broken or strayed.any(axis=1).all():
            starts.append(at)
    still = np.zeros(len(who), bool)
    for first, stop in pairwise([*starts, len(who)]):
        still[first:stop] = (stop - first) * _STILL_STEP_MS >= STILL_MS
    return np.asarray(still[step_of])


def motionless_tracks(figures: Figures, time_ms: Floats, track: Ints) -> list[int]:
    """List the tracks that last half a minute or more and never move."""
    who, _, poses, widths, _ = _poses(figures, time_ms, track, _PICTURE_STEP_MS)
    motionless = []
    for first, stop in pairwise(np.flatnonzero(np.diff(who, prepend=-1, append=-1))):
        if (stop - first) * _PICTURE_STEP_MS >= _PICTURE_MS:
            own = pd.DataFrame(poses[first:stop].view(np.float32))
            usual = own.median().to_numpy(np.float32).view(np.complex64)
            strayed = _strayed(poses[first:stop], usual, float(np.median(widths[first:stop])))
            # A passer-by disturbs a poster's keypoints for a moment.
            calm = (strayed > _PICTURE_LIMITS).any(axis=1).mean() < 0.05
            if calm and strayed[:, 0].max() < 1:
                motionless.append(int(who[first]))
    return motionless


def pixels_stir(own: Figures, time_ms: Floats) -> bool:
    """Tell a quiet person from a picture, whose keypoints jitter as much.

    Our pose network reads a track again before its time only when the pixels have changed.
    """
    times = time_ms[own.frame]
    early = np.diff(times[1:][np.diff(own.spot) != 0]) < 0.9 * REREAD_MS
    too_slow_to_tell = np.median(np.diff(times)) >= 0.9 * REREAD_MS
    return bool(too_slow_to_tell or early.sum() > _MOST_STIRS_A_SECOND * np.ptp(times) / 1000)


def _poses(
    figures: Figures, time_ms: Floats, person: Ints, step_ms: int
) -> tuple[Ints, Ints, Array, Floats, Ints]:
    """Give each person's mean place, hands and gaze in each step of time, and each row's step."""
    steps = int(time_ms[-1] // step_ms) + 1
    keys = person.astype(np.int64) * steps + (time_ms // step_ms).astype(int)[figures.frame]
    step_of, keys = pd.factorize(keys, sort=True)

    def mean(values: Array) -> Array:
        known, sums = np.isfinite(values), np.nan_to_num(values)
        counts = np.bincount(step_of, known)
        total = np.bincount(step_of, sums.real) + 1j * np.bincount(step_of, sums.imag)
        return np.where(counts > 0, total / np.maximum(counts, 1), complex(np.nan, np.nan))

    parts = (figures.place, figures.hands, figures.gaze[:, 0] + 1j * figures.gaze[:, 1])
    poses = np.column_stack([mean(part) for part in parts]).astype(np.complex64)
    return keys // steps, keys % steps, poses, mean(figures.width).real, step_of


def _strayed(pose: Array, usual: Array, width: float) -> Floats:
    return np.asarray(np.abs(pose - usual) / [width, width, 1])

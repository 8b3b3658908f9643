"""Gaze tracks without pixels, and their codes."""

import numpy as np

from lookwise.screen.calibration import calibrate
from lookwise.screen.coder import Coder, LabModel
from recipes.screen.simulate import track_of

LEFT, RIGHT, BESIDE, UNSEEN = (-11, -9), (11, -9), (45, -5), (np.nan, np.nan)
MISSING = -1


def decoded(track):
    coder = Coder(calibrate([track], "sides"), LabModel())
    return coder, coder.decode(track)


def looks_of(track):
    result = decoded(track)[1]
    return np.where(
        result.reason == "", np.nan_to_num(result.probabilities).argmax(axis=1), MISSING
    )


def staged(*parts, noise=1.5, sd=3.0):
    """Give a track at 15 frames a second from (gaze, frames) pairs."""
    gaze = np.concatenate([np.tile(gaze, (frames, 1)) for gaze, frames in parts]).astype(float)
    return track_of(gaze + np.random.default_rng(0).normal(0, noise, gaze.shape), sd)

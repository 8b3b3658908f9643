"""Adapting the coder to one sitting from a few coded stretches.

Each step is kept only if the labels show that it helps, so that few or one-sided labels leave the
coder as it was.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lookwise.arrays import Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.screen.calibration import AWAY, CODED, UNKNOWN, Prior, calibrate
from lookwise.screen.coder import Coder
from lookwise.screen.correction import describe, fit_correction
from lookwise.screen.time_model import normalised
from lookwise.screen.track import FaceTrack

ANY_SCREEN = Prior(boundary_sd_deg=5.0, log_side_sd=0.35, pitch_sd_deg=10.0)
"""Wide enough for a camera beside or below the screen, which only labels can reveal."""
FIXATION_MS = 400

_LEAST_GAIN = 1.0  # in log likelihood, over independent fixations
_MOST_FRAMES = 4000


def adapt(
    coder: Coder, tracks: Sequence[FaceTrack], taught: Sequence[Ints], known: Sequence[Ints]
) -> Coder:
    """Give a coder that has learned from `taught`, each frame's coded look or `UNKNOWN`."""
    examples, looks, weights, groups = _examples(tracks, taught)
    if not len(looks):
        return coder

    def likelihoods(candidate: Coder) -> Floats:
        return np.concatenate([candidate.likelihoods(track) for track in examples])

    def loss(candidate: Coder) -> float:
        right = normalised(likelihoods(candidate))[np.arange(len(looks)), looks]
        return float(-weights @ np.log(right + 0.02))

    told = [np.where(t == UNKNOWN, k, CODED + t) for t, k in zip(taught, known, strict=True)]
    for prior in (coder.model.prior, ANY_SCREEN):
        refitted = replace(coder, screen=calibrate(tracks, coder.screen.layout, told, prior))
        if loss(refitted) < loss(coder) - _LEAST_GAIN:
            coder = refitted
    described = np.concatenate([describe(track, coder.screen) for track in examples])
    correction = fit_correction(described, likelihoods(coder), looks, groups, weights)
    return replace(coder, correction=correction)


def contradicts(coder: Coder, tracks: Sequence[FaceTrack], taught: Sequence[Ints]) -> bool:
    """Whether the looks coded toward the image's left go further right than those coded right."""
    tracks, looks, weights, _ = _examples(tracks, taught)
    if not len(looks):
        return False
    yaw = np.concatenate([coder.screen.aim(track)[0][:, 0] for track in tracks])
    sides = [looks == side for side in range(AWAY)]
    if all(weights[side].sum() >= 2 for side in sides):
        return bool(np.median(yaw[sides[0]]) > np.median(yaw[sides[1]]) + 5)
    # With one side alone: whether it lies squarely on the other stimulus.
    toward = np.where(sides[1], 1, -1) * (yaw - coder.screen.boundary_deg) / coder.screen.side_deg
    return bool(weights[looks != AWAY].sum() >= 2 and np.median(toward[looks != AWAY]) < -0.7)


def _examples(
    tracks: Sequence[FaceTrack], taught: Sequence[Ints]
) -> tuple[list[FaceTrack], Ints, Floats, Ints]:
    """Give the coded frames that have a gaze: their tracks, looks, weights and stretches."""
    every = np.concatenate(taught)
    usable = (every != UNKNOWN) & np.concatenate([track.has_gaze for track in tracks])
    stride = 1 + int(usable.sum()) // _MOST_FRAMES
    picked = np.flatnonzero(usable)[::stride]
    lengths = np.concatenate([frame_offsets(track.time_ms) - track.time_ms for track in tracks])
    starts = np.cumsum([0, *map(len, taught)])
    parts = [
        track.at(own - start)
        for track, start, own in zip(
            tracks, starts, np.split(picked, np.searchsorted(picked, starts[1:-1])), strict=False
        )
        if len(own)
    ]
    stretches = np.cumsum(np.diff(every, prepend=UNKNOWN) != 0)
    return parts, every[picked], stride * lengths[picked] / FIXATION_MS, stretches[picked]

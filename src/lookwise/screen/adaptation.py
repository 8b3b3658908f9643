"""Adapting the coder to one sitting from a few coded stretches.

Each step is kept only if the labels show that it helps, so that few or one-sided labels leave the
coder as it was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookwise.arrays import Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.screen.calibration import AWAY, CODED, UNKNOWN, Prior, Screen, calibrate
from lookwise.screen.coder import Coder
from lookwise.screen.correction import describe, fit_correction, surprise
from lookwise.screen.track import FaceTrack

ANY_SCREEN = Prior(boundary_sd_deg=7.0, log_side_sd=0.35, pitch_sd_deg=10.0)
"""Wide enough for a camera beside or below the screen, which only labels can reveal."""
FIXATION_MS = 400

_LEAST_GAIN = 1.0  # in log likelihood, over independent fixations
_MOST_FRAMES = 4000


@dataclass(frozen=True)
class Examples:
    """Coded frames that have a gaze."""

    track: FaceTrack
    looks: Ints
    weights: Floats
    """In independent fixations."""
    stretches: Ints
    """The same number for the frames of one coded look."""

    def loss(self, coder: Coder) -> float:
        return float(self.weights @ surprise(coder.likelihoods(self.track), self.looks))


def gather_examples(
    tracks: Sequence[FaceTrack], taught: Sequence[Ints], most: int = _MOST_FRAMES
) -> Examples | None:
    every = np.concatenate(taught)
    usable = (every != UNKNOWN) & np.concatenate([track.has_gaze for track in tracks])
    if not usable.any():
        return None
    stride = 1 + int(usable.sum()) // most
    picked = np.flatnonzero(usable)[::stride]
    lengths = np.concatenate([frame_offsets(track.time_ms) - track.time_ms for track in tracks])
    starts = np.cumsum([0, *map(len, taught)])
    frames = np.split(picked, np.searchsorted(picked, starts[1:-1]))
    parts = [
        vars(track.at(own - start))
        for track, start, own in zip(tracks, starts, frames, strict=False)
        if len(own)
    ]
    joined = FaceTrack(**{name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    stretches = np.cumsum(np.diff(every, prepend=UNKNOWN) != 0)[picked]
    return Examples(joined, every[picked], stride * lengths[picked] / FIXATION_MS, stretches)


def adapt(
    coder: Coder, tracks: Sequence[FaceTrack], taught: Sequence[Ints], known: Sequence[Ints]
) -> Coder:
    """Give a coder that has learned from `taught`, each frame's coded look or `UNKNOWN`."""
    examples = gather_examples(tracks, taught)
    if examples is None:
        return coder
    told = [np.where(t == UNKNOWN, k, CODED + t) for t, k in zip(taught, known, strict=True)]
    coder = replace(coder, screen=refit_screen(coder, tracks, told, examples))
    correction = fit_correction(
        describe(examples.track, coder.screen),
        coder.likelihoods(examples.track),
        examples.looks,
        examples.stretches,
        examples.weights,
    )
    return replace(coder, correction=correction)


def refit_screen(
    coder: Coder, tracks: Sequence[FaceTrack], told: Sequence[Ints], examples: Examples
) -> Screen:
    for prior in (coder.model.prior, ANY_SCREEN):
        refitted = replace(coder, screen=calibrate(tracks, coder.screen.layout, told, prior))
        if examples.loss(refitted) < examples.loss(coder) - _LEAST_GAIN:
            coder = refitted
    return coder.screen


def contradicts(coder: Coder, tracks: Sequence[FaceTrack], taught: Sequence[Ints]) -> bool:
    """Whether the looks coded toward the image's left go further right than those coded right."""
    examples = gather_examples(tracks, taught)
    if examples is None:
        return False
    yaw, looks, weights = (
        coder.screen.aim(examples.track)[0][:, 0],
        examples.looks,
        examples.weights,
    )
    sides = [looks == side for side in range(AWAY)]
    if all(weights[side].sum() >= 2 for side in sides):
        return bool(np.median(yaw[sides[0]]) > np.median(yaw[sides[1]]) + 5)
    # With one side alone: whether it lies squarely on the other stimulus.
    toward = np.where(sides[1], 1, -1) * (yaw - coder.screen.boundary_deg) / coder.screen.side_deg
    return bool(weights[looks < AWAY].sum() >= 2 and np.median(toward[looks < AWAY]) < -0.7)

"""Adapting the coder to one visit from a few coded stretches.

Each step is kept only if the labels show that it helps, so that few or one-sided labels leave the
coder as it was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookwise.codes.arrays import Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.screen.calibration import AWAY, CODED, UNKNOWN, Prior, Screen, calibrate
from lookwise.screen.coder import Coder
from lookwise.screen.learning.clusters import Clusters
from lookwise.screen.learning.correction import ALLOWED, surprise
from lookwise.screen.time_model import normalised
from lookwise.screen.track import FaceTrack

ANY_SCREEN = Prior(boundary_sd_deg=7.0, log_side_sd=0.35, pitch_sd_deg=10.0)
"""Wide enough for a camera beside or below the screen, where `--camera` did not say so."""
FIXATION_MS = 400

_LEAST_GAIN = 1.0  # in log likelihood, over independent fixations
_LEAST_CLUSTER_GAIN = 0.1  # the labels hardly shape the clusters, so a small gain is no overfit
_MOST_FRAMES = 4000
_ROUNDS = 5
_CODED_WEIGHT = 5  # of a coded frame against any other, in the clusters


@dataclass(frozen=True)
class Examples:
    """Coded frames that have a gaze."""

    track: FaceTrack
    looks: Ints
    weights: Floats
    """In independent fixations."""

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
    weights = stride * lengths[picked] / FIXATION_MS
    return Examples(_frames_of(tracks, picked), every[picked], weights)


def _frames_of(tracks: Sequence[FaceTrack], picked: Ints) -> FaceTrack:
    """Give frames that are numbered through all the tracks."""
    starts = np.cumsum([0, *(len(track.time_ms) for track in tracks)])
    frames = np.split(picked, np.searchsorted(picked, starts[1:-1]))
    parts = [
        vars(track.at(own - start))
        for track, start, own in zip(tracks, starts, frames, strict=False)
        if len(own)
    ]
    return FaceTrack(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def adapt(
    coder: Coder, tracks: Sequence[FaceTrack], taught: Sequence[Ints], known: Sequence[Ints]
) -> Coder:
    """Give a coder that has learned from `taught`, each frame's coded look or `UNKNOWN`."""
    examples = gather_examples(tracks, taught)
    if examples is None:
        return coder
    told = [np.where(t == UNKNOWN, k, CODED + t) for t, k in zip(taught, known, strict=True)]
    coder = replace(coder, screen=refit_screen(coder, tracks, told, examples))
    return _with_clusters(coder, tracks, taught, examples)


def refit_screen(
    coder: Coder, tracks: Sequence[FaceTrack], told: Sequence[Ints], examples: Examples
) -> Screen:
    for prior in (coder.model.prior, ANY_SCREEN):
        refitted = replace(coder, screen=calibrate(tracks, coder.screen.layout, told, prior))
        if examples.loss(refitted) < examples.loss(coder) - _LEAST_GAIN:
            coder = refitted
    return coder.screen


def _with_clusters(
    coder: Coder, tracks: Sequence[FaceTrack], taught: Sequence[Ints], examples: Examples
) -> Coder:
    """Let the decoded looks shape the clusters and the clusters the looks, in turn."""
    usable = np.flatnonzero(np.concatenate([track.has_gaze for track in tracks]))
    picked = usable[:: 1 + len(usable) // _MOST_FRAMES]
    frames, looks = _frames_of(tracks, picked), np.concatenate(taught)[picked]
    coded, clustered = looks != UNKNOWN, coder
    clusters = broad = Clusters.broad(frames, coder.screen)
    for _ in range(_ROUNDS):
        decoded = [clustered.decode(track).probabilities for track in tracks]
        chances = np.nan_to_num(np.concatenate(decoded)[picked])
        chances[coded] = _CODED_WEIGHT * normalised((chances[coded] + 1e-6) * ALLOWED[looks[coded]])
        clusters = clusters.refitted(frames, chances, broad)
        clustered = replace(coder, clusters=clusters)
    gain = examples.loss(coder) - examples.loss(clustered)
    return clustered if gain > _LEAST_CLUSTER_GAIN else coder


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

"""A small classifier, learned from human codes, that mends what geometry gets wrong."""

from dataclasses import dataclass

import numpy as np

from lookwise.arrays import Floats, Ints
from lookwise.screen.calibration import Screen
from lookwise.screen.time_model import normalised
from lookwise.screen.track import FaceTrack

_RIDGES = (10.0, 1.0, 0.1)
_FOLDS = 4
_LEAST_GAIN = 0.9  # of the held-out loss; a smaller gain could be chance
_LEAST_GROUPS = 3
_HIDDEN_COMPONENTS = 12


@dataclass(frozen=True)
class Correction:
    centre: Floats
    weights: Floats
    """From `describe`'s columns, less `centre`, to the log odds of the three looks."""
    bias: Floats

    def log_odds(self, track: FaceTrack, screen: Screen) -> Floats:
        values = (describe(track, screen) - self.centre) @ self.weights + self.bias
        return np.asarray(values.clip(-8, 8))


def describe(track: FaceTrack, screen: Screen) -> Floats:
    """Give each frame's gaze on the screen, head pose, and the gaze network's hidden layer."""
    gaze, _ = screen.aim(track)
    x, y = np.clip((gaze - (screen.boundary_deg, screen.pitch_deg)) / screen.side_deg, -4, 4).T
    head = np.nan_to_num(track.head_deg) / 20
    return np.column_stack([x, y, np.abs(x), np.abs(y), head, np.abs(head[:, 0]), track.features])


def fit_correction(
    described: Floats, likelihoods: Floats, looks: Ints, groups: Ints, weights: Floats
) -> Correction | None:
    """Learn from coded frames, or give None where held-out `groups` gain nothing by it.

    A group is a coded look of one recording, or one recording of a lab. A weight of one stands for
    one independent fixation.
    """
    taught = np.array([len(np.unique(groups[looks == look])) >= _LEAST_GROUPS for look in range(3)])
    if taught.sum() < 2:
        return None
    keep = taught[looks]
    described, looks, groups, weights = described[keep], looks[keep], groups[keep], weights[keep]
    # Coded looks' own shares go in as the prior, so that nothing learns a preference.
    shares = np.bincount(looks, weights, minlength=3) + 1e-9
    offsets = np.log(normalised(likelihoods[keep]) * 0.98 + 0.02 / 3) + np.log(shares)
    centre = described.mean(axis=0)
    basis = _basis(described - centre)
    inputs = np.column_stack([(described - centre) @ basis, np.ones(len(looks))])
    truth, folds = np.eye(3)[looks], np.unique(groups, return_inverse=True)[1] % _FOLDS

    def loss(log_odds: Floats) -> float:
        return float(-weights @ np.log((_softmax(log_odds) * truth).sum(axis=1) + 0.01))

    losses = {}
    for ridge in _RIDGES:
        held_out = offsets.copy()
        for fold in range(_FOLDS):
            found = _regress(inputs, offsets, truth, weights * (folds != fold), ridge)
            held_out[folds == fold] += inputs[folds == fold] @ found
        losses[ridge] = loss(held_out)
    ridge = min(losses, key=losses.__getitem__)
    if losses[ridge] > _LEAST_GAIN * loss(offsets) - 0.5:
        return None
    found = _regress(inputs, offsets, truth, weights, ridge)
    return Correction(centre, basis @ found[:-1], found[-1])


def _basis(centred: Floats) -> Floats:
    """Keep the named columns as they are, and the hidden layer's main directions."""
    named = 7
    variances, directions = np.linalg.eigh(centred[:, named:].T @ centred[:, named:] / len(centred))
    main = (directions / np.sqrt(np.maximum(variances, 1e-3)) / 2)[:, -_HIDDEN_COMPONENTS:]
    basis = np.eye(centred.shape[1], named + main.shape[1])
    basis[named:, named:] = main
    return basis


def _softmax(log_odds: Floats) -> Floats:
    return normalised(np.exp(log_odds - log_odds.max(axis=1, keepdims=True)))


def _regress(
    inputs: Floats, offsets: Floats, truth: Floats, weights: Floats, ridge: float
) -> Floats:
    """Fit a ridge multinomial regression by Böhning's bound, which never overshoots."""
    step = np.linalg.inv(0.5 * (inputs.T * weights) @ inputs + ridge * np.eye(inputs.shape[1]))
    found = np.zeros((inputs.shape[1], 3))
    for _ in range(60):
        errors = (truth - _softmax(offsets + inputs @ found)) * weights[:, None]
        found += step @ (inputs.T @ errors - ridge * found)
    return found

"""A small classifier, learned from human codes, that mends what geometry gets wrong."""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Floats, Ints
from lookwise.screen.calibration import Screen
from lookwise.screen.time_model import normalised
from lookwise.screen.track import FaceTrack

SWAP_SIDES = [1, 0, 2]
"""The order of the three looks in a mirror."""
ALLOWED = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]], float)
"""The looks that each code allows. `CENTRE` is a look at the screen, on neither side."""

_NAMED_IN_A_MIRROR = (-1, 1, 1, 1, -1, 1, 1)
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

    def __post_init__(self) -> None:
        if (self.weights.shape, self.bias.shape) != ((*self.centre.shape, 3), (3,)):
            raise ValueError("its arrays do not fit together")

    def log_odds(self, track: FaceTrack, screen: Screen) -> Floats:
        values = (describe(track, screen) - self.centre) @ self.weights + self.bias
        return np.asarray(values.clip(-8, 8))

    def in_a_mirror(self) -> "Correction":
        # The gaze network's hidden layer is the face's as it is, and then its mirror image's.
        named, hidden = np.split(np.arange(len(self.centre)), [len(_NAMED_IN_A_MIRROR)])
        order = np.append(named, np.roll(hidden, len(hidden) // 2))
        signs = np.append(_NAMED_IN_A_MIRROR, np.ones(len(hidden)))
        weights = self.weights[order][:, SWAP_SIDES] * signs[:, None]
        return Correction(self.centre[order] * signs, weights, self.bias[SWAP_SIDES])


def describe(track: FaceTrack, screen: Screen) -> Floats:
    """Give each frame's gaze on the screen, head pose, and the gaze network's hidden layer."""
    gaze, _ = screen.aim(track)
    x, y = np.clip((gaze - (screen.boundary_deg, screen.pitch_deg)) / screen.side_deg, -4, 4).T
    head = np.nan_to_num(track.head_deg) / 20
    return np.column_stack([x, y, np.abs(x), np.abs(y), head, np.abs(head[:, 0]), track.features])


def surprise(likelihoods: Floats, looks: Ints) -> Floats:
    """Give how badly each frame's code was foreseen. It is capped, since coders slip."""
    return np.asarray(-np.log((normalised(likelihoods) * ALLOWED[looks]).sum(axis=1) + 0.02))


def fit_correction(
    described: Floats, likelihoods: Floats, looks: Ints, groups: Ints, weights: Floats
) -> Correction | None:
    """Learn from coded frames, or give None where held-out `groups` gain nothing by it.

    A group is one child of a lab. A weight of one stands for one independent fixation.
    """
    allowed = ALLOWED[looks]
    if any(len(np.unique(groups[column > 0])) < _LEAST_GROUPS for column in allowed.T):
        return None
    # Coded looks' own shares go in as the prior, so that nothing learns a preference.
    shares = weights @ normalised(allowed)
    offsets = np.log(normalised(likelihoods) * 0.98 + 0.02 / 3) + np.log(shares)
    centre = described.mean(axis=0)
    basis = _basis(described - centre)
    inputs = np.column_stack([(described - centre) @ basis, np.ones(len(looks))])
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS

    def loss(log_odds: Floats) -> float:
        return float(weights @ surprise(softmax(log_odds), looks))

    losses = {}
    for ridge in _RIDGES:
        held_out = offsets.copy()
        for fold in range(_FOLDS):
            found = _regress(inputs, offsets, allowed, weights * (folds != fold), ridge)
            held_out[folds == fold] += inputs[folds == fold] @ found
        losses[ridge] = loss(held_out)
    ridge = min(losses, key=losses.__getitem__)
    if losses[ridge] > _LEAST_GAIN * loss(offsets) - 0.5:
        return None
    found = _regress(inputs, offsets, allowed, weights, ridge)
    return Correction(centre, basis @ found[:-1], found[-1])


def softmax(log_odds: Floats) -> Floats:
    return normalised(np.exp(log_odds - log_odds.max(axis=1, keepdims=True)))


def main_directions(features: Floats) -> Floats:
    """Give the directions in which the hidden layer varies most, scaled to a spread of one."""
    centred = features - features.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.asarray(directions / np.sqrt(np.maximum(variances, 1e-3)))[:, -_HIDDEN_COMPONENTS:]


def _basis(centred: Floats) -> Floats:
    """Keep the named columns as they are, and the hidden layer's main directions."""
    named = len(_NAMED_IN_A_MIRROR)
    main = main_directions(centred[:, named:]) / 2
    basis = np.eye(centred.shape[1], named + main.shape[1])
    basis[named:, named:] = main
    return basis


def _regress(
    inputs: Floats, offsets: Floats, allowed: Floats, weights: Floats, ridge: float
) -> Floats:
    """Fit a ridge multinomial regression by Böhning's bound, which never overshoots."""
    step = np.linalg.inv(0.5 * (inputs.T * weights) @ inputs + ridge * np.eye(inputs.shape[1]))
    found = np.zeros((inputs.shape[1], 3))
    for _ in range(60):
        chances = softmax(offsets + inputs @ found)
        errors = (normalised(chances * allowed) - chances) * weights[:, None]
        found += step @ (inputs.T @ errors - ridge * found)
    return found

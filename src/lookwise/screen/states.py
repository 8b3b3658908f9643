"""The states that a participant passes through, and how fast: the screen's time model in full.

A blink and a passing hand are brief states that remember the side, so a look goes on through them.
Eyes that stay shut or hidden are better explained by a lasting state, which then takes the whole
stretch.
"""

import math
from enum import IntEnum

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.screen.time_model import TimeModel, posteriors


class State(IntEnum):
    """The first three are the looks with open eyes, in the order of `calibration`."""

    LEFT = 0
    RIGHT = 1
    AWAY = 2
    BLINK_LEFT = 3
    BLINK_RIGHT = 4
    PASSING_LEFT = 5
    """Something passes before the eyes during a look at the image's left."""
    PASSING_RIGHT = 6
    SHUT = 7
    TURNED = 8
    """Turned so far that no eyes show."""
    COVERED = 9
    """Hidden for too long to tell."""
    ABSENT = 10
    FROZEN = 11


OPEN = [State.LEFT, State.RIGHT, State.AWAY]
BLINKING = [State.BLINK_LEFT, State.BLINK_RIGHT]
PASSING = [State.PASSING_LEFT, State.PASSING_RIGHT]
MISSING = [State.COVERED, State.ABSENT, State.FROZEN]

# The mean time between such moments, and their mean length. Together they make eyes that stay shut
# for over about 0.8 s a look away.
_BLINK_MS, _SHUT_MS = (5000, 120), (60_000, 3000)
_PASSING_GAP_MS = 30_000
_TURNING_GAP_MS = 10_000  # of looking away
_MISSING_GAP_MS, _MISSING_MS = 1_000_000, 30_000
_UNSEEN_TURN = 0.2  # a face that vanishes with no sign is this often turned for each time covered
_START = np.array([1, 1, 1, 0.02, 0.02, 0.01, 0.01, 0.1, 0.01, 0.1, 0.01, 0.01])


def state_chances(model: TimeModel, time_ms: Floats, likelihoods: Floats) -> Floats:
    """Give each frame's chance of each `State`, from all frames' likelihoods of at most 1."""
    steps = model.steps_ms(time_ms)
    lengths, kinds = np.unique(steps.round().clip(1).astype(int), return_inverse=True)
    one_ms = _moves_in_one_ms(model)
    moves = np.array([np.linalg.matrix_power(one_ms, length) for length in lengths])
    return posteriors(_START, moves, kinds, model.weighed(likelihoods, steps))


def _moves_in_one_ms(model: TimeModel) -> Floats:
    rates = np.zeros((len(State), len(State)))
    sides, away = OPEN[:2], State.AWAY
    to_away = model.side_to_away / model.side_ms
    for left, right in (sides, BLINKING, PASSING):
        rates[left, right] = rates[right, left] = 1 / model.side_ms - to_away
    rates[sides + BLINKING, away] = rates[PASSING, State.TURNED] = to_away
    rates[away, sides] = 0.5 / model.away_ms

    rates[sides, BLINKING], rates[BLINKING, sides] = np.reciprocal(_BLINK_MS, dtype=float)
    rates[OPEN, State.SHUT], rates[State.SHUT, OPEN] = 1 / _SHUT_MS[0], 1 / 3 / _SHUT_MS[1]

    for state in MISSING:
        rates[:, state] = 1 / _MISSING_GAP_MS
        rates[state, sides] = 0.5 / _MISSING_MS
        rates[state, away] = 0.1 / _MISSING_MS
    # A passing hand and a lasting cover are equally likely at the model's limit.
    passing_ms = max(model.covered_limit_ms, 60) / 6
    rates[sides, PASSING], rates[PASSING, sides] = 1 / _PASSING_GAP_MS, 1 / passing_ms
    covering = math.exp(-6) / _PASSING_GAP_MS / passing_ms / rates[State.COVERED, State.LEFT]
    rates[sides, State.COVERED] = covering

    # Of the children who turn away and are not seen again, half are gone by the model's limit.
    leaving = 1 / _MISSING_MS + math.log(2) / max(model.away_limit_ms, 60)
    rates[away, State.TURNED] = 1 / _TURNING_GAP_MS
    rates[sides, State.TURNED] = _UNSEEN_TURN * covering
    rates[State.TURNED, [*OPEN, State.COVERED]] = leaving * np.array([0.04, 0.04, 0.62, 0.3])

    np.fill_diagonal(rates, 0)
    rates /= np.maximum(rates.sum(axis=1, keepdims=True), 1)
    return np.asarray(rates + np.diag(1 - rates.sum(axis=1)))

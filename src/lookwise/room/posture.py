"""Posture over time."""

from dataclasses import replace

import numpy as np

from lookwise.codes.arrays import Bools, Floats, Ints
from lookwise.room.body_network import LYING, POSTURES, STANDING
from lookwise.room.figures import Figures, nearby_mean, own_clock

_VOTE_S = 0.4
_FALL_S = np.array([0.5, 1.0, 2.0, 3.0])
# In head widths. A standing head is about 10 above the floor, and one that sits on it about 5.
_FALL_DEPTH, _RISE = 6.0, 2.0


def steady_postures(figures: Figures, time_ms: Floats, person: Ints) -> Figures:
    """Give each row the commonest posture around it, and `LYING` from a fall to the next rise."""
    order, clock = own_clock(figures, time_ms, person)
    votes = figures.posture[order, None] == np.arange(len(POSTURES))
    voted = nearby_mean(votes, clock, _VOTE_S).argmax(axis=1)
    voted[_has_fallen(figures[order], voted == STANDING, clock, person[order])] = LYING
    posture = np.empty_like(figures.posture)
    posture[order] = voted
    return replace(figures, posture=posture)


def _has_fallen(figures: Figures, stands: Bools, clock: Floats, person: Ints) -> Bools:
    """Tell whose head has dropped from standing to the floor.

    Seen from the feet, someone who lies has the keypoints of someone who sits.
    """
    height, drop = figures.place.imag, np.zeros(len(clock))
    for seconds in _FALL_S:
        then = clock.searchsorted(clock - seconds)
        drop = np.maximum(drop, stands[then] * (height - height[then]) / figures.size[then])
    falls = np.flatnonzero((drop > _FALL_DEPTH) & ~stands)
    fallen, stop = np.zeros(len(clock), bool), 0
    while (place := falls.searchsorted(stop)) < len(falls):
        first = int(falls[place])
        own = slice(first, person.searchsorted(person[first], "right"))
        is_up = height[own] < height[first] - _RISE * figures.size[first]
        stop = first + int(np.append(is_up, True).argmax())
        fallen[first:stop] = True
    return fallen

"""How looks follow each other in time, as learned from real human codes."""

import json
import math
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Floats, Ints

TIME_MODEL = Path(__file__).with_name("models") / "time_model.json"


@dataclass(frozen=True)
class TimeModel:
    """A Markov chain in continuous time over the two sides and away, the same for either side."""

    side_ms: float
    """The mean length of a look at a side."""
    away_ms: float
    side_to_away: float
    """The share of looks at a side that end in a look away."""
    covered_limit_ms: float
    """The longest stretch with no face through which a look at the screen is taken to go on."""
    away_limit_ms: float
    """How long after a face turned away and vanished it is still taken to be away."""
    unseen_away: tuple[float, float]
    """The chance of away in a stretch with no face, with a look away at one end and at both."""
    evidence_ms: float = 50.0
    """Frames closer than this share their errors, and so share one frame's weight."""
    sharpness: float = 1.0
    """The power that makes the probabilities calibrated."""

    def smooth(self, time_ms: Floats, likelihoods: Floats) -> Floats:
        """Give each frame's probabilities from all frames' likelihoods. NaN rows say nothing."""
        steps = self.steps_ms(time_ms)
        relative = np.nan_to_num(likelihoods / likelihoods.max(axis=1, keepdims=True), nan=1.0)
        lengths, kinds = np.unique(steps, return_inverse=True)
        leave, back = (-np.expm1(-lengths / ms) for ms in (self.side_ms, self.away_ms))
        to_away = leave * self.side_to_away
        moves = [
            [1 - leave, leave - to_away, to_away],
            [leave - to_away, 1 - leave, to_away],
            [back / 2, back / 2, 1 - back],
        ]
        evidence = self.weighed(relative, steps)
        chances = posteriors(np.ones(3), np.moveaxis(np.array(moves), 2, 0), kinds, evidence)
        return normalised(chances**self.sharpness)

    def smooth_places(self, time_ms: Floats, likelihoods: Floats) -> Floats:
        """Do as `smooth` for any number of places on the screen, each as likely to come next."""
        steps, count = self.steps_ms(time_ms), likelihoods.shape[1]
        lengths, kinds = np.unique(steps, return_inverse=True)
        leave = -np.expm1(-lengths / self.side_ms)[:, None, None]
        moves = (1 - leave) * np.eye(count) + leave / count
        evidence = self.weighed(likelihoods / likelihoods.max(axis=1, keepdims=True), steps)
        return posteriors(np.ones(count), moves, kinds, evidence)

    def steps_ms(self, time_ms: Floats) -> Floats:
        return np.diff(time_ms, prepend=time_ms[0] - self.evidence_ms)

    def weighed(self, likelihoods: Floats, steps_ms: Floats) -> Floats:
        """Give likelihoods of at most 1 the weight of their frames' lengths, and a floor."""
        weights = np.minimum(np.maximum(steps_ms, 1) / self.evidence_ms, 1)
        return np.asarray(np.maximum(likelihoods, 1e-4) ** weights[:, None])


def posteriors(start: Floats, moves: Floats, kinds: Ints, evidence: Floats) -> Floats:
    """Give each frame's chance of each state of a hidden Markov chain, from all the frames.

    `moves[kinds[n]]` holds the chances of going from each state to each on the way to frame n,
    and `evidence[n]` that frame's likelihoods, which must be positive.
    """
    forward = _filtered(start, moves, kinds, evidence)
    back = np.concatenate([moves.mT, np.eye(len(start))[None]])  # no move follows the last frame
    backward = _filtered(np.ones(len(start)), back, np.append(-1, kinds[:0:-1]), evidence[::-1])
    return normalised(forward * backward[::-1] / evidence)


def _filtered(start: Floats, moves: Floats, kinds: Ints, evidence: Floats) -> Floats:
    """Run the chain forward. It is cut into blocks that run side by side, as NumPy is then fast."""
    count, states = evidence.shape
    width = math.isqrt(count) + 1
    spare = -count % width
    kinds = np.pad(kinds, (0, spare)).reshape(-1, width)
    evidence = np.pad(evidence, [(0, spare), (0, 0)], constant_values=1).reshape(-1, width, states)
    across = np.eye(states)
    for step in range(width):
        across = across @ moves[kinds[:, step]] * evidence[:, step, None]
        across /= across.sum(axis=(1, 2), keepdims=True)
    state = np.array([*accumulate(across[:-1], lambda a, b: normalised(a @ b), initial=start)])
    filtered = np.empty_like(evidence)
    for step in range(width):
        state = normalised((state[:, None] @ moves[kinds[:, step]])[:, 0] * evidence[:, step])
        filtered[:, step] = state
    return filtered.reshape(-1, states)[:count]


def normalised(values: Floats) -> Floats:
    return np.asarray(values / values.sum(axis=-1, keepdims=True))


@cache
def default_time_model() -> TimeModel:
    return TimeModel(**json.loads(TIME_MODEL.read_bytes()))

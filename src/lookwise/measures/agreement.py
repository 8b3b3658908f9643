"""How far one source's looks agree with a reference's, within one recording."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Floats
from lookwise.codes.timeline import SCREEN_LOOKS, SIDES, Timeline
from lookwise.measures.statistics import agreement_of, kappa_of, ratio

Confusion = Mapping[tuple[str, str], float]
"""The ms for which the reference gave the first look and the other source the second."""

TRIAL_COLUMNS = ["looking_a_ms", "looking_b_ms", "proportion_right_a", "proportion_right_b"]
_FURTHEST_SHIFT_MS = 1000  # beyond this, two shifts are not the same event
_LEAST_SIDE_MS = 1000
_MOSTLY = 2 / 3


@dataclass(frozen=True)
class Comparison:
    confusion: Confusion
    shifts_a: int
    shifts_b: int
    shift_lags_ms: Floats
    """B's time less A's, for each shift that both have."""
    trials: pd.DataFrame
    """`trial` and `TRIAL_COLUMNS`."""

    @property
    def opposite_sides(self) -> bool:
        """Whether the sources mostly give opposite sides when both give one."""
        same = sum(self.confusion.get((side, side), 0) for side in SIDES)
        crossed = sum(self.confusion.get(pair, 0) for pair in (SIDES, SIDES[::-1]))
        return same + crossed >= _LEAST_SIDE_MS and crossed > _MOSTLY * (same + crossed)

    def figures(self, tolerance_ms: float) -> dict[str, float]:
        labels = in_order(["away", "missing", *(look for pair in self.confusion for look in pair)])
        whole = matrix_of(self.confusion, labels)
        covered = whole[:-1, :-1]
        filled = covered.copy()
        filled[:, -1] += whole[:-1, -1]
        close = float((np.abs(self.shift_lags_ms) <= tolerance_ms).sum())
        return {
            "agreement": agreement_of(filled),
            "kappa": kappa_of(filled),
            "coverage": float(ratio(covered.sum(), filled.sum())),
            "agreement_covered": agreement_of(covered),
            "kappa_covered": kappa_of(covered),
            "shift_agreement": float(ratio(close, self.shifts_a)),
            "shift_precision": float(ratio(close, self.shifts_b)),
        }


def in_order(targets: Iterable[str]) -> list[str]:
    """List targets once each: free ones first, and `away` and `missing` last."""
    present = set(targets)
    return sorted(present - set(SCREEN_LOOKS)) + [look for look in SCREEN_LOOKS if look in present]


def matrix_of(confusion: Confusion, labels: Sequence[str]) -> Floats:
    return np.array([[confusion.get((a, b), 0.0) for b in labels] for a in labels])


def compare(people: Sequence[tuple[Timeline, Timeline]], trials: pd.DataFrame) -> Comparison:
    """Compare each person's second timeline with the first, over the time that the first coded.

    If either says only `on`, the other's `left`, `right` and `center` count as `on`.
    """
    confusion: Counter[tuple[str, str]] = Counter()
    shifts_a = shifts_b = 0
    lags, rows = [], []
    for a, b in people:
        if "on" in a.targets or "on" in b.targets:
            a, b = _without_sides(a), _without_sides(b)
        edges = np.union1d(a.edges, b.edges)
        said_a, said_b = a.at(edges[:-1]), b.at(edges[:-1])
        said_b[said_a == "missing"] = "missing"
        for first, second, ms in zip(said_a, said_b, np.diff(edges).tolist(), strict=True):
            if first != "missing":
                confusion[first, second] += ms
        b = Timeline.joined(edges, said_b)
        ours, theirs = _shifts(a), _shifts(b)
        shifts_a, shifts_b = shifts_a + len(ours[0]), shifts_b + len(theirs[0])
        for target in set(ours[1]):
            lags += _lags(ours[0][ours[1] == target], theirs[0][theirs[1] == target])
        for trial, onset, offset in trials[["trial", "onset_ms", "offset_ms"]].to_numpy(object):
            part_a, part_b = a.between(onset, offset), b.between(onset, offset)
            if (part_a.targets != "missing").any():
                (ms_a, right_a), (ms_b, right_b) = _totals(part_a), _totals(part_b)
                rows.append((trial, ms_a, ms_b, right_a, right_b))
    table = pd.DataFrame(rows, columns=["trial", *TRIAL_COLUMNS])
    return Comparison(dict(confusion), shifts_a, shifts_b, np.sort(lags), table)


def _without_sides(timeline: Timeline) -> Timeline:
    targets = np.where(np.isin(timeline.targets, [*SIDES, "center"]), "on", timeline.targets)
    return Timeline.joined(timeline.edges, targets)


def _shifts(timeline: Timeline) -> tuple[Floats, Array]:
    """Give the time and new target of each change that was seen from both sides."""
    seen = timeline.targets != "missing"
    shift = seen[:-1] & seen[1:]
    return timeline.edges[1:-1][shift], timeline.targets[1:][shift]


def _lags(a: Floats, b: Floats) -> list[float]:
    """Pair the shifts that are each other's nearest."""

    def nearest(times: Floats, among: Floats) -> Array:
        return np.searchsorted((among[1:] + among[:-1]) / 2, times)

    if not len(b):
        return []
    partner = nearest(a, b)
    lags = (b[partner] - a)[nearest(b, a)[partner] == np.arange(len(a))]
    return [lag for lag in lags.round(3).tolist() if abs(lag) <= _FURTHEST_SHIFT_MS]


def _totals(trial: Timeline) -> tuple[float, float]:
    left, right = (trial.total(side) for side in SIDES)
    return float(trial.durations[trial.looking].sum()), float(ratio(right, left + right))

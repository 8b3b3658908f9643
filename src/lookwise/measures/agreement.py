"""How far one source's looks agree with a reference's, within one recording."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Floats
from lookwise.codes.timeline import SCREEN_LOOKS, SIDES, Timeline
from lookwise.measures.listening import Trial
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.statistics import agreement_of, kappa_of, ratio
from lookwise.measures.trials import is_excluded_by_lab, measure_trial

Confusion = Mapping[tuple[str, str], float]
"""The ms for which the reference gave the first look and the other source the second."""

TRIAL_MEASURES = {
    "looking": "_ms",
    "proportion_right": "",
    "proportion_target": "",
    "looking_continuous": "_ms",
    "looking_total": "_ms",
    "end_continuous": "_ms",
    "end_total": "_ms",
    "reaction_time": "_ms",
}
"""What is compared in each trial, and its unit: the columns are as `looking_a_ms`."""
TRIAL_COLUMNS = [f"{name}_{side}{unit}" for name, unit in TRIAL_MEASURES.items() for side in "ab"]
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


def compare(
    people: Sequence[tuple[Timeline, Timeline]],
    trials: pd.DataFrame,
    settings: MeasureSettings | None = None,
) -> Comparison:
    """Compare each person's second timeline with the first, over the time that the first coded.

    If either says only `on`, the other's `left`, `right` and `center` count as `on`.
    """
    confusion: Counter[tuple[str, str]] = Counter()
    shifts_a = shifts_b = 0
    settings, lags, rows = settings or MeasureSettings(), [], []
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
        for trial in trials.to_dict("records"):
            own = _trial_measures(a, trial, settings)
            if own["coverage"] and not is_excluded_by_lab(trial):
                both = own, _trial_measures(b, trial, settings)
                names = (name + unit for name, unit in TRIAL_MEASURES.items())
                rows.append((trial["trial"], *(one.get(n, np.nan) for n in names for one in both)))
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


def _trial_measures(looks: Timeline, trial: Trial, settings: MeasureSettings) -> dict[str, Any]:
    """Give the measures as they would be published. A trial that no rule ends runs its length."""
    row = measure_trial(looks, trial, settings)
    length = min(trial["offset_ms"] - trial["onset_ms"], settings.max_trial_ms or np.inf)
    for end in ("end_continuous_ms", "end_total_ms"):
        row[end] = np.nan_to_num(row[end], nan=length)
    earliest, latest = settings.reaction_window_ms
    if row.get("shift") != "to_target" or not earliest <= row["reaction_time_ms"] <= latest:
        row["reaction_time_ms"] = np.nan
    return row

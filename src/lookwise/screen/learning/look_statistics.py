"""Fitting the time model to human codes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array
from lookwise.codes.timeline import SIDES, Timeline
from lookwise.screen.time_model import TimeModel

_SURE_ENOUGH = 0.85  # about the agreement of the best other tool with a human coder


def with_look_statistics(
    model: TimeModel, codes: Iterable[pd.DataFrame], prior_looks: float = 0.0
) -> TimeModel:
    """Give `model` with the look lengths and transitions of `codes`, one looks table a recording.

    The model's own figures count as `prior_looks` looks, and stay where the codes have none.
    """
    look = _joined(codes)
    at_side = look[look["target"].isin(SIDES)]

    def mean(values: "pd.Series[float]", prior: float) -> float:
        count = len(values) + prior_looks
        return float((values.sum() + prior * prior_looks) / count) if count else prior

    return replace(
        model,
        side_ms=round(mean(at_side["length_ms"], model.side_ms)),
        away_ms=round(mean(look["length_ms"][look["target"] == "away"], model.away_ms)),
        side_to_away=round(mean(at_side["then_away"], model.side_to_away), 3),
    )


def fit_time_model(pairs: Sequence[tuple[pd.DataFrame, pd.DataFrame]]) -> TimeModel:
    """Learn all of it from each recording's human looks and a machine's, which has `missing`."""
    humans = [human for human, _ in pairs]
    look, gap = _joined(humans), pd.concat([_faceless_stretches(*pair) for pair in pairs])
    on_screen, one_end, both_ends = (gap[gap["away_ends"] == ends] for ends in range(3))
    one, both = (
        round(float(np.average(part["away"], weights=part["length_ms"])), 3)
        for part in (one_end, both_ends)
    )
    away_ms = look["length_ms"][look["target"] == "away"]
    model = TimeModel(
        side_ms=0,
        away_ms=0,
        side_to_away=0,
        covered_limit_ms=_length_at(_SURE_ENOUGH, on_screen["length_ms"], on_screen["went_on"]),
        away_limit_ms=round(float(away_ms.quantile(0.99)), -1),
        unseen_away=(one, both),
    )
    return with_look_statistics(model, humans)


def _joined(codes: Iterable[pd.DataFrame]) -> pd.DataFrame:
    tables = [
        pd.DataFrame({"target": line.targets, "length_ms": line.durations})
        for line in map(Timeline.of, codes)
    ]
    return pd.concat([t.assign(then_away=t["target"].shift(-1) == "away") for t in tables])


def _faceless_stretches(human: pd.DataFrame, machine: pd.DataFrame) -> pd.DataFrame:
    """Give, for each stretch in which the machine saw no face, what the human coded there."""
    coded, seen = Timeline.of(human), Timeline.of(machine)
    gaps = seen.targets == "missing"
    onset, offset = seen.edges[:-1][gaps], seen.edges[1:][gaps]

    def coded_at(time_ms: Array) -> Array:
        return coded.at(time_ms.ravel()).reshape(time_ms.shape)

    ends = coded_at(np.stack([onset - 50, offset + 50]))
    within = coded_at(np.linspace(onset, offset, 22)[1:-1])
    stretches = {
        "length_ms": offset - onset,
        "away_ends": (ends == "away").sum(axis=0),
        "away": (within == "away").mean(axis=0),
        "went_on": ((within == ends[0]) | (within == ends[1])).mean(axis=0),
    }
    return pd.DataFrame(stretches).loc[np.asarray((ends != "missing").all(axis=0))]


def _length_at(share: float, length_ms: "pd.Series[float]", outcome: "pd.Series[float]") -> float:
    """Give the length at which an outcome's chance, logistic in log length, falls to `share`."""
    from scipy.optimize import minimize

    x, y = np.log(length_ms.to_numpy() / 1000), outcome.to_numpy()

    def loss(line: Array) -> float:
        logits = line[0] + line[1] * x
        return float((np.logaddexp(0, logits) - y * logits).mean())

    intercept, slope = minimize(loss, [0.0, 0.0]).x
    return round(1000 * float(np.exp((np.log(share / (1 - share)) - intercept) / slope)), -1)

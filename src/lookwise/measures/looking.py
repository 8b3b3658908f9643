"""Looking time under look-away rules, and habituation."""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Bools, Floats, Ints
from lookwise.codes.timeline import Timeline
from lookwise.measures.settings import Habituation, Rule

_SLACK_MS = 0.01  # frame times are rounded, so 60 frames at 30 fps can sum to just under 2 s


@dataclass(frozen=True)
class LookingTime:
    looking_ms: float
    end_ms: float
    """From the trial's onset to when the rule was met. NaN if it never was."""
    depends_on_missing: bool
    """Whether the end would move if the missing time had been away, or had been looking."""


def looking_time(
    trial: Timeline, rule: Rule, look_away_ms: float, min_looking_ms: float = 0.0
) -> LookingTime:
    """Sum the looking until one look away (`continuous`), or all together (`total`), is too long.

    Looks away count only after the first look, and after `min_looking_ms` of looking. Missing
    time is neither looking nor away, and it interrupts a continuous look away.
    """
    looking, away = trial.looking, trial.targets == "away"
    missing = ~(looking | away)

    def end_if(looking: Bools, away: Bools) -> float:
        return _end(trial, looking, away, rule, look_away_ms, min_looking_ms)

    end = end_if(looking, away)
    others = (
        [end_if(looking, away | missing), end_if(looking | missing, away)] if missing.any() else []
    )
    return LookingTime(
        float(trial.durations[looking & (trial.edges[:-1] < end)].sum()),
        end - float(trial.edges[0]) if np.isfinite(end) else np.nan,
        any(other != end for other in others),
    )


def _end(
    trial: Timeline, looking: Bools, away: Bools, rule: Rule, limit_ms: float, least_ms: float
) -> float:
    looked = np.cumsum(trial.durations * looking)
    away_ms = np.cumsum(trial.durations * (away & (looked > 0) & (looked >= least_ms - _SLACK_MS)))
    if rule == "continuous":
        away_ms -= np.maximum.accumulate(np.where(away, 0, away_ms))
    met = np.flatnonzero(away_ms >= limit_ms - _SLACK_MS)
    if not len(met):
        return np.inf
    return round(float(trial.edges[met[0] + 1] - max(away_ms[met[0]] - limit_ms, 0)), 2)


def habituation_point(looking_ms: Floats, settings: Habituation) -> tuple[int | None, float]:
    """Give the number of trials until habituation, or None, and the criterion then in force.

    As in PyHab, the run that is tested must begin after the last trial of the baseline.
    """
    size, looking_ms = settings.trials, looking_ms[: settings.most_trials]
    criterion = np.nan if settings.threshold_ms is None else settings.threshold_ms
    for count in range(size, len(looking_ms) + 1):
        baseline = _baseline_trials(looking_ms[:count], settings)
        if len(baseline):
            criterion = settings.ratio * looking_ms[baseline].sum()
        if (baseline < count - size).all() and looking_ms[count - size : count].sum() < criterion:
            return count, float(criterion)
    return None, float(criterion)


def _baseline_trials(so_far_ms: Floats, settings: Habituation) -> Ints:
    size = settings.trials
    if settings.baseline == "max":
        return np.argsort(-so_far_ms, kind="stable")[:size]
    first = {
        "peak": int(np.convolve(so_far_ms, np.ones(size), "valid").argmax()),
        "last": max(len(so_far_ms) - 2 * size, 0),
    }.get(settings.baseline, 0)
    return first + np.arange(0 if settings.baseline == "threshold" else size)

"""Looking time under look-away rules, and habituation."""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Bools, Floats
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

    These are the rules of PyHab's `checkStop`, but for `absolute`.
    """
    size, looking_ms = settings.trials, looking_ms[: settings.most_trials]
    criterion = np.nan
    for count in range(size, len(looking_ms) + 1):
        criterion, first_test = _criterion(looking_ms[:count], settings)
        if settings.window == "fixed":
            is_tested = count % size == 0 and (count > size or settings.baseline == "absolute")
        else:
            is_tested = count >= first_test
        if is_tested and looking_ms[count - size : count].sum() < criterion:
            return count, criterion
    return None, criterion


def _criterion(so_far_ms: Floats, settings: Habituation) -> tuple[float, int]:
    """Give the criterion for the latest run, and the number of trials from which it applies."""
    size, threshold = settings.trials, settings.threshold_ms or 0
    runs = np.convolve(so_far_ms, np.ones(size), "valid")
    match settings.baseline:
        case "absolute":
            return threshold, size
        case "last":  # the run that was tested last, which a moving one overlaps
            back = size if settings.window == "fixed" else 1
            return settings.ratio * float(runs[max(len(runs) - 1 - back, 0)]), size + 1
        case "max":
            longest = np.argsort(-so_far_ms, kind="stable")[:size]
            return settings.ratio * float(so_far_ms[longest].sum()), int(longest.max()) + 1 + size
        case "threshold" if not (runs > threshold).any():
            return np.nan, size
        case "threshold":
            start = int((runs > threshold).argmax())
        case "peak":
            start = int(runs.argmax())
        case _:
            start = 0
    return settings.ratio * float(runs[start]), start + 2 * size

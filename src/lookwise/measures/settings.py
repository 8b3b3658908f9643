"""The choices that a lab makes when it measures looks."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from lookwise.errors import UsageError

Anchor = Literal["onset", "word", "end"]
Rule = Literal["continuous", "total"]
Baseline = Literal["first", "peak", "max", "last", "threshold"]

LISTENING_WINDOW_MS = (300.0, 1800.0)


@dataclass(frozen=True)
class Habituation:
    """The defaults are PyHab's: the last 3 trials sum to under half of the first 3."""

    baseline: Baseline = "first"
    """The `first` trials, the `peak` run so far, the `max` trials so far, the `last` run before
    the present one, or the fixed `threshold_ms`."""
    trials: int = 3
    ratio: float = 0.5
    most_trials: int = 14
    threshold_ms: float | None = None
    rule: Rule = "continuous"
    """The look-away rule whose looking times are used."""

    def __post_init__(self) -> None:
        if self.baseline not in get_args(Baseline) or self.rule not in get_args(Rule):
            raise UsageError(
                f"The habituation baseline is one of {', '.join(get_args(Baseline))}, "
                "and its rule is continuous or total."
            )
        if not (1 <= self.trials <= self.most_trials and 0 < self.ratio <= 1):
            raise UsageError("Habituation needs 1 to its most trials, and a ratio from 0 to 1.")
        if (self.baseline == "threshold") != (self.threshold_ms is not None):
            raise UsageError("--habituation threshold and --habituation-threshold-ms go together.")


@dataclass(frozen=True)
class MeasureSettings:
    look_away_ms: tuple[float, ...] = (2000.0,)
    """The look away that ends a trial; Lookit's default. Further values give further columns."""
    min_looking_ms: float = 0.0
    """Looks away count only after this much looking. A trial with less is excluded."""
    max_trial_ms: float | None = None
    """Looking time stops this long after the trial's onset."""
    window_ms: tuple[float, float] | None = None
    """For proportions. None is 300 to 1800 ms after a trial's word, or else the whole trial."""
    window_from: Anchor | None = None
    """None is the word's onset where a trial has one, and else the trial's."""
    stimulus_lag_ms: float = 0.0
    """How much later than stated the stimuli came. It moves windows and reaction times."""
    reaction_window_ms: tuple[float, float] = LISTENING_WINDOW_MS
    """Reaction times outside it are left out of a recording's mean."""
    max_shift_ms: float = 500.0
    """A longer passage from one picture to the other is a look away, and no shift."""
    min_coverage: float = 0.5
    """A trial with less of its time, or of its window, coded is excluded."""
    side_bias: float = 0.9
    """A recording with more of its looking on one side is flagged."""
    rate_hz: float = 40.0
    """Of the time course and of the export for eyetrackingR."""
    habituation: Habituation | None = None

    def __post_init__(self) -> None:
        windows = [self.reaction_window_ms, self.window_ms or (0, 1)]
        checks = {
            "--look-away-ms must be above 0": self.look_away_ms
            and all(0 < ms < math.inf for ms in self.look_away_ms),
            "--min-looking-ms must be 0 or more": 0 <= self.min_looking_ms < math.inf,
            "--max-trial-ms must be above 0": self.max_trial_ms is None
            or 0 < self.max_trial_ms < math.inf,
            "A window must end after it begins": all(
                -math.inf < start < end < math.inf for start, end in windows
            ),
            "--window-from is onset, word or end, and needs --window-ms": self.window_from is None
            or (self.window_from in get_args(Anchor) and self.window_ms is not None),
            "A window from the end counts back, as in --window-ms -5000 0": self.window_from
            != "end"
            or windows[1][0] < 0,
            "--stimulus-lag-ms must be a number": math.isfinite(self.stimulus_lag_ms),
            "--max-shift-ms must be 0 or more": 0 <= self.max_shift_ms < math.inf,
            "--min-coverage must be from 0 to 1": 0 <= self.min_coverage <= 1,
            "--side-bias must be from 0.5 to 1": 0.5 <= self.side_bias <= 1,
            "--rate-hz must be above 0 and at most 1000": 0 < self.rate_hz <= 1000,
        }
        for rule, holds in checks.items():
            if not holds:
                raise UsageError(f"{rule}.")

"""The choices that a lab makes when it measures looks."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from lookwise.errors import UsageError

Anchor = Literal["onset", "word", "end"]
Rule = Literal["continuous", "total"]
Baseline = Literal["first", "peak", "max", "last", "threshold", "absolute"]

LISTENING_WINDOW_MS = (300.0, 1800.0)
HABITUATION_OPTIONS = {
    "habituation": "baseline",
    "habituation_trials": "trials",
    "habituation_ratio": "ratio",
    "habituation_max_trials": "most_trials",
    "habituation_threshold_ms": "threshold_ms",
    "habituation_rule": "rule",
    "habituation_window": "window",
}
"""Each option's field of `Habituation`."""


@dataclass(frozen=True)
class Habituation:
    """The defaults are PyHab's: the last 3 trials sum to under half of the first 3."""

    baseline: Baseline = "first"
    """The `first` trials, the `peak` run so far, the `max` trials so far, the `last` run that was
    tested, or the first run over `threshold_ms`. With `absolute`, that is itself the criterion."""
    trials: int = 3
    ratio: float = 0.5
    most_trials: int = 14
    threshold_ms: float | None = None
    rule: Literal["continuous", "total", "fixed"] = "continuous"
    """The look-away rule whose looking times are used. `fixed` takes all of a trial's looking."""
    window: Literal["moving", "fixed"] = "moving"
    """Whether every run of trials is tested, or only 4 to 6, 7 to 9 and so on."""

    def __post_init__(self) -> None:
        if self.baseline not in get_args(Baseline):
            raise UsageError(f"--habituation is one of {', '.join(get_args(Baseline))}.")
        if self.rule not in (*get_args(Rule), "fixed"):
            raise UsageError("--habituation-rule is continuous, total or fixed.")
        if self.window not in ("moving", "fixed"):
            raise UsageError("--habituation-window is moving or fixed.")
        if not (1 <= self.trials <= self.most_trials and 0 < self.ratio <= 1):
            raise UsageError("Habituation needs 1 to its most trials, and a ratio from 0 to 1.")
        if (self.baseline in ("threshold", "absolute")) != (self.threshold_ms is not None):
            raise UsageError(
                "--habituation-threshold-ms goes with --habituation threshold or absolute."
            )


@dataclass(frozen=True)
class Window:
    """A further window for proportions, such as a baseline before the word."""

    name: str
    start_ms: float
    end_ms: float
    zero: Anchor | None = None
    """None is as for the main window."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w+", self.name):
            raise UsageError(f'A window\'s name is letters, digits and _, and not "{self.name}".')
        if self.zero not in (None, *get_args(Anchor)):
            raise UsageError(f'A window counts from onset, word or end, and not "{self.zero}".')

    def __str__(self) -> str:
        return self.name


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
    """A recording or child with more of its looking on one side is flagged."""
    rate_hz: float = 40.0
    """Of the time course and of the export for eyetrackingR."""
    habituation: Habituation | None = None
    named_windows: tuple[Window, ...] = ()
    min_trials: int = 1
    """A child with fewer trials kept in a condition is excluded from it."""

    def as_options(self) -> dict[str, Any]:
        """Give the settings by the names of their options, with those of habituation one by one."""
        options, parts = dict(vars(self)), vars(self.habituation or Habituation())
        options["named_window"] = options.pop("named_windows")
        options |= {option: parts[name] for option, name in HABITUATION_OPTIONS.items()}
        return options | {"habituation": self.habituation and self.habituation.baseline}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Read any of what `as_options` gives. Any option of habituation switches it on."""
        values = dict(options)
        parts = {name: values.pop(option, None) for option, name in HABITUATION_OPTIONS.items()}
        criterion = Habituation(**{name: part for name, part in parts.items() if part is not None})
        if parts["baseline"] or criterion != Habituation():
            values["habituation"] = criterion
        return cls(named_windows=tuple(values.pop("named_window", ())), **values)

    def __post_init__(self) -> None:
        named = self.named_windows
        windows = [self.reaction_window_ms, self.window_ms or (0, 1)]
        windows += [(one.start_ms, one.end_ms) for one in named]
        from_end = [one.start_ms for one in named if (one.zero or self.window_from) == "end"]
        if self.window_from == "end":
            from_end.append(windows[1][0])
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
            "A window from the end counts back, as in --window-ms -5000 0": all(
                start < 0 for start in from_end
            ),
            "Each window needs a name of its own": len({one.name for one in named}) == len(named),
            "--min-trials must be 1 or more": self.min_trials >= 1,
            "--stimulus-lag-ms must be a number": math.isfinite(self.stimulus_lag_ms),
            "--max-shift-ms must be 0 or more": 0 <= self.max_shift_ms < math.inf,
            "--min-coverage must be from 0 to 1": 0 <= self.min_coverage <= 1,
            "--side-bias must be from 0.5 to 1": 0.5 <= self.side_bias <= 1,
            "--rate-hz must be above 0 and at most 1000": 0 < self.rate_hz <= 1000,
        }
        for rule, holds in checks.items():
            if not holds:
                raise UsageError(f"{rule}.")

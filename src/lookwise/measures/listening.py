"""Looking while listening: reaction times, and looks sampled around the word."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Bools
from lookwise.codes.timeline import OTHER, SIDES, Timeline, measured_timelines
from lookwise.errors import UsageError
from lookwise.measures.eyes import Eyes
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.statistics import ratio

Trial = Mapping[Hashable, Any]
"""One row of a table of trials."""
MOST_SAMPLES = 10_000_000
"""Of one recording's time course or export: 69 hours at 40 Hz, over all its people and trials."""
REACTION_COLUMNS = ["at_word", "shift", "reaction_time_ms", "landing_time_ms", "stimulus_lag_ms"]
TARGET_AREA, MEASURED_LAG = "target_area", "measured_lag_ms"
_NO_PICTURE = ["away", "missing", "on", "center", OTHER]


class TooManySamplesError(UsageError):
    def __init__(self, rate_hz: float) -> None:
        super().__init__(f"its trials would take over {MOST_SAMPLES:,} samples at {rate_hz:g} Hz")


def target_side_of(trial: Trial) -> str | None:
    side = trial.get("target_side")
    return side if isinstance(side, str) and side in SIDES else None


def target_of(trial: Trial) -> str | None:
    """Give the look that is at the trial's target: an area, or a side."""
    area = trial.get(TARGET_AREA)
    return area if isinstance(area, str) and area else target_side_of(trial)


def are_pictures(looks: Array, target: str) -> Bools:
    """Mark the looks at the target or a distractor. The centre is no distractor."""
    return np.asarray(~np.isin(looks, _NO_PICTURE) | (looks == target))


def lag_of(trial: Trial, settings: MeasureSettings) -> float:
    """Give how much later than stated a trial's stimulus came."""
    measured = trial.get(MEASURED_LAG)
    is_measured = isinstance(measured, float | int) and not math.isnan(measured)
    return float(trial[MEASURED_LAG]) if is_measured else settings.stimulus_lag_ms


def word_time(trial: Trial, settings: MeasureSettings) -> float:
    """Give when the word was heard, in the recording's time. NaN for a trial without one."""
    word = trial.get("word_onset_ms")
    if word is None or pd.isna(word) or word == "":
        return math.nan
    return float(trial["onset_ms"]) + float(word) + lag_of(trial, settings)


def reaction(
    looks: Timeline, trial: Trial, settings: MeasureSettings, eyes: Eyes | None = None
) -> dict[str, Any]:
    """Class the first shift after the word, and time its leaving and its landing.

    `shift` is `to_target`, `to_distractor`, `none` (no move), `away` (a move that did not reach
    the other picture in time), or `unknown` (missing time hides it, or the `eyes` stayed put).
    """
    word, target = word_time(trial, settings), target_of(trial)
    if target is None or not trial["onset_ms"] <= word < trial["offset_ms"]:
        return {}
    after = looks.between(word, trial["offset_ms"])
    first, roles = after.targets[0], _roles(after.targets, target)
    is_picture = are_pictures(after.targets, target)
    if is_picture[0] and eyes is not None and eyes.are_central(word, after.edges[1]):
        return {"at_word": "center"}
    row: dict[str, Any] = {"at_word": roles[0]}
    if not is_picture[0]:
        return row
    ends = np.flatnonzero((is_picture | (after.targets == "missing"))[1:]) + 1
    if len(after.targets) == 1:
        return row | {"shift": "none"}
    if not len(ends) or after.edges[ends[0]] - after.edges[1] > settings.max_shift_ms:
        return row | {"shift": "away"}
    landed = after.targets[ends[0]]
    if landed == first:
        return row | {"shift": "away"}
    if landed == "missing" or (eyes is not None and eyes.stayed(*after.edges[[1, ends[0]]])):
        return row | {"shift": "unknown"}
    return row | {
        "shift": f"to_{roles[ends[0]]}",
        "reaction_time_ms": after.edges[1] - word,
        "landing_time_ms": after.edges[ends[0]] - word,
    }


def check_samples(trials: pd.DataFrame, rate_hz: float, people: int = 1) -> None:
    if people * (trials["offset_ms"] - trials["onset_ms"]).sum() * rate_hz / 1000 > MOST_SAMPLES:
        raise TooManySamplesError(rate_hz)


def sample_trials(
    looks: pd.DataFrame, trials: pd.DataFrame, settings: MeasureSettings | None = None
) -> pd.DataFrame:
    """Sample each trial at `rate_hz`, into `person, trial, time_ms, look, role`.

    Time counts from the word, or else from the trial's onset, plus the stimulus lag. `role` is
    `target` or `distractor` where the trial has a target, and otherwise the look itself.
    """
    settings = settings or MeasureSettings()
    step = 1000 / settings.rate_hz
    people, records = measured_timelines(looks), trials.to_dict("records")
    check_samples(trials, settings.rate_hz, len(people))
    columns: dict[str, list[Any]] = {n: [] for n in ("person", "trial", "time_ms", "look", "role")}
    for person, timeline in people.items():
        padded = np.array(["missing", *timeline.targets, "missing"], object)
        roles = {side: _roles(padded, side) for side in set(map(target_of, records))}
        for trial in records:
            zero = word_time(trial, settings)
            zero = trial["onset_ms"] + lag_of(trial, settings) if math.isnan(zero) else zero
            first, last = (
                round((trial[end] - zero) / step, 6) for end in ("onset_ms", "offset_ms")
            )
            time_ms = np.arange(math.ceil(first), math.ceil(last)) * step
            places = timeline.edges.searchsorted((zero + time_ms).round(3), side="right")
            look, role = padded[places], roles[target_of(trial)][places]
            names = (
                np.array([name], object).repeat(len(look)) for name in (person, trial["trial"])
            )
            for parts, part in zip(
                columns.values(), (*names, time_ms.round(3), look, role), strict=True
            ):
                parts.append(part)
    if not (people and records):
        return pd.DataFrame(columns=list(columns))
    return pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})


def _roles(looks: Array, target: str | None) -> Array:
    roles = looks.copy()
    if target:
        roles[are_pictures(looks, target)], roles[looks == target] = "distractor", "target"
    return roles


def time_course(samples: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Count the trials on target and distractor at each time, for each group of `by`."""
    role = np.asarray(samples["role"])
    counts = samples[[*by, "time_ms"]].assign(
        trials=1,
        on_target=role == "target",
        on_distractor=role == "distractor",
        away=role == "away",
        missing=role == "missing",
    )
    kept = ["trials", "on_target", "on_distractor", "away", "missing"]
    course = counts.groupby([*by, "time_ms"])[kept].sum().reset_index()
    target, distractor = course["on_target"].to_numpy(), course["on_distractor"].to_numpy()
    return course.assign(proportion_target=ratio(target, target + distractor).round(4))

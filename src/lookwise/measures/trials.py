"""The measures of each trial, as a pure function of looks, trials and settings."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from lookwise.codes.looks import PARTICIPANT
from lookwise.codes.timeline import OTHER, SIDES, Timeline, measured_timelines
from lookwise.errors import UsageError
from lookwise.measures.eyes import Eyes
from lookwise.measures.listening import (
    REACTION_COLUMNS,
    TARGET_AREA,
    Trial,
    are_pictures,
    lag_of,
    reaction,
    target_of,
    target_side_of,
    word_time,
)
from lookwise.measures.looking import looking_time
from lookwise.measures.settings import LISTENING_WINDOW_MS, Anchor, MeasureSettings, Rule, Window

KEY_COLUMNS = ["trial", "onset_ms", "offset_ms"]
EXCLUDE_REASON = "exclude_reason"
"""A trial with any text in this column is excluded, and the text joins its flags."""
EXCLUDED_IN_REVIEW = "excluded_in_review"
REVIEW_REASON = "review_reason"
"""The column of what the human who excluded a recording gave as the reason."""
_TOTALS = ["left_ms", "right_ms", "away_ms", "missing_ms", "looking_ms", "coverage"]
_LOOKS = ["first_look", "first_look_latency_ms", "longest_look", "longest_look_ms", "looks"]
_WINDOW = [f"window_{part}_ms" for part in ("onset", "offset", "left", "right", "looking")]
_WINDOW += ["window_coverage"]
_SIDE_COLUMNS = ["left_ms", "right_ms", "window_left_ms", "window_right_ms", "proportion_right"]
_EXCLUDING = {"low_coverage", "too_little_looking"}
"""The flags that exclude a trial by its codes."""


class NoSidesError(UsageError):
    """A side measure was asked of looks that have no sides."""

    def __init__(self, asked: str) -> None:
        super().__init__(f"{asked} needs looks left and right, and these looks have no sides")


class NoSuchAreaError(UsageError):
    def __init__(self, area: str, areas: Sequence[str]) -> None:
        super().__init__(f"the {TARGET_AREA} {area} is none of its looks: {', '.join(areas)}")


def has_sides(looks: pd.DataFrame, possible: Sequence[str] = ()) -> bool:
    """Whether left and right account for the looking: not with `on`, nor with named targets."""
    return {*looks["target"].unique(), *possible} <= {*SIDES, "center", OTHER, "away", "missing"}


def check_target_areas(trials: Iterable[Mapping[Any, Any]], possible: Sequence[str]) -> None:
    """Refuse a target that is none of the `possible` looks, where those are known."""
    for target in filter(None, map(target_of, trials)) if possible else ():
        if target not in possible and target not in SIDES:
            raise NoSuchAreaError(target, possible)


def whole_recording(looks: pd.DataFrame) -> pd.DataFrame:
    """Give one trial, named `all`, that spans the looks."""
    return pd.DataFrame(
        [("all", looks["onset_ms"].min(), looks["offset_ms"].max())], columns=KEY_COLUMNS
    )


def rule_columns(settings: MeasureSettings) -> list[tuple[Rule, float, str]]:
    """Give each look-away rule and limit, and its part of the column names."""
    return [
        (rule, limit, f"{rule}_{limit:g}" if place else rule)
        for place, limit in enumerate(dict.fromkeys(settings.look_away_ms))
        for rule in get_args(Rule)
    ]


def measure_trials(
    looks: pd.DataFrame,
    trials: pd.DataFrame,
    settings: MeasureSettings | None = None,
    *,
    sides: bool = True,
    possible: Sequence[str] = (),
    eyes: Eyes | None = None,
) -> pd.DataFrame:
    """Measure each trial, for each person. Time that the looks do not cover is `missing`.

    `trials` has `trial, onset_ms, offset_ms` on the clock of the looks, and may have
    `target_side` (the participant's) and `word_onset_ms` (from the trial's onset). Its other
    columns are kept. `looks` may be empty. Where they have no sides, or `sides` is false, the
    side columns are empty and a `target_side` raises `NoSidesError`.

    `possible` names the looks at the screen that the codes can have. If they are areas, each gets
    columns, and may be a trial's `target_area`. `eyes` holds reaction times to real movements.
    """
    settings = settings or MeasureSettings()
    sides = sides and has_sides(looks, possible)
    records = trials.to_dict("records")
    if not sides and any(map(target_side_of, records)):
        raise NoSidesError("A trial's target_side")
    check_target_areas(records, possible)
    people = measured_timelines(looks) or {PARTICIPANT: Timeline.of(looks)}
    areas = [] if set(possible) <= {*SIDES, "on"} else possible
    rows = [
        measure_trial(line, trial, settings, areas, eyes)
        for line in people.values()
        for trial in records
    ]
    columns = [*_TOTALS]
    for _, _, name in rule_columns(settings):
        columns += [f"looking_{name}_ms", f"end_{name}_ms"]
    columns += [*_LOOKS, "switches", *_WINDOW]
    in_areas = [f"window_area_{area}_ms" for area in areas]
    columns += [*(name.removeprefix("window_") for name in in_areas), *in_areas]
    proportions = ["proportion_right"]
    if "target_side" in trials or TARGET_AREA in trials:
        proportions.append("proportion_target")
    columns += proportions
    for window in settings.named_windows:
        columns += [_in_window(name, window) for name in (*_WINDOW, *in_areas, *proportions)]
    columns += REACTION_COLUMNS if "word_onset_ms" in trials else ["stimulus_lag_ms"]
    measures = pd.DataFrame(rows, columns=[*columns, "exclude", "flags"]).round(4)
    if not sides:
        named = [_in_window(name, one) for one in settings.named_windows for name in _SIDE_COLUMNS]
        measures[measures.columns.intersection([*_SIDE_COLUMNS, *named])] = np.nan
    given = pd.concat([trials] * len(people), ignore_index=True)
    others = given.drop(columns=[*KEY_COLUMNS, *measures, "person"], errors="ignore")
    table = pd.concat([given[KEY_COLUMNS], measures, others], axis=1)
    if list(people) != [PARTICIPANT]:
        table.insert(0, "person", np.repeat(list(people), len(records)))
    return table


def measure_trial(
    looks: Timeline,
    trial: Trial,
    settings: MeasureSettings,
    areas: Sequence[str] = (),
    eyes: Eyes | None = None,
) -> dict[str, Any]:
    """Give one person's measures of one trial, by column. One that is not defined is absent."""
    onset, offset = float(trial["onset_ms"]), float(trial["offset_ms"])
    whole = looks.between(onset, offset)
    row: dict[str, Any] = _totals(whole, areas) | _looks(whole)
    row |= reaction(looks, trial, settings, eyes) | {"stimulus_lag_ms": lag_of(trial, settings)}

    flags = []
    cap = settings.max_trial_ms
    capped = whole.between(onset, min(offset, onset + cap)) if cap else whole
    for rule, limit, name in rule_columns(settings):
        time = looking_time(capped, rule, limit, settings.min_looking_ms)
        row[f"looking_{name}_ms"], row[f"end_{name}_ms"] = time.looking_ms, time.end_ms
        if time.depends_on_missing:
            flags.append(f"end_{name}_depends_on_missing")

    start, end = _window(trial, settings.window_ms, settings.window_from, settings)
    row |= _within(whole, start, end, trial, areas)
    for window in settings.named_windows:
        zero = window.zero or settings.window_from
        bounds = _window(trial, (window.start_ms, window.end_ms), zero, settings)
        measures = _within(whole, *bounds, trial, areas)
        if measures.get("window_coverage", 0) < settings.min_coverage:
            measures = {name: measures[name] for name in _WINDOW if name in measures}
        row |= {_in_window(name, window): value for name, value in measures.items()}

    holds = {
        "no_word_onset": math.isnan(start),
        "window_cut_short": start < onset or end > offset,
        "low_coverage": min(row["coverage"], row.get("window_coverage", 1)) < settings.min_coverage,
        "too_little_looking": row["looking_ms"] < settings.min_looking_ms,
        "past_end_of_codes": offset > looks.edges[-1] + 100,
    }
    flags += [flag for flag in holds if holds[flag]]
    stated = [trial[EXCLUDE_REASON]] if is_excluded_by_lab(trial) else []
    exclude = bool(stated) or not _EXCLUDING.isdisjoint(flags)
    return row | {"exclude": exclude, "flags": " ".join(stated + flags)}


def is_excluded_by_lab(trial: Trial) -> bool:
    reason = trial.get(EXCLUDE_REASON)
    return isinstance(reason, str) and reason not in ("", "NA")


def _totals(part: Timeline, areas: Sequence[str]) -> dict[str, float]:
    totals = {f"{look}_ms": part.total(look) for look in (*SIDES, "away", "missing")}
    totals |= {f"area_{area}_ms": part.total(area) for area in areas}
    length = float(part.edges[-1] - part.edges[0])
    return totals | {
        "looking_ms": float(part.durations[part.looking].sum()),
        "coverage": max(1 - totals["missing_ms"] / length, 0.0) if length else 0.0,
    }


def _looks(trial: Timeline) -> dict[str, Any]:
    looking = trial.looking
    targets, durations = trial.targets[looking], trial.durations[looking]
    if not len(targets):
        return {"looks": 0, "switches": 0, "longest_look_ms": 0.0}
    # Passing the centre on the way from one side to the other is one switch.
    visited = targets[(targets != "center") & (targets != OTHER)]
    return {
        "first_look": targets[0],
        "first_look_latency_ms": trial.edges[:-1][looking][0] - trial.edges[0],
        "longest_look": targets[durations.argmax()],
        "longest_look_ms": durations.max(),
        "looks": len(targets),
        "switches": int((visited[1:] != visited[:-1]).sum()),
    }


def _window(
    trial: Trial, window: tuple[float, float] | None, zero: Anchor | None, settings: MeasureSettings
) -> tuple[float, float]:
    """Give a window in the recording's time. It is NaN if it needs a word that is not there."""
    word = word_time(trial, settings)
    zero = zero or ("onset" if math.isnan(word) else "word")
    if window is None and zero == "onset":
        return float(trial["onset_ms"]), float(trial["offset_ms"])
    onset = trial["onset_ms"] + lag_of(trial, settings)
    zero_ms = float({"onset": onset, "word": word, "end": trial["offset_ms"]}[zero])
    start, end = window or LISTENING_WINDOW_MS
    return zero_ms + start, zero_ms + end


def _within(
    whole: Timeline, start: float, end: float, trial: Trial, areas: Sequence[str]
) -> dict[str, float]:
    """Give the totals and proportions of the part of a window that lies within its trial."""
    if math.isnan(start):
        return {}
    window = whole.between(*np.clip([start, end], *whole.edges[[0, -1]]))
    row = {f"window_{name}": value for name, value in _totals(window, areas).items()}
    row["window_onset_ms"], row["window_offset_ms"] = window.edges[[0, -1]]
    if either := row["window_left_ms"] + row["window_right_ms"]:
        row["proportion_right"] = row["window_right_ms"] / either
    if target := target_of(trial):
        at_pictures = window.durations[are_pictures(window.targets, target)].sum()
        if at_pictures:
            row["proportion_target"] = window.total(target) / at_pictures
    return row


def _in_window(column: str, window: Window) -> str:
    """Give a named window's column: `window_baseline_left_ms`, `proportion_target_baseline`."""
    if column.startswith("window_"):
        return column.replace("_", f"_{window.name}_", 1)
    return f"{column}_{window.name}"


def measure_targets(looks: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Give the time and number of looks at each target, in each trial, for each person."""
    rows = []
    for person, timeline in measured_timelines(looks).items():
        for trial, onset, offset in trials[KEY_COLUMNS].to_numpy(object):
            part = timeline.between(onset, offset)
            coded = part.durations[part.targets != "missing"].sum()
            for target in sorted(set(part.targets)):
                own = part.durations[part.targets == target]
                share = own.sum() / coded if target != "missing" else np.nan
                rows.append((person, trial, target, own.sum(), len(own), own.max(), share))
    columns = ["person", "trial", "target", "total_ms", "looks", "longest_look_ms", "proportion"]
    return pd.DataFrame(rows, columns=columns).round(4)

"""The measures of a whole recording, from those of its trials."""

from typing import Any

import numpy as np
import pandas as pd

from lookwise.measures.looking import habituation_point
from lookwise.measures.settings import Habituation, MeasureSettings
from lookwise.measures.statistics import ratio
from lookwise.measures.trials import rule_columns


def summarise_trials(
    trials: pd.DataFrame, settings: MeasureSettings | None = None
) -> dict[str, Any]:
    """Sum up one person's rows from `measure_trials`. Means are over the trials not excluded."""
    settings = settings or MeasureSettings()
    kept = trials[~trials["exclude"].astype(bool)]
    length = (trials["offset_ms"] - trials["onset_ms"]).sum()
    left, right = kept["left_ms"].sum(), kept["right_ms"].sum()
    row: dict[str, Any] = {
        "trials": len(trials),
        "trials_kept": len(kept),
        "coverage": 1 - float(ratio(trials["missing_ms"].sum(), length)),
    }
    for name in averaged_columns(kept, settings):
        row[f"mean_{name}"] = kept[name].astype(float).mean()
    if "reaction_time_ms" in kept:
        times = counted_reaction_times(kept, settings)
        row |= {"reaction_times": times.count(), "mean_reaction_time_ms": times.mean()}
        row["stimulus_lag_ms"] = trials["stimulus_lag_ms"].median()
    if settings.habituation:
        row |= habituation_of(kept, settings.habituation)
    row["side_bias"] = float(ratio(max(left, right), left + right))
    holds = {"side_bias": row["side_bias"] > settings.side_bias, "no_trials_kept": kept.empty}
    flags = [flag for flag in holds if holds[flag]]
    return row | {"exclude": bool(flags), "flags": " ".join(flags)}


def averaged_columns(trials: pd.DataFrame, settings: MeasureSettings) -> list[str]:
    """Give the looking times and proportions that a table of trials has."""
    times = ["looking_ms", *(f"looking_{name}_ms" for _, _, name in rule_columns(settings))]
    proportions = [name for name in trials.columns if name.startswith("proportion_")]
    measured = trials.select_dtypes("number").columns  # a lab's own columns are text
    return [name for name in times + proportions if name in measured]


def counted_reaction_times(trials: pd.DataFrame, settings: MeasureSettings) -> "pd.Series[float]":
    """Give the times of shifts to the target within the reaction window, and NaN for the rest."""
    times = trials["reaction_time_ms"].astype(float)
    return times.where(
        trials["shift"].eq("to_target") & times.between(*settings.reaction_window_ms)
    )


def habituation_of(trials: pd.DataFrame, settings: Habituation) -> dict[str, Any]:
    """Find when one visit's kept trials met the criterion."""
    if "phase" in trials:
        trials = trials[trials["phase"].astype(str).str.lower().str.startswith("hab")]
    recordings = pd.factorize(trials.get("recording", pd.Series("", trials.index)))[0]
    trials = trials.iloc[np.lexsort((trials["onset_ms"].to_numpy(float), recordings))]
    column = "looking_ms" if settings.rule == "fixed" else f"looking_{settings.rule}_ms"
    count, criterion = habituation_point(trials[column].to_numpy(float), settings)
    return {
        "habituated": count is not None,
        "habituation_trial": trials["trial"].iloc[count - 1] if count else None,
        "habituation_trials": count or np.nan,
        "habituation_criterion_ms": criterion,
    }

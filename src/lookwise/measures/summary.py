"""The measures of a whole recording, from those of its trials."""

from typing import Any

import numpy as np
import pandas as pd

from lookwise.measures.looking import habituation_point
from lookwise.measures.settings import Habituation, MeasureSettings
from lookwise.measures.statistics import ratio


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
    measures = ("looking_ms", "looking_continuous_ms", "looking_total_ms", "proportion_right")
    for name in (*measures, "proportion_target"):
        if name in kept:
            row[f"mean_{name}"] = kept[name].astype(float).mean()
    if "reaction_time_ms" in kept:
        times = kept["reaction_time_ms"][kept["shift"] == "to_target"].astype(float)
        times = times[times.between(*settings.reaction_window_ms)]
        row |= {"reaction_times": len(times), "mean_reaction_time_ms": times.mean()}
        row["stimulus_lag_ms"] = settings.stimulus_lag_ms
    if settings.habituation:
        row |= _habituation(kept, settings.habituation)
    row["side_bias"] = float(ratio(max(left, right), left + right))
    flags = ["side_bias"] * (row["side_bias"] > settings.side_bias) + [
        "no_trials_kept"
    ] * kept.empty
    return row | {"exclude": bool(flags), "flags": " ".join(flags)}


def _habituation(trials: pd.DataFrame, settings: Habituation) -> dict[str, Any]:
    if "phase" in trials:
        trials = trials[trials["phase"].astype(str).str.lower().str.startswith("hab")]
    trials = trials.sort_values("onset_ms", kind="stable")
    looking_ms = trials[f"looking_{settings.rule}_ms"].to_numpy(float)
    count, criterion = habituation_point(looking_ms, settings)
    return {
        "habituated": count is not None,
        "habituation_trial": trials["trial"].iloc[count - 1] if count else None,
        "habituation_trials": count or np.nan,
        "habituation_criterion_ms": criterion,
    }

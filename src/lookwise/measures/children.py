"""A row for each child and condition, over all the recordings of a visit."""

import re

import pandas as pd

from lookwise.measures.settings import MeasureSettings
from lookwise.measures.statistics import ratio
from lookwise.measures.summary import averaged_columns, counted_reaction_times, habituation_of

CHILD_COLUMNS = ("child", "child_id", "participant", "participant_id", "subject", "subject_id")
TOO_FEW_TRIALS, SIDE_BIAS = "too_few_trials", "side_bias"
_OF_THE_VISIT = r"response|age(_.*)?|sex|gender|group|condition_number"


def children_of(trials: pd.DataFrame) -> "pd.Series[str]":
    """Name each trial's child: as the lab does, or else by its recording."""
    names = pd.Series("", trials.index, dtype=str)
    for column in (*CHILD_COLUMNS, "recording"):
        if column in trials:
            names = names.mask(names == "", trials[column].astype(object).fillna("").astype(str))
    return names


def summarise_children(trials: pd.DataFrame, settings: MeasureSettings) -> pd.DataFrame:
    """Sum up a study's `trials.csv`. Means are over the trials that are kept.

    Side bias and habituation are those of the whole visit, whatever the condition.
    """
    trials = trials.assign(child=children_of(trials), condition=trials.get("condition", ""))
    keys = [name for name in ("child", "visit", "person") if name in trials]
    for name in (*keys, "condition"):
        trials[name] = trials[name].astype(object).fillna("")
    is_kept = ~trials["exclude"].astype(bool)
    cells = trials.groupby([*keys, "condition"], sort=False).ngroup()
    visits = trials.groupby(keys, sort=False).ngroup()

    about = [name for name in trials.columns if re.fullmatch(_OF_THE_VISIT, name)]
    about = [name for name in about if trials[name].groupby(visits).nunique().max() <= 1]
    table = trials[[*keys, *about, "condition"]].groupby(cells).first()
    table["trials"], table["trials_kept"] = cells.value_counts(), is_kept.groupby(cells).sum()
    for name in averaged_columns(trials, settings):
        table[f"mean_{name}"] = trials[name].astype(float).where(is_kept).groupby(cells).mean()
    if "reaction_time_ms" in trials:
        times = counted_reaction_times(trials, settings).where(is_kept).groupby(cells)
        table["reaction_times"], table["mean_reaction_time_ms"] = times.count(), times.mean()

    visit_of_cell = visits.groupby(cells).first()
    sides = trials[["left_ms", "right_ms"]].astype(float).mul(is_kept, axis=0).groupby(visits).sum()
    bias = ratio(sides.max(axis=1).to_numpy(), sides.sum(axis=1).to_numpy())
    table["side_bias"] = bias[visit_of_cell]
    if criterion := settings.habituation:
        points = [
            habituation_of(own[is_kept[own.index]], criterion) for _, own in trials.groupby(visits)
        ]
        table = table.join(pd.DataFrame(points).iloc[visit_of_cell].set_index(table.index))

    reasons = {
        TOO_FEW_TRIALS: table["trials_kept"] < settings.min_trials,
        SIDE_BIAS: table["side_bias"] > settings.side_bias,
    }
    flags = [" ".join(flag for flag in reasons if reasons[flag][cell]) for cell in table.index]
    table = table.assign(exclude=list(map(bool, flags)), flags=flags)
    table = table.assign(order=visit_of_cell).sort_values(["order", "condition"])
    return table.drop(columns="order").reset_index(drop=True).round(4)

"""Trials that people marked, moved, confirmed or removed in `review`, laid over a table's."""

from collections.abc import Sequence

import pandas as pd

from lookwise.results.edits import TrialMark

TRIAL_SOURCE = "trial_source"
"""The column that says `human` of a trial whose times a person set or confirmed."""


def with_marked_trials(trials: pd.DataFrame, marks: Sequence[TrialMark]) -> pd.DataFrame:
    """Give the trials in order of onset. One that was moved or renamed keeps its other columns."""
    if not marks:
        return trials
    rows = {str(row["trial"]): row for row in trials.to_dict("records")}
    for mark in marks:
        row = rows.pop(mark.was or mark.trial, {})
        if mark.condition or "condition" in row:
            row["condition"] = mark.condition
        if not mark.removed:
            times = {"onset_ms": mark.onset_ms, "offset_ms": mark.offset_ms}
            rows[mark.trial] = row | {"trial": mark.trial, **times, TRIAL_SOURCE: "human"}
    if not rows:
        return trials[:0]
    table = pd.DataFrame(rows.values()).sort_values("onset_ms", kind="stable", ignore_index=True)
    return table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), ""))

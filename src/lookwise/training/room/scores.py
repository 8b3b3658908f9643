"""How near a model's directions are to the truth, and how honest its cones are."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from lookwise.codes.arrays import Bools, Floats
from lookwise.errors import InputError
from lookwise.formats.tables import read_table
from lookwise.room.gaze import LEAST_HEAD_POINTS, Gaze, unit
from lookwise.room.geometry import Geometry
from lookwise.training.room.labels import Labels
from lookwise.vision.body_points import count_head_points

_SUREST_SHARE = 0.8


@dataclass(frozen=True)
class Scored:
    """One model's answers to one set of labels."""

    gaze: Gaze
    labels: Labels
    uncertainty: Floats | None = None
    """Another tool's own measure, where it gives no cone."""

    @cached_property
    def errors_deg(self) -> Floats:
        """NaN where the model or the label has no direction."""
        return self.gaze.errors_deg(unit(self.labels.truth))

    @property
    def doubt(self) -> Floats:
        return self.gaze.cone90_deg if self.uncertainty is None else self.uncertainty

    @property
    def ranked(self) -> Bools:
        """The rows that have an error and a doubt, or none if the doubt never varies."""
        rows = np.isfinite(self.errors_deg) & np.isfinite(self.doubt)
        return np.asarray(rows & (len(np.unique(self.doubt[rows])) > 1))

    def mean_error(self, rows: Bools) -> float:
        return _mean(self.errors_deg[rows])

    def cumulative(self) -> tuple[Floats, Floats]:
        """Give each doubt in rising order, and the mean error of all rows up to it."""
        doubt, errors = self.doubt[self.ranked], self.errors_deg[self.ranked]
        order = np.argsort(doubt, kind="stable")
        return doubt[order], np.cumsum(errors[order]) / np.arange(1, len(order) + 1)

    def summary(self, rows: Bools) -> dict[str, float]:
        errors, cones = self.errors_deg[rows], self.gaze.cone90_deg[rows]
        scored, ranked = np.isfinite(errors), self.ranked[rows]
        doubt = self.doubt[rows][ranked]
        surest = np.argsort(doubt, kind="stable")[: round(_SUREST_SHARE * len(doubt))]
        varies = min(len(np.unique(doubt)), len(np.unique(errors[ranked]))) > 1
        return {
            "people": len(errors),
            "estimated": int(scored.sum()),
            "mean_error_deg": _mean(errors),
            "surest80_error_deg": _mean(errors[ranked][surest]),
            "spearman": float(spearmanr(doubt, errors[ranked])[0]) if varies else np.nan,
            "inside_cone90": _mean((errors <= cones)[scored & np.isfinite(cones)].astype(float)),
        }


def summary_table(scores: Mapping[str, Scored], labels: Labels, by: str | None) -> pd.DataFrame:
    """Give one row a model, or one for each model and value of the field `by`."""
    parts = labels.column(by) if by else np.full(len(labels), "all")
    return pd.DataFrame(
        {"model": name, "part": part, **scored.summary(parts == part)}
        for name, scored in scores.items()
        for part in np.unique(parts).tolist()
    )


def table_1(scores: Mapping[str, Scored], labels: Labels) -> pd.DataFrame:
    """The paper's Table 1. Set1 has the nose and an eye, and Set2 any two head points.

    A cell is empty where the model leaves out part of the set.
    """
    directed = np.isfinite(unit(labels.truth)[:, 0])
    sets = {
        "set1": directed & Geometry().predict(labels.keypoints).known,
        "set2": directed & (count_head_points(labels.keypoints) >= LEAST_HEAD_POINTS),
        "full": directed,
    }
    rows = [_sizes(sets)]
    for model, scored in scores.items():
        whole = {name: rows for name, rows in sets.items() if scored.gaze.known[rows].all()}
        rows.append({"model": model} | {n: scored.mean_error(rows) for n, rows in whole.items()})
    return pd.DataFrame(rows)


def by_head_points(scores: Mapping[str, Scored], labels: Labels) -> pd.DataFrame:
    count = count_head_points(labels.keypoints)
    sets = {str(points): count == points for points in range(LEAST_HEAD_POINTS, 6)}
    sets["under_4"] = sets["2"] | sets["3"]
    rows = [_sizes(sets)]
    for model, scored in scores.items():
        rows.append({"model": model} | {n: scored.mean_error(rows) for n, rows in sets.items()})
    return pd.DataFrame(rows)


def read_predictions(path: Path, labels: Labels) -> Scored:
    """Read another model's `gaze_x` and `gaze_y`, with `cone90_deg` or `uncertainty` if it has any.

    A column `row` numbers the labels from 0. Without it there must be one line for each label.
    """
    table = read_table(path, [["gaze_x"], ["gaze_y"]])
    rows = np.arange(len(labels))
    if table.find("row"):
        numbers = table.numbers("row")
        table.refuse("row", ~np.isin(numbers, rows), f"is not one of 0 to {len(labels) - 1}")
        table.refuse("row", pd.Series(numbers).duplicated(), "comes twice")
        rows = numbers.astype(int)
    elif len(table.cells) != len(labels):
        cause = f"it has {len(table.cells)} predictions for {len(labels)} labels"
        raise InputError(path, cause, "Add a column `row` that numbers the labels from 0")

    def column(name: str) -> Floats:
        values = np.full(len(labels), np.nan)
        if table.find(name):
            values[rows] = table.numbers(name, empty_ok=True)
        return values

    gaze = Gaze(unit(np.column_stack([column("gaze_x"), column("gaze_y")])), column("cone90_deg"))
    return Scored(gaze, labels, column("uncertainty") if table.find("uncertainty") else None)


def _sizes(sets: Mapping[str, Bools]) -> Mapping[str, object]:
    return {"model": "people"} | {name: int(members.sum()) for name, members in sets.items()}


def _mean(values: Floats) -> float:
    values = values[np.isfinite(values)]
    return float(values.mean()) if len(values) else np.nan

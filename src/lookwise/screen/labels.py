"""A human's looks, laid on a recording's frames."""

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats, Ints
from lookwise.codes.intervals import rows_at
from lookwise.codes.sides import Mirroring
from lookwise.screen.calibration import CENTRE, UNKNOWN

_SLACK_MS = 250  # a coder's key press may be this early or late


def teaching_looks(
    time_ms: Floats, labels: pd.DataFrame | None, mirroring: Mirroring, slack_ms: float = _SLACK_MS
) -> Ints:
    """Give each frame's coded look as `calibration` numbers them, leaving out each look's ends."""
    if labels is None:
        return np.full(len(time_ms), UNKNOWN)
    numbers = {mirroring.convert(look): n for n, look in enumerate(("left", "right", "away"))}
    numbers |= {"center": CENTRE, "on": CENTRE}
    looks = np.array([*(numbers.get(target, UNKNOWN) for target in labels["target"]), UNKNOWN])
    return np.asarray(looks[rows_at(time_ms, labels, slack_ms)])


def with_labels(frames: pd.DataFrame, labels: pd.DataFrame | None) -> pd.DataFrame:
    """Put a human's looks in place of the model's."""
    if labels is None:
        return frames
    rows = rows_at(frames["time_ms"].to_numpy(), labels)
    frames, coded, given = frames.copy(), rows >= 0, labels.iloc[rows[rows >= 0]]
    looks = given["target"].to_numpy()
    frames.loc[coded, "look"] = looks
    frames.loc[coded, "reason"] = given["reason"].fillna("").to_numpy()
    frames.loc[coded, "source"] = "human"
    names = [column.removeprefix("p_") for column in frames.filter(regex="^p_").columns]
    for look in names:
        told = np.isin(looks, names) | ((looks == "on") & (look == "away"))
        frames.loc[coded, f"p_{look}"] = np.where(told, looks == look, np.nan)
    return frames

"""Sampled looks, in the shape that eyetrackingR takes."""

from collections.abc import Sequence

import pandas as pd

_CARRIED = ["child", "condition", "target_side", "exclude", "stimulus_lag_ms"]
_NOT_CARRIED = ("exclude_reason", "review_reason", "recording")


def lab_columns(measured: pd.DataFrame) -> list[str]:
    """Give the columns that describe the trials: `measure_trials` puts them after `flags`."""
    after = measured.columns[list(measured.columns).index("flags") + 1 :]
    return [name for name in after if name not in _NOT_CARRIED]


def for_eyetrackingr(
    name: str, samples: pd.DataFrame, trials: pd.DataFrame, columns: Sequence[str]
) -> pd.DataFrame:
    """Give a row for each sample, with `trackloss` for missing and a logical for each look.

    It also has the trials' `columns`. One whose name the export uses is called `lab_<name>`.
    """
    keys = ["person", "trial"] if "person" in trials else ["trial"]
    carried = list(dict.fromkeys([*_CARRIED, *columns]))
    about = trials.reindex(columns=[*keys, *carried]).set_index(keys).add_prefix("lab_")
    rows = samples.join(about, on=keys, how="inner")
    look, role = rows["look"].to_numpy(object), rows["role"].to_numpy(object)
    table = {
        "participant": f"{name}/" + rows["person"] if "person" in trials else name,
        "trial": rows["trial"],
        "time_ms": rows["time_ms"],
        "trackloss": look == "missing",
        **{area: look == area for area in ("left", "right", "center", "on", "away")},
        **{area: role == area for area in ("target", "distractor")},
    }
    own = {f"lab_{column}" if column in table else column: column for column in carried}
    return pd.DataFrame(table | {title: rows[f"lab_{column}"] for title, column in own.items()})

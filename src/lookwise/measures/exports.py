"""Sampled looks, in the shapes that eyetrackingR and Peekbank take."""

import numpy as np
import pandas as pd

PEEKBANK_RATE_HZ = 40.0
_CARRIED = ["condition", "target_side", "exclude", "stimulus_lag_ms"]


def _keys(samples: pd.DataFrame) -> list[str]:
    return ["person", "trial"] if "person" in samples else ["trial"]


def for_eyetrackingr(name: str, samples: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """Give a row for each sample, with `trackloss` for missing and a logical for each look."""
    about = measured.reindex(columns=[*_keys(measured), *_CARRIED])
    about["exclude"] = np.where(about["exclude"], "TRUE", "FALSE")
    rows = samples.merge(about, on=_keys(measured), how="left")
    look, role = rows["look"].to_numpy(object), rows["role"].to_numpy(object)
    areas = {
        "trackloss": look == "missing",
        **{area: look == area for area in ("left", "right", "center", "on", "away")},
        **{area: role == area for area in ("target", "distractor")},
    }
    words = np.array(["FALSE", "TRUE"], dtype=object)  # which base R reads as logical
    return pd.DataFrame(
        {
            "participant": f"{name}/" + rows["person"] if "person" in measured else name,
            "trial": rows["trial"],
            "time_ms": rows["time_ms"],
            **{area: words[inside.astype(int)] for area, inside in areas.items()},
            **{column: rows[column] for column in _CARRIED},
        }
    )


def for_peekbank(
    samples: pd.DataFrame, trials: pd.DataFrame, administration_id: int, first_row_id: int
) -> pd.DataFrame:
    """Give `aoi_timepoints` for the trials, which have a `trial_id`.

    As in Peekbank's own imports, `center` is `other`, and a look off the screen is `missing`.
    """
    rows = samples.merge(trials[["trial", "trial_id"]], on="trial")
    areas = {"target": "target", "distractor": "distractor", "center": "other"}
    return pd.DataFrame(
        {
            "aoi_timepoint_id": first_row_id + np.arange(len(rows)),
            "administration_id": administration_id,
            "trial_id": rows["trial_id"],
            "t_norm": rows["time_ms"].round().astype(int),
            "aoi": rows["role"].map(areas).fillna("missing"),
        }
    )

"""Reading back a result's own tables, quickly, to show them or to write them again."""

from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.errors import InputError
from lookwise.results.records import RUN_AGAIN

# For each kind of table: its columns of text, of numbers, and of numbers that may be empty.
_COLUMNS = {
    "frames.csv": (
        "look reason source",
        "frame time_ms",
        "p_left p_right p_away gaze_yaw_deg gaze_pitch_deg face_x face_y face_w face_h",
    ),
    "looks.csv": ("person target reason source", "onset_ms offset_ms", "confidence"),
    "doubts.csv": ("", "onset_ms offset_ms", ""),
    "gaze.csv": (
        "person target source",
        "frame seen",
        "head_x head_y gaze_x gaze_y cone90_deg target_p",
    ),
}
_FURTHER = ("head_", "p_", "screen_")
"""Columns that begin so hold numbers too, in the tables that have them."""


def read_stored_table(path: Path) -> pd.DataFrame:
    """Read a table as lookwise wrote it. The end of its name tells which columns it needs."""
    kind = ".".join(path.name.split(".")[-2:])
    texts, filled, optional = map(str.split, _COLUMNS[kind])
    try:
        further = [name for name in pd.read_csv(path, nrows=0).columns if name.startswith(_FURTHER)]
        table = pd.read_csv(
            path,
            dtype=dict.fromkeys(texts, str),
            keep_default_na=False,
            na_values={name: [""] for name in (*optional, *further)},
        )
        if absent := [name for name in (*texts, *filled, *optional) if name not in table]:
            raise ValueError(f"it has no column {absent[0]}")
        for name in (*filled, *optional) if len(table) else ():
            values = table[name].to_numpy()
            is_number = values.dtype.kind in "iuf" and not (np.abs(values) >= 1e15).any()
            if not is_number or (name in filled and np.isnan(values).any()):
                raise ValueError(f"{name} is not a number in every row")
        if kind == "frames.csv" and not (len(table) and _in_order(table)):
            raise ValueError("its frames are gone or out of order")
    except FileNotFoundError as error:
        raise InputError(path, "it is gone", RUN_AGAIN) from error
    except (ValueError, OverflowError) as error:
        cause = f"it has been changed since lookwise wrote it ({str(error).strip()})"
        raise InputError(path, cause, RUN_AGAIN) from error
    return table


def _in_order(frames: pd.DataFrame) -> bool:
    return any(frames[name].is_monotonic_increasing for name in ("frame", "time_ms"))

"""Giving frames to codes that have only looks."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.intervals import rows_at
from lookwise.codes.looks import ROUNDING_MS
from lookwise.errors import InputError
from lookwise.formats.model import Codes
from lookwise.formats.recording import facts_of_video
from lookwise.formats.spans import NEED_TIMES, NOT_CODED, check_frame_count
from lookwise.results.zipped import size_of


def with_frames(codes: Codes, fps: float | None) -> Codes:
    """Give codes that have only looks their video's frames, or else frames at `fps`."""
    if codes.frames is not None:
        return codes
    time_ms, looks = _frame_times(codes, fps), codes.looks.sort_values("onset_ms")
    place = rows_at(time_ms, looks)
    frames = looks.iloc[place].reset_index(drop=True).rename(columns={"target": "look"})
    frames = frames[["look", "confidence", "reason", "source"]].where(pd.Series(place >= 0), axis=0)
    frames = frames.fillna({"look": "missing", "reason": NOT_CODED})
    return replace(codes, frames=frames.assign(frame=frames.index, time_ms=time_ms))


def _frame_times(codes: Codes, fps: float | None) -> Floats:
    facts = codes.recording
    if facts.frame_times is None and fps is None and facts.video and size_of(facts.video):
        facts = facts_of_video(facts.video)
    if facts.frame_times is not None:
        return facts.frame_times()
    if fps is None:
        raise InputError(codes.path, "it has no frames, which the output numbers", NEED_TIMES)
    count = math.ceil((codes.looks["offset_ms"].max() - 2 * ROUNDING_MS) * fps / 1000)
    check_frame_count(codes.path, count)
    return np.asarray(np.arange(max(count, 1)) * 1000 / fps).round(3)

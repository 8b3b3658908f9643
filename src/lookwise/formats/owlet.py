"""OWLET's CSV, which has the screen's sides."""

from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.formats.model import Coding, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import coding_from_frames, translate
from lookwise.formats.tables import Columns, read_table
from lookwise.formats.tracks import Track, one_observation, trials_of

HEADER: Columns = [["time"], ["x_coord"], ["tag"]]


def read(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    table = one_observation(read_table(path, HEADER), options, "subject_id")
    time_ms, tags = table.times("time"), table.text("tag")
    # With no tag, the gaze either fell off the screen or was not found.
    unseen = (tags == "") & table.text("x_coord").str.lower().isin(["", "nan", "na", "none"])
    frames = pd.DataFrame(
        {
            "frame": np.arange(len(tags)),
            "time_ms": time_ms,
            "look": translate(path, tags.replace("", "away").mask(unseen, "missing"), options),
            "reason": np.where(unseen, "no gaze", ""),
        }
    )
    looks = coding_from_frames(path, frames).looks
    starts = pd.DataFrame({"onset_ms": time_ms, "offset_ms": np.nan, "code": table.text("trial")})
    starts = starts[(starts["code"] != "") & (starts["code"] != starts["code"].shift())]
    trials = trials_of([Track("trial", "trial", starts)], options, looks["offset_ms"].max())
    # OWLET skips frames of fast videos, so its rows are not kept as frames.
    return Coding(looks, trials, sides="participant")

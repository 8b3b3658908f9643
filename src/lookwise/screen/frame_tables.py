"""The table of coded frames, and what follows from it: its confidences and its looks."""

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.looks import looks_from_frames
from lookwise.codes.sides import Mirroring
from lookwise.screen.calibration import AWAY, Layout
from lookwise.screen.decoding import Decoded
from lookwise.screen.track import FaceTrack


def confidences(frames: pd.DataFrame) -> Floats:
    """Give the probability of each frame's look, or NaN where it has none."""
    sureness = frames.filter(regex="^p_").max(axis=1)
    return np.where(frames["look"] == "on", 1 - frames["p_away"], sureness)


def looks_of(frames: pd.DataFrame) -> pd.DataFrame:
    """Join the rows of a frames table into looks."""
    return looks_from_frames(
        frames["time_ms"].to_numpy(float),
        frames["look"],
        confidence=confidences(frames),
        reason=frames["reason"],
        source=frames["source"],
    )


def frames_table(
    track: FaceTrack, decoded: Decoded, layout: Layout, mirroring: Mirroring
) -> pd.DataFrame:
    """Lay out a clip's codes in the participant's sides."""
    names = [mirroring.convert(look) for look in ("left", "right", "away")]
    known = np.nan_to_num(decoded.probabilities)
    choice = known.argmax(axis=1)
    if layout == "single":
        choice = np.where(known[:, AWAY] > 0.5, AWAY, 3)
    looks = np.array([*names, "on", "missing"], object)[np.where(decoded.reason == "", choice, -1)]
    chances = dict(zip(names, decoded.probabilities.T.round(4), strict=True))
    numbers = np.hstack([track.gaze_deg, track.head_deg, track.box]).round(1)
    angles = [f"{part}_{axis}_deg" for part in ("gaze", "head") for axis in ("yaw", "pitch")]
    return pd.DataFrame(
        {
            "frame": np.arange(len(looks)),
            "time_ms": track.time_ms,
            "look": looks,
            **{f"p_{look}": chances[look] for look in ("left", "right", "away")},
            "reason": decoded.reason,
            "source": "model",
            **dict(zip([*angles, "face_x", "face_y", "face_w", "face_h"], numbers.T, strict=True)),
        }
    )

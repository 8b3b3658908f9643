"""Human work on a result of `refine`, which has no observations to decode again."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.looks import ROUNDING_MS
from lookwise.codes.results import OBSERVATIONS, Recording
from lookwise.codes.sides import OPPOSITE, Mirroring
from lookwise.screen.frame_tables import looks_of
from lookwise.screen.human import HumanWork, marked_mirroring
from lookwise.screen.labels import with_labels
from lookwise.screen.ranking import DOUBTS
from lookwise.screen.stored import StoredRecording

_UNCORRECTED = f"{OBSERVATIONS}/uncorrected"
"""The result as `refine` wrote it, which an undo returns to."""


def read_frames_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"look": str, "reason": str}).fillna({"reason": ""})


def forget_uncorrected(recording: Recording) -> None:
    shutil.rmtree(recording.file(_UNCORRECTED), ignore_errors=True)


def lay_over(recording: StoredRecording) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Write the frames, looks and doubts with the human work in them, and give them."""
    kept = _keep_uncorrected(recording)
    run, frames = (
        json.loads((kept / "run.json").read_bytes()),
        read_frames_table(kept / "frames.csv"),
    )
    human, layout = HumanWork.read(recording, run["input"]["sha256"]), run["settings"]["layout"]
    mirroring = before = Mirroring(run["sides"]["mirrored"], run["sides"]["evidence"])
    if (mark := marked_mirroring([human], None)) is not None:
        mirroring = Mirroring.stated(mark)
    if mirroring.mirrored != before.mirrored and run["input"]["sides"] == "image":
        swapped = frames["look"].replace(OPPOSITE)
        frames = frames.assign(look=swapped, p_left=frames["p_right"], p_right=frames["p_left"])
    time_ms = frames["time_ms"].to_numpy(float)
    frames = with_labels(frames, human.over(None, time_ms, mirroring.mirrored, layout))
    looks = looks_of(frames)
    doubts = pd.read_csv(kept / DOUBTS)
    unchecked = np.append(0, np.cumsum(frames["source"] != "human"))
    first, stop = np.searchsorted(
        time_ms, doubts[["onset_ms", "offset_ms"]].to_numpy(float).T - ROUNDING_MS
    )
    doubts = doubts[unchecked[stop] > unchecked[first]]
    doubts = doubts.assign(rank=np.arange(len(doubts)) + 1)
    notes = human.notes(mirroring.mirrored, None, layout)
    recording.write_run(
        "refine",
        {"frames.csv": frames, "looks.csv": looks, DOUBTS: doubts},
        sides=run["sides"] | mirroring.as_record(),
        human_frames=int((frames["source"] == "human").sum()),
        human=human.summary(frames, notes),
        warnings=run["warnings"] + notes,
    )
    return frames, looks, doubts


def _keep_uncorrected(recording: Recording) -> Path:
    kept = recording.file(_UNCORRECTED)
    if not kept.is_dir():
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            (copy := Path(scratch, kept.name)).mkdir()
            for ending in ("frames.csv", DOUBTS, "run.json"):
                shutil.copyfile(recording.file(ending), copy / ending)
            copy.rename(kept)
    return kept

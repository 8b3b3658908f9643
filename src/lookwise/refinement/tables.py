"""Human work on a result of `refine`, which has no observations to decode again."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.looks import ROUNDING_MS
from lookwise.codes.portable import scratch_folder
from lookwise.codes.sides import OPPOSITE, Mirroring
from lookwise.results.recordings import OBSERVATIONS, Recording
from lookwise.results.records import read_run
from lookwise.results.tables import read_stored_table
from lookwise.screen.frame_tables import looks_of
from lookwise.screen.human import HumanWork, marked_mirroring
from lookwise.screen.labels import with_labels
from lookwise.screen.ranking import DOUBTS
from lookwise.screen.stored import StoredRecording

_UNCORRECTED = f"{OBSERVATIONS}/uncorrected"
"""The result as `refine` wrote it, which an undo returns to."""


def forget_uncorrected(recording: Recording) -> None:
    shutil.rmtree(recording.file(_UNCORRECTED), ignore_errors=True)


def lay_over(recording: StoredRecording) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Write the frames, looks and doubts with the human work in them, and give them."""
    kept = _keep_uncorrected(recording)
    run, frames = read_run(kept / "run.json", whole=True), read_stored_table(kept / "frames.csv")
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
    doubts = read_stored_table(kept / DOUBTS)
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
        for ending in ("frames.csv", DOUBTS):  # a damaged table must not become the original
            read_stored_table(recording.file(ending))
        with scratch_folder(kept.parent, kept.name) as scratch:
            (copy := scratch / kept.name).mkdir()
            for ending in ("frames.csv", DOUBTS, "run.json"):
                shutil.copyfile(recording.file(ending), copy / ending)
            copy.rename(kept)
    return kept

"""`lookwise room`: from videos, photos or keypoint files to where each person looks."""

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lookwise.batch import Batch, Progress, Work, run_batch
from lookwise.codes.files import write_table
from lookwise.codes.results import Inputs, Recording, find_recordings
from lookwise.errors import UsageError
from lookwise.formats.poses import is_openpose_folder
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.room.faces import estimate_gaze
from lookwise.room.gaze import GazeModel
from lookwise.room.model_files import load_model, model_identity
from lookwise.room.networks import Network
from lookwise.room.overlay import Drawing
from lookwise.room.people import is_keypoint_input, people_in_keypoints, people_in_pixels, track
from lookwise.room.tables import gaze_table, looks_table

_OVERLAY_SHARE = 0.15
_GENERAL_SOURCES = ("any", "labelled")


@dataclass(frozen=True)
class RoomResult:
    recording: Recording
    gaze: pd.DataFrame
    """`gaze.csv`: one row for each person in each frame."""
    looks: pd.DataFrame
    frame_count: int
    warnings: list[str]
    overlay: Path | None

    @property
    def people(self) -> int:
        return int(self.gaze["person"].nunique())


def code_room(
    inputs: Inputs,
    out: str | Path,
    *,
    model: str | Path = "default",
    stills: bool = False,
    overlay: bool = False,
    fps: float | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Batch[RoomResult]:
    """Estimate everyone's gaze, and write `gaze.csv`, `looks.csv` and `run.json` for each input.

    Parameters
    ----------
    inputs
        Videos, photos, keypoint files, or folders of them. A folder of OpenPose's files is one
        recording.
    model
        `default`, `paper`, `geometry`, or a file from `train_room`.
    stills
        The frames are unrelated pictures, so nobody is followed from one to the next.
    overlay
        Also write a copy with arrows and cones.
    fps
        The frame rate of keypoint files, which hold no times. Videos have their own.
    """
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise UsageError("The frame rate must be above 0.")
    gaze_model, gaze_hash = load_model(model), model_identity(model)
    recordings = find_recordings(inputs, out, MEDIA_SUFFIXES | {".json"}, is_openpose_folder)

    def code(recording: Recording, work: Work) -> RoomResult:
        if is_keypoint_input(recording.path):
            people = people_in_keypoints(recording.path, stills=stills, fps=fps)
        else:
            share = 1 - _OVERLAY_SHARE * overlay
            people = people_in_pixels(recording, work.part(share), stills=stills)
        frames = people.frames
        bodies, person = track(people)
        gaze = estimate_gaze(gaze_model, bodies.keypoints, bodies.face)
        table = gaze_table(frames, bodies, person, gaze)
        looks = looks_table(frames, bodies.frame, person, gaze.known)
        warnings = people.warnings + _source_warnings(gaze_model, people.keypoint_source)
        warnings += ["Nobody was found."] * table.empty
        recording.file("run.json").unlink(missing_ok=True)
        write_table(table, recording.file("gaze.csv"))
        write_table(looks, recording.file("looks.csv"))
        drawing = Drawing(frames, bodies, person, gaze)
        drawn = drawing.write(recording, work.part(_OVERLAY_SHARE)) if overlay else None
        recording.write_run(
            "room",
            identity=people.identity,
            models=people.models | {"gaze": gaze_hash},
            settings={"model": str(model), "stills": frames.unrelated, "fps": fps},
            warnings=warnings,
            keypoint_source=people.keypoint_source,
            sides="image",
        )
        return RoomResult(recording, table, looks, len(frames.number), warnings, drawn)

    return run_batch(recordings, code, workers=workers, progress=progress)


def _source_warnings(model: GazeModel, source: str) -> list[str]:
    if not isinstance(model, Network) or model.keypoint_source in (source, *_GENERAL_SOURCES):
        return []
    return [
        f"The model was trained for keypoints from {model.keypoint_source}, and these are from "
        f"{source}. Its directions and cones may be off."
    ]

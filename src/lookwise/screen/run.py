"""`lookwise screen`: from webcam videos to result files."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.batch import Batch, Progress, Work, run_batch
from lookwise.codes.files import sha256_of, write_table
from lookwise.codes.looks import looks_from_frames
from lookwise.codes.results import Inputs, Recording, find_recordings
from lookwise.codes.sides import Mirroring
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.screen.calibration import Layout
from lookwise.screen.maturity import MATURITY_MODEL
from lookwise.screen.overlay import write_screen_overlay
from lookwise.screen.participant import FaceHint
from lookwise.screen.quality import Quality
from lookwise.screen.session import Clip, CodedClip, ScreenSettings, code_session
from lookwise.screen.time_model import TIME_MODEL
from lookwise.vision.face_observer import FaceObserver, face_models
from lookwise.vision.observations import observe

_OVERLAY_SHARE = 0.5


@dataclass(frozen=True)
class ScreenResult:
    """One recording's codes. Left and right are the participant's."""

    recording: Recording
    frames: pd.DataFrame
    looks: pd.DataFrame
    mirroring: Mirroring
    quality: Quality
    warnings: list[str]


def code_screen(
    inputs: Inputs,
    out: str | Path,
    *,
    layout: Layout = "sides",
    mirrored: bool | None = None,
    stills: bool = False,
    face: FaceHint | None = None,
    overlay: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Batch[ScreenResult]:
    """Code each frame of webcam videos or photos, and write the results into `out`.

    Parameters
    ----------
    layout
        `sides` codes left, right and away. `single`, for one central stimulus, codes on and away.
    mirrored
        Whether the camera mirrors the picture. None assumes that it does not.
    stills
        Treat frames as unrelated pictures: no tracking, smoothing or calibration.
    face
        The participant's face. None takes the youngest.
    overlay
        Also write a copy of each input with the results drawn on it.
    """
    settings = ScreenSettings(layout, mirrored, stills, face)

    def job(recording: Recording, work: Work) -> ScreenResult:
        seen = observe(recording, FaceObserver(stills), work.part(1 - _OVERLAY_SHARE * overlay))
        clip = Clip(recording, seen)
        (coded,) = code_session([clip], settings)
        result = write_result(clip, coded, settings)
        if overlay:
            write_screen_overlay(
                recording, coded.frames, coded.mirroring, work.part(_OVERLAY_SHARE)
            )
        return result

    recordings = find_recordings(inputs, out, MEDIA_SUFFIXES)
    return run_batch(recordings, job, workers=workers, progress=progress)


def write_result(clip: Clip, coded: CodedClip, settings: ScreenSettings) -> ScreenResult:
    """Write one clip's tables and `run.json`."""
    recording, frames = clip.recording, coded.frames
    sureness = frames[["p_left", "p_right", "p_away"]].max(axis=1)
    looks = looks_from_frames(
        frames["time_ms"].to_numpy(),
        frames["look"],
        confidence=np.where(frames["look"] == "on", 1 - frames["p_away"], sureness),
        reason=frames["reason"],
    )
    recording.begin_writing()
    write_table(frames, recording.file("frames.csv"))
    write_table(looks, recording.file("looks.csv"))
    mirroring = coded.mirroring
    recording.write_run(
        "screen",
        identity=clip.seen.identity,
        models=face_models()
        | {path.stem: sha256_of(path) for path in (MATURITY_MODEL, TIME_MODEL)},
        settings=asdict(settings),
        warnings=clip.seen.warnings,
        sides={"whose": "participant", "mirrored": mirroring.state, "evidence": mirroring.evidence},
        calibration=asdict(coded.screen),
        quality=asdict(coded.quality),
    )
    return ScreenResult(recording, frames, looks, mirroring, coded.quality, clip.seen.warnings)

"""`lookwise screen`: from webcam videos to result files."""

from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from lookwise.batch import Batch, Progress, Work, run_batch
from lookwise.codes.files import sha256_of, write_table
from lookwise.codes.looks import looks_from_frames
from lookwise.codes.results import Inputs, Recording, find_recordings
from lookwise.codes.sides import Mirroring
from lookwise.formats.model import ReadOptions
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.screen.calibration import Layout
from lookwise.screen.label_files import match_labels, read_labels
from lookwise.screen.maturity import MATURITY_MODEL
from lookwise.screen.overlay import write_screen_overlay
from lookwise.screen.participant import FaceHint
from lookwise.screen.quality import Quality
from lookwise.screen.ranking import DOUBTS, confidences, error_chances, rank_stretches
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
    labels: Inputs | None = None,
    reading: ReadOptions | None = None,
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
    labels
        Coding files, or folders of them, matched to the inputs by stem. Their looks are kept as
        given, and the coder learns from them. `reading` says how to read them.
    overlay
        Also write a copy of each input with the results drawn on it.
    """
    settings = ScreenSettings(layout, mirrored, stills, face)

    def job(recording: Recording, work: Work) -> ScreenResult:
        seen = observe(recording, FaceObserver(stills), work.part(1 - _OVERLAY_SHARE * overlay))
        human = None
        if recording.name in label_files:
            human = read_labels(label_files[recording.name], seen, settings, reading)
        clip = Clip(recording, seen, labels=human)
        (coded,) = code_session([clip], settings)
        result = write_result(clip, coded, settings)
        if overlay:
            write_screen_overlay(
                recording, coded.frames, coded.mirroring, work.part(_OVERLAY_SHARE)
            )
        return result

    recordings = find_recordings(inputs, out, MEDIA_SUFFIXES)
    label_files = {} if labels is None else match_labels(labels, recordings, reading)
    return run_batch(recordings, job, workers=workers, progress=progress)


def write_result(clip: Clip, coded: CodedClip, settings: ScreenSettings) -> ScreenResult:
    """Write one clip's tables and `run.json`."""
    recording, frames = clip.recording, coded.frames
    time_ms = frames["time_ms"].to_numpy()
    looks = looks_from_frames(
        time_ms,
        frames["look"],
        confidence=confidences(frames),
        reason=frames["reason"],
        source=frames["source"],
    )
    recording.begin_writing()
    write_table(frames, recording.file("frames.csv"))
    write_table(looks, recording.file("looks.csv"))
    write_table(rank_stretches(time_ms, error_chances(frames)), recording.file(DOUBTS))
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
        human_frames=int((frames["source"] == "human").sum()),
    )
    return ScreenResult(recording, frames, looks, mirroring, coded.quality, clip.seen.warnings)

"""`lookwise screen`: from webcam videos to result files."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from lookwise.codes.arrays import Picture
from lookwise.codes.sides import Mirroring
from lookwise.formats.model import ReadOptions
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.parallel.batch import Batch, Progress, Work, run_batch
from lookwise.results.files import sha256_of
from lookwise.results.recordings import OVERLAY, Inputs, Recording, find_recordings
from lookwise.screen.calibration import Layout
from lookwise.screen.coder import LabModel
from lookwise.screen.frame_tables import looks_of
from lookwise.screen.human import HumanWork
from lookwise.screen.label_files import match_labels, read_labels
from lookwise.screen.learning.crop_network import CropNetwork, cut_crops, find_regions
from lookwise.screen.maturity import MATURITY_MODEL
from lookwise.screen.model_files import load_model
from lookwise.screen.overlay import write_screen_overlay
from lookwise.screen.participant import FaceHint
from lookwise.screen.quality import Quality
from lookwise.screen.ranking import DOUBTS, error_chances, rank_stretches
from lookwise.screen.stored import keep_given
from lookwise.screen.time_model import TIME_MODEL
from lookwise.screen.visit import (
    Clip,
    CodedClip,
    ScreenSettings,
    as_marked,
    code_visit,
    participant_rows,
)
from lookwise.vision.faces.observer import FaceObserver, face_models
from lookwise.vision.observations import observe

_FORGOTTEN = (
    "The run before this one was told that it is mirrored and this one was not, so left and right "
    "have swapped. Give --mirrored again, or mark it in review, which lasts."
)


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
    model: str | Path | None = None,
    overlay: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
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
    model
        A file that `train_screen` wrote. A network keeps labels, but does not learn from them.
    overlay
        Also write a copy of each input with the results drawn on it.
    workers, scheduler
        The number of local processes, or the address of a Dask scheduler whose workers see the
        same files. Neither changes the results.
    """
    settings = ScreenSettings(layout, mirrored, stills, face)
    file = None if model is None else load_model(model, settings)
    trained = LabModel() if file is None else file.model
    passes = 1 + overlay + isinstance(trained, CropNetwork)  # over the video

    def job(recording: Recording, work: Work) -> ScreenResult:
        with recording.lock(work.check):
            return code(recording, work.part(1 / passes))

    def code(recording: Recording, work: Work) -> ScreenResult:
        seen = observe(recording, FaceObserver(stills), work)
        human, hashes = None, {} if file is None else {"screen": file.sha256}
        if recording.name in label_files:
            human = read_labels(label_files[recording.name], seen, settings, reading)
        reviewed = HumanWork.read(recording, seen.identity["sha256"])
        clip = Clip(recording, seen, labels=human, human=reviewed)
        coded = code_clip(clip, as_marked(settings, [clip]), trained, work)
        keep_given(clip, coded.chances, model)
        result = write_result(clip, coded, settings, hashes)
        if overlay and not recording.drawing(OVERLAY):
            write_screen_overlay(recording, coded.frames, coded.mirroring, work)
        return result

    recordings = find_recordings(inputs, out, MEDIA_SUFFIXES)
    label_files = {} if labels is None else match_labels(labels, recordings, reading)
    return run_batch(recordings, job, workers=workers, scheduler=scheduler, progress=progress)


def code_clip(
    clip: Clip, settings: ScreenSettings, model: LabModel | CropNetwork, work: Work | None = None
) -> CodedClip:
    """Code one clip with a model of either kind. A network reads the video again."""
    if isinstance(model, LabModel):
        return code_visit([clip], settings, model)[0]
    (rows,), _ = participant_rows([clip], settings)
    regions, mirrored = find_regions(clip.seen, rows, model.region), bool(settings.mirrored)

    def crops() -> Iterator[Picture]:
        for crop in cut_crops(clip.recording.path, regions, model.region, model.size, mirrored):
            yield crop
            if work is not None:
                work.advance(1 / len(rows))

    return code_visit([replace(clip, chances=model.chances(crops(), mirrored))], settings)[0]


def write_result(
    clip: Clip,
    coded: CodedClip,
    settings: ScreenSettings,
    models: Mapping[str, str] | None = None,
) -> ScreenResult:
    """Write one clip's tables and `run.json`. `models` has the hash of any trained model."""
    recording, frames = clip.recording, coded.frames
    time_ms = frames["time_ms"].to_numpy()
    looks = looks_of(frames)
    doubts = rank_stretches(time_ms, error_chances(frames))
    mirroring = coded.mirroring
    notes = clip.human.notes(mirroring.mirrored, settings.mirrored, settings.layout)
    warnings = clip.seen.warnings + notes
    forgotten = [_FORGOTTEN] * (settings.mirrored is None and _was_mirrored(recording, mirroring))
    recording.write_run(
        "screen",
        {"frames.csv": frames, "looks.csv": looks, DOUBTS: doubts},
        identity=clip.seen.identity,
        models=face_models()
        | {path.stem: sha256_of(path) for path in (MATURITY_MODEL, TIME_MODEL)}
        | dict(models or {}),
        settings=asdict(settings),
        warnings=warnings,
        sides=mirroring.as_record(),
        calibration=asdict(coded.screen),
        quality=asdict(coded.quality),
        human_frames=int((frames["source"] == "human").sum()),
        human=clip.human.summary(frames, notes),
    )
    return ScreenResult(recording, frames, looks, mirroring, coded.quality, warnings + forgotten)


def _was_mirrored(recording: Recording, now: Mirroring) -> bool:
    return not now.mirrored and recording.earlier_run().get("settings", {}).get("mirrored") is True

"""A visit's tables, from its observations, settings and human work."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.doubts import DOUBTS, rank_stretches
from lookwise.codes.sides import Mirroring
from lookwise.errors import InputError
from lookwise.results.files import atomic, sha256_of
from lookwise.results.recordings import Recording
from lookwise.results.records import RUN_AGAIN, Run, Settings, SettingsUsed, Sides, Verdict
from lookwise.results.result import Result
from lookwise.screen.calibration_check import check_calibration
from lookwise.screen.coder import LabModel
from lookwise.screen.frame_tables import looks_of
from lookwise.screen.human import HumanWork, visit_work
from lookwise.screen.maturity import MATURITY_MODEL
from lookwise.screen.model_files import load_model
from lookwise.screen.options import ScreenOptions
from lookwise.screen.quality import Quality
from lookwise.screen.ranking import error_chances
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.time_model import TIME_MODEL
from lookwise.screen.visit import Clip, code_visit
from lookwise.vision.observations import Observations, read_observations

_CHANCES = "chances.npy"
"""Among the observations: what a trained network read in each frame."""
_OTHER_NETWORK = (
    "The model was fitted to another version's gaze network, so only its screen and its look "
    "lengths are used. Run `lookwise train screen` again to get the rest back."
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
    kept: list[str] = field(default_factory=list)
    """The options that were remembered from an earlier run."""
    participant: Literal["child", "adult"] | None = None
    """Whose face the chosen one seems to be."""


@dataclass(frozen=True)
class Watched:
    """A clip whose observations are stored, and the settings to code it with."""

    recording: Recording
    seen: Observations
    settings: Settings

    @property
    def options(self) -> ScreenOptions:
        return self.recording.result.options(ScreenOptions, self.settings)

    def clip(self) -> Clip:
        """Give all that the coder takes, with the human work as it now is."""
        result, options = self.recording.result, self.options
        calibration = options.settings.calibration
        first_frame_ms = self.seen.identity["first_frame_offset_ms"]
        has_chances = options.model is not None and is_from_network(result)
        return Clip(
            self.recording,
            self.seen,
            known=options.known,
            targets=calibration.from_frame_at(first_frame_ms) if calibration else (),
            labels=None if options.labels is None else options.labels.table(),
            chances=np.load(result.observations / _CHANCES) if has_chances else None,
            human=HumanWork(result.journal(self.settings)),
            age_years=options.age_years,
        )


def code_again(result: Result) -> None:
    """Write the tables of a stored result, and of the other clips of its visit."""
    write_visit(list(map(stored_clip, result.visit())))


def stored_clip(result: Result) -> Watched:
    settings, seen = result.settings(), read_observations(result.observations)
    if seen.identity["sha256"] != settings.input.sha256:
        raise InputError(result.observations, "they are of another video", RUN_AGAIN)
    recording = Recording(result.locate(settings.input.path), result.name, result.out)
    return Watched(recording, seen, settings)


def write_visit(visit: Sequence[Watched]) -> list[ScreenResult]:
    """Code the clips of one visit together, and write the tables and records of each."""
    human = [one.recording.result.human_hashes() for one in visit]
    clips, options = [one.clip() for one in visit], visit[0].options
    works = visit_work([clip.human.journal for clip in clips])
    clips = [replace(clip, human=work) for clip, work in zip(clips, works, strict=True)]
    models, lab_model = {path.stem: sha256_of(path) for path in (MATURITY_MODEL, TIME_MODEL)}, None
    if options.model is not None:
        models["screen"] = options.model.sha256
        if clips[0].chances is None:
            lab_model = _lab_model(visit[0])
    codes = code_visit(clips, options.settings, lab_model)
    check = check_calibration(clips, options.settings, codes[0].mirroring, lab_model)
    results = []
    for one, clip, coded, own_human in zip(visit, clips, codes, human, strict=True):
        frames, mirroring, used = coded.frames, coded.mirroring, one.options.settings
        looks = looks_of(frames)
        doubts = rank_stretches(frames["time_ms"].to_numpy(), error_chances(frames))
        notes = clip.human.notes(mirroring.mirrored, used.mirrored, used.layout)
        run = Run(
            command="screen",
            input=one.settings.input,
            models=clip.seen.models | models,
            settings=_settings_used(used),
            targets=used.targets,
            sides=Sides.of(mirroring),
            participant=coded.looks_like,
            calibration=asdict(coded.screen),
            calibration_check=check,
            quality=Verdict(**asdict(coded.quality)),
            human_files=own_human,
            human_frames=int((frames["source"] == "human").sum()),
            human=clip.human.summary(frames, notes),
            warnings=clip.seen.warnings + _model_warnings(lab_model, clip.seen) + notes,
        )
        tables = {"frames.csv": frames, "looks.csv": looks, DOUBTS: doubts}
        settings = one.settings.but(options=one.options.model_dump(mode="json"))
        one.recording.result.publish(run, tables, settings, human)
        warnings = [*one.recording.notes, *run.warnings]
        results.append(
            ScreenResult(
                one.recording,
                frames,
                looks,
                mirroring,
                coded.quality,
                warnings,
                participant=coded.looks_like,
            )
        )
    return results


def _settings_used(settings: ScreenSettings) -> SettingsUsed:
    layout = "areas" if settings.areas else settings.layout
    calibration = settings.calibration and settings.calibration.name
    return SettingsUsed.model_validate(
        asdict(settings) | {"layout": layout, "calibration": calibration}
    )


def _lab_model(clip: Watched) -> LabModel:
    result, copy = clip.recording.result, clip.options.model
    assert copy is not None
    if not isinstance(model := load_model(result.model_file(copy)).model, LabModel):
        raise FileNotFoundError(2, "no such file", str(result.observations / _CHANCES))
    return model


def _model_warnings(model: LabModel | None, seen: Observations) -> list[str]:
    if (
        model is None
        or model.for_readings_of(seen.models.get("gaze")).correction is model.correction
    ):
        return []
    return [_OTHER_NETWORK]


def is_from_network(result: Result) -> bool:
    return (result.observations / _CHANCES).is_file()


def keep_chances(result: Result, chances: Floats | None) -> None:
    """Store a network's probabilities, so that an edit needs no video. None removes them."""
    if chances is None:
        return (result.observations / _CHANCES).unlink(missing_ok=True)
    with atomic(result.observations / _CHANCES) as scratch, scratch.open("wb") as stream:
        np.save(stream, chances)

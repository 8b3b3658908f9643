"""The record of a response's trials, from which its rows are made again without the download."""

import math
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from lookwise.formats.lookit_names import VideoName
from lookwise.lookit.plan import Plan, Skip
from lookwise.lookit.responses import Frame
from lookwise.lookit.spans import Span
from lookwise.measures.listening import MEASURED_LAG
from lookwise.results import upgrade
from lookwise.results.files import write_json
from lookwise.results.records import CalibrationCheck, Count, Number, Record
from lookwise.results.studies import RESPONSE

LOOKIT_AGAIN = "Run lookwise lookit again, which keeps the edits"

Plain = dict[str, str | bool | int | float | None]


def _video_stem(stem: str) -> str:
    if VideoName.parse(stem) is None:
        raise ValueError("it is not named as Lookit names videos")
    return stem


Stem = Annotated[str, AfterValidator(_video_stem)]


class _Times(Record):
    """The fields of a `Span`, other than its frame and video."""

    trial: str
    onset_ms: Number
    offset_ms: Number | None
    ended_by: str
    flags: tuple[str, ...]
    place: str
    audio_ms: Number | None
    longest_ms: Number | None


class _Columns(Record):
    """Those of a trial's columns that are computed with."""

    trial_number: int
    word_onset_ms: Number | None = None
    exclude_reason: str = ""


class PlacedTrials(CalibrationCheck):
    """It holds no field that `trials.csv` may not. Only 0.2.0 kept the calibration check here."""

    order: Count
    """The response's place in the tables."""
    about: Plain
    runner: str
    trials: list[tuple[Stem, _Times, Plain]]
    videos: list[Stem]
    """Those that were coded."""
    mirrored: bool | None = None
    """As the user stated it, which counts where no video was coded."""
    skipped: list[Skip] = []
    lags: dict[str, Number] | None = None
    """By trial: the lag in ms of each sound that was found. None if none was looked for."""

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        for _, _, columns in self.trials:
            _Columns.model_validate(columns, strict=True)
        return self

    @classmethod
    def of(cls, plan: Plan, **fields: Any) -> Self:
        trials = [
            (span.video.stem, _Times(**vars(span)), {k: _plain(v) for k, v in columns.items()})
            for span, columns in plan.trials
        ]
        return cls(about=plan.response.about, runner=plan.runner, trials=trials, **fields)

    @staticmethod
    def file_in(folder: Path) -> Path:
        old = folder / upgrade.RESPONSE
        return old if old.is_file() and not (folder / RESPONSE).is_file() else folder / RESPONSE

    def write(self, folder: Path) -> None:
        write_json(self.as_json(), folder / RESPONSE)
        (folder / upgrade.RESPONSE).unlink(missing_ok=True)

    def spans(self) -> list[tuple[Span, dict[str, Any]]]:
        """Give each trial with its descriptive columns, in which an empty number is NaN."""
        spans = [
            (
                Span(frame=Frame(times.trial), video=video_named(stem), **dict(times)),
                {name: math.nan if value is None else value for name, value in columns.items()},
            )
            for stem, times, columns in self.trials
        ]
        return spans if self.lags is None else [_with_lag(*trial, self.lags) for trial in spans]


def _with_lag(
    span: Span, columns: dict[str, Any], lags: dict[str, float]
) -> tuple[Span, dict[str, Any]]:
    """A trial whose sound was not found takes the median lag of its response's others."""
    if span.trial not in lags:
        span = replace(span, flags=(*span.flags, "lag_estimated" if lags else "lag_not_measured"))
    return span, columns | {MEASURED_LAG: lags.get(span.trial, median(lags.values() or [math.nan]))}


def video_named(stem: str) -> VideoName:
    video = VideoName.parse(stem)
    assert video is not None
    return video


def _plain(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value

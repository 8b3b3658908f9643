"""The calls that the page can start, each with the command that does the same."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from lookwise.analysis.folders import write_report
from lookwise.analysis.measure import measure
from lookwise.errors import InputError, UsageError
from lookwise.formats.model import ReadOptions
from lookwise.measures.settings import MeasureSettings, Window
from lookwise.parallel.batch import Progress
from lookwise.results.records import Number
from lookwise.results.studies import MeasureRecord, measure_study, study_in
from lookwise.review.requests import Request

MEASURES = "measures"
_FOUND_TRIALS = "found-trials.csv"
_CODING = ("layout", "camera", "participant", "areas")
_PAIRS = ("window_ms", "reaction_window_ms")
_REPEATED = ("look_away_ms", "named_window", "export")

Outcome = tuple[Sequence[InputError], Sequence[str]]
"""What failed, and warnings."""
File = Annotated[str, Field(pattern=r"^[^\x00]+$")]


class Plan(Request):
    """What the user has said of a study. An option that is None is not given."""

    kind: Literal["screen", "lookit", "room"]
    source: File
    out: File
    layout: Literal["sides", "single", "three"] | None = None
    camera: Literal["top", "bottom", "left", "right", "between"] | None = None
    participant: Literal["child", "adult"] | None = None
    crop: tuple[int, int, int, int] | None = None
    sounds: File | None = None
    areas: File | None = None
    calibration: File | None = None
    mirrored: bool | None = None
    face: tuple[Number, Number] | None = None
    trials: File | None = None
    design: File | None = None
    regions: File | None = None
    fps: Number | None = None
    visits: Literal[True] | None = None
    join: Literal[True] | None = None

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Step:
    title: str
    words: Sequence[str | Path]
    run: Callable[[Progress], Outcome]

    @property
    def command(self) -> str:
        return " ".join(quoted(str(word)) for word in ("lookwise", *self.words))


def quoted(word: str, *, windows: bool = os.name == "nt") -> str:
    """Give a word as a shell takes it for text: a POSIX shell, or on Windows PowerShell.

    >>> print(quoted("Ann's $HOME", windows=True))
    'Ann''s $HOME'
    """
    if not windows:
        return shlex.quote(word)
    if re.fullmatch(r"[\w\\/:.-]+", word, re.ASCII):
        return word
    return "'{}'".format(re.sub("['‘’‚‛]", r"\g<0>\g<0>", word))  # it takes all these for quotes


def typed(options: Mapping[str, Any]) -> list[str]:
    """Give the words of a function's options, as its command takes them.

    >>> typed({"mirrored": False, "face": (3.0, 4.5), "window_ms": (0, 900)})
    ['--not-mirrored', '--face', '3,4.5', '--window-ms', '0', '900']
    """
    words = []
    for name, value in options.items():
        flag, parts = name.replace("_", "-"), value if isinstance(value, tuple | list) else [value]
        texts = list(map(_text, parts))
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--not-{flag}")
        elif name in _REPEATED:
            words += [word for text in texts for word in (f"--{flag}", text)]
        else:
            words += [f"--{flag}", *(texts if name in _PAIRS else [",".join(texts)])]
    return words


def _text(value: object) -> str:
    if isinstance(value, Window):
        parts = (
            _text(part) for part in (value.start_ms, value.end_ms, value.zero) if part is not None
        )
        return f"{value.name}={','.join(parts)}"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def changed_settings(settings: MeasureSettings) -> dict[str, Any]:
    usual = MeasureSettings().as_options()
    return {name: value for name, value in settings.as_options().items() if value != usual[name]}


def steps_of(plan: Plan) -> list[Step]:
    source, out = Path(plan.source), Path(plan.out)
    if not (source.is_absolute() and out.is_absolute()):
        raise UsageError("Give the whole path of each folder, or pick it from the list.")
    if plan.kind == "lookit":
        return [_lookit(plan, source, out)]
    if plan.kind == "room":
        return [_room(plan, source, out), report_step(out)]
    steps, trials = [_screen(plan, source, out)], Path(plan.trials) if plan.trials else None
    if plan.sounds and trials:
        raise UsageError("Give the stimuli's sounds or a table of trials, and not both.")
    if plan.sounds:
        steps.append(_finding_trials(source, trials := out / _FOUND_TRIALS, Path(plan.sounds)))
    return [*steps, measure_step(out, trials, {}), report_step(out)]


def _finding_trials(source: Path, table: Path, sounds: Path) -> Step:
    def run(progress: Progress) -> Outcome:
        from lookwise.analysis.trials import find_trials

        found = find_trials(source, table, sounds=sounds, progress=progress)
        return found.failures, found.warnings

    return Step("Finding the trials", ["trials", source, "-o", table, "--sounds", sounds], run)


def _screen(plan: Plan, source: Path, out: Path) -> Step:
    options = plan.given(*_CODING, "mirrored", "face", "crop", "calibration", "visits")

    def run(progress: Progress) -> Outcome:
        from lookwise.screen.participant import FaceHint
        from lookwise.screen.run import code_screen

        given: dict[str, Any] = options | {"face": FaceHint(*plan.face) if plan.face else None}
        batch = code_screen(source, out, progress=progress, **given)
        return batch.failures, _warnings(batch.results)

    return Step("Coding the videos", ["screen", source, "-o", out, *typed(options)], run)


def _lookit(plan: Plan, source: Path, out: Path) -> Step:
    options = plan.given(*_CODING, "design", "sounds")

    def run(progress: Progress) -> Outcome:
        from lookwise.lookit.run import code_lookit

        result = code_lookit(source, out, progress=progress, **options)
        return result.failures, [*result.warnings, *_kept(result.kept)]

    return Step("Coding the study", ["lookit", source, "-o", out, *typed(options)], run)


def _room(plan: Plan, source: Path, out: Path) -> Step:
    options = plan.given("regions", "fps", "join")

    def run(progress: Progress) -> Outcome:
        from lookwise.room.run import code_room

        batch = code_room(source, out, progress=progress, **options)
        return batch.failures, _warnings(batch.results)

    return Step("Coding the rooms", ["room", source, "-o", out, *typed(options)], run)


def _warnings(results: Sequence[Any]) -> list[str]:
    own = [f"{one.recording.name}: {warning}" for one in results for warning in one.warnings]
    return own + _kept([option for one in results for option in one.kept])


def _kept(options: Sequence[str]) -> list[str]:
    return [f"Kept from the last run: {' '.join(dict.fromkeys(options))}"] if options else []


def measure_step(
    folder: Path, trials: Path | None, changes: Mapping[str, Any], codes: Sequence[Path] = ()
) -> Step:
    """Measure a folder's results as they last were, but for other `trials` and settings.

    If they never were, `codes` or else all of them are.
    """
    study = study_in(folder) or measure_study(folder / MEASURES)
    record = study.record() if study.exists() else MeasureRecord()
    out, settings = study.folder, replace(record.settings, **changes)
    inputs = [(out / path).resolve() for path in getattr(record, "inputs", [])]
    inputs = inputs or list(codes) or [folder]
    if trials is None and (earlier := getattr(record, "trials", None)):
        trials = (out / earlier).resolve()
    options = {"trials": trials} if trials else {}
    words = typed(options | {"export": record.exports} | changed_settings(settings))

    def run(progress: Progress) -> Outcome:
        reading = ReadOptions.from_stored(getattr(record, "reading", {}), out)
        given: dict[str, Any] = {"settings": settings, "exports": record.exports, **options}
        result = measure(inputs, out, reading, progress=progress, **given)
        return result.failures, result.warnings

    return Step("Measuring the trials", ["measure", *inputs, "-o", out, *words], run)


def report_step(folder: Path) -> Step:
    def run(_: Progress) -> Outcome:
        write_report(folder)
        return [], []

    return Step("Writing the report", ["report", folder], run)

"""`measure`: trial tables from our codes or anyone's."""

import shutil
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from lookwise.catching_up import catch_up
from lookwise.codes.portable import scratch_folder
from lookwise.codes.timeline import SCREEN_LOOKS, SIDES
from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import MEASURE_RUN, MEASURE_TABLES, CodesFile, find_codes
from lookwise.formats.model import Codes, ReadOptions, grouped
from lookwise.formats.read import read_codes
from lookwise.formats.tables import listed
from lookwise.formats.trials import TrialSource, placed
from lookwise.measures import exports as shapes
from lookwise.measures.listening import (
    TooManySamplesError,
    check_samples,
    sample_trials,
    time_course,
)
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.summary import summarise_trials
from lookwise.measures.trials import (
    EXCLUDE_REASON,
    EXCLUDED_IN_REVIEW,
    NoSidesError,
    has_sides,
    measure_targets,
    measure_trials,
    whole_recording,
)
from lookwise.parallel.batch import Progress
from lookwise.results.files import write_json, write_table
from lookwise.results.recordings import Inputs
from lookwise.results.records import read_record
from lookwise.version import __version__

EXPORTS = ("eyetrackingr", "peekbank")
_PLOT = "timecourse.png"


@dataclass(frozen=True)
class Measures:
    """The tables that `measure` writes, in the participant's sides."""

    trials: pd.DataFrame
    recordings: pd.DataFrame
    timecourse: pd.DataFrame
    """Empty unless trials have a target side."""
    targets: pd.DataFrame
    """Empty unless looks have targets of their own, as a room's do."""
    files: list[Path]
    warnings: list[str]
    failures: list[InputError]


@dataclass
class Output:
    """Gathers the tables. The long exports go straight to disk, a recording at a time."""

    folder: Path
    tables: dict[str, list[pd.DataFrame]] = field(default_factory=dict)
    rows: Counter[str] = field(default_factory=Counter)

    def add(self, file: str, recording: str, table: pd.DataFrame) -> None:
        table = table.drop(columns="recording", errors="ignore")
        table.insert(0, "recording", recording)
        self.tables.setdefault(file, []).append(table)
        self.rows[file] += len(table)

    def stream(self, file: str, table: pd.DataFrame) -> None:
        part, whole = self.folder / "part", self.folder / file
        write_table(table, part)
        with part.open("rb") as source, whole.open("ab") as sink:
            if sink.tell():
                source.readline()
            shutil.copyfileobj(source, sink)
        self.rows[file] += len(table)

    def table(self, file: str) -> pd.DataFrame:
        return pd.concat(self.tables.get(file, [pd.DataFrame()]), ignore_index=True)


def measure(
    codes: Inputs,
    out: str | Path | None = None,
    options: ReadOptions | None = None,
    *,
    trials: str | Path | None = None,
    settings: MeasureSettings | None = None,
    exports: Collection[str] = (),
    progress: Progress | None = None,
) -> Measures:
    """Measure coding files of any format, and write the tables into `out` if it is given.

    `trials` is a table, a coding file or a folder of them. Without it, each file's own trials
    are used, or else the whole recording. `exports` may name `eyetrackingr` and `peekbank`.
    A recording that fails is listed in the result, and the others are done.
    """
    options, settings = options or ReadOptions(), settings or MeasureSettings()
    exports = checked_exports(exports, out)
    place = None if trials is None else Path(trials).resolve()
    files = [file for file in find_codes(codes, options.format) if file.path.resolve() != place]
    files = files or find_codes(codes, options.format)
    if out is not None:
        _protect(Path(out), [file.path for file in files] + ([place] if place else []))
    source = TrialSource(Path(trials), [file.name for file in files], options) if trials else None
    warnings, notes, failures = [], [], []
    if source and source.unused:
        warnings.append(
            f"{trials} has trials for recordings with no codes: {listed(source.unused)}."
        )
    with TemporaryDirectory() if out is None else scratch_folder(Path(out), "measure") as scratch:
        output = Output(Path(scratch))
        for done, file in enumerate(files):
            if progress:
                progress(file.name, done / len(files))
            try:
                said = _measure_file(file, options, source, settings, exports, output)
                notes += [(file.path, note) for note in said]
            except InputError as error:
                failures.append(error)
        warnings += grouped(notes)
        tables = (
            output.table(f"{name}.csv")
            for name in ("trials", "recordings", "timecourse", "targets")
        )
        result = Measures(
            next(tables), next(tables), next(tables), next(tables), [], warnings, failures
        )
        if out is None or result.trials.empty:
            return result
        run = {"settings": asdict(settings), "trials": str(place) if place else None}
        return replace(result, files=_publish(result, output, Path(out), run))


def checked_exports(exports: Collection[str], out: str | Path | None) -> set[str]:
    names = {name.lower() for name in exports}
    if not names <= set(EXPORTS) or (names and out is None):
        raise UsageError(f"The exports are {' and '.join(EXPORTS)}, and need an output folder.")
    return names


def _measure_file(
    file: CodesFile,
    options: ReadOptions,
    source: TrialSource | None,
    settings: MeasureSettings,
    exports: Collection[str],
    output: Output,
) -> list[str]:
    catch_up(file.path)
    codes = read_codes(file.path, options)
    trials = source.trials_for(file.name, codes) if source else codes.trials
    codes = placed(codes, trials) if source else codes
    trials = whole_recording(codes.looks) if trials.empty else trials
    trials = _with_exclusion(trials, bool(codes.recording.excluded))
    sides = codes.recording.layout != "single" and has_sides(codes.looks)
    try:
        measured = measure_trials(codes.looks, trials, settings, sides=sides)
        if "peekbank" in exports and not sides:
            raise NoSidesError("The export for Peekbank")
    except NoSidesError as error:
        raise InputError(file.path, str(error), "Leave it out, or use codes with sides") from error
    if "peekbank" in exports and (_aimed(measured).empty or "person" in measured):
        cause = "the export for Peekbank needs one person, and trials with a target_side"
        raise InputError(file.path, cause, "Give them in --trials")

    try:
        add_samples(output, file.name, codes.looks, measured, settings, exports)
    except TooManySamplesError as error:
        remedy = "Check the trials' times, or give a lower --rate-hz"
        raise InputError(file.path, str(error), remedy) from error
    output.add("trials.csv", file.name, measured)
    output.add("recordings.csv", file.name, _summary(codes, measured, settings))
    if not set(codes.looks["target"].unique()) <= set(SCREEN_LOOKS):
        output.add("targets.csv", file.name, measure_targets(codes.looks, trials))
    return [
        *codes.warnings,
        *["Its looks have no sides, so side measures are empty."] * (not sides),
    ]


def _with_exclusion(trials: pd.DataFrame, excluded: bool) -> pd.DataFrame:
    """The trials may be an earlier `measure`'s, and so hold an exclusion that was since undone."""
    if not excluded and EXCLUDE_REASON not in trials:
        return trials
    stated = trials.get(EXCLUDE_REASON, pd.Series("", trials.index)).fillna("")
    reasons = stated.str.replace(EXCLUDED_IN_REVIEW, "") + f" {EXCLUDED_IN_REVIEW}" * excluded
    return trials.assign(**{EXCLUDE_REASON: reasons.str.strip()})


def add_samples(
    output: Output,
    name: str,
    looks: pd.DataFrame,
    measured: pd.DataFrame,
    settings: MeasureSettings,
    exports: Collection[str],
) -> None:
    """Add one recording's time course and exports. `measured` is from `measure_trials`."""
    aimed = _aimed(measured)
    kept = aimed[~aimed["exclude"]]
    if "eyetrackingr" in exports:  # before anything of this recording is written
        check_samples(measured, settings.rate_hz)
    if "peekbank" in exports:
        check_samples(aimed, shapes.PEEKBANK_RATE_HZ)
    if len(kept):
        output.add("timecourse.csv", name, _course(looks, kept, settings))
    if "eyetrackingr" in exports:
        samples = sample_trials(looks, measured.drop_duplicates("trial"), settings)
        output.stream("eyetrackingr.csv", shapes.for_eyetrackingr(name, samples, measured))
    if "peekbank" in exports and len(aimed):
        _add_peekbank(name, looks, aimed, settings, output)


def _aimed(measured: pd.DataFrame) -> pd.DataFrame:
    return measured[measured.get("target_side", pd.Series("", measured.index)).isin(SIDES)]


def _summary(codes: Codes, measured: pd.DataFrame, settings: MeasureSettings) -> pd.DataFrame:
    if "person" in measured:
        people = measured.groupby("person", sort=False)
        rows = [{"person": who} | summarise_trials(own, settings) for who, own in people]
    else:
        rows = [summarise_trials(measured, settings)]
    about = {"sides": "participant", "mirrored": codes.recording.mirroring.state}
    return pd.DataFrame([row | about | {"read_as": codes.reading} for row in rows]).round(4)


def _course(looks: pd.DataFrame, kept: pd.DataFrame, settings: MeasureSettings) -> pd.DataFrame:
    keys = ["person"] * ("person" in kept) + ["trial"]
    groups = ["condition"] * ("condition" in kept)
    samples = sample_trials(looks, kept.drop_duplicates("trial"), settings)
    if groups or "person" in kept:
        samples = samples.merge(kept[keys + groups], on=keys)
    return time_course(samples, keys[:-1] + groups).assign(stimulus_lag_ms=settings.stimulus_lag_ms)


def _add_peekbank(
    name: str, looks: pd.DataFrame, aimed: pd.DataFrame, settings: MeasureSettings, output: Output
) -> None:
    administration = len(output.tables.get("peekbank_trials.csv", []))
    first = output.rows["peekbank_trials.csv"]
    trials = aimed.assign(
        administration_id=administration, trial_id=range(first, first + len(aimed))
    )
    samples = sample_trials(looks, aimed, replace(settings, rate_hz=shapes.PEEKBANK_RATE_HZ))
    row_id = output.rows["aoi_timepoints.csv"]
    output.stream(
        "aoi_timepoints.csv", shapes.for_peekbank(samples, trials, administration, row_id)
    )
    kept = ["trial", "administration_id", "trial_id", "target_side", "word_onset_ms"]
    key = trials.reindex(columns=[*kept, "stimulus_lag_ms", "condition", "exclude", "flags"])
    names = {"word_onset_ms": "point_of_disambiguation", "exclude": "excluded"}
    output.add("peekbank_trials.csv", name, key.rename(columns=names))


def _earlier_files(out: Path) -> set[str]:
    try:
        return set(read_record(out / MEASURE_RUN, {"files": [str]})["files"])
    except (OSError, InputError):
        return set()


def _protect(out: Path, inputs: list[Path]) -> None:
    """A lab's own table of trials is often named as ours is."""
    ours, read = _earlier_files(out), {path.resolve() for path in inputs}
    for path in (out / name for name in MEASURE_TABLES):
        if path.exists() and (path.name not in ours or path.resolve() in read):
            what = "an input" if path.resolve() in read else "not from an earlier measure"
            raise UsageError(f"{path} is {what}, and would be replaced. Give -o another folder.")


def _publish(result: Measures, output: Output, out: Path, run: dict[str, Any]) -> list[Path]:
    for file in output.tables:
        write_table(output.table(file), output.folder / file)
    if len(result.timecourse):
        from lookwise.report.plots import save_figure, time_course_figure

        save_figure(time_course_figure(result.timecourse), output.folder / _PLOT)
    names = [name for name in (*MEASURE_TABLES, _PLOT) if (output.folder / name).exists()]
    for stale in _earlier_files(out) & {*MEASURE_TABLES, _PLOT} - set(names):
        (out / stale).unlink(missing_ok=True)
    about = {"lookwise_version": __version__, "command": "measure", "sides": "participant"}
    notes = {"warnings": result.warnings, "failures": list(map(str, result.failures))}
    write_json(about | run | notes | {"files": names}, out / MEASURE_RUN)
    return [(output.folder / name).replace(out / name) for name in names]

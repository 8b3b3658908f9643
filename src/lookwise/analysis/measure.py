"""`measure`: trial tables from our codes or anyone's."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.analysis.reading import read_codes
from lookwise.codes.names import readable
from lookwise.codes.timeline import SCREEN_LOOKS
from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import CodesFile, find_codes, unread_in
from lookwise.formats.lookit_names import VideoName
from lookwise.formats.model import Codes, ReadOptions, grouped
from lookwise.formats.recording import stem_of
from lookwise.formats.tables import listed, read_table
from lookwise.formats.trials import TrialSource, placed
from lookwise.measures.children import CHILD_COLUMNS
from lookwise.measures.listening import TooManySamplesError
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.summary import summarise_trials
from lookwise.measures.trials import (
    EXCLUDE_REASON,
    EXCLUDED_IN_REVIEW,
    REVIEW_REASON,
    NoSidesError,
    NoSuchAreaError,
    has_sides,
    measure_targets,
    measure_trials,
    whole_recording,
)
from lookwise.parallel.batch import Progress
from lookwise.results.edits import TrialMark
from lookwise.results.files import on_disk, relative_path
from lookwise.results.marked_trials import with_marked_trials
from lookwise.results.recordings import Inputs, as_paths
from lookwise.results.result import Result
from lookwise.results.studies import (
    MEASURE_TABLES,
    PLOT,
    MeasureRecord,
    Study,
    find_results,
    lookit_study,
    measure_study,
)
from lookwise.results.study_tables import (
    StudyTables,
    checked_exports,
    eyes_of,
    of_recording,
    with_target_side,
)
from lookwise.update import update_table

SAME_VIDEO = "same_video_as_another"
_TABLES = ("trials", "recordings", "timecourse", "targets", "children")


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
    children: pd.DataFrame
    """A row for each child and condition."""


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
    exports, paths = checked_exports(exports, out), as_paths(codes)
    trials = Path(trials) if trials else None
    files, failures = _current_files(paths, trials, options)
    study = None if out is None else measure_study(Path(out))
    if study is not None:
        _protect(study, [*(file.path for file in files), *filter(None, [trials])])
    names = [file.name for file in files]
    source = TrialSource(trials, names, options) if trials else None
    warnings, notes, copies = unread_in(paths, files, [trials]), [], _copies(files)
    if source and source.unused:
        warnings.append(
            f"{trials} has trials for recordings with no codes: {listed(source.unused)}."
        )
    with ExitStack() as stack:
        draft = stack.enter_context(study.writing(_sources(files, trials))) if study else None
        output, parts = StudyTables(settings, exports), defaultdict(list)
        for done, file in enumerate(files):
            if progress:
                progress(file.name, done / len(files))
            try:
                read = read_codes(file.path, options)
                own, said = _measure_file(file.name, read, copies, source, output)
                for name, table in own.items():
                    parts[name].append(of_recording(file.name, table))
                notes += [(file.path, note) for note in said]
            except InputError as error:
                failures.append(error)
        warnings += grouped(notes)
        tables = {name: pd.concat(rows, ignore_index=True) for name, rows in parts.items()}
        tables |= output.tables(tables.get("trials.csv", pd.DataFrame()))
        given = {name: tables.get(f"{name}.csv", pd.DataFrame()) for name in _TABLES}
        result = Measures(**given, files=[], warnings=warnings, failures=failures)
        if draft is None or result.trials.empty:
            return result
        folder = draft.study.folder
        output.write(tables, draft.folder, folder.resolve().name)
        _draw_time_course(result.timecourse, draft.folder / PLOT)
        record = MeasureRecord(
            inputs=[relative_path(path, folder) for path in paths],
            trials=relative_path(trials, folder) if trials else None,
            reading=options.stored_in(folder),
            settings=settings,
            exports=exports,
            warnings=[_without_folders(text, [*paths, trials]) for text in warnings],
            failures=[readable(f"{error.path.name}: {error.cause}") for error in failures],
        )
        return replace(result, files=draft.publish(record, _earlier_files(draft.study)))


def measure_again(study: Study[MeasureRecord]) -> None:
    """Repeat a `measure` as it was called, if its codes or trials have changed since."""
    record, folder = study.record(), study.folder
    paths = [on_disk(folder / path) for path in record.inputs] or _results_measured(folder)
    trials = on_disk(folder / record.trials) if record.trials else None
    if not paths or not all(path.exists() for path in paths):
        return  # the tables were passed on without their codes
    options = ReadOptions.from_stored(record.reading, folder)
    if study.is_stale(_sources(_current_files(paths, trials, options)[0], trials)):
        given: dict[str, Any] = {"settings": record.settings, "exports": record.exports}
        if (again := measure(paths, folder, options, trials=trials, **given)).trials.empty:
            raise again.failures[0]


def _results_measured(folder: Path) -> list[Path]:
    """0.2.0 did not record its inputs. Find them where they are results beside it, or above."""
    names = set(read_table(folder / "recordings.csv", [["recording"]]).text("recording"))
    for place in (folder, folder.resolve().parent):
        looks = {result.name: result.file("looks.csv") for result in find_results(place)}
        if names <= looks.keys():
            return [place] if names == looks.keys() else [looks[name] for name in sorted(names)]
    return []


def _current_files(
    paths: Sequence[Path], trials: Path | None, options: ReadOptions
) -> tuple[list[CodesFile], list[InputError]]:
    """Find the coding files, with our own up to date, and list those that cannot be."""
    found = find_codes(paths, options.format)
    others = [file for file in found if trials is None or file.path.resolve() != trials.resolve()]
    files, failures = [], []
    for file in others or found:
        try:
            update_table(file.path)
            files.append(file)
        except InputError as error:
            failures.append(error)
    return files, failures


def _sources(files: Sequence[CodesFile], trials: Path | None) -> list[Path]:
    sources = [file.path for file in files]
    sources += [result.run_file for result in filter(None, map(Result.with_table, sources))]
    if trials is not None:
        sources += sorted(trials.rglob("*")) if trials.is_dir() else [trials]
    return sources


def _copies(files: Sequence[CodesFile]) -> dict[str, str]:
    """Map each result of a video that has another result to the one that counts.

    That is the one with most human work, and then the one with the shortest name.
    """
    alike = defaultdict(list)
    for file in files:
        with suppress(InputError):  # it fails when it is read
            result = Result.with_table(file.path)
            if result and (run := result.run()).command in ("screen", "room") and run.input.hashes:
                work = run.human.revision + len(run.human_files)
                if not lookit_study(
                    result.folder.parent
                ).exists():  # Lookit says whose each clip is
                    alike[run.command, run.input.hashes].append((-work, len(file.name), file.name))
    return {name: min(group)[2] for group in alike.values() for *_, name in sorted(group)[1:]}


def _without_folders(text: str, paths: Sequence[Path | None]) -> str:
    """A record may be shared, and should not tell where things lie on this machine."""
    for path in filter(None, paths):
        text = text.replace(str(path), path.name)
    return readable(text)


def _measure_file(
    name: str,
    codes: Codes,
    copies: Mapping[str, str],
    source: TrialSource | None,
    output: StudyTables,
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Give one recording's rows by file, and what to tell of it."""
    settings, exports = output.settings, output.exports
    trials = _trials_of(name, codes, source)
    codes = placed(codes, trials) if source else codes
    trials = whole_recording(codes.looks) if trials.empty else trials
    excluded = {EXCLUDED_IN_REVIEW: bool(codes.recording.excluded), SAME_VIDEO: name in copies}
    trials = _with_exclusions(trials, excluded).drop(columns=REVIEW_REASON, errors="ignore")
    if codes.recording.excluded:
        trials = trials.assign(**{REVIEW_REASON: codes.recording.excluded})
    if (visit := _visit_of(name, codes)) and trials.columns.intersection(list(CHILD_COLUMNS)).empty:
        trials = trials.assign(child=visit)  # one visit's clips belong together
    possible = codes.recording.targets
    sides = codes.recording.layout != "single" and has_sides(codes.looks, possible)
    eyes = eyes_of(Result.with_table(codes.path), trials)
    try:
        measured = measure_trials(
            codes.looks, trials, settings, sides=sides, possible=possible, eyes=eyes
        )
        if "peekbank" in exports and not sides:
            raise NoSidesError("The export for Peekbank")
    except NoSidesError as error:
        raise InputError(codes.path, str(error), "Leave it out, or use codes with sides") from error
    except NoSuchAreaError as error:
        raise InputError(codes.path, str(error), "Name the areas as --areas does") from error
    if "peekbank" in exports and (with_target_side(measured).empty or "person" in measured):
        cause = "the export for Peekbank needs one person, and trials with a target_side"
        raise InputError(codes.path, cause, "Give them in --trials")

    try:
        output.add(name, codes.looks, measured)
    except TooManySamplesError as error:
        remedy = "Check the trials' times, or give a lower --rate-hz"
        raise InputError(codes.path, str(error), remedy) from error
    tables = {"trials.csv": measured, "recordings.csv": _summary(codes, measured, settings)}
    if not set(codes.looks["target"].unique()) <= set(SCREEN_LOOKS):
        tables["targets.csv"] = measure_targets(codes.looks, trials)
    notes = list(codes.warnings)
    if not sides and codes.recording.layout != "areas":
        notes.append("Its looks have no sides, so side measures are empty.")
    if name in copies:
        notes.append(f"It is of the same video as {copies[name]}, so its trials are excluded.")
    return tables, notes


def _visit_of(name: str, codes: Codes) -> str | None:
    """Name the visit that a recording is a clip of: by its Lookit response, or its folder."""
    if video := VideoName.parse(stem_of(codes.path)):
        return video.response
    if (result := Result.with_table(codes.path)) and (stems := result.settings().visit):
        return name.rpartition("/")[0] or stems[0]
    return None


def _trials_of(name: str, codes: Codes, source: TrialSource | None) -> pd.DataFrame:
    """A recording whose trials were marked in `review` need not be in the table."""
    result = Result.with_table(codes.path)
    marks = result.journal().standing(TrialMark) if result else []
    trials = codes.trials
    if source and (not marks or name in source):
        trials = source.trials_for(name, codes)
    marked = with_marked_trials(trials, marks)
    if marked.empty and len(trials):
        raise InputError(codes.path, "all its trials were removed in review", "Mark one there")
    return marked


def _with_exclusions(trials: pd.DataFrame, excluded: Mapping[str, bool]) -> pd.DataFrame:
    """The trials may be an earlier `measure`'s, and so hold an exclusion that was since undone."""
    if not any(excluded.values()) and EXCLUDE_REASON not in trials:
        return trials
    reasons = trials.get(EXCLUDE_REASON, pd.Series("", trials.index)).fillna("")
    for flag, holds in excluded.items():
        reasons = reasons.str.replace(flag, "").str.strip() + (f" {flag}" if holds else "")
    return trials.assign(**{EXCLUDE_REASON: reasons.str.strip()})


def _summary(codes: Codes, measured: pd.DataFrame, settings: MeasureSettings) -> pd.DataFrame:
    if "person" in measured:
        people = measured.groupby("person", sort=False)
        rows = [{"person": who} | summarise_trials(own, settings) for who, own in people]
    else:
        rows = [summarise_trials(measured, settings)]
    about = {"sides": "participant", "mirrored": codes.recording.mirroring.state}
    if codes.recording.excluded:
        about[REVIEW_REASON] = codes.recording.excluded
    return pd.DataFrame([row | about | {"read_as": codes.reading} for row in rows]).round(4)


def _earlier_files(study: Study[MeasureRecord]) -> list[str]:
    try:
        return study.record().files
    except InputError:
        return []


def _protect(study: Study[MeasureRecord], inputs: list[Path]) -> None:
    """A lab's own table of trials is often named as ours is."""
    ours, read = _earlier_files(study), {path.resolve() for path in inputs}
    for name in MEASURE_TABLES:
        path = study.folder / name
        if path.exists() and (name not in ours or path.resolve() in read):
            what = "an input" if path.resolve() in read else "not from an earlier measure"
            raise UsageError(f"{path} is {what}, and would be replaced. Give -o another folder.")


def _draw_time_course(course: pd.DataFrame, path: Path) -> None:
    if len(course):
        from lookwise.report.plots import save_figure, time_course_figure

        save_figure(time_course_figure(course), path)

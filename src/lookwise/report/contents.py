"""Reading what a result folder holds, for the report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.tables import read_table
from lookwise.measures.settings import MeasureSettings
from lookwise.results.records import RUN_AGAIN, Run
from lookwise.results.result import Result
from lookwise.results.studies import find_results, study_in

_TIMES = ("onset_ms", "offset_ms", "time_ms")
_COUNTS = ("trials", "trials_kept")
_NUMBERS = (
    *("looking_ms", "proportion_right", "proportion_target", "order", "stimulus_lag_ms"),
    "calibration_accuracy",
)
_COURSE = ["recording", "time_ms", "proportion_target", "stimulus_lag_ms"]


@dataclass
class Contents:
    screens: dict[Result, Run] = field(default_factory=dict)
    """Results with one participant at a screen, whoever coded them."""
    rooms: dict[Result, Run] = field(default_factory=dict)
    lookit: bool = False
    """Whether the folder is from `lookit`."""
    measure_settings: MeasureSettings | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The study's tables that the page shows, by name, if they are there and have rows."""
    failures: list[str] = field(default_factory=list)
    """The recordings that `measure` could not measure, and why."""
    unread: list[str] = field(default_factory=list)
    """The errors of files that could not be read, or are out of date."""

    def leave_out(self, error: InputError) -> None:
        self.unread.append(f"{error.path.name}: {error.cause}")


def read_contents(folder: Path, outdated: Collection[InputError] = ()) -> Contents:
    """Read a folder. What could not be brought up to date is named, and not shown."""
    contents, study = Contents(), study_in(folder)
    for error in outdated:
        contents.leave_out(error)
    failed = {error.path.resolve() for error in outdated}
    if study is not None:
        contents.lookit, contents.measure_settings = (
            study.command == "lookit",
            study.record().settings,
        )
        contents.failures = getattr(study.record(), "failures", [])
        if study.record_file.resolve() not in failed:
            _read_tables(study.folder, contents)
    for result in find_results(folder):
        try:
            if not (outdated and result.is_stale()):
                run = result.run()
                if run.is_room or result.file("looks.csv").is_file():
                    (contents.rooms if run.is_room else contents.screens)[result] = run
        except InputError as error:
            if error.path.resolve() not in failed:
                contents.leave_out(error)
    if not (contents.screens or contents.rooms or study or contents.unread):
        raise UsageError(f"{folder} holds no results. Name a folder that lookwise wrote into.")
    return contents


def read_looks(result: Result, *more: str) -> pd.DataFrame:
    columns = ["person", "target", "onset_ms", "offset_ms", *more]
    return read_result_table(result.file("looks.csv"), columns, only=columns)


def read_result_table(
    path: Path, columns: Sequence[str], only: Collection[str] | None = None
) -> pd.DataFrame:
    """Read one of our tables as text, and the numbers that the report draws as numbers."""
    if not path.is_file():
        raise InputError(path, "it is gone", RUN_AGAIN)
    table = read_table(path, [[name] for name in columns], only=only)

    def column(name: str) -> Any:
        if name in _TIMES:
            return table.times(name)
        if name in (*_NUMBERS, *_COUNTS):
            return table.numbers(name, empty_ok=name in _NUMBERS)
        return table.text(name)

    if table.find("onset_ms") and table.find("offset_ms"):
        table.refuse("offset_ms", column("offset_ms") < column("onset_ms"), "is before the onset")
    return pd.DataFrame({name: column(name) for name in table.cells.columns}, table.cells.index)


def _read_tables(folder: Path, contents: Contents) -> None:
    needed = {"trials": ["trial", "onset_ms", "offset_ms"], "timecourse": _COURSE}
    needed["children"] = ["child", "condition", "flags"]
    needed["recordings"] = ["recording"]
    if contents.lookit:
        needed |= {"responses": ["response"], "skipped": ["response", "item", "reason"]}
    for name, columns in needed.items():
        try:
            if (path := folder / f"{name}.csv").is_file():
                only = [*_COURSE, "condition"] if name == "timecourse" else None
                table = read_result_table(path, columns, only)
                contents.tables |= {name: table} if len(table) else {}
        except InputError as error:
            contents.leave_out(error)
    if "trials" in contents.tables:
        trials = contents.tables["trials"]
        stated = trials.get("exclude", pd.Series("", trials.index))
        trials["exclude"] = stated.str.lower().isin(["true", "1"])

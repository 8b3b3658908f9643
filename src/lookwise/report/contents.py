"""Reading what a result folder holds, for the report."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import LOOKIT_RUN, MEASURE_RUN
from lookwise.formats.tables import read_table
from lookwise.results.recordings import OBSERVATIONS
from lookwise.results.records import (
    LOOKIT_STUDY,
    ROOM_COMMANDS,
    RUN_AGAIN,
    STUDY,
    read_record,
    read_run,
)

_RUN_ENDING = ".run.json"
_TIMES = ("onset_ms", "offset_ms", "time_ms")
_COUNTS = ("trials", "trials_kept")
_NUMBERS = (
    *("looking_ms", "proportion_right", "proportion_target", "order", "stimulus_lag_ms"),
    "calibration_accuracy",
)
_COURSE = ["recording", "time_ms", "proportion_target", "stimulus_lag_ms"]


@dataclass(frozen=True)
class Result:
    """One recording's results."""

    name: str
    run_file: Path
    run: dict[str, Any]

    def file(self, ending: str) -> Path:
        return self.run_file.with_name(f"{self.run_file.name.removesuffix(_RUN_ENDING)}.{ending}")

    def part(self, name: str) -> dict[str, Any]:
        """Give one section of `run.json`, or nothing if this kind of result lacks it."""
        section = self.run.get(name)
        return section if isinstance(section, dict) else {}

    def looks(self, *more: str) -> pd.DataFrame:
        columns = ["person", "target", "onset_ms", "offset_ms", *more]
        return read_result_table(self.file("looks.csv"), columns, only=columns)


@dataclass
class Contents:
    screens: list[Result] = field(default_factory=list)
    """Results with one participant at a screen, whoever coded them."""
    rooms: list[Result] = field(default_factory=list)
    lookit: dict[str, Any] = field(default_factory=dict)
    """`lookit.json`, if the folder is from `lookit`."""
    measure_settings: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Those of `trials`, `responses`, `skipped` and `timecourse` that are there and have rows."""
    unread: list[str] = field(default_factory=list)
    """The errors of files that could not be read."""


def read_contents(folder: Path) -> Contents:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the one that holds the results.")
    contents = Contents()
    if (folder / LOOKIT_RUN).is_file():
        contents.lookit = read_record(folder / LOOKIT_RUN, LOOKIT_STUDY)
    measured = measured_in(folder)
    if measured is not None:
        contents.measure_settings = read_record(measured, STUDY).get("settings", {})
        _read_tables(measured.parent, contents)
    for path in run_files(folder):
        try:
            name = path.relative_to(folder).as_posix().removesuffix(_RUN_ENDING)
            result = Result(name, path, read_run(path))
            if result.run.get("command") in ROOM_COMMANDS:
                contents.rooms.append(result)
            elif result.file("looks.csv").is_file():
                contents.screens.append(result)
        except InputError as error:
            contents.unread.append(f"{error.path.name}: {error.cause}")
    if not (contents.screens or contents.rooms or measured or contents.unread):
        raise UsageError(f"{folder} holds no results. Name a folder that lookwise wrote into.")
    return contents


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


def measured_in(folder: Path) -> Path | None:
    """Give the record of the folder's own trials, or else of its one subfolder with measures."""
    for pattern in (LOOKIT_RUN, MEASURE_RUN, f"*/{MEASURE_RUN}"):
        if len(found := list(folder.glob(pattern))) == 1:
            return found[0]
    return None


def _read_tables(folder: Path, contents: Contents) -> None:
    needed = {"trials": ["trial", "onset_ms", "offset_ms"], "timecourse": _COURSE}
    if contents.lookit:
        needed |= {"responses": ["response"], "skipped": ["response", "item", "reason"]}
    for name, columns in needed.items():
        try:
            if (path := folder / f"{name}.csv").is_file():
                only = [*_COURSE, "condition"] if name == "timecourse" else None
                table = read_result_table(path, columns, only)
                contents.tables |= {name: table} if len(table) else {}
        except InputError as error:
            contents.unread.append(f"{error.path.name}: {error.cause}")
    if "trials" in contents.tables:
        trials = contents.tables["trials"]
        stated = trials.get("exclude", pd.Series("", trials.index))
        trials["exclude"] = stated.str.lower().isin(["true", "1"])


def run_files(folder: Path) -> Iterator[Path]:
    """Hidden folders are passed over, and so are responses that a Lookit run left out."""
    record = folder / LOOKIT_RUN
    run = read_record(record, LOOKIT_STUDY) if record.is_file() else {}
    left_out = {*run.get("left_out", []), *run.get("withdrawn", [])}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in left_out:
            continue
        if path.name.endswith(_RUN_ENDING):
            yield path
        elif path.is_dir() and not path.is_symlink() and path.suffix != f".{OBSERVATIONS}":
            yield from run_files(path)

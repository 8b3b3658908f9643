"""Reading what a result folder holds, for the report."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.codes.results import OBSERVATIONS
from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import LOOKIT_RUN, MEASURE_RUN
from lookwise.formats.tables import read_table

_RUN_ENDING = ".run.json"
_NUMBERS = (
    *("onset_ms", "offset_ms", "looking_ms", "proportion_right", "proportion_target", "order"),
    *("time_ms", "stimulus_lag_ms", "calibration_accuracy", "trials", "trials_kept"),
)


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

    def looks(self) -> pd.DataFrame:
        return read_result_table(
            self.file("looks.csv"), "person", "target", "onset_ms", "offset_ms"
        )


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
        contents.lookit = _read_run(folder / LOOKIT_RUN)
    measured = measured_in(folder)
    if measured is not None:
        contents.measure_settings = dict(_read_run(measured).get("settings") or {})
        _read_tables(measured.parent, contents)
    for path in run_files(folder):
        try:
            name = path.relative_to(folder).as_posix().removesuffix(_RUN_ENDING)
            result = Result(name, path, _read_run(path))
            if result.run.get("command") in ("room", "room-merge"):
                contents.rooms.append(result)
            elif result.file("looks.csv").is_file():
                contents.screens.append(result)
        except InputError as error:
            contents.unread.append(f"{error.path.name}: {error.cause}")
    if not (contents.screens or contents.rooms or measured or contents.unread):
        raise UsageError(f"{folder} holds no results. Name a folder that lookwise wrote into.")
    return contents


def read_result_table(path: Path, *columns: str) -> pd.DataFrame:
    """Read one of our tables as text, and the numbers that the report draws as numbers."""
    table = read_table(path, [[name] for name in columns])
    return pd.DataFrame(
        {
            name: table.numbers(name, empty_ok=True) if name in _NUMBERS else table.text(name)
            for name in table.titles
        },
        index=table.cells.index,
    )


def measured_in(folder: Path) -> Path | None:
    """Give the record of the folder's own trials, or else of its one subfolder with measures."""
    for pattern in (LOOKIT_RUN, MEASURE_RUN, f"*/{MEASURE_RUN}"):
        if len(found := list(folder.glob(pattern))) == 1:
            return found[0]
    return None


def _read_tables(folder: Path, contents: Contents) -> None:
    needed = {"trials": ["trial", "onset_ms", "offset_ms"], "timecourse": ["recording", "time_ms"]}
    if contents.lookit:
        needed |= {"responses": ["response"], "skipped": ["response", "item", "reason"]}
    for name, columns in needed.items():
        try:
            if (path := folder / f"{name}.csv").is_file():
                table = read_result_table(path, *columns)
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
    run = _read_run(record) if record.is_file() else {}
    left_out = {*run.get("left_out", []), *run.get("withdrawn", [])}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in left_out:
            continue
        if path.name.endswith(_RUN_ENDING):
            yield path
        elif path.is_dir() and not path.is_symlink() and path.suffix != f".{OBSERVATIONS}":
            yield from run_files(path)


def _read_run(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(path, "not readable", "Run again the command that wrote it") from error

"""A folder's tables and report, as the page offers them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lookwise.analysis.folders import apply_human_work, studies_of
from lookwise.errors import UsageError
from lookwise.lookit.study import tabulate_study
from lookwise.measures.settings import MeasureSettings
from lookwise.results.records import Number
from lookwise.results.studies import LookitRecord, study_in
from lookwise.review.catalog import Catalog
from lookwise.review.requests import Request
from lookwise.review.running import plain
from lookwise.review.steps import File, changed_settings, measure_step, quoted, typed

_ROOM_TABLES = ("looks.csv", "attention.csv", "together.csv")


class Measuring(Request):
    """The settings that the page offers. Those that are not sent stay as they were."""

    trials: File | None = None
    look_away_ms: tuple[Number, ...] = ()
    min_looking_ms: Number = 0
    window_ms: tuple[Number, Number] | None = None
    min_coverage: Number = 0


def tables_in(catalog: Catalog) -> dict[str, Path]:
    """Give the tables of the folder's studies and rooms, by the names that the page shows."""
    studies = studies_of(catalog.folder, catalog.results.values())
    paths = [one.folder / name for one in studies for name in one.tables if name.endswith(".csv")]
    for name, result in catalog.results.items():
        paths += map(result.file, _ROOM_TABLES) if catalog.row(name)["command"] == "room" else ()
    inside = [path for path in paths if path.is_file() and path.is_relative_to(catalog.folder)]
    return {path.relative_to(catalog.folder).as_posix(): path for path in inside}


def make_tables(catalog: Catalog, asked: Measuring) -> dict[str, Any]:
    """Bring every table up to date, measure if that is new or has changed, and describe them."""
    folder, changes = catalog.folder, asked.model_dump(exclude_unset=True, exclude={"trials"})
    trials = Path(asked.trials) if asked.trials else catalog.trials_file
    problems, study = list(map(plain, apply_human_work(folder))), study_in(folder)
    screens = [
        result.file("looks.csv")
        for name, result in catalog.results.items()
        if catalog.row(name)["command"] != "room" and not catalog.is_lookit(name)
    ]
    settings, command = MeasureSettings(), ""
    if study is not None and isinstance(record := study.record(), LookitRecord):
        settings = replace(record.settings, **changes)
        if settings != record.settings:
            with study.lock():
                tabulate_study(study, study.record().but(settings=settings))
        words = [
            "lookwise",
            "lookit",
            "DOWNLOAD",
            "-o",
            str(folder),
            *typed(changed_settings(settings)),
        ]
        command = " ".join(map(quoted, words))
    elif screens or study:
        codes = screens if len(screens) < len(catalog.results) else []
        step = measure_step(folder, trials and trials.resolve(), changes, codes)
        if study is None or changes or trials:
            failures, warnings = step.run(lambda *_: None)
            problems += [*map(plain, failures), *warnings]
        if (study := study_in(folder)) is None:
            raise UsageError(" ".join(problems) or "Several folders here hold measures. Keep one.")
        settings, command = study.record().settings, step.command
    return {
        "folder": str(folder),
        "files": list(tables_in(catalog)),
        "is_lookit": study is not None and study.command == "lookit",
        "settings": study
        and {n: getattr(settings, n) for n in Measuring.model_fields if n != "trials"},
        "command": command,
        "problems": list(dict.fromkeys(problems)),
    }

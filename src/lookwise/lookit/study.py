"""A Lookit study's tables, exports and report, from its stored results alone."""

import re
from functools import lru_cache
from pathlib import Path

import pandas as pd

from lookwise.errors import InputError
from lookwise.formats.lookit_names import UUID
from lookwise.lookit.placed import LOOKIT_AGAIN, PlacedTrials
from lookwise.lookit.plan import Skip
from lookwise.lookit.tables import ResponseTables, tabulate
from lookwise.measures.listening import TooManySamplesError
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.trials import KEY_COLUMNS
from lookwise.report.page import write_page
from lookwise.results.files import sha256_of
from lookwise.results.studies import LookitRecord, Study, find_results
from lookwise.results.study_tables import StudyTables

_FIRST_COLUMNS = ["response", *KEY_COLUMNS, "left_ms", "right_ms", "away_ms", "missing_ms"]
_MOST_RESPONSES = 2000


def responses_in(folder: Path) -> set[str]:
    """Give the responses that have results in a folder."""
    return {path.name for path in folder.glob("*") if re.fullmatch(UUID, path.name)}


def tabulate_again(study: Study[LookitRecord]) -> None:
    """Write the study's tables and report, if any of its results has changed."""

    def is_stale() -> bool:
        return study.is_stale(_sources(_responses(study.folder, study.record())))

    if is_stale():
        with study.lock():
            if is_stale():
                tabulate_study(study, study.record())


def tabulate_study(
    study: Study[LookitRecord], record: LookitRecord
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Write the tables, exports and report. Give the trials, responses, skips and children."""
    if others := study.others_files():
        cause = "it is not from an earlier lookit, and would be replaced"
        raise InputError(study.folder / others[0], cause, "Move it")
    responses = _responses(study.folder, record)
    with study.writing(_sources(responses)) as draft:
        placed = {
            path: PlacedTrials.read(PlacedTrials.file_in(path), LOOKIT_AGAIN) for path in responses
        }
        parts = [
            _tabulated(path, _stamps(path), record.settings, record.has_sides)
            for path in sorted(responses, key=lambda path: placed[path].order)
        ]
        measured = [part for part in parts if len(part.trials)]
        output = StudyTables(record.settings, record.exports)
        for part in measured:
            _add(output, part, study.folder)
        no_trials = [pd.DataFrame(columns=_FIRST_COLUMNS)]
        trials = pd.concat([part.trials for part in measured] or no_trials, ignore_index=True)
        summaries = pd.DataFrame([part.summary for part in parts] or {"response": []}).round(4)
        skips = [*(record.skipped or []), *(skip for part in parts for skip in part.skipped)]
        skipped = pd.DataFrame(skips, columns=list(Skip._fields))
        tables = output.tables(trials) | {"responses.csv": summaries}
        tables |= {} if record.skipped is None else {"skipped.csv": skipped}
        output.write(tables, draft.folder, study.folder.resolve().name)
        draft.publish(record, set(study.tables) - {"skipped.csv"})
    write_page(study.folder)
    return trials, summaries, skipped, tables.get("children.csv", pd.DataFrame())


def _responses(folder: Path, record: LookitRecord) -> list[Path]:
    barred = {*record.left_out, *record.withdrawn, *record.without_consent}
    return [folder / uuid for uuid in sorted(responses_in(folder) - barred)]


def _sources(responses: list[Path]) -> list[Path]:
    sources = []
    for folder in responses:
        sources += [PlacedTrials.file_in(folder), *(one.run_file for one in find_results(folder))]
    return sources


def _stamps(response: Path) -> tuple[str, ...]:
    return tuple(map(sha256_of, _sources([response])))


@lru_cache(_MOST_RESPONSES)
def _tabulated(
    response: Path, _stamps: tuple[str, ...], settings: MeasureSettings, sides: bool
) -> ResponseTables:
    """While a study is reviewed, only the responses that changed are measured again."""
    placed = PlacedTrials.read(PlacedTrials.file_in(response), LOOKIT_AGAIN)
    return tabulate(response, placed, settings, sides=sides)


def _add(output: StudyTables, part: ResponseTables, out: Path) -> None:
    name = part.summary["response"]
    try:
        output.add(name, part.joined_looks, part.joined_trials)
    except TooManySamplesError as error:
        remedy = "Check its times in the download, or give --forget export"
        raise InputError(out / name, str(error), remedy) from error

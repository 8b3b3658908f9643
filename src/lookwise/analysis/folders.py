"""Bringing a whole folder up to date: its results, and then the studies that are made of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lookwise.analysis.measure import measure_again
from lookwise.errors import InputError, UsageError
from lookwise.lookit.study import tabulate_again
from lookwise.report.page import write_page
from lookwise.results.result import Result
from lookwise.results.studies import Study, find_results, lookit_study, measure_study
from lookwise.update import update_result


def apply_human_work(folder: str | Path) -> list[InputError]:
    """Write into all of a folder's tables any edits that they lack, and give what failed.

    `review` does this as it goes, and every other command for the tables that it reads.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the one that holds the results.")
    failures, results = [], list(find_results(folder))
    items: list[Result | Study[Any]] = [*results, *studies_of(folder, results)]
    for item in items:
        try:
            update(item)
        except InputError as error:
            failures.append(error)
    return failures


def write_report(folder: str | Path, out: str | Path | None = None, *, faces: bool = False) -> Path:
    """Write a page with the timelines, trial plots, quality and methods of a folder of results.

    It goes to `out`, or else to `report.html` in the folder, and that path is returned. It loads
    nothing from elsewhere, and shows no face unless `faces` is set.
    """
    return write_page(Path(folder), out, faces=faces, outdated=apply_human_work(folder))


def update(item: Result | Study[Any]) -> None:
    """Make a result's or a study's tables again, if they are stale."""
    if isinstance(item, Result):
        return update_result(item)
    try:
        if item.command == "lookit":
            tabulate_again(item)
        else:
            measure_again(item)
    except (InputError, UsageError) as error:
        if isinstance(error, InputError) and error.path == item.record_file:
            raise
        cause = f"its tables cannot be brought up to date ({str(error).removesuffix('.')})"
        raise InputError(item.record_file, cause, f"Run lookwise {item.command} again") from error


def studies_of(folder: Path, results: Iterable[Result]) -> Iterator[Study[Any]]:
    """Yield the Lookit studies of some results, and the measures in or directly inside a folder."""
    above = {result.folder.resolve().parent for result in results}
    yield from filter(Study.exists, map(lookit_study, sorted({folder.resolve(), *above})))
    yield from filter(Study.exists, map(measure_study, [folder, *sorted(folder.glob("[!.]*"))]))

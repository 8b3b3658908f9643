"""The one way to bring a result's tables up to date. It reads no video."""

from pathlib import Path

from lookwise.errors import InputError
from lookwise.results.records import RUN_AGAIN
from lookwise.results.result import Result


def update_table(path: Path) -> None:
    """Bring a coding file up to date, if it is one of our own tables."""
    if (result := Result.with_table(path)) is not None:
        update_result(result)


def update_result(result: Result) -> None:
    """Make a result's tables again from its observations, settings and human work, if stale."""
    for camera in result.settings().input.cameras:
        if (source := Result.of(result.locate(camera.path))).exists():
            update_result(source)
    if not result.is_stale():
        return
    try:
        with result.visit()[0].lock():  # the clips of a visit are coded together
            if result.is_stale():
                _make_tables(result)
    except FileNotFoundError as error:
        cause = f"its tables are out of date, and cannot be made without {error.filename}"
        raise InputError(result.run_file, cause, RUN_AGAIN) from error


def _make_tables(result: Result) -> None:
    """Each coder is imported only when it is needed, since most readers find nothing stale."""
    match result.settings().command:
        case "screen":
            from lookwise.screen.tables import code_again
        case "refine":
            from lookwise.refinement.tables import code_again
        case "room":
            from lookwise.room.run import code_again
        case "room-merge":
            from lookwise.room.cameras import code_again
        case _:
            raise InputError(result.run_file, "it is absent or does not fit the tables", RUN_AGAIN)
    code_again(result)

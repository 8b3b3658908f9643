"""Bringing a result's tables up to date with the human work beside it. No video is read."""

from collections.abc import Iterable
from pathlib import Path

from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import LOOKIT_RUN
from lookwise.lookit import stored as lookit
from lookwise.refinement.tables import lay_over
from lookwise.report.contents import run_files
from lookwise.results.files import lock_on
from lookwise.results.journal import revision_of
from lookwise.results.recordings import HUMAN
from lookwise.room.run import update_room
from lookwise.room.stored import human_hashes
from lookwise.screen.coder import LabModel
from lookwise.screen.human import edits_file
from lookwise.screen.model_files import load_model
from lookwise.screen.run import write_result
from lookwise.screen.stored import StoredRecording, stored_clip
from lookwise.screen.visit import code_visit


def apply_human_work(folder: str | Path) -> list[InputError]:
    """Write into a folder's tables any edits that they lack, and give what failed.

    `review` does this as it goes. It is needed only after `review` was killed.
    """
    if not Path(folder).is_dir():
        raise UsageError(f"{folder} is not a folder. Name the one that holds the results.")
    failures, runs = [], list(run_files(Path(folder)))
    for update, paths in ((update_result, runs), (update_study, sorted(studies_of(runs)))):
        for path in paths:
            try:
                update(path)
            except InputError as error:
                failures.append(error)
    return failures


def sitting_of(run_file: Path) -> list[StoredRecording]:
    """Give the results that are coded together with this one, and it among them."""
    return lookit.clips_beside(run_file) or [StoredRecording.of(run_file)]


def is_behind(recording: StoredRecording) -> bool:
    if not recording.file(HUMAN).is_dir():
        return False
    run, revision = recording.run(), revision_of(edits_file(recording))
    if run["command"] == "room":
        return bool(human_hashes(recording) != run.get("human_files"))
    return revision not in (0, run.get("human", {}).get("revision"))


def update_result(run_file: Path) -> None:
    """Code a result again if it lacks an edit. The clips of a Lookit response go together."""
    recording = StoredRecording.of(run_file)
    try:
        if not is_behind(recording):
            return
        with lock_on(recording.out if lookit.clips_beside(run_file) else run_file):
            if is_behind(recording):
                _code_again(recording)
    except FileNotFoundError as error:
        cause = f"its edits are saved, but cannot reach its tables without {error.filename}"
        raise InputError(run_file, cause, "Run again the command that wrote it") from error


def update_study(folder: Path) -> None:
    """Measure a Lookit study again, if it is one and any of its codes have changed."""
    if lookit.tables_are_behind(folder):
        with lock_on(folder / LOOKIT_RUN):
            lookit.measure_again(folder)


def studies_of(run_files: Iterable[Path]) -> set[Path]:
    return {path.parent.parent for path in run_files if lookit.clips_beside(path)}


def _code_again(recording: StoredRecording) -> None:
    command = recording.run()["command"]
    if command == "room":
        update_room(recording.path)
    elif command == "refine":
        lay_over(recording)
    elif lookit.clips_beside(recording.path):
        lookit.code_again(recording.out)
    else:
        clip, settings, path = stored_clip(recording)
        if path is not None and not path.is_file():
            raise FileNotFoundError(2, "no such model", str(path))
        model = None if path is None else load_model(path, settings).model
        (coded,) = code_visit([clip], settings, model if isinstance(model, LabModel) else None)
        write_result(clip, coded, settings)

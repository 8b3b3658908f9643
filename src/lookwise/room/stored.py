"""Room results that are already on disk."""

from collections.abc import Sequence
from pathlib import Path

from lookwise.errors import InputError, UsageError
from lookwise.results.recordings import Inputs, Recording, as_paths
from lookwise.results.result import Result
from lookwise.results.studies import find_results
from lookwise.room.people import People, one_after_another, people_in_store


def find_runs(results: Inputs) -> list[Path]:
    """List the files named, and the `run.json` of each room result in the folders named."""
    files = []
    for path in as_paths(results):
        found = [path]
        if path.is_dir():
            found = [one.run_file for one in find_results(path) if one.file("gaze.csv").is_file()]
        if not found:
            raise UsageError(f"{path} holds no room result. Name a folder that room wrote into.")
        files += found
    return list(dict.fromkeys(files))


def room_result(run_file: Path) -> Result:
    """Give the result of a `run.json`, and refuse one that `room` did not write."""
    if not (result := Result.of(run_file)).exists() or result.settings().command != "room":
        remedy = "Give a <stem>.run.json that `lookwise room` wrote"
        raise InputError(run_file, "not the record of a room result", remedy)
    return result


def parts_of(whole: Result, paths: Sequence[Path]) -> list[Recording]:
    """Give the files of a joined recording, each with a store inside the recording's."""
    return [Recording(path, path.name, whole.observations) for path in paths]


def stored_people(result: Result) -> People:
    """Read the observations of a result, which may be of several files."""
    paths = [result.locate(part.path) for part in result.settings().input.parts]
    try:
        if not paths:
            return people_in_store(result.observations)
        seen = [people_in_store(part.result.observations) for part in parts_of(result, paths)]
    except (FileNotFoundError, KeyError) as error:
        cause = "its stored observations are absent or incomplete"
        raise InputError(
            result.run_file, cause, "Run `lookwise room` on the input again"
        ) from error
    return one_after_another(seen, paths, result)


def human_hashes(recording: Recording) -> dict[str, str]:
    """Hash a recording's human files. `run.json` has those that its tables hold."""
    return recording.result.human_hashes()

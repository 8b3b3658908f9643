"""Room results that are already on disk."""

from pathlib import Path
from typing import Any

from lookwise.errors import InputError, UsageError
from lookwise.results.files import sha256_of
from lookwise.results.recordings import HUMAN, Inputs, Recording, as_paths
from lookwise.results.records import read_run
from lookwise.room import human

MERGED = "room-merge"
"""The `command` in the `run.json` of merged cameras."""
_RUN_ENDING = ".run.json"


def find_runs(results: Inputs) -> list[Path]:
    """List the files named, and the `run.json` of each room result in the folders named."""
    files = []
    for path in as_paths(results):
        if not path.is_dir():
            files.append(path)
            continue
        tables = sorted(path.rglob("*.gaze.csv"))
        runs = [
            table.with_name(table.name.removesuffix(".gaze.csv") + _RUN_ENDING) for table in tables
        ]
        if not runs:
            raise UsageError(f"{path} holds no room result. Name a folder that room wrote into.")
        files += runs
    return list(dict.fromkeys(files))


def stored_run(run_file: Path) -> tuple[Recording, dict[str, Any]]:
    """Read the `run.json` of a room result."""
    is_record = run_file.name.endswith(_RUN_ENDING) and run_file.is_file()
    if not is_record or (run := read_run(run_file, whole=True))["command"] != "room":
        remedy = "Give a <stem>.run.json that `lookwise room` wrote"
        raise InputError(run_file, "not the record of a room result", remedy)
    name = run_file.name.removesuffix(_RUN_ENDING)
    return Recording(Path(run["input"]["path"]), name, run_file.parent), run


def human_hashes(recording: Recording) -> dict[str, str]:
    """Hash a recording's human files. The tables lack an edit if `run.json` has other hashes."""
    files = [recording.file(HUMAN) / name for name in (human.REGIONS, human.NAMES, human.TARGETS)]
    return {file.name: sha256_of(file) for file in files if file.is_file()}

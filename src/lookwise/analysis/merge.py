"""`lookwise room-merge`: several cameras' results as one timeline."""

from collections.abc import Sequence
from pathlib import Path

from lookwise.errors import UsageError
from lookwise.results.files import FORBIDDEN_IN_NAMES
from lookwise.results.recordings import Inputs
from lookwise.results.result import Result
from lookwise.room.cameras import write_merged
from lookwise.room.run import RoomLooks
from lookwise.room.stored import find_runs, room_result
from lookwise.update import update_result


def merge_rooms(
    results: Inputs,
    out: str | Path,
    *,
    offsets_ms: Sequence[float] | None = None,
    name: str = "merged",
) -> RoomLooks:
    """Merge the room results of several cameras. At each moment the more certain view decides.

    `results` are `run.json` files, or folders of them. `offsets_ms` says for each when its first
    frame was taken, on any common clock. Without it, each result needs a start time.
    """
    if not name.strip(". ") or FORBIDDEN_IN_NAMES.search(name):
        raise UsageError(f'"{name}" cannot be the stem of a file on every system. Change --name.')
    cameras = list(map(room_result, find_runs(results)))
    if len(cameras) < 2:
        raise UsageError("Give the results of two cameras or more.")
    merged = Result(Path(out), name)
    if merged.file("gaze.csv").exists() or merged.file("frames.csv").exists():
        raise UsageError(f"{merged.file('looks.csv')} is another result. Give another --name.")
    if merged.exists():
        earlier = [merged.locate(camera.path) for camera in merged.settings().input.cameras]
        given = {camera.run_file.resolve() for camera in cameras}
        if given.isdisjoint(earlier) and any(map(Path.exists, earlier)):
            raise UsageError(f"{merged.run_file} is of other cameras. Give another --name.")
    for camera in cameras:
        update_result(camera)
    return write_merged(merged, cameras, offsets_ms)

"""Several cameras' looks as one timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from lookwise.codes.looks import LOOK_COLUMNS, NO_VIDEO
from lookwise.errors import InputError, UsageError
from lookwise.formats.own import LOOKS_HEADER
from lookwise.formats.tables import LATEST_MS, listed, read_table
from lookwise.results.files import sha256_of
from lookwise.results.recordings import Recording
from lookwise.results.records import Camera, Run, SettingsUsed, Source
from lookwise.results.result import Result
from lookwise.room.looks import HUMAN, NOT_SEEN, layered, missing
from lookwise.room.regions import MISSING, NONE, UNKNOWN
from lookwise.room.run import RoomLooks
from lookwise.room.stored import room_result

_COMMAND = "room-merge"
_HUMAN_CERTAINTY = 2.0
_NO_CERTAINTY = {UNKNOWN: -1.0, MISSING: -2.0}


@dataclass(frozen=True)
class _Camera:
    name: str
    result: Result
    run: Run

    @property
    def known(self) -> list[str]:
        """The named people and regions."""
        return [name for name in self.run.people + self.run.regions if not name.isdecimal()]


def write_merged(
    merged: Result, results: Sequence[Result], offsets_ms: Sequence[float] | None
) -> RoomLooks:
    """Merge up-to-date results, and write the tables."""
    stems = [result.name for result in results]
    cameras = [
        _Camera(stem if stems.count(stem) == 1 else f"{stem} {place + 1}", result, result.run())
        for place, (stem, result) in enumerate(zip(stems, results, strict=True))
    ]
    offsets, start = _clock(cameras, offsets_ms)
    listed_cameras = [
        Camera(
            name=camera.name,
            path=merged.stored_path(camera.result.run_file),
            offset_ms=offset,
            looks_sha256=sha256_of(camera.result.file("looks.csv")),
        )
        for camera, offset in zip(cameras, offsets, strict=True)
    ]
    spelling = {name.casefold(): name for camera in cameras[::-1] for name in camera.known}
    views = [_view(*pair, spelling) for pair in zip(cameras, offsets, strict=True)]
    looks = merge_looks(views, [[spelling[n.casefold()] for n in c.known] for c in cameras])
    recording = Recording(results[0].run_file, merged.name, merged.out)
    measured = RoomLooks.of(recording, looks, start, _warnings(cameras))
    settings = recording.settings(_COMMAND, Source(cameras=listed_cameras), {})
    run = Run(
        command=_COMMAND,
        input=settings.input,
        models={f"gaze, {camera.name}": camera.run.models.get("gaze", "") for camera in cameras},
        settings=SettingsUsed(start=start),
        sides="image",
        warnings=measured.warnings,
    )
    merged.publish(run, measured.tables(), settings, [merged.human_hashes()])
    return measured


def code_again(result: Result) -> None:
    cameras = result.settings().input.cameras
    results = [room_result(result.locate(camera.path)) for camera in cameras]
    write_merged(result, results, [camera.offset_ms for camera in cameras])


def merge_looks(views: Sequence[pd.DataFrame], known: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Merge looks on one clock. `known` lists the people and regions that each view can tell."""
    everything = set().union(*known)
    ranked = []
    for looks, names in zip(views, known, strict=True):
        certainty = looks["target"].map(_NO_CERTAINTY).astype(float).fillna(looks["confidence"])
        if everything - set(names):
            # A look at what this camera does not show is `none` to it, however sure it is.
            certainty = certainty.mask(looks["target"] == NONE, certainty - 1)
        certainty = certainty.mask(looks["reason"] == NOT_SEEN, -3)
        by_human = (looks["source"] == HUMAN) & ~looks["target"].isin(_NO_CERTAINTY)
        ranked.append(looks.assign(certainty=certainty.mask(by_human, _HUMAN_CERTAINTY)))
    spans = pd.concat(ranked).sort_values("certainty", kind="stable")
    people = list(pd.concat(views)["person"].unique())
    people = [person for person in people if person] or [""]
    ends = np.array([spans["onset_ms"].min()]), np.array([spans["offset_ms"].max()])
    return layered([missing(people, *ends, NO_VIDEO), spans[spans["person"].isin(people)]], people)


def _clock(
    cameras: Sequence[_Camera], offsets_ms: Sequence[float] | None
) -> tuple[list[float], datetime | None]:
    """Give each camera's offset from the earliest, and the wall-clock time of that one."""
    starts = [camera.run.settings.start for camera in cameras]
    given = [start for start in starts if start is not None]
    if offsets_ms is None:
        if len(given) < len(starts) or len({start.tzinfo is None for start in given}) > 1:
            raise UsageError(
                "The cameras' clocks are unknown. Give --offset-ms once for each, in the order "
                f"{listed(camera.name for camera in cameras)}, or start times of one form."
            )
        offsets_ms = [(start - given[0]).total_seconds() * 1000 for start in given]
    if len(offsets_ms) != len(cameras) or not np.ptp(offsets_ms) <= LATEST_MS:
        raise UsageError(f"Give {len(cameras)} offsets, one for each camera, within a week.")
    offsets = [float(offset - min(offsets_ms)) for offset in offsets_ms]
    pairs = zip(starts, offsets, strict=True)
    return offsets, next((at - timedelta(milliseconds=ms) for at, ms in pairs if at), None)


def _view(camera: _Camera, offset_ms: float, spelling: dict[str, str]) -> pd.DataFrame:
    path = camera.result.file("looks.csv")
    if camera.run.settings.stills:
        raise InputError(path, "it is of unrelated pictures", "Merge only recordings")
    table = read_table(path, LOOKS_HEADER)

    def shared(name: str) -> str:
        return f"{camera.name}: {name}" if name.isdecimal() else spelling.get(name.casefold(), name)

    columns = {name: table.text(name).map(shared) for name in ("person", "target")}
    times = {name: table.times(name) + offset_ms for name in ("onset_ms", "offset_ms")}
    texts = {name: table.text(name) for name in ("reason", "source")}
    confidence = table.numbers("confidence", empty_ok=True)
    return pd.DataFrame({**columns, **times, **texts, "confidence": confidence})[LOOK_COLUMNS]


def _warnings(cameras: Sequence[_Camera]) -> list[str]:
    return [
        f"{camera.name} has people without a name ({listed(unnamed)}). They stay apart from the "
        "other cameras' people."
        for camera in cameras
        if (unnamed := [name for name in camera.run.people if name.isdecimal()])
    ]

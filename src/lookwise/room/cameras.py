"""Several cameras' looks as one timeline."""

from collections.abc import Collection, Sequence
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
from lookwise.results.result import GAZE_3D, Result
from lookwise.room.combining import View, combine, shared_names
from lookwise.room.looks import HUMAN, NOT_SEEN, layered, looks_table, missing
from lookwise.room.regions import MISSING, NONE, UNKNOWN, hands_of
from lookwise.room.run import RoomLooks, code_stored
from lookwise.room.setup import Setup
from lookwise.room.stored import room_result
from lookwise.room.targets import choose_targets

_COMMAND = "room-merge"
_TIMES = ("onset_ms", "offset_ms")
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


@dataclass(frozen=True)
class _Seen:
    """One camera's looks on its own clock, and what its people and regions are called in all."""

    looks: pd.DataFrame
    names: dict[str, str]

    def on_common_terms(self, offset_ms: float) -> pd.DataFrame:
        names = self.names | {hands_of(own): hands_of(name) for own, name in self.names.items()}
        looks = self.looks
        texts = {key: looks[key].map(lambda n: names.get(n, n)) for key in ("person", "target")}
        return looks.assign(**texts, **{key: looks[key] + offset_ms for key in _TIMES})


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
    seen = [_Seen(_looks_of(camera), _names_of(camera, spelling)) for camera in cameras]
    seen, in_3d = _combined(cameras, offsets, seen)
    views = [one.on_common_terms(offset) for one, offset in zip(seen, offsets, strict=True)]
    names = [set(one.names.values()) for one in seen]
    # Someone without a name whom one camera alone sees may be a passer-by, or a double.
    alone = [
        own.difference(spelling.values(), *(o for o in names if o is not own)) for own in names
    ]
    looks = merge_looks(views, [own - unshared for own, unshared in zip(names, alone, strict=True)])
    recording = Recording(results[0].run_file, merged.name, merged.out)
    measured = RoomLooks.of(recording, looks, start, _warnings(cameras, alone))
    settings = recording.settings(_COMMAND, Source(cameras=listed_cameras), {})
    run = Run(
        command=_COMMAND,
        input=settings.input,
        models={f"gaze, {camera.name}": camera.run.models.get("gaze", "") for camera in cameras},
        settings=SettingsUsed(start=start),
        sides="image",
        warnings=measured.warnings,
    )
    merged.publish(run, {**measured.tables(), GAZE_3D: in_3d}, settings, [merged.human_hashes()])
    return measured


def code_again(result: Result) -> None:
    cameras = result.settings().input.cameras
    results = [room_result(result.locate(camera.path)) for camera in cameras]
    write_merged(result, results, [camera.offset_ms for camera in cameras])


def merge_looks(views: Sequence[pd.DataFrame], known: Sequence[Collection[str]]) -> pd.DataFrame:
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


def _looks_of(camera: _Camera) -> pd.DataFrame:
    path = camera.result.file("looks.csv")
    if camera.run.settings.stills:
        raise InputError(path, "it is of unrelated pictures", "Merge only recordings")
    table = read_table(path, LOOKS_HEADER)
    times = {name: table.times(name) for name in _TIMES}
    texts = {name: table.text(name) for name in ("person", "target", "reason", "source")}
    confidence = table.numbers("confidence", empty_ok=True)
    return pd.DataFrame({**times, **texts, "confidence": confidence})[LOOK_COLUMNS]


def _names_of(camera: _Camera, spelling: dict[str, str]) -> dict[str, str]:
    return {
        name: f"{camera.name}: {name}" if name.isdecimal() else spelling[name.casefold()]
        for name in camera.run.people + camera.run.regions
    }


def _combined(
    cameras: Sequence[_Camera], offsets_ms: Sequence[float], seen: Sequence[_Seen]
) -> tuple[list[_Seen], pd.DataFrame | None]:
    """Code the calibrated cameras again with what all of them see, if there are two or more."""
    lenses = [camera.result.options(Setup).the_lens() for camera in cameras]
    placings = {place: lens.placing for place, lens in enumerate(lenses) if lens and lens.placing}
    if len(placings) < 2:
        return list(seen), None
    stored = {place: code_stored(cameras[place].result) for place in placings}
    views = [
        View(coded.scene, frames.time_ms[coded.scene.figures.frame] + offsets_ms[n], placings[n])
        for n, (frames, coded) in stored.items()
    ]
    for place, (_, coded) in stored.items():
        if coded.people != cameras[place].run.people:
            run_file = cameras[place].result.run_file
            raise InputError(run_file, "another version coded it", "Run `lookwise room-update`")
    own_names = [[seen[n].names[name] for name in coded.people] for n, (_, coded) in stored.items()]
    names = shared_names(views, own_names)
    scenes, table = combine(views, names)
    combined = list(seen)
    for (place, (frames, coded)), scene, shared in zip(stored.items(), scenes, names, strict=True):
        targets = choose_targets(scene, frames.time_ms)
        looks = looks_table(frames, scene, targets, coded.still, coded.corrected)
        combined[place] = _Seen(
            looks, seen[place].names | dict(zip(coded.people, shared, strict=True))
        )
    return combined, table


def _warnings(cameras: Sequence[_Camera], alone: Sequence[Collection[str]]) -> list[str]:
    return [
        f"{camera.name} has people without a name ({listed(unnamed)}). They stay apart from the "
        "other cameras' people."
        for camera, own in zip(cameras, alone, strict=True)
        if (unnamed := [name for name in camera.run.people if f"{camera.name}: {name}" in own])
    ]

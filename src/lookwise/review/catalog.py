"""The results in a folder, their videos and their trials. Nothing else is ever opened."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.model import Codes, ReadOptions, no_trials
from lookwise.formats.recording import facts_of_run
from lookwise.formats.trials import TrialSource
from lookwise.lookit.names import VideoName
from lookwise.lookit.stored import clips_beside
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.report.contents import measured_in, run_files
from lookwise.results.files import sha256_of
from lookwise.screen.stored import StoredRecording

GOAL = 0.2
"""The share of a recording that is worth checking."""

_COMMANDS = ("screen", "refine", "room")
_WORST_FIRST = {"poor": 0, "check": 1, "": 2, "good": 3}
_HASHED_BYTES = 50_000_000  # a longer video is known by its size, so that it opens at once


def _is_same(video: Path, source: Mapping[str, Any]) -> bool:
    size = video.stat().st_size
    if size != source.get("bytes"):
        return False
    return size > _HASHED_BYTES or sha256_of(video) == source["sha256"]


class Catalog:
    def __init__(self, folder: Path, videos: Path | None, trials: Path | None) -> None:
        for path in (folder, videos):
            if path is not None and not path.is_dir():
                raise UsageError(f"{path} is not a folder. Name one that exists.")
        self.folder, self._videos, self._trials = folder.resolve(), videos, trials
        self._rows: dict[str, tuple[int, dict[str, Any]]] = {}
        self._sources: dict[Path, TrialSource] = {}
        self.unread: list[str] = []
        self.recordings: dict[str, StoredRecording] = {}
        for path in run_files(self.folder):
            name = path.relative_to(self.folder).as_posix().removesuffix(".run.json")
            try:
                if self._row(name, recording := StoredRecording.of(path))["command"] in _COMMANDS:
                    self.recordings[name] = recording
            except (OSError, InputError):
                self.unread.append(f"{name}.run.json is not readable, and is left out.")
        if not self.recordings:
            cause = f"{folder} holds no result of screen, lookit, refine or room"
            raise UsageError(f"{cause}. Name a folder that one of them wrote into.")
        if trials is not None:
            self._trial_source(trials)  # a fault in a file that was named is told at once

    def rows(self) -> list[dict[str, Any]]:
        """List the recordings, the worst first. The order does not change as they are checked."""
        rows = []
        for name, recording in self.recordings.items():
            with suppress(OSError, InputError):  # a command is writing it again
                rows.append(self._row(name, recording))
        return sorted(rows, key=lambda row: (_WORST_FIRST[row["verdict"]], row["sureness"]))

    def _row(self, name: str, recording: StoredRecording) -> dict[str, Any]:
        stamp = recording.path.stat().st_mtime_ns
        earlier_stamp, earlier = self._rows.get(name, (0, {}))
        if stamp == earlier_stamp:
            return earlier
        run = recording.run()
        quality, human = run.get("quality", {}), run.get("human", {})
        sureness = (quality.get("confidence") or 0) * quality.get("coverage", 0)
        video = VideoName.parse(recording.name)  # Lookit's names are too long to read
        row = {
            "name": name,
            "label": f"{video.response[:8]} / {video.frame}" if video else name,
            "command": run["command"],
            "verdict": quality.get("verdict", ""),
            "reasons": quality.get("reasons", []),
            "sureness": earlier.get("sureness", sureness),
            "checked": human.get("checked", 0),
            "coders": human.get("coders", []),
            "excluded": human.get("excluded", ""),
        }
        self._rows[name] = stamp, row
        return row

    def video(self, recording: StoredRecording, source: Mapping[str, Any]) -> Path:
        """Give the video of a result's `input`, where it was or where it has gone."""
        is_refined = "video" in source  # its input is a coding file, which names a video at most
        stated = source["video" if is_refined else "path"]
        path = Path(stated or f"{recording.name}.mp4")

        def fits(video: Path) -> bool:
            is_video = video.suffix.lower() in MEDIA_SUFFIXES and video.is_file()
            return is_video and (is_refined or _is_same(video, source))

        if stated and fits(path):
            return path
        found = list(filter(fits, self._videos_by_stem.get(path.stem.casefold(), [])))
        if not found or (is_refined and len(found) > 1):
            cause = "the video is not there, or is not the one that was coded"
            raise InputError(path, cause, "Give its folder as --videos")
        return found[0]

    @cached_property
    def _videos_by_stem(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in sorted((self._videos or self.folder).rglob("*")):
            if path.suffix.lower() in MEDIA_SUFFIXES:
                found.setdefault(path.stem.casefold(), []).append(path)
        return found

    def trials(self, name: str) -> pd.DataFrame:
        """Give the trials that were named, or else a `lookit`'s or `measure`'s, or none."""
        path = self.recordings[name].path
        record = measured_in(path.parent.parent if clips_beside(path) else self.folder)
        table = self._trials or (record and record.with_name("trials.csv"))
        with suppress(InputError):  # the table need not name every recording
            if table is not None:
                codes = Codes(
                    path, "looks", no_trials(), no_trials(), None, None, facts_of_run(path)
                )
                return self._trial_source(table).trials_for(name, codes)[list(no_trials())]
        return no_trials()

    def _trial_source(self, table: Path) -> TrialSource:
        if table not in self._sources:
            self._sources[table] = TrialSource(table, list(self.recordings), ReadOptions())
        return self._sources[table]

"""The results in a folder, their videos and their trials. Nothing else is ever opened."""

import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.errors import InputError, UsageError
from lookwise.formats.lookit_names import VideoName
from lookwise.formats.model import Codes, ReadOptions, no_trials
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.trials import TrialSource
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.results.files import sha256_of
from lookwise.results.records import Part
from lookwise.results.result import Result
from lookwise.results.studies import MeasureRecord, find_results, lookit_study, study_in
from lookwise.results.zipped import size_of
from lookwise.room.people import OWN_SOURCE
from lookwise.update import update_result

_COMMANDS = ("screen", "refine", "room")
_HASHED_BYTES = 50_000_000  # a longer video is known by its size, so that it opens at once
_SCAN_S = 5


def _is_same(video: Path, source: Part) -> bool:
    """A coding file names its video, and knows nothing of its content."""
    size = size_of(video) if video.suffix.lower() in MEDIA_SUFFIXES else None
    if size is None or not source.sha256:
        return size is not None
    if size != source.bytes:
        return False
    is_named_so = video.name == Path(source.path).name
    return (size > _HASHED_BYTES and is_named_so) or sha256_of(video) == source.sha256


class Catalog:
    def __init__(self, folder: Path, videos: Path | None, trials: Path | None) -> None:
        for path in (folder, videos):
            if path is not None and not path.is_dir():
                raise UsageError(f"{path} is not a folder. Name one that exists.")
        self.folder, self._videos, self._trials = folder.resolve(), videos, trials
        self._rows: dict[str, tuple[int, dict[str, Any]]] = {}
        self._sources: dict[Path, tuple[int, TrialSource]] = {}
        self.unread: list[str] = []
        self.results: dict[str, Result] = {}
        self.scan()
        if not self.results:
            cause = f"{folder} holds no result of screen, lookit, refine or room"
            raise UsageError(f"{cause}. Name a folder that one of them wrote into.")
        if trials is not None:
            self._trial_source(trials, ReadOptions())  # a fault in a named file is told at once

    def scan(self) -> None:
        """Find the results, which a command may have added to or taken from."""
        results, unread = {}, []
        for result in find_results(self.folder):
            try:
                if not result.run_file.is_file():  # a run was killed as it wrote the tables
                    update_result(result)
                if self._row(result)["command"] in _COMMANDS:
                    results[result.name] = result
            except (OSError, InputError):
                unread.append(f"{result.name}.run.json is not readable, and is left out.")
        if results.keys() != self.results.keys():
            self._sources = {}
        self.results, self.unread, self._scanned = results, unread, time.monotonic()

    def rows(self) -> list[dict[str, Any]]:
        """Give what the list says of each recording, as it now is."""
        if time.monotonic() - self._scanned > _SCAN_S:
            self.scan()
        return [self.row(name) for name in self.results]

    def row(self, name: str) -> dict[str, Any]:
        with suppress(OSError, InputError, KeyError):  # a command is writing or removing it
            return self._row(self.results[name])
        return self._rows[name][1]

    def _row(self, result: Result) -> dict[str, Any]:
        stamp, (earlier_stamp, earlier) = result.stamp(), self._rows.get(result.name, (0, {}))
        if stamp == earlier_stamp:
            return earlier
        run, path = result.run(), Path(result.name)
        video = VideoName.parse(path.name)  # Lookit's names are too long to read
        stems = result.settings().visit
        sureness = (run.quality.confidence or 0) * run.quality.coverage
        row = {
            "name": result.name,
            "label": f"{video.response[:8]} / {video.frame}" if video else result.name,
            "clip": video.frame if video else path.name,
            "visit": (path.parent / stems[0]).as_posix() if stems else result.name,
            "place": stems.index(path.name) if path.name in stems else 0,
            "command": run.command,
            "has_pixels": run.keypoint_source in (None, OWN_SOURCE),
            "frames": run.input.frames,
            "verdict": run.quality.verdict,
            "reasons": run.quality.reasons,
            "sureness": earlier.get("sureness", sureness),  # so that checking moves no row
            "checked": run.human.checked,
            "coders": run.human.coders,
            "excluded": run.human.excluded,
        }
        self._rows[result.name] = stamp, row
        return row

    def is_lookit(self, name: str) -> bool:
        return lookit_study(self.results[name].folder.parent).exists()

    def can_show(self, name: str) -> bool:
        """Whether its videos are found. Keypoints never had one, and are shown as skeletons."""
        result = self.results[name]
        try:
            for part in result.settings().input.videos if self.row(name)["has_pixels"] else ():
                self.video(result, part)
        except InputError:
            return False
        return True

    def look_in(self, videos: Path) -> None:
        """Take another folder as the one to which videos have moved."""
        self._videos = videos
        vars(self).pop("_files", None)

    def video(self, result: Result, source: Part) -> Path:
        """Give one of a result's videos, where it was or where it has gone."""
        path = result.find_input(source.path) if source.path else Path(f"{result.name}.mp4")
        if source.path and _is_same(path, source):
            return path
        files = [
            file / path.name if file.suffix.lower() == ".zip" else file for file in self._files
        ]
        if not source.sha256:
            files = [file for file in files if file.stem.casefold() == path.stem.casefold()]
        found = [file for file in files if _is_same(file, source)]
        if not found or (not source.sha256 and len(found) > 1):
            cause = "the video is not there, or is not the one that was coded"
            raise InputError(path, cause, "Say where it is, here or with --videos")
        return found[0]

    @cached_property
    def _files(self) -> list[Path]:
        files = sorted((self._videos or self.folder).rglob("*"))
        return [file for file in files if file.suffix.lower() in {*MEDIA_SUFFIXES, ".zip"}]

    def trials(self, name: str) -> pd.DataFrame:
        """Give the trials that were named, or else a `lookit`'s or `measure`'s, or none.

        Those that are marked in review are not among them.
        """
        result = self.results[name]
        with suppress(InputError, OSError):  # the table need not name every recording
            if source := self._source_for(name):
                facts = RecordingFacts.of(result)
                codes = Codes(result.run_file, "looks", no_trials(), no_trials(), None, None, facts)
                trials = source.trials_for(name, codes)
                return trials[trials["trial"] != "all"]  # `measure`'s name for a whole recording
        return no_trials()

    @property
    def trials_file(self) -> Path | None:
        """The table that was named for review, if one was."""
        return self._trials

    def _source_for(self, name: str) -> TrialSource | None:
        if self._trials:
            return self._trial_source(self._trials, ReadOptions())
        study = study_in(self.results[name].folder.parent if self.is_lookit(name) else self.folder)
        if study is None:
            return None
        if isinstance(record := study.record(), MeasureRecord) and record.inputs:
            if record.trials is None:
                return None
            if (given := study.folder / record.trials).exists():
                return self._trial_source(
                    given, ReadOptions.from_stored(record.reading, study.folder)
                )
        return self._trial_source(study.folder / "trials.csv", ReadOptions())

    def _trial_source(self, table: Path, options: ReadOptions) -> TrialSource:
        stamp = table.stat().st_mtime_ns if table.exists() else 0
        if table not in self._sources or self._sources[table][0] != stamp:
            self._sources[table] = stamp, TrialSource(table, list(self.results), options)
        return self._sources[table][1]

"""The results in a folder, their videos and their trials. Nothing else is ever opened."""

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
from lookwise.results.studies import find_results, study_in
from lookwise.results.zipped import size_of
from lookwise.update import update_result

GOAL = 0.2
"""The share of a recording that is worth checking."""

_COMMANDS = ("screen", "refine", "room")
_WORST_FIRST = {"poor": 0, "check": 1, "": 2, "good": 3}
_HASHED_BYTES = 50_000_000  # a longer video is known by its size, so that it opens at once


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
        self._sources: dict[Path, TrialSource] = {}
        self.unread: list[str] = []
        self.results: dict[str, Result] = {}
        for result in find_results(self.folder):
            try:
                if not result.run_file.is_file():  # a run was killed as it wrote the tables
                    update_result(result)
                if self._row(result)["command"] in _COMMANDS:
                    self.results[result.name] = result
            except (OSError, InputError):
                self.unread.append(f"{result.name}.run.json is not readable, and is left out.")
        if not self.results:
            cause = f"{folder} holds no result of screen, lookit, refine or room"
            raise UsageError(f"{cause}. Name a folder that one of them wrote into.")
        if trials is not None:
            self._trial_source(trials)  # a fault in a file that was named is told at once

    def rows(self) -> list[dict[str, Any]]:
        """List the recordings, the worst first. The order does not change as they are checked."""
        rows = []
        for result in self.results.values():
            with suppress(OSError, InputError):  # a command is writing it again
                rows.append(self._row(result))
        return sorted(rows, key=lambda row: (_WORST_FIRST[row["verdict"]], row["sureness"]))

    def _row(self, result: Result) -> dict[str, Any]:
        stamp, (earlier_stamp, earlier) = result.stamp(), self._rows.get(result.name, (0, {}))
        if stamp == earlier_stamp:
            return earlier
        run = result.run()
        video = VideoName.parse(Path(result.name).name)  # Lookit's names are too long to read
        row = {
            "name": result.name,
            "label": f"{video.response[:8]} / {video.frame}" if video else result.name,
            "command": run.command,
            "verdict": run.quality.verdict,
            "reasons": run.quality.reasons,
            "sureness": earlier.get(
                "sureness", (run.quality.confidence or 0) * run.quality.coverage
            ),
            "checked": run.human.checked,
            "coders": run.human.coders,
            "excluded": run.human.excluded,
        }
        self._rows[result.name] = stamp, row
        return row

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
            raise InputError(path, cause, "Give its folder as --videos")
        return found[0]

    @cached_property
    def _files(self) -> list[Path]:
        files = sorted((self._videos or self.folder).rglob("*"))
        return [file for file in files if file.suffix.lower() in {*MEDIA_SUFFIXES, ".zip"}]

    def trials(self, name: str) -> pd.DataFrame:
        """Give the trials that were named, or else a `lookit`'s or `measure`'s, or none."""
        result = self.results[name]
        study = study_in(result.folder.parent if result.settings().visit else self.folder)
        table = self._trials or (study.folder / "trials.csv" if study else None)
        with suppress(InputError):  # the table need not name every recording
            if table is not None:
                facts = RecordingFacts.of(result)
                codes = Codes(result.run_file, "looks", no_trials(), no_trials(), None, None, facts)
                return self._trial_source(table).trials_for(name, codes)[list(no_trials())]
        return no_trials()

    def _trial_source(self, table: Path) -> TrialSource:
        if table not in self._sources:
            self._sources[table] = TrialSource(table, list(self.results), ReadOptions())
        return self._sources[table]

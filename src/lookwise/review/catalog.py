"""The results in a folder, their videos and their trials. Nothing else is ever opened."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.codes.files import sha256_of
from lookwise.errors import InputError, UsageError
from lookwise.formats.model import Codes, ReadOptions, no_trials
from lookwise.formats.recording import facts_of_run
from lookwise.formats.trials import TrialSource
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.report.contents import measured_in, run_files
from lookwise.screen.stored import StoredRecording

GOAL = 0.2
"""The share of a recording that is worth checking."""

_COMMANDS = ("screen", "refine", "room")
_WORST_FIRST = {"poor": 0, "check": 1, "": 2, "good": 3}
_HASHED_BYTES = 50_000_000  # a longer video is known by its size, so that it opens at once


class Catalog:
    def __init__(self, folder: Path, videos: Path | None, trials: Path | None) -> None:
        for path in (folder, videos):
            if path is not None and not path.is_dir():
                raise UsageError(f"{path} is not a folder. Name one that exists.")
        self.folder, self._videos, self._trials = folder.resolve(), videos, trials
        self._rows: dict[str, tuple[int, dict[str, Any]]] = {}
        self._moved: dict[Path, Path] = {}
        self.unread: list[str] = []
        self.recordings: dict[str, StoredRecording] = {}
        for path in run_files(self.folder):
            name = path.relative_to(self.folder).as_posix().removesuffix(".run.json")
            try:
                if self._row(name, recording := StoredRecording.of(path))["command"] in _COMMANDS:
                    self.recordings[name] = recording
            except (OSError, ValueError, LookupError, TypeError, AttributeError):
                self.unread.append(f"{name}.run.json is not readable, and is left out.")
        if not self.recordings:
            cause = f"{folder} holds no result of screen, lookit, refine or room"
            raise UsageError(f"{cause}. Name a folder that one of them wrote into.")
        if trials is not None:
            _ = self._trial_source  # a fault in a file that was named is told at once

    def rows(self) -> list[dict[str, Any]]:
        """List the recordings, the worst first. The order does not change as they are checked."""
        rows = []
        for name, recording in self.recordings.items():
            with suppress(FileNotFoundError):  # a command is writing it again
                rows.append(self._row(name, recording))
        return sorted(rows, key=lambda row: (_WORST_FIRST[row["verdict"]], row["sureness"]))

    def _row(self, name: str, recording: StoredRecording) -> dict[str, Any]:
        stamp = recording.path.stat().st_mtime_ns
        earlier_stamp, earlier = self._rows.get(name, (0, {}))
        if stamp == earlier_stamp:
            return earlier
        run = json.loads(recording.path.read_bytes())
        quality, human = run.get("quality", {}), run.get("human", {})
        sureness = (quality.get("confidence") or 0) * quality.get("coverage", 0)
        row = {
            "name": name,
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

    def video(self, recording: StoredRecording) -> Path:
        """Give the video that a result was made from, where it was or where it has gone."""
        run = recording.run()
        stated = run["input"].get("video" if run["command"] == "refine" else "path")
        path = Path(stated or f"{recording.name}.mp4")
        if stated and self._is_input(path, run):
            return path
        if path not in self._moved:
            alike = self._videos_by_stem.get(path.stem.casefold(), [])
            found = [other for other in alike if self._is_input(other, run)]
            if len(found) != 1 and (run["command"] == "refine" or not found):
                cause = "the video is not there, or is not the one that was coded"
                raise InputError(path, cause, "Give its folder as --videos")
            self._moved[path] = found[0]
        return self._moved[path]

    @staticmethod
    def _is_input(path: Path, run: dict[str, Any]) -> bool:
        if path.suffix.lower() not in MEDIA_SUFFIXES or not path.is_file():
            return False
        if run["command"] == "refine":  # its input is a coding file
            return True
        size = path.stat().st_size
        if size != run["input"].get("bytes"):
            return False
        return size > _HASHED_BYTES or sha256_of(path) == run["input"]["sha256"]

    @cached_property
    def _videos_by_stem(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in sorted((self._videos or self.folder).rglob("*")):
            if path.suffix.lower() in MEDIA_SUFFIXES:
                found.setdefault(path.stem.casefold(), []).append(path)
        return found

    def trials(self, name: str) -> pd.DataFrame:
        """Give a recording's trials on the clock of its frames, or none."""
        path, columns = self.recordings[name].path, list(no_trials())
        with suppress(InputError):  # the table need not name every recording
            if self._trial_source is not None:
                codes = Codes(
                    path, "looks", no_trials(), no_trials(), None, None, facts_of_run(path)
                )
                return self._trial_source.trials_for(name, codes)[columns]
        return no_trials()

    @cached_property
    def _trial_source(self) -> TrialSource | None:
        """Take the trials that were named, or else those of a `lookit` or `measure` here."""
        record = measured_in(self.folder)
        path = self._trials or (record and record.with_name("trials.csv"))
        return TrialSource(path, list(self.recordings), ReadOptions()) if path else None

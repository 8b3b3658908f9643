"""What readers take and give."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import TypeAdapter

from lookwise.codes.timeline import SCREEN_LOOKS
from lookwise.errors import MALFORMED, UsageError
from lookwise.formats.recording import RecordingFacts, VideoFinder
from lookwise.results.files import relative_path
from lookwise.results.records import Source, fault_of
from lookwise.results.result import Result

Sides = Literal["participant", "image"]
IGNORE = "ignore"
"""Mapping a code to this drops it."""
KEEP = "keep"
"""Mapping a code, or `*`, to this takes it as the name of a target."""

_SPELLINGS = {look: look for look in SCREEN_LOOKS} | {"centre": "center", "outofframe": "missing"}


@dataclass(frozen=True)
class ReadOptions:
    """What a coding file may leave open. Nothing here is ever guessed."""

    format: str | None = None
    """The format's name. None tells it from the content."""
    videos: str | Path | None = None
    """The video, or a folder of videos or of lookwise's results, matched by stem."""
    fps: float | None = None
    """A constant frame rate, for formats that hold no times."""
    sides: Sides | None = None
    """Whose left the file means. None takes the format's custom."""
    mirrored: bool | None = None
    """Whether the video is mirrored, where no `run.json` says."""
    names: Mapping[str, str] = field(default_factory=dict)
    """A lab's own codes, and the look that each means. `*` stands for all others."""
    tiers: tuple[str, ...] = ()
    """The tiers, columns or subjects that hold looks: one for each person."""
    observation: str | None = None
    """The recording to take from a file that holds several."""
    uncoded: str | None = None
    """The look that holds between coded stretches. None makes them `missing`."""

    def __post_init__(self) -> None:
        if self.fps is not None and not (math.isfinite(self.fps) and 0 < self.fps <= 1000):
            raise UsageError("--fps must be above 0 and at most 1000.")
        if self.sides not in (None, "participant", "image"):
            raise UsageError("--sides must be participant or image.")
        if self.uncoded not in (None, *SCREEN_LOOKS):
            raise UsageError(f"--uncoded must be one of {', '.join(SCREEN_LOOKS)}.")
        if self.videos is not None and not Path(self.videos).exists():
            raise UsageError(f"{self.videos}: no such file or folder. Check --videos.")

    def stored_in(self, folder: Path) -> dict[str, Any]:
        """Give the options as a record in `folder` holds them."""
        videos = self.videos and relative_path(Path(self.videos), folder)
        stored = {option.name: getattr(self, option.name) for option in fields(self)}
        return stored | {"videos": videos, "names": dict(self.names), "tiers": list(self.tiers)}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], folder: Path) -> "ReadOptions":
        """Read what `stored_in` gave. Raises `UsageError` if the videos are no longer there."""
        try:
            videos = stored.get("videos") and folder / stored["videos"]
            return TypeAdapter(cls).validate_python({**stored, "videos": videos})
        except MALFORMED as error:
            raise UsageError(f"The stored options cannot be used ({fault_of(error)}).") from error

    @cached_property
    def video_finder(self) -> VideoFinder | None:
        return None if self.videos is None else VideoFinder(Path(self.videos))

    @cached_property
    def _folded_names(self) -> dict[str, str]:
        return {code.strip().casefold(): look for code, look in self.names.items()}

    def renamed(self, name: str) -> str:
        """Give the name that the map has for a person or free target, or the name itself."""
        return self.look_of(name, others=False) or name

    def look_of(
        self, code: str, known: Mapping[str, str] | None = None, *, others: bool = True
    ) -> str | None:
        """Give the look that a code means, `IGNORE`, or None for an unknown code.

        `known` holds a format's own words. `others` says whether `*` applies.
        """
        folded = code.strip().casefold()
        meant = (
            self.names.get(code.strip())
            or self._folded_names.get(folded)
            or (known or {}).get(folded)
            or _SPELLINGS.get(folded)
            or (self.names.get("*") if others else None)
        )
        if meant is None:
            return None
        return code.strip() if meant == KEEP else _SPELLINGS.get(meant.casefold(), meant)


def grouped(warnings: Iterable[tuple[Path, str]]) -> list[str]:
    """Give each warning once, after the first file that it is about."""
    files: dict[str, list[Path]] = {}
    for path, warning in warnings:
        files.setdefault(warning, []).append(path)
    return [
        f"{first}{f' and {len(others)} more' * bool(others)}: {warning}"
        for warning, (first, *others) in files.items()
    ]


def no_trials() -> pd.DataFrame:
    return pd.DataFrame(columns=["trial", "onset_ms", "offset_ms"])


@dataclass(frozen=True)
class Coding:
    """A file's content in the file's own sides and on its own clock."""

    looks: pd.DataFrame
    trials: pd.DataFrame = field(default_factory=no_trials)
    frames: pd.DataFrame | None = None
    """Of per-frame formats: `frame, time_ms, look, confidence, reason`, and any other columns."""
    sides: Sides | None = None
    """Whose left it is, where the file itself settles that."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Codes:
    """A coding file's content, in the participant's sides and in ms from the first frame."""

    path: Path
    format: str
    looks: pd.DataFrame
    """Has `LOOK_COLUMNS`. Each person's looks are in order, with no gap or overlap."""
    trials: pd.DataFrame
    """`trial, onset_ms, offset_ms` and any further columns. Empty if the file marks none."""
    frames: pd.DataFrame | None
    """Of per-frame formats: `frame, time_ms, look, confidence, reason`, and any other columns."""
    file_sides: Sides | None
    """Whose left the file meant. None if it has no sides."""
    recording: RecordingFacts
    warnings: tuple[str, ...] = ()

    def source_for(self, result: Result) -> Source:
        """Describe the file, for the record of a result that is made from it."""
        return Source(
            format=self.format,
            sides=self.file_sides,
            video=result.stored_path(self.recording.video) if self.recording.video else None,
            first_frame_offset_ms=self.recording.first_frame_offset_ms,
            on_player_clock=not self.recording.doubt,
        )

    @property
    def has_video_times(self) -> bool:
        """False where times count within trials, and the trials lie at made-up places."""
        return self.format != "peyecoder"

    @property
    def reading(self) -> str:
        """Say how the file was read, for a summary."""
        if self.file_sides is None:
            return f"{self.format}, no sides"
        mirrored = f" (mirrored: {self.recording.mirroring.state})" * (self.file_sides == "image")
        return f"{self.format}, the {self.file_sides}'s sides{mirrored}"

"""Finding and reading the coding files that go with recordings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lookwise.codes.sides import Mirroring
from lookwise.codes.timeline import SCREEN_LOOKS
from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import find_codes, match_names
from lookwise.formats.model import ReadOptions
from lookwise.formats.read import read_codes
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import NOT_CODED, screen_looks
from lookwise.results.recordings import Inputs, Recording, as_paths
from lookwise.screen.settings import ScreenSettings
from lookwise.vision.observations import Observations


def match_labels(
    labels: Inputs, recordings: Sequence[Recording], reading: ReadOptions | None = None
) -> dict[str, Path]:
    """Give the coding file of each recording that has one, by the recording's name."""
    named = as_paths(labels)
    if absent := [path for path in named if not path.exists()]:
        raise UsageError(f"{absent[0]}: no such file or folder. Check the path of the labels.")
    format = reading.format if reading else None
    files = {file.name: file.path for file in find_codes(named, format)}
    if len(recordings) == 1 and len(named) == 1 and named[0].is_file():
        return {recordings[0].name: named[0]}
    pairs = match_names([recording.name for recording in recordings], files)
    paired = {files[name] for name in pairs.values()}
    if not pairs or (unpaired := [path for path in named if path.is_file() and path not in paired]):
        path = unpaired[0] if pairs else named[0]
        raise UsageError(f"{path}: no video has these labels' name. Give both the same stem.")
    return {name: files[other] for name, other in pairs.items()}


def facts_of(seen: Observations, settings: ScreenSettings) -> RecordingFacts:
    offset_ms = seen.identity["first_frame_offset_ms"]
    mirroring, targets = Mirroring.stated(settings.mirrored), tuple(settings.targets)
    return RecordingFacts(mirroring, offset_ms, lambda: seen.time_ms, targets=targets)


def read_labels(
    path: Path, seen: Observations, settings: ScreenSettings, reading: ReadOptions | None = None
) -> pd.DataFrame:
    """Give the looks that a human coded, in the participant's sides and on the frames' clock."""
    options = replace(reading or ReadOptions(), mirrored=settings.mirrored)
    codes = read_codes(path, options, facts_of(seen, settings))
    # Sides read off the picture change their names if the recording is later marked mirrored.
    looks = codes.looks.assign(
        mirrored=bool(settings.mirrored) if codes.file_sides == "image" else None
    )
    screen_looks(path, looks, "screen", {*SCREEN_LOOKS, *settings.targets})
    looks = looks[(looks["source"] != "model") & (looks["reason"] != NOT_CODED)]
    if not (looks["onset_ms"] <= seen.time_ms[-1]).any():
        cause = "it holds no look that a human coded within the video's time"
        raise InputError(path, cause, "Give a person's codes of this video as labels")
    if settings.layout == "single":
        return looks.replace({"target": dict.fromkeys(("left", "right", "center"), "on")})
    if (looks["target"] == "on").any():
        raise InputError(path, "it codes on, and no sides", "Give --layout single")
    return looks

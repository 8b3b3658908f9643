"""The front door for coding files. Sides and clocks are converted here, and nowhere further in."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from lookwise.codes.sides import OPPOSITE, Mirroring
from lookwise.codes.timeline import SCREEN_LOOKS, SIDES
from lookwise.errors import InputError
from lookwise.formats.model import KEEP, Codes, Coding, ReadOptions, Sides
from lookwise.formats.recording import RecordingFacts, facts_beside
from lookwise.formats.registry import Format, format_of
from lookwise.formats.spans import moved

MOST_BYTES = 2_000_000_000


def read_codes(
    path: str | Path,
    options: ReadOptions | None = None,
    recording: RecordingFacts | None = None,
    *,
    sides_if_open: bool = False,
) -> Codes:
    """Read a coding file of any format, into the participant's sides and ms from the first frame.

    `recording` gives the mirroring, clock offset and frame times where the caller knows them. A
    `run.json` beside one of our own tables comes first. With `sides_if_open`, `options.sides`
    yields to a file that settles its own sides, where it would otherwise be refused.
    """
    path, options = Path(path), options or ReadOptions()
    if not path.is_file():
        raise InputError(path, "no such file", "Check the path")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(path, "it is over 2 GB", "Give one recording's codes in each file")
    try:
        format = format_of(path, options.format)
        recording = _facts(path, options, recording)
        areas = {name: KEEP for name in recording.targets if name not in SCREEN_LOOKS}
        options = replace(options, names={**areas, **options.names}) if areas else options
        coding = format.read(path, options, recording)
    except OSError as error:
        raise InputError(path, error.strerror or str(error), "Check its permissions") from error
    sides = _whose_sides(path, format, coding, options, sides_if_open)
    looks, trials, frames = coding.looks, coding.trials, coding.frames
    warnings = (*coding.warnings, recording.doubt) if recording.doubt else coding.warnings
    codes = Codes(path, format.name, looks, trials, frames, sides, recording, warnings)
    if sides == "image":
        codes = across_the_camera(codes)
    return shifted(codes, -recording.first_frame_offset_ms) if format.player_clock else codes


def across_the_camera(codes: Codes) -> Codes:
    """Turn the image's sides into the participant's, or back, by the recording's mirroring."""
    swap = {side: codes.recording.mirroring.convert(side) for side in OPPOSITE}

    def turned(table: pd.DataFrame, column: str) -> pd.DataFrame:
        if column not in table:
            return table
        table = table.assign(**{column: table[column].replace(swap)})
        return table.rename(columns={f"p_{old}": f"p_{new}" for old, new in swap.items()})

    return replace(
        codes,
        looks=turned(codes.looks, "target"),
        trials=turned(codes.trials, "target_side"),
        frames=None if codes.frames is None else turned(codes.frames, "look"),
    )


def shifted(codes: Codes, by_ms: float) -> Codes:
    return replace(codes, looks=moved(codes.looks, by_ms), trials=moved(codes.trials, by_ms))


def _facts(path: Path, options: ReadOptions, given: RecordingFacts | None) -> RecordingFacts:
    own = facts_beside(path)
    facts = own or given
    if options.video_finder is not None and (own is None or own.frame_times is None):
        found = options.video_finder.facts_for(path)
        facts = found if facts is None else replace(facts, frame_times=found.frame_times)
    facts = facts or RecordingFacts()
    if options.mirrored is None:
        return facts
    if facts.run_file is not None and facts.mirroring.mirrored != options.mirrored:
        raise InputError(
            path,
            f"{facts.run_file.name} says mirrored: {facts.mirroring.state}, against the option",
            "Leave the option out, or code the video again with it",
        )
    return replace(facts, mirroring=Mirroring.stated(options.mirrored))


def _whose_sides(
    path: Path, format: Format, coding: Coding, options: ReadOptions, if_open: bool
) -> Sides | None:
    if coding.sides and options.sides not in (None, coding.sides) and not if_open:
        cause = f"this {format.name} file has the {coding.sides}'s sides, against --sides"
        raise InputError(path, cause, "Leave it out. To choose an output's sides, use --to-sides")
    sides = coding.sides or options.sides or format.sides
    if sides is None and coding.looks["target"].isin(SIDES).any():
        raise InputError(
            path,
            f"a {format.name} file does not say whose left it means",
            "Give --sides participant (the side of the screen that they look at) "
            "or --sides image (as seen in the video)",
        )
    return sides

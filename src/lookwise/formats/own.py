"""lookwise's own `looks.csv` and `frames.csv`."""

from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.looks import LOOK_COLUMNS, PARTICIPANT
from lookwise.codes.timeline import SCREEN_LOOKS
from lookwise.errors import InputError
from lookwise.formats.model import Codes, Coding, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import coding_from_frames, looks_from_spans, screen_looks, translate
from lookwise.formats.tables import Columns, Table, listed, read_table
from lookwise.results.files import write_table

LOOKS_HEADER: Columns = [["person"], ["target"], ["onset_ms"], ["offset_ms"]]
FRAMES_HEADER: Columns = [["frame"], ["time_ms"], ["look"]]

_PROBABILITIES = ["p_left", "p_right", "p_away"]
_GEOMETRY = [
    *(f"{part}_{angle}_deg" for part in ("gaze", "head") for angle in ("yaw", "pitch")),
    *(f"face_{measure}" for measure in "xywh"),
]


def people_of(table: Table, options: ReadOptions) -> tuple[Table, "pd.Series[str]"]:
    """Give the rows of the people who are wanted, and the person of each."""
    people = table.text("person").replace("", PARTICIPANT)
    if options.tiers and people.nunique() > 1:
        if absent := set(options.tiers) - set(people):
            cause = f"it has no person {listed(absent)}, only {listed(people.unique())}"
            raise InputError(table.path, cause, "Check --tier")
        wanted = people.isin(options.tiers)
        table, people = table.where(wanted), people[wanted]
    return table, people.map({person: options.renamed(person) for person in set(people)})


def read_looks(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    table, people = people_of(read_table(path, LOOKS_HEADER), options)
    targets = table.text("target")
    # A screen result has no free targets, so an unknown word in one is a slip.
    free = {person.casefold() for person in set(people)} != {PARTICIPANT}
    spans = pd.DataFrame(
        {
            "person": people,
            "target": translate(path, targets.replace("", "missing"), options, free=free),
            "onset_ms": table.times("onset_ms"),
            "offset_ms": table.times("offset_ms"),
            "reason": table.text("reason").mask(targets == "", "no target"),
            "source": table.text("source"),
        }
    )
    if table.find("confidence"):
        spans["confidence"] = table.numbers("confidence", empty_ok=True)
    return Coding(looks_from_spans(path, spans, options.uncoded), sides="participant")


def read_frames(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    kept = {"frame", "time_ms", "look", "reason", "source", *_PROBABILITIES}
    table = read_table(path, FRAMES_HEADER, only=kept)
    numbers = table.numbers("frame", large=True)
    table.refuse("frame", (numbers < 0) | (numbers > 1e8) | (numbers % 1 != 0), "is no frame")
    frames = pd.DataFrame(
        {
            "frame": numbers.astype(int),
            "time_ms": table.times("time_ms"),
            "look": translate(path, table.text("look"), options),
            "reason": table.text("reason"),
            "source": table.text("source", default="model").str.lower(),
        }
    )
    for name in _PROBABILITIES:
        frames[name] = table.numbers(name, empty_ok=True) if table.find(name) else np.nan
    looks = ("left", "right", "away", "on")
    chances = [*(frames[name] for name in _PROBABILITIES), 1 - frames["p_away"]]
    frames["confidence"] = np.select([frames["look"] == look for look in looks], chances, np.nan)
    return coding_from_frames(path, frames, "participant")


def write_looks(codes: Codes, path: Path) -> None:
    write_table(codes.looks[LOOK_COLUMNS], path)


def write_frames(codes: Codes, path: Path) -> None:
    write_table(frames_table(codes), path)


def frames_table(codes: Codes) -> pd.DataFrame:
    assert codes.frames is not None
    screen_looks(codes.path, codes.looks, "frames.csv", set(SCREEN_LOOKS))
    columns = ["frame", "time_ms", "look", *_PROBABILITIES, "reason", "source", *_GEOMETRY]
    frames = codes.frames.reindex(columns=columns)
    for name in _PROBABILITIES:  # other tools keep only the chosen look's probability
        chosen = codes.frames["confidence"].where(frames["look"] == name.removeprefix("p_"))
        frames[name] = frames[name].fillna(chosen.round(4))
    return frames

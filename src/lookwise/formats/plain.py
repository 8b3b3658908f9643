"""A plain table of onset, offset and look, as a lab keeps in a spreadsheet."""

from pathlib import Path

import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.looks import PARTICIPANT
from lookwise.errors import InputError
from lookwise.formats.model import Codes, Coding, ReadOptions, no_trials
from lookwise.formats.own import people_of
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import looks_from_spans, names_people, translate
from lookwise.formats.tables import Columns, Table, read_table
from lookwise.formats.tracks import one_observation, stated_sides
from lookwise.results.files import write_table

_MS, _SECONDS = ("_ms", "_msec", "_milliseconds"), ("_s", "_sec", "_secs", "_seconds")
_SHORTEST_LONGEST_MS = 1000


def timed(*words: str) -> list[str]:
    """Give the names that a column of times may go by."""
    return [word + unit for word in words for unit in (*_MS, *_SECONDS, "")]


ONSET = timed("onset", "start", "start_time", "onset_time", "begin", "begin_time")
OFFSET = timed("offset", "end", "stop", "end_time", "offset_time", "stop_time")
DURATION = timed("duration")
LOOK = ["look", "target", "code", "label", "gaze", "direction"]
HEADER: Columns = [ONSET, OFFSET + DURATION, LOOK]


def times_in(table: Table, name: str, *, empty_ok: bool = False) -> Floats:
    return table.times(name, seconds=name.endswith(_SECONDS), empty_ok=empty_ok)


def read_spans(table: Table, onset: list[str], offset: list[str]) -> pd.DataFrame:
    """Read `onset_ms` and `offset_ms`, from an onset and either an offset or a duration."""
    onsets = times_in(table, table.need(*onset))
    end = table.need(*offset, *DURATION)
    offsets = times_in(table, end) + (onsets if end in DURATION else 0)
    table.refuse(end, offsets < onsets, "ends it before it begins")
    return pd.DataFrame({"onset_ms": onsets, "offset_ms": offsets}, index=table.cells.index)


def refuse_seconds(table: Table, name: str, ms: "pd.Series[float]", least_ms: float) -> None:
    """A column with no unit is read as ms, unless nothing then lasts `least_ms`."""
    on_clock = table.cells[name].str.contains(":").any()
    if not name.endswith(_MS + _SECONDS) and not on_clock and ms.max() < least_ms:
        cause = f"{table.titles[name]} has no unit, and its times are too short to be ms"
        remedy = f"Put the unit in each time column's name: {name}_s or {name}_ms"
        raise InputError(table.path, cause, remedy)


def refuse_spans_in_seconds(table: Table, onset: str, spans: pd.DataFrame) -> None:
    refuse_seconds(table, onset, spans["offset_ms"] - spans["onset_ms"], _SHORTEST_LONGEST_MS)


def read(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    table = one_observation(
        read_table(path, HEADER, fps=options.fps), options, "recording", "file", "video"
    )
    table, people = people_of(table, options)
    sides = stated_sides(path, table.text("sides").unique())
    free = sides is not None and set(people) != {PARTICIPANT}
    free |= names_people(table.text(*LOOK), table.text("person"))
    spans = read_spans(table, ONSET, OFFSET).assign(
        person=people,
        target=translate(path, table.text(*LOOK), options, free=free),
        reason=table.text("reason"),
        source=table.text("source", default="human"),
    )
    looks = looks_from_spans(path, spans, options.uncoded)
    refuse_spans_in_seconds(table, table.need(*ONSET), looks)
    names = table.names("trial")
    if not (names != "").any():
        return Coding(looks, no_trials(), sides=sides)
    by_trial = spans.assign(trial=names)[names != ""].groupby("trial", sort=False)
    trials = by_trial.agg({"onset_ms": "min", "offset_ms": "max"}).reset_index()
    return Coding(looks, trials, sides=sides)


def write(codes: Codes, path: Path) -> None:
    looks = codes.looks.rename(columns={"target": "look"}).assign(sides=codes.file_sides)
    person = ["person"] * (set(looks["person"]) != {PARTICIPANT})
    write_table(looks[["onset_ms", "offset_ms", "look", *person, "sides", "source"]], path)

"""A person's own files of a recording: names and corrected targets. They are only read here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.formats.poses.layouts import FARTHEST_PX
from lookwise.formats.tables import Table, read_table
from lookwise.room.regions import RESERVED_NAMES

REGIONS, NAMES, TARGETS = "regions.json", "names.csv", "targets.csv"
"""The files in `<stem>.human/`."""

_ANCHOR = ("time_ms", "x", "y")
_TARGET_ANCHOR = tuple(f"target_{name}" for name in _ANCHOR)


@dataclass(frozen=True)
class Anchor:
    """Whoever has their head at this place, at this time."""

    time_ms: float
    x: float
    y: float
    file: str
    line: int


@dataclass(frozen=True)
class Name:
    name: str
    who: Anchor


@dataclass(frozen=True)
class Correction:
    who: Anchor
    onset_ms: float
    offset_ms: float
    target: str | Anchor


@dataclass(frozen=True)
class Unmatched:
    """A line of a person's file that could not be applied."""

    file: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}, was not applied: {self.cause}."


def read_names(path: Path) -> list[Name]:
    table = read_table(path, [["name"], *([name] for name in _ANCHOR)])
    names = table.names("name").str.replace(r"\s+", " ", regex=True)
    wrong = (names == "") | names.str.isdecimal() | names.str.casefold().isin(RESERVED_NAMES)
    remedy = f"Use a name such as P1, and no number or {', '.join(RESERVED_NAMES)}"
    table.refuse("name", wrong, "cannot be a person's name", remedy)
    return list(map(Name, names, _anchors(table, _ANCHOR)))


def read_corrections(path: Path) -> list[Correction]:
    table = read_table(path, [[name] for name in (*_ANCHOR, "onset_ms", "offset_ms", "target")])
    onsets, offsets = table.times("onset_ms"), table.times("offset_ms")
    table.refuse("offset_ms", offsets <= onsets, "is not after the onset")
    targets: dict[int, str | Anchor] = dict(
        zip(table.cells.index, table.names("target"), strict=True)
    )
    pointed = table.text("target_x") != ""
    table.refuse("target", (table.text("target") == "") & ~pointed, "is no target")
    if pointed.any():
        anchors = _anchors(table.where(pointed), [table.need(name) for name in _TARGET_ANCHOR])
        targets |= {anchor.line: anchor for anchor in anchors}
    who = _anchors(table, _ANCHOR)
    return list(map(Correction, who, onsets.tolist(), offsets.tolist(), targets.values()))


def _anchors(table: Table, columns: Sequence[str]) -> list[Anchor]:
    time, x, y = columns
    for name in (x, y):
        table.refuse(name, np.abs(table.numbers(name)) >= FARTHEST_PX, "is no place in a picture")
    rows = np.column_stack([table.times(time), table.numbers(x), table.numbers(y)]).tolist()
    return [
        Anchor(row[0], row[1], row[2], table.path.name, int(line))
        for row, line in zip(rows, table.cells.index, strict=True)
    ]

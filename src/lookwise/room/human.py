"""Names and corrected targets, and the tables that users write them in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.formats.poses.layouts import FARTHEST_PX
from lookwise.formats.tables import Table, read_table
from lookwise.results.records import Number
from lookwise.room.regions import HANDS, RESERVED_NAMES

NAME_RULE = f"Use a name such as P1, and no number or {', '.join(RESERVED_NAMES)}"

_ANCHOR = ("time_ms", "x", "y")
_TARGET_ANCHOR = tuple(f"target_{name}" for name in _ANCHOR)


@dataclass(frozen=True)
class Anchor:
    """Whoever has their head at this place, at this time."""

    time_ms: Number
    x: Number
    y: Number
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
    at_hands: bool = False
    """Whether the target is the hands of the person at that anchor, and not their head."""


@dataclass(frozen=True)
class Unmatched:
    """A line of a person's file that could not be applied."""

    file: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}, was not applied: {self.cause}."


def is_name(text: str) -> bool:
    return bool(text) and not text.isdecimal() and text.casefold() not in RESERVED_NAMES


def read_names(path: Path, undone: Collection[str] = ()) -> list[Name]:
    """`undone` has the marks, in the column `edit`, of lines to pass over."""
    table = _read(path, ("name", *_ANCHOR), undone)
    names = table.names("name").str.replace(r"\s+", " ", regex=True)
    wrong = [not is_name(name) for name in names]
    table.refuse("name", wrong, "cannot be a person's name", NAME_RULE)
    return list(map(Name, names, _anchors(table, _ANCHOR)))


def read_corrections(path: Path, undone: Collection[str] = ()) -> list[Correction]:
    table = _read(path, (*_ANCHOR, "onset_ms", "offset_ms", "target"), undone)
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
    at_hands = (pointed & (table.text("target").str.casefold() == HANDS)).tolist()
    return list(map(Correction, who, onsets.tolist(), offsets.tolist(), targets.values(), at_hands))


def _read(path: Path, columns: Sequence[str], undone: Collection[str]) -> Table:
    table = read_table(path, [[name] for name in columns])
    return table.where(~table.text("edit").isin(undone))


def _anchors(table: Table, columns: Sequence[str]) -> list[Anchor]:
    time, x, y = columns
    for name in (x, y):
        table.refuse(name, np.abs(table.numbers(name)) >= FARTHEST_PX, "is no place in a picture")
    rows = np.column_stack([table.times(time), table.numbers(x), table.numbers(y)]).tolist()
    return [
        Anchor(row[0], row[1], row[2], table.path.name, int(line))
        for row, line in zip(rows, table.cells.index, strict=True)
    ]

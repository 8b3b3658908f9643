"""All the human work on a room recording: the user's own files, and then the journal's edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lookwise.formats.poses.sequence import read_json
from lookwise.results.edits import Clock, Edit, Naming, Shape, Targeting, TimedRoomEdit
from lookwise.results.journal import Journal
from lookwise.results.result import NAMES_FILE, REGIONS_FILE, TARGETS_FILE, Result
from lookwise.room import joining
from lookwise.room.human import Anchor, Correction, Name, Unmatched, read_corrections, read_names
from lookwise.room.regions import Region, Size, drawn_size, parse_regions, replaced
from lookwise.room.setup import Setup

Line = Name | Correction
Drawn = tuple[dict[str, Any], Size | None]
"""A shape as LabelMe has it, and the size of the picture that it was drawn on."""

_FOOTAGE_GONE = "the file that it is about is no longer part of this recording"


@dataclass(frozen=True)
class RoomWork:
    regions: Sequence[Region] = ()
    names: Sequence[Name] = ()
    corrections: Sequence[Correction] = ()
    unmatched: Sequence[Unmatched] = ()
    clocks: dict[str, Clock] = field(default_factory=dict)
    """For `Setup.clocks`."""


@dataclass(frozen=True)
class RoomEdits:
    """A journal's edits, told apart from those that 0.2.0 has written into the user's files."""

    result: Result
    journal: Journal

    @property
    def to_apply(self) -> list[Edit]:
        in_files = {edit.id for edit in self.result.edits_in_own_files()}
        return [edit for edit in self.journal.standing(Edit) if edit.id not in in_files]

    @property
    def to_take_back(self) -> list[Edit]:
        standing = {edit.id for edit in self.journal.standing(Edit)}
        return [edit for edit in self.result.edits_in_own_files() if edit.id not in standing]

    @property
    def undone_marks(self) -> set[str]:
        return {edit.entry.edit for edit in self.to_take_back if isinstance(edit, TimedRoomEdit)}

    def shapes(self) -> list[Drawn]:
        """Give the recording's own shapes, which come after those of `--regions`."""
        path, shapes = self.result.human_file(REGIONS_FILE), []
        if path.is_file():
            parse_regions(content := read_json(path), path)
            shapes = [(shape, drawn_size(content)) for shape in content["shapes"]]
        steps = [(e, e.kind == "erase") for e in self.to_take_back[::-1] if isinstance(e, Shape)]
        steps += [(e, e.kind == "region") for e in self.to_apply if isinstance(e, Shape)]
        for edit, adds in steps:
            shapes = [one for one in shapes if not _is_same(one[0], edit.entry)]
            shapes += [(edit.entry, edit.size)] if adds else []
        return shapes

    def regions(self, size: Size | None) -> list[Region]:
        path, regions = self.result.human_file(REGIONS_FILE), []
        for shape, drawn in self.shapes():
            width, height = drawn or (None, None)
            content = {"shapes": [shape], "imageWidth": width, "imageHeight": height}
            regions += parse_regions(content, path, size)
        return regions


def _is_same(shape: dict[str, Any], other: dict[str, Any]) -> bool:
    return shape == other or ("edit" in shape and shape["edit"] == other.get("edit"))


def gather_work(
    edits: RoomEdits, setup: Setup, size: Size | None, before: Clock, now: Clock
) -> RoomWork:
    """Put all human work on the recording's clock of `now`.

    A line of a user's file that was not read before is taken to be on the clock of `before`.
    """
    written = [*setup.names, *_lines_in_files(edits)]
    clocks = {
        key: setup.clocks.get(key, clock_for(line, before))
        for line in written
        for key in [_key(line)]
    }
    tied: list[tuple[Line, Clock | None]] = [(line, clocks[_key(line)]) for line in written]
    lines, unmatched = [], []
    for line, then in (*tied, *_lines_in_journal(edits)):
        lines += (pieces := _moved(line, then, now))
        if not pieces:
            unmatched.append(Unmatched(line.who.file, line.who.line, _FOOTAGE_GONE))
    given = parse_regions(setup.regions, edits.result.folder / setup.regions_file, size)
    return RoomWork(
        replaced(given, edits.regions(size)),
        [line for line in lines if isinstance(line, Name)],
        [line for line in lines if isinstance(line, Correction)],
        unmatched,
        {key: clock for key, clock in clocks.items() if clock},
    )


def _lines_in_files(edits: RoomEdits) -> Iterator[Line]:
    if (path := edits.result.human_file(NAMES_FILE)).is_file():
        yield from read_names(path, edits.undone_marks)
    if (path := edits.result.human_file(TARGETS_FILE)).is_file():
        yield from read_corrections(path, edits.undone_marks)


def _lines_in_journal(edits: RoomEdits) -> Iterator[tuple[Line, Clock | None]]:
    numbers = {edit.id: number for number, edit in enumerate(edits.journal.edits, start=1)}
    for edit in edits.to_apply:
        if isinstance(edit, Naming | Targeting):
            yield line_of(edit, numbers[edit.id]), edit.clock


def line_of(edit: Naming | Targeting, number: int = 0) -> Line:
    who = Anchor(edit.entry.time_ms, edit.entry.x, edit.entry.y, "edits.jsonl", number)
    if isinstance(edit, Naming):
        return Name(edit.entry.name, who)
    entry = edit.entry
    head = replace(who, time_ms=entry.target_time_ms, x=entry.target_x, y=entry.target_y)
    return Correction(who, entry.onset_ms, entry.offset_ms, entry.target or head)


def clock_for(line: Line, clock: Clock) -> Clock:
    """Give the part of a recording's clock that a line's times lie in."""
    return joining.touched(clock, _stretches(line))


def _stretches(line: Line) -> list[joining.Stretch]:
    stretches = [joining.moment(line.who.time_ms)]
    if isinstance(line, Correction):
        stretches.append((line.onset_ms, line.offset_ms))
        if isinstance(line.target, Anchor):
            stretches.append(joining.moment(line.target.time_ms))
    return stretches


def _key(line: Line) -> str:
    """Tell a line by its head and times, since its number and words can change."""
    times = (time for stretch in _stretches(line) for time in stretch)
    return " ".join(f"{number:.3f}" for number in (line.who.x, line.who.y, *times))


def _moved(line: Line, then: Clock | None, now: Clock) -> list[Line]:
    def anchored(anchor: Anchor) -> list[Anchor]:
        pieces = joining.moved(joining.moment(anchor.time_ms), then, now)
        return [replace(anchor, time_ms=onset) for onset, _ in pieces[:1]]

    if isinstance(line, Name):
        return [Name(line.name, who) for who in anchored(line.who)]
    targets = anchored(line.target) if isinstance(line.target, Anchor) else [line.target]
    return [
        Correction(who, *stretch, target, line.at_hands)
        for who in anchored(line.who)
        for target in targets
        for stretch in joining.moved((line.onset_ms, line.offset_ms), then, now)
    ]

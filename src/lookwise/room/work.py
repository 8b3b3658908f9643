"""All the human work on a room recording: the user's own files, and then the journal's edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from lookwise.formats.poses.sequence import read_json
from lookwise.results.edits import (
    AcceptedTargets,
    Clock,
    CorrectedTarget,
    Edit,
    Exclusion,
    Head,
    Naming,
    Regrouping,
    Shape,
    Targeting,
    TimedRoomEdit,
)
from lookwise.results.journal import Journal
from lookwise.results.records import HumanSummary
from lookwise.results.result import NAMES_FILE, REGIONS_FILE, TARGETS_FILE, Result
from lookwise.room import joining
from lookwise.room.human import Anchor, Correction, Name, Unmatched, read_corrections, read_names
from lookwise.room.regions import Region, Size, drawn_size, parse_regions, replaced
from lookwise.room.regrouping import Change
from lookwise.room.setup import Setup

Line = Name | Correction | Change
Drawn = tuple[dict[str, Any], Size | None]
"""A shape as LabelMe has it, and the size of the picture that it was drawn on."""
Renamed = tuple[int, str, str]
"""The number of an edit, a region's name before it in lower case, and its name after it."""

JOURNAL = "edits.jsonl"
_FOOTAGE_GONE = "the file that it is about is no longer part of this recording"


@dataclass(frozen=True)
class RoomWork:
    regions: Sequence[Region] = ()
    names: Sequence[Name] = ()
    corrections: Sequence[Correction] = ()
    unmatched: Sequence[Unmatched] = ()
    clocks: dict[str, Clock] = field(default_factory=dict)
    """For `Setup.clocks`."""
    changes: Sequence[Change] = ()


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

    def regions(self, setup: Setup, size: Size | None) -> tuple[list[Region], list[Renamed]]:
        """Give the regions of `--regions` and of the recording, as edited, and their renamings."""
        given = parse_regions(setup.regions, self.result.folder / setup.regions_file, size)
        own, renamed = [self._region(*drawn, size) for drawn in self._shapes_in_file()], []
        numbers = self.numbers
        for edit in self.to_apply:
            if not isinstance(edit, Shape):
                continue
            new = self._region(edit.entry, edit.size, size)
            old = self._region(edit.replaces, edit.size, size) if edit.replaces else new
            shapes = next((some for some in (own, given) if _place_of(old, some) is not None), own)
            if (place := _place_of(old, shapes)) is None:
                own += [new] if edit.kind == "region" else []
                continue
            shapes[place : place + 1] = [new] if edit.kind == "region" else []
            names = {region.name.casefold() for region in replaced(given, own) if region.is_target}
            if edit.replaces and old.is_target and old.name.casefold() not in names:
                renamed.append((numbers[edit.id], old.name.casefold(), new.name))
        return replaced(given, own), renamed

    def summary(self, gaze: pd.DataFrame) -> HumanSummary:
        """Give the `human` part of `run.json`."""
        exclusion = self.journal.latest(Exclusion)
        return HumanSummary(
            revision=self.journal.revision,
            coders=sorted({edit.coder for edit in self.journal.standing(Edit)}),
            checked=round(float((gaze["source"] == "human").sum() / max(len(gaze), 1)), 4),
            excluded=exclusion.reason if exclusion else "",
        )

    @property
    def numbers(self) -> dict[str, int]:
        """Each edit's place in the journal, from 1."""
        return {edit.id: number for number, edit in enumerate(self.journal.edits, start=1)}

    def _shapes_in_file(self) -> list[Drawn]:
        path, shapes = self.result.human_file(REGIONS_FILE), []
        if path.is_file():
            parse_regions(content := read_json(path), path)
            shapes = [(shape, drawn_size(content)) for shape in content["shapes"]]
        for edit in self.to_take_back[::-1]:
            if isinstance(edit, Shape):
                shapes = [one for one in shapes if not _is_same(one[0], edit.entry)]
                shapes += [(edit.entry, edit.size)] if edit.kind == "erase" else []
        return shapes

    def _region(self, shape: dict[str, Any], drawn: Size | None, size: Size | None) -> Region:
        width, height = drawn or (None, None)
        content = {"shapes": [shape], "imageWidth": width, "imageHeight": height}
        return parse_regions(content, self.result.human_file(REGIONS_FILE), size)[0]


def _place_of(region: Region, regions: Sequence[Region]) -> int | None:
    for place, other in enumerate(regions):
        is_alike = (other.name, len(other.outline)) == (region.name, len(region.outline))
        if is_alike and abs(other.outline - region.outline).max() < 0.01:
            return place
    return None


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
        key: setup.clocks.get(key, clock_for([line], before))
        for line in written
        for key in [_key(line)]
    }
    tied: list[tuple[Line, Clock | None]] = [(line, clocks[_key(line)]) for line in written]
    lines, unmatched = [], []
    for line, then in (*tied, *_lines_in_journal(edits)):
        lines += (pieces := _moved(line, then, now))
        if not pieces:
            unmatched.append(Unmatched(line.who.file, line.who.line, _FOOTAGE_GONE))
    regions, renamed = edits.regions(setup, size)
    return RoomWork(
        regions,
        [line for line in lines if isinstance(line, Name)],
        [_following(line, renamed) for line in lines if isinstance(line, Correction)],
        unmatched,
        {key: clock for key, clock in clocks.items() if clock},
        [line for line in lines if isinstance(line, Change)],
    )


def _following(line: Correction, renamed: Sequence[Renamed]) -> Correction:
    """A correction stays with its region when that is renamed afterwards."""
    for number, old, new in renamed:
        is_earlier = line.who.file != JOURNAL or line.who.line < number
        if is_earlier and isinstance(line.target, str) and line.target.casefold() == old:
            line = replace(line, target=new)
    return line


def _lines_in_files(edits: RoomEdits) -> Iterator[Line]:
    if (path := edits.result.human_file(NAMES_FILE)).is_file():
        yield from read_names(path, edits.undone_marks)
    if (path := edits.result.human_file(TARGETS_FILE)).is_file():
        yield from read_corrections(path, edits.undone_marks)


def _lines_in_journal(edits: RoomEdits) -> Iterator[tuple[Line, Clock | None]]:
    """Accepted targets come first, so that they never cover a correction."""
    numbers = edits.numbers
    for edit in sorted(edits.to_apply, key=lambda edit: not isinstance(edit, AcceptedTargets)):
        if isinstance(edit, Naming | Regrouping | Targeting | AcceptedTargets):
            yield from ((line, edit.clock) for line in lines_of(edit, numbers[edit.id]))


def lines_of(
    edit: Naming | Regrouping | Targeting | AcceptedTargets, number: int = 0
) -> list[Line]:
    def anchor(head: Head) -> Anchor:
        return Anchor(head.time_ms, head.x, head.y, JOURNAL, number)

    def correction(entry: CorrectedTarget) -> Line:
        head = Anchor(entry.target_time_ms, entry.target_x, entry.target_y, JOURNAL, number)
        return Correction(
            anchor(entry), entry.onset_ms, entry.offset_ms, entry.target or head, entry.at_hands
        )

    if isinstance(edit, Naming):
        return [Name(edit.entry.name, anchor(edit.entry))]
    if isinstance(edit, Regrouping):
        into = anchor(edit.into) if edit.into else None
        return [Change(edit.kind, anchor(edit.entry), edit.entry.name, into)]
    return list(map(correction, [edit.entry] if isinstance(edit, Targeting) else edit.entries))


def clock_for(lines: Sequence[Line], clock: Clock) -> Clock:
    """Give the part of a recording's clock that some lines' times lie in."""
    return joining.touched(clock, [stretch for line in lines for stretch in _stretches(line)])


def _stretches(line: Line) -> list[joining.Stretch]:
    stretches = [joining.moment(line.who.time_ms)]
    if isinstance(line, Correction):
        stretches.append((line.onset_ms, line.offset_ms))
        if isinstance(line.target, Anchor):
            stretches.append(joining.moment(line.target.time_ms))
    if isinstance(line, Change) and line.into:
        stretches.append(joining.moment(line.into.time_ms))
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
    if isinstance(line, Change):
        others: Sequence[Anchor | None] = anchored(line.into) if line.into else [None]
        return [replace(line, who=who, into=into) for who in anchored(line.who) for into in others]
    targets = anchored(line.target) if isinstance(line.target, Anchor) else [line.target]
    return [
        Correction(who, *stretch, target, line.at_hands)
        for who in anchored(line.who)
        for target in targets
        for stretch in joining.moved((line.onset_ms, line.offset_ms), then, now)
    ]

"""Renaming, merging, splitting and ignoring whole people, after their tracks are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lookwise.codes.arrays import Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.room.figures import Figures
from lookwise.room.human import Anchor, Unmatched
from lookwise.room.identities import NOBODY_THERE, Identities, row_at
from lookwise.room.people import Frames

_MOST_OVERLAP_MS = 1000  # one person may be found twice for a moment
_IGNORED = -1


@dataclass(frozen=True)
class Change:
    """A split makes `who` someone else from the anchor's time on. No `name` gives them a number."""

    action: Literal["rename", "merge", "split", "ignore"]
    who: Anchor
    name: str
    into: Anchor | None


def are_two(time_ms: Floats, frames: Ints, other_frames: Ints) -> bool:
    """Whether people who are seen in these frames are together too long to be one person."""
    frame_ms = np.nan_to_num(frame_offsets(time_ms) - time_ms, nan=1)
    shorter = min(frame_ms[frames].sum(), frame_ms[other_frames].sum())
    together = frame_ms[np.intersect1d(frames, other_frames)].sum()
    return bool(together > min(_MOST_OVERLAP_MS, shorter / 2))


def regrouped(
    who: Identities, frames: Frames, figures: Figures, changes: Sequence[Change]
) -> Identities:
    """Apply changes in order. Those that no longer fit are listed as unmatched."""
    if not changes:
        return who
    grouping, unmatched = _Grouping(frames, figures[who.rows], who), list(who.unmatched)
    for change in changes:
        if cause := grouping.apply(change):
            unmatched.append(Unmatched(change.who.file, change.who.line, cause))
    kept = np.flatnonzero(grouping.person != _IGNORED)
    present, person = np.unique(grouping.person[kept], return_inverse=True)
    keys = figures.frame[who.rows[kept]].astype(np.int64) * len(present) + person
    order = np.unique(keys, return_index=True)[1]
    people = [grouping.names[place] for place in present]
    rows, person = who.rows[kept][order], person[order].astype(np.int32)
    return replace(who, rows=rows, person=person, people=people, unmatched=unmatched)


class _Grouping:
    def __init__(self, frames: Frames, figures: Figures, who: Identities) -> None:
        self._frames, self._figures = frames, figures
        self.person, self.names = who.person.copy(), list(who.people)
        self._last_number = max([len(self.names), *(int(n) for n in self.names if n.isdecimal())])

    def apply(self, change: Change) -> str | None:
        """Make a change, or else say why not."""
        row = row_at(change.who, self._frames, self._figures)
        other = row_at(change.into, self._frames, self._figures) if change.into else row
        if row is None or other is None or _IGNORED in self.person[[row, other]]:
            return NOBODY_THERE
        frame, own = self._figures.frame, self.person == self.person[row]
        if change.action == "ignore":
            self.person[own] = _IGNORED
            return None
        if change.action == "split":
            own &= frame >= frame[row]
        place = self.person[other] if change.action == "merge" else self._place_for(change.name)
        if are_two(self._frames.time_ms, frame[own], frame[(self.person == place) & ~own]):
            return f"{self.names[place]} is someone else, who is seen at the same time"
        self.person[own] = place
        if change.action == "rename":
            self.names[place] = change.name
        return None

    def _place_for(self, name: str) -> int:
        if not name:
            self._last_number += 1
            name = str(self._last_number)
        if name.casefold() not in (known := [one.casefold() for one in self.names]):
            self.names.append(name)
            return len(known)
        return known.index(name.casefold())

"""What the views of a screen and of a room recording share: frames, journals, undo and clashes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Bools, Floats
from lookwise.codes.intervals import ENDS, frames_from
from lookwise.codes.looks import frame_offsets
from lookwise.errors import UsageError
from lookwise.results import edits
from lookwise.results.files import lock_on
from lookwise.results.journal import Journal
from lookwise.results.result import HUMAN, Result
from lookwise.results.samples import unfinished
from lookwise.review import requests
from lookwise.review.describing import clashes, describe

Rows = tuple[int, int]
"""A stretch's first frame, and the frame after its last."""

RELOAD = "Reload the page, and try again"


class ClashError(UsageError):
    """An edit was made on a state that has changed since."""


class View(ABC):
    """The tables as they were at one moment. The journals are read anew each time."""

    time_ms: Floats
    edges: Floats

    def __init__(self, result: Result) -> None:
        self.result, self.stamp = result, result.stamp()
        self.run, self.settings = result.run(), result.settings()
        self.mirrored = self.run.mirroring.mirrored

    def _set_times(self, time_ms: Floats) -> None:
        self.time_ms, self.edges = time_ms, np.append(time_ms, frame_offsets(time_ms)[-1])

    @abstractmethod
    def codes(self, coder: str, is_blind: bool) -> bytes:
        """Give the frames. What the coder is to code blind never leaves the server."""

    @abstractmethod
    def state(self, coder: str) -> dict[str, Any]:
        """Give the human work, which is on disk whether or not the tables have it yet."""

    @abstractmethod
    def _edit_for(self, asked: Any, coder: str) -> edits.Edit: ...

    def edit(self, asked: requests.Edit, coder: str) -> edits.Edit:
        """Write an edit to disk. Give it, or for an undo the edit that was undone."""
        line: edits.Edit
        # Another launch may be editing the same visit.
        with lock_on(self.result.visit(self.settings)[0].file(HUMAN)):
            if isinstance(asked, requests.Undo):
                line, edit = reversal(self.journal(), asked, coder)
            else:
                line = edit = self._edit_for(asked, coder)
                self._refuse_clash(edit, asked.seen, coder)
            self.result.add_edit(line)
        return edit

    def _refuse_clash(self, edit: edits.Edit, seen: Mapping[str, int] | None, coder: str) -> None:
        if seen is None:
            return
        for stem, journal in self.journals().items():
            for line in reversed(journal.edits[seen.get(stem, 0) :]):
                subject = journal.subject_of(line)
                if clashes(edit, subject, same_clip=stem == self.stem):
                    who = "Another tab of yours" if line.is_by(coder) else line.coder
                    did = "saved" if subject is line else "undid or redid"
                    raise ClashError(
                        f"{who} just {did} {describe(subject)}. Look at it, and do yours again "
                        "if you still mean it."
                    )

    @property
    def stem(self) -> str:
        return Path(self.result.name).name

    def journal(self, *, blind: bool = False) -> Journal:
        return self.result.journal(self.settings, blind=blind)

    def journals(self) -> dict[str, Journal]:
        """Give the journal of each clip of the visit, by its stem."""
        others = [Path(clip.name).name for clip in self.result.visit(self.settings)]
        journals = {
            stem: Result(self.result.folder, stem).journal() for stem in others if stem != self.stem
        }
        return journals | {self.stem: self.journal()}

    def _shared_state(self, journals: Mapping[str, Journal], coder: str) -> dict[str, Any]:
        own = journals[self.stem]
        last = own.edits[-1] if own.edits else None
        return {
            "stamp": str(self.result.stamp()),
            "seen": {stem: len(one.edits) for stem, one in journals.items() if one.edits},
            "last": last and {"coder": last.coder, "text": describe(own.subject_of(last))},
            **undo_state(own, coder),
        }

    def rows(self, spans: pd.DataFrame | Iterable[edits.Sample | edits.Look]) -> list[Rows]:
        ends: Any = (
            spans[ENDS]
            if isinstance(spans, pd.DataFrame)
            else [(span.onset_ms, span.offset_ms) for span in spans]
        )
        return [(first, stop) for first, stop in frames_from(self.time_ms, ends).tolist()]

    def ends(self, stretch: requests.Stretch) -> dict[str, Any]:
        """Give the `onset_ms` and `offset_ms` of some frames."""
        if not stretch.first < stretch.stop <= len(self.time_ms):
            raise UsageError(f"Those frames are not in this recording. {RELOAD}.")
        return {"onset_ms": self.edges[stretch.first], "offset_ms": self.edges[stretch.stop]}

    def still_blind(self, coder: str) -> list[Rows]:
        """Give the trials that a coder is yet to hand in, and whose codes they may not see."""
        return self.rows(unfinished(self.journal(blind=True), coder))

    def _hidden(self, coder: str, is_blind: bool) -> Bools:
        hidden = np.full(len(self.time_ms), is_blind)
        for first, stop in self.still_blind(coder):
            hidden[first:stop] = True
        return hidden

    def _refuse_if_blind(self, stretches: Iterable[requests.Stretch], coder: str) -> None:
        hidden = self.still_blind(coder)
        for rows in ((stretch.first, stretch.stop) for stretch in stretches):
            if outside(rows, hidden) != [rows]:
                raise UsageError("These frames are in your blind sample. Code them blind first.")


def undo_state(journal: Journal, coder: str) -> dict[str, Any]:
    """Say what the coder's undo and redo would be about."""
    steps = {"undo": journal.to_undo(coder), "redo": journal.to_redo(coder)}
    return {"can_undo": steps["undo"] is not None} | {
        name: edit and {"id": edit.id, "text": describe(journal.subject_of(edit))}
        for name, edit in steps.items()
    }


def reversal(journal: Journal, asked: requests.Undo, coder: str) -> tuple[edits.Undo, edits.Edit]:
    line, edit = journal.reversal(coder, redo=asked.kind == "redo")
    if asked.of not in (None, line.of):
        raise ClashError(
            f"You have edited this in another tab. The next {asked.kind} is of {describe(edit)}."
        )
    return line, edit


def outside(rows: Rows, holes: Sequence[Rows]) -> list[Rows]:
    """Give the parts of a stretch of frames that lie in none of the holes."""
    (first, stop), parts = rows, []
    for start, end in sorted(holes):
        parts.append((first, min(start, stop)))
        first = max(first, end)
    return [(a, b) for a, b in [*parts, (first, stop)] if a < b]

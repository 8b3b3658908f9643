"""One recording's blind trials, as their coder sees and codes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lookwise.codes.intervals import clipped
from lookwise.errors import UsageError
from lookwise.results import edits
from lookwise.results.journal import Journal
from lookwise.results.samples import handed_in, samples_in, unfinished
from lookwise.review import requests
from lookwise.review.describing import clock, span_of
from lookwise.review.screens import ScreenView, coding_for, shown_looks
from lookwise.review.view import View, outside, reversal, undo_state
from lookwise.screen.human import flattened, looks_in


@dataclass(frozen=True)
class BlindCoding:
    view: View
    coder: str

    def state(self) -> dict[str, Any]:
        journal = self.view.journal(blind=True)
        samples, done = samples_in(journal, self.coder), handed_in(journal, self.coder)
        open_work, codings = self._open_work(journal), self._codings(journal)
        last = open_work.to_undo(self.coder)
        return {
            "stamp": str(self.view.result.stamp()),
            "looks": shown_looks(self.view, [*codings, *done.values()]),
            "mirrored": self.view.mirrored,
            "stopped_ms": span[0] if last and (span := span_of(last)) else None,
            "blind": [
                sample.model_dump(include={"id", "trial", "onset_ms", "offset_ms", "scene"})
                | {"done": sample.id in done, "first": first, "stop": stop}
                for sample, (first, stop) in zip(samples, self.view.rows(samples), strict=True)
            ],
            **undo_state(open_work, self.coder),
        }

    def edit(self, asked: requests.Edit) -> edits.Edit:
        """Write an edit to disk. Give it, or for an undo the edit that was undone."""
        line: edits.Edit
        journal = self.view.journal(blind=True)
        match asked:
            case requests.Undo():
                open_work = self._open_work(journal)
                if handed_in(journal, self.coder) and not open_work.edits:
                    raise UsageError("A trial that is handed in cannot be changed.")
                line, edit = reversal(open_work, asked, self.coder)
            case requests.Coding(kind="code"):
                line = edit = self._coding(asked, unfinished(journal, self.coder))
            case requests.Finish():
                line = edit = self._hand_in(asked.sample, journal)
            case _:
                raise UsageError("That cannot be done in blind coding.")
        self.view.result.add_edit(line, blind=True)
        return edit

    def _codings(self, journal: Journal) -> list[edits.Coding]:
        return [edit for edit in journal.standing(edits.Coding) if edit.is_by(self.coder)]

    def _open_work(self, journal: Journal) -> Journal:
        """Give the coder's lines about trials that are not handed in: all that can be undone."""
        trials, ids, kept = unfinished(journal, self.coder), set(), []
        for line in journal.edits:
            is_open = isinstance(line, edits.Undo) and line.of in ids
            if isinstance(line, edits.Coding) and line.is_by(self.coder):
                middle_ms = (line.looks[0].onset_ms + line.looks[0].offset_ms) / 2
                is_open = any(one.onset_ms <= middle_ms < one.offset_ms for one in trials)
            if is_open:
                ids.add(line.id)
                kept.append(line)
        return Journal(kept)

    def _coding(self, asked: requests.Coding, trials: Sequence[edits.Sample]) -> edits.Coding:
        if any(outside((look.first, look.stop), self.view.rows(trials)) for look in asked.looks):
            raise UsageError("Only a trial that is not yet handed in can be coded.")
        targets = [target for trial in trials if trial.scene for target in trial.scene.targets]
        targets += self.view.targets if isinstance(self.view, ScreenView) else []
        return coding_for(self.view, asked, self.coder, targets)

    def _hand_in(self, sample: str, journal: Journal) -> edits.HandIn:
        view = self.view
        trial = next((one for one in unfinished(journal, self.coder) if one.id == sample), None)
        if trial is None:
            raise UsageError("That trial is not yours, or is already handed in.")
        spans = looks_in(self._codings(journal), view.mirrored)
        if gaps := outside(view.rows([trial])[0], view.rows(spans)):
            frame = gaps[0][0]
            raise UsageError(
                f"Frame {frame} ({clock(view.time_ms[frame])}) has no code yet. Code the whole "
                "trial first."
            )
        looks = as_looks(clipped(flattened(spans, view.time_ms), trial.onset_ms, trial.offset_ms))
        return edits.HandIn(coder=self.coder, sample=sample, mirrored=view.mirrored, looks=looks)


def as_looks(table: pd.DataFrame) -> list[edits.Look]:
    return list(map(edits.Look.model_validate, table.to_dict("records")))

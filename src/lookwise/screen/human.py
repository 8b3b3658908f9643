"""What humans said of a screen recording in `review`: looks, the face, mirroring and exclusion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.intervals import rows_at
from lookwise.codes.looks import frame_offsets
from lookwise.codes.sides import OPPOSITE
from lookwise.results.edits import Coding, Edit, Exclusion, FaceChoice, MirrorMark, WithLooks
from lookwise.results.journal import Journal
from lookwise.results.records import HumanSummary
from lookwise.screen.participant import FaceHint

FACE_GONE = "the face that was picked in review is no longer found"
_COLUMNS = ["target", "onset_ms", "offset_ms", "reason", "source", "mirrored", "kind"]


@dataclass(frozen=True)
class HumanWork:
    journal: Journal = Journal()  # noqa: RUF009 (frozen)

    @property
    def face(self) -> FaceHint | None:
        edit = self.journal.latest(FaceChoice)
        return None if edit is None else FaceHint(edit.x, edit.y, edit.time_ms)

    @property
    def excluded(self) -> str:
        """The reason, or nothing."""
        edit = self.journal.latest(Exclusion)
        return "" if edit is None else edit.reason

    def face_alone(self) -> "HumanWork":
        """Give the choice of face without any code, for a check of the machine's own work."""
        return HumanWork(Journal(self.journal.standing(FaceChoice)))

    def over(
        self, labels: pd.DataFrame | None, time_ms: Floats, mirrored: bool, layout: str
    ) -> pd.DataFrame | None:
        """Lay the reviewed looks over those of a coding file, in the participant's sides."""
        layers = [] if labels is None else [_renamed_sides(labels, mirrored)]
        if edits := self.journal.standing(Coding):
            layers.append(looks_in(edits, mirrored))
        if not layers:
            return None
        looks = pd.concat(layers, ignore_index=True).fillna({"reason": ""})
        if layout == "single":
            looks = looks.replace({"target": dict.fromkeys([*OPPOSITE, "center"], "on")})
        else:
            looks = looks[looks["target"] != "on"]
        return flattened(looks, time_ms) if edits else looks

    def notes(self, mirrored: bool, stated: bool | None, layout: str) -> list[str]:
        """Say what was not applied as it was made. `stated` is the command's own mirroring."""
        edits, notes = self.journal.standing(Coding), list(self.journal.notes)
        looks = [(look.target, edit.mirrored) for edit in edits for look in edit.looks]
        if turned := sum(target in OPPOSITE and then != mirrored for target, then in looks):
            notes.append(
                f"The mirroring has changed since {turned} looks were coded in review. They point "
                "the same way in the picture as before, so their left and right are swapped."
            )
        if layout != "single" and any(target == "on" for target, _ in looks):
            notes.append(
                "Looks coded as on in review have no side. They are kept, and not applied."
            )
        if stated is not None and stated != mirrored:
            notes.append(
                "The mirroring marked in review is used, against the option. Change it there."
            )
        return notes

    def summary(self, frames: pd.DataFrame, notes: Sequence[str]) -> HumanSummary:
        """Give the `human` part of `run.json`, whose last warnings are the `notes`."""
        mark = self.journal.latest(MirrorMark)
        return HumanSummary(
            revision=self.journal.revision,
            coders=sorted({edit.coder for edit in self.journal.standing(Edit)}),
            checked=round(float((frames["source"] == "human").mean()), 4),
            mirror_mark=None if mark is None else mark.id,
            excluded=self.excluded,
            notes=len(notes),
        )


def marked_mirroring(works: Iterable[HumanWork], stated: bool | None) -> bool | None:
    """Give the latest mark among the clips of one visit, or else what the command was told."""
    marks = [mark for work in works if (mark := work.journal.latest(MirrorMark))]
    return max(marks, key=lambda mark: mark.at).mirrored if marks else stated


def looks_in(edits: Iterable[WithLooks], mirrored: bool) -> pd.DataFrame:
    """Give the edits' looks in order, each with its edit's `kind`, named for this mirroring."""
    rows = [
        dict(look, mirrored=edit.mirrored, kind=edit.kind) for edit in edits for look in edit.looks
    ]
    return _renamed_sides(pd.DataFrame(rows, columns=_COLUMNS), mirrored)


def _renamed_sides(looks: pd.DataFrame, mirrored: bool) -> pd.DataFrame:
    """A coder sees which way the eyes point in the picture, and that outlasts any renaming.

    A look's own `mirrored` is empty where its side was not read off the picture.
    """
    if "mirrored" not in looks:
        return looks
    swapped = looks["mirrored"].isin([not mirrored])
    return looks.assign(target=looks["target"].mask(swapped, looks["target"].replace(OPPOSITE)))


def flattened(looks: pd.DataFrame, time_ms: Floats) -> pd.DataFrame:
    """Give looks of whole frames that do not overlap, where a later look covers an earlier."""
    rows = rows_at(time_ms, looks)
    kinds = np.append(looks.groupby(["target", "reason"]).ngroup().to_numpy(), -1)[rows]
    starts = np.flatnonzero(np.diff(kinds, prepend=-2))
    edges = np.append(time_ms[starts], frame_offsets(time_ms)[-1])
    coded = rows[starts] >= 0
    flat = looks.iloc[rows[starts][coded]][["target", "reason"]].reset_index(drop=True)
    return flat.assign(onset_ms=edges[:-1][coded], offset_ms=edges[1:][coded])

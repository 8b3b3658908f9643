"""What humans said of a screen recording in `review`: looks, the face, mirroring and exclusion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.intervals import rows_at
from lookwise.codes.looks import frame_offsets
from lookwise.codes.sides import OPPOSITE
from lookwise.results.edits import Coding, Edit, Exclusion, FaceChoice, MirrorMark, WithLooks
from lookwise.results.journal import Journal, Kind
from lookwise.results.records import HumanSummary
from lookwise.screen.maturity import OTHER_PERSON
from lookwise.screen.participant import FaceHint, Tracklet, hinted
from lookwise.vision.observations import Observations

FACE_GONE = "the face that was picked in review is no longer found"
_COLUMNS = ["target", "onset_ms", "offset_ms", "reason", "source", "mirrored", "kind"]


@dataclass(frozen=True)
class HumanWork:
    journal: Journal = Journal()  # noqa: RUF009 (frozen)
    others: Sequence[Journal] = ()
    """Those of the visit's other clips, whose face, mirroring and exclusion count here too."""

    def in_visit(self, kind: type[Kind]) -> list[Kind]:
        """Give the standing edits of one kind in all the visit's clips, the earliest first."""
        own = self.journal.standing(kind)
        others = [edit for journal in self.others for edit in journal.standing(kind)]
        return sorted([*others, *own], key=lambda edit: edit.at) if others else own

    @property
    def _face_choices(self) -> list[FaceChoice]:
        own = self.journal.standing(FaceChoice)
        return [edit for edit in self.in_visit(FaceChoice) if edit.for_visit or edit in own]

    @property
    def face(self) -> FaceChoice | None:
        """The choice made in this clip, unless one for the whole visit has come since."""
        edit = self.journal.latest(FaceChoice)
        return edit if edit and edit == self._face_choices[-1] else None

    @property
    def codings(self) -> list[Coding]:
        """The looks that count, each over those before. Accepting never covers a correction."""
        until = {kind: face.at for face in self._face_choices for kind in face.sets_aside}
        kept = [
            edit for edit in self.journal.standing(Coding) if edit.at > until.get(edit.kind, "")
        ]
        return sorted(kept, key=lambda edit: edit.kind == "code")

    @property
    def exclusion(self) -> Exclusion | None:
        """The edit that excludes the whole visit, or else this clip alone."""
        whole = [edit for edit in self.in_visit(Exclusion) if edit.for_visit]
        own = [edit for edit in self.journal.standing(Exclusion) if not edit.for_visit]
        return next((edit for edit in (*whole[-1:], *own[-1:]) if edit.reason), None)

    @property
    def marks(self) -> tuple[str | None, str | None]:
        """The ids of the visit's last mark of mirroring, and of its last choice of face."""
        mirror, face = self.in_visit(MirrorMark), self.in_visit(FaceChoice)
        return mirror[-1].id if mirror else None, face[-1].id if face else None

    def face_alone(self) -> "HumanWork":
        """Give the choice of face without any code, for a check of the machine's own work."""
        return replace(self, journal=Journal(self.journal.standing(FaceChoice)))

    def over(
        self, labels: pd.DataFrame | None, time_ms: Floats, mirrored: bool, layout: str
    ) -> pd.DataFrame | None:
        """Lay the reviewed looks over those of a coding file, in the participant's sides."""
        layers = [] if labels is None else [_renamed_sides(labels, mirrored)]
        if edits := self.codings:
            layers.append(looks_in(edits, mirrored))
        if not layers:
            return None
        looks = pd.concat(layers, ignore_index=True).fillna({"reason": ""})
        if layout == "single":
            looks["target"] = looks["target"].where(looks["target"].isin(["away", "missing"]), "on")
        else:
            looks = looks[looks["target"] != "on"]
        return flattened(looks, time_ms) if edits else looks

    def notes(self, mirrored: bool, stated: bool | None, layout: str) -> list[str]:
        """Say what was not applied as it was made. `stated` is the command's own mirroring."""
        edits, notes = self.codings, list(self.journal.notes)
        looks = [(look.target, edit.mirrored) for edit in edits for look in edit.looks]
        if turned := sum(target in OPPOSITE and then != mirrored for target, then in looks):
            notes.append(
                f"The mirroring has changed since {turned} looks were coded in review. They point "
                "the same way in the picture as before, so their left and right are swapped."
            )
        if aside := len(self.journal.standing(Coding)) - len(edits):
            notes.append(
                f"{aside} edits of looks were made while another face was followed. They are kept, "
                "and not applied."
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
        (mirror_mark, face_mark), exclusion = self.marks, self.exclusion
        return HumanSummary(
            revision=self.journal.revision,
            coders=sorted({edit.coder for edit in self.journal.standing(Edit)}),
            checked=round(float((frames["source"] == "human").mean()), 4),
            mirror_mark=mirror_mark,
            face_mark=face_mark,
            excluded=exclusion.reason if exclusion else "",
            notes=len(notes),
        )


def visit_work(journals: Sequence[Journal]) -> list[HumanWork]:
    """Give the human work of each clip of one visit."""
    return [
        HumanWork(journal, [other for other in journals if other is not journal])
        for journal in journals
    ]


def picked_faces(
    works: Sequence[HumanWork],
    observed: Sequence[Observations],
    tracklets: Sequence[Sequence[Tracklet]],
) -> tuple[list[Tracklet | None], list[str]]:
    """Give the face that was picked in each clip of a visit, and any doubt about that.

    A clip in which none was picked gets the face that is most like the one picked last.
    """
    picked = {
        place: (face.at, hinted(observed[place], own, FaceHint(face.x, face.y, face.time_ms)))
        for place, (work, own) in enumerate(zip(works, tracklets, strict=True))
        if (face := work.face)
    }
    found = {place: face for place, (_, face) in picked.items() if face}
    doubts = [FACE_GONE] if len(found) < len(picked) else []
    if not found:
        return [None] * len(works), doubts
    last = found[max(found, key=lambda place: picked[place][0])]
    return [found.get(n) or _most_like(last, own) for n, own in enumerate(tracklets)], doubts


def _most_like(face: Tracklet, tracklets: Sequence[Tracklet]) -> Tracklet | None:
    """People keep their places through a sitting. A glimpse of a face may be clutter."""
    alike = [one for one in tracklets if abs(one.youth - face.youth) < OTHER_PERSON]
    longest = max((one.seconds for one in alike), default=0)
    lasting = [one for one in alike if one.seconds >= min(longest / 2, 1)]
    return min(lasting, key=lambda one: one.distance(face.centre, face.size), default=None)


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

"""What humans said of a screen recording in `review`: looks, the face, mirroring and exclusion."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.codes.looks import frame_offsets
from lookwise.codes.sides import OPPOSITE
from lookwise.results.journal import Edit, Journal, read_journal
from lookwise.results.recordings import HUMAN, Recording
from lookwise.screen.participant import FaceHint

EDITS = f"{HUMAN}/edits.jsonl"
CODING = ("code", "accept")
"""The kinds of edit that hold `looks`, and the `mirrored` by which the page named the sides."""
FACE_GONE = "the face that was picked in review is no longer found"

Span = dict[str, Any]
"""`target, onset_ms, offset_ms, reason`, in the participant's sides."""


@dataclass(frozen=True)
class HumanWork:
    journal: Journal = Journal()  # noqa: RUF009 (frozen)

    @classmethod
    def read(cls, recording: Recording, input_sha256: str) -> "HumanWork":
        return cls(read_journal(edits_file(recording), input_sha256))

    @property
    def face(self) -> FaceHint | None:
        edit = self.journal.latest("face")
        return None if edit is None else FaceHint(edit["x"], edit["y"], edit["time_ms"])

    @property
    def excluded(self) -> str:
        """The reason, or nothing."""
        return str((self.journal.latest("excluded") or {}).get("reason", ""))

    def face_alone(self) -> "HumanWork":
        """Give the choice of face without any code, for a check of the machine's own work."""
        return HumanWork(Journal(self.journal.standing("face")))

    def over(
        self, labels: pd.DataFrame | None, time_ms: Floats, mirrored: bool, layout: str
    ) -> pd.DataFrame | None:
        """Lay the reviewed looks over those of a coding file, in the participant's sides."""
        if not self.journal.edits:
            return labels
        given = [] if labels is None else labels.fillna({"reason": ""}).to_dict("records")
        spans = [_turned(span, span.get("mirrored"), mirrored) for span in given]
        spans += spans_of(self.journal.standing(*CODING), mirrored)
        if layout == "single":
            spans = [s | {"target": "on"} if s["target"] in OPPOSITE else s for s in spans]
        else:
            spans = [span for span in spans if span["target"] != "on"]
        return flattened(spans, time_ms) if spans else None

    def notes(self, mirrored: bool, stated: bool | None, layout: str) -> list[str]:
        """Say what was not applied as it was made. `stated` is the command's own mirroring."""
        edits, notes = self.journal.standing(*CODING), list(self.journal.notes)
        targets = [
            (span["target"], edit["mirrored"] != mirrored)
            for edit in edits
            for span in edit["looks"]
        ]
        if turned := sum(target in OPPOSITE and other for target, other in targets):
            notes.append(
                f"The mirroring has changed since {turned} looks were coded in review. They point "
                "the same way in the picture as before, so their left and right are swapped."
            )
        if layout != "single" and any(target == "on" for target, _ in targets):
            notes.append(
                "Looks coded as on in review have no side. They are kept, and not applied."
            )
        if stated is not None and stated != mirrored:
            notes.append(
                "The mirroring marked in review is used, against the option. Change it there."
            )
        return notes

    def summary(self, frames: pd.DataFrame, notes: Sequence[str]) -> dict[str, Any]:
        """Give the `human` part of `run.json`, whose last warnings are the `notes`."""
        mark = self.journal.latest("mirrored")
        return {
            "revision": self.journal.revision,
            "coders": sorted({edit["coder"] for edit in self.journal.standing()}),
            "checked": round(float((frames["source"] == "human").mean()), 4),
            "mirror_mark": mark and mark["id"],
            "excluded": self.excluded,
            "notes": len(notes),
        }


def edits_file(recording: Recording) -> Path:
    return recording.file(EDITS)


def marked_mirroring(works: Iterable[HumanWork], stated: bool | None) -> bool | None:
    """Give the latest mark among the clips of one visit, or else what the command was told."""
    marks = [mark for work in works if (mark := work.journal.latest("mirrored"))]
    return bool(max(marks, key=lambda mark: mark["at"])["mirrored"]) if marks else stated


def spans_of(edits: Iterable[Edit], mirrored: bool) -> list[Span]:
    """Give the edits' looks in order, each with its `kind`, for this mirroring."""
    return [
        _turned(span, edit["mirrored"], mirrored) | {"kind": edit["kind"]}
        for edit in edits
        for span in edit["looks"]
    ]


def _turned(span: Mapping[Any, Any], coded_as_mirrored: bool | None, mirrored: bool) -> Span:
    """A coder sees which way the eyes point in the picture, and that outlasts any renaming.

    None is for a side that was not read off the picture.
    """
    swap = OPPOSITE if coded_as_mirrored not in (None, mirrored) else {}
    return {**span, "target": swap.get(span["target"], span["target"])}


def flattened(spans: Sequence[Span], time_ms: Floats) -> pd.DataFrame:
    """Give looks of whole frames that do not overlap, where a later span covers an earlier."""
    kinds: dict[tuple[str, str], int] = {}
    codes = np.full(len(time_ms), -1)
    ends = np.array([(span["onset_ms"], span["offset_ms"]) for span in spans]).reshape(-1, 2)
    # Half a ms forgives times that were rounded.
    for span, (first, stop) in zip(spans, np.searchsorted(time_ms, ends - 0.5), strict=True):
        codes[first:stop] = kinds.setdefault((span["target"], span["reason"]), len(kinds))
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    edges = np.append(time_ms[starts], frame_offsets(time_ms)[-1])
    coded, names = codes[starts] >= 0, list(kinds)
    looks = pd.DataFrame([names[n] for n in codes[starts][coded]], columns=["target", "reason"])
    return looks.assign(onset_ms=edges[:-1][coded], offset_ms=edges[1:][coded])

"""One screen recording as a coder sees and edits it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.doubts import DOUBTS
from lookwise.codes.sides import OPPOSITE
from lookwise.errors import UsageError
from lookwise.results import edits
from lookwise.results.journal import Journal
from lookwise.results.marked_trials import TRIAL_SOURCE, with_marked_trials
from lookwise.results.records import Sides
from lookwise.results.result import Result
from lookwise.review import requests
from lookwise.review.packing import packed
from lookwise.review.view import RELOAD, ClashError, Rows, View, outside
from lookwise.screen.frame_tables import confidences
from lookwise.screen.human import HumanWork
from lookwise.screen.tables import is_from_network
from lookwise.vision.observations import read_observations

_DRAWN = ["face_x", "face_y", "face_w", "face_h"]
_TELLING = ["gaze_yaw_deg", "gaze_pitch_deg"]
_NO_FACES = "The face cannot be picked here. For a network's result, give screen --face."


class ScreenView(View):
    def __init__(self, result: Result, trials: pd.DataFrame, *, is_lookit: bool) -> None:
        """`trials` are as a table gives them, before any that are marked here."""
        super().__init__(result)
        self._frames, self._doubts = result.table("frames.csv"), result.table(DOUBTS)
        self._set_times(self._frames["time_ms"].to_numpy(float))
        self._given_trials, self._is_lookit = trials, is_lookit
        self._shown_trials: tuple[list[edits.TrialMark] | None, list[dict[str, Any]]] = None, []

    @property
    def targets(self) -> list[str]:
        """The looks that a person can code."""
        own = self.run.targets or ["left", "right"]
        if self.run.settings.layout == "single":
            own = ["on"]
        elif own == ["left", "right"]:
            own = ["left", "center", "right"]
        return [*own, "away", "missing"]

    @property
    def crop(self) -> Sequence[float] | None:
        """The x, y, width and height of all that a blind coder may see."""
        return self.run.settings.crop

    def codes(self, coder: str, is_blind: bool) -> bytes:
        frames, hidden = self._frames, self._hidden(coder, is_blind)
        reason, reasons = pd.factorize(frames["reason"].mask(hidden, ""))
        names = list(dict.fromkeys([*self.targets, *frames["look"].unique()]))
        telling: dict[str, Any] = {
            "look": pd.Categorical(frames["look"], names).codes,
            "confidence": confidences(frames),
            "human": frames["source"] == "human",
            **{name: frames[name] for name in _TELLING},
        }
        columns = {name: np.where(hidden, np.nan, values) for name, values in telling.items()}
        columns |= {name: frames[name].to_numpy() for name in ("time_ms", *_DRAWN)}
        about = {
            "stamp": str(self.stamp),
            "end_ms": self.edges[-1],
            "looks": names,
            "targets": self.targets,
            "reasons": list(reasons),
            "layout": self.run.settings.layout,
            "crop": self.crop,
            "sides": Sides.of(self.run.mirroring).as_json(),
            "marks": [self.run.human.mirror_mark, self.run.human.face_mark],
            "quality": None if is_blind else self.run.quality.as_json() or None,
            "warnings": self.run.warnings,
            "doubts": [[a, b] for a, b in self.rows(self._doubts) if not hidden[a:b].any()],
            "trials": self._trials(self.journal()),
            "trials_are_fixed": self._is_lookit,
        }
        return packed(about, columns | {"reason": reason})

    def state(self, coder: str) -> dict[str, Any]:
        journals = self.journals()
        work, held = self._work(journals), self._marks_in_tables()
        exclusion, face = work.exclusion, work.in_visit(edits.FaceChoice)
        return self._shared_state(journals, coder) | {
            "looks": shown_looks(self, work.codings, self.still_blind(coder)),
            "trials": self._trials(work.journal),
            "mirrored": self.mirrored,
            "excluded": exclusion.reason if exclusion else "",
            "clips": len(journals),
            "picked_by": face[-1].coder if face else None,
            "codings_in_visit": len(work.in_visit(edits.Coding)),
            "marks": held,
            "turning": work.marks != held and self.result.is_stale(),
        }

    def _work(self, journals: Mapping[str, Journal]) -> HumanWork:
        others = [journal for stem, journal in journals.items() if stem != self.stem]
        return HumanWork(journals[self.stem], others)

    def _marks_in_tables(self) -> tuple[str | None, str | None]:
        human = self.result.run().human
        return human.mirror_mark, human.face_mark

    def _trials(self, journal: Journal) -> list[dict[str, Any]]:
        if (marks := journal.standing(edits.TrialMark)) != self._shown_trials[0]:
            table = with_marked_trials(self._given_trials, marks)
            texts = table.reindex(columns=["trial", "stimulus", "condition", TRIAL_SOURCE])
            sureness = table.get("confidence", pd.Series(np.nan, table.index))
            shown = [
                {"name": name, "stimulus": stimulus, "condition": condition, "first": first}
                | {"stop": stop, "checked": source == "human"}
                | {"confidence": confidence if np.isfinite(confidence) else None}
                for (name, stimulus, condition, source), (first, stop), confidence in zip(
                    texts.astype(object).fillna("").astype(str).to_numpy().tolist(),
                    self.rows(table),
                    pd.to_numeric(sureness, errors="coerce").tolist(),
                    strict=True,
                )
            ]
            self._shown_trials = marks, shown
        return self._shown_trials[1]

    def faces(self, frame: int) -> list[list[float]]:
        if self.run.command != "screen" or is_from_network(self.result):
            raise UsageError(_NO_FACES)
        frames, boxes = self._candidates
        return list(boxes[frames == frame].tolist())

    @cached_property
    def _candidates(self) -> tuple[Any, Any]:
        found = read_observations(self.result.observations).candidates
        return found["frame"], found.get("box", np.zeros((0, 4)))

    def _edit_for(self, asked: requests.Edit, coder: str) -> edits.Edit:
        match asked:
            case requests.Coding():
                self._refuse_if_blind(asked.looks, coder)
                if asked.kind == "accept":
                    self._refuse_while_turning()
                return coding_for(self, asked, coder, self.targets)
            case requests.FaceChoice():
                return self._face(asked, coder)
            case requests.Mirrored():
                return edits.MirrorMark(coder=coder, mirrored=asked.mirrored)
            case requests.Excluded():
                return self._exclusion(asked, coder)
            case requests.Trial():
                return self._trial(asked, coder)
        raise UsageError("That can be done only in blind coding.")

    def _is_turning(self) -> bool:
        """Whether the tables lack a change of mirroring or face, so that they cannot be trusted."""
        is_behind = self._work(self.journals()).marks != self._marks_in_tables()
        return is_behind and self.result.is_stale()

    def _refuse_while_turning(self) -> None:
        if self._is_turning():
            raise ClashError("The face or the sides are being changed. Try again in a moment.")

    def _face(self, asked: requests.FaceChoice, coder: str) -> edits.FaceChoice:
        box = next((box for box in self.faces(asked.frame) if _holds(box, asked.x, asked.y)), None)
        if box is None:
            raise UsageError("No face was found there. Click inside a box, or try another frame.")
        x, y = round(box[0] + box[2] / 2, 1), round(box[1] + box[3] / 2, 1)
        face = edits.FaceChoice(coder=coder, x=x, y=y, time_ms=self.time_ms[asked.frame])
        is_current = self.stamp == self.result.stamp() and not self._is_turning()
        if is_current and _holds(self._frames[_DRAWN].iloc[asked.frame].tolist(), x, y):
            return face
        sets_aside = ["accept"] if asked.keep_corrections else ["accept", "code"]
        return face.but(for_visit=asked.whole_visit, sets_aside=sets_aside)

    def _exclusion(self, asked: requests.Excluded, coder: str) -> edits.Exclusion:
        work = self._work(self.journals())
        for_visit = asked.whole_visit and bool(work.others)
        if not asked.reason and work.exclusion:
            for_visit = work.exclusion.for_visit
        return edits.Exclusion(coder=coder, reason=asked.reason, for_visit=for_visit)

    def _trial(self, asked: requests.Trial, coder: str) -> edits.TrialMark:
        if self._is_lookit:
            raise UsageError("Lookit's own events time these trials, so they cannot be moved.")
        journal = self.journal()
        table = with_marked_trials(self._given_trials, journal.standing(edits.TrialMark))
        names = [trial["name"] for trial in self._trials(journal)]
        if asked.name in names and asked.name != asked.was:
            raise UsageError(f"Another trial is called “{asked.name}”. Choose another name.")
        if asked.was is not None and asked.was not in names:
            raise ClashError(f"The trial “{asked.was}” has been renamed or removed meanwhile.")
        ends, condition = self.ends(asked), asked.condition
        if asked.was is not None:  # an end that was not moved keeps its time between two frames
            shown = self._trials(journal)[place := names.index(asked.was)]
            for end, side in (("onset_ms", "first"), ("offset_ms", "stop")):
                if getattr(asked, side) == shown[side]:
                    ends[end] = float(table[end].iloc[place])
            condition = shown["condition"] if condition is None else condition
        fields = {"was": asked.was, "removed": asked.removed, "condition": condition or "", **ends}
        return edits.TrialMark(coder=coder, trial=asked.name, **fields)


def _holds(box: Sequence[float], x: float, y: float) -> bool:
    return 0 <= x - box[0] <= box[2] and 0 <= y - box[1] <= box[3]


def coding_for(
    view: View, asked: requests.Coding, coder: str, targets: Collection[str]
) -> edits.Coding:
    if any(look.target not in targets for look in asked.looks):
        raise UsageError(f"This recording has no such look. {RELOAD}.")
    looks = [
        edits.Look(target=one.target, reason=one.reason, **view.ends(one)) for one in asked.looks
    ]
    return edits.Coding(kind=asked.kind, coder=coder, mirrored=asked.mirrored, looks=looks)


def shown_looks(
    view: View, codings: Sequence[edits.WithLooks], hidden: Sequence[Rows] = ()
) -> list[list[Any]]:
    """Give each look's target, kind of edit, reason, first frame and stop, the lowest first."""
    looks = [(edit, look) for edit in codings for look in edit.looks]
    shown = []
    for (edit, look), rows in zip(looks, view.rows(look for _, look in looks), strict=True):
        is_swapped = edit.mirrored != view.mirrored
        target = OPPOSITE.get(look.target, look.target) if is_swapped else look.target
        shown += [[target, edit.kind, look.reason, *ends] for ends in outside(rows, hidden)]
    return shown

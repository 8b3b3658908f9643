"""One screen recording as a coder sees and edits it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.doubts import DOUBTS
from lookwise.codes.intervals import ENDS, clipped, frames_from
from lookwise.codes.looks import frame_offsets
from lookwise.errors import UsageError
from lookwise.results import edits
from lookwise.results.journal import Journal
from lookwise.results.records import Sides
from lookwise.results.result import Result
from lookwise.review import blind, requests
from lookwise.review.packing import packed
from lookwise.screen.frame_tables import confidences
from lookwise.screen.human import HumanWork, flattened, looks_in
from lookwise.screen.tables import is_from_network
from lookwise.vision.observations import read_observations

LOOKS = ("left", "right", "on", "away", "missing")
_DRAWN = ["face_x", "face_y", "face_w", "face_h"]
_TELLING = ["gaze_yaw_deg", "gaze_pitch_deg"]
_NO_FACES = "The face cannot be picked here. For a network's result, give screen --face."


class ScreenView:
    """The tables as they were at one moment. The journals are read anew each time."""

    def __init__(self, result: Result) -> None:
        self.result, self.stamp = result, result.stamp()
        self.run, self.settings = result.run(), result.settings()
        self._frames, self._doubts = result.table("frames.csv"), result.table(DOUBTS)
        self.time_ms = self._frames["time_ms"].to_numpy(float)
        self._edges = np.append(self.time_ms, frame_offsets(self.time_ms)[-1])
        self._mirrored = self.run.mirroring.mirrored

    def codes(self, coder: str, is_blind: bool, trials: pd.DataFrame) -> bytes:
        """Give the frames. What the coder is to code blind never leaves the server."""
        frames, hidden = self._frames, np.full(len(self._frames), is_blind)
        for first, stop in self._unfinished(coder):
            hidden[first:stop] = True
        reason, reasons = pd.factorize(frames["reason"].mask(hidden, ""))
        telling: dict[str, Any] = {
            "look": pd.Categorical(frames["look"], LOOKS).codes,
            "confidence": confidences(frames),
            "human": frames["source"] == "human",
            **{name: frames[name] for name in _TELLING},
        }
        columns = {name: np.where(hidden, np.nan, values) for name, values in telling.items()}
        columns |= {name: frames[name].to_numpy() for name in ("time_ms", *_DRAWN)}
        about = {
            "stamp": str(self.stamp),
            "end_ms": self._edges[-1],
            "looks": LOOKS,
            "reasons": list(reasons),
            "layout": self.run.settings.layout,
            "sides": Sides.of(self.run.mirroring).as_json(),
            "quality": None if is_blind else self.run.quality.as_json() or None,
            "warnings": self.run.warnings,
            "doubts": [[a, b] for a, b in self._rows(self._doubts) if not hidden[a:b].any()],
            "trials": [
                {"name": str(name), "first": first, "stop": stop}
                for name, (first, stop) in zip(trials["trial"], self._rows(trials), strict=True)
            ],
        }
        return packed(about, columns | {"reason": reason})

    def state(self, coder: str, is_blind: bool) -> dict[str, Any]:
        """Give the human work, which is on disk whether or not the tables have it yet."""
        human, sample = HumanWork(self._journal()), self._journal(is_blind=True)
        trials, journal = blind.assigned(sample, coder), sample if is_blind else human.journal
        coded: list[edits.WithLooks] = [*journal.standing(edits.Coding)]
        if is_blind:
            coded = [edit for edit in coded if edit.coder == coder]
            coded += blind.finished(sample, coder).values()
        spans, hidden = looks_in(coded, self._mirrored), [] if is_blind else self._unfinished(coder)
        words = spans[["target", "kind", "reason"]].to_numpy().tolist()
        return {
            "stamp": str(self.result.stamp()),
            "revision": [human.journal.revision, sample.revision],
            "looks": [
                [*said, *ends]
                for said, rows in zip(words, self._rows(spans), strict=True)
                for ends in _outside(rows, hidden)
            ],
            "mirrored": self._mirrored,
            "excluded": human.excluded,
            "turning": self._is_turning(),
            "can_undo": journal.to_undo(coder) is not None,
            "blind": [
                trial | {"first": first, "stop": stop}
                for trial, (first, stop) in zip(trials, self._rows(trials), strict=True)
            ],
        }

    def faces(self, frame: int) -> list[list[float]]:
        if self.run.command != "screen" or is_from_network(self.result):
            raise UsageError(_NO_FACES)
        frames, boxes = self._candidates
        return list(boxes[frames == frame].tolist())

    def edit(self, asked: requests.ScreenEdit, coder: str, is_blind: bool) -> edits.Edit:
        """Write an edit to disk. Give it, or for an undo the edit that was undone."""
        line: edits.Edit
        if isinstance(asked, requests.Undo):
            line, edit = self._journal(is_blind).reversal(coder, redo=asked.kind == "redo")
        elif asked.kind != "code" and (asked.kind == "finish") != is_blind:
            raise UsageError(f"That cannot be done {'in' if is_blind else 'outside'} blind coding.")
        else:
            line = edit = self._edit_for(asked, coder, is_blind)
        self.result.add_edit(line, blind=is_blind)
        return edit

    def _edit_for(self, asked: requests.NewScreenEdit, coder: str, is_blind: bool) -> edits.Edit:
        match asked:
            case requests.Coding():
                return self._coding(asked, coder, is_blind)
            case requests.Finish():
                return self._handed_in(asked.sample, coder)
            case requests.FaceChoice():
                return self._face(asked, coder)
            case requests.Mirrored():
                return edits.MirrorMark(coder=coder, mirrored=asked.mirrored)
            case requests.Excluded():
                return edits.Exclusion(coder=coder, reason=asked.reason)

    def _coding(self, asked: requests.Coding, coder: str, is_blind: bool) -> edits.Coding:
        if asked.kind == "accept" and self._is_turning():
            raise UsageError("The sides are being swapped. Try again in a moment.")
        barred = ("left", "right") if self.run.settings.layout == "single" else ("on",)
        unfinished, looks = self._unfinished(coder), []
        for look in asked.looks:
            rows = look.first, look.stop
            if not look.first < look.stop <= len(self.time_ms) or look.target in barred:
                raise UsageError("That look does not fit this recording. Reload the page.")
            if is_blind and _outside(rows, unfinished):
                raise UsageError("Only a trial that is not yet handed in can be coded.")
            if not is_blind and _outside(rows, unfinished) != [rows]:
                raise UsageError("You are to code this trial blind first.")
            ends = {"onset_ms": self._edges[look.first], "offset_ms": self._edges[look.stop]}
            looks.append(edits.Look(target=look.target, reason=look.reason, **ends))
        return edits.Coding(kind=asked.kind, coder=coder, mirrored=asked.mirrored, looks=looks)

    def _handed_in(self, sample: str, coder: str) -> edits.HandIn:
        journal = self._journal(is_blind=True)
        trials = [one for one in blind.assigned(journal, coder) if one["id"] == sample]
        if not trials or trials[0]["done"]:
            raise UsageError("That trial is not yours, or is already handed in.")
        own = [edit for edit in journal.standing(edits.Coding) if edit.coder == coder]
        spans = looks_in(own, self._mirrored)
        if gaps := _outside(self._rows(trials)[0], self._rows(spans)):
            raise UsageError(f"Frame {gaps[0][0]} has no code yet. Code the whole trial first.")
        looks = clipped(flattened(spans, self.time_ms), *(trials[0][end] for end in ENDS))
        return edits.HandIn(
            coder=coder, sample=sample, mirrored=self._mirrored, looks=blind.as_looks(looks)
        )

    def _face(self, asked: requests.FaceChoice, coder: str) -> edits.FaceChoice:
        for x, y, width, height in self.faces(asked.frame):
            if 0 <= asked.x - x <= width and 0 <= asked.y - y <= height:
                x, y = round(x + width / 2, 1), round(y + height / 2, 1)
                return edits.FaceChoice(coder=coder, x=x, y=y, time_ms=self.time_ms[asked.frame])
        raise UsageError("No face was found there. Click inside a box, or try another frame.")

    @cached_property
    def _candidates(self) -> tuple[Any, Any]:
        found = read_observations(self.result.observations).candidates
        return found["frame"], found.get("box", np.zeros((0, 4)))

    def _is_turning(self) -> bool:
        """Whether the tables lack a change of mirroring, so that their sides cannot be trusted."""
        for clip in self.result.visit(self.settings):
            if (journal := clip.journal()).edits:
                mark = journal.latest(edits.MirrorMark)
                if (mark and mark.id) != clip.run().human.mirror_mark:
                    return True
        return False

    def _journal(self, is_blind: bool = False) -> Journal:
        return self.result.journal(self.settings, blind=is_blind)

    def _unfinished(self, coder: str) -> list[tuple[int, int]]:
        trials = blind.assigned(self._journal(is_blind=True), coder)
        return self._rows([trial for trial in trials if not trial["done"]])

    def _rows(self, spans: pd.DataFrame | list[dict[str, Any]]) -> list[tuple[int, int]]:
        """Give each stretch's first frame, and the frame after its last."""
        bounds = frames_from(self.time_ms, pd.DataFrame(spans, columns=ENDS))
        return [(first, stop) for first, stop in bounds.tolist()]


def _outside(rows: tuple[int, int], holes: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Give the parts of a stretch of frames that lie in none of the holes."""
    (first, stop), parts = rows, []
    for start, end in sorted(holes):
        parts.append((first, min(start, stop)))
        first = max(first, end)
    return [(a, b) for a, b in [*parts, (first, stop)] if a < b]

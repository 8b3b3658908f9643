"""One screen recording as a coder sees and edits it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.looks import frame_offsets
from lookwise.errors import UsageError
from lookwise.results.journal import UNDO, Edit, Journal, append_edit, revision_of
from lookwise.results.recordings import OBSERVATIONS
from lookwise.results.tables import read_stored_table
from lookwise.review import blind, requests
from lookwise.review.packing import packed
from lookwise.screen.frame_tables import confidences
from lookwise.screen.human import CODING, HumanWork, Span, edits_file, flattened, spans_of
from lookwise.screen.ranking import DOUBTS
from lookwise.screen.stored import StoredRecording, is_from_network
from lookwise.update import sitting_of
from lookwise.vision.observations import read_observations

LOOKS = ("left", "right", "on", "away", "missing")
_DRAWN = ["face_x", "face_y", "face_w", "face_h"]
_TELLING = ["gaze_yaw_deg", "gaze_pitch_deg"]
_NO_FACES = "The face cannot be picked here. For a network's result, give screen --face."


class ScreenView:
    """The tables as they were at one moment. The journals are read anew each time."""

    def __init__(self, recording: StoredRecording) -> None:
        self.recording, self.stamp = recording, recording.path.stat().st_mtime_ns
        self.run = recording.run()
        self._frames = read_stored_table(recording.file("frames.csv"))
        self._doubts = read_stored_table(recording.file(DOUBTS))
        self.time_ms = self._frames["time_ms"].to_numpy(float)
        self._edges = np.append(self.time_ms, frame_offsets(self.time_ms)[-1])
        self._sha256, self._sitting = self.run["input"]["sha256"], sitting_of(recording.path)
        self._mirrored = self.run["sides"]["mirrored"] == "yes"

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
            "layout": self.run["settings"]["layout"],
            "sides": self.run["sides"],
            "quality": None if is_blind else self.run.get("quality"),
            "warnings": self.run["warnings"],
            "doubts": [[a, b] for a, b in self._rows(self._doubts) if not hidden[a:b].any()],
            "trials": [
                {"name": str(name), "first": first, "stop": stop}
                for name, (first, stop) in zip(trials["trial"], self._rows(trials), strict=True)
            ],
        }
        return packed(about, columns | {"reason": reason})

    def state(self, coder: str, is_blind: bool) -> dict[str, Any]:
        """Give the human work, which is on disk whether or not the tables have it yet."""
        human, sample = HumanWork.read(self.recording, self._sha256), self._blind()
        trials = blind.assigned(sample, coder)
        if is_blind:
            own = [edit for edit in sample.standing("code") if edit["coder"] == coder]
            edits = own + list(blind.finished(sample, coder).values())
        else:
            edits = human.journal.standing(*CODING)
        spans = spans_of(edits, self._mirrored)
        looks = [
            [span["target"], span["kind"], span["reason"], *ends]
            for span, rows in zip(spans, self._rows(spans), strict=True)
            for ends in _outside(rows, [] if is_blind else self._unfinished(coder))
        ]
        journal, applied = sample if is_blind else human.journal, self.run.get("human", {})
        return {
            "stamp": str(self.recording.path.stat().st_mtime_ns),
            "revision": [human.journal.revision, sample.revision],
            "looks": looks,
            "mirrored": self._mirrored,
            "excluded": human.excluded,
            "behind": human.journal.revision not in (0, applied.get("revision")),
            "turning": self._is_turning(),
            "can_undo": journal.to_undo(coder, blind.FIXED) is not None,
            "blind": [
                trial | {"first": first, "stop": stop}
                for trial, (first, stop) in zip(trials, self._rows(trials), strict=True)
            ],
        }

    def faces(self, frame: int) -> list[list[float]]:
        if self.run["command"] != "screen" or is_from_network(self.recording):
            raise UsageError(_NO_FACES)
        frames, boxes = self._candidates
        return list(boxes[frames == frame].tolist())

    def edit(self, asked: requests.ScreenEdit, coder: str, is_blind: bool) -> Edit:
        """Write an edit to disk. Give it, or for an undo the edit that was undone."""
        path = self.recording.file(blind.BLIND) if is_blind else edits_file(self.recording)
        if isinstance(asked, requests.Undo):
            journal = (
                self._blind() if is_blind else HumanWork.read(self.recording, self._sha256).journal
            )
            last, edit = journal.reversal(coder, redo=asked.kind == "redo", fixed=blind.FIXED)
            append_edit(path, UNDO, coder, self._sha256, of=last["id"])
            return edit
        if asked.kind not in (
            ("code", "finish") if is_blind else (*CODING, "face", "mirrored", "excluded")
        ):
            raise UsageError(f"That cannot be done {'in' if is_blind else 'outside'} blind coding.")
        if isinstance(asked, requests.Coding):
            fields = self._coding(asked, coder, is_blind)
        elif isinstance(asked, requests.Finish):
            fields = self._handed_in(asked.sample, coder)
        elif isinstance(asked, requests.FaceChoice):
            fields = self._face(asked)
        else:
            fields = asked.model_dump(exclude={"kind"})
        return append_edit(path, asked.kind, coder, self._sha256, **fields)

    def _coding(self, asked: requests.Coding, coder: str, is_blind: bool) -> dict[str, Any]:
        if asked.kind == "accept" and self._is_turning():
            raise UsageError("The sides are being swapped. Try again in a moment.")
        barred = ("left", "right") if self.run["settings"]["layout"] == "single" else ("on",)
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
            looks.append({"target": look.target, **ends, "reason": look.reason})
        return {"mirrored": asked.mirrored, "looks": looks}

    def _handed_in(self, sample: str, coder: str) -> dict[str, Any]:
        journal = self._blind()
        trials = [one for one in blind.assigned(journal, coder) if one["id"] == sample]
        if not trials or trials[0]["done"]:
            raise UsageError("That trial is not yours, or is already handed in.")
        own = [edit for edit in journal.standing("code") if edit["coder"] == coder]
        spans = spans_of(own, self._mirrored)
        if gaps := _outside(self._rows(trials)[0], self._rows(spans)):
            raise UsageError(f"Frame {gaps[0][0]} has no code yet. Code the whole trial first.")
        looks, ends = flattened(spans, self.time_ms), ["onset_ms", "offset_ms"]
        looks[ends] = looks[ends].clip(trials[0]["onset_ms"], trials[0]["offset_ms"])
        looks = looks[looks["offset_ms"] > looks["onset_ms"]]
        return {"sample": sample, "mirrored": self._mirrored, "looks": looks.to_dict("records")}

    def _face(self, asked: requests.FaceChoice) -> dict[str, Any]:
        for x, y, width, height in self.faces(asked.frame):
            if 0 <= asked.x - x <= width and 0 <= asked.y - y <= height:
                place = {"x": round(x + width / 2, 1), "y": round(y + height / 2, 1)}
                return place | {"time_ms": self.time_ms[asked.frame]}
        raise UsageError("No face was found there. Click inside a box, or try another frame.")

    @cached_property
    def _candidates(self) -> tuple[Any, Any]:
        found = read_observations(self.recording.file(OBSERVATIONS)).candidates
        return found["frame"], found.get("box", np.zeros((0, 4)))

    def _is_turning(self) -> bool:
        """Whether the tables lack a change of mirroring, so that their sides cannot be trusted."""
        for clip in self._sitting:
            if revision_of(edits_file(clip)):
                run = clip.run()
                mark = HumanWork.read(clip, run["input"]["sha256"]).journal.latest("mirrored")
                if (mark and mark["id"]) != run.get("human", {}).get("mirror_mark"):
                    return True
        return False

    def _blind(self) -> Journal:
        return blind.blind_journal(self.recording)

    def _unfinished(self, coder: str) -> list[tuple[int, int]]:
        return self._rows([one for one in blind.assigned(self._blind(), coder) if not one["done"]])

    def _rows(self, spans: pd.DataFrame | Sequence[Span]) -> list[tuple[int, int]]:
        """Give each stretch's first frame, and the frame after its last."""
        if isinstance(spans, pd.DataFrame):
            ends = spans[["onset_ms", "offset_ms"]].to_numpy(float)
        else:
            ends = np.array([(span["onset_ms"], span["offset_ms"]) for span in spans])
        return [(a, b) for a, b in np.searchsorted(self.time_ms, ends - 0.5).tolist()]


def _outside(rows: tuple[int, int], holes: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Give the parts of a stretch of frames that lie in none of the holes."""
    (first, stop), parts = rows, []
    for start, end in sorted(holes):
        parts.append((first, min(start, stop)))
        first = max(first, end)
    return [(a, b) for a, b in [*parts, (first, stop)] if a < b]

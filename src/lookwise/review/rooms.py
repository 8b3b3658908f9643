"""One room recording as a coder sees it."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.doubts import DOUBTS
from lookwise.codes.intervals import frames_from
from lookwise.errors import InputError, UsageError
from lookwise.results import edits
from lookwise.results.files import unescape
from lookwise.results.result import Result
from lookwise.review import requests
from lookwise.review.describing import describe
from lookwise.review.gaze_labels import standing_labels
from lookwise.review.packing import packed
from lookwise.review.room_edits import RoomEditing, is_ignoring, outline_of, shown_region
from lookwise.review.skeletons import Skeletons
from lookwise.review.view import View
from lookwise.room import joining
from lookwise.room.people import OWN_SOURCE
from lookwise.room.regions import CAMERA, FIXED_TARGETS, MISSING, UNKNOWN, hands_of, parse_regions
from lookwise.room.stored import stored_people
from lookwise.room.work import JOURNAL

_NAMES = ["person", "target", "source"]
_TELLING = ["gaze_x", "gaze_y", "cone90_deg", "target_p"]
_HEADS_EVERY_MS = 200


class RoomView(View):
    def __init__(self, result: Result) -> None:
        super().__init__(result)
        people = stored_people(result)
        if np.isnan(people.frames.time_ms).any():
            cause = "its pictures have no times, so no edit could be tied to one"
            raise InputError(result.run_file, cause, "Run room again with --stills --fps 1")
        self._set_times(people.frames.time_ms)
        self.is_from_pixels, self.skeletons = (
            people.keypoint_source == OWN_SOURCE,
            Skeletons(people),
        )
        gaze = result.table("gaze.csv").astype(dict.fromkeys(_NAMES, "category"))
        for name in ("person", "target"):
            gaze[name] = gaze[name].cat.rename_categories(unescape)
        self._gaze = gaze.assign(
            frame=people.frames.number.searchsorted(gaze["frame"].to_numpy(int))
        )
        self._editing = RoomEditing(self, self._gaze, people, self.skeletons)

    @cached_property
    def size(self) -> tuple[int, int]:
        """Of the picture. Where keypoints tell none, it is one that holds them all."""
        return self.run.picture_size or self.skeletons.extent(self._editing.work().regions)

    def codes(self, coder: str, is_blind: bool) -> bytes:
        gaze, hidden = self._gaze, self._hidden(coder, is_blind)
        doubts = pd.DataFrame(columns=["onset_ms", "offset_ms"])
        if self.result.file(DOUBTS).is_file():
            doubts = self.result.table(DOUBTS)
        whose = doubts.get("person", pd.Series("", doubts.index)).astype(str).map(unescape)
        about = {
            "stamp": str(self.stamp),
            "end_ms": self.edges[-1],
            "size": dict(zip(("width", "height"), self.size, strict=True)),
            "people": list(gaze["person"].cat.categories),
            "targets": list(gaze["target"].cat.categories),
            "fixed_targets": [CAMERA, *FIXED_TARGETS],
            "warnings": self._warnings(),
            "doubts": [
                [first, stop, person]
                for (first, stop), person in zip(self.rows(doubts), whose, strict=True)
                if not hidden[first:stop].any()
            ],
        }
        telling = {name: gaze[name] for name in _TELLING}
        telling |= {"target": gaze["target"].cat.codes, "human": gaze["source"] == "human"}
        hidden_rows = hidden[gaze["frame"].to_numpy()]
        columns: dict[str, Any] = {
            "time_ms": self.time_ms,
            "person": gaze["person"].cat.codes,
            **{name: gaze[name] for name in ("frame", "head_x", "head_y")},
            **{name: np.where(hidden_rows, np.nan, values) for name, values in telling.items()},
        }
        return packed(about, columns)

    def _warnings(self) -> list[str]:
        """Name an edit that no longer fits by what it did, and not by its line."""
        made, warnings = self.journal().edits, []
        lines = {
            f"{JOURNAL}, line {one.get('line')},": describe(made[line - 1]).capitalize()
            for one in self.run.unmatched
            if isinstance(line := one.get("line"), int) and 0 < line <= len(made)
        }
        for warning in self.run.warnings:
            start = next((start for start in lines if warning.startswith(start)), None)
            warnings.append(warning.replace(start, lines[start]) if start else warning)
        return list(dict.fromkeys(warnings))

    def state(self, coder: str) -> dict[str, Any]:
        journal, work, clock = self.journal(), self._editing.work(), self._editing.clock

        def frames_of(edit: edits.TimedRoomEdit) -> list[int]:
            moments = joining.moved(joining.moment(edit.entry.time_ms), edit.clock, clock)
            return [int(frames_from(self.time_ms, time_ms)) for time_ms, _ in moments]

        exclusion = journal.latest(edits.Exclusion)
        return self._shared_state({self.stem: journal}, coder) | {
            "regions": [shown_region(work, place) for place in range(len(work.regions))],
            "labels": [
                [frame, edit.entry.eye, edit.entry.target, edit.id]
                for edit in standing_labels(journal)
                for frame in frames_of(edit)
            ],
            "ignored": [
                {"id": edit.id, "name": edit.entry.name, "frame": frame}
                | {"x": edit.entry.x, "y": edit.entry.y}
                for edit in journal.standing(edits.Edit)
                if is_ignoring(edit)
                for frame in frames_of(edit)
            ],
            "excluded": exclusion.reason if exclusion else "",
        }

    def proposals(self, labelme: Any) -> list[dict[str, Any]]:
        """Give the regions of a LabelMe file, as `lookwise regions` writes, on this picture."""
        try:
            regions = parse_regions(labelme, Path(), self.run.picture_size)
        except InputError as error:
            raise UsageError(f"That file cannot be used: {error.cause}. {error.remedy}.") from error
        return [outline_of(region) for region in regions]

    def _edit_for(self, asked: requests.Edit, coder: str) -> edits.Edit:
        if isinstance(asked, requests.Target | requests.Confirm):
            stretches = [asked] if isinstance(asked, requests.Target) else asked.looks
            self._refuse_if_blind(stretches, coder)
        return self._editing.edit_for(asked, coder)

    def _between(self, first: int, stop: int) -> pd.DataFrame:
        start, end = self._gaze["frame"].searchsorted([first, stop])
        return self._gaze[start:end].dropna(subset=["head_x", "head_y"])

    def mostly_in_view(self, first: int, stop: int) -> list[str]:
        counts = self._between(first, stop)["person"].value_counts()
        return list(counts.index[counts > (stop - first) / 2])

    def frozen(self, person: str, looks: pd.DataFrame) -> tuple[edits.Scene, pd.DataFrame]:
        """Give what a blind coder is shown of a stretch of `looks.csv`, and one person's looks."""
        own = looks[looks["person"].map(unescape) == person]
        own = own.assign(target=own["target"].map(unescape).replace(UNKNOWN, MISSING))
        rows = self._between(
            *frames_from(self.time_ms, [own["onset_ms"].min(), own["offset_ms"].max()])
        )
        rows = rows.assign(time_ms=self.time_ms[rows["frame"]], person=rows["person"].astype(str))
        rows = rows.assign(step=rows["time_ms"] // _HEADS_EVERY_MS).drop_duplicates(
            ["person", "step"]
        )
        heads = {
            str(name): seen[["time_ms", "head_x", "head_y"]].to_numpy().tolist()
            for name, seen in rows.groupby("person")
        }
        regions = [outline_of(one) for one in self._editing.work().regions if one.is_target]
        others = [name for name in heads if name != person]
        names = [*(region["name"] for region in regions), *others, *map(hands_of, others)]
        names += [CAMERA, *FIXED_TARGETS]
        targets = [name for name in dict.fromkeys(names) if name != UNKNOWN]
        outlines = [(region["name"], region["points"]) for region in regions]
        return edits.Scene(person=person, targets=targets, regions=outlines, heads=heads), own

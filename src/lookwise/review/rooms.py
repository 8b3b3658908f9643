"""One room recording as a coder sees and edits it."""

from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.intervals import frames_from
from lookwise.codes.looks import frame_offsets
from lookwise.errors import InputError, UsageError
from lookwise.results import edits
from lookwise.results.files import unescape
from lookwise.results.result import Result
from lookwise.review import requests
from lookwise.review.packing import packed
from lookwise.room import joining
from lookwise.room.human import NAME_RULE, is_name
from lookwise.room.people import OWN_SOURCE
from lookwise.room.regions import FIXED_TARGETS, Region, parse_regions, replaced
from lookwise.room.setup import Setup
from lookwise.room.stored import stored_people
from lookwise.room.work import RoomEdits, clock_for, line_of
from lookwise.training.room.labels import LEAST_GAZE_PX
from lookwise.vision.body_points import head_centroid

_NAMES = ["person", "target", "source"]
_NUMBERS = ["head_x", "head_y", "gaze_x", "gaze_y", "cone90_deg", "target_p"]
_MARGIN = 1.25  # around the heads, where keypoints tell no picture's size
_SPELLED = {"target": "{}", "television": "{}", "ignore": "ignore:{}", "seat": "seat:{}"}


class RoomView:
    """The tables as they were at one moment. The human work is read anew each time."""

    def __init__(self, result: Result) -> None:
        self.result, self.stamp = result, result.stamp()
        self.run, self.settings = result.run(), result.settings()
        self._people, self._clock = stored_people(result), joining.clock_of(self.settings.input)
        self.time_ms = self._people.frames.time_ms
        if np.isnan(self.time_ms).any():
            cause = "its pictures have no times, so no edit could be tied to one"
            raise InputError(result.run_file, cause, "Run room again with --stills --fps 1")
        self._edges = np.append(self.time_ms, frame_offsets(self.time_ms)[-1])
        self._gaze = result.table("gaze.csv").astype(dict.fromkeys(_NAMES, "category"))

    def codes(self) -> bytes:
        gaze, size = self._gaze, self.run.picture_size
        width, height = size or gaze[["head_x", "head_y"]].max().fillna(400) * _MARGIN
        about = {
            "stamp": str(self.stamp),
            "end_ms": self._edges[-1],
            "has_video": self._people.keypoint_source == OWN_SOURCE,
            "size": {"width": width, "height": height},
            "people": [unescape(str(name)) for name in gaze["person"].cat.categories],
            "targets": [unescape(str(name)) for name in gaze["target"].cat.categories],
            "fixed_targets": FIXED_TARGETS,
            "warnings": self.run.warnings,
        }
        columns: dict[str, Any] = {
            "time_ms": self.time_ms,
            "frame": self._people.frames.number.searchsorted(gaze["frame"].to_numpy(int)),
            "person": gaze["person"].cat.codes,
            "target": gaze["target"].cat.codes,
            "human": gaze["source"] == "human",
        }
        return packed(about, columns | {name: gaze[name] for name in _NUMBERS})

    def state(self, coder: str) -> dict[str, Any]:
        size, work = self.run.picture_size, self._work()
        own = work.regions(size)
        given = parse_regions(
            self.result.options(Setup, self.settings).regions, self.result.run_file, size
        )
        given = replaced(given, own)[: -len(own) or None]
        return {
            "stamp": str(self.result.stamp()),
            "regions": [*(_shown(one, None) for one in given), *map(_shown, own, range(len(own)))],
            "labels": [
                [int(frames_from(self.time_ms, time_ms)), edit.entry.eye, edit.entry.target]
                for edit in work.journal.standing(edits.Labelling)
                for time_ms, _ in joining.moved(
                    joining.moment(edit.entry.time_ms), edit.clock, self._clock
                )
            ],
            "can_undo": work.journal.to_undo(coder) is not None,
        }

    def edit(self, asked: requests.RoomEdit, coder: str) -> edits.Edit:
        """Write an edit to disk. Give it, or for an undo the edit that was undone."""
        line: edits.Edit
        if isinstance(asked, requests.Undo):
            line, edit = self._work().journal.reversal(coder, redo=asked.kind == "redo")
        else:
            line = edit = self._edit_for(asked, coder)
        self.result.add_edit(line)
        return edit

    def _edit_for(self, asked: requests.NewRoomEdit, coder: str) -> edits.Edit:
        edit: edits.Naming | edits.Targeting
        match asked:
            case requests.Region():
                return edits.Shape(
                    kind="region", coder=coder, entry=_shape(asked), size=self.run.picture_size
                )
            case requests.Erase():
                work = self._work()
                if [one.name for one in work.regions(None)[asked.place :]][:1] != [asked.name]:
                    raise UsageError("The regions have changed meanwhile. Try again.")
                return edits.Shape(kind="erase", coder=coder, entry=work.shapes()[asked.place][0])
            case requests.Label():
                label = self._label(asked)
                clock = joining.touched(self._clock, [joining.moment(label.time_ms)])
                return edits.Labelling(coder=coder, entry=label, clock=clock or None)
            case requests.Naming():
                if not is_name(name := " ".join(asked.name.split())):
                    raise UsageError(f'"{name}" cannot be a person\'s name. {NAME_RULE}.')
                edit = edits.Naming(
                    coder=coder, entry=edits.NamedHead(name=name, **self._place(asked.who))
                )
            case requests.Target():
                edit = edits.Targeting(coder=coder, entry=self._corrected(asked))
        return edit.but(clock=clock_for(line_of(edit), self._clock) or None)

    def _corrected(self, asked: requests.Target) -> edits.CorrectedTarget:
        if not asked.first < asked.stop <= len(self.time_ms):
            raise UsageError("That stretch does not fit this recording. Reload the page.")
        entry = self._place(asked.who)
        entry |= {"onset_ms": self._edges[asked.first], "offset_ms": self._edges[asked.stop]}
        if isinstance(asked.target, str):
            return edits.CorrectedTarget(target=asked.target, **entry)
        head = {f"target_{name}": value for name, value in self._place(asked.target).items()}
        return edits.CorrectedTarget(target="", **entry, **head)

    def _place(self, head: requests.Head) -> dict[str, Any]:
        if head.frame >= len(self.time_ms):
            raise UsageError("The recording has no such frame.")
        return {"time_ms": self.time_ms[head.frame], "x": round(head.x, 1), "y": round(head.y, 1)}

    def _label(self, asked: requests.Label) -> edits.GazeLabel:
        who, place = asked.who, self._place(asked.who)
        blocks = (block for block in self._people.blocks() if (block.frame == who.frame).any())
        block = next(blocks, None)
        keypoints = (
            np.empty((0, 17, 3)) if block is None else block.keypoints[block.frame == who.frame]
        )
        heads = head_centroid(keypoints).astype(float)
        apart = np.nan_to_num(np.hypot(*(heads - (who.x, who.y)).T), nan=np.inf)
        if not np.isfinite(apart).any():
            raise UsageError("Nobody's head is seen in this frame.")
        eye = heads[apart.argmin()]
        if np.hypot(*(eye - asked.point)) < LEAST_GAZE_PX:
            raise UsageError("That is the person's own head. Click what they look at.")
        # A name means one person in every recording, and a number only in its own.
        person = f"{self.result.name}: {asked.person}" if asked.person.isdecimal() else asked.person
        return edits.GazeLabel(
            keypoints=np.nan_to_num(keypoints[apart.argmin()]).astype(float).round(3).tolist(),
            keypoint_source=self._people.keypoint_source,
            eye=eye.round(1).tolist(),
            target=(round(asked.point[0], 1), round(asked.point[1], 1)),
            person=person,
            recording=self.result.name,
            time_ms=place["time_ms"],
        )

    def _work(self) -> RoomEdits:
        return RoomEdits(self.result, self.result.journal(self.settings))


def _shape(asked: requests.Region) -> dict[str, Any]:
    shape = {
        "label": _SPELLED[asked.use].format(asked.name),
        "shape_type": "polygon",
        "points": [list(point) for point in asked.points],
        "flags": {"ignore": True} if asked.use == "television" else {},
    }
    try:
        parse_regions({"shapes": [shape]}, Path())
    except InputError as error:
        raise UsageError(f"{error.cause}.") from error
    return shape


def _shown(region: Region, place: int | None) -> dict[str, Any]:
    """`place` is among the recording's own shapes. Those of `--regions` have none."""
    points = np.column_stack([region.outline.real, region.outline.imag]).tolist()
    use = "seat" if region.is_seat else "target" if region.is_target else "ignore"
    return {"name": region.name, "points": points, "use": use, "place": place}

"""One room recording as a coder sees and edits it."""

import uuid
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.looks import frame_offsets
from lookwise.errors import InputError, UsageError
from lookwise.results.files import unescape
from lookwise.results.journal import UNDO, Edit, Journal, append_edit, read_journal
from lookwise.results.recordings import HUMAN
from lookwise.results.tables import read_stored_table
from lookwise.review import requests, room_files
from lookwise.review.packing import packed
from lookwise.room.human import REGIONS
from lookwise.room.people import OWN_SOURCE
from lookwise.room.regions import FIXED_TARGETS, Region, parse_regions
from lookwise.room.run import stored_people
from lookwise.room.stored import human_hashes
from lookwise.screen.stored import StoredRecording
from lookwise.training.room.labels import LEAST_GAZE_PX
from lookwise.vision.body_points import head_centroid

_JOURNAL = "room.jsonl"
_NAMES = ["person", "target", "source"]
_NUMBERS = ["head_x", "head_y", "gaze_x", "gaze_y", "cone90_deg", "target_p"]
_MARGIN = 1.25  # around the heads, where keypoints tell no picture's size
_SPELLED = {"target": "{}", "television": "{}", "ignore": "ignore:{}", "seat": "seat:{}"}


class RoomView:
    """The tables as they were at one moment. The human files are read anew each time."""

    def __init__(self, recording: StoredRecording, name: str) -> None:
        self.recording, self.stamp = recording, recording.path.stat().st_mtime_ns
        self.run, self._name, self._folder = recording.run(), name, recording.file(HUMAN)
        self._people = stored_people(recording, self.run)
        self.time_ms = self._people.frames.time_ms
        if np.isnan(self.time_ms).any():
            cause = "its pictures have no times, so no edit could be tied to one"
            raise InputError(recording.path, cause, "Run room again with --stills --fps 1")
        self._edges = np.append(self.time_ms, frame_offsets(self.time_ms)[-1])
        gaze = read_stored_table(recording.file("gaze.csv"))
        self._gaze = gaze.astype(dict.fromkeys(_NAMES, "category"))
        self._anchor = self.run["input"].get("sha256", "")

    def codes(self) -> bytes:
        gaze, size = self._gaze, self.run["picture_size"]
        if not size:
            size = (gaze[["head_x", "head_y"]].max().fillna(400) * _MARGIN).tolist()
        about = {
            "stamp": str(self.stamp),
            "end_ms": self._edges[-1],
            "has_video": self._people.keypoint_source == OWN_SOURCE,
            "size": {"width": size[0], "height": size[1]},
            "people": [unescape(str(name)) for name in gaze["person"].cat.categories],
            "targets": [unescape(str(name)) for name in gaze["target"].cat.categories],
            "fixed_targets": FIXED_TARGETS,
            "warnings": self.run["warnings"],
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
        size, path = self.run["picture_size"], self._folder / REGIONS
        own = parse_regions(room_files.read_regions(path), path, size)
        stated = self.run["settings"].get("regions")
        given = parse_regions(stated, self.recording.path, size) if stated else []
        given = [
            one for one in given if one.name.casefold() not in {r.name.casefold() for r in own}
        ]
        labels = room_files.read_labels(self._folder / room_files.LABELS)
        return {
            "stamp": str(self.recording.path.stat().st_mtime_ns),
            "regions": [*(_shown(one, None) for one in given), *map(_shown, own, range(len(own)))],
            "labels": [
                [
                    int(self.time_ms.searchsorted(label["time_ms"] - 0.5)),
                    label["eye"],
                    label["target"],
                ]
                for label in labels
                if "edit" in label
            ],
            "behind": human_hashes(self.recording) != self.run["human_files"],
            "can_undo": self._journal().to_undo(coder) is not None,
        }

    def edit(self, asked: requests.RoomEdit, coder: str) -> Edit:
        """Write an edit to disk. Give it, or for an undo the edit that was undone."""
        if isinstance(asked, requests.Undo):
            last, edit = self._journal().reversal(coder, redo=asked.kind == "redo")
            kind, fields = UNDO, {"of": last["id"]}
        else:
            kind, fields = asked.kind, self._fields(asked, coder)
            edit = {"kind": kind, **fields}
        with room_files.changing(self._folder, edit, undo=asked.kind == "undo"):
            append_edit(self._folder / _JOURNAL, kind, coder, self._anchor, **fields)
        return edit

    def _fields(self, asked: Any, coder: str) -> dict[str, Any]:
        if isinstance(asked, requests.Erase):
            shapes = room_files.read_regions(self._folder / REGIONS)["shapes"][asked.place :]
            if not shapes or parse_regions({"shapes": shapes[:1]}, Path())[0].name != asked.name:
                raise UsageError("The regions have changed meanwhile. Try again.")
            return {"entry": shapes[0]}
        signed = {"coder": coder, "edit": uuid.uuid4().hex[:12]}
        if isinstance(asked, requests.Region):
            shape = {
                "label": _SPELLED[asked.use].format(asked.name),
                "shape_type": "polygon",
                "points": [list(point) for point in asked.points],
                "flags": {"ignore": True} if asked.use == "television" else {},
            }
            return {"entry": shape | signed, "size": self.run["picture_size"]}
        if isinstance(asked, requests.Naming):
            return {"entry": {"name": asked.name, **self._place(asked.who), **signed}}
        if isinstance(asked, requests.Label):
            return {"entry": self._label(asked) | signed}
        if not asked.first < asked.stop <= len(self.time_ms):
            raise UsageError("That stretch does not fit this recording. Reload the page.")
        entry = self._place(asked.who)
        entry |= {"onset_ms": self._edges[asked.first], "offset_ms": self._edges[asked.stop]}
        if isinstance(asked.target, str):
            return {"entry": entry | {"target": asked.target} | signed}
        pointed = {f"target_{name}": value for name, value in self._place(asked.target).items()}
        return {"entry": entry | {"target": ""} | pointed | signed}

    def _place(self, head: requests.Head) -> dict[str, Any]:
        if head.frame >= len(self.time_ms):
            raise UsageError("The recording has no such frame.")
        return {"time_ms": self.time_ms[head.frame], "x": round(head.x, 1), "y": round(head.y, 1)}

    def _label(self, asked: requests.Label) -> dict[str, Any]:
        """Give a line for `train room`: the keypoints that were found, and no picture."""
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
        person = f"{self._name}: {asked.person}" if asked.person.isdecimal() else asked.person
        return {
            "keypoints": np.nan_to_num(keypoints[apart.argmin()]).astype(float).round(3).tolist(),
            "keypoint_source": self._people.keypoint_source,
            "eye": eye.round(1).tolist(),
            "target": [round(value, 1) for value in asked.point],
            "person": person,
            "recording": self._name,
            "time_ms": place["time_ms"],
        }

    def _journal(self) -> Journal:
        return read_journal(self._folder / _JOURNAL, self._anchor)


def _shown(region: Region, place: int | None) -> dict[str, Any]:
    """`place` is among the recording's own shapes. Those of `--regions` have none."""
    points = np.column_stack([region.outline.real, region.outline.imag]).tolist()
    use = "seat" if region.is_seat else "target" if region.is_target else "ignore"
    return {"name": region.name, "points": points, "use": use, "place": place}

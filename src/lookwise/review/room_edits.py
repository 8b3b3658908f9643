"""From what the page asks of a room to a line of its journal, or to a refusal that says why."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard, TypeVar

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Ints
from lookwise.errors import InputError, UsageError
from lookwise.results import edits
from lookwise.review import requests
from lookwise.review.gaze_labels import same_head
from lookwise.review.skeletons import Skeletons
from lookwise.review.view import RELOAD, ClashError, View
from lookwise.room import joining
from lookwise.room.human import is_name
from lookwise.room.people import People
from lookwise.room.regions import IGNORE, RESERVED_NAMES, Region, as_labelme, parse_regions
from lookwise.room.regrouping import are_two
from lookwise.room.setup import Setup
from lookwise.room.work import RoomEdits, RoomWork, clock_for, gather_work, lines_of
from lookwise.training.room.labels import LEAST_GAZE_PX
from lookwise.vision.body_points import head_centroid

Timed = TypeVar("Timed", edits.Regrouping, edits.Targeting, edits.AcceptedTargets)

_SPELLED = {"target": "{}", "television": "{}", "ignore": "ignore:{}", "seat": "seat:{}"}
_NAME_RULE = f"A name is no bare number, and none of {', '.join(RESERVED_NAMES)}"
_NOBODY = "Nobody's head is seen in this frame. Go to one in which the person is seen."


@dataclass(frozen=True)
class RoomEditing:
    view: View
    gaze: pd.DataFrame
    """`gaze.csv`, whose `frame` is a row of the view's times."""
    people: People
    skeletons: Skeletons

    @property
    def clock(self) -> edits.Clock:
        return joining.clock_of(self.view.settings.input)

    def work(self) -> RoomWork:
        view = self.view
        setup, made = (
            view.result.options(Setup, view.settings),
            RoomEdits(view.result, view.journal()),
        )
        return gather_work(made, setup, view.run.picture_size, self.clock, self.clock)

    def edit_for(self, asked: requests.Edit, coder: str) -> edits.Edit:
        match asked:
            case requests.Region():
                return self._region(asked, coder)
            case requests.Erase():
                return self._erasure(asked, coder)
            case requests.Naming() | requests.Merge() | requests.Split() | requests.Ignore():
                return self._timed(self._regrouping(asked, coder))
            case requests.Target():
                entry = self._corrected(asked.who, asked)
                return self._timed(edits.Targeting(coder=coder, entry=entry))
            case requests.Confirm():
                entries = [self._corrected(asked.who, look) for look in asked.looks]
                return self._timed(edits.AcceptedTargets(coder=coder, entries=entries))
            case requests.Label():
                label = self._label(asked)
                clock = joining.touched(self.clock, [joining.moment(label.time_ms)])
                return edits.Labelling(coder=coder, entry=label, clock=clock or None)
            case requests.Removal():
                return self._removal(asked, coder)
            case requests.Excluded():
                return edits.Exclusion(coder=coder, reason=asked.reason)
        raise UsageError("That cannot be done to a room.")

    def _timed(self, edit: Timed) -> Timed:
        return edit.but(clock=clock_for(lines_of(edit), self.clock) or None)

    def _region(self, asked: requests.Region, coder: str) -> edits.Shape:
        work, name = self.work(), " ".join(asked.name.split())
        shape = {
            "label": _SPELLED[asked.use].format(name),
            "shape_type": "polygon",
            "points": [list(point) for point in asked.points],
            "flags": {IGNORE: True} if asked.use == "television" else {},
        }
        try:
            (new,) = parse_regions({"shapes": [shape]}, Path())
        except InputError as error:
            raise UsageError(f"“{name}” cannot name a region. {_NAME_RULE}.") from error
        old = _placed(work, asked.replaces) if asked.replaces else None
        others = [region for region in work.regions if region is not old]
        people = [*self.gaze["person"].cat.categories, *(one.name for one in others if one.is_seat)]
        if new.is_target and name.casefold() in map(str.casefold, people):
            raise UsageError(f"A person is called “{name}”. Give the region another name.")
        if new.is_seat:
            _refuse_name_of_region(name, others)
        if old and old.is_target and not new.is_target and _corrections(work, old):
            raise UsageError(f"Corrected looks point to “{old.name}”, so it must stay a target.")
        size, replaces = self.view.run.picture_size, _as_shape(old) if old else None
        return edits.Shape(kind="region", coder=coder, entry=shape, size=size, replaces=replaces)

    def _erasure(self, asked: requests.Erase, coder: str) -> edits.Shape:
        region = _placed(work := self.work(), asked)
        if _corrections(work, region) and not asked.with_corrections:
            raise ClashError(f"Corrected looks point to “{region.name}”. Confirm that they go too.")
        size = self.view.run.picture_size
        return edits.Shape(kind="erase", coder=coder, entry=_as_shape(region), size=size)

    def _regrouping(self, asked: requests.PersonEdit, coder: str) -> edits.Regrouping:
        person, into = self._person(asked.who), None
        frames = self._frames_of(person)
        kind: Any = asked.kind
        if isinstance(asked, requests.Ignore) or (
            isinstance(asked, requests.Naming) and kind == "name" and asked.name.lower() == IGNORE
        ):
            kind, name = "ignore", person
        elif isinstance(asked, requests.Merge):
            name, into = self._person(asked.into), edits.Head(**self._sighting(asked.into))
            if name == person:
                raise UsageError("Those two are already one person.")
            self._refuse_if_together(person, frames, name)
        else:
            kind, name = "split" if kind == "split" else "rename", " ".join(asked.name.split())
            if kind == "split" and frames[0] >= asked.who.frame:
                raise UsageError(
                    f"{person} first appears here. Go to where someone else takes over."
                )
            frames = frames[frames >= asked.who.frame] if kind == "split" else frames
            if name:
                self._check_name(name, person, frames, asked.kind)
        entry = edits.NamedHead(name=name, **self._sighting(asked.who))
        return edits.Regrouping(kind=kind, coder=coder, entry=entry, into=into)

    def _check_name(self, name: str, person: str, frames: Ints, kind: str) -> None:
        if not is_name(name) or name.casefold() == IGNORE:
            raise UsageError(f"“{name}” cannot name a person. {_NAME_RULE}.")
        _refuse_name_of_region(name, self.work().regions)
        everyone = {one.casefold(): one for one in self.gaze["person"].cat.categories}
        holder = everyone.get(name.casefold())
        if holder == person and kind == "split":
            raise UsageError(f"Give the other person a name other than “{name}”, or none.")
        if holder not in (None, person):
            self._refuse_if_together(person, frames, str(holder))
            if kind == "rename":
                raise UsageError(
                    f"Someone is already called “{holder}”. If they are one, use Merge."
                )

    def _refuse_if_together(self, person: str, frames: Ints, other: str) -> None:
        if are_two(self.view.time_ms, frames, self._frames_of(other)):
            raise UsageError(
                f"“{person}” and “{other}” are in view at the same time, so they are two people, "
                "and need two names."
            )

    def _sighting(self, head: requests.Head) -> dict[str, Any]:
        """Give where someone is next really seen. The table also keeps people who are lost."""
        own = self.gaze[(self.gaze["person"] == self._person(head)) & (self.gaze["seen"] == 1)]
        if (own := own.dropna(subset=["head_x", "head_y"])).empty:
            raise UsageError(_NOBODY)
        row = own.iloc[min(int(own["frame"].searchsorted(head.frame)), len(own) - 1)]
        return self._place(requests.Head(frame=row["frame"], x=row["head_x"], y=row["head_y"]))

    def _frames_of(self, person: str) -> Ints:
        return self.gaze["frame"][self.gaze["person"] == person].to_numpy()

    def _person(self, head: requests.Head) -> str:
        here = self.gaze[self.gaze["frame"] == head.frame].dropna(subset=["head_x", "head_y"])
        if here.empty:
            raise UsageError(_NOBODY)
        apart = np.hypot(here["head_x"] - head.x, here["head_y"] - head.y)
        return str(here["person"].iloc[int(np.argmin(apart))])

    def _corrected(self, who: requests.Head, look: requests.ShownTarget) -> edits.CorrectedTarget:
        entry, target = self._place(who) | self.view.ends(look), look.target
        if isinstance(target, str):
            return edits.CorrectedTarget(target=target, **entry)
        head = {f"target_{name}": value for name, value in self._place(target).items()}
        return edits.CorrectedTarget(target="", at_hands=target.hands, **entry, **head)

    def _place(self, head: requests.Head) -> dict[str, Any]:
        if head.frame >= len(self.view.time_ms):
            raise UsageError(f"The recording has no such frame. {RELOAD}.")
        time_ms = self.view.time_ms[head.frame]
        return {"time_ms": time_ms, "x": round(head.x, 1), "y": round(head.y, 1)}

    def _label(self, asked: requests.Label) -> edits.GazeLabel:
        who, place, size = asked.who, self._place(asked.who), self.view.run.picture_size
        if min(asked.point) < 0 or (size and (np.array(asked.point) > size).any()):
            raise UsageError("That is outside the picture. Click what they look at.")
        keypoints = self.skeletons.bodies(who.frame)
        heads = head_centroid(keypoints).astype(float)
        apart = np.nan_to_num(np.hypot(*(heads - (who.x, who.y)).T), nan=np.inf)
        if not np.isfinite(apart).any():
            raise UsageError(_NOBODY)
        eye = heads[apart.argmin()]
        if np.hypot(*(eye - asked.point)) < LEAST_GAZE_PX:
            raise UsageError("That is the person's own head. Click what they look at.")
        recording = self.view.result.name
        return edits.GazeLabel(
            keypoints=np.nan_to_num(keypoints[apart.argmin()]).astype(float).round(3).tolist(),
            keypoint_source=self.people.keypoint_source,
            eye=eye.round(1).tolist(),
            target=(round(asked.point[0], 1), round(asked.point[1], 1)),
            person=recording if asked.person.isdecimal() else asked.person,
            recording=recording,
            time_ms=place["time_ms"],
        )

    def _removal(self, asked: requests.Removal, coder: str) -> edits.Removal:
        journal = self.view.journal()
        edit = next((one for one in journal.standing(edits.Edit) if one.id == asked.of), None)
        if isinstance(edit, edits.Labelling):  # the labels that it replaced must not come back
            labels = journal.standing(edits.Labelling)
            return edits.Removal(
                coder=coder, of=[one.id for one in labels if same_head(one) == same_head(edit)]
            )
        if edit and is_ignoring(edit):
            return edits.Removal(coder=coder, of=[edit.id])
        raise ClashError("Someone has already removed or restored that.")


def is_ignoring(edit: edits.Edit) -> TypeGuard[edits.Naming | edits.Regrouping]:
    if isinstance(edit, edits.Naming):
        return edit.entry.name.casefold() == IGNORE
    return edit.kind == "ignore"


def outline_of(region: Region) -> dict[str, Any]:
    """Give a region as the page draws it, and as it asks for one."""
    name, use = region.name, "television" if region.hides_people else "target"
    if not region.is_target:
        name, use = (name, "seat") if region.is_seat else (name.partition(":")[2] or name, "ignore")
    return {"name": name, "points": _as_shape(region)["points"], "use": use}


def shown_region(work: RoomWork, place: int) -> dict[str, Any]:
    region = work.regions[place]
    return outline_of(region) | {"place": place, "corrections": _corrections(work, region)}


def _as_shape(region: Region) -> dict[str, Any]:
    return dict(as_labelme([region], None)["shapes"][0])


def _placed(work: RoomWork, asked: requests.Placed) -> Region:
    if [outline_of(one)["name"] for one in work.regions[asked.place :]][:1] != [asked.name]:
        raise UsageError("The regions have changed meanwhile. Look at them, and try again.")
    return work.regions[asked.place]


def _corrections(work: RoomWork, region: Region) -> int:
    """Count the corrected looks that would lose their target with this region."""
    name = region.name.casefold()
    alike = [one for one in work.regions if one.is_target and one.name.casefold() == name]
    if not region.is_target or len(alike) > 1:
        return 0
    return sum(str(one.target).casefold() == name for one in work.corrections)


def _refuse_name_of_region(name: str, regions: Iterable[Region]) -> None:
    if name.casefold() in (region.name.casefold() for region in regions if region.is_target):
        raise UsageError(f"A region is called “{name}”. Give the person another name.")

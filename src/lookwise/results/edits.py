"""The lines of a journal: one record for each kind of thing that a person can do in `review`."""

import uuid
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from lookwise.results.records import Number, Record, Size

JOURNAL_VERSION = 1

Clock = dict[str, tuple[Number, Number | None]]
"""Where some files of a joined recording began and ended in it, by their SHA-256."""


class Edit(Record):
    version: int = JOURNAL_VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    kind: str
    coder: str
    at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))
    input: str = ""
    """The SHA-256 of the input that it was made on."""


class Undo(Edit):
    kind: Literal["undo"] = "undo"
    of: str


class Look(Record):
    target: Literal["left", "right", "center", "on", "away", "missing"]
    onset_ms: Number
    offset_ms: Number
    reason: str = ""
    source: str | None = None


class WithLooks(Edit):
    mirrored: bool
    """By which the looks' sides were named."""
    looks: list[Look] = Field(min_length=1)


class Coding(WithLooks):
    kind: Literal["code", "accept"]


class FaceChoice(Edit):
    kind: Literal["face"] = "face"
    x: Number
    y: Number
    time_ms: Number


class MirrorMark(Edit):
    kind: Literal["mirrored"] = "mirrored"
    mirrored: bool


class Exclusion(Edit):
    kind: Literal["excluded"] = "excluded"
    reason: str
    """Nothing takes the recording back in."""


class Sample(WithLooks):
    """A trial that was drawn for blind coding, with its codes as they then were."""

    kind: Literal["sample"] = "sample"
    coders: list[str]
    trial: str
    onset_ms: Number
    offset_ms: Number


class HandIn(WithLooks):
    kind: Literal["finish"] = "finish"
    sample: str


class Shape(Edit):
    """A region of a room that was drawn or erased."""

    kind: Literal["region", "erase"]
    entry: dict[str, Any]
    """As LabelMe has it."""
    size: Size | None = None
    """Of the picture that it was drawn on."""


class Entry(Record):
    time_ms: Number
    edit: str = ""
    """The mark of the line that 0.2.0 also wrote into the user's own file."""


class Head(Entry):
    """Whoever has their head at this place, at this time."""

    x: Number
    y: Number


class NamedHead(Head):
    name: str


class CorrectedTarget(Head):
    onset_ms: Number
    offset_ms: Number
    target: str
    """Empty where the target is the head that the three `target_` fields give."""
    target_time_ms: Number = 0
    target_x: Number = 0
    target_y: Number = 0


class GazeLabel(Entry):
    """A line for `train room`: the keypoints that were found, and no picture."""

    keypoints: list[tuple[Number, Number, Number]]
    keypoint_source: str
    eye: tuple[Number, Number]
    target: tuple[Number, Number]
    person: str
    recording: str


class TimedRoomEdit(Edit):
    entry: Entry
    clock: Clock | None = None


class Naming(TimedRoomEdit):
    kind: Literal["name"] = "name"
    entry: NamedHead


class Targeting(TimedRoomEdit):
    kind: Literal["target"] = "target"
    entry: CorrectedTarget


class Labelling(TimedRoomEdit):
    kind: Literal["label"] = "label"
    entry: GazeLabel


AnyEdit = Annotated[
    Undo
    | (Coding | FaceChoice | MirrorMark | Exclusion)
    | (Sample | HandIn)
    | (Shape | Naming | Targeting | Labelling),
    Field(discriminator="kind"),
]

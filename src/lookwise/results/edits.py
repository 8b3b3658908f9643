"""The lines of a journal: one record for each kind of thing that a person can do in `review`."""

import unicodedata
import uuid
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from lookwise.results.records import Number, Record, Size

JOURNAL_VERSION = 1

Clock = dict[str, tuple[Number, Number | None]]
"""Where some files of a joined recording began and ended in it, by their SHA-256."""


def coder_key(name: str) -> str:
    """Give what the spellings of one coder's name have in common.

    >>> coder_key("Bob  Ray") == coder_key("bob ray")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Edit(Record):
    version: int = JOURNAL_VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    kind: str
    coder: str
    at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))
    input: str = ""
    """The SHA-256 of the input that it was made on."""

    def is_by(self, coder: str) -> bool:
        return coder_key(self.coder) == coder_key(coder)


class Undo(Edit):
    kind: Literal["undo"] = "undo"
    of: str


class Removal(Edit):
    """Takes away edits of any coder and any age: gaze labels, or the ignoring of a person."""

    kind: Literal["remove"] = "remove"
    of: list[str]


class Look(Record):
    target: str = Field(min_length=1)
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
    for_visit: bool = False
    """Whether it also replaces the earlier choices in the visit's other clips."""
    sets_aside: list[Literal["code", "accept"]] = []
    """The kinds of earlier coding that were about another face, and so no longer count."""


class MirrorMark(Edit):
    kind: Literal["mirrored"] = "mirrored"
    mirrored: bool


class Exclusion(Edit):
    kind: Literal["excluded"] = "excluded"
    reason: str
    """Nothing takes the recording back in."""
    for_visit: bool = False


class TrialMark(Edit):
    """A trial that was marked, moved, confirmed or removed. Times are from the first frame."""

    kind: Literal["trial"] = "trial"
    trial: str
    onset_ms: Number
    offset_ms: Number
    condition: str = ""
    was: str | None = None
    """Its name before this edit, unless it is new."""
    removed: bool = False


class Scene(Record):
    """What a blind coder is shown of a room. It is frozen, since names and regions can change."""

    person: str
    targets: list[str]
    regions: list[tuple[str, list[tuple[Number, Number]]]]
    heads: dict[str, list[tuple[Number, Number, Number]]]
    """Each person's time, x and y, a few times a second."""


class Sample(WithLooks):
    """A trial that was drawn for blind coding, with its codes as they then were."""

    kind: Literal["sample"] = "sample"
    coders: list[str]
    trial: str
    onset_ms: Number
    offset_ms: Number
    share: float | None = Field(default=None, gt=0, le=1)
    """Of the study's trials, those that had been drawn once this draw was done."""
    scene: Scene | None = None


class Joining(Edit):
    """A further coder for some drawn trials."""

    kind: Literal["join"] = "join"
    joiner: str
    samples: list[str]


class HandIn(WithLooks):
    kind: Literal["finish"] = "finish"
    sample: str


class Shape(Edit):
    """A region of a room that was drawn, changed or erased."""

    kind: Literal["region", "erase"]
    entry: dict[str, Any]
    """As LabelMe has it."""
    size: Size | None = None
    """Of the picture that it was drawn on."""
    replaces: dict[str, Any] | None = None
    """The shape as it was, if it was renamed, moved or reshaped."""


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
    at_hands: bool = False
    """Whether it is that person's hands, and not their head."""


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


class Regrouping(TimedRoomEdit):
    """A change to a whole person, of whatever tracks. `entry.name` is their name afterwards."""

    kind: Literal["rename", "merge", "split", "ignore"]
    entry: NamedHead
    into: Head | None = None
    """Whom a merge joins them to."""


class AcceptedTargets(Edit):
    kind: Literal["confirm"] = "confirm"
    entries: list[CorrectedTarget] = Field(min_length=1)
    clock: Clock | None = None


class Targeting(TimedRoomEdit):
    kind: Literal["target"] = "target"
    entry: CorrectedTarget


class Labelling(TimedRoomEdit):
    kind: Literal["label"] = "label"
    entry: GazeLabel


AnyEdit = Annotated[
    (Undo | Removal)
    | (Coding | FaceChoice | MirrorMark | Exclusion | TrialMark)
    | (Sample | Joining | HandIn)
    | (Shape | Naming | Regrouping | Targeting | AcceptedTargets | Labelling),
    Field(discriminator="kind"),
]

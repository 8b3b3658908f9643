"""What the page may ask for. An edit says what it sets, and never what it toggles."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from lookwise.results.records import Count, Number

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Remark = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]


class Request(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class Edit(Request):
    seen: dict[str, Count] | None = None
    """The `seen` of the state that it was made on. It is refused if it would undo a later edit."""


class Stretch(Request):
    """The frames from `first` up to, and without, `stop`."""

    first: int = Field(ge=0)
    stop: int


class Look(Stretch):
    target: Name
    reason: Remark = ""


class Coding(Edit):
    kind: Literal["code", "accept"]
    looks: list[Look] = Field(min_length=1)
    mirrored: bool
    """By which the page named the sides. Another tab may have changed it since."""


class Finish(Edit):
    kind: Literal["finish"]
    sample: str


class FaceChoice(Edit):
    kind: Literal["face"]
    frame: int = Field(ge=0)
    x: Number
    y: Number
    whole_visit: bool = True
    keep_corrections: bool = False
    """Whether the looks that people corrected were already about this face."""


class Mirrored(Edit):
    kind: Literal["mirrored"]
    mirrored: bool


class Excluded(Edit):
    kind: Literal["excluded"]
    reason: Remark
    """Nothing takes the recording back in."""
    whole_visit: bool = True


class Trial(Edit, Stretch):
    kind: Literal["trial"]
    name: Name
    was: str | None = None
    condition: Remark | None = None
    """None leaves it as it is."""
    removed: bool = False


class Undo(Edit):
    kind: Literal["undo", "redo"]
    of: str | None = None
    """The id of the edit that the page offered to undo or redo."""


ScreenEdit = Annotated[
    Coding | Finish | FaceChoice | Mirrored | Excluded | Trial | Undo, Field(discriminator="kind")
]


class Sample(Request):
    coders: list[Name] = Field(min_length=1, max_length=2)
    share: float = Field(gt=0, le=1)


class Joiner(Request):
    name: Name


class Head(Request):
    """Whoever has their head at this place in this frame."""

    frame: int = Field(ge=0)
    x: Number
    y: Number


class Placed(Request):
    """One of the regions, as the state lists them."""

    place: int = Field(ge=0)
    name: str


class Region(Edit):
    kind: Literal["region"]
    name: Name
    use: Literal["target", "television", "ignore", "seat"]
    points: list[tuple[Number, Number]] = Field(min_length=3)
    replaces: Placed | None = None


class Erase(Edit, Placed):
    kind: Literal["erase"]
    with_corrections: bool = False
    """Whether the coder knows that corrections point to it."""


class Proposals(Request):
    labelme: Any


class Naming(Edit):
    """A `name` that someone has merges with them, and `ignore` ignores. `rename` does neither."""

    kind: Literal["name", "rename"]
    who: Head
    name: Name


class Merge(Edit):
    kind: Literal["merge"]
    who: Head
    into: Head


class Split(Edit):
    kind: Literal["split"]
    who: Head
    name: Remark = ""


class Ignore(Edit):
    kind: Literal["ignore"]
    who: Head


class Removal(Edit):
    """Remove a gaze label, or restore an ignored person, by the id that the state gives."""

    kind: Literal["remove"]
    of: str


class Someone(Head):
    """A person as a target."""

    hands: bool = False


class ShownTarget(Stretch):
    target: Name | Someone


class Target(Edit, ShownTarget):
    kind: Literal["target"]
    who: Head


class Confirm(Edit):
    kind: Literal["confirm"]
    who: Head
    looks: list[ShownTarget] = Field(min_length=1)


class Label(Edit):
    kind: Literal["label"]
    who: Head
    person: Name
    point: tuple[Number, Number]


PersonEdit = Naming | Merge | Split | Ignore
RoomEdit = Annotated[
    Region | Erase | PersonEdit | Removal | Target | Confirm | Label | Excluded | Undo,
    Field(discriminator="kind"),
]

"""What the page may ask for."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from lookwise.results.records import Number

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Remark = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]


class Request(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class Stretch(Request):
    """The frames from `first` up to, and without, `stop`."""

    first: int = Field(ge=0)
    stop: int


class Look(Stretch):
    target: Literal["left", "right", "on", "away", "missing"]
    reason: Remark = ""


class Coding(Request):
    kind: Literal["code", "accept"]
    looks: list[Look] = Field(min_length=1)
    mirrored: bool
    """By which the page named the sides. Another tab may have changed it since."""


class Finish(Request):
    kind: Literal["finish"]
    sample: str


class FaceChoice(Request):
    kind: Literal["face"]
    frame: int = Field(ge=0)
    x: Number
    y: Number


class Mirrored(Request):
    kind: Literal["mirrored"]
    mirrored: bool


class Excluded(Request):
    kind: Literal["excluded"]
    reason: Remark
    """Nothing takes the recording back in."""


class Undo(Request):
    kind: Literal["undo", "redo"]


NewScreenEdit = Coding | Finish | FaceChoice | Mirrored | Excluded
ScreenEdit = Annotated[NewScreenEdit | Undo, Field(discriminator="kind")]


class Sample(Request):
    coders: list[Name] = Field(min_length=1, max_length=2)
    share: float = Field(gt=0, le=1)


class Head(Request):
    """Whoever has their head at this place in this frame."""

    frame: int = Field(ge=0)
    x: Number
    y: Number


class Region(Request):
    kind: Literal["region"]
    name: Name
    use: Literal["target", "television", "ignore", "seat"]
    points: list[tuple[float, float]] = Field(min_length=3)


class Erase(Request):
    kind: Literal["erase"]
    place: int = Field(ge=0)
    name: str


class Naming(Request):
    kind: Literal["name"]
    who: Head
    name: Name


class Target(Stretch):
    kind: Literal["target"]
    who: Head
    target: Name | Head


class Label(Request):
    kind: Literal["label"]
    who: Head
    person: Name
    point: tuple[Number, Number]


NewRoomEdit = Region | Erase | Naming | Target | Label
RoomEdit = Annotated[NewRoomEdit | Undo, Field(discriminator="kind")]

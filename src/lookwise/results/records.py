"""The JSON records of a result. Each is checked once, when it is read, and then trusted."""

import hashlib
import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from lookwise.codes.sides import Mirroring
from lookwise.errors import MALFORMED, InputError
from lookwise.results.files import parse_json

FORMAT_VERSION = 2
RUN_AGAIN = "Restore it, or run again the command that wrote it"


def _countable(time: datetime) -> datetime:
    if not 1900 <= time.year <= 2200:  # pandas counts no further
        raise ValueError("the year is not from 1900 to 2200")
    return time


Number = Annotated[float, Field(gt=-1e15, lt=1e15)]
Count = Annotated[int, Field(ge=0, lt=10**15)]
Size = tuple[Annotated[int, Field(gt=0, lt=10**9)], Annotated[int, Field(gt=0, lt=10**9)]]
ClockTime = Annotated[datetime, AfterValidator(_countable)]
StoredPath = Annotated[str, Field(pattern=r"^[^\x00]*$")]
"""From the record's own folder."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def read(cls, path: Path, remedy: str = RUN_AGAIN) -> Self:
        """Read a record, or raise an `InputError` that says what is wrong with it."""
        try:
            content = parse_json(path.read_bytes())
            refuse_newer(path, content.get("format_version", 1), FORMAT_VERSION)
            return cls.model_validate(content)
        except FileNotFoundError as error:
            raise InputError(path, "it is gone", remedy) from error
        except MALFORMED as error:
            raise InputError(path, f"not readable ({fault_of(error)})", remedy) from error

    def as_json(self) -> dict[str, Any]:
        """Give the fields that were set, as plain values."""
        return self.model_dump(mode="json", exclude_unset=True)

    def but(self, **changes: Any) -> Self:
        """Give a copy with some fields changed."""
        return self.model_copy(update=changes)


def refuse_newer(path: Path, version: int, known: int) -> None:
    if version > known:
        raise InputError(path, "a newer lookwise wrote it", "Upgrade lookwise")


def fault_of(error: Exception) -> str:
    """Say in one line what is wrong with some content."""
    if not isinstance(error, ValidationError):
        return str(error).strip()
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'its content'}: {first['msg'].lower()}"


def fingerprint_of(*causes: Any) -> str:
    """Hash all that some tables were made from."""
    return hashlib.sha256(json.dumps(causes, sort_keys=True).encode()).hexdigest()


class Part(Record):
    """An input file. A joined room recording has several, one after the other."""

    path: StoredPath = ""
    bytes: Count | None = None
    sha256: str = ""
    frames: Count = 0
    first_frame_offset_ms: Number | None = None
    on_player_clock: bool = False
    """Whether that counts from where a player starts. 0.2.0 took the container's own time."""
    first_frame: Count = 0
    start_ms: Number = 0


class Camera(Record):
    """One of the results that `room-merge` joined."""

    name: str
    path: StoredPath
    offset_ms: Number
    looks_sha256: str


class Source(Part):
    """What a result was made from."""

    parts: list[Part] = []
    cameras: list[Camera] = []
    format: str | None = None
    """Of a coding file, as are `sides` and `video`."""
    sides: str | None = None
    video: StoredPath | None = None

    @property
    def hashes(self) -> tuple[str, ...]:
        """The content that the result belongs to."""
        return tuple(part.sha256 for part in self.parts or [self] if part.sha256)

    @property
    def videos(self) -> list[Part]:
        """The files whose frames the result is about. A coding file names one at most."""
        named = Part(path=self.video or "")
        return self.parts or [named if self.format else self]


class ModelCopy(Record):
    """A user's trained model. The result folder keeps a copy, under its hash."""

    name: StoredPath
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    first_path: StoredPath | None = Field(default=None, exclude=True)
    """Where it was, for a result of 0.2.0, which kept no copy."""

    def __str__(self) -> str:
        return self.name


class Settings(Record):
    """`<stem>.settings.json`: whose result this is, and what the user has said of it."""

    format_version: int = FORMAT_VERSION
    command: str
    name: str | None = None
    """As seen from the output folder, which tells that folder from one further up."""
    input: Source
    options: dict[str, Any] = {}
    """Each command has its own record of these."""
    visit: list[StoredPath] = []
    """The stems of the clips that are coded together, this one included."""


class Sides(Record):
    whose: str = "participant"
    mirrored: Literal["yes", "no", "assumed no"] = "assumed no"
    evidence: str = "none"

    @classmethod
    def of(cls, mirroring: Mirroring) -> Self:
        return cls(whose="participant", mirrored=mirroring.state, evidence=mirroring.evidence)


class Verdict(Record):
    """A recording's quality. Each command adds the measures that it judged by."""

    model_config = ConfigDict(extra="allow")

    verdict: Literal["good", "check", "poor", ""] = ""
    reasons: list[str] = []
    coverage: Number = 0
    confidence: Number | None = None


class HumanSummary(Record):
    revision: Count = 0
    """The journal's length in bytes."""
    coders: list[str] = []
    checked: Number = 0
    """The share of frames that a human coded."""
    mirror_mark: str | None = None
    face_mark: str | None = None
    """With `mirror_mark`, the ids of the visit's last such edits that the tables hold."""
    excluded: str = ""
    notes: Count = 0
    """How many of the warnings, from the last, are about the human work."""


class CalibrationCheck(Record):
    accuracy: Number | None = None
    """Of the looking during calibration targets, the share on their side: both sides' mean."""
    attention: Number | None = None
    """The share of the left and right targets' time that was spent looking at the screen."""


class SettingsUsed(Record):
    """The options that made the tables. Those that other commands need are named here."""

    model_config = ConfigDict(extra="allow")

    layout: str | None = None
    crop: tuple[int, int, int, int] | None = None
    stills: bool | None = None
    start: ClockTime | None = None
    model: str | None = None


class Run(Record):
    """`<stem>.run.json`: what made the tables beside it."""

    format_version: int = 1
    lookwise_version: str = "unknown"
    fingerprint: str | None = None
    command: str = ""
    input: Source = Field(default_factory=Source)
    models: dict[str, str] = {}
    settings: SettingsUsed = Field(default_factory=SettingsUsed)
    sides: Sides | Literal["image"] = "image"
    participant: Literal["child", "adult"] | None = None
    """Whose face the one that `screen` chose seems to be."""
    targets: list[str] = []
    """The looks at the screen that a screen result can have. Empty before 0.3.0."""
    calibration: dict[str, Any] = {}
    calibration_check: CalibrationCheck | None = None
    quality: Verdict = Field(default_factory=Verdict)
    refined_by: str | None = None
    """The version that refined the codes, where a later one has only added human work."""
    keypoint_source: str | None = None
    picture_size: Size | None = None
    people: list[str] = []
    regions: list[str] = []
    unmatched: list[dict[str, Any]] = []
    human_files: dict[str, str] = {}
    human_frames: Count = 0
    human: HumanSummary = Field(default_factory=HumanSummary)
    warnings: list[str] = []

    @property
    def is_room(self) -> bool:
        return self.command in ("room", "room-merge")

    @property
    def mirroring(self) -> Mirroring:
        sides = Sides() if self.sides == "image" else self.sides
        return Mirroring(sides.mirrored, sides.evidence)

"""What the user has said of a screen recording's setup."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from lookwise.codes.boxes import Box
from lookwise.errors import UsageError
from lookwise.screen.areas import THREE, Area, names_of, read_areas
from lookwise.screen.calibration import Layout
from lookwise.screen.camera import Camera
from lookwise.screen.participant import FaceHint
from lookwise.screen.targets import Calibration

Participant = Literal["child", "adult"]
_LENGTHS_CM = (5, 1000)


@dataclass(frozen=True)
class ScreenSettings:
    """`code_screen` describes each."""

    layout: Layout = "sides"
    mirrored: bool | None = None
    """None lets known moments decide, and without them assumes no."""
    stills: bool = False
    face: FaceHint | None = None
    crop: Box | None = None
    participant: Participant | None = None
    camera: Camera | None = None
    screen_cm: tuple[float, float] | None = None
    distance_cm: float | None = None
    areas: tuple[Area, ...] = ()
    calibration: Calibration | None = None

    def __post_init__(self) -> None:
        for name, kind in (("layout", Layout), ("participant", Participant), ("camera", Camera)):
            if getattr(self, name) not in (*get_args(kind), getattr(ScreenSettings, name)):
                *others, last = get_args(kind)
                raise UsageError(f"The {name} must be {', '.join(others)} or {last}.")
        least, most = _LENGTHS_CM
        lengths = [*(self.screen_cm or (least, least)), self.distance_cm]
        if len(lengths) != 3 or not all(cm is None or least <= cm <= most for cm in lengths):
            raise UsageError(f"A width, height and distance are from {least} to {most} cm.")

    @property
    def places(self) -> tuple[Area, ...]:
        """The areas that are coded in place of two sides, if any are."""
        return self.areas or (THREE if self.layout == "three" else ())

    @property
    def targets(self) -> list[str]:
        """The looks at the screen that a result can have."""
        if self.places:
            return names_of(self.places)
        return ["on"] if self.layout == "single" else ["left", "right"]

    def of(self, recording: str) -> "ScreenSettings":
        """Give the settings with one recording's calibration targets alone."""
        own = self.calibration and self.calibration.of(recording, self.areas)
        return replace(self, calibration=own)


def read_given(**given: Any) -> dict[str, Any]:
    """Turn a call's arguments into values of `ScreenSettings`, reading the files that they name.

    Areas and a layout each take the other's place.
    """
    values = {name: value for name, value in given.items() if value is not None}
    if "areas" in values and "layout" in values:
        raise UsageError("Give either --areas or --layout.")
    if "areas" in values:
        values |= {"areas": read_areas(Path(values["areas"])), "layout": "sides"}
    elif "layout" in values:
        values["areas"] = ()
    if "calibration" in values:
        values["calibration"] = Calibration.read(Path(values["calibration"]))
    if "crop" in values:
        values["crop"] = Box.of(values["crop"], "--crop")
    if "screen_cm" in values:
        values["screen_cm"] = tuple(values["screen_cm"])
    return values

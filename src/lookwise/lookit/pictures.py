"""The pictures that a frame showed on each side of the screen."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from lookwise.codes.names import picture_key
from lookwise.codes.timeline import SIDES
from lookwise.lookit.responses import Frame, number

_OFF_CENTRE_PERCENT = 10


@dataclass(frozen=True)
class Picture:
    side: str
    """The participant's `left` or `right`."""
    name: str
    """Its file's, in the form of `picture_key`."""
    id: str = ""
    is_delayed: bool = False

    def is_called(self, name: str) -> bool:
        return picture_key(name) in (self.name, picture_key(self.id))


def side_pictures(frame: Frame) -> list[Picture]:
    """Read `images`, the `leftImage` and `rightImage` of older frames, or a jsPsych trial's own."""
    data = frame.data
    pictures = [
        Picture(side, _name(data[key]))
        for side in SIDES
        for key in (f"{side}Image", f"{side}_image")
        if key in data
    ]
    for image in (
        key.removesuffix("src") for key in data if re.fullmatch(r"images\.\d+\.src", key)
    ):
        side = data.get(f"{image}position") or _side_at(
            number(data.get(f"{image}left")) + number(data.get(f"{image}width")) / 2
        )
        if side in SIDES:
            name, own_id = _name(data[f"{image}src"]), str(data.get(f"{image}id", ""))
            pictures.append(Picture(side, name, own_id, f"{image}displayDelayMs" in data))
    return pictures


def _name(address: object) -> str:
    return picture_key(unquote(str(address)[:2000].partition("?")[0]))


def _side_at(centre_percent: float) -> str:
    if not abs(centre_percent - 50) >= _OFF_CENTRE_PERCENT:
        return ""
    return "left" if centre_percent < 50 else "right"

"""Named parts of the picture, from LabelMe's JSON. Places are complex numbers, x + iy."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.arrays import Array, Bools
from lookwise.codes.timeline import SCREEN_LOOKS
from lookwise.errors import MALFORMED, InputError
from lookwise.formats.poses.layouts import FARTHEST_PX

HANDS, NONE, UNKNOWN, MISSING = FIXED_TARGETS = ("hands", "none", "unknown", "missing")
RESERVED_NAMES = tuple(dict.fromkeys((*FIXED_TARGETS, *SCREEN_LOOKS)))
"""Coding files would read a person or region of such a name as that look."""
CAMERA = "camera"
"""A target too. It is not reserved, since stored regions and people may have that name."""
IGNORE, SEAT = "ignore", "seat"
CHECK_PICTURE = ".regions.png"
"""The ending of the picture that `lookwise regions` writes."""
Size = tuple[int, int]
"""Width and height."""

_MOST_SHAPES, _MOST_POINTS = 500, 5000
_REMEDY = "Draw polygons, rectangles or circles, and save them as LabelMe JSON"


def hands_of(person: str) -> str:
    """Give the target that a person's hands are to other people."""
    return f"{person}'s {HANDS}"


@dataclass(frozen=True)
class Region:
    name: str
    outline: Array
    is_target: bool = True
    hides_people: bool = False
    is_seat: bool = False
    """Whoever sits here gets `name`."""

    def holds(self, places: Array) -> Bools:
        inside = np.zeros(len(places), bool)
        for start, end in zip(self.outline, np.roll(self.outline, 1), strict=True):
            if start.imag != end.imag:
                slope = (end.real - start.real) / (end.imag - start.imag)
                level = (start.imag > places.imag) != (end.imag > places.imag)
                inside ^= level & (places.real < start.real + slope * (places.imag - start.imag))
        return inside


def parse_regions(content: Any, path: Path, size: Size | None = None) -> list[Region]:
    """Read LabelMe's content. Shapes drawn on a smaller or larger copy are scaled to `size`."""
    try:
        shapes, scale = content["shapes"], 1.0
        if len(shapes) > _MOST_SHAPES:
            raise ValueError(f"it has over {_MOST_SHAPES} shapes")
        json.dumps(content, allow_nan=False)  # `run.json` keeps the shapes
        if (drawn := drawn_size(content)) and size:
            scale = size[0] / drawn[0]
            if abs(drawn[1] * scale / size[1] - 1) > 0.02:
                cause = "it was drawn on a picture of {} × {}, and the recording is {} × {}"
                raise InputError(path, cause.format(*drawn, *size), "Draw on one of its frames")
        return [_region(shape, scale) for shape in shapes]
    except KeyError as error:
        raise InputError(path, f"not LabelMe's JSON: it lacks {error}", _REMEDY) from error
    except MALFORMED as error:
        raise InputError(path, f"its regions cannot be used: {error}", _REMEDY) from error


def drawn_size(content: Any) -> Size | None:
    width, height = content.get("imageWidth"), content.get("imageHeight")
    if not (width and height):
        return None
    if not all(1 <= int(side) < FARTHEST_PX for side in (width, height)):
        raise ValueError("imageWidth and imageHeight are not the size of a picture")
    return int(width), int(height)


def replaced(given: Sequence[Region], newer: Sequence[Region]) -> list[Region]:
    """Join two sets of regions. The newer set's names take the place of the same names."""
    taken = {(region.name.casefold(), region.is_seat) for region in newer}
    return [*(old for old in given if (old.name.casefold(), old.is_seat) not in taken), *newer]


def as_labelme(regions: Sequence[Region], size: Size | None) -> dict[str, Any]:
    """Give the content of a LabelMe file that `parse_regions` reads as the same regions."""
    shapes = [
        {
            "label": f"{SEAT}:{region.name}" if region.is_seat else region.name,
            "shape_type": "polygon",
            "points": np.column_stack([region.outline.real, region.outline.imag]).tolist(),
            "flags": {IGNORE: True} if region.hides_people else {},
        }
        for region in regions
    ]
    width, height = size or (None, None)
    return {"shapes": shapes, "imageWidth": width, "imageHeight": height}


def _region(shape: Any, scale: float) -> Region:
    label = " ".join(shape["label"].split())
    outline = _outline(shape, label) * scale
    kind, colon, rest = (part.strip() for part in label.partition(":"))
    if kind.casefold() == IGNORE:
        return Region(label, outline, is_target=False, hides_people=True)
    is_seat = bool(colon) and kind.casefold() == SEAT
    name = rest if is_seat else label
    if not name or name.isdecimal() or name.casefold() in RESERVED_NAMES:
        raise ValueError(f'"{label}" needs a name, and no number or {", ".join(RESERVED_NAMES)}')
    hides_people = bool((shape.get("flags") or {}).get(IGNORE))
    return Region(name, outline, not is_seat, hides_people, is_seat)


def _outline(shape: Any, label: str) -> Array:
    pairs, kind = np.array(shape["points"], float), shape.get("shape_type") or "polygon"
    if (
        pairs.shape[1:] != (2,)
        or len(pairs) > _MOST_POINTS
        or not (np.abs(pairs) < FARTHEST_PX).all()
    ):
        raise ValueError(f'the points of "{label}" are not up to {_MOST_POINTS} pairs of pixels')
    points: Array = pairs @ [1, 1j]
    if kind in ("rectangle", "mask") and len(points) == 2:
        (left, top), (right, bottom) = pairs
        points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ [1, 1j]
    elif kind == "circle" and len(points) == 2:  # its centre, and a point on its rim
        points = points[0] + abs(points[1] - points[0]) * 1j ** (np.arange(24) / 6)
    return points

"""Named parts of the screen, and the files that give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from pydantic import PositiveFloat

from lookwise.codes.names import area_name
from lookwise.codes.timeline import OTHER
from lookwise.errors import InputError
from lookwise.formats.tables import read_table
from lookwise.results.records import Record

MOST_AREAS = 24

_RESERVED = ("away", "missing", "on", "none", "unknown", "target", "distractor", OTHER)
_HEADER = [["name", "area", "label"], ["x", "left"], ["y", "top"], ["w", "width"], ["h", "height"]]
_SLACK = 0.011  # of shares that were rounded, such as thirds


@dataclass(frozen=True)
class Area:
    """A rectangle, in shares of the screen from its top left as the participant sees it."""

    name: str
    x: float
    y: float
    w: float
    h: float

    @property
    def middle(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def overlaps(self, other: "Area") -> bool:
        across = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        down = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return min(across, down) > _SLACK


THREE = (
    Area("left", 0.05, 0, 0.3, 1),
    Area("center", 0.35, 0, 0.3, 1),
    Area("right", 0.65, 0, 0.3, 1),
)
"""The stimuli of the layout `three`. The outer two lie where those of `sides` do."""


def names_of(areas: Sequence[Area]) -> list[str]:
    """Give the looks at the screen: the areas, and `other` if they leave much of it bare."""
    names = [area.name for area in areas]
    return names if bare_share(areas) < 0.15 else [*names, OTHER]


def bare_share(areas: Sequence[Area]) -> float:
    return 1 - sum(area.w * area.h for area in areas)


class _Shape(Record):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None


class _LabelMe(Record):
    shapes: list[_Shape]
    imageWidth: PositiveFloat
    imageHeight: PositiveFloat


def read_areas(path: Path) -> tuple[Area, ...]:
    """Read a table of `name, x, y, w, h`, or LabelMe's rectangles on a picture of the screen."""
    if not path.is_file():
        raise InputError(path, "no such file", "Check --areas")
    areas = _drawn(path) if path.suffix.lower() == ".json" else _listed(path)
    if not 0 < len(areas) <= MOST_AREAS:
        raise InputError(path, f"it has {len(areas)} areas", f"Give from 1 to {MOST_AREAS}")
    for area in areas:
        if not area.name or area.name in _RESERVED:
            raise InputError(path, f'an area is named "{area.name}"', "Give it another name")
        inside = min(area.x, area.y, 1 - area.x - area.w, 1 - area.y - area.h) > -_SLACK
        if not inside or min(area.w, area.h) < _SLACK:
            remedy = "Give x, y, w and h as shares of the screen, from 0 to 1"
            raise InputError(path, f"{area.name} is empty, or not within the screen", remedy)
    for one, other in combinations(areas, 2):
        if one.name == other.name:
            raise InputError(path, f"two areas are named {one.name}", "Name each its own way")
        if one.overlaps(other):
            raise InputError(path, f"{one.name} and {other.name} overlap", "Make one smaller")
    return tuple(areas)


def _listed(path: Path) -> list[Area]:
    table = read_table(path, _HEADER)
    numbers = (table.numbers(table.need(*names)).tolist() for names in _HEADER[1:])
    return list(map(Area, map(area_name, table.names(*_HEADER[0])), *numbers))


def _drawn(path: Path) -> list[Area]:
    file, areas = _LabelMe.read(path, "Save it again from LabelMe"), []
    for shape in file.shapes:
        if shape.shape_type != "rectangle" or not shape.points:
            raise InputError(path, f"{shape.label} is no rectangle", "Draw it as one")
        xs = [min(max(x / file.imageWidth, 0), 1) for x, _ in shape.points]
        ys = [min(max(y / file.imageHeight, 0), 1) for _, y in shape.points]
        box = (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
        areas.append(Area(area_name(shape.label), *box))
    return areas

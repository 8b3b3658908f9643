"""What the user says of a camera. `run.json` keeps it whole, so the files may move or go."""

from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from lookwise.errors import InputError, UsageError
from lookwise.formats.poses.sequence import read_json
from lookwise.results.records import is_start
from lookwise.room.human import Anchor, Name, read_names
from lookwise.room.lens import Lens
from lookwise.room.model_files import GEOMETRY, SHIPPED
from lookwise.room.regions import parse_regions

FileOption = str | Path | None

_SHAPE_FIELDS = ("label", "points", "shape_type", "flags")


@dataclass(frozen=True)
class Setup:
    model: str = "default"
    fps: float | None = None
    start: datetime | None = None
    """The wall-clock time of the first frame."""
    regions: dict[str, Any] = field(default_factory=lambda: {"shapes": []})
    """LabelMe's content, without the picture."""
    regions_file: str = ""
    names: list[Name] = field(default_factory=list)
    lens: dict[str, Any] | None = None

    def updated(
        self,
        model: FileOption = None,
        regions: FileOption = None,
        names: FileOption = None,
        lens: FileOption = None,
        start: datetime | str | None = None,
    ) -> "Setup":
        """Read and check what is given, and keep the rest."""
        for path in (regions, names, lens):
            if path is not None and not Path(path).is_file():
                raise UsageError(f"{path}: no such file. Check the path.")
        changes: dict[str, Any] = {}
        if model is not None:
            shipped = model in (*SHIPPED, GEOMETRY)
            changes["model"] = model if shipped else str(Path(model).resolve())
        if regions is not None:
            changes |= {"regions": read_regions(Path(regions)), "regions_file": Path(regions).name}
        if names is not None:
            changes["names"] = read_names(Path(names))
        if lens is not None:
            changes["lens"] = Lens.parse(read_json(Path(lens)), Path(lens)).to_json()
        if start is not None:
            changes["start"] = parse_start(start)
        return replace(self, **changes)

    def the_lens(self) -> Lens | None:
        return None if self.lens is None else Lens.parse(self.lens, Path("run.json"))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"start": self.start and self.start.isoformat()}

    @classmethod
    def from_json(cls, settings: dict[str, Any]) -> "Setup":
        names = [Name(name["name"], Anchor(**name["who"])) for name in settings["names"]]
        start = parse_start(settings["start"]) if settings["start"] else None
        stored = cls(**{key: settings[key] for key in vars(cls())})
        return replace(stored, names=names, start=start)


def read_regions(path: Path) -> dict[str, Any]:
    """Check a LabelMe file and give its shapes. The picture that it embeds is left behind."""
    content = read_json(path)
    if not isinstance(content, dict):
        raise InputError(path, "not LabelMe's JSON", "Save the regions in that format")
    parse_regions(content, path)
    shapes = [{key: shape.get(key) for key in _SHAPE_FIELDS} for shape in content["shapes"]]
    return {"shapes": shapes} | {key: content.get(key) for key in ("imageWidth", "imageHeight")}


def parse_start(start: datetime | str) -> datetime:
    if not is_start(str(start)):
        raise UsageError(f'The start "{start}" is not a time like 2026-03-14T08:30:00.')
    return start if isinstance(start, datetime) else datetime.fromisoformat(start)

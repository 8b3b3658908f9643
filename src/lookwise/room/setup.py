"""What the user says of a camera. The result keeps it whole, so the files may move or go."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter

from lookwise.errors import InputError, UsageError
from lookwise.formats.poses.sequence import read_json
from lookwise.results.edits import Clock
from lookwise.results.options import Choices
from lookwise.results.records import ClockTime, ModelCopy, Record
from lookwise.room.human import Name, read_names
from lookwise.room.lens import Lens
from lookwise.room.regions import parse_regions

FileOption = str | Path | None

_SHAPE_FIELDS = ("label", "points", "shape_type", "flags")
_OPTIONS = ("model", "fps", "stills", "start", "regions", "names", "lens")


class Setup(Record):
    model: str | ModelCopy = "default"
    fps: Annotated[float, Field(gt=0, le=1000)] | None = None
    stills: bool = False
    start: ClockTime | None = None
    """The wall-clock time of the first frame."""
    regions: dict[str, Any] = {"shapes": []}
    """LabelMe's content, without the picture."""
    regions_file: str = ""
    names: list[Name] = []
    lens: dict[str, Any] | None = None
    clocks: dict[str, Clock] = {}
    """For each line of a user's file, the footage that its times meant when it was first read."""

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {name: getattr(cls(), name) for name in _OPTIONS}

    def changed_by(self, choices: Choices) -> tuple[Self, list[str]]:
        """Give the setup after a call, and the options that were kept."""
        values, kept = choices.over(dict(self))
        return self.but(**{k: v for k, v in values.items() if k in type(self).model_fields}), kept

    def the_lens(self) -> Lens | None:
        return None if self.lens is None else Lens.parse(self.lens, Path("run.json"))


def read_setup(
    regions: FileOption = None,
    names: FileOption = None,
    lens: FileOption = None,
    start: datetime | str | None = None,
) -> dict[str, Any]:
    """Read and check the options that are given, as fields of `Setup`."""
    for path in (regions, names, lens):
        if path is not None and not Path(path).is_file():
            raise UsageError(f"{path}: no such file. Check the path.")
    given: dict[str, Any] = {}
    if regions is not None:
        given |= {"regions": read_regions(Path(regions)), "regions_file": Path(regions).name}
    if names is not None:
        given["names"] = read_names(Path(names))
    if lens is not None:
        given["lens"] = Lens.parse(read_json(Path(lens)), Path(lens)).to_json()
    if start is not None:
        given["start"] = parse_start(start)
    return given


def read_regions(path: Path) -> dict[str, Any]:
    """Check a LabelMe file and give its shapes. The picture that it embeds is left behind."""
    content = read_json(path)
    if not isinstance(content, dict):
        raise InputError(path, "not LabelMe's JSON", "Save the regions in that format")
    parse_regions(content, path)
    shapes = [{key: shape.get(key) for key in _SHAPE_FIELDS} for shape in content["shapes"]]
    return {"shapes": shapes} | {key: content.get(key) for key in ("imageWidth", "imageHeight")}


def parse_start(start: datetime | str) -> datetime:
    try:
        time: datetime = TypeAdapter(ClockTime).validate_python(datetime.fromisoformat(str(start)))
    except ValueError as error:
        raise UsageError(f'The start "{start}" is not a time like 2026-03-14T08:30:00.') from error
    return time

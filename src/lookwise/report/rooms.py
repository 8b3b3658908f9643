"""The report's part on room results. `templates/rooms.html` lays it out."""

from dataclasses import dataclass

from lookwise.errors import InputError
from lookwise.report.contents import Contents


@dataclass(frozen=True)
class Room:
    name: str
    people: int
    length_ms: float
    model: str
    warnings: list[str]


def room_rows(contents: Contents) -> list[Room]:
    rooms = []
    for result in contents.rooms:
        try:
            looks = result.looks()
        except InputError as error:
            contents.unread.append(f"{error.path.name}: {error.cause}")
            continue
        # A model of the user's own is stored as a path, which a shared page should not show.
        model = str(result.part("settings").get("model", "")).replace("\\", "/").split("/")[-1]
        length_ms = float(looks["offset_ms"].max()) if len(looks) else 0.0
        warnings = list(result.run.get("warnings", []))
        rooms.append(Room(result.name, looks["person"].nunique(), length_ms, model, warnings))
    return rooms

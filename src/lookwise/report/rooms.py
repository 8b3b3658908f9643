"""The report's part on room results. `templates/rooms.html` lays it out."""

from dataclasses import dataclass
from itertools import cycle

import pandas as pd

from lookwise.codes.timeline import Timeline, timelines
from lookwise.errors import InputError
from lookwise.formats.poses.sequence import natural_key
from lookwise.report.contents import Contents, read_looks
from lookwise.report.timelines import COLOURS, Strip, strip_of
from lookwise.results.records import Run
from lookwise.results.result import Result
from lookwise.room.attention import attention_table, together_table
from lookwise.room.looks import STILL
from lookwise.room.regions import HANDS, MISSING, NONE, UNKNOWN

# Greys are for time on no target.
_GREYS = {NONE: "#8a949f", UNKNOWN: "#c9cfd6", MISSING: "#f3f5f8"}
_OTHER, _OTHER_COLOUR = "(others)", "#1d2733"
_MOST_PEOPLE, _MOST_PAIRS = 20, 12


@dataclass(frozen=True)
class AttentionRow:
    start: str
    person: str
    observed_ms: float
    shares: dict[str, float]
    still: float
    human: float


@dataclass(frozen=True)
class Room:
    name: str
    people: int
    length_ms: float
    start: str
    model: str
    warnings: list[str]
    verdict: str
    excluded: str
    colours: dict[str, str]
    """Of each target that is shown."""
    strips: list[tuple[str, Strip, str]]
    """For each person who is shown: their name, their looks, and the path of their stillness."""
    attention: dict[str, list[AttentionRow]]
    """For `all`, and for `day` and `hour` where there is more than one."""
    together: list[tuple[str, str, str, str, int, float]]
    """The kind, the two people, the target, the number of episodes and their time."""


def room_rows(contents: Contents) -> list[Room]:
    rooms = []
    for result, run in contents.rooms.items():
        try:
            rooms.append(_room(result, run))
        except InputError as error:
            contents.leave_out(error)
    return rooms


def _room(result: Result, run: Run) -> Room:
    looks, start = read_looks(result, "reason", "source").assign(confidence=0.0), run.settings.start
    seen = looks[looks["target"] != MISSING]
    ms = seen["offset_ms"] - seen["onset_ms"]
    people = ms.groupby(seen["person"], sort=False).sum().nlargest(_MOST_PEOPLE).index
    by_target = ms.groupby(seen["target"]).sum().drop(list(_GREYS), errors="ignore")
    most = sorted(by_target.nlargest(len(COLOURS)).index, key=lambda name: (name == HANDS, name))
    colours = dict(zip(most, cycle(COLOURS)))
    colours |= ({_OTHER: _OTHER_COLOUR} if len(by_target) > len(most) else {}) | _GREYS
    shown = looks[looks["person"].isin(people)]
    shown = shown.assign(target=shown["target"].where(shown["target"].isin(colours), _OTHER))
    own, stillness = timelines(shown), timelines(shown.assign(target=shown["reason"]))
    # A model of the user's own was stored as a path by 0.2.0, which a shared page should not show.
    model = (run.settings.model or "").replace("\\", "/").split("/")[-1]
    cameras = ", ".join(camera.name for camera in run.input.cameras)
    return Room(
        result.name,
        looks["person"][looks["person"] != ""].nunique(),
        float(looks["offset_ms"].max()) if len(looks) else 0.0,
        f"{start:%Y-%m-%d %H:%M:%S}" if start else "",
        f"merged from {cameras}" if cameras else f"model {model}",
        [*run.quality.reasons, *run.warnings],
        run.quality.verdict,
        run.human.excluded,
        colours,
        [_strip(name, own[name], stillness[name]) for name in sorted(own, key=natural_key)]
        if not run.settings.stills
        else [],
        _attention(attention_table(shown, start)),
        _together(together_table(looks)),
    )


def _strip(name: str, looks: Timeline, reasons: Timeline) -> tuple[str, Strip, str]:
    return name, strip_of(looks), strip_of(reasons).paths.get(STILL, "")


def _attention(table: pd.DataFrame) -> dict[str, list[AttentionRow]]:
    periods = {}
    for period, rows in table.groupby("period", sort=False):
        if period == "all" or rows["start"].nunique() > 1:
            periods[str(period)] = [
                AttentionRow(
                    str(start),
                    str(person),
                    observed := float(own["looking_ms"].sum()),
                    dict(zip(own["target"], own["share"], strict=True)),
                    own["still_ms"].sum() / observed,
                    own["human_ms"].sum() / observed,
                )
                for (start, person), own in rows.groupby(["start", "person"], sort=False)
            ]
    return periods


def _together(table: pd.DataFrame) -> list[tuple[str, str, str, str, int, float]]:
    table = table.assign(ms=table["offset_ms"] - table["onset_ms"])
    sums = table.groupby(["kind", "person_a", "person_b", "target"])["ms"].agg(["size", "sum"])
    return list(sums.nlargest(_MOST_PAIRS, "sum").reset_index().itertuples(index=False, name=None))

"""The report's part on screen results: recordings, grouped by Lookit response."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from lookwise.codes.timeline import Timeline, timelines
from lookwise.errors import InputError
from lookwise.formats.finding import match_names
from lookwise.formats.lookit_names import VideoName
from lookwise.report.contents import Contents, read_looks
from lookwise.report.faces import face_picture
from lookwise.report.reasons import measured_flags, stated_reasons
from lookwise.report.timelines import Strip, strip_of
from lookwise.results.records import Run
from lookwise.results.result import Result

_URGENCY = {"poor": 0, "check": 1}


@dataclass(frozen=True)
class Row:
    """One recording, or one person in it."""

    name: str
    label: str
    strip: Strip
    verdict: str
    """`good`, `check`, `poor`, or empty where lookwise did not judge it."""
    notes: list[str]
    mirrored: str
    excluded: str
    """Why a human excluded it in `review`, if one did."""
    face: str | None = None


@dataclass
class Group:
    """The recordings of a Lookit response, or one recording by itself."""

    response: dict[Any, Any] | None
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return str(self.response.get("quality", "")) if self.response else self.rows[0].verdict

    @property
    def mirrored(self) -> str:
        return str(self.response.get("mirrored", "")) if self.response else self.rows[0].mirrored


def screen_groups(contents: Contents, *, faces: bool) -> list[Group]:
    """Give the groups, with those that need a human first."""
    responses = contents.tables.get("responses", pd.DataFrame()).to_dict("records")
    groups = {str(row["response"]): Group(row, notes=response_doubts(row)) for row in responses}
    trials = contents.tables.get("trials", pd.DataFrame())
    by_recording = dict(iter(trials.groupby("recording"))) if "recording" in trials else {}
    names = match_names([result.name for result in contents.screens], map(str, by_recording))
    for result in sorted(contents.screens, key=_when):
        try:
            rows = _rows(
                result,
                contents.screens[result],
                by_recording.get(names.get(result.name, "")),
                faces,
            )
        except InputError as error:
            contents.leave_out(error)
            continue
        response = result.name.partition("/")[0]
        key = response if response in groups else f"/{result.name}"
        groups.setdefault(key, Group(None)).rows += rows
    for response, notes in _lookit_notes(contents).items():
        if response in groups:
            groups[response].notes += notes
    return sorted(groups.values(), key=lambda group: _URGENCY.get(group.verdict, 2))


def response_title(response: Mapping[Any, Any]) -> str:
    """Name a row of `responses.csv` as the lab knows it."""
    start = str(response["response"])[:8]
    if not response.get("child"):
        return start
    return f"Child {response['child']}, visit {response.get('visit', '')} ({start})"


def response_doubts(response: Mapping[Any, Any]) -> list[str]:
    """Say why a response is one to check, whatever its clips' own verdicts."""
    if "calibration_doubtful" in str(response.get("flags", "")).split():
        return ["the looks do not follow the calibration targets"]
    return []


def _video_name(result: Result) -> VideoName | None:
    return VideoName.parse(result.name.rpartition("/")[2])


def _when(result: Result) -> tuple[str, int]:
    video = _video_name(result)
    return (video.response, video.named_ms) if video else (result.name, 0)


def _rows(result: Result, run: Run, trials: pd.DataFrame | None, faces: bool) -> list[Row]:
    video, looks = _video_name(result), read_looks(result)
    in_lookit = video is not None and result.name.startswith(f"{video.response}/")
    label = video.frame if video and in_lookit else result.name
    if trials is not None:
        trials = trials[["trial", "onset_ms", "offset_ms", "exclude"]].drop_duplicates("trial")
    people = timelines(looks) or {"": Timeline.of(looks)}
    return [
        Row(
            result.name,
            f"{label}: {person}" if len(people) > 1 else label,
            strip_of(timeline, trials),
            run.quality.verdict,
            [*run.quality.reasons, *run.warnings],
            run.mirroring.state,
            run.human.excluded,
            face_picture(result) if faces else None,
        )
        for person, timeline in people.items()
    ]


def _lookit_notes(contents: Contents) -> dict[str, list[str]]:
    notes: dict[str, list[str]] = defaultdict(list)
    for skip in skipped_rows(contents):
        if skip["reason"] != "consent clip":
            notes[skip["response"]].append(": ".join(filter(None, [skip["item"], skip["reason"]])))
    trials = contents.tables.get("trials", pd.DataFrame())
    if "response" in trials:
        for response, own in trials.groupby("response"):
            counts = Counter(
                flag
                for trial in own.to_dict("records")
                for flag in (*stated_reasons(trial, lookit=True), *measured_flags(trial))
            )
            if said := [f"{flag} ({count})" for flag, count in counts.items()]:
                notes[str(response)].append(f"Trial flags: {', '.join(said)}")
    return notes


def skipped_rows(contents: Contents) -> list[dict[Any, Any]]:
    """Give the rows of `skipped.csv`, with each video called by its frame."""
    rows = contents.tables.get("skipped", pd.DataFrame()).to_dict("records")
    videos = [VideoName.parse(row["item"]) for row in rows]
    return [row | ({"item": v.frame} if v else {}) for row, v in zip(rows, videos, strict=True)]

"""Coding and measuring a Lookit study again, after human work, without its download."""

import json
import math
from dataclasses import asdict, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from lookwise.codes.looks import frame_offsets
from lookwise.codes.shapes import number
from lookwise.codes.sides import Mirroring
from lookwise.errors import InputError
from lookwise.formats.finding import LOOKIT_RUN
from lookwise.lookit.coding import CodedResponse, CodedVideo, code_clips
from lookwise.lookit.folder import ResultFolder
from lookwise.lookit.names import VideoName
from lookwise.lookit.plan import Plan
from lookwise.lookit.responses import Frame, Response
from lookwise.lookit.spans import Span
from lookwise.lookit.tables import ResponseTables, publish, tabulate
from lookwise.measures.settings import Habituation, MeasureSettings
from lookwise.measures.trials import EXCLUDE_REASON
from lookwise.report.page import write_report
from lookwise.results.files import write_json
from lookwise.results.records import LOOKIT_STUDY, MIRRORED, read_record
from lookwise.results.tables import read_stored_table
from lookwise.screen.quality import Quality
from lookwise.screen.stored import StoredRecording, stored_clip

_RESPONSE = ".response.json"
"""A response's trials, as they were placed. It holds no field that `trials.csv` may not."""
_BEHIND = ".tables-behind"
_MOST_RESPONSES = 2000
_EXPORTS = {"eyetrackingr": "eyetrackingr.csv", "peekbank": "peekbank_trials.csv"}
_SPAN_FIELDS = [field.name for field in fields(Span) if field.name not in ("frame", "video")]


def _finite(value: Any) -> bool:
    return isinstance(value, float) and math.isfinite(value)


_PLAIN = {"*": (None, str, bool, int, _finite)}
_SPAN = {
    **dict.fromkeys(["trial", "ended_by", "place"], str),
    **dict.fromkeys(["offset_ms", "audio_ms", "longest_ms"], (None, number)),
    "onset_ms": number,
    "flags": [str],
}
_COLUMNS = _PLAIN | {"trial_number": number, "word_onset_ms?": (None, number)}
_KEPT = {
    "order": int,
    "about": _PLAIN,
    "runner": str,
    "trials": [[VideoName.parse, _SPAN, _COLUMNS | {f"{EXCLUDE_REASON}?": str}]],
    "videos": [VideoName.parse],
    "mirroring": {"state": MIRRORED, "evidence": str},
    "accuracy": (None, number),
    "attention": (None, number),
}
_FINISHED = LOOKIT_STUDY | {"left_out": [str], "settings": {"layout": str}}
_LOOKIT_AGAIN = "Run lookwise lookit again, which keeps the edits"


def keep_response(plan: Plan, coded: CodedResponse, folder: Path, order: int) -> None:
    """`order` is its place in the tables."""
    trials = [
        [span.video.stem, {name: getattr(span, name) for name in _SPAN_FIELDS}, columns]
        for span, columns in plan.trials
    ]
    kept = {"order": order, "about": plan.response.about, "runner": plan.runner, "trials": trials}
    kept |= {"videos": [video.stem for video in coded.videos], "mirroring": asdict(coded.mirroring)}
    kept |= {"accuracy": coded.accuracy, "attention": coded.attention}
    # A design's empty number is NaN, which strict JSON lacks.
    write_json(
        json.loads(json.dumps(kept), parse_constant=lambda _: None), folder / plan.name / _RESPONSE
    )


def clips_beside(run_file: Path) -> list[StoredRecording]:
    """Give the clips of the response that this result belongs to, or none."""
    if not run_file.with_name(_RESPONSE).is_file():
        return []
    clips = list(_clips(run_file.parent).values())
    return clips if StoredRecording.of(run_file) in clips else []


def code_again(response: Path) -> None:
    """Code the clips in a response's folder with their human work."""
    response.with_name(_BEHIND).touch()
    stored = {video: stored_clip(recording) for video, recording in _clips(response).items()}
    settings = next(iter(stored.values()))[1]
    coded = code_clips({video: clip for video, (clip, _, _) in stored.items()}, settings)
    checks = {"accuracy": coded.accuracy, "attention": coded.attention}
    write_json(_kept(response) | checks, response / _RESPONSE)
    response.with_name(_BEHIND).touch()  # another process may have measured meanwhile


def tables_are_behind(folder: Path) -> bool:
    return (folder / _BEHIND).is_file()


def measure_again(folder: Path) -> None:
    """Write the study's tables, exports and report from the codes as they now are."""
    if not tables_are_behind(folder):
        return
    began = (folder / _BEHIND).stat().st_mtime_ns
    run, results = read_record(folder / LOOKIT_RUN, _FINISHED, _LOOKIT_AGAIN), ResultFolder(folder)
    settings, sides = _settings(run["settings"]), run["settings"]["layout"] == "sides"
    responses = {path.parent: _kept(path.parent) for path in folder.glob(f"*/{_RESPONSE}")}
    if unknown := results.responses() - {*run["left_out"], *(path.name for path in responses)}:
        cause = f"the trials of {min(unknown)} are not stored"
        raise InputError(folder, cause, _LOOKIT_AGAIN)
    parts = [
        _tabulated(path, _stamps(path), settings, sides)
        for path, _ in sorted(responses.items(), key=lambda item: item[1]["order"])
        if path.name not in run["left_out"]
    ]
    exports = [name for name, file in _EXPORTS.items() if (folder / file).is_file()]
    publish(parts, None, results, settings, exports)
    write_report(folder)
    if (folder / _BEHIND).stat().st_mtime_ns == began:
        (folder / _BEHIND).unlink()


def _stamps(response: Path) -> tuple[int, ...]:
    files = [response / _RESPONSE, *(clip.path for clip in _clips(response).values())]
    return tuple(file.stat().st_mtime_ns for file in files)


@lru_cache(_MOST_RESPONSES)
def _tabulated(
    response: Path, _stamps: tuple[int, ...], settings: MeasureSettings, sides: bool
) -> ResponseTables:
    """While a study is reviewed, only the responses that changed are measured again."""
    kept = _kept(response)
    return tabulate(_plan(response.name, kept), _coded(response, kept), settings, sides=sides)


def _kept(response: Path) -> dict[str, Any]:
    return read_record(response / _RESPONSE, _KEPT, _LOOKIT_AGAIN)


def _video(stem: str) -> VideoName:
    video = VideoName.parse(stem)
    assert video is not None
    return video


def _clips(response: Path) -> dict[VideoName, StoredRecording]:
    stems = _kept(response)["videos"]
    return {_video(stem): StoredRecording.of(response / f"{stem}.run.json") for stem in stems}


def _settings(stored: dict[str, Any]) -> MeasureSettings:
    values = {field.name: stored[field.name] for field in fields(MeasureSettings)}
    values = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
    values["habituation"] = values["habituation"] and Habituation(**values["habituation"])
    return MeasureSettings(**values)


def _plan(uuid: str, kept: dict[str, Any]) -> Plan:
    trials = [
        (
            Span(frame=Frame(span["trial"]), video=_video(stem), **span),
            {name: float("nan") if value is None else value for name, value in columns.items()},
        )
        for stem, span, columns in kept["trials"]
    ]
    return Plan(Response(uuid, kept["about"]), kept["runner"], {}, trials, [], [])


def _coded(response: Path, kept: dict[str, Any]) -> CodedResponse:
    coded = CodedResponse(
        Mirroring(**kept["mirroring"]), {}, {}, kept["accuracy"], kept["attention"]
    )
    for video, recording in _clips(response).items():
        run = recording.run()
        time_ms = read_stored_table(recording.file("frames.csv"))["time_ms"]
        coded.mirroring = Mirroring(run["sides"]["mirrored"], run["sides"]["evidence"])
        coded.videos[video] = CodedVideo(
            read_stored_table(recording.file("looks.csv")),
            Quality(**run["quality"]),
            run["input"]["first_frame_offset_ms"],
            float(frame_offsets(time_ms.to_numpy(float))[-1]),
            run["warnings"][: len(run["warnings"]) - run["human"]["notes"]],
            run["human"]["excluded"],
        )
    return coded

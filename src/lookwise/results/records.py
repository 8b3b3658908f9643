"""Reading back the JSON records of a result. A damaged one is refused here, for every command."""

from datetime import datetime
from pathlib import Path
from typing import Any

from lookwise.codes.shapes import MALFORMED, Shape, check_shape, number, parse_json
from lookwise.errors import InputError
from lookwise.results.recordings import FORMAT_VERSION

ROOM_COMMANDS = ("room", "room-merge")
RUN_AGAIN = "Restore it, or run again the command that wrote it"


def is_start(text: Any) -> bool:
    """Whether it is a wall-clock time that pandas can count on from."""
    try:
        return 1900 <= datetime.fromisoformat(text).year <= 2200
    except (TypeError, ValueError):
        return False


def _path(text: Any) -> bool:
    return isinstance(text, str) and "\0" not in text


def positive(value: Any) -> bool:
    return number(value) and value > 0


MIRRORED = {"yes", "no", "assumed no"}
_LAYOUT = {"sides", "single"}
_MAYBE, _FLAG = (None, number), (None, bool, int)
_SOURCE = {"path": _path, "sha256?": str, "first_frame_offset_ms?": _MAYBE}
_RUN = {"command": str, "input": _SOURCE, "models": {"*": str}, "settings": {}, "warnings": [str]}
_VIDEO = _SOURCE | {"sha256": str, "first_frame_offset_ms": number, "video?": (None, _path)}
_CODED: dict[str, Shape] = {
    "input": _VIDEO,
    "settings": {"layout": (None, _LAYOUT)},
    "sides": {"mirrored": MIRRORED, "evidence": str},
    "human?": {"revision": int, "coders": [str], "checked": number, "excluded": str, "notes": int},
    "quality?": {"verdict": {"good", "check", "poor"}, "reasons": [str], "coverage": number}
    | dict.fromkeys(["eye_span_px", "face_brightness", "separation", "confidence"], _MAYBE),
}
_SCREEN_SETTINGS = {
    "layout": _LAYOUT,
    "mirrored": _FLAG,
    "stills": _FLAG,
    "face": (None, {"x": number, "y": number, "time_ms": _MAYBE}),
}
_ANCHOR = {"time_ms": number, "x": number, "y": number, "file": str, "line": int}
_ROOM = {
    "input": _SOURCE | {"parts?": [_SOURCE | {"first_frame": number, "start_ms": number}]},
    "models": {"gaze": str, "*": str},
    "settings": {"model": _path, "fps": _MAYBE, "start": (None, is_start), "stills": _FLAG}
    | {"regions": dict, "regions_file": str, "lens": (None, dict)}
    | {"names": [{"name": str, "who": _ANCHOR}]},
    "picture_size": (None, [positive, positive]),
    "people": [str],
    "regions": [str],
    "human_files": dict,
}
_COMMANDS: dict[str, Shape] = {
    "screen": _CODED
    | {"settings": _SCREEN_SETTINGS, "human": _CODED["human?"], "quality": _CODED["quality?"]},
    "refine": _CODED | {"input": _VIDEO | {"sides": (None, str)}},
    "room": _ROOM,
    "room-merge": {
        "input": _SOURCE | {"cameras": [{"name": str}]},
        "settings": {"start": (None, is_start)},
    },
}
_MEASURE_SETTINGS = {
    "look_away_ms": [number],
    **dict.fromkeys(["min_looking_ms", "stimulus_lag_ms", "max_shift_ms"], number),
    **dict.fromkeys(["min_coverage", "side_bias", "rate_hz"], number),
    "max_trial_ms": _MAYBE,
    "window_ms": (None, [number, number]),
    "window_from": (None, str),
    "reaction_window_ms": [number, number],
    "habituation": (
        None,
        {"baseline": str, "trials": int, "ratio": number, "most_trials": number}
        | {"threshold_ms": _MAYBE, "rule": str},
    ),
    "layout?": _LAYOUT,
}
STUDY = {"settings?": _MEASURE_SETTINGS, "files?": [str], "left_out?": [str]}
"""The shape of `measure.json`."""
LOOKIT_STUDY = STUDY | {"withdrawn": [str]}
"""The shape of `lookit.json`, which a run that was cut off leaves with the withdrawals alone."""


def read_record(path: Path, shape: Shape, remedy: str = RUN_AGAIN) -> dict[str, Any]:
    try:
        record: dict[str, Any] = parse_json(path.read_bytes())
        check_shape(record, shape)
    except MALFORMED as error:
        raise _damaged(path, error, remedy) from error
    return record


def read_run(path: Path, *, whole: bool = False) -> dict[str, Any]:
    """Read a `run.json`. To code a result again it must be `whole`: no field may be absent."""
    run = read_record(path, {"command?": str, "format_version?": int})
    if run.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(path, "a newer lookwise wrote it", "Upgrade lookwise")
    known = _COMMANDS.get(run.get("command", ""))
    try:
        check_shape(run, _RUN | (known or _CODED), whole=whole and known is not None)
        check_shape(run, {"command": str}, whole=whole)
    except ValueError as error:
        raise _damaged(path, error, RUN_AGAIN) from error
    return run


def _damaged(path: Path, error: Exception, remedy: str) -> InputError:
    return InputError(path, f"not readable ({error})", remedy)

"""Responses, from the JSON or from the overview and frame-data CSVs, in one shape."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lookwise.errors import InputError, UsageError
from lookwise.formats.lookit_names import UUID, frame_index
from lookwise.formats.tables import HEAD_CHARACTERS, column_key, find_header, read_table
from lookwise.lookit.download import Member
from lookwise.results.files import parse_json

Fields = dict[str, Any]
"""Values by dotted key, as in the frame-data CSV. From a CSV, all are text."""

ALLOWED = {
    "child": "child_hashed_id",
    "family": "participant_hashed_id",
    "study": "study_uuid",
    "age_rounded_days": "child_age_rounded",
    "gender": "child_gender",
    "completed": "response_completed",
    "eligibility": "response_eligibility",
    "video_privacy": "response_video_privacy",
    "databrary": "response_databrary",
}
"""The only response fields that are copied: our column, and Lookit's."""

_FLAGS = ("response_withdrawn", "response_is_preview")
_OVERVIEW = [["response_uuid"], *([flag] for flag in _FLAGS)]
_FRAME_COLUMNS = ["response_uuid", "frame_id", "event_number", "key", "value"]
_FRAME_DATA = [[name] for name in _FRAME_COLUMNS]
_NO_EVENT = -1
_NO_VALUE = ("", "None", "NA")  # Lookit's CSVs write Python's None
_RESPONSE_MARK = re.compile(rb'"(exp_data|withdrawn|date_created)"')
_TRUTHS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_RESPONSE_PARTS = ("response", "consent", "study", "participant", "child")

WITHDRAWN, NO_CONSENT, GONE = "withdrawn", "consent not accepted", "not in the newest download"
PREVIEW = "preview"


@dataclass
class Frame:
    """One screen of a study: a frame of the frame player, or a jsPsych trial."""

    id: str
    data: Fields = field(default_factory=dict)
    events: list[Fields] = field(default_factory=list)


@dataclass
class Response:
    uuid: str
    about: dict[str, Any] = field(default_factory=dict)
    """The allowed fields."""
    created: str = ""
    """Orders a child's visits, and is never written."""
    sequence: list[str] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    barred: str = ""
    """Why it must not be coded."""


@dataclass(frozen=True)
class Responses:
    by_uuid: dict[str, Response]
    """In order of their creation."""
    whole_studies: set[str]
    """The uuids of the studies of which the download lists every response."""
    downloaded_at: float
    """The time of the newest file that holds a response."""
    unused: list[Member]
    """The files that hold no response."""


_Found = list[tuple[str, Response | None, list[Frame]]]


def number(value: object) -> float:
    """Read a number from JSON or CSV. Anything else gives NaN."""
    try:
        read = float(str(value).replace(",", "."))
    except ValueError:
        return math.nan
    return read if abs(read) < 1e15 else math.nan


def truth(value: object) -> bool | None:
    return _TRUTHS.get(str(value).lower())


def read_responses(files: Sequence[Member]) -> Responses:
    """Read every file that holds responses. If any says that one is withdrawn, it is.

    Lookit lists only the responses whose consent stands. So the newest list of a study's
    responses has the last word on consent and privacy, and one that it lacks has lost its consent.
    """
    responses: dict[str, Response] = {}
    frames: dict[str, list[Frame]] = defaultdict(list)
    listed: dict[str, set[str]] = {}
    downloaded_at, unused = 0.0, []
    for member in sorted(files, key=lambda member: member.downloaded_at):
        with member.opened() as file:
            found, is_list = _read_file(member.path, file.read())
        studies = defaultdict(set)
        if not found:
            unused.append(member)
        for uuid, response, own in found:
            # A later download can hold more of a response that was still going on.
            frames[uuid] = max(frames[uuid], own, key=len)
            if response is not None:
                responses[uuid] = _merged(responses.get(uuid, response), response)
                studies[response.about["study"]].add(uuid)
                downloaded_at = member.downloaded_at
        # A researcher who may only read previews gets a list of those alone.
        is_list = is_list and any(one and one.barred != PREVIEW for _, one, _ in found)
        for study, uuids in studies.items():
            if is_list or study in listed:
                listed[study] = uuids if is_list else listed[study] | uuids
    for uuid, response in responses.items():
        if uuid not in listed.get(response.about["study"], {uuid}):
            response.barred = response.barred or GONE
    _check_found(responses, frames)
    for uuid in frames.keys() - responses.keys():
        responses[uuid] = Response(uuid, barred="not in the overview CSV")
    for uuid, response in responses.items():
        response.frames = _in_order(frames[uuid], response.sequence)
        if any(map(_withdraws, response.frames)):
            response.barred = WITHDRAWN
    ordered = sorted(responses.values(), key=lambda response: (response.created, response.uuid))
    _number_visits(ordered)
    by_uuid = {response.uuid: response for response in ordered}
    return Responses(by_uuid, set(listed), downloaded_at, unused)


def _check_found(responses: dict[str, Response], frames: dict[str, list[Frame]]) -> None:
    if not responses:
        raise UsageError(
            "Nothing says which responses are previews or withdrawn. Add the all-responses JSON, "
            "or the overview CSV beside the frame-data CSVs."
        )
    if not any(frames.values()):
        raise UsageError(
            "The responses have no frame data, which times the trials. Add the all-responses "
            "JSON, or the frame-data CSVs."
        )


def _read_file(path: Path, content: bytes) -> tuple[_Found, bool]:
    """Give a file's responses and frames, and whether it lists all responses of their study."""
    if path.suffix.lower() == ".json":
        return _read_json(path, content)
    head = content[:HEAD_CHARACTERS].decode("utf-8-sig", errors="replace").replace("\0", "")
    if find_header(head, _FRAME_DATA):
        return [(uuid, None, own) for uuid, own in _read_frame_data(path, content).items()], False
    if not find_header(head, [["response_uuid"], _FLAGS]):
        return [], False
    rows = read_table(path, _OVERVIEW, content=content).cells.to_dict("records")
    responses = [_response(path, {str(key): value for key, value in row.items()}) for row in rows]
    return [(response.uuid, response, []) for response in responses], True


def _read_json(path: Path, content: bytes) -> tuple[_Found, bool]:
    try:
        parsed = parse_json(content)
    except (ValueError, RecursionError) as error:
        if "response" not in path.name.lower() and not _RESPONSE_MARK.search(content):
            return [], False
        raise InputError(path, f"not whole JSON ({error})", "Download it again") from error
    found: _Found = []
    for entry in parsed if isinstance(parsed, list) else [parsed]:
        if _is_response(entry):
            fields = _flat({part: entry.get(part) for part in _RESPONSE_PARTS})
            response = _response(path, {column_key(key): value for key, value in fields.items()})
            found.append((response.uuid, response, _frames_of(entry.get("exp_data"))))
    return found, isinstance(parsed, list)


def _is_response(entry: object) -> bool:
    """The demographic snapshots have a `response` too, with nothing but its uuid."""
    if not (isinstance(entry, dict) and isinstance(entry.get("response"), dict)):
        return False
    return "exp_data" in entry or "withdrawn" in entry["response"]


def _frames_of(exp_data: object) -> list[Frame]:
    if isinstance(exp_data, list):
        trials = [trial for trial in exp_data if isinstance(trial, dict)]
        exp_data = {f"{t.get('trial_index')}-{t.get('trial_type')}": t for t in trials}
    frames = []
    for name, data in exp_data.items() if isinstance(exp_data, dict) else ():
        if isinstance(data, dict):
            events = data.pop("eventTimings", None)
            events = events if isinstance(events, list) else []
            frames.append(Frame(name, _flat(data), [e for e in events if isinstance(e, dict)]))
    return frames


def _flat(nested: dict[str, Any]) -> Fields:
    flat: Fields = {}
    waiting = list(reversed(nested.items()))
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += reversed([(f"{key}.{name}", part) for name, part in parts])
        elif value is not None and value != "":
            flat[key] = value
    return flat


def _read_frame_data(path: Path, content: bytes) -> dict[str, list[Frame]]:
    table = read_table(path, _FRAME_DATA, only=_FRAME_COLUMNS, content=content)
    frames: dict[str, dict[str, dict[float, Fields]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(dict))
    )
    columns = [table.names(name).tolist() for name in _FRAME_COLUMNS]
    for uuid, frame, event, key, value in zip(*columns, strict=True):
        if frame != "global" and value not in _NO_VALUE:
            place = number(event)
            frames[uuid.lower()][frame][place if place >= 0 else _NO_EVENT][key] = value
    return {
        _uuid(path, uuid): [
            Frame(name, parts.pop(_NO_EVENT, {}), [parts[event] for event in sorted(parts)])
            for name, parts in own.items()
        ]
        for uuid, own in frames.items()
    }


def _uuid(path: Path, value: object) -> str:
    if not re.fullmatch(UUID, uuid := str(value).lower()):
        cause = f'"{uuid[:40]}" is not the uuid of a response'
        raise InputError(path, cause, "Give the file as Lookit made it")
    return uuid


def _response(path: Path, fields: Fields) -> Response:
    def values(pattern: str) -> list[str]:
        keys = [
            key for key in fields if re.fullmatch(pattern, key) and fields[key] not in _NO_VALUE
        ]
        return [str(fields[key]) for key in sorted(keys, key=lambda key: (len(key), key))]

    uuid = _uuid(path, fields.get("response_uuid"))
    withdrawn, preview = (truth(fields.get(flag)) for flag in _FLAGS)
    if withdrawn is None or preview is None:
        cause = f"withdrawn and is_preview are not both true or false for response {uuid}"
        raise InputError(path, cause, "Download it again, and give it as Lookit made it")
    ruling = str(fields.get("consent_ruling") or "accepted").lower()
    bars = {WITHDRAWN: withdrawn, PREVIEW: preview, NO_CONSENT: ruling != "accepted"}
    about: dict[str, Any] = {
        ours: " ".join(values(rf"{theirs}(_\d+)?")) for ours, theirs in ALLOWED.items()
    }
    about["completed"] = truth(about["completed"])
    about["video_privacy"] = about["video_privacy"] or "private"
    about["databrary"] = about["databrary"] or "no"
    # A randomizer's other fields are the protocol's own, and could hold anything.
    about["condition_number"] = " ".join(values("response_conditions_.*condition_num"))
    created, sequence = fields.get("response_date_created", ""), values(r"response_sequence_\d+")
    barred = next((why for why, holds in bars.items() if holds), "")
    return Response(uuid, about, str(created), sequence, barred=barred)


def _merged(earlier: Response, later: Response) -> Response:
    later.sequence = max(later.sequence, earlier.sequence, key=len)
    later.about = {
        name: earlier.about[name] if new == "" else new for name, new in later.about.items()
    }
    if earlier.barred == WITHDRAWN:
        later.barred = WITHDRAWN
    return later


def _withdraws(frame: Frame) -> bool:
    """The exit survey's own answer: a flag in the frame player, a checkbox in jsPsych."""
    keys = ("withdrawal", "response.withdrawal", "response.withdrawal.0")
    return any(truth(frame.data.get(key)) for key in keys)


def _in_order(frames: list[Frame], sequence: list[str]) -> list[Frame]:
    places = {name: place for place, name in enumerate(sequence)}
    if all(frame.id in places for frame in frames):
        return sorted(frames, key=lambda frame: places[frame.id])
    return sorted(frames, key=lambda frame: (frame_index(frame.id), len(frame.id), frame.id))


def _number_visits(responses: Sequence[Response]) -> None:
    visits: dict[str, int] = defaultdict(int)
    for response in responses:
        if response.about.get("child") and response.barred not in (PREVIEW, NO_CONSENT, GONE):
            visits[response.about["child"]] += 1
            response.about["visit"] = visits[response.about["child"]]

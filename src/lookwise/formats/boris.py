"""BORIS: projects, and their aggregated and tabular exports."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.errors import MALFORMED, InputError
from lookwise.formats.model import IGNORE, Coding, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import check_times
from lookwise.formats.tables import (
    HEAD_CHARACTERS,
    Columns,
    find_header,
    listed,
    read_table,
    read_text,
)
from lookwise.formats.tracks import (
    TRIALS,
    Track,
    cells_of,
    choose_observation,
    coding_from_tracks,
    one_observation,
)
from lookwise.results.files import parse_json

AGGREGATED_HEADER: Columns = [["behavior"], ["start_s"], ["stop_s"]]
TABULAR_HEADER: Columns = [["behavior"], ["time"], ["status", "behavior_type"]]

_NO_SUBJECT = "No focal subject"
_OFFSET_LINE = re.compile(r'^"?Time offset \(s\)"?[,;\t]"?(-?\d+(?:\.\d+|,\d+(?=[";\t]))?)', re.M)

Episode = tuple[str, str, str, float, float]
"""Subject, behaviour, modifier, onset and offset in ms. A point has no offset."""


def read_project(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    try:
        project = parse_json(read_text(path).encode())
        observations = project["observations"]
        behaviours = project["behaviors_conf"].values()
        ethogram = f". Its behaviours are: {listed(item['code'] for item in behaviours)}"
        observation = observations[choose_observation(path, list(observations), options, ethogram)]
        states = {item["code"] for item in behaviours if "state" in item["type"].lower()}
        offset = float(observation.get("time offset") or 0)  # BORIS adds it to the media's time
        events = [
            (str(subject), str(code), str(modifier), round((float(time) - offset) * 1000, 3))
            for time, subject, code, modifier, *_ in observation["events"]
        ]
    except MALFORMED as error:
        raise InputError(path, "not a BORIS project", "Save it again from BORIS") from error
    check_times(path, [event[3] for event in events if not np.isfinite(event[3])])
    marks = ((*event, "STATE" if event[1] in states else "POINT") for event in events)
    return _coding(path, _pair(path, marks, options), options)


def read_export(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    head = read_text(path, HEAD_CHARACTERS)
    aggregated = find_header(head, AGGREGATED_HEADER) is not None
    table = read_table(path, AGGREGATED_HEADER if aggregated else TABULAR_HEADER)
    table = one_observation(table, options, "observation_id")
    stated = _OFFSET_LINE.search(head)
    offset: Any = float(stated[1].replace(",", ".")) * 1000 if stated else 0.0
    if table.find("time_offset_s"):
        offset = np.nan_to_num(table.times("time_offset_s", seconds=True, empty_ok=True))
    kind = table.text("status", "behavior_type").str.upper()
    what = [table.text("subject"), table.text("behavior"), table.text("modifiers", "modifier_1")]
    if aggregated:
        onsets, offsets = (table.times(end, seconds=True) - offset for end in ("start_s", "stop_s"))
        offsets[kind == "POINT"] = np.nan
        return _coding(path, zip(*what, onsets, offsets, strict=True), options)
    times = table.times("time", seconds=True) - offset
    return _coding(path, _pair(path, zip(*what, times, kind, strict=True), options), options)


def _pair(
    path: Path, marks: Iterable[tuple[str, str, str, float, str]], options: ReadOptions
) -> list[Episode]:
    """Join each state's start to its stop. In a project they carry no flag, and alternate."""
    episodes: list[Episode] = []
    begun: dict[tuple[str, str, str], float] = {}
    unpaired = []
    for subject, code, modifier, time, kind in sorted(marks, key=lambda mark: mark[3]):
        state = (subject, code, modifier)
        if not modifier and state not in begun:  # a stop need not repeat its start's modifier
            state = next((other for other in begun if other[:2] == state[:2]), state)
        if kind == "POINT":
            episodes.append((*state, time, np.nan))
        elif state in begun:
            episodes.append((*state, begun.pop(state), time))
        elif kind == "STOP":
            unpaired.append((state, time))
        else:
            begun[state] = time
    for (_, code, modifier), time in (*unpaired, *begun.items()):
        meant = options.look_of(code) or options.look_of(modifier, others=False)
        if code.casefold() == TRIALS or meant not in (None, IGNORE):
            cause = f'"{code}" at {time / 1000:g} s has no start or no stop'
            raise InputError(path, cause, 'Use "Fix unpaired events" in BORIS')
    return episodes


def _coding(path: Path, episodes: Iterable[Episode], options: ReadOptions) -> Coding:
    """An ethogram has more than looks, so other behaviours are left out and listed."""
    rows: dict[str, list[tuple[float, float, str]]] = {}
    for subject, code, modifier, onset, offset in episodes:
        if code.casefold() == TRIALS:
            rows.setdefault(TRIALS, []).append((onset, offset, modifier))
            continue
        # A behaviour such as "look" can carry the side as its modifier.
        by_modifier = not options.look_of(code, others=False) and options.look_of(
            modifier, others=False
        )
        cell = (onset, offset, modifier if by_modifier else code)
        rows.setdefault(subject or _NO_SUBJECT, []).append(cell)
    tracks, others = [], set()
    for subject, episodes_of_subject in rows.items():
        cells = cells_of(episodes_of_subject)
        meant = cells["code"].map({code: options.look_of(code) for code in set(cells["code"])})
        if subject != TRIALS and set(meant.dropna()) - {"away", "missing", IGNORE}:
            others |= set(cells["code"][pd.isna(meant)])
            cells = cells[meant.notna()]
        tracks.append(Track(subject, subject, cells))
    warning = f"Behaviours that were not read as looks: {', '.join(sorted(others))}."
    return coding_from_tracks(path, tracks, options, warnings=(warning,) * bool(others))

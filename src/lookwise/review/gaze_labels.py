"""The gaze labels that were clicked in rooms, gathered for `train room`."""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.errors import MALFORMED, InputError
from lookwise.results.edits import Labelling
from lookwise.results.files import atomic, parse_json, unescape
from lookwise.results.journal import Journal
from lookwise.results.result import Result
from lookwise.room import joining

ALL_LABELS = "room-labels.jsonl"
_OWN_LABELS = "labels.jsonl"
_SAME_HEAD_PX = 25


def same_head(edit: Labelling) -> tuple[Any, ...]:
    """Give what the labels of one head in one frame have in common."""
    return edit.entry.time_ms, edit.entry.eye, tuple(edit.clock or ())


def standing_labels(journal: Journal) -> list[Labelling]:
    """Give the last label of each head in each frame."""
    return list({same_head(edit): edit for edit in journal.standing(Labelling)}.values())


def gather_labels(results: Iterable[Result], folder: Path) -> None:
    labels = []
    for result in results:
        labels += _own_labels(result.human_file(_OWN_LABELS))
        if (journal := result.journal()).standing(Labelling):
            labels += _clicked(result, result.stamp(), journal.revision)
    with atomic(folder / ALL_LABELS) as scratch:
        scratch.write_text("".join(json.dumps(label) + "\n" for label in labels), encoding="utf-8")


@lru_cache(256)
def _clicked(result: Result, _stamp: int, _revision: int) -> list[dict[str, Any]]:
    """Give a recording's labels, each with the person whose head that now is."""
    gaze, clock, labels = result.table("gaze.csv"), joining.clock_of(result.settings().input), []
    for edit in standing_labels(result.journal()):
        label, person = edit.entry, edit.entry.person
        for time_ms, _ in joining.moved(joining.moment(label.time_ms), edit.clock, clock):
            here = gaze[slice(*gaze["time_ms"].searchsorted([time_ms - 0.5, time_ms + 0.5]))]
            apart = np.hypot(*(here[["head_x", "head_y"]].to_numpy(float) - label.eye).T)
            if (apart < _SAME_HEAD_PX).any():
                person = unescape(here["person"].iloc[int(np.nanargmin(apart))])
        # A name means one person in every recording, and a number only in its own.
        person = f"{result.name}: {person}" if person.isdecimal() else person
        labels.append(label.as_json() | {"person": person})
    return labels


def _own_labels(path: Path) -> list[dict[str, Any]]:
    """Give the lines that a user wrote. Those that 0.2.0 marked are in the journal too."""
    lines = path.read_bytes().splitlines() if path.is_file() else []
    try:
        labels = [dict(parse_json(line)) for line in lines if line.strip()]
    except MALFORMED as error:
        raise InputError(path, f"a line is no label ({error})", "Mend or remove it") from error
    return [label for label in labels if "edit" not in label]

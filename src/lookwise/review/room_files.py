"""Writing a room's regions, names, targets and gaze labels, each edit beside a person's own lines.

An edit adds or removes one entry, which carries the edit's id. So it can be undone, and whatever
was written into these files by hand stays.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from lookwise.codes.shapes import MALFORMED, check_shape, number, parse_json
from lookwise.errors import InputError, UsageError
from lookwise.formats.poses.sequence import read_json
from lookwise.formats.tables import read_table
from lookwise.results.files import atomic, write_json, write_table
from lookwise.results.journal import Edit
from lookwise.results.recordings import HUMAN, Recording
from lookwise.room import human
from lookwise.room.regions import drawn_size, parse_regions

LABELS = "labels.jsonl"
ALL_LABELS = "room-labels.jsonl"
"""In the result folder: every recording's labels, for `train room`."""

_LABEL = {"time_ms": number, "eye": [number, number], "target": [number, number]}
_FILES = {
    "region": human.REGIONS,
    "erase": human.REGIONS,
    "name": human.NAMES,
    "target": human.TARGETS,
    "label": LABELS,
}


@contextmanager
def changing(folder: Path, edit: Edit, *, undo: bool) -> Iterator[None]:
    """Check the file as the edit leaves it, run the block, and only then put it in place."""
    path, entry = folder / _FILES[edit["kind"]], edit["entry"]
    add = undo == (edit["kind"] == "erase")
    with atomic(path) as scratch:
        if path.name == human.REGIONS:
            _change_regions(path, scratch, edit, add)
        elif path.name == LABELS:
            labels = [label for label in read_labels(path) if label.get("edit") != entry["edit"]]
            lines = (json.dumps(label) + "\n" for label in labels + [entry] * add)
            scratch.write_text("".join(lines), encoding="utf-8")
        else:
            _change_table(path, scratch, entry, add)
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        yield


def read_regions(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = read_json(path) if path.is_file() else {"shapes": []}
    parse_regions(content, path)
    return content


def read_labels(path: Path) -> list[dict[str, Any]]:
    lines = path.read_bytes().splitlines() if path.is_file() else []
    try:
        labels = [dict(parse_json(line)) for line in lines if line.strip()]
        check_shape([label for label in labels if "edit" in label], [_LABEL])
    except MALFORMED as error:
        raise InputError(path, f"a line is no label ({error})", "Mend or remove it") from error
    return labels


def gather_labels(recordings: Iterable[Recording], folder: Path) -> None:
    labels = (label for one in recordings for label in read_labels(one.file(HUMAN) / LABELS))
    with atomic(folder / ALL_LABELS) as scratch:
        scratch.write_text("".join(json.dumps(label) + "\n" for label in labels), encoding="utf-8")


def _change_regions(path: Path, scratch: Path, edit: Edit, add: bool) -> None:
    content, shape, size = read_regions(path), edit["entry"], edit.get("size")
    if size and not content["shapes"]:
        content |= {"imageWidth": size[0], "imageHeight": size[1]}
    if size and (drawn := drawn_size(content)):  # the file may be of a smaller or larger copy
        scale = drawn[0] / size[0]
        shape = shape | {"points": [[x * scale, y * scale] for x, y in shape["points"]]}
    content["shapes"] = [other for other in content["shapes"] if other != shape] + [shape] * add
    with _refusing():
        parse_regions(content, path)
    write_json(content, scratch)


def _change_table(path: Path, scratch: Path, entry: dict[str, Any], add: bool) -> None:
    rows: list[Any] = []
    if path.is_file():
        table = read_table(path, [["time_ms"]])
        table = table.where(table.text("edit") != entry["edit"])
        rows = pd.DataFrame({name: table.text(name) for name in table.titles}).to_dict("records")
    rows += [entry] * add
    write_table(pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(entry)), scratch)
    with _refusing():
        (human.read_names if path.name == human.NAMES else human.read_corrections)(scratch)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise UsageError(f"{error.cause}.") from error

"""The gaze labels that were clicked in rooms, gathered for `train room`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lookwise.errors import MALFORMED, InputError
from lookwise.results.edits import Labelling
from lookwise.results.files import atomic, parse_json
from lookwise.results.result import Result

ALL_LABELS = "room-labels.jsonl"
_OWN_LABELS = "labels.jsonl"


def gather_labels(results: Iterable[Result], folder: Path) -> None:
    labels = []
    for result in results:
        labels += _own_labels(result.human_file(_OWN_LABELS))
        labels += [edit.entry.as_json() for edit in result.journal().standing(Labelling)]
    with atomic(folder / ALL_LABELS) as scratch:
        scratch.write_text("".join(json.dumps(label) + "\n" for label in labels), encoding="utf-8")


def _own_labels(path: Path) -> list[dict[str, Any]]:
    """Give the lines that a user wrote. Those that 0.2.0 marked are in the journal too."""
    lines = path.read_bytes().splitlines() if path.is_file() else []
    try:
        labels = [dict(parse_json(line)) for line in lines if line.strip()]
    except MALFORMED as error:
        raise InputError(path, f"a line is no label ({error})", "Mend or remove it") from error
    return [label for label in labels if "edit" not in label]

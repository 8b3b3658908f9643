"""Human work as a file that only grows: one JSON object a line, for each edit and each undo."""

import json
import os
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lookwise.codes.shapes import MALFORMED, Shape, check_shape, number, parse_json
from lookwise.errors import InputError, UsageError
from lookwise.results.records import positive

JOURNAL_VERSION = 1
UNDO = "undo"

Edit = dict[str, Any]
"""`version, id, kind, coder, at, input` (the input's SHA-256), and the fields of its kind."""

_SPAN = {"onset_ms": number, "offset_ms": number}
_LOOK = _SPAN | {"target": {"left", "right", "center", "on", "away", "missing"}, "reason": str}
_EDIT = {"id": str, "kind": str, "coder": str, "at": str}
_CODES = {"mirrored": bool, "looks": [_LOOK]}
_OUTLINE = {"entry": {"label": str, "points": [[number, number]]}, "size?": (None, [positive] * 2)}
_KINDS: dict[str, Shape] = {
    UNDO: {"of": str},
    **dict.fromkeys(["code", "accept"], _CODES),
    "face": {"x": number, "y": number, "time_ms": number},
    "mirrored": {"mirrored": bool},
    "excluded": {"reason": str},
    "sample": _CODES | _SPAN | {"coders": [str], "trial": str, "looks": [_LOOK | {"source": str}]},
    "finish": _CODES | {"sample": str},
    **dict.fromkeys(["region", "erase"], _OUTLINE),
    **{kind: {"entry": {"edit": str, "time_ms": number}} for kind in ("name", "target", "label")},
}

_appending = threading.Lock()


@dataclass(frozen=True)
class Journal:
    edits: Sequence[Edit] = ()
    """All that were made on this input, in order."""
    revision: int = 0
    """The file's length, which tells whether a table has every edit."""
    notes: tuple[str, ...] = ()
    """What could not be used."""

    def standing(self, *kinds: str) -> list[Edit]:
        """Give the edits, or those of some kinds, that are not undone. An undo can be undone."""
        undone, kept = set(), []
        for edit in reversed(self.edits):
            if edit["id"] not in undone:
                kept.append(edit)
                if edit["kind"] == UNDO:
                    undone.add(edit["of"])
        return [edit for edit in reversed(kept) if not kinds or edit["kind"] in kinds]

    def latest(self, kind: str) -> Edit | None:
        return next(reversed(self.standing(kind)), None)

    def to_undo(self, coder: str, fixed: Sequence[str] = ()) -> Edit | None:
        """Give the coder's last edit that stands, other than those of the `fixed` kinds."""
        own = (edit for edit in reversed(self.standing()) if edit["coder"] == coder)
        return next((edit for edit in own if edit["kind"] not in (UNDO, *fixed)), None)

    def reversal(self, coder: str, *, redo: bool, fixed: Sequence[str] = ()) -> tuple[Edit, Edit]:
        """Give the line that an undo or a redo takes back, and the edit that it is about."""
        last = self._to_redo(coder) if redo else self.to_undo(coder, fixed)
        if last is None:
            raise UsageError(f"You have nothing to {'redo' if redo else 'undo'} in this recording.")
        return last, next(edit for edit in self.edits if edit["id"] == last.get("of", last["id"]))

    def _to_redo(self, coder: str) -> Edit | None:
        """Give the coder's last undo, unless they have made a new edit since."""
        plain = {edit["id"] for edit in self.edits if edit["kind"] != UNDO}
        own = (edit for edit in reversed(self.standing()) if edit["coder"] == coder)
        last = next((edit for edit in own if edit["id"] in plain or edit["of"] in plain), None)
        return last if last and last["kind"] == UNDO else None


def revision_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def read_journal(path: Path, input_sha256: str) -> Journal:
    """Read the edits that were made on this input. An absent file has none."""
    content = path.read_bytes() if path.is_file() else b""
    edits, notes, foreign = [], [], 0
    for place, line in enumerate(content.splitlines(), start=1):
        try:
            edit = parse_json(line)
            if edit["version"] > JOURNAL_VERSION:
                raise InputError(path, "a newer lookwise wrote it", "Upgrade lookwise")
            if edit["input"] == input_sha256:
                check_shape(edit, _EDIT | _KINDS[edit["kind"]])
                if edit.get("looks") == []:
                    raise ValueError("it has no looks")
                edits.append(edit)
            else:
                foreign += 1
        except MALFORMED:
            if line.strip():
                notes.append(f"Line {place} of {path.name} is not whole, and is passed over.")
    if foreign:
        notes.append(
            f"{foreign} edits in {path.parent.name} were made on another file of this name. "
            "They are kept, and not applied."
        )
    return Journal(edits, len(content), tuple(notes))


def append_edit(path: Path, kind: str, coder: str, input_sha256: str, **fields: Any) -> Edit:
    """Add an edit, and return once it is on disk."""
    edit = {"version": JOURNAL_VERSION, "id": uuid.uuid4().hex[:12], "kind": kind, "coder": coder}
    edit |= {"at": datetime.now(UTC).isoformat(timespec="milliseconds"), "input": input_sha256}
    edit |= fields
    line = json.dumps(edit, ensure_ascii=False, allow_nan=False).encode() + b"\n"
    path.parent.mkdir(exist_ok=True)
    with _appending, path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        torn = file.read(1) not in (b"", b"\n")  # as a power cut can leave the last line
        file.write(b"\n" * torn + line)
        file.flush()
        os.fsync(file.fileno())
    return edit

"""Human work as a file that only grows: one JSON object a line, for each edit and each undo."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import ConfigDict, TypeAdapter

from lookwise.errors import MALFORMED, UsageError
from lookwise.results.edits import (
    JOURNAL_VERSION,
    AnyEdit,
    Edit,
    HandIn,
    Joining,
    Removal,
    Sample,
    Undo,
)
from lookwise.results.files import parse_json
from lookwise.results.records import refuse_newer

Kind = TypeVar("Kind", bound=Edit)

_FINAL = (Sample, Joining, HandIn)  # after undoing one, a blind coder could have seen the answer
_ANY_EDIT: TypeAdapter[Edit] = TypeAdapter(AnyEdit, config=ConfigDict(defer_build=True))
_appending = threading.Lock()


@dataclass(frozen=True)
class Journal:
    edits: Sequence[Edit] = ()
    """All that were made on this input, in order."""
    revision: int = 0
    """The length in bytes, which grows with each edit."""
    notes: tuple[str, ...] = ()
    """What could not be used."""

    def standing(self, kind: type[Kind]) -> list[Kind]:
        """Give the edits of one kind that are not undone, in order."""
        return [edit for edit in self._standing if isinstance(edit, kind)]

    @cached_property
    def _standing(self) -> list[Edit]:
        undone, kept = set(), []
        for edit in reversed(self.edits):
            if edit.id not in undone:  # an undo can itself be undone
                kept.append(edit)
                if isinstance(edit, Undo):
                    undone.add(edit.of)
                elif isinstance(edit, Removal):
                    undone.update(edit.of)
        return kept[::-1]

    def latest(self, kind: type[Kind]) -> Kind | None:
        return next(reversed(self.standing(kind)), None)

    def to_undo(self, coder: str) -> Edit | None:
        """Give the coder's last edit that stands, and that can be taken back."""
        own = (edit for edit in reversed(self._standing) if edit.is_by(coder))
        return next((edit for edit in own if not isinstance(edit, (Undo, *_FINAL))), None)

    def reversal(self, coder: str, *, redo: bool) -> tuple[Undo, Edit]:
        """Give the line that undoes or redoes a coder's last edit, and that edit."""
        last = self.to_redo(coder) if redo else self.to_undo(coder)
        if last is None:
            raise UsageError(f"You have nothing to {'redo' if redo else 'undo'} in this recording.")
        return Undo(coder=coder, of=last.id), self.subject_of(last)

    def subject_of(self, edit: Edit) -> Edit:
        """Give the edit that an undo or a redo is about. Any other edit is about itself."""
        for earlier in reversed(self.edits):
            if isinstance(edit, Undo) and edit.of == earlier.id:
                edit = earlier
        return edit

    def to_redo(self, coder: str) -> Undo | None:
        """Give the coder's last undo, unless they have made a new edit since."""
        plain = {edit.id for edit in self.edits if not isinstance(edit, Undo)}
        for edit in reversed(self._standing):
            if edit.is_by(coder) and not isinstance(edit, Undo):
                return None
            if edit.is_by(coder) and isinstance(edit, Undo) and edit.of in plain:
                return edit
        return None


def read_journal(files: Iterable[Path], inputs: Sequence[str]) -> Journal:
    """Read the edits in those of `files` that are there.

    An edit that names an input, and not one whose hash is in `inputs`, is left out.
    """
    edits, notes, revision = [], [], 0
    for path in filter(Path.is_file, files):
        content, foreign = path.read_bytes(), 0
        revision += len(content)
        for number, line in enumerate(content.splitlines(), start=1):
            try:
                fields = parse_json(line)
                refuse_newer(path, fields["version"], JOURNAL_VERSION)
                if fields["input"] in (*inputs, ""):
                    edits.append(_ANY_EDIT.validate_python(fields | {"id": fields["id"]}))
                else:
                    foreign += 1
            except MALFORMED:
                if line.strip():
                    notes.append(f"Line {number} of {path.name} is not whole, and is passed over.")
        if foreign:
            notes.append(
                f"{foreign} edits in {path.parent.name} were made on another file of this name. "
                "They are kept, and not applied."
            )
    return Journal(edits, revision, tuple(notes))


def append_edit(path: Path, edit: Edit) -> None:
    """Add an edit, and return once it is on disk."""
    line = edit.model_dump_json(exclude_none=True).encode() + b"\n"
    path.parent.mkdir(exist_ok=True)
    with _appending, path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read(1) not in (b"", b"\n"):  # a power cut can leave half a line
            line = b"\n" + line
        file.write(line)
        file.flush()
        os.fsync(file.fileno())

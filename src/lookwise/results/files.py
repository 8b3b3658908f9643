"""Writing files so that no half-written one passes for a result."""

import filecmp
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lookwise.codes.names import readable
from lookwise.results.zipped import open_input

if TYPE_CHECKING:  # workers import this module, and need no pandas
    import pandas as pd

Staged = dict[Path, Path | None]
"""Each file's new content, or None where it is to be removed."""

SCRATCH_SUFFIX = ".part"
FORBIDDEN_IN_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
"""By Windows, which is the strictest."""
_HALF_CHARACTER = re.compile(r"\\u[dD][89a-fA-F]")
_FORMULA = r"'*[=+\-@\t\r]"
_LOCKS = ".locks"
_LOCK_POLL_S = 0.1


def scratch_of(path: Path) -> Path:
    """Give the hidden place where the holder of a lock prepares a file.

    It is the same in every run, so that a rerun replaces what a killed one left.
    """
    return path.with_name(f".{_token(path)}{SCRATCH_SUFFIX}")


@contextmanager
def atomic(path: Path, *, locked: bool = False) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_of(path if locked else path.with_name(uuid.uuid4().hex))
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def scratch_folder(parent: Path, purpose: str) -> Iterator[Path]:
    """Yield a hidden folder, to one run at a time, and remove it and what a killed run left.

    On Windows, a file that is moved out of one of `tempfile`'s folders stays closed to colleagues.
    """
    folder = scratch_of(parent / f"{purpose} folder")
    with lock_on(folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def lock_on(path: Path, meanwhile: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait until no other thread or process works on `path`. A killed one lets go by itself."""
    from filelock import FileLock, Timeout

    lock = FileLock((path.parent / _LOCKS).resolve() / _token(path), is_singleton=True)
    while True:
        try:
            held = lock.acquire(timeout=_LOCK_POLL_S)
            break
        except Timeout:
            meanwhile()
    with held:
        yield


def _token(path: Path) -> str:
    """Some disks ignore letter case, and a name may have no room for a further ending."""
    return hashlib.sha256(path.name.casefold().encode(errors="replace")).hexdigest()[:20]


def stage(contents: "Mapping[Path, pd.DataFrame | dict[str, Any] | None]") -> Staged:
    """Write tables and JSON beside their files, under a lock. A failure leaves none of them."""
    staged = {path: None if one is None else scratch_of(path) for path, one in contents.items()}
    try:
        for path, content in contents.items():
            path.parent.mkdir(exist_ok=True)
            if isinstance(content, dict):
                save_json(content, scratch_of(path))
            elif content is not None:
                save_table(content, scratch_of(path))
    except BaseException:
        swap_in(staged, ())
        raise
    return staged


def differs(path: Path, scratch: Path | None) -> bool:
    return path.exists() if scratch is None else not has_content_of(path, scratch)


def swap_in(staged: Staged, changed: Collection[Path]) -> None:
    """Put in place, in order, the staged files that have `changed`, and drop the others."""
    for path, scratch in staged.items():
        if scratch is not None and path in changed:
            scratch.replace(path)
        elif scratch is not None:
            scratch.unlink(missing_ok=True)
        elif path in changed:
            path.unlink()


def has_content_of(path: Path, other: Path) -> bool:
    filecmp.clear_cache()  # it goes by size and time, which two quick writes can share
    return path.is_file() and filecmp.cmp(path, other, shallow=False)


def relative_path(path: Path, folder: Path) -> str:
    """Give the way from `folder` to `path`, which holds when both are moved or shared together."""
    full = path.resolve() if path.is_dir() else path.parent.resolve() / path.name  # a link's name
    try:
        return readable(Path(os.path.relpath(full, folder.resolve())).as_posix())
    except ValueError:  # on another drive of Windows
        return readable(full.as_posix())


def on_disk(path: Path) -> Path:
    """Undo `readable`, in each part of a path that is not there as it is spelled."""
    if str(path).isascii() or path.exists() or not path.parent.parts:
        return path
    folder = on_disk(path.parent)
    alike = (entry for entry in folder.glob("*") if readable(entry.name) == path.name)
    return next(alike, folder / path.name)


def parse_json(content: bytes) -> Any:
    """Parse JSON. Half a character, as JavaScript leaves when it cuts an emoji, becomes `?`."""
    text = content.decode(json.detect_encoding(content))
    value = json.loads(text)
    if _HALF_CHARACTER.search(text):
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def write_json(content: Any, path: Path) -> None:
    with atomic(path) as scratch:
        save_json(content, scratch)


def write_table(table: "pd.DataFrame", path: Path) -> None:
    with atomic(path) as scratch:
        save_table(table, scratch)


def save_json(content: Any, scratch: Path) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    scratch.write_text(text + "\n", encoding="utf-8")


def save_table(table: "pd.DataFrame", scratch: Path) -> None:
    """Write a CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = table.rename(columns=_escape)
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        texts = table[column].dropna().unique()
        escaped = {text: _escape(text) for text in texts if _escape(text) != text}
        if escaped:
            table[column] = table[column].astype(object).replace(escaped)
    table.to_csv(scratch, index=False, encoding="utf-8", lineterminator="\n")


def unescape(text: str) -> str:
    """Take off the apostrophe that `write_table` puts before a would-be formula."""
    return text[1:] if re.match("'" + _FORMULA, text) else text


def _escape(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def sha256_of(path: Path) -> str:
    with open_input(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

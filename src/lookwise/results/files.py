"""Writing files so that no half-written one passes for a result."""

import filecmp
import hashlib
import json
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # workers import this module, and need no pandas
    import pandas as pd

SCRATCH_SUFFIX = ".part"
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


def has_content_of(path: Path, other: Path) -> bool:
    filecmp.clear_cache()  # it goes by size and time, which two quick writes can share
    return path.is_file() and filecmp.cmp(path, other, shallow=False)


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
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""Writing files so that no half-written one passes for a result."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

_FORMULA = r"'*[=+\-@\t\r]"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(content: Any, path: Path) -> None:
    with atomic(path) as scratch:
        text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
        scratch.write_text(text + "\n", encoding="utf-8")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = table.rename(columns=_escape)
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        texts = table[column].dropna().unique()
        escaped = {text: _escape(text) for text in texts if _escape(text) != text}
        if escaped:
            table[column] = table[column].astype(object).replace(escaped)
    with atomic(path) as scratch:
        table.to_csv(scratch, index=False, encoding="utf-8", lineterminator="\n")


def unescape(text: str) -> str:
    """Take off the apostrophe that `write_table` puts before a would-be formula."""
    return text[1:] if re.match("'" + _FORMULA, text) else text


def _escape(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

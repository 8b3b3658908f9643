"""Reading an input where it lies: on disk, or in a zip, as `videos.zip/<file name>`.

A child's video is never unpacked, so no copy of it is left among results that may be shared.
"""

import io
import re
import zipfile
from pathlib import Path
from typing import cast


def is_zipped(path: Path) -> bool:
    return path.parent.suffix.lower() == ".zip" and path.parent.is_file()


def file_name(entry: zipfile.ZipInfo) -> str:
    """Give an entry's name without its folders, which are never used."""
    return re.split(r"[/\\]", entry.filename)[-1]


def open_input(path: Path) -> io.BufferedIOBase:
    if not is_zipped(path):
        return path.open("rb")
    with zipfile.ZipFile(path.parent) as archive:  # an open entry outlives its archive
        return cast(io.BufferedIOBase, archive.open(_entry(archive, path)))


def size_of(path: Path) -> int | None:
    """Give an input's size in bytes, or None if it is not there."""
    if not is_zipped(path):
        return path.stat().st_size if path.is_file() else None
    try:
        with zipfile.ZipFile(path.parent) as archive:
            return _entry(archive, path).file_size
    except (FileNotFoundError, zipfile.BadZipFile):
        return None


def _entry(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    """Of two copies in one zip, the longer is the whole one."""
    entries = [entry for entry in archive.infolist() if file_name(entry) == path.name]
    if not entries:
        raise FileNotFoundError(2, "no such file", str(path))
    return max(entries, key=lambda entry: entry.file_size)

"""Choosing a folder in `lookwise app`: what lies in it, and a frame of its videos."""

import os
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from lookwise.errors import UsageError
from lookwise.formats.lookit_names import VideoName
from lookwise.media.index import MEDIA_SUFFIXES
from lookwise.results.result import is_inner_file, is_record
from lookwise.results.zipped import file_name

_MOST_LISTED = 2000
_SURVEY_S = 3


def checked_folder(path: str | None) -> Path:
    folder = Path(path).expanduser() if path and "\0" not in path else Path.cwd()
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}. Check the path, or pick one from the list.")
    return folder.resolve()


def list_folder(folder: Path) -> dict[str, Any]:
    """Give a folder's entries, the way up from it, and the places that people start from."""
    shown = (path for path in folder.iterdir() if not path.name.startswith("."))
    entries = sorted((p for p in shown if not is_inner_file(p)), key=lambda p: p.name.casefold())
    home = Path.home()
    starts = [home, *(home / name for name in ("Desktop", "Documents", "Downloads"))]
    if os.name == "nt":
        starts += [Path(disk.mountpoint) for disk in psutil.disk_partitions(all=True)]
    starts += [Path(name) for name in ("/Volumes", "/media", "/mnt")]
    folders = [path for path in entries if os.path.isdir(path)]  # noqa: PTH112 - it never raises
    files = sorted(set(entries) - set(folders), key=lambda path: path.name.casefold())
    return {
        "path": str(folder),
        "above": _named([*reversed(folder.parents), folder]),
        "starts": _named([path for path in starts if path.is_dir()]),
        "folders": _named(folders[:_MOST_LISTED]),
        "files": _named(files[:_MOST_LISTED]),
    }


def _named(paths: list[Path]) -> list[tuple[str, str]]:
    """A name in no known encoding cannot be sent, or be asked for again."""
    return [(path.name or str(path), str(path)) for path in paths if str(path).isprintable()]


def _files(folder: Path) -> Iterator[Path]:
    """Yield the files in and below a folder, for as long as a person would wait."""
    end = time.monotonic() + _SURVEY_S
    for root, folders, files in os.walk(folder):
        inside = (Path(root, name) for name in sorted(folders) if not name.startswith("."))
        folders[:] = [path.name for path in inside if not is_inner_file(path)]
        paths = (Path(root, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if not is_inner_file(path))
        if time.monotonic() > end:
            return


def videos_in(folder: Path) -> list[Path]:
    return [path for path in _files(folder) if path.suffix.lower() in MEDIA_SUFFIXES]


def survey(folder: Path) -> dict[str, Any]:
    """Count what a folder holds, from which the page guesses the kind of study."""
    files = list(_files(folder))
    names = [path.name for path in files]
    for path in (path for path in files if path.suffix.lower() == ".zip"):
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            names += map(file_name, archive.infolist())
    media = [name for name in names if Path(name).suffix.lower() in MEDIA_SUFFIXES]
    return {
        "path": str(folder),
        "name": folder.name,
        "out": str(folder.parent / f"{folder.name}-results"),
        "videos": sum(path.suffix.lower() in MEDIA_SUFFIXES for path in files),
        "lookit_videos": sum(VideoName.parse(name) is not None for name in media),
        "json_files": sum(path.suffix.lower() == ".json" and not is_record(path) for path in files),
        "results": sum(path.name.endswith(".run.json") for path in files),
    }

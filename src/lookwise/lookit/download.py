"""The files of a download, in folders and zips. Nothing is unpacked to disk."""

import hashlib
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from lookwise.codes.names import readable
from lookwise.errors import InputError
from lookwise.formats.lookit_names import VideoName
from lookwise.media.index import VIDEO_SUFFIXES
from lookwise.results.archives import ZIP_DAMAGE, open_zip
from lookwise.results.zipped import file_name, size_of

_DATA_SUFFIXES = (".json", ".csv")
_PASSED_OVER = "passed over: no video and no responses"
MOST_MEMBERS = 200_000
MOST_ZIP_BYTES = 10**12
MOST_VIDEO_BYTES = 16 * 2**30
MOST_DATA_BYTES = 2 * 2**30
_GREATEST_SWELLING = 200  # Lookit's text shrinks up to 50-fold in a zip, and video not at all
_ANY_SWELLING_BYTES = 2**20
_ANY_ZIP_SWELLING_BYTES = 100 * 2**20
_TRUSTED = "Unpack it yourself if you trust it"
_AGAIN = "Download it from Lookit again"


@dataclass(frozen=True)
class Member:
    """A file on disk, or inside a zip, where its path is the zip's and then its own name."""

    path: Path
    size: int
    packed: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def downloaded_at(self) -> float:
        return (self.path.parent if self.packed else self.path).stat().st_mtime

    @property
    def preference(self) -> tuple[bool, int]:
        """Sorts copies of a video. The browser's .webm is the original, and the longer is whole."""
        return self.suffix == ".webm", self.size

    @contextmanager
    def opened(self) -> Iterator[io.BufferedIOBase]:
        """Open it, or raise an `InputError` if its zip is damaged or would swell beyond reason."""
        if self.packed is None:
            with self.path.open("rb") as file:
                yield file
            return
        archive, entry = self.packed
        allowed = max(_ANY_SWELLING_BYTES, _GREATEST_SWELLING * entry.compress_size)
        most = MOST_DATA_BYTES if self.suffix in _DATA_SUFFIXES else MOST_VIDEO_BYTES
        if entry.file_size > min(allowed, most):
            cause = f"it would unpack to {entry.file_size / 2**20:,.0f} MB, unlike Lookit's files"
            raise InputError(self.path, cause, _TRUSTED)
        try:
            with archive.open(entry) as packed:
                yield cast(io.BufferedIOBase, packed)  # zipfile stops at the size that is stated
        except ZIP_DAMAGE as error:
            raise InputError(self.path, f"it cannot be unpacked ({error})", _AGAIN) from error

    def sha256(self) -> str:
        with self.opened() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class Download:
    data: list[Member] = field(default_factory=list)
    """JSON and CSV files, of which some hold responses."""
    videos: dict[VideoName, Member] = field(default_factory=dict)
    ignored: list[tuple[str, str]] = field(default_factory=list)
    """The names of files that will not be used, and why."""
    _others: list[Member] = field(default_factory=list)

    def add(self, member: Member) -> None:
        if member.name.startswith("."):
            return
        if member.suffix in _DATA_SUFFIXES:
            self.data.append(member)
        elif member.suffix in VIDEO_SUFFIXES:
            self._add_video(member)
        else:
            self._others.append(member)

    def pass_over(self, unused: Sequence[Member], but: str) -> None:
        """List the files that gave nothing, but for the one named. A zip has many such."""
        names = [readable(one.name) for one in (*self._others, *unused) if one.packed is None]
        self.ignored += [(name, _PASSED_OVER) for name in names if name != but]

    def _add_video(self, member: Member) -> None:
        name = VideoName.parse(member.name)
        if name is None:
            self.ignored.append((readable(member.name), "not named as Lookit names videos"))
        elif name not in self.videos:
            self.videos[name] = member
        else:
            copies = (self.videos[name], member)
            self.videos[name], other = sorted(copies, key=lambda m: m.preference, reverse=True)
            if other.size != self.videos[name].size:
                self.ignored.append((other.name, "another copy of it is used"))


def open_download(paths: Sequence[Path], out: Path, stack: ExitStack) -> Download:
    """List the files named, and all in the folders and zips named. `stack` closes the zips."""
    download = Download()
    for path in paths:
        if not path.exists():
            raise InputError(path, "no such file or folder", "Check the path")
        if path.is_file() and path.suffix.lower() not in {".zip", *_DATA_SUFFIXES, *VIDEO_SUFFIXES}:
            cause = "it is no part of a Lookit download"
            raise InputError(path, cause, "Give the zip, JSON and CSV files as Lookit made them")
        for file in _files(path, out.resolve()) if path.is_dir() else [path]:
            is_zip, size = file.suffix.lower() == ".zip", size_of(file) or 0
            for member in _zipped(file, stack) if is_zip else [Member(file, size)]:
                download.add(member)
    download.data = _without_copies(download.data)
    return download


def _without_copies(data: Sequence[Member]) -> list[Member]:
    """Leave out a Psych-DS dataset's CSVs, where it has the JSON that they were made from.

    Lookit does not escape quotes in that overview, so a parent's comment can break it.
    """

    def dataset(member: Member) -> Path:
        return member.path.parent if member.packed else member.path.parent.parent

    whole = {
        dataset(member)
        for member in data
        if re.fullmatch(r"all_responses\w*\.json", member.name)
        and (member.packed or member.path.parent.name == "raw")
    }
    return [one for one in data if not (one.name.endswith("_data.csv") and dataset(one) in whole)]


def _files(folder: Path, out: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.resolve() == out:
            continue
        if not path.is_dir():
            yield path
        elif not folder.resolve().is_relative_to(path.resolve()):  # a link can point upward
            yield from _files(path, out)


def _zipped(path: Path, stack: ExitStack) -> list[Member]:
    allowed = max(_ANY_ZIP_SWELLING_BYTES, _GREATEST_SWELLING * path.stat().st_size)
    try:
        archive = open_zip(path, min(allowed, MOST_ZIP_BYTES), MOST_MEMBERS, _TRUSTED)
        stack.enter_context(archive)
    except ZIP_DAMAGE as error:
        raise InputError(path, "not a whole zip file", _AGAIN) from error
    return [
        Member(path / file_name(entry), entry.file_size, (archive, entry))
        for entry in archive.infolist()
        if file_name(entry).strip(".")
    ]

"""Finding the inputs of a command, and naming the result of each."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lookwise.codes.names import readable
from lookwise.errors import InputError, UsageError
from lookwise.results.records import Record, Settings, Source
from lookwise.results.result import Options, Result, is_record
from lookwise.results.studies import REPORT, entries_of

Inputs = str | Path | Iterable[str | Path]
"""One file or folder, or several."""
_MOST_NAMED = 6


@dataclass(frozen=True)
class Recording:
    """One input, and the place of its result."""

    path: Path
    name: str
    """The stem of its result files, after any subfolders: `visit1/child03`."""
    out: Path
    hashes: tuple[str, ...] = ()
    """The SHA-256 of its content, once that is known. A joined recording has one for each file."""
    notes: tuple[str, ...] = ()
    """What the user should know of how it got its name."""

    @property
    def result(self) -> Result:
        return Result(self.out, self.name)

    def file(self, ending: str) -> Path:
        """Give the path of one of its result's files, such as `file("looks.csv")`."""
        return self.result.file(ending)

    def remembered(self) -> Settings | None:
        """Give the settings of its last run, if it has had one."""
        settings = self.result.remembered()
        owner = settings.input.hashes if settings else ()
        if owner and self.hashes and set(owner).isdisjoint(self.hashes):
            cause = f"another run has just written another input's result as {self.name}"
            raise InputError(self.path, cause, "Run this again")
        return settings

    def earlier_options(self, kind: type[Options]) -> Options:
        """Give the options of its last run, or else the defaults."""
        settings = self.remembered()
        return kind() if settings is None else self.result.options(kind, settings)

    def settings(
        self,
        command: str,
        source: Source,
        options: Record | dict[str, Any],
        visit: Sequence[str] = (),
    ) -> Settings:
        """Give the settings to store with its result."""
        return Settings(
            command=command,
            name=self.name,
            input=source.but(path=self.result.stored_path(self.path)),
            options=options if isinstance(options, dict) else options.model_dump(mode="json"),
            visit=list(visit),
        )


def as_paths(inputs: Inputs) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | Path) else [Path(item) for item in inputs]


def find_recordings(
    inputs: Inputs,
    out: str | Path,
    suffixes: Collection[str],
    is_one_recording: Callable[[Path], bool] = lambda folder: False,
    is_input: Callable[[Path], bool] = lambda file: True,
) -> list[Recording]:
    """List the files named, and those with one of `suffixes` in the folders named.

    Names mirror the subfolders of each folder named. Inputs that would share a name are told apart
    by their ending, or else by the folders above them. A folder for which `is_one_recording` holds
    is not opened, and what a folder holds is left out unless `is_input` holds.
    """
    # By full path: the path as given, and its name's depth.
    found: dict[Path, tuple[Path, int]] = {}
    for path in as_paths(inputs):
        full = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name
        if not path.is_dir() or is_one_recording(path):
            found.setdefault(full, (path, 1))
            continue
        inside = filter(is_input, _walk(path, suffixes, is_one_recording))
        members = [member.relative_to(path) for member in inside]
        if not members:
            kinds = ", ".join(sorted(suffixes))
            raise UsageError(f"{path}: the folder holds no input. Name one with {kinds} files.")
        found |= {full / member: (path / member, len(member.parts)) for member in members}
    depths = {full: depth for full, (_, depth) in found.items()}
    for _ in range(max((len(full.parts) for full in found), default=0)):
        tails = {full: Path(*full.parts[1:][-depth:]) for full, depth in depths.items()}
        elsewhere = _clashes(tails, lambda full: full.parent)
        if not elsewhere:
            break
        depths |= {full: depths[full] + 1 for full in elsewhere}
    keep_ending = _clashes(tails, lambda full: full) if found else set()
    return [
        Recording(path, readable(name.as_posix()), Path(out))
        for full, (path, _) in found.items()
        for name in [tails[full] if full in keep_ending else _stem(full, tails)]
    ]


def passed_over(inputs: Inputs, is_used: Callable[[Path], bool]) -> list[str]:
    """Give a warning that counts the unused files in the folders named, if there are any."""
    folders = filter(Path.is_dir, as_paths(inputs))
    files = (file for folder in folders for file in _walk(folder, None, lambda folder: False))
    names = [readable(file.name) for file in files if not (is_used(file) or _is_ours(file))]
    if not names:
        return []
    count = f"{len(names)} files were" if len(names) > 1 else "1 file was"
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return [f"{count} passed over: {', '.join(names[:_MOST_NAMED])}{more}."]


def _is_ours(file: Path) -> bool:
    stem, *ending = file.name.rsplit(".", 2)
    return file.name == REPORT or (len(ending) == 2 and Result(file.parent, stem).exists())


def _stem(full: Path, tails: Mapping[Path, Path]) -> Path:
    return tails[full] if full.is_dir() else tails[full].with_suffix("")


def _clashes(tails: Mapping[Path, Path], origin: Callable[[Path], Path]) -> set[Path]:
    """Give the inputs that share a stem with one of another origin, whatever the letter case."""
    groups = defaultdict(list)
    for full in tails:
        groups[_stem(full, tails).as_posix().casefold()].append(full)
    return {full for group in groups.values() if len(set(map(origin, group))) > 1 for full in group}


def _walk(
    folder: Path, suffixes: Collection[str] | None, is_one_recording: Callable[[Path], bool]
) -> Iterator[Path]:
    for path in entries_of(folder):
        if is_record(path):
            continue
        if not path.is_dir():
            if suffixes is None or path.suffix.lower() in suffixes:
                yield path
        elif is_one_recording(path):
            yield path
        elif not folder.resolve().is_relative_to(path.resolve()):  # a link can point upward
            yield from _walk(path, suffixes, is_one_recording)

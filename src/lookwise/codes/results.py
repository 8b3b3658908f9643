"""Recordings, and the files that hold their results."""

import filecmp
import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lookwise import __version__
from lookwise.codes.files import write_json
from lookwise.errors import InputError, UsageError

FORMAT_VERSION = 1
OVERLAY = "overlay"
OBSERVATIONS = "observations"
HUMAN = "human"
"""The folder of human work, which no command overwrites or deletes."""

Inputs = str | Path | Iterable[str | Path]
"""One file or folder, or several."""


@dataclass(frozen=True)
class Recording:
    """One input, and the place of its results."""

    path: Path
    name: str
    """The stem of its result files, after any subfolders: `visit1/child03`."""
    out: Path

    def file(self, ending: str) -> Path:
        """Give the path of one result, such as `file("looks.csv")`."""
        return self.out / f"{self.name}.{ending}"

    def check_place(self) -> None:
        """Refuse to replace the results of another input that has the same name."""
        try:
            earlier = Path(json.loads(self.file("run.json").read_bytes())["input"]["path"])
        except (FileNotFoundError, ValueError, KeyError):
            return
        if earlier.exists() and not (
            earlier.samefile(self.path) or filecmp.cmp(earlier, self.path, shallow=False)
        ):
            cause = f"{self.file('run.json')} belongs to another input, {earlier}"
            raise InputError(self.path, cause, "Use another output folder, or give both at once")

    def begin_writing(self) -> None:
        """Remove an earlier run's `run.json` and overlay, which would not match the new tables."""
        self.check_place()
        for ending in ("run.json", f"{OVERLAY}.mp4", f"{OVERLAY}.jpg"):
            self.file(ending).unlink(missing_ok=True)

    def write_run(
        self,
        command: str,
        *,
        identity: Mapping[str, Any],
        models: Mapping[str, str],
        settings: Mapping[str, Any],
        warnings: Sequence[str],
        **facts: Any,
    ) -> None:
        """Write `run.json`. It goes last, so its presence says that the tables are whole."""
        run = {
            "format_version": FORMAT_VERSION,
            "lookwise_version": __version__,
            "command": command,
            "input": {"path": str(self.path.resolve()), **identity},
            "models": dict(models),
            "settings": dict(settings),
            **facts,
            "warnings": list(warnings),
        }
        write_json(run, self.file("run.json"))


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
    found: dict[
        Path, tuple[Path, int]
    ] = {}  # by full path: the path as given, and its name's depth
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
        Recording(
            path, (tails[full] if full in keep_ending else _stem(full, tails)).as_posix(), Path(out)
        )
        for full, (path, _) in found.items()
    ]


def _stem(full: Path, tails: Mapping[Path, Path]) -> Path:
    return tails[full] if full.is_dir() else tails[full].with_suffix("")


def _clashes(tails: Mapping[Path, Path], origin: Callable[[Path], Path]) -> set[Path]:
    """Give the inputs that share a stem with one of another origin, whatever the letter case."""
    groups = defaultdict(list)
    for full in tails:
        groups[_stem(full, tails).as_posix().casefold()].append(full)
    return {full for group in groups.values() if len(set(map(origin, group))) > 1 for full in group}


def _walk(
    folder: Path, suffixes: Collection[str], is_one_recording: Callable[[Path], bool]
) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _is_hidden_or_ours(path):
            continue
        if not path.is_dir():
            if path.suffix.lower() in suffixes:
                yield path
        elif is_one_recording(path):
            yield path
        elif not folder.resolve().is_relative_to(path.resolve()):  # a link can point upward
            yield from _walk(path, suffixes, is_one_recording)


def _is_hidden_or_ours(path: Path) -> bool:
    return (
        path.name.startswith(".")
        or path.name.endswith((f".{OBSERVATIONS}", f".{HUMAN}", ".run.json"))
        or path.stem.endswith(f".{OVERLAY}")
    )

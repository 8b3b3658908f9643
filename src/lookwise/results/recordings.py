"""Recordings, and the files that hold their results."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lookwise.errors import InputError, UsageError
from lookwise.results.files import has_content_of, lock_on, save_json, save_table, scratch_of
from lookwise.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
OVERLAY = "overlay"
SKELETON = f"skeleton.{OVERLAY}"
OBSERVATIONS = "observations"
HUMAN = "human"
"""The folder of human work, which no command overwrites or deletes."""

Inputs = str | Path | Iterable[str | Path]
"""One file or folder, or several."""
Tables = Mapping[str, "pd.DataFrame"]
"""By the ending of each one's file."""

_RUN = "run.json"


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

    def lock(self, meanwhile: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
        """Keep other runs from this recording's results, after waiting for any that is at work."""
        return lock_on(self.file(_RUN), meanwhile)

    def earlier_run(self) -> dict[str, Any]:
        """Give the `run.json` that a run would replace, or nothing if none can be read."""
        try:
            return dict(json.loads(self.file(_RUN).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def check_place(self) -> None:
        """Refuse to replace the results of another input that has the same name."""
        try:
            earlier = Path(self.earlier_run()["input"]["path"])
        except (KeyError, TypeError):
            return
        if earlier.exists() and not (
            earlier.samefile(self.path) or has_content_of(earlier, self.path)
        ):
            cause = f"{self.file(_RUN)} belongs to another input, {earlier}"
            raise InputError(self.path, cause, "Use another output folder, or give both at once")

    def write_run(
        self,
        command: str,
        tables: Tables,
        *,
        identity: Mapping[str, Any],
        models: Mapping[str, str],
        settings: Mapping[str, Any],
        warnings: Sequence[str],
        amending: bool = False,
        **facts: Any,
    ) -> None:
        """Write the tables and `run.json`. See `publish`."""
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
        self.publish(tables, run, amending=amending)

    def publish(self, tables: Tables, run: Mapping[str, Any], *, amending: bool) -> None:
        """Replace a result, unless it is the same. A failure to write leaves the earlier one.

        `run.json` goes first and comes back last, so its presence says that the tables belong
        together. When `amending` it stays, since an interrupted update needs it to be repeated.
        """
        staged = {self.file(ending): scratch_of(self.file(ending)) for ending in (*tables, _RUN)}
        *table_files, run_file = staged
        with self.lock():
            try:
                for table, file in zip(tables.values(), table_files, strict=True):
                    save_table(table, staged[file])
                save_json(run, staged[run_file])
            except BaseException:
                for scratch in staged.values():
                    scratch.unlink(missing_ok=True)
                raise
            same = [file for file in staged if has_content_of(file, staged[file])]
            if tables and len(same) < len(staged):
                self._remove_drawings()
            if set(table_files) - set(same) and not amending:
                run_file.unlink(missing_ok=True)
            for file, scratch in staged.items():
                if file in same and file.exists():
                    scratch.unlink()
                else:
                    scratch.replace(file)

    def drawing(self, name: str) -> Path | None:
        """Give the `OVERLAY` or `SKELETON` of the present tables, if one has been drawn."""
        return next(filter(Path.is_file, self._drawings(name)), None)

    def _drawings(self, name: str) -> list[Path]:
        return [self.file(f"{name}.{kind}") for kind in ("mp4", "jpg")]

    def _remove_drawings(self) -> None:
        for file in (*self._drawings(OVERLAY), *self._drawings(SKELETON)):
            file.unlink(missing_ok=True)
            scratch_of(file).unlink(missing_ok=True)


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

"""Recordings, and the files that hold their results."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lookwise import __version__
from lookwise.codes.files import write_json
from lookwise.errors import UsageError

FORMAT_VERSION = 1
OVERLAY = "overlay"
OBSERVATIONS = "observations"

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

    def begin_writing(self) -> None:
        """Remove an earlier run's `run.json` and overlay, which would not match the new tables."""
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
) -> list[Recording]:
    """List the files named, and those with one of `suffixes` in the folders named.

    Names mirror the subfolders below the inputs' common folder. Files that differ only by their
    ending keep it in their name. A folder for which `is_one_recording` holds is not opened.
    """
    found: dict[Path, Path] = {}
    roots = []
    for path in as_paths(inputs):
        opened = path.is_dir() and not is_one_recording(path)
        members = list(_walk(path, suffixes, is_one_recording)) if opened else [path]
        if not members:
            kinds = ", ".join(sorted(suffixes))
            raise UsageError(f"{path}: the folder holds no input. Name one with {kinds} files.")
        root = (path if opened or path.name in ("", "..") else path.parent).resolve()
        if not opened and path.name in ("", ".."):
            found[root], root = path, root.parent
        else:
            found |= {root / m.relative_to(path if opened else path.parent): m for m in members}
        roots.append(root.parts)
    shared = next(
        (depth for depth, parts in enumerate(zip(*roots, strict=False)) if len(set(parts)) > 1),
        min(map(len, roots), default=0),
    )
    whole = {place: Path(*place.parts[max(shared, 1) :]) for place in found}
    stems = {p: name if p.is_dir() else name.with_suffix("") for p, name in whole.items()}
    uses = Counter(stem.as_posix().casefold() for stem in stems.values())
    names = {p: s if uses[s.as_posix().casefold()] == 1 else whole[p] for p, s in stems.items()}
    return [Recording(found[place], name.as_posix(), Path(out)) for place, name in names.items()]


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
        or path.name.endswith((f".{OBSERVATIONS}", ".run.json"))
        or path.stem.endswith(f".{OVERLAY}")
    )

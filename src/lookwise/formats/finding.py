"""Finding the coding files in folders, and pairing two folders by name."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from lookwise.codes.names import folded
from lookwise.errors import UsageError
from lookwise.formats import plain
from lookwise.formats.recording import stem_of
from lookwise.formats.registry import SUFFIXES, formats_named, recognised
from lookwise.formats.tables import find_header, peek
from lookwise.formats.workbooks import WORKBOOK
from lookwise.results.recordings import Inputs, as_paths, find_recordings, passed_over
from lookwise.results.result import Result

_OURS = (".looks.csv", ".frames.csv")
_NOT_CODES = (".gaze.csv", ".doubts.csv", "readme.txt")


@dataclass(frozen=True)
class CodesFile:
    path: Path
    name: str
    """The recording's stem, after any subfolders."""


def find_codes(
    inputs: Inputs, format: str | None = None, *, prefer_frames: bool = False, trials: bool = False
) -> list[CodesFile]:
    """List the files named, and the coding files in the folders named.

    Of a result folder only one table of each recording is taken: the looks, unless `prefer_frames`.
    With `trials`, tables of trials are taken too.
    """
    paths = as_paths(inputs)
    if not paths:
        raise UsageError("Name at least one coding file or folder.")
    suffixes = {s for kind in formats_named(format) for s in kind.suffixes} if format else SUFFIXES
    found = find_recordings(paths, "", {*suffixes, WORKBOOK} if trials else suffixes)
    named, present = set(paths), {item.path for item in found}
    reads_ours = format in (None, "looks", "frames")
    results = {path.parent for path in present if reads_ours and Result.with_table(path)}
    preferred, other = (
        _OURS[::-1] if format == "frames" or (prefer_frames and not format) else _OURS
    )

    def wanted(path: Path) -> bool:
        if path.name.endswith(_OURS) and not reads_ours:
            return False
        if path.name.endswith(other):
            return path.with_name(stem_of(path) + preferred) not in present
        if path.name.endswith(preferred):
            return True
        if path.parent in results or path.name.lower().endswith(_NOT_CODES):
            return False
        return trials or not path.name.lower().endswith("trials.csv") or _holds_looks(path)

    kept = [item for item in found if item.path in named or wanted(item.path)]
    if not kept:
        raise UsageError(f"{paths[0]}: the folder holds no coding file. Name one that does.")
    stems = [_name(item.name, item.path) for item in kept]
    uses = Counter(stem.casefold() for stem in stems)
    return [
        CodesFile(item.path, stem if uses[stem.casefold()] == 1 else _whole(item.name, item.path))
        for item, stem in zip(kept, stems, strict=True)
    ]


def _holds_looks(path: Path) -> bool:
    """Tell a coding file from a table of trials, whose `target` column names a picture."""
    head = peek(path)
    format = recognised(head)
    if format is not None and format.name == "table":
        return find_header(head, [[name for name in plain.LOOK if name != "target"]]) is not None
    return format is not None


def unread_in(
    inputs: Inputs, files: Iterable[CodesFile], others: Iterable[Path | None] = ()
) -> list[str]:
    """Warn of the files in some folders that are none of `files`, nor among or in `others`."""
    used = {path.resolve() for path in (*(file.path for file in files), *filter(None, others))}

    def is_used(file: Path) -> bool:
        return not used.isdisjoint([file.resolve(), *file.resolve().parents])

    return passed_over(inputs, is_used)


def _name(found_as: str, path: Path) -> str:
    folder = PurePosixPath(found_as).parent
    return str((folder.parent if path.name == "labels.txt" else folder) / stem_of(path))


def _whole(found_as: str, path: Path) -> str:
    return str(PurePosixPath(found_as).parent / path.name)


def match_names(wanted: Iterable[str], offered: Iterable[str]) -> dict[str, str]:
    """Pair equal names, then the stems that are alone on both sides. Letter case is ignored."""
    pairs: dict[str, str] = {}
    wanted, offered = list(wanted), list(offered)
    for key in (str, folded, lambda name: folded(PurePosixPath(name).name)):
        groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for place, names in enumerate((wanted, offered)):
            for name in names:
                groups[key(name)][place].append(name)
        for ours, theirs in groups.values():
            if len(ours) == len(theirs) == 1:
                pairs.setdefault(ours[0], theirs[0])
    return pairs

"""The coding formats, and how each is recognised."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lookwise.errors import InputError, UsageError
from lookwise.formats import icatcher, own, vcode
from lookwise.formats.model import Codes, Coding, ReadOptions, Sides
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.tables import (
    HEAD_CHARACTERS,
    Columns,
    find_header,
    first_header,
    listed,
    read_text,
)

_TEXT = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Format:
    name: str
    ending: str
    """Of the files that are written, and the sure sign of a format that is not a text table."""
    read: Callable[[Path, ReadOptions, RecordingFacts], Coding]
    write: Callable[[Codes, Path], None] | None = None
    recognises: Callable[[str], bool] | None = None
    """Tells from the start of a text file."""
    sides: Sides | None = None
    """Whose left is customary."""
    player_clock: bool = False
    """Whether its times are the container's, as a player shows them."""
    per_frame: bool = False

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (Path(f"_{self.ending}").suffix, *(_TEXT if self.recognises else ()))


def _has(*headers: Columns) -> Callable[[str], bool]:
    return lambda head: any(find_header(head, columns) for columns in headers)


# The first format that recognises a file takes it, so the particular go before the general.
_FORMATS = [
    Format(
        "looks",
        ".looks.csv",
        own.read_looks,
        own.write_looks,
        _has(own.LOOKS_HEADER),
        "participant",
    ),
    Format(
        "frames",
        ".frames.csv",
        own.read_frames,
        own.write_frames,
        _has(own.FRAMES_HEADER),
        "participant",
        per_frame=True,
    ),
    # MORE
    Format(
        "preflook",
        ".txt",
        vcode.read,
        vcode.write_preflook,
        vcode.recognises_preflook,
        "image",
        player_clock=True,
    ),
    Format("vcode", ".txt", vcode.read, vcode.write, vcode.recognises, "image", player_clock=True),
    Format(
        "icatcher",
        ".txt",
        icatcher.read_text_output,
        icatcher.write_text_output,
        icatcher.recognises,
        "image",
        per_frame=True,
    ),
    Format(
        "icatcher-npz", ".npz", icatcher.read_npz, icatcher.write_npz, None, "image", per_frame=True
    ),
]
FORMATS = {format.name: format for format in _FORMATS}
SUFFIXES = frozenset(suffix for format in _FORMATS for suffix in format.suffixes)
_ALIASES = {"npz": "icatcher-npz", "icatcher+": "icatcher", "preflooktimestamp": "preflook"}


def format_named(name: str) -> Format:
    name = _ALIASES.get(name.lower(), name.lower())
    if name not in FORMATS:
        raise UsageError(f"There is no format {name}. The formats are {', '.join(FORMATS)}.")
    return FORMATS[name]


def format_of(path: Path, name: str | None = None) -> Format:
    """Give the format that is named, or else the one that the file's ending or content shows."""
    suffix = path.suffix.lower()
    if name is not None:
        named = format_named(name)
        return FORMATS["icatcher-npz"] if (named.name, suffix) == ("icatcher", ".npz") else named
    for format in _FORMATS:
        if suffix == format.ending and suffix not in _TEXT:
            return format
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(path, "it is a workbook", 'Save its sheet as "CSV UTF-8"')
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(HEAD_CHARACTERS)
    for format in _FORMATS:
        if format.recognises and format.recognises(head):
            return format
    holds = listed(first_header(read_text(path, HEAD_CHARACTERS)))
    remedy = "A plain table needs the columns onset_ms, offset_ms and look. Or name it with --from"
    raise InputError(path, f"not a known coding format. It begins with: {holds}", remedy)

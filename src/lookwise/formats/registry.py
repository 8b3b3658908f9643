"""The coding formats, and how each is recognised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lookwise.errors import InputError, UsageError
from lookwise.formats import (
    boris,
    datavyu,
    elan,
    icatcher,
    openface,
    owlet,
    own,
    peyecoder,
    plain,
    vcode,
)
from lookwise.formats.model import Codes, Coding, ReadOptions, Sides
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.tables import (
    HEAD_CHARACTERS,
    Columns,
    find_header,
    first_header,
    listed,
    peek,
    read_text,
)

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Format:
    name: str
    """A tool's name, and after a hyphen one of its forms."""
    ending: str
    read: Callable[[Path, ReadOptions, RecordingFacts], Coding]
    write: Callable[[Codes, Path], None] | None = None
    recognises: Callable[[str], bool] | None = None
    """Tells from the start of a text file. Other formats are known by their ending."""
    sides: Sides | None = None
    """Whose left is customary."""
    player_clock: bool = False
    """Whether its times are the container's, as a player shows them."""
    per_frame: bool = False
    """Whether its writer needs frames."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        return TEXT_SUFFIXES if self.recognises else (self.ending,)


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
    Format("elan", ".eaf", elan.read, elan.write, player_clock=True),
    Format("datavyu", ".opf", datavyu.read_opf, datavyu.write_opf, player_clock=True),
    Format(
        "datavyu-csv",
        ".csv",
        datavyu.read_text_form,
        datavyu.write_text_form,
        datavyu.recognises_text,
        player_clock=True,
    ),
    Format(
        "datavyu-export",
        ".csv",
        datavyu.read_export,
        recognises=datavyu.recognises_export,
        player_clock=True,
    ),
    Format("boris", ".boris", boris.read_project, player_clock=True),
    Format(
        "boris-export",
        ".csv",
        boris.read_export,
        recognises=_has(boris.AGGREGATED_HEADER, boris.TABULAR_HEADER),
        player_clock=True,
    ),
    Format(
        "peyecoder",
        ".csv",
        peyecoder.read_csv,
        recognises=_has(peyecoder.LONG_HEADER, peyecoder.WIDE_HEADER),
    ),
    Format("peyecoder-vcx", ".vcx", peyecoder.read_vcx, sides="image"),
    Format("owlet", ".csv", owlet.read, recognises=_has(owlet.HEADER)),
    Format("openface", ".csv", openface.read, recognises=_has(openface.HEADER)),
    Format("table", ".csv", plain.read, plain.write, _has(plain.HEADER), player_clock=True),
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
        "icatcher-npz", ".npz", icatcher.read_npz, icatcher.write_npz, sides="image", per_frame=True
    ),
]
FORMATS = {format.name: format for format in _FORMATS}
SUFFIXES = frozenset(suffix for format in _FORMATS for suffix in format.suffixes)
_ALIASES = {
    "npz": "icatcher-npz",
    "icatcher+": "icatcher",
    "preflooktimestamp": "preflook",
    "opf": "datavyu",
    "eaf": "elan",
    "csv": "table",
}


def formats_named(name: str) -> list[Format]:
    """Give all the forms of a tool's files, the usual one first, or the one form that is named."""
    name = _ALIASES.get(name.lower(), name.lower())
    if name not in FORMATS:
        raise UsageError(f"There is no format {name}. The formats are {', '.join(FORMATS)}.")
    return [format for format in _FORMATS if name in (format.name, format.name.split("-")[0])]


def recognised(head: str, among: Sequence[Format] = _FORMATS) -> Format | None:
    return next((kind for kind in among if kind.recognises and kind.recognises(head)), None)


def format_of(path: Path, name: str | None = None) -> Format:
    """Give the format that a file's ending or content shows, among those that `name` allows."""
    among = formats_named(name) if name else _FORMATS
    for format in among:
        if format.suffixes == (path.suffix.lower(),):
            return format
    if found := recognised(peek(path), among):
        return found
    if name:
        return next(
            (kind for kind in among[::-1] if path.suffix.lower() in kind.suffixes), among[0]
        )
    holds = listed(first_header(read_text(path, HEAD_CHARACTERS)))
    remedy = "A plain table needs the columns onset_ms, offset_ms and look. Or name it with --from"
    raise InputError(path, f"not a known coding format. It holds: {holds}", remedy)


def format_to_write(out: Path, name: str | None) -> Format:
    """Give the format that is named, or else the one that `out`'s ending shows."""
    writable = ", ".join(format.name for format in _FORMATS if format.write)
    ending = out.name.lower()
    if name:
        among = [format for format in formats_named(name) if format.write]
        if not among:
            raise UsageError(f"lookwise reads {name} and does not write it. It writes {writable}.")
        return next((format for format in among if ending.endswith(format.ending)), among[0])
    for format in _FORMATS:
        plain_ending = format.ending not in TEXT_SUFFIXES or format.name == "table"
        endings = (f".{format.name}{format.ending}", *[format.ending] * plain_ending)
        if format.write and ending.endswith(endings):
            return format
    raise UsageError(f"{out}: the name does not show a format. Give --to, one of {writable}.")

"""Datavyu: `.opf` projects, their text form, and table exports."""

import re
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.errors import InputError
from lookwise.formats.model import Codes, Coding, ReadOptions
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.spans import in_whole_ms, moved
from lookwise.formats.tables import (
    HEAD_CHARACTERS,
    Table,
    clock_ms,
    column_key,
    find_header,
    headers_in,
    listed,
    read_table,
    read_text,
)
from lookwise.formats.tracks import (
    TRIALS,
    Track,
    coding_from_tracks,
    one_observation,
    stated_sides,
)
from lookwise.results.archives import ZIP_DAMAGE, open_zip

MOST_OPF_BYTES = 100_000_000
"""When unpacked."""

_LINE = re.compile(r"(?:\\.|[^\\\n])+", re.DOTALL)  # a backslash can escape a line break
_VALUE = re.compile(r"(?:^|,)((?:\\.|[^\\,])*)", re.DOTALL)
_COLUMN = re.compile(r"(.+?) ?\(([A-Z_]+)(?:,.*?)?\)(?:-(.*))?", re.DOTALL)
_CELL = re.compile(r"(\d{1,9}:\d\d:\d\d:\d{3}),(\d{1,9}:\d\d:\d\d:\d{3}),?(.*)", re.DOTALL)
_VOCABULARY = re.compile(r"\d+:\D")
_SCRIPT_HEADER = [["ordinal"], ["onset"], ["offset"]]
_ABOUT = "lookwise"
"""The column in which lookwise says whose left it means."""
_OUR_CODES = ["look", "reason", "person"]
_PROJECT = "!project\ndbFile: null\nname: lookwise\nversion: 5\nviewerSettings: []\n"


@dataclass
class _Column:
    name: str
    codes: list[str]
    cells: list[tuple[float, float, list[str]]] = field(default_factory=list)


def recognises_text(head: str) -> bool:
    return bool(re.match(r"#[234]\s*\n", head))


def recognises_export(head: str) -> bool:
    if find_header(head, _SCRIPT_HEADER):
        return True
    return bool(_groups(head)) and not find_header(head, [["onset", "onset_ms", "onset_s"]])


def read_opf(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    try:
        with open_zip(path, MOST_OPF_BYTES) as archive:
            # Datavyu writes in the system's encoding. Only transcripts go beyond ASCII.
            text = archive.read("db").decode("utf-8-sig", errors="replace")
            players = b"\n".join(archive.read(n) for n in archive.namelist() if n.isdigit())
    except (*ZIP_DAMAGE, KeyError) as error:
        raise InputError(path, "not a Datavyu project", "Save it again from Datavyu") from error
    coding = _coding(path, _parse(path, text.replace("\r\n", "\n")), options)
    # A video that was dragged along Datavyu's timeline begins that far into it.
    starts = {int(ms) for ms in re.findall(rb"(?m)^offset=(-?\d{1,9})\s*$", players)} or {0}
    if len(starts) > 1:
        warning = "Its videos begin at different times, so its times are those of its timeline."
        return replace(coding, warnings=(warning,))
    start = starts.pop()
    return replace(coding, looks=moved(coding.looks, -start), trials=moved(coding.trials, -start))


def read_text_form(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    return _coding(path, _parse(path, read_text(path)), options)


def _parse(path: Path, text: str) -> list[_Column]:
    columns: list[_Column] = []
    for line in _LINE.findall(text):
        if (cell := _CELL.fullmatch(line)) and columns:
            matrix = columns[-1].codes != [""]
            values = _VALUE.findall(cell[3].strip()[1:-1]) if matrix else [cell[3]]
            columns[-1].cells.append(
                (clock_ms(cell[1]), clock_ms(cell[2]), [_unescape(value) for value in values])
            )
        elif line.startswith("#") or not line.strip() or _VOCABULARY.match(line):
            continue
        elif not line[0].isdigit() and (header := _COLUMN.fullmatch(line)):
            listing = (header[3] or "") if header[2] == "MATRIX" else ""
            codes = [_unescape(code.rpartition("|")[0]) for code in _VALUE.findall(listing)]
            columns.append(_Column(_unescape(header[1]), codes))
        else:
            cause = f"a line is neither a column nor a cell: {listed([line])}"
            raise InputError(path, cause, "Save it again from Datavyu")
    return columns


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL).strip()


def read_export(path: Path, options: ReadOptions, recording: RecordingFacts) -> Coding:
    """Read an export by frame, by cell, or by a script that writes a row for each cell."""
    groups = _groups(read_text(path, HEAD_CHARACTERS))
    header = [[f"{groups[0]}_onset"], [f"{groups[0]}_offset"]] if groups else _SCRIPT_HEADER
    table = one_observation(read_table(path, header), options, "file", "filename")
    if not groups:
        names = table.text("column", default="look")
        codes = [key for key in table.titles if key not in ("file", "filename", "column")]
        parts = [(name, table.where(names == name)) for name in names.unique()]
        return _coding(path, [_exported(part, name, "", codes) for name, part in parts], options)
    columns = []
    for group in groups:
        longer = tuple(f"{other}_" for other in groups if other.startswith(f"{group}_"))
        keys = [k for k in table.titles if k.startswith(f"{group}_") and not k.startswith(longer)]
        name = table.titles[f"{group}_onset"][: -len(".onset")]
        columns.append(_exported(table, name, f"{group}_", keys))
    return _coding(path, columns, options)


def _groups(head: str) -> list[str]:
    for _, _, titles in headers_in(head):
        keys = [column_key(title) for title in titles]
        stems = [key.removesuffix("_onset") for key in keys if key.endswith("_onset")]
        if groups := [stem for stem in stems if f"{stem}_offset" in keys]:
            return groups
    return []


def _exported(table: Table, name: str, prefix: str, keys: list[str]) -> _Column:
    onset, offset = f"{prefix}onset", f"{prefix}offset"
    # An export by frame repeats each cell in every frame that it covers.
    table = table.where((table.cells[onset] != "") & ~table.cells[keys].duplicated())
    codes = [key for key in keys if key not in (onset, offset, f"{prefix}ordinal")]
    values = table.cells[codes].to_numpy(object).tolist()
    cells = list(zip(table.times(onset), table.times(offset), values, strict=True))
    return _Column(name, [code.removeprefix(prefix) for code in codes] or [""], cells)


def _half_open(onsets: Floats, offsets: Floats) -> Floats:
    """Offsets are inclusive. A cell whose offset was never set, or a column of points, has none."""
    unset = (offsets < onsets) | ((offsets == 0) & (np.append(onsets[1:], 1) > 1))
    points = len(onsets) > 1 and (offsets <= onsets).all() and (np.diff(onsets) > 1).any()
    return np.where(unset | points, np.nan, offsets + 1)


def _coding(path: Path, columns: list[_Column], options: ReadOptions) -> Coding:
    tracks = []
    for column in columns:
        onsets, offsets = np.array([cell[:2] for cell in column.cells]).reshape(-1, 2).T
        times = pd.DataFrame({"onset_ms": onsets, "offset_ms": _half_open(onsets, offsets)})
        for place, code in enumerate(column.codes):
            values = [cell[place] if place < len(cell) else "" for _, _, cell in column.cells]
            # An empty code can be saved as its placeholder, "<name>".
            cells = times.assign(code=[value * (value != f"<{code}>") for value in values])
            tracks.append(Track(f"{column.name}.{code}".removesuffix("."), column.name, cells))
        if column.codes == _OUR_CODES:
            *tracks, look, reason, person = tracks
            cells = look.cells.assign(reason=reason.cells["code"])
            tracks.append(replace(look, cells=cells, person=next(iter(person.codes), column.name)))
    said = [code for track in tracks if track.name == f"{_ABOUT}.sides" for code in track.codes]
    return coding_from_tracks(path, tracks, options, stated_sides(path, said))


def _text(codes: Codes) -> str:
    looks = in_whole_ms(codes.looks).rename(columns={"target": "look"})
    about = pd.DataFrame({"onset_ms": [0], "offset_ms": looks["offset_ms"].max()})
    columns = {_ABOUT: (about.assign(sides=codes.file_sides), ["sides"])}
    if len(codes.trials):
        trials = in_whole_ms(codes.trials).rename(columns={"trial": "name"})
        further = [name for name in trials if name not in ("name", "onset_ms", "offset_ms")]
        columns[TRIALS] = (trials, ["name", *map(str, further)])
    for person, own in looks.groupby("person", sort=False):
        name = re.sub(r"\W", "_", str(person), flags=re.ASCII)
        while not name[:1].isalpha() or name.lower() in (TRIALS, *map(str.lower, columns)):
            name = f"person_{name}"  # Datavyu takes a line that starts with a digit for a cell
        columns[name] = (own, _OUR_CODES)
    lines = ["#4"]
    for name, (cells, names) in columns.items():
        lines.append(f"{name} (MATRIX,true,)-{','.join(f'{code}|NOMINAL' for code in names)}")
        for onset, offset, *values in cells[["onset_ms", "offset_ms", *names]].to_numpy(object):
            texts = ("" if pd.isna(value) else str(value) for value in values)
            escaped = ",".join(re.sub(r"[\\(),|\n\r-]", r"\\\g<0>", text) for text in texts)
            lines.append(f"{_clock(onset)},{_clock(offset - 1)},({escaped})")
    return "\n".join(lines) + "\n"


def _clock(ms: int) -> str:
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}:{ms % 1000:03}"


def write_opf(codes: Codes, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in (("project", _PROJECT), ("db", _text(codes))):
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)


def write_text_form(codes: Codes, path: Path) -> None:
    path.write_text(_text(codes), encoding="utf-8", newline="\n")

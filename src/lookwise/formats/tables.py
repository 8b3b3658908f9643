"""Tables as people save them: any separator and letter case, a title above, empty rows."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.errors import InputError
from lookwise.formats.workbooks import WORKBOOK, read_sheets
from lookwise.results.files import unescape

Columns = Sequence[Sequence[str]]
"""The columns that a table must have, each with the names that it may go by."""

LATEST_MS = 7 * 24 * 3600 * 1000
MOST_FRAMES = 3_000_000
"""Of a coding that numbers its frames: 27 hours at 30 fps. Each gets a row, coded or not."""
MOST_COLUMNS = 20_000
HEAD_CHARACTERS = 200_000
_HEAD_LINES = 200
_SEPARATORS = ",;\t|"
_EMPTY = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}
_SUM = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):(\d{1,9}(?:[.,]\d+)?)")
_DATAVYU_CLOCK = re.compile(r"(\d{1,9}):(\d\d):(\d\d):(\d{3})")
_TIMECODE = re.compile(r"(\d{1,9}):(\d\d):(\d\d)([:;])(\d\d)")


def peek(path: Path) -> str:
    """Give the start of any file as text, to tell its format."""
    if path.suffix.lower() == WORKBOOK:
        return read_text(path, HEAD_CHARACTERS)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(HEAD_CHARACTERS)


@contextmanager
def _opened(path: Path, content: bytes | None) -> Iterator[TextIO]:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(path, "it is a kind of workbook that is not read", "Save it as .xlsx")
    if content is None:
        content = sheet_with(path, [])
    try:
        source = path.open("rb") if content is None else io.BytesIO(content)
        with io.TextIOWrapper(source, encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text", 'Save it as "CSV UTF-8"') from error


def read_text(path: Path, characters: int = -1, content: bytes | None = None) -> str:
    with _opened(path, content) as file:
        return _checked(path, file.read(characters))


def sheet_with(path: Path, columns: Columns) -> bytes | None:
    """Give, as CSV, the one sheet of a workbook that has these columns. Other files give None."""
    if path.suffix.lower() != WORKBOOK:
        return None
    sheets = read_sheets(path)
    fitting = [name for name in sheets if find_header(sheets[name][:HEAD_CHARACTERS], columns)]
    if columns and len(fitting) > 1:
        cause = f"several of its sheets could be the table: {listed(fitting)}"
        raise InputError(path, cause, "Keep one, or hide the others")
    return next((sheets[name] for name in (*fitting, *sheets)), "").encode()


def _checked(path: Path, text: str) -> str:
    if "\0" in text:  # as a crash leaves in place of what was not yet on disk
        raise InputError(path, "it is damaged, or not UTF-8 text", 'Save it again as "CSV UTF-8"')
    return text


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Give the plain form of a column's name: `Start (s)` is `start_s`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def clock_ms(text: str) -> float:
    """Read `H:MM:SS:mmm`, `H:MM:SS.s` or `M:SS.s`. Anything else gives NaN."""
    if match := _DATAVYU_CLOCK.fullmatch(text):
        hours, minutes, seconds, ms = map(int, match.groups())
        return float(((hours * 60 + minutes) * 60 + seconds) * 1000 + ms)
    if match := _CLOCK.fullmatch(text):
        whole_minutes = int(match[1] or 0) * 60 + int(match[2])
        return (whole_minutes * 60 + float(match[3].replace(",", "."))) * 1000
    return np.nan


def timecode_ms(text: str, fps: float) -> float:
    """Read SMPTE's `HH:MM:SS:FF`, or its drop-frame `HH:MM:SS;FF`. Anything else gives NaN.

    A second of timecode is a whole number of frames, so at 29.97 it is longer than a second.
    """
    match, per_second = _TIMECODE.fullmatch(text), round(fps)
    if match is None or int(match[5]) >= per_second:
        return np.nan
    minutes = int(match[1]) * 60 + int(match[2])
    frames = (minutes * 60 + int(match[3])) * per_second + int(match[5])
    if match[4] == ";":  # 2 numbers in 30 are skipped each minute, but for every tenth
        frames -= per_second // 15 * (minutes - minutes // 10)
        fps = per_second / 1.001
    return frames * 1000 / fps


def listed(items: Iterable[object], most: int = 12, width: int = 40) -> str:
    """List a few items for a message."""
    texts = [" ".join(str(item).split()) for item in items]
    shown = [text if len(text) <= width else f"{text[: width - 3]}..." for text in texts[:most]]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return (", ".join(shown) or "nothing") + more


@dataclass(frozen=True)
class Table:
    """A table of stripped text. Its columns go by `column_key`, its rows by line number."""

    path: Path
    cells: pd.DataFrame
    titles: dict[str, str]
    """Each column's name as it was written."""
    separator: str
    fps: float | None = None
    """The rate at which timecodes count frames."""

    def find(self, *names: str) -> str | None:
        """Give the first of these columns that the table has."""
        return next((name for name in names if name in self.cells), None)

    def need(self, *names: str) -> str:
        if (name := self.find(*names)) is None:
            cause = f"it has no column {names[0]}, only {listed(self.titles.values())}"
            raise InputError(self.path, cause, "Add it")
        return name

    def text(self, *names: str, default: str = "") -> "pd.Series[str]":
        """Give the first of these columns, or `default` in every row."""
        if (name := self.find(*names)) is None:
            return pd.Series(default, index=self.cells.index, dtype=str)
        texts = self.cells[name]
        return texts.map(unescape) if "'" in "".join(np.asarray(texts)) else texts

    def names(self, *names: str) -> "pd.Series[str]":
        """Give a column of identifiers, which a spreadsheet may have turned from 1 into 1.0."""
        return self.text(*names).str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)

    def where(self, keep: "pd.Series[bool]") -> "Table":
        return replace(self, cells=self.cells[keep])

    def numbers(self, name: str, *, empty_ok: bool = False, large: bool = False) -> Floats:
        """Read a column of numbers. `large` ones could have thousands marks."""
        texts = np.array(self._ungrouped(name, large), object)
        empty = np.fromiter(map(_EMPTY.__contains__, texts), bool, len(texts))
        texts[empty] = "nan"
        try:
            values = texts.astype(float)
        except ValueError:
            plain = pd.Series(texts, dtype=str).str.replace(",", ".").str.replace("−", "-")
            values = pd.to_numeric(plain, errors="coerce").to_numpy(float)
        self.refuse(name, ~np.isfinite(values) & ~(empty & empty_ok), "is not a number")
        self.refuse(name, np.abs(values) > 1e15, "is too large")
        return values

    def times(self, name: str, *, seconds: bool = False, empty_ok: bool = False) -> Floats:
        """Read a column of times, as numbers or as on a clock, in ms."""
        texts = self.cells[name]
        if self.has_timecodes(name):
            values = self._timecodes(name, empty_ok)
        elif ":" in "".join(np.asarray(texts)):
            values = np.array([clock_ms(text) for text in texts])
            unread = np.isnan(values) & ~(texts.isin(_EMPTY) & empty_ok)
            self.refuse(name, unread, "is not a time like 00:01:02.500")
        else:
            large = not seconds or self.separator == ","
            values = self.numbers(name, empty_ok=empty_ok, large=large) * (1000 if seconds else 1)
        self.refuse(name, np.abs(values) > LATEST_MS, "is over a week into the recording")
        return values.round(3)

    def has_timecodes(self, name: str) -> bool:
        """Whether a column counts frames after its seconds, as in `00:01:02:15`."""
        texts = np.asarray(self.cells[name])
        return ":" in "".join(texts) and any(map(_TIMECODE.fullmatch, texts))

    def _timecodes(self, name: str, empty_ok: bool) -> Floats:
        texts = self.cells[name]
        if self.fps is None:
            cause = f"{self.titles[name]} has timecodes, whose last part counts frames"
            raise InputError(self.path, cause, "Give their frame rate as --fps")
        values = np.array([timecode_ms(text, self.fps) for text in texts])
        unread = np.isnan(values) & ~(texts.isin(_EMPTY) & empty_ok)
        self.refuse(name, unread, f"is not a timecode at {self.fps:.4g} frames a second")
        return values

    def refuse(self, name: str, wrong: Iterable[bool], cause: str, remedy: str = "") -> None:
        """Raise for the first wrong cell of a column, if there is one."""
        if (rows := np.asarray(wrong)).any():
            texts = self.cells[name][rows]
            text, title = texts.iloc[0], self.titles[name]
            fault = f'"{listed([text])}" in {title} {cause}' if text else f"{title} is empty"
            raise InputError(self.path, f"line {texts.index[0]}: {fault}", remedy or "Correct it")

    def _ungrouped(self, name: str, large: bool) -> "pd.Series[str]":
        """Take out thousands marks. One that could as well be a decimal mark is refused."""
        texts = self.cells[name]
        whole = "".join(np.asarray(texts))
        if re.search(r"\s", whole):
            texts = texts.str.replace(r"(?<=\d)\s(?=\d{3}(?!\d))", "", regex=True)
        for mark, other in (",.", ".,"):
            doubtful = large and (mark == "," or self.separator == ";")
            if mark not in whole or not (doubtful or other in whole):
                continue
            marked = texts.str.contains(mark, regex=False)
            grouped = rf"-?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?:\{other}\d+)?"
            if texts[marked].str.fullmatch(grouped).all():
                if other in whole:
                    return texts.str.replace(mark, "")
                cause = "could have a thousands mark or a decimal mark"
                self.refuse(name, marked, cause, "Save the numbers without thousands marks")
        return texts


def headers_in(head: str) -> Iterator[tuple[int, str, list[str]]]:
    """Yield the number, separator and cells of each early line that could be a header."""
    for number, line in enumerate(head.split("\n", _HEAD_LINES)[:_HEAD_LINES]):
        if line.lstrip(' "')[:1].isdigit():  # a row of data, which is quickly told
            continue
        for separator in [s for s in _SEPARATORS if s in line] or [","]:
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            if any(cell.strip()[:1].isalpha() for cell in cells[:20]):
                yield number, separator, [cell.strip() for cell in cells]


def find_header(head: str, columns: Columns) -> tuple[int, str, list[str]] | None:
    """Give the line number, separator and cells of the first line that names all the columns."""
    for header in headers_in(head):
        keys = set(map(column_key, header[2]))
        if all(keys.intersection(names) for names in columns):
            return header
    return None


def first_header(head: str) -> list[str]:
    """Give the widest of the first lines, to say what a table of no known kind holds."""
    return max((cells for _, _, cells in headers_in(head)), key=len, default=[])


def read_table(
    path: Path,
    columns: Columns,
    *,
    only: Collection[str] | None = None,
    content: bytes | None = None,
    fps: float | None = None,
) -> Table:
    """Read the table whose header has `columns`. `only` limits the columns that are kept.

    `content` stands in for a file that is not on disk.
    """
    content = sheet_with(path, columns) if content is None else content
    head = read_text(path, HEAD_CHARACTERS, content)
    header = find_header(head, columns)
    if header is None:
        wanted = ", ".join(names[0] for names in columns)
        cause = f"it needs the columns {wanted}, and has {listed(first_header(head))}"
        raise InputError(path, cause, "Name the columns so")
    line, separator, titles = header
    if len(titles) > MOST_COLUMNS:
        raise InputError(path, f"it has over {MOST_COLUMNS:,} columns", "Remove those not needed")
    keys = [column_key(title) or f"column_{place + 1}" for place, title in enumerate(titles)]
    for names in columns:
        if twice := [name for name in names if keys.count(name) > 1]:
            raise InputError(path, f"two columns are named {twice[0]}", "Remove one")
    places: dict[str, int] = {}
    for place, key in enumerate(keys):
        while key in places:
            key = f"{key}_{place + 1}"
        places[key] = place
    kept = {key: place for key, place in places.items() if only is None or key in only}
    with _opened(path, content) as file:
        rows = _parse(path, file, line + 1, separator, titles, list(kept.values()))
    if rows and _SUM.fullmatch(next(filter(None, rows[max(rows)]))):
        rows.popitem()
    cells = pd.DataFrame(list(rows.values()), np.array(list(rows), int), list(kept), dtype=str)
    return Table(path, cells, dict(zip(places, titles, strict=True)), separator, fps)


def _parse(
    path: Path, file: TextIO, skip: int, separator: str, titles: list[str], places: list[int]
) -> dict[int, tuple[str, ...]]:
    """Give the cells at `places`, by line number. Empty rows and repeated headers are left out."""
    rows, width, header = {}, len(titles), tuple(titles[place] for place in places)
    unclosed, begins = "Look for a quote that is not closed", skip + 1
    # A quote that is never closed would silently take in all the rest, and this empty line too.
    lines = chain((_checked(path, line) for line in islice(file, skip, None)), ["\n"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            began, begins = begins, skip + reader.line_num + 1
            if not row:
                continue
            if len(row) != width and "".join(row[width:]).strip():
                cause = f"line {begins - 1} has more cells than the header"
                raise InputError(path, cause, f'Put quotes around text with "{separator}"')
            padded = row + [""] * (width - len(row))
            cells = tuple([padded[place].strip() for place in places])
            if any(cells) and cells != header:
                rows[begins - 1] = cells
    except csv.Error as error:
        raise InputError(path, f"line {begins} cannot be read ({error})", unclosed) from error
    if row:
        raise InputError(path, f"line {began} runs on to the end of the file", unclosed)
    return rows

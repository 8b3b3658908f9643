"""Excel's `.xlsx`, as the CSV text that its sheets would be saved as."""

import csv
import datetime
import io
import re
import warnings
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from lookwise.errors import MALFORMED, InputError
from lookwise.results.archives import ZIP_DAMAGE, open_zip

WORKBOOK = ".xlsx"
MOST_WORKBOOK_BYTES = 200_000_000
"""When unpacked."""
_POINTED = re.compile(r"\s*-?\d{1,3}\.\d{3}")


def read_sheets(path: Path) -> dict[str, str]:
    """Give the text of each sheet that is not hidden, by its name."""
    from openpyxl import load_workbook

    try:
        open_zip(path, MOST_WORKBOOK_BYTES).close()
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = load_workbook(file, read_only=True, data_only=True)
            return {one.title: _as_csv(one) for one in book.worksheets if _is_shown(one)}
    except (*ZIP_DAMAGE, *MALFORMED, ParseError) as error:
        raise InputError(path, "not a readable workbook", "Save it again as .xlsx") from error


def _is_shown(sheet: Any) -> bool:
    return bool(sheet.sheet_state == "visible")


def _as_csv(sheet: Any) -> str:
    sheet.reset_dimensions()  # some programs state them wrongly, and rows would be lost
    rows, text = list(sheet.iter_rows()), io.StringIO()
    # Text such as 1.500 may have a thousands mark, which tables with semicolons are checked for.
    texts = (cell.value for row in rows for cell in row if isinstance(cell.value, str))
    separator = ";" if any(map(_POINTED.match, texts)) else ","
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(map(_text, row) for row in rows)
    return text.getvalue()


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # Excel takes a typed 1:30 for hours and minutes, and goes on showing it as typed.
        return f"{clock}:{seconds:06.3f}" if "s" in cell.number_format.lower() else clock
    return "" if value is None else str(value)

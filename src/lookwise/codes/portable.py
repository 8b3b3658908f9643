"""Names and folders that work on Windows too."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lookwise.results.files import lock_on, scratch_of

FORBIDDEN_IN_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]')


@contextmanager
def scratch_folder(parent: Path, purpose: str) -> Iterator[Path]:
    """Yield a hidden folder, to one run at a time, and remove it and what a killed run left.

    On Windows, a file that is moved out of one of `tempfile`'s folders stays closed to colleagues.
    """
    folder = scratch_of(parent / f"{purpose} folder")
    with lock_on(folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

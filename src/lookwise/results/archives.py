"""Zip files, and NumPy's `.npz`, which is one. Limits are checked before anything is unpacked."""

import lzma
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from lookwise.codes.arrays import Array
from lookwise.errors import InputError

ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)
"""What `zipfile` raises for a damaged or encrypted file."""
MOST_MEMBERS = 1000
"""Of a project, a model or other arrays, which have a few dozen at most."""


def open_zip(
    path: Path, most_bytes: int, most_members: int = MOST_MEMBERS, remedy: str = "Check the file"
) -> zipfile.ZipFile:
    """Open a zip, or refuse it for its size. `zipfile` unpacks no more than is stated in it."""
    archive = zipfile.ZipFile(path)
    members = archive.infolist()
    try:
        if len(members) > most_members:
            raise InputError(path, f"it holds over {most_members:,} files", remedy)
        if sum(member.file_size for member in members) > most_bytes:
            raise InputError(path, f"it is over {most_bytes / 1e6:,.0f} MB when unpacked", remedy)
        if not all(0 <= member.header_offset < archive.start_dir for member in members):
            raise zipfile.BadZipFile("a part of it is lost")
    except Exception:
        archive.close()
        raise
    return archive


def read_arrays(path: Path, most_bytes: int) -> dict[str, Array]:
    """Read an `.npz` of real numbers and text. Anything else raises `ValueError`."""
    arrays = {}
    try:
        with open_zip(path, most_bytes) as archive:
            for name in archive.namelist():
                with archive.open(name) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                if array.dtype.kind not in "biufU" or not array.itemsize:
                    raise ValueError(f"{name} holds neither numbers nor text")
                arrays[name.removesuffix(".npy")] = array
    # An array's header is Python's syntax, and can state any size.
    except (*ZIP_DAMAGE, MemoryError, OverflowError, SyntaxError, TokenError, TypeError) as error:
        raise ValueError(str(error)) from error
    return arrays

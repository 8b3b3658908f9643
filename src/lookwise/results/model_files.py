"""A trained model on disk: NumPy's `.npz` of plain arrays, with a JSON text under `about`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.arrays import Array
from lookwise.errors import MALFORMED, InputError
from lookwise.results.archives import read_arrays
from lookwise.results.files import atomic, parse_json
from lookwise.results.records import fault_of, refuse_newer


@dataclass(frozen=True)
class ModelFormat:
    command: str
    """`screen` or `room`."""
    version: int
    most_bytes: int
    """When unpacked."""

    @property
    def name(self) -> str:
        return f"lookwise {self.command} model"

    @property
    def remedy(self) -> str:
        return f"Give a file that `lookwise train {self.command}` wrote"

    def write(self, path: Path, about: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        text = json.dumps({"format": self.name, "format_version": self.version, **about})
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, about=text, **arrays)

    @contextmanager
    def read(self, path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
        """Yield `about` and the arrays. What the block finds malformed becomes an `InputError`."""
        try:
            arrays = read_arrays(path, self.most_bytes)
            about = parse_json(str(arrays.pop("about")).encode())
            if about["format"] != self.name:
                raise ValueError(f"it is a {about['format']}")
            refuse_newer(path, about["format_version"], self.version)
            yield about, arrays
        except MALFORMED as error:
            cause = f"not a {self.command} model ({fault_of(error)})"
            raise InputError(path, cause, self.remedy) from error

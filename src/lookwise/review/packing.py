"""Long columns of numbers, in a form that the page reads without parsing them."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def packed(about: Mapping[str, Any], columns: Mapping[str, ArrayLike]) -> bytes:
    """Give a length, JSON of that length, and each column as little-endian floats."""
    arrays = {
        name: np.asarray(values, "<f8" if name == "time_ms" else "<f4")
        for name, values in sorted(columns.items(), key=lambda item: item[0] != "time_ms")
    }
    layout = [[name, array.itemsize, len(array)] for name, array in arrays.items()]
    head = json.dumps({**about, "columns": layout}, allow_nan=False).encode()
    head += b" " * (-(len(head) + 4) % 8)
    return b"".join(
        [len(head).to_bytes(4, "little"), head, *map(np.ndarray.tobytes, arrays.values())]
    )

"""Names for the kinds of array that the package passes around."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Picture = NDArray[np.uint8]
"""Height × width × RGB, upright."""

_BLOCK = 10_000


class Pixels(Protocol):
    """A picture, or a stand-in that makes only the rows and columns that are asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, window: tuple[slice, slice], /) -> Picture: ...


def blocks_of(count: int) -> Iterator[slice]:
    """Divide rows, so that hours of them take no more working memory than minutes."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def rows_of(values: Array) -> Iterator[Any]:
    """Yield each row as plain numbers, which are quicker than arrays in a loop."""
    return (row for block in blocks_of(len(values)) for row in values[block].tolist())

"""Numbers as the report's sentences give them."""

from collections.abc import Sequence

import pandas as pd


def percent(share: float) -> str:
    return "" if pd.isna(share) else f"{share:.0%}"


def duration(ms: float) -> str:
    for unit, size in (("h", 3_600_000), ("min", 60_000)):
        if ms >= 2 * size:
            return f"{ms / size:.1f} {unit}"
    return f"{ms / 1000:.1f} s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def in_a_row(parts: Sequence[str]) -> str:
    """Join the parts of a list in a sentence.

    >>> in_a_row(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

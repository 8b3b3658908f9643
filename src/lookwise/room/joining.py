"""Times in a recording that is joined from several files, whose files can change between runs.

A time is tied to its footage by a clock: where the files that it touches then began and ended.
"""

import math
from collections.abc import Iterable
from itertools import zip_longest

from lookwise.results.edits import Clock
from lookwise.results.records import Source

Stretch = tuple[float, float]


def clock_of(source: Source) -> Clock:
    """Give the clock of all of a recording's files. That of a single file is empty."""
    ends = [part.start_ms for part in source.parts[1:]]
    pairs = zip_longest(source.parts, ends)
    return {part.sha256: (part.start_ms, end) for part, end in pairs if part.sha256}


def touched(clock: Clock, stretches: Iterable[Stretch]) -> Clock:
    """Give the part of a clock that some stretches of time lie in."""
    return {
        sha256: (start, end)
        for onset, offset in stretches
        for sha256, (start, end) in clock.items()
        if start < offset and onset < (math.inf if end is None else end)
    }


def moved(stretch: Stretch, then: Clock | None, now: Clock) -> list[Stretch]:
    """Give the stretches that show the same footage now. Footage that is gone gives none."""
    if not then or all(sha in now and now[sha][0] == start for sha, (start, _) in then.items()):
        return [stretch]
    pieces = []
    for sha256, (start, end) in then.items():
        if sha256 in now:
            new_start, new_end = now[sha256]
            onset = max(stretch[0], start) - start + new_start
            offset = min(stretch[1], math.inf if end is None else end) - start + new_start
            pieces.append((onset, min(offset, math.inf if new_end is None else new_end)))
    return [(round(onset, 3), round(offset, 3)) for onset, offset in pieces if onset < offset]


def moment(time_ms: float) -> Stretch:
    return time_ms, time_ms + 1

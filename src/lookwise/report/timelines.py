"""Looks as strips of colour, in a size that does not grow with a recording's length."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lookwise.codes.timeline import SCREEN_LOOKS, Timeline

STEPS = 800
"""The width of a strip: about one step for each pixel."""
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#5b3a9e", "#7a5a1e")
"""Okabe and Ito's, which stay apart for colour-blind readers, and two darker ones."""


@dataclass(frozen=True)
class Strip:
    paths: dict[str, str]
    """For each target, an SVG path of horizontal strokes."""
    shares: dict[str, float]
    """Each target's share of the time."""
    length_ms: float
    trials: list[tuple[float, float, str, bool]]
    """Each trial's start and width in percent, its name, and whether it is excluded."""


def strip_of(looks: Timeline, trials: pd.DataFrame | None = None) -> Strip:
    """Lay out one person's looks. Trials that run past their end lengthen the strip."""
    rows = [] if trials is None else trials.to_dict("records")
    length_ms = max([float(looks.edges[-1]), 1.0, *(row["offset_ms"] for row in rows)])
    targets = looks.at((np.arange(STEPS) + 0.5) * length_ms / STEPS)
    runs = Timeline.joined(np.arange(STEPS + 1.0), targets)
    paths: dict[str, str] = {}
    starts, widths = runs.edges.astype(int).tolist(), runs.durations.astype(int).tolist()
    for start, width, target in zip(starts, widths, runs.targets, strict=False):
        paths[target] = paths.get(target, "") + f"M{start} 1h{width}"
    whole = looks.between(0, length_ms)
    present = dict.fromkeys(whole.targets)
    names = dict.fromkeys([*SCREEN_LOOKS, *present])
    shares = {name: whole.total(name) / length_ms for name in names if name in present}
    marks = [
        (
            round(100 * max(row["onset_ms"], 0) / length_ms, 2),
            round(100 * (row["offset_ms"] - max(row["onset_ms"], 0)) / length_ms, 2),
            row["trial"],
            row["exclude"],
        )
        for row in rows
    ]
    return Strip(paths, shares, length_ms, marks)

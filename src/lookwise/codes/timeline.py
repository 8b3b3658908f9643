"""One person's looks as a function of time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Bools, Floats

SIDES = ("left", "right")
SCREEN_LOOKS = (*SIDES, "center", "on", "away", "missing")
OTHER = "other"
"""The look at the screen that is in none of its named areas."""
SIDES_NOTE = "Left and right are the participant's: the side of the screen that they look at."


def _all_missing(count: int) -> Array:
    return np.array(["missing"], object).repeat(count)  # `np.full` makes a new string for each


@dataclass(frozen=True)
class Timeline:
    """`targets[i]` holds from `edges[i]` up to `edges[i + 1]`. All other time is `missing`."""

    edges: Floats
    targets: Array

    @classmethod
    def of(cls, looks: pd.DataFrame) -> "Timeline":
        """Build from one person's looks. Gaps are `missing`, and equal neighbours are joined."""
        if looks.empty:
            return cls(np.zeros(1), np.array([], dtype=object))
        order = np.argsort(looks["onset_ms"].to_numpy(float), kind="stable")
        onsets = looks["onset_ms"].to_numpy(float)[order]
        offsets = looks["offset_ms"].to_numpy(float)[order]
        offsets[:-1] = np.minimum(offsets[:-1], onsets[1:])
        edges = np.column_stack([onsets, offsets]).ravel()
        targets = _all_missing(len(edges) - 1)
        targets[::2] = looks["target"].to_numpy(object)[order]
        return cls.joined(edges, targets)

    @classmethod
    def joined(cls, edges: Floats, targets: Array) -> "Timeline":
        """Build without stretches of no length, and with equal neighbours joined."""
        lasting = np.diff(edges) > 0
        onsets, targets = edges[:-1][lasting], targets[lasting]
        new = np.append(True, targets[1:] != targets[:-1])[: len(targets)]
        return cls(np.append(onsets[new], edges[-1]), targets[new])

    @cached_property
    def durations(self) -> Floats:
        return np.diff(self.edges)

    @cached_property
    def looking(self) -> Bools:
        """Which stretches are looks at something."""
        return np.asarray((self.targets != "away") & (self.targets != "missing"))

    def total(self, target: str) -> float:
        return float(self.durations[self.targets == target].sum())

    def at(self, time_ms: Floats) -> Array:
        """Give the target at each time."""
        place = np.searchsorted(self.edges, time_ms, side="right") - 1
        inside = (place >= 0) & (place < len(self.targets))
        targets = _all_missing(len(time_ms))
        targets[inside] = self.targets[place[inside]]
        return targets

    def between(self, onset_ms: float, offset_ms: float) -> "Timeline":
        """Give exactly this stretch, padded with `missing` where nothing was coded."""
        offset_ms = max(onset_ms, offset_ms)
        first = self.edges.searchsorted(onset_ms, side="right")
        last = self.edges.searchsorted(offset_ms)
        edges = np.concatenate([[onset_ms], self.edges[first:last], [offset_ms]])
        if first > 0 and last < len(self.edges) and onset_ms < offset_ms:  # the usual, quick case
            return Timeline(edges, self.targets[first - 1 : last])
        return self.joined(edges, self.at(edges[:-1]))


def timelines(looks: pd.DataFrame) -> dict[str, Timeline]:
    """Give each person's timeline, in the order of the table."""
    return {str(who): Timeline.of(own) for who, own in looks.groupby("person", sort=False)}


def measured_timelines(looks: pd.DataFrame) -> dict[str, Timeline]:
    """Give `timelines` in which a room's `unknown` is `missing`: neither looking, nor away."""
    return timelines(looks.assign(target=looks["target"].replace("unknown", "missing")))

"""Measures on a room's looks, whoever coded them."""

from datetime import datetime

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Ints
from lookwise.room.figures import spread
from lookwise.room.looks import HUMAN, STILL, joined
from lookwise.room.regions import CAMERA, FIXED_TARGETS, HANDS, MISSING, UNKNOWN, hands_of

MUTUAL_GAZE, SHARED_ATTENTION = "mutual gaze", "shared attention"

_HOUR_MS = 3_600_000
_SHORTEST_TOGETHER_MS = 200


def together_table(looks: pd.DataFrame) -> pd.DataFrame:
    """List when two people look at each other, and when two look at the same thing or person."""
    own_hands = looks["target"] == HANDS
    looks = looks.assign(target=looks["target"].mask(own_hands, looks["person"].map(hands_of)))
    looks = joined(looks[~looks["target"].isin([*FIXED_TARGETS, CAMERA])], ["person", "target"])
    pairs = ["\n".join(sorted(pair)) for pair in zip(looks["person"], looks["target"], strict=True)]
    mutual = _overlaps(looks, pd.factorize(np.array(pairs, object))[0])
    shared = _overlaps(looks, pd.factorize(looks["target"])[0])
    both = [mutual.assign(kind=MUTUAL_GAZE, target=""), shared.assign(kind=SHARED_ATTENTION)]
    table = pd.concat(both).sort_values("onset_ms", kind="stable", ignore_index=True)
    return table[["kind", "person_a", "person_b", "target", "onset_ms", "offset_ms"]]


def attention_table(looks: pd.DataFrame, start: datetime | None = None) -> pd.DataFrame:
    """Sum who looks at what, in all, by day and by hour. Shares are of the time with a target.

    With `start`, hours and days are the clock's. Otherwise they count from the first frame.
    """
    seen = looks[~looks["target"].isin([MISSING, UNKNOWN])].reset_index(drop=True)
    midnight = start.replace(hour=0, minute=0, second=0, microsecond=0) if start else None
    lead_ms = (start - midnight).total_seconds() * 1000 if start and midnight else 0.0
    onsets, offsets = seen[["onset_ms", "offset_ms"]].to_numpy(float).T + lead_ms
    who = seen[["person", "target"]].to_numpy(object)
    begins = np.ones(len(seen), bool)
    begins[1:] = (who[1:] != who[:-1]).any(axis=1) | (onsets[1:] != offsets[:-1])
    first = (onsets // _HOUR_MS).astype(int)
    row, step = spread(np.ceil(offsets / _HOUR_MS).astype(int) - first)
    hour = first[row] + step
    ms = np.minimum(offsets[row], (hour + 1) * _HOUR_MS) - np.maximum(onsets[row], hour * _HOUR_MS)
    pieces = seen.iloc[row][["person", "target"]].assign(
        looking_ms=ms,
        looks=(begins[row] & (step == 0)).astype(int),
        still_ms=ms * (seen["reason"] == STILL).to_numpy(bool)[row],
        human_ms=ms * (seen["source"] == HUMAN).to_numpy(bool)[row],
    )
    tables = []
    for period, hours in (("all", 0 * hour), ("day", hour // 24 * 24), ("hour", hour)):
        table = (
            pieces.assign(start=hours).groupby(["start", "person", "target"]).sum().reset_index()
        )
        table["observed_ms"] = table.groupby(["start", "person"])["looking_ms"].transform("sum")
        names = {n: _period_name(period, n, midnight) for n in table["start"].unique().tolist()}
        tables.append(table.assign(period=period, start=table["start"].map(names)))
    table = pd.concat(tables, ignore_index=True).round(3)
    table["share"] = (table["looking_ms"] / table["observed_ms"]).round(4)
    sums = ["looking_ms", "observed_ms", "share", "looks", "still_ms", "human_ms"]
    return table[["period", "start", "person", "target", *sums]]


def with_clock(table: pd.DataFrame, start: datetime | None) -> pd.DataFrame:
    """Add `onset_clock` and `offset_clock`, if the start is known."""
    if start is None:
        return table
    clocks = {}
    for edge in ("onset", "offset"):
        times = pd.to_timedelta(table[f"{edge}_ms"].astype(float).round(), unit="ms") + start
        clocks[f"{edge}_clock"] = [time.isoformat(" ", "milliseconds") for time in times]
    return table.assign(**clocks)


def _period_name(period: str, hours: int, midnight: datetime | None) -> str:
    if period == "all":
        return ""
    if midnight is None:
        return f"day {hours // 24 + 1}" if period == "day" else f"hour {hours + 1}"
    form = "%Y-%m-%d" if period == "day" else "%Y-%m-%d %H:%M"
    return (midnight + pd.Timedelta(hours=hours)).strftime(form)


def _overlaps(looks: pd.DataFrame, group: Ints) -> pd.DataFrame:
    """Give the common time of every two looks of one group."""
    onsets, offsets = looks[["onset_ms", "offset_ms"]].to_numpy(float).T
    order = np.lexsort((onsets, group))
    shift = group[order] * (offsets.max(initial=0) - onsets.min(initial=0) + 1)
    reach = (onsets[order] + shift).searchsorted(offsets[order] + shift)
    row, step = spread(np.maximum(reach - np.arange(len(order)) - 1, 0))
    earlier, later = order[row], order[row + step + 1]
    people = np.sort(looks["person"].to_numpy(object)[[earlier, later]], axis=0)
    table = pd.DataFrame(
        {
            "person_a": people[0],
            "person_b": people[1],
            "target": looks["target"].to_numpy(object)[later],
            "onset_ms": onsets[later],
            "offset_ms": np.minimum(offsets[earlier], offsets[later]),
        }
    )
    return table[table["offset_ms"] - table["onset_ms"] >= _SHORTEST_TOGETHER_MS]

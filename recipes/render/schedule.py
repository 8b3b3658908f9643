"""Schedules of looks, with the lengths and order of real infants' looks."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from recipes.render.geometry import Random

Schedule = list[tuple[float, float, str]]
"""Onset in ms, offset in ms and one of `LOOKS`, from 0 and without gaps."""
SIDES = ("left", "right")
LOOKS = (*SIDES, "center", "away", "asleep", "missing")
_SHORTEST_MS = 200.0


@dataclass(frozen=True)
class LookStatistics:
    """Log-normal look lengths, as median and standard deviation of the logarithm."""

    side_ms: tuple[float, float]
    away_ms: tuple[float, float]
    side_to_away: float
    """The share of looks at a side that end in a look away, and not at the other side."""


LOOKIT = LookStatistics(side_ms=(1388, 0.99), away_ms=(2009, 0.95), side_to_away=0.26)
"""Fitted to the first coder of the 30 Lookit sessions in iCatcher+'s repository."""


def fit_look_statistics(paths: Iterable[Path]) -> LookStatistics:
    """Fit the statistics to coding files, from the looks whose start and end were both seen."""
    from lookwise.formats.read import read_codes  # rendering itself needs nothing of the package

    tables = []
    for path in paths:
        looks = read_codes(path).looks
        seen = looks["target"].isin([*SIDES, "away"])
        whole = seen & seen.shift(1, fill_value=False) & seen.shift(-1, fill_value=False)
        tables.append(looks.assign(following=looks["target"].shift(-1))[whole])
    looks = pd.concat(tables, ignore_index=True)
    logs, away = np.log(looks["offset_ms"] - looks["onset_ms"]), looks["target"] == "away"
    side_ms, away_ms = (
        (round(np.exp(part.mean())), round(float(part.std()), 2))
        for part in (logs[~away], logs[away])
    )
    leaving = float((looks["following"][~away] == "away").mean())
    return LookStatistics(side_ms, away_ms, round(leaving, 2))


def _draw_sequence(
    rng: Random, duration_ms: float, preference: float, away_share: float
) -> tuple[list[str], list[float]]:
    """Draw looks whose shares of time lean toward the wanted ones."""
    # A preference or restlessness shows in the length of looks as well as in their number.
    restless = away_share / (1 - away_share) / 0.38
    leaving = LOOKIT.side_to_away / (1 - LOOKIT.side_to_away) * restless**0.6
    stretch = {"left": 2 * preference, "right": 2 - 2 * preference, "away": restless**0.4}
    looks: list[str] = []
    lengths: list[float] = []
    while sum(lengths) < duration_ms:
        if not looks or looks[-1] == "away":
            looks.append("left" if rng.random() < preference else "right")
        elif rng.random() < leaving / (1 + leaving):
            looks.append("away")
        else:
            looks.append("left" if looks[-1] == "right" else "right")
        median, spread = LOOKIT.away_ms if looks[-1] == "away" else LOOKIT.side_ms
        length = median * stretch[looks[-1]] ** 0.7 * rng.lognormal(0, spread)
        lengths.append(max(min(length, duration_ms / 4), _SHORTEST_MS))
    return looks, lengths


def draw_schedule(
    rng: Random, duration_ms: float, preference: float, away_share: float, absence_ms: float = 0
) -> Schedule:
    """Draw looks with nearly a given `preference` (left, of left and right) and share away.

    The closest of many drawn sequences is kept, so the lengths keep their real spread.
    `absence_ms` of `missing` follow a look away, if there is one.
    """
    wanted = np.array([preference, 1 - preference, 0]) * (1 - away_share) + (0, 0, away_share)

    def mismatch(sequence: tuple[list[str], list[float]]) -> float:
        looks, lengths = map(np.array, sequence)
        shares = [lengths[looks == look].sum() / lengths.sum() for look in (*SIDES, "away")]
        return float(np.abs(shares - wanted).max())

    present_ms = duration_ms - absence_ms
    drawn = (_draw_sequence(rng, present_ms, preference, away_share) for _ in range(300))
    looks, lengths = min(drawn, key=mismatch)
    lengths = [length * present_ms / sum(lengths) for length in lengths]
    if absence_ms:
        aways = [k for k, look in enumerate(looks) if look == "away"] or [len(looks) - 1]
        k = max(aways, key=lambda k: lengths[k])
        looks[k : k + 1] = [looks[k], "missing", looks[k]]
        lengths[k : k + 1] = [lengths[k] / 2, absence_ms, lengths[k] / 2]
    edges = np.round(np.cumsum([0, *lengths])).tolist()
    return list(zip(edges[:-1], edges[1:], looks, strict=True))


def check_schedule(schedule: Schedule) -> None:
    """Refuse a schedule that has gaps, overlaps or unknown looks."""
    if not schedule:
        raise ValueError("The schedule is empty: give at least one look.")
    reached = 0.0
    for onset, offset, look in schedule:
        if look not in LOOKS:
            raise ValueError(f"Unknown look {look!r}: use one of {', '.join(LOOKS)}.")
        if onset != reached or offset <= onset:
            raise ValueError(
                f"The look from {onset} to {offset} ms must start at {reached} ms and end later."
            )
        reached = offset

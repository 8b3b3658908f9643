"""What a gaze falls on: another person, one's own hands, a region, none of these, or unknown.

A target's evidence is the gaze's density, averaged over the angle that the target covers. `none`
covers the whole circle.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.room.figures import Figures, wrapped
from lookwise.room.regions import FIXED_TARGETS, Region

HANDS_CODE, NONE_CODE, UNKNOWN_CODE, MISSING_CODE = range(len(FIXED_TARGETS))
LONGEST_BREAK_MS = 500
"""A look goes on through a loss of the person that is no longer than this."""

_NONE_PRIOR = 0.7  # a region's is 1
_PERSON_PRIOR = 1.5
_HANDS_PRIOR = 0.35  # the gaze models already lean toward the hands
_MOST_PEOPLE_PRIOR = 3.0  # so that a crowd does not leave no room for anything else
_TOO_WIDE, _TOO_WIDE_SPREAD = np.radians([110, 25]).tolist()
_RADIUS = 1.0  # of a head and of what the hands hold, in head widths
_ALL_AROUND = 0.99 * np.pi  # a region that holds the looker's own head lies in no direction
_SHORTEST_LOOK_MS = 400
_BLOCK_CELLS = 400_000


@dataclass(frozen=True)
class Scene:
    """Everyone in every frame, and the regions, without the lens's distortion."""

    figures: Figures
    """In order of frame."""
    person: Ints
    """A place in `people`."""
    people: Sequence[str]
    regions: Sequence[Region]

    @cached_property
    def labels(self) -> list[str]:
        """The name of each target code. People come last."""
        return [*FIXED_TARGETS, *self._outlines, *self.people]

    @cached_property
    def _outlines(self) -> dict[str, list[Array]]:
        outlines: dict[str, list[Array]] = {}
        for region in self.regions:
            if region.is_target:
                outlines.setdefault(region.name, []).append(region.outline)
        return outlines

    def chances(self, rows: Ints) -> tuple[Ints, Floats]:
        """Give rows × candidates of target codes and of probabilities. The gaze must be known."""
        own = self.figures[rows]
        first = self.figures.frame.searchsorted(own.frame)
        count = self.figures.frame.searchsorted(own.frame, side="right") - first
        slots = np.arange(count.max(initial=0))
        others = first[:, None] + slots % count[:, None]
        is_other = (slots < count[:, None]) & (others != rows[:, None])
        prior = np.minimum(_MOST_PEOPLE_PRIOR / np.maximum(count - 1, 1), _PERSON_PRIOR)[:, None]
        heads = _disc(own, self.figures.place[others], self.figures.width[others])
        evidence = np.zeros((len(rows), len(self.labels) - len(self.people)))
        hands = _disc(own, own.hands[:, None], own.width[:, None])
        evidence[:, HANDS_CODE] = _HANDS_PRIOR * hands[:, 0]
        evidence[:, NONE_CODE] = _NONE_PRIOR / (2 * np.pi)
        spots, spot_of = np.unique(own.place.round(), return_inverse=True)
        for code, outlines in enumerate(self._outlines.values(), len(FIXED_TARGETS)):
            middle, reach = np.stack([_extent(spots, outline) for outline in outlines], axis=-1)
            outside = reach[spot_of] < _ALL_AROUND
            evidence[:, code] = (_density(own, middle[spot_of], reach[spot_of]) * outside).max(
                axis=1
            )
        fixed = np.broadcast_to(np.arange(evidence.shape[1]), evidence.shape)
        codes = np.hstack([fixed, evidence.shape[1] + self.person[others]])
        evidence = np.hstack([evidence, heads * is_other * prior])
        sure = (_TOO_WIDE - own.cone) / _TOO_WIDE_SPREAD
        unknown = 1 / (1 + np.exp(sure, dtype=float).astype(sure.dtype))
        evidence *= ((1 - unknown) / evidence.sum(axis=1))[:, None]
        evidence[:, UNKNOWN_CODE] = unknown
        return codes, evidence

    def blocks(self, rows: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
        crowd = np.bincount(self.figures.frame).max(initial=0)
        corners = max((len(region.outline) for region in self.regions), default=0)
        size = _BLOCK_CELLS // (crowd + len(self.regions) + corners + len(FIXED_TARGETS)) + 1
        for start in range(0, len(rows), size):
            yield rows[start : start + size], *self.chances(rows[start : start + size])


@dataclass(frozen=True)
class Targets:
    """One row for each row of a scene."""

    code: Ints
    chance: Floats
    none: Floats
    unknown: Floats


def choose_targets(scene: Scene, time_ms: Floats | None) -> Targets:
    """Take each row's likeliest target. With times, a flicker takes the target around it."""
    count = len(scene.figures)
    chosen = Targets(np.full(count, MISSING_CODE, np.int32), *np.full((3, count), np.nan, "f4"))
    known = np.flatnonzero(np.isfinite(scene.figures.heading))
    for rows, codes, chances in scene.blocks(known):
        best = np.arange(len(rows)), chances.argmax(axis=1)
        chosen.code[rows], chosen.chance[rows] = codes[best], chances[best]
        chosen.none[rows], chosen.unknown[rows] = chances[:, [NONE_CODE, UNKNOWN_CODE]].T
    if time_ms is not None and len(known):
        known = known[np.argsort(scene.person[known], kind="stable")]
        likeliest = chosen.code[known]
        times = time_ms[scene.figures.frame[known]]
        chosen.code[known] = _steadied(likeliest, times, scene.person[known])
        for rows, codes, chances in scene.blocks(known[chosen.code[known] != likeliest]):
            chosen.chance[rows] = (chances * (codes == chosen.code[rows, None])).sum(axis=1)
    return chosen


def _steadied(code: Ints, time_ms: Floats, person: Ints) -> Ints:
    """Give the frames of each brief run to the nearer lasting one, if there is one close by."""
    step = np.diff(time_ms, append=np.inf)
    ends = (np.diff(person, append=-1) != 0) | (step > LONGEST_BREAK_MS)
    last = np.flatnonzero(ends | (np.diff(code, append=-1) != 0))
    first = np.append(0, last[:-1] + 1)
    length = time_ms[last] - time_ms[first] + np.where(ends[last], 0, step[last])
    lasting = np.repeat(length >= _SHORTEST_LOOK_MS, last - first + 1)
    donors, brief = np.flatnonzero(lasting), np.flatnonzero(~lasting)
    if not len(donors):
        return code
    sides = donors[(donors.searchsorted(brief) + np.array([[-1], [0]])).clip(0, len(donors) - 1)]
    apart = np.where(
        person[sides] == person[brief], np.abs(time_ms[sides] - time_ms[brief]), np.inf
    )
    nearer = np.where(apart[0] <= apart[1], *sides)
    steadied = code.copy()
    steadied[brief] = np.where(apart.min(axis=0) <= _SHORTEST_LOOK_MS, code[nearer], code[brief])
    return steadied


def _disc(own: Figures, middle: Array, width: Floats) -> Floats:
    """A disc that covers the looker's own head lies in no direction, and gets no evidence."""
    line = np.nan_to_num(middle - own.place[:, None])
    radius, distance = _RADIUS * width, np.abs(line)
    reach = np.arcsin(radius / np.maximum(distance, radius))
    return np.asarray(_density(own, np.angle(line), reach) * (distance > radius))


def _extent(places: Array, outline: Array) -> Floats:
    """Give the direction of an outline's middle from each place, and half the angle it covers."""
    angles = np.unwrap(np.angle(np.append(outline, outline[0]) - places[:, None]), axis=1)
    low, high = angles.min(axis=1), angles.max(axis=1)
    return np.array([(low + high) / 2, (high - low) / 2])


def _density(own: Figures, middle: Floats, reach: Floats) -> Floats:
    """Average a Laplace distribution on the circle from `middle - reach` to `middle + reach`."""
    scale = np.maximum(own.cone[:, None], 0.02) / np.log(10)

    def below(angle: Floats) -> Floats:
        rest = wrapped(angle)
        within = np.sign(rest) * np.expm1(-np.abs(rest) / scale) / np.expm1(-np.pi / scale)
        return np.asarray((angle - rest) / (2 * np.pi) + within / 2)

    off, reach = wrapped(middle - own.heading[:, None]).astype(float), np.maximum(reach, 0.01)
    return np.asarray(np.maximum(below(off + reach) - below(off - reach), 0) / (2 * reach))

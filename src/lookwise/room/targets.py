"""What a gaze falls on: a head, hands, a region, the camera, none of these, or unknown.

Each target's probability is its prior weight times its evidence, from `room.evidence`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookwise.codes.arrays import Array, Bools, Floats, Ints
from lookwise.room.body_network import LYING, STANDING
from lookwise.room.evidence import HEAD_M, Lookers
from lookwise.room.figures import Figures
from lookwise.room.gaze import CONE_IN_SPREADS, normalised
from lookwise.room.lens import Pinhole
from lookwise.room.regions import CAMERA, FIXED_TARGETS, Region, hands_of

HANDS_CODE, NONE_CODE, UNKNOWN_CODE, MISSING_CODE, CAMERA_CODE = range(len(FIXED_TARGETS) + 1)
LONGEST_BREAK_MS = 500
"""A look goes on through a loss of the person that is no longer than this."""

_NONE_DENSITY = 0.1
_PERSON_PRIOR = 1.0  # as a region's is
_MOST_PEOPLE_PRIOR = 5.0  # so that a crowd does not leave no room for anything else
_HANDS_PRIOR, _OTHERS_HANDS_PRIOR, _CAMERA_PRIOR = 0.7, 0.1, 0.06
_IDLE_HANDS, _LOST_PERSON, _BACK_OF_HEAD = 0.1, 0.3, 0.3  # factors on those priors
_HANGING_M = 0.8  # from the head to hands that hang down
_NEAR_M, _NEARNESS = 1.2, 1.5
_HEAD_RADIUS_M, _HANDS_RADIUS_M = 0.12, 0.07
_HIDING_BLUR = 0.2  # in radians: two heads' directions are not known better
_TRIANGULATED_DOUBT = 0.15
_TOO_WIDE, _TOO_WIDE_SPREAD = np.radians([75, 10]).tolist()
_SHUT = 0.15  # in eye widths
_LOWERED = 0.35  # the downward part of a gaze past which the lids of open eyes look shut
_SHORTEST_LOOK_MS = 400
_BLOCK_CELLS = 60_000


@dataclass(frozen=True)
class Scene:
    """Everyone in every frame, and the regions, without the lens's distortion."""

    figures: Figures
    """In order of frame."""
    person: Ints
    """A place in `people`."""
    people: Sequence[str]
    regions: Sequence[Region]
    pinhole: Pinhole
    triangulated: Floats | None = None
    """Each head's distance as several cameras give it, or NaN."""

    @cached_property
    def labels(self) -> list[str]:
        """The name of each target code."""
        people = [*self.people, *map(hands_of, self.people)]
        return list(dict.fromkeys([*FIXED_TARGETS, CAMERA, *self._outlines, *people]))

    @cached_property
    def distance(self) -> Floats:
        """From the camera to each head, in metres."""
        # Away from its middle, a picture stretches what it shows.
        stretch = self.pinhole.rays(self.figures.place)[:, 2] ** -1.5
        by_size = (HEAD_M * self.pinhole.focal * stretch / self.figures.size).astype(np.float32)
        if self.triangulated is None:
            return np.asarray(by_size)
        return np.where(np.isnan(self.triangulated), by_size, self.triangulated)

    @cached_property
    def eyes_shut(self) -> Bools:
        figures = self.figures
        are_lowered = (figures.gaze[:, 1] > _LOWERED) & (figures.posture != LYING)
        return np.asarray((figures.opening < _SHUT) & ~are_lowered)

    @cached_property
    def _outlines(self) -> dict[str, list[Array]]:
        outlines: dict[str, list[Array]] = {}
        for region in self.regions:
            if region.is_target:
                outlines.setdefault(region.name, []).append(region.outline)
        return outlines

    @cached_property
    def _codes(self) -> tuple[Ints, Ints, Ints]:
        """The target codes of the regions, of the people's heads, and of their hands."""
        code = {label: place for place, label in enumerate(self.labels)}
        groups = self._outlines, self.people, map(hands_of, self.people)
        regions, heads, hands = (np.array([code[name] for name in g], int) for g in groups)
        return regions, heads, hands

    def chances(self, rows: Ints) -> tuple[Ints, Floats]:
        """Give rows × candidates of target codes and of probabilities. The gaze must be known."""
        own = self.figures[rows]
        lookers = Lookers(own, self.distance[rows], self.pinhole)
        region_codes, head_codes, hand_codes = self._codes
        fixed = np.zeros((len(rows), max(CAMERA_CODE, region_codes.max(initial=0)) + 1))
        fixed[:, HANDS_CODE] = _at_own_hands(lookers)
        fixed[:, NONE_CODE] = _NONE_DENSITY
        to_camera = np.broadcast_to(np.array([0, 0, -1], np.float32), own.gaze.shape)
        fixed[:, CAMERA_CODE] = _CAMERA_PRIOR * lookers.at_directions(to_camera, 0.0)
        for code, outlines in zip(region_codes, self._outlines.values(), strict=True):
            fixed[:, code] += np.max([lookers.at_outline(outline) for outline in outlines], axis=0)
        others, heads, hands = self._at_people(rows, lookers)

        evidence = np.hstack([fixed, heads, hands])
        unknown = 0.5 + 0.5 * np.tanh((CONE_IN_SPREADS * own.spread - _TOO_WIDE) / _TOO_WIDE_SPREAD)
        evidence *= ((1 - unknown) / evidence.sum(axis=1))[:, None]
        evidence[:, UNKNOWN_CODE] = unknown
        evidence[self.eyes_shut[rows]] = np.arange(evidence.shape[1]) == NONE_CODE
        codes, who = np.broadcast_to(np.arange(fixed.shape[1]), fixed.shape), self.person[others]
        return np.hstack([codes, head_codes[who], hand_codes[who]]), evidence

    def _at_people(self, rows: Ints, lookers: Lookers) -> tuple[Ints, Floats, Floats]:
        """Give the rows of the others in each row's frame, and the weights of heads and hands."""
        figures, frame = self.figures, lookers.figures.frame
        first = figures.frame.searchsorted(frame)
        count = figures.frame.searchsorted(frame, side="right") - first
        slots = np.arange(count.max(initial=1) - 1)
        others = first[:, None] + ((rows - first)[:, None] + 1 + slots) % count[:, None]
        prior = np.minimum(_MOST_PEOPLE_PRIOR / np.maximum(count - 1, 1), _PERSON_PRIOR)[:, None]
        prior = (
            prior * (slots < count[:, None] - 1) * np.where(figures.seen[others], 1, _LOST_PERSON)
        )
        doubt = np.ones(others.shape, np.float32)
        if self.triangulated is not None:
            are_exact = np.isfinite(self.triangulated[others] + self.triangulated[rows, None])
            doubt[are_exact] = _TRIANGULATED_DOUBT

        place, distance = figures.place[others], self.distance[others]
        lines = lookers.lines(place, distance)
        prior *= _appeal(lines, figures.gaze[others], prior > 0)
        heads = prior * lookers.at_points(place, distance, doubt, _HEAD_RADIUS_M)
        has_hands = np.isfinite(figures.hands[others])
        held = np.where(has_hands, figures.hands[others], place)
        held_distance = distance + HEAD_M * figures.hands_depth[others]
        hands = has_hands * prior * lookers.at_points(held, held_distance, doubt, _HANDS_RADIUS_M)
        in_sight = _in_sight(lines, heads)
        return others, heads * in_sight, _OTHERS_HANDS_PRIOR * hands * in_sight

    def blocks(self, rows: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
        crowd = np.bincount(self.figures.frame).max(initial=0)
        corners = max((len(region.outline) for region in self.regions), default=0)
        size = _BLOCK_CELLS // (3 * crowd + len(self.regions) + corners // 4 + 1) + 1
        for start in range(0, len(rows), size):
            yield rows[start : start + size], *self.chances(rows[start : start + size])


def _at_own_hands(lookers: Lookers) -> Floats:
    own = lookers.figures
    flat = np.nan_to_num((own.hands - own.place) / own.size)
    line = np.column_stack([flat.real, flat.imag, own.hands_depth])
    length = np.maximum(np.linalg.norm(line, axis=1) * HEAD_M, _HANDS_RADIUS_M)
    towards = normalised(line)
    are_idle = (own.posture == LYING) | ((own.posture == STANDING) & (length > _HANGING_M))
    prior = _HANDS_PRIOR * np.isfinite(own.hands) * np.where(are_idle, _IDLE_HANDS, 1)
    return np.asarray(prior * lookers.at_directions(towards, _HANDS_RADIUS_M / length))


def _appeal(lines: Floats, gazes: Floats, is_there: Bools) -> Floats:
    """Give factors up to 1: people look more at who is near, and less at the back of a head."""
    apart = np.maximum(np.linalg.norm(lines, axis=-1), _NEAR_M)
    nearest = np.where(is_there, apart, np.inf).min(axis=1, keepdims=True, initial=np.inf)
    turned_away = np.nan_to_num((gazes * normalised(lines)).sum(axis=-1))
    facing = np.interp(turned_away, (0.3, 0.8), (1, _BACK_OF_HEAD))
    return np.asarray(np.minimum(nearest / apart, 1) ** _NEARNESS * facing)


def _in_sight(lines: Floats, weights: Floats) -> Floats:
    """Give the chance that no nearer head hides each head, of the few that the gaze fits best."""
    length, directions = np.linalg.norm(lines, axis=-1), normalised(lines)
    in_sight, rows = np.ones_like(length), np.arange(len(lines))
    for front in np.argsort(-weights, axis=1)[:, :3].T:
        near = length[rows, front, None]
        chords = 2 - 2 * np.einsum("rok,rk->ro", directions, directions[rows, front])
        reach = _HEAD_RADIUS_M / np.maximum(near, _HEAD_RADIUS_M) + _HIDING_BLUR
        hides = (length > near + 2 * _HEAD_RADIUS_M) & (weights[rows, front, None] > 0)
        in_sight *= 1 - hides * np.exp(-chords / reach**2)
    return np.asarray(in_sight)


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
    known = np.flatnonzero(scene.figures.has_gaze)
    for rows, codes, chances in scene.blocks(known):
        best = np.arange(len(rows)), chances.argmax(axis=1)
        chosen.code[rows], chosen.chance[rows] = codes[best], chances[best]
        chosen.none[rows], chosen.unknown[rows] = chances[:, [NONE_CODE, UNKNOWN_CODE]].T
    if time_ms is not None and len(known):
        known = known[np.argsort(scene.person[known], kind="stable")]
        likeliest = chosen.code[known]
        times = time_ms[scene.figures.frame[known]]
        steadied = _steadied(likeliest, times, scene.person[known])
        chosen.code[known] = np.where(scene.eyes_shut[known], likeliest, steadied)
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

"""Linking the bodies of all frames into tracks, by place and size alone.

Places are complex numbers, x + iy. Distances are in head widths.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lookwise.codes.arrays import Array, Floats, Ints

_LONGEST_GAP_S = 2.0
_LONGEST_REST_S = 300.0  # for someone who is lost while at rest, and is found at rest there again
_COAST_S = 1.0  # how long a lost person is taken to keep moving as they were
_JITTER = 1.5
_SPEED = 10.0  # a brisk walk, each second
_RESTING_SPEED = 1.5
_FARTHEST = 7.0
_MEMORY_S = 0.8
_NEVER = 1e6
_PAIRS_AT_ONCE = 500_000


@dataclass
class _Track:
    number: int
    frame: int
    seconds: Floats
    """With `places`, its last moments."""
    places: Array
    width: float

    @property
    def velocity(self) -> complex:
        return complex(self.places[-1] - self.places[0]) / max(float(np.ptp(self.seconds)), 0.2)

    def extend(self, frame: int, seconds: Floats, places: Array, width: float) -> None:
        seconds, places = np.append(self.seconds, seconds), np.append(self.places, places)
        first = min(int(seconds.searchsorted(seconds[-1] - _MEMORY_S)), max(len(seconds) - 2, 0))
        self.frame, self.seconds, self.places = frame, seconds[first:], places[first:]
        self.width = (self.width + width) / 2


class Tracker:
    """Gives track numbers, from 0, to pieces of track as they begin."""

    def __init__(self) -> None:
        self._open: list[_Track] = []
        self._count = 0

    def assign(
        self, frame: int, seconds: list[Floats], places: list[Array], widths: Floats, ends: Ints
    ) -> list[int]:
        """Take the pieces that begin in one frame: each one's times, places, width, last frame."""
        now = float(seconds[0][0])
        self._open = [track for track in self._open if _is_open(track, frame, now)]
        free = [track for track in self._open if track.frame < frame]
        matches: dict[int, _Track] = {}
        if free:
            from scipy.optimize import linear_sum_assignment  # half a second, which a photo saves

            fresh = [
                _Track(-1, frame, *_opening(*piece))
                for piece in zip(seconds, places, widths, strict=True)
            ]
            cost = _costs(free, fresh, frame, now)
            # A capped cost lets a track go unmatched, where two far swaps would match more.
            pairs = zip(*linear_sum_assignment(np.minimum(cost, 2 * _FARTHEST)), strict=True)
            matches = {int(new): free[old] for old, new in pairs if cost[old, new] < _NEVER}
        for new in np.argsort([own[0].real for own in places], kind="stable").tolist():
            if new not in matches:
                matches[new] = _Track(self._count, frame, np.empty(0), np.empty(0), widths[new])
                self._open.append(matches[new])
                self._count += 1
            matches[new].extend(int(ends[new]), seconds[new], places[new], float(widths[new]))
        return [matches[new].number for new in range(len(places))]


def link_tracks(frame: Ints, time_ms: Floats, place: Array, width: Floats) -> Ints:
    """Give each body's track, numbered from 0 as they appear. `frame` must be sorted.

    Steps that nobody could doubt are made all at once, and only the rest go through a `Tracker`.
    """
    start = _sure_predecessors(frame, time_ms, place, width)
    while not np.array_equal(further := start[start], start):
        start = further
    order = np.argsort(start, kind="stable")
    firsts = np.flatnonzero(np.diff(start[order], prepend=-1))
    pieces, frames = np.split(order, firsts[1:]), frame[order[firsts]]
    track, tracker = np.empty(len(frame), np.int32), Tracker()
    for first, stop in pairwise(np.flatnonzero(np.diff(frames, prepend=-1, append=-1))):
        group = pieces[first:stop]
        track[[rows[0] for rows in group]] = tracker.assign(
            int(frames[first]),
            [time_ms[frame[rows]] / 1000 for rows in group],
            [place[rows] for rows in group],
            np.array([width[rows[:25]].mean() for rows in group]),
            frame[[rows[-1] for rows in group]],
        )
    return track[start]


def _sure_predecessors(frame: Ints, time_ms: Floats, place: Array, width: Floats) -> Ints:
    """Give each body's self in the frame before, or its own row where a rival is near either."""
    before = np.arange(len(frame))
    crowd = int(np.bincount(frame).max(initial=1))
    for start in range(0, len(frame), size := _PAIRS_AT_ONCE // crowd + 1):
        rows = np.arange(start, min(start + size, len(frame)))
        earlier, step, rival = _nearest(rows, frame[rows] - 1, frame, place, width, crowd)
        later, _, other_rival = _nearest(earlier, frame[rows], frame, place, width, crowd)
        sure = (later == rows) & (step < _JITTER) & (np.minimum(rival, other_rival) > 1 + 2 * step)
        sure &= np.abs(np.log(width[rows] / width[earlier])) < 1
        sure &= time_ms[frame[rows]] - time_ms[frame[earlier]] <= 1000 * _LONGEST_GAP_S
        before[rows[sure]] = earlier[sure]
    return before


def _nearest(
    rows: Ints, among: Ints, frame: Ints, place: Array, width: Floats, crowd: int
) -> tuple[Ints, Floats, Floats]:
    """Give the nearest body in each of the frames `among`, its distance, and the next one's."""
    others = frame.searchsorted(among)[:, None] + np.arange(crowd + 1)
    real, others = others < len(frame), others.clip(max=len(frame) - 1)
    apart = np.abs(place[others] - place[rows, None]) / np.maximum(width[others], width[rows, None])
    apart[~real | (frame[others] != among[:, None])] = np.inf
    best = others[np.arange(len(rows)), apart.argmin(axis=1)]
    apart.sort(axis=1)
    return best, apart[:, 0], apart[:, 1]


def _opening(seconds: Floats, places: Array, width: float) -> tuple[Floats, Array, float]:
    stop = seconds.searchsorted(seconds[0] + _MEMORY_S, side="right")
    return seconds[:stop], places[:stop], width


def _rests(track: _Track) -> bool:
    return abs(track.velocity) < _RESTING_SPEED * track.width


def _is_open(track: _Track, frame: int, now: float) -> bool:
    gap = now - track.seconds[-1]
    recent = track.frame >= frame - 1 or gap <= _LONGEST_GAP_S
    return bool(recent or (gap <= _LONGEST_REST_S and len(track.seconds) > 1 and _rests(track)))


def _costs(old: list[_Track], new: list[_Track], frame: int, now: float) -> Floats:
    gap = np.array([[now - track.seconds[-1]] for track in old])
    recent = (gap <= _LONGEST_GAP_S) | np.array([[track.frame == frame - 1] for track in old])
    moved = np.array([[track.velocity] for track in old]) * np.minimum(gap, _COAST_S) * recent
    expected = np.array([[track.places[-1]] for track in old]) + moved
    widths = np.array([[track.width] for track in old]), np.array([track.width for track in new])
    distance = np.abs(expected - [track.places[0] for track in new]) / np.maximum(*widths)
    resting = np.array([_rests(track) for track in new])
    reach = np.where(recent, np.minimum(_JITTER + _SPEED * gap, _FARTHEST), _JITTER * resting)
    growth = np.abs(np.log(widths[0] / widths[1]))
    cost = distance + growth + np.minimum(gap, 2 * _LONGEST_GAP_S)
    # With few points a head's width is far too small, so size alone breaks no running track.
    return np.where((distance < reach) & ((growth < 1) | (gap < _MEMORY_S)), cost, _NEVER)

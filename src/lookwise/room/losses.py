"""People who are lost from sight without having left: nobody vanishes in the middle of a room."""

from dataclasses import dataclass, replace

import numpy as np

from lookwise.codes.arrays import Bools, Floats, Ints
from lookwise.room.body_network import LYING, STANDING
from lookwise.room.figures import Figures, nearby_mean, own_clock, spread
from lookwise.room.regions import Size

_BRIEF_MS = 2000
"""A loss this short is bridged anywhere in the picture."""
_BRIDGED_MS = 5000
_PATIENCE_MS = np.array([300_000, 3_600_000, np.inf])
"""How long someone who was last seen standing, sitting or lying is taken to be still there."""
_LEAST_SEEN_MS = 1500
_UNMOVED_PATIENCE = 10  # times the time seen, for a figure that may be a coat on a chair
_LYING_S = 1.5
_TAKEN_OVER_MS = 2000
# In head widths, or head widths a second.
_EDGE, _WALKING, _MOVED = 1.0, 2.5, 2.0
_NEAR_REACH, _BRIDGED_REACH = 3.0, 12.0


@dataclass(frozen=True)
class _Stretches:
    """The unbroken stretches in which each track or person is seen, in order of person and time."""

    first: Ints
    last: Ints
    """Rows of the figures."""
    begins_inside: Bools
    is_inside: Bools
    """Whether it begins, and ends, in the middle of the room."""
    patience_ms: Floats


def _stretches(figures: Figures, time_ms: Floats, person: Ints, size: Size) -> _Stretches:
    order, clock = own_clock(figures, time_ms, person)
    frame, who = figures.frame[order], person[order]
    ends = np.flatnonzero((np.diff(frame, append=-1) != 1) | (np.diff(who, append=-1) != 0))
    starts = np.append(0, ends[:-1] + 1)[: len(ends)]
    end, then = figures[order[ends]], clock.searchsorted(clock[ends] - 1)
    walked = np.abs(end.place - figures.place[order[then]]) / end.width
    walks = (end.posture == STANDING) & (
        walked > _WALKING * np.maximum(clock[ends] - clock[then], 0.5)
    )
    # Someone who lies at the picture's edge has not gone out of it. But half a body that walks out
    # can seem to lie for a moment.
    lies = nearby_mean(figures.posture[order] == LYING, clock, _LYING_S) > 0.5
    is_inside = _is_inside(end, size) | lies[ends]
    begins_inside = _is_inside(figures[order[starts]], size) | lies[starts]

    seen_ms = np.bincount(who[ends], clock[ends] - clock[starts])[who[ends]] * 1000
    origin = figures.place[order[who.searchsorted(who)]]
    strays = np.abs(figures.place[order] - origin) > _MOVED * figures.width[order]
    has_moved = np.bincount(who, strays)[who[ends]] > 0
    patience = np.minimum(
        _PATIENCE_MS[end.posture], np.where(has_moved, np.inf, _UNMOVED_PATIENCE * seen_ms)
    )
    stays = is_inside & ~walks & (seen_ms >= min(_LEAST_SEEN_MS, float(np.ptp(time_ms)) / 4))
    return _Stretches(
        order[starts], order[ends], begins_inside, is_inside, np.where(stays, patience, 0)
    )


def _is_inside(figures: Figures, size: Size) -> Bools:
    x, y = figures.spot.real, figures.spot.imag
    margin = np.minimum.reduce([x, y, size[0] - x, size[1] - y])
    return np.asarray(margin > _EDGE * figures.width)


def rejoined(track: Ints, figures: Figures, time_ms: Floats, size: Size, least_ms: float) -> Ints:
    """Give a track that begins in the middle of the room to someone who was lost near there.

    Tracks shorter than `least_ms` are left alone. Numbers stay in order of appearance.
    """
    parts = _stretches(figures, time_ms, track, size)
    closing = np.flatnonzero(np.diff(track[parts.last], append=-1))
    opening = np.flatnonzero(np.diff(track[parts.first], prepend=-1))
    begin, end = figures[parts.first[opening]], figures[parts.last[closing]]
    begin_ms, end_ms = time_ms[begin.frame], time_ms[end.frame]
    lasts = end_ms - begin_ms >= least_ms
    is_lost, patience_ms = parts.is_inside[closing] & lasts, parts.patience_ms[closing]
    owner = np.arange(len(closing))
    for new in np.flatnonzero(lasts & parts.begins_inside[opening]):
        gap_ms = begin_ms[new] - end_ms
        reach = np.select(
            [gap_ms <= _BRIDGED_MS, gap_ms <= patience_ms], [_BRIDGED_REACH, _NEAR_REACH]
        )
        apart = np.abs(begin.place[new] - end.place) / np.maximum(begin.width[new], end.width)
        (fitting,) = np.nonzero(is_lost & (gap_ms > 0) & (apart < reach))
        if len(fitting):
            old = fitting[apart[fitting].argmin()]
            owner[new], is_lost[old] = owner[old], False
    return np.unique(owner, return_inverse=True)[1][track].astype(np.int32)


def with_losses_filled(
    figures: Figures, person: Ints, time_ms: Floats, size: Size
) -> tuple[Figures, Ints]:
    """Add rows with a place and no gaze for whoever is lost, and give the row that each comes from.

    Through a brief loss a person goes in a straight line. In a longer one they stay put.
    """
    parts = _stretches(figures, time_ms, person, size)
    last, after = parts.last, np.roll(parts.first, -1)
    returns = (person[after] == person[last]) & (figures.frame[after] > figures.frame[last])
    last_ms = time_ms[figures.frame[last]]
    gap_ms = time_ms[figures.frame[after]] - last_ms
    bridged = returns & (gap_ms <= np.where(parts.is_inside, _BRIDGED_MS, _BRIEF_MS))
    stop = np.where(returns, figures.frame[after], len(time_ms))
    given_up = time_ms.searchsorted(last_ms + parts.patience_ms, "right")
    stop = np.where(bridged, stop, np.minimum(stop, given_up))
    for held in np.flatnonzero(~bridged & (parts.patience_ms > 0)):
        stop[held] = _until_taken_over(figures, int(last[held]), int(stop[held]), time_ms)

    lost = np.maximum(stop - figures.frame[last] - 1, 0)
    gap, step = spread(lost)
    start, end = figures[last[gap]], figures[after[gap]]
    share = (bridged[gap] * (step + 1) / (lost[gap] + 1)).astype(np.float32)
    unseen = ("hands", "gaze", "spread", "across", "opening")
    filled = replace(
        start,
        frame=(start.frame + step + 1).astype(np.int32),
        spot=start.spot + share * (end.spot - start.spot),
        place=start.place + share * (end.place - start.place),
        # Whoever is next seen on the floor was lost as they fell.
        posture=np.where(returns[gap] & (end.posture == LYING), end.posture, start.posture),
        seen=~start.seen,
        **{name: getattr(start, name) * np.nan for name in unseen},
    )
    both, origin = Figures.joined([figures, filled]), np.append(np.arange(len(person)), last[gap])
    order = np.lexsort((person[origin], both.frame))
    return both[order], origin[order]


def _until_taken_over(figures: Figures, row: int, stop: int, time_ms: Floats) -> int:
    """Give the frame in which someone else settles in a lost person's place, or else `stop`."""
    frames = np.array([figures.frame[row] + 1, stop], figures.frame.dtype)
    span = slice(*figures.frame.searchsorted(frames))
    near = np.abs(figures.place[span] - figures.place[row]) < figures.width[row]
    there = figures.frame[span][near]
    if not len(there):
        return stop
    frame_ms = np.ptp(time_ms) / len(time_ms)
    enough = max(min(round(_TAKEN_OVER_MS / frame_ms), (stop - int(there[0])) // 2), 1)
    settled = np.flatnonzero(
        there[enough - 1 :] - there[: max(len(there) - enough + 1, 0)] < 2 * enough
    )
    return int(there[settled[0]]) if len(settled) else stop

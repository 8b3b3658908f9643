"""Which of the faces is the participant: the youngest, judged over the whole recording."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookwise.codes.arrays import Floats, Ints, rows_of
from lookwise.screen.maturity import ADULT_YOUTH, OTHER_PERSON, youth_of
from lookwise.vision.faces.finding import CONFIRMED
from lookwise.vision.observations import Observations

_LINK_MS = 300
_LINK_REACH, _HOME_REACH = 0.6, 0.9  # face widths: from frame to frame, and of a sitter's place
_LOG_SIZE_REACH = 0.4
_INDEPENDENT_S = 0.5  # a face's errors last about this long
_LASTING_S = 3.0
_STILL_AS_A_PICTURE = 0.012  # face widths
_PICTURE_LOG_ODDS = 8  # a baby's photo loses to a living child, and a still child not to an adult


@dataclass(frozen=True)
class FaceHint:
    """A point on the participant's face, in pixels, and the time at which it is there."""

    x: float
    y: float
    time_ms: float | None = None
    """None takes the face that is there for longest."""


@dataclass(frozen=True)
class Tracklet:
    """One face through consecutive frames."""

    rows: Ints
    """Its rows among the candidates."""
    youth: float
    centre: Floats
    size: float
    seconds: float
    """The time in clear view."""
    standing: float
    """Log odds, from its place, size and liveliness alone, that it is the participant."""
    off_centre: float = 0.0
    """How far it usually is from where a sitter's face would be, as a share of the picture."""

    @property
    def sureness(self) -> float:
        """How far its youth can be trusted, from 0 for a glimpse to 1 for a long, clear view."""
        return self.seconds / (self.seconds + _INDEPENDENT_S / 2)

    def distance(self, centre: Floats, size: float) -> float:
        """Give how far it is from a usual place and size, where 1 is as far as a sitter strays."""
        moved = math.dist(self.centre, centre) / size / _HOME_REACH
        return math.hypot(moved, math.log(self.size / size) / _LOG_SIZE_REACH)


def find_tracklets(seen: Observations, stills: bool) -> list[Tracklet]:
    faces = seen.candidates
    if not len(faces["frame"]):
        return []
    box, frame, time_ms = faces["box"].astype(float), faces["frame"], seen.time_ms
    centre, size = box[:, :2] + box[:, 2:] / 2, np.sqrt(box[:, 2] * box[:, 3])
    alone = stills or len(time_ms) == 1
    frame_s = _INDEPENDENT_S if alone else np.diff(time_ms).clip(1, 1000 * _INDEPENDENT_S) / 1000
    clear = faces["fitted"] * (faces["presence"] >= CONFIRMED)
    clear_s, youth = (clear + 1e-3) * np.median(frame_s), youth_of(faces)
    corner, extent = np.hsplit(seen.view[frame], 2)
    off_centre = np.hypot(*((centre - corner) / extent - (0.5, 0.55)).T)
    standing = np.log(clear + 0.05) + 2 * np.log(size) - (off_centre / 0.3) ** 2

    def summarise(rows: Ints) -> Tracklet:
        weights, seconds = clear_s[rows], float(clear_s[rows].sum())
        width = float(np.median(size[rows]))
        lifeless = (
            seconds > _LASTING_S and centre[rows].std(axis=0).max() < _STILL_AS_A_PICTURE * width
        )
        return Tracklet(
            rows,
            float(np.average(youth[rows], weights=weights)),
            np.median(centre[rows], axis=0),
            width,
            seconds,
            float(np.average(standing[rows], weights=weights)) - _PICTURE_LOG_ODDS * bool(lifeless),
            float(np.median(off_centre[rows])),
        )

    if alone:
        return [summarise(np.array([row])) for row in range(len(frame))]
    chains = _link(np.column_stack([time_ms[frame], centre, size]))
    return [summarise(rows) for chain in chains for rows in _split(chain, youth, clear_s)]


def youngest(tracklets: Sequence[Tracklet]) -> Tracklet | None:
    """Give the tracklet that most surely shows the participant."""

    def odds(tracklet: Tracklet) -> float:
        seen = math.log(min(tracklet.seconds, 5) + 0.01)
        return tracklet.youth * tracklet.sureness + tracklet.standing + seen

    # Clutter can pass for a glimpse of a face, of any age. Beside a clear face it has no say.
    if any(tracklet.seconds >= _LASTING_S for tracklet in tracklets):
        tracklets = [tracklet for tracklet in tracklets if tracklet.seconds >= _INDEPENDENT_S]
    return max(tracklets, key=odds, default=None)


def adults(clips: Sequence[Sequence[Tracklet]]) -> list[list[Tracklet]]:
    """Keep the faces that may be the oldest person's, and none if that is plainly a child.

    They are given one age, so that their place and size choose among them.
    """
    longest = max((one.seconds for own in clips for one in own), default=0)
    lasting = [
        one.youth for own in clips for one in own if one.seconds >= min(longest, _INDEPENDENT_S)
    ]
    limit = min(max(min(lasting, default=0) + OTHER_PERSON / 2, 0), OTHER_PERSON)
    return [[replace(one, youth=ADULT_YOUTH) for one in own if one.youth < limit] for own in clips]


def hinted(seen: Observations, tracklets: Sequence[Tracklet], hint: FaceHint) -> Tracklet | None:
    """Give the tracklet that the user pointed at, if there is one."""
    if not tracklets:
        return None
    box, time_ms = seen.candidates["box"], seen.time_ms[seen.candidates["frame"]]
    hits = (np.abs(box[:, :2] + box[:, 2:] / 2 - (hint.x, hint.y)) / box[:, 2:]).max(axis=1) < 0.65
    if hint.time_ms is not None:
        hits &= np.abs(time_ms - hint.time_ms) < _LINK_MS
    best = max(tracklets, key=lambda tracklet: hits[tracklet.rows].sum())
    return best if hits[best.rows].any() else None


def typical_youth(tracklets: Sequence[Tracklet], anchor: Tracklet) -> float:
    """Give the participant's youth from all the tracklets that resemble the anchor."""
    values, weights = np.array([(item.youth, item.seconds) for item in tracklets]).T
    youth = anchor.youth
    for _ in range(3):
        alike = np.abs(values - youth) < OTHER_PERSON / 2
        youth = float(np.average(values[alike], weights=weights[alike]))
    return youth


def choose_rows(
    seen: Observations, tracklets: Sequence[Tracklet], youth: float, named: Tracklet | None
) -> Ints:
    """Give each frame's row of the participant's face among the candidates, or -1."""
    chosen = np.full(len(seen.time_ms), -1)

    def by_age(tracklet: Tracklet) -> float:
        """Log odds that it is the participant, and not someone of a clearly different age."""
        if named is not None:
            margin = OTHER_PERSON - abs(tracklet.youth - youth)
        elif youth > 0:
            margin = tracklet.youth - (youth + ADULT_YOUTH) / 2
        else:  # with no child about, any adult may be the one
            margin = OTHER_PERSON
        return margin * tracklet.sureness

    anchor = named or youngest([item for item in tracklets if by_age(item) > 0])
    if anchor is None:
        return chosen
    kin = [item for item in tracklets if by_age(item) > 0 and _distance(item, anchor) < 1.5]
    kin.append(anchor)
    weights = [item.seconds + 1e-3 for item in kin]
    home = np.average([item.centre for item in kin], axis=0, weights=weights)
    size = float(np.average([item.size for item in kin], weights=weights))

    def odds(tracklet: Tracklet) -> float:
        return min(by_age(tracklet), 3) + max(2 - 2 * tracklet.distance(home, size) ** 2, -2)

    others: list[Tracklet] = []
    for tracklet in sorted(tracklets, key=lambda item: (item is not anchor, -odds(item))):
        frames = seen.candidates["frame"][tracklet.rows]
        free = chosen[frames] < 0
        own = tracklet.distance(home, size)
        if free.mean() < 0.5 or (~free).sum() > 30:  # seen beside the participant: someone else
            if tracklet.seconds >= 1 and own > 0.7:
                others.append(tracklet)
        elif tracklet is anchor or (
            odds(tracklet) > 0 and all(_distance(tracklet, other) > own for other in others[:50])
        ):
            chosen[frames[free]] = tracklet.rows[free]
    return chosen


def _distance(one: Tracklet, other: Tracklet) -> float:
    return one.distance(other.centre, other.size)


@dataclass
class _Chain:
    rows: "array[int]"
    last: list[float]
    """Time, x, y and size."""


def _link(faces: Floats) -> list[Ints]:
    chains: list[_Chain] = []
    live: list[_Chain] = []
    for row, face in enumerate(rows_of(faces)):
        now_ms, x, y, size = face
        live = [chain for chain in live if now_ms - chain.last[0] <= _LINK_MS]
        reach, nearest = _LINK_REACH * size, None
        for chain in live:
            last_ms, last_x, last_y, last_size = chain.last
            step = math.hypot(x - last_x, y - last_y)
            alike = abs(math.log(size / last_size)) < _LOG_SIZE_REACH
            if last_ms < now_ms and step < reach and alike:
                reach, nearest = step, chain
        if nearest is None:
            chains.append(nearest := _Chain(array("q"), face))
            live.append(nearest)
        nearest.rows.append(row)
        nearest.last = face
    return [np.array(chain.rows) for chain in chains]


def _split(rows: Ints, youth: Floats, clear_s: Floats) -> Iterator[Ints]:
    """Cut a chain where the face's age jumps, as when a parent moves into the child's place."""
    seconds, total = np.cumsum(clear_s[rows]), np.cumsum((clear_s * youth)[rows])
    before, after = seconds[:-1], np.maximum(seconds[-1] - seconds[:-1], 1e-12)
    jump = np.abs(total[:-1] / before - (total[-1] - total[:-1]) / after)
    surprise = jump / np.sqrt(_INDEPENDENT_S * (1 / before + 1 / after))
    cut = int(surprise.argmax()) if len(surprise) else None
    if cut is None or min(surprise[cut], jump[cut]) < OTHER_PERSON:
        yield rows
    else:
        yield from _split(rows[: cut + 1], youth, clear_s)
        yield from _split(rows[cut + 1 :], youth, clear_s)

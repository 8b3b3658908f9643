"""Which of the faces is the participant: the youngest, judged over the whole recording."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Floats, Ints, rows_of
from lookwise.screen.maturity import ADULT, estimate_maturity
from lookwise.vision.faces.finding import CONFIRMED
from lookwise.vision.observations import Observations

_LINK_MS = 300
_LINK_REACH = 0.6  # face widths
_LINK_LOG_SIZE = 0.4
_INDEPENDENT_MS = 500  # a face's errors last about this long
_LASTING_SD = 0.3  # of maturity: the part of the error that no number of frames removes
_SAME_PERSON = 0.7  # of maturity
_OTHER_PERSON = 1.4
_SMALL_CHILD = 1.5
_LASTING_S, _LEAST_CLEAR_S = 3.0, 0.5
_HOME_REACH = 0.9  # face widths
_HOME_LOG_SIZE = 0.4
_STILL_AS_A_PICTURE = 0.012  # face widths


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
    maturity: float
    precision: float
    """How much its frames say about its maturity, as one over a variance."""
    centre: Floats
    size: float
    seconds: float
    """The time in clear view."""
    standing: float
    """Log odds, from its place, size and liveliness alone, that it is the participant."""

    @property
    def maturity_variance(self) -> float:
        return _LASTING_SD**2 + 1 / self.precision

    def distance(self, centre: Floats, size: float) -> float:
        """Give how far it is from a usual place and size, where 1 is as far as a sitter strays."""
        moved = math.dist(self.centre, centre) / size / _HOME_REACH
        return math.hypot(moved, math.log(self.size / size) / _HOME_LOG_SIZE)


def find_tracklets(seen: Observations, stills: bool) -> list[Tracklet]:
    faces = seen.candidates
    if not len(faces["frame"]):
        return []
    box, frame, time_ms = faces["box"].astype(float), faces["frame"], seen.time_ms
    centre, size = box[:, :2] + box[:, 2:] / 2, np.sqrt(box[:, 2] * box[:, 3])
    alone = stills or len(time_ms) == 1
    frame_ms = _INDEPENDENT_MS if alone else min(np.median(np.diff(time_ms)), _INDEPENDENT_MS)
    clear = faces["fitted"] * (faces["presence"] >= CONFIRMED)
    maturity, sd = estimate_maturity(faces)
    precision = (clear + 1e-3) / sd**2 * max(frame_ms, 1) / _INDEPENDENT_MS
    off_centre = np.hypot(*(centre / seen.frames["size"][frame] - (0.5, 0.55)).T)
    standing = np.log(clear + 0.05) + 2 * np.log(size) - (off_centre / 0.3) ** 2

    def summarise(rows: Ints) -> Tracklet:
        weights = clear[rows] + 1e-3
        seconds = float(clear[rows].sum() * frame_ms / 1000)
        width = float(np.median(size[rows]))
        lifeless = (
            seconds > _LASTING_S and centre[rows].std(axis=0).max() < _STILL_AS_A_PICTURE * width
        )
        return Tracklet(
            rows,
            float(np.average(maturity[rows], weights=precision[rows])),
            float(precision[rows].sum()),
            np.median(centre[rows], axis=0),
            width,
            seconds,
            float(np.average(standing[rows], weights=weights)) - 8 * bool(lifeless),
        )

    if alone:
        return [summarise(np.array([row])) for row in range(len(frame))]
    chains = _link(np.column_stack([time_ms[frame], centre, size]))
    return [summarise(rows) for chain in chains for rows in _split(chain, maturity, precision)]


def youngest(tracklets: Sequence[Tracklet]) -> Tracklet | None:
    """Give the tracklet that most surely shows the participant."""

    def odds(tracklet: Tracklet) -> float:
        # Proportions tell a small child from an adult well, and from an older child less well.
        beyond = (tracklet.maturity - _SMALL_CHILD) / math.sqrt(2 * tracklet.maturity_variance)
        youth = math.log(math.erfc(beyond) + 1e-30) - 2 * tracklet.maturity
        return youth + tracklet.standing + math.log(min(tracklet.seconds, 5) + 0.01)

    # Clutter can pass for a glimpse of a face, of any age. Beside a clear face it has no say.
    lasting = any(tracklet.seconds >= _LASTING_S for tracklet in tracklets)
    seen = [tracklet for tracklet in tracklets if tracklet.seconds >= _LEAST_CLEAR_S * lasting]
    return max(seen, key=odds, default=None)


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


def typical_maturity(tracklets: Sequence[Tracklet], anchor: Tracklet) -> float:
    """Give the participant's maturity from all the tracklets that resemble the anchor."""
    values, weights = np.array([(item.maturity, item.precision) for item in tracklets]).T
    maturity = anchor.maturity
    for _ in range(3):
        alike = np.abs(values - maturity) < _SAME_PERSON
        maturity = float(np.average(values[alike], weights=weights[alike]))
    return maturity


def choose_rows(
    seen: Observations, tracklets: Sequence[Tracklet], maturity: float, named: Tracklet | None
) -> Ints:
    """Give each frame's row of the participant's face among the candidates, or -1."""
    chosen = np.full(len(seen.time_ms), -1)

    def by_age(tracklet: Tracklet) -> float:
        """Log odds that it is the participant, and not someone of a clearly different age."""
        gap = tracklet.maturity - maturity
        if named is None and maturity > ADULT:  # with no child about, any adult may be the one
            gap = 0.0
        gap = abs(gap) if named else max(gap, 0.0)
        return _OTHER_PERSON * (_OTHER_PERSON * 0.6 - gap) / tracklet.maturity_variance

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
            others += [tracklet] * (tracklet.seconds >= 1 and own > 0.7)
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
            alike = abs(math.log(size / last_size)) < _LINK_LOG_SIZE
            if last_ms < now_ms and step < reach and alike:
                reach, nearest = step, chain
        if nearest is None:
            chains.append(nearest := _Chain(array("q"), face))
            live.append(nearest)
        nearest.rows.append(row)
        nearest.last = face
    return [np.array(chain.rows) for chain in chains]


def _split(rows: Ints, maturity: Floats, precision: Floats) -> Iterator[Ints]:
    """Cut a chain where the face's age jumps, as when a parent moves into the child's place."""
    weight, total = np.cumsum(precision[rows]), np.cumsum((precision * maturity)[rows])
    before, after = weight[:-1], np.maximum(weight[-1] - weight[:-1], 1e-12)
    jump = np.abs(total[:-1] / before - (total[-1] - total[:-1]) / after)
    surprise = jump / np.sqrt(1 / before + 1 / after)
    cut = int(surprise.argmax()) if len(surprise) else None
    if cut is None or surprise[cut] < 3 or jump[cut] < _OTHER_PERSON * 0.6:
        yield rows
    else:
        yield from _split(rows[: cut + 1], maturity, precision)
        yield from _split(rows[cut + 1 :], maturity, precision)

"""From tracks to people: who is left out, who is named, and which tracks are one person."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lookwise.codes.arrays import Bools, Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.room.figures import Figures
from lookwise.room.human import Anchor, Name, Unmatched
from lookwise.room.losses import rejoined, with_losses_filled
from lookwise.room.people import Frames
from lookwise.room.regions import IGNORE, Region, Size
from lookwise.room.stillness import motionless_tracks, pixels_stir
from lookwise.vision.bodies.tracks import link_tracks

NOBODY_THERE = "nobody's head is at that place at that time"

_LEAST_TRACK_MS = 450  # a body that the pose network sees for less is a fluke
_ANCHOR_MS, _ANCHOR_WIDTHS = 500, 1.5
_HIDDEN_SHARE = 0.8
_PICTURE_SHARE = 0.6
_WIDE_OPEN, _AWAKE_SHARE = 0.24, 0.9  # in eye widths, and of the time
_SEATED_MS = 10_000
_MOST_OVERLAP_MS = 1000  # of two tracks of one person, who may be found twice for a moment


@dataclass(frozen=True)
class Identities:
    rows: Ints
    """The figures that are people, by frame and then by person."""
    person: Ints
    """For each of these, a place in `people`."""
    people: list[str]
    """Names, and numbers from 1 for the others, in order of appearance."""
    unmatched: list[Unmatched] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def doubts(self) -> list[str]:
        return ["a figure never moves, and may be a picture or a sleeper"] if self.warnings else []


def row_at(anchor: Anchor, frames: Frames, figures: Figures) -> int | None:
    """Find the figure that an anchor means. Figures are in order of frame."""
    reach = 1 if frames.unrelated else _ANCHOR_MS
    near = frames.time_ms.searchsorted([anchor.time_ms - reach, anchor.time_ms + reach])
    rows = np.arange(*figures.frame.searchsorted(near.astype(figures.frame.dtype)))
    apart = np.abs(figures.spot[rows] - complex(anchor.x, anchor.y)) / figures.width[rows]
    rows, apart = rows[apart < _ANCHOR_WIDTHS], apart[apart < _ANCHOR_WIDTHS]
    late = np.abs(frames.time_ms[figures.frame[rows]] - anchor.time_ms) / reach
    return int(rows[(apart + 3 * late).argmin()]) if len(rows) else None


def identify(
    frames: Frames,
    figures: Figures,
    regions: Sequence[Region],
    names: Sequence[Name],
    size: Size | None,
    *,
    from_pixels: bool,
) -> Identities:
    """Track the figures and apply names, seats and ignored regions. A name always keeps a track."""
    track: Ints
    if frames.unrelated:
        track = np.lexsort((figures.spot.real, figures.frame)).argsort()
    else:
        track = link_tracks(figures.frame, frames.time_ms, figures.place, figures.width)
        if size:
            track = rejoined(track, figures, frames.time_ms, size, _LEAST_TRACK_MS)
    found = [(name, row_at(name.who, frames, figures)) for name in names]
    if size and not frames.unrelated and any(row is None for _, row in found):
        found = _among_the_lost(
            found, frames, *with_losses_filled(figures, track, frames.time_ms, size)
        )
    unmatched = [_unmatched(name, NOBODY_THERE) for name, row in found if row is None]
    pins = {row: name for name, row in found if row is not None}
    track = _split(track, pins, figures)
    tracks = _Tracks(frames, figures, track)
    kept, warnings = tracks.real(regions, {int(track[row]) for row in pins}, from_pixels)
    numbers = np.cumsum(kept)
    pinned = {int(track[row]): name for row, name in pins.items()}
    for number, name in pinned.items():
        kept[number] = name.name.casefold() != IGNORE
    claims = [(number, name.name) for number, name in reversed(pinned.items())]
    claims += [(number, name) for number, name in tracks.seated(regions) if number not in pinned]
    named, refused = tracks.share_out([claim for claim in claims if kept[claim[0]]])
    cause = "someone else has that name at the same time"
    unmatched += [_unmatched(pinned[number], cause) for number in refused if number in pinned]
    labels = [named.get(number, str(numbers[number])) for number in np.flatnonzero(kept).tolist()]
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    person_of = np.zeros(len(kept), np.int32)
    person_of[kept] = [places[label] for label in labels]
    rows = np.flatnonzero(kept[track])
    keys = figures.frame[rows].astype(np.int64) * len(places) + person_of[track[rows]]
    rows = rows[np.unique(keys, return_index=True)[1]]
    return Identities(rows, person_of[track[rows]], list(places), unmatched, warnings)


def _among_the_lost(
    found: Sequence[tuple[Name, int | None]], frames: Frames, filled: Figures, origin: Ints
) -> list[tuple[Name, int | None]]:
    """Let a name that meets nobody mean someone who is kept at that place while lost from sight."""
    pins = []
    for name, row in found:
        if row is None and (kept := row_at(name.who, frames, filled)) is not None:
            row = int(origin[kept])
        pins.append((name, row))
    return pins


def _unmatched(name: Name, cause: str) -> Unmatched:
    return Unmatched(name.who.file, name.who.line, cause)


def _split(track: Ints, pins: dict[int, Name], figures: Figures) -> Ints:
    """Cut a track that was given two names, at its longest break or step between the two."""
    on_track = defaultdict(list)
    for row in sorted(pins):
        on_track[track[row]].append(row)
    track, fresh = track.copy(), track.max(initial=-1) + 1
    for rows in on_track.values():
        for earlier, later in pairwise(rows):
            if pins[earlier].name.casefold() != pins[later].name.casefold():
                own = earlier + np.flatnonzero(track[earlier:] == track[earlier])
                between = figures[own[own <= later]]
                steps = np.diff(between.frame) + np.abs(np.diff(between.place)) / between.width[1:]
                track[own[steps.argmax() + 1 :]], fresh = fresh, fresh + 1
    return track


class _Tracks:
    def __init__(self, frames: Frames, figures: Figures, track: Ints) -> None:
        self._frames, self._figures, self._track = frames, figures, track
        self._frame_ms = np.nan_to_num(frame_offsets(frames.time_ms) - frames.time_ms, nan=1)
        self._ms = self._time_in(np.ones(len(track), bool))

    def _time_in(self, rows: Bools) -> Floats:
        return np.bincount(self._track, self._frame_ms[self._figures.frame] * rows).astype(float)

    def real(
        self, regions: Sequence[Region], named: set[int], from_pixels: bool
    ) -> tuple[Bools, list[str]]:
        """Tell which tracks are people, and warn of those that may be pictures."""
        hidden = np.zeros(len(self._track), bool)
        for region in regions:
            if region.hides_people:
                hidden |= region.holds(self._figures.spot)
        kept = self._time_in(hidden) <= _HIDDEN_SHARE * self._ms
        warnings = []
        if not self._frames.unrelated:
            time_ms = self._frames.time_ms
            if from_pixels:
                kept &= self._ms >= min(_LEAST_TRACK_MS, time_ms[-1] / 2)
            vouched = named | {number for number, _ in self.seated(regions)}
            for number in motionless_tracks(self._figures, time_ms, self._track):
                own = self._figures[self._track == number]
                lives = number in vouched or (from_pixels and pixels_stir(own, time_ms))
                if kept[number] and not lives:
                    # A picture hangs there all along. Only open eyes tell it from a sleeper, and
                    # another tool's keypoints, which show none, may have been smoothed.
                    all_along = np.ptp(time_ms[own.frame]) >= _PICTURE_SHARE * np.ptp(time_ms)
                    is_awake = np.mean(own.opening >= _WIDE_OPEN) > _AWAKE_SHARE
                    kept[number] = not (all_along and is_awake)
                    warnings.append(_motionless_warning(own.spot[0], left_out=not kept[number]))
        kept[list(named)] = True
        return kept, warnings

    def seated(self, regions: Sequence[Region]) -> list[tuple[int, str]]:
        """Give the tracks that stay in a seat, and its name, with the longest stays first."""
        seats = [region for region in regions if region.is_seat]
        if not seats:
            return []
        stays = np.array([self._time_in(seat.holds(self._figures.spot)) for seat in seats])
        longest = stays.max(axis=0)
        order = np.argsort(-longest, kind="stable")
        order = order[(longest > np.minimum(_SEATED_MS, self._ms / 2))[order]]
        return [(number, seats[stays[:, number].argmax()].name) for number in order.tolist()]

    def share_out(self, claims: Sequence[tuple[int, str]]) -> tuple[dict[int, str], list[int]]:
        """Grant names in order, and refuse a track that is seen while its name is in use."""
        order = np.argsort(self._track, kind="stable")
        starts = np.append(0, np.bincount(self._track).cumsum())
        spelling = {name.casefold(): name for _, name in reversed(claims)}
        in_use = {key: np.zeros(len(self._frame_ms), bool) for key in spelling}
        named, refused = {}, []
        for number, name in claims:
            frames = self._figures.frame[order[starts[number] : starts[number + 1]]]
            busy = in_use[name.casefold()]
            if self._frame_ms[frames] @ busy[frames] > min(_MOST_OVERLAP_MS, self._ms[number] / 2):
                refused.append(number)
            else:
                busy[frames], named[number] = True, spelling[name.casefold()]
        return named, refused


def _motionless_warning(spot: complex, *, left_out: bool) -> str:
    figure = f"The figure at ({spot.real:.0f}, {spot.imag:.0f}) never moves"
    if left_out:
        return f"{figure}, and was left out as a picture. A name or a seat would keep it."
    return f"{figure}. It may be asleep. If it is a picture, draw an ignored region around it."

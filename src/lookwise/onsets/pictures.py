"""Trials from the part of a picture that shows the stimulus: a shared screen, or a mirror."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lookwise.codes.arrays import Array, Bools, Floats, blocks_of
from lookwise.codes.boxes import Box
from lookwise.codes.looks import frame_offsets
from lookwise.errors import InputError
from lookwise.media.frames import times_from_first
from lookwise.media.index import index_video, unreadable
from lookwise.onsets.found import Found, Presentation, clock
from lookwise.onsets.thumbnails import read_thumbnails
from lookwise.parallel.batch import Work

_VISIBLE = 24  # levels: noise, flicker and a codec change a thumbnail by less
_CHANGED_CELLS = 4  # a mouse pointer covers fewer
_CUT = 3  # times the largest change in the frames around
_AROUND_MS, _SETTLING_MS = 500, 100
_SHORTEST_MS = 300


def find_changes(video: Path, region: Box, work: Work) -> Found:
    """Give each stretch in which the region shows something, from one cut to the next."""
    index = index_video(video)
    read = partial(read_thumbnails, video.absolute(), region)  # workers have their own folder
    chunks = work.run([(partial(read, chunk), 1 / len(index.chunks)) for chunk in index.chunks])
    container_ms, thumbnails = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
    if not len(container_ms):
        raise unreadable(video, "none of its frames can be decoded")
    found = find_in_thumbnails(times_from_first(container_ms), thumbnails)
    if found is None:
        raise InputError(video, f"nothing changes in {region}", "Check --region")
    return Found(found.presentations, [*index.warnings, *found.notes])


def find_in_thumbnails(time_ms: Floats, thumbnails: Array) -> Found | None:
    """Give None where the picture never changes. Pictures that recur get the same name."""
    steps = np.append(0, _difference(thumbnails[1:], thumbnails[:-1]))
    blank, offset_ms = _is_blank(thumbnails), frame_offsets(time_ms)
    starts = np.flatnonzero(_cuts(time_ms, steps) | np.append(False, np.diff(blank))).tolist()
    if not starts:
        return None
    shown, notes = [], []
    pictures: list[Array] = []
    for first, last in pairwise([0, *starts, len(time_ms)]):
        if blank[first] or offset_ms[last - 1] - time_ms[first] < _SHORTEST_MS:
            continue
        settled = min(np.searchsorted(time_ms, time_ms[first] + _SETTLING_MS), last - 1)
        alike = [_difference(one[None], thumbnails[[settled]])[0] < _VISIBLE for one in pictures]
        if not any(alike):
            pictures.append(thumbnails[settled])
        name = f"picture{[*alike, True].index(True) + 1}"
        if first == 0:
            notes.append(f"{name} is there from the start, to {clock(offset_ms[last - 1])}.")
        confidence = 1 - 0.5 ** max(steps[first] / _VISIBLE, 1)
        shown.append(Presentation(name, time_ms[first], offset_ms[last - 1], confidence))
    return Found(shown, notes)


def _difference(thumbnails: Array, others: Array) -> Floats:
    """Give, for each pair, the change in levels that at least a few cells show."""
    changes = [np.zeros(0)]
    for block in blocks_of(len(thumbnails)):
        one = thumbnails[block]
        other = others[block] if len(others) > 1 else others
        cells = (np.maximum(one, other) - np.minimum(one, other)).max(axis=3).reshape(len(one), -1)
        changes.append(np.sort(cells, axis=1)[:, -_CHANGED_CELLS])
    return np.concatenate(changes)


def _is_blank(thumbnails: Array) -> Bools:
    """Mark the frames with the picture between trials: a plain one, that comes back most often."""
    colours = np.median(thumbnails[:, ::3, ::3], axis=(1, 2)).astype(np.uint8)
    plain = _difference(thumbnails, colours[:, None, None]) < _VISIBLE
    best, most = np.zeros(len(plain), bool), (0, 0)
    for colour in np.unique(colours[plain] // 8 * 8 + 4, axis=0).astype(int):
        same = plain & (np.abs(colours - colour).max(axis=1) < _VISIBLE)
        # Of a patch that lights up in each trial, the darker state is the blank one.
        merit = (int(np.diff(same, prepend=False, append=False).sum()), -colour.sum())
        if merit > most:
            best, most = same, merit
    return best


def _cuts(time_ms: Floats, steps: Floats) -> Bools:
    """Mark the first frame of each sudden change. The movement within a film is none."""
    frame_ms = max(float(np.median(frame_offsets(time_ms) - time_ms)), 1)
    settling = round(_SETTLING_MS / frame_ms)
    reach = max(round(_AROUND_MS / frame_ms), settling + 1)
    around = sliding_window_view(np.pad(steps, reach), 2 * reach + 1)
    before, after = around[:, :reach].max(axis=1), around[:, reach + settling + 1 :].max(axis=1)
    return np.asarray((steps >= _VISIBLE) & (steps > _CUT * np.maximum(before, after)))

"""Linking the bodies of all frames into tracks, by place and size alone.

This pass sees the whole recording, so it also stitches the chunks that were observed apart.
"""

from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from lookwise.arrays import Floats, Ints
from lookwise.vision.body_points import HEAD_AND_SHOULDERS, centroid, head_centroid, head_width

_LONGEST_GAP_S = 2.0
_COAST_S = 0.5  # how long a lost person is taken to keep moving as they were
# In head widths. A brisk walk is ten a second.
_JITTER = 1.5
_SPEED = 10.0
_FARTHEST = 7.0
_VELOCITY_MEMORY_S = 0.3
_NEVER = 1e6


def link_tracks(frame: Ints, time_ms: Floats, keypoints: Floats) -> Ints:
    """Give each body's track, numbered from 0 as they appear. `frame` must be sorted."""
    places = head_centroid(keypoints)
    for points in (keypoints[:, HEAD_AND_SHOULDERS], keypoints):
        headless = np.isnan(places[:, 0])
        places[headless] = centroid(points[headless])
    place = np.nan_to_num(places) @ np.array([1, 1j])
    width = np.maximum(head_width(keypoints), 2.0)
    track = np.empty(len(frame), int)
    velocity = np.zeros(len(frame), complex)
    seconds = time_ms[frame] / 1000
    latest = np.empty(0, int)  # the last body of each open track
    count = 0
    starts = np.flatnonzero(np.diff(frame, prepend=-1, append=-1))
    for start, stop in pairwise(starts.tolist()):
        rows = np.arange(start, stop)
        just_before = frame[latest] == frame[start] - 1
        latest = latest[just_before | (seconds[start] - seconds[latest] <= _LONGEST_GAP_S)]
        gap = np.maximum(seconds[start] - seconds[latest], 1e-3)
        expected = place[latest] + velocity[latest] * np.minimum(gap, _COAST_S)
        old, new = _match(expected, width[latest], gap, place[rows], width[rows])
        before, after, gap = latest[old], rows[new], gap[old]
        weight = gap / (gap + _VELOCITY_MEMORY_S)
        velocity[after] = velocity[before] * (1 - weight)
        velocity[after] += (place[after] - place[before]) / gap * weight
        width[after] += (1 - weight) * (width[before] - width[after])
        track[after], latest[old] = track[before], after
        if len(after) < len(rows):
            fresh = np.delete(rows, new)
            fresh = fresh[np.argsort(place[fresh].real, kind="stable")]
            track[fresh] = count + np.arange(len(fresh))
            count += len(fresh)
            latest = np.concatenate([latest, fresh])
    return track


def _match(
    expected: Floats, widths: Floats, gap: Floats, places: Floats, new_widths: Floats
) -> tuple[Ints, Ints]:
    distance = np.abs(expected[:, None] - places) / np.maximum(widths[:, None], new_widths)
    reach = np.minimum(_JITTER + _SPEED * gap, _FARTHEST)[:, None]
    growth = np.abs(np.log(widths[:, None] / new_widths))
    cost = np.where((distance < reach) & (growth < 1), distance + growth + gap[:, None], _NEVER)
    # A capped cost lets a track go unmatched, where two far swaps would match more of them.
    old, new = linear_sum_assignment(np.minimum(cost, _FARTHEST + _LONGEST_GAP_S))
    matched = cost[old, new] < _NEVER
    return old[matched], new[matched]

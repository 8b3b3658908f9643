"""From a face's gaze to a look in every frame, those with no eyes to see included."""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Array, Bools, Floats
from lookwise.codes.looks import frame_offsets
from lookwise.screen.calibration import AWAY, Screen
from lookwise.screen.time_model import TimeModel, normalised
from lookwise.screen.track import FaceTrack, runs_of

DARK, OUT_OF_FRAME, COVERED, NO_FACE = "dark", "out of frame", "covered", "no face"

_DARK_LEVEL = 12
_TURNED_DEG = 40.0  # past this, the eyes can hardly reach the screen
_BLINK_MS = 400
_EDGE_MS = 150
_SHUT_AWAY = 0.9


@dataclass(frozen=True)
class Decoded:
    """One row a frame."""

    probabilities: Floats
    """Of image left, image right and away. NaN where the frame is missing."""
    reason: Array
    """Why the frame is missing, or empty."""


def decode_stills(track: FaceTrack, screen: Screen, likelihoods: Floats) -> Decoded:
    """Judge each picture by itself."""
    probabilities = normalised(likelihoods * (0.4, 0.4, 0.2))
    probabilities[~track.has_gaze & (_turned(track, screen) | track.shut)] = _mostly_away(
        _SHUT_AWAY
    )
    return _with_reasons(track, probabilities, np.zeros(len(probabilities), bool))


def decode(track: FaceTrack, screen: Screen, likelihoods: Floats, model: TimeModel) -> Decoded:
    """Judge each frame with its neighbours, so that a blink is no look away."""
    likelihoods = likelihoods * _shares(likelihoods[track.has_gaze])
    probabilities = model.smooth(track.time_ms, likelihoods)
    looks_away = probabilities.argmax(axis=1) == AWAY
    turned, offset_ms = _turned(track, screen), frame_offsets(track.time_ms)
    gone = track.vacated.copy()
    for first, last in runs_of(~track.has_gaze):
        gap, time_ms = slice(first, last), track.time_ms[first:last]
        length_ms = offset_ms[last - 1] - time_ms[0]
        ends = [end for end in (first - 1, last) if 0 <= end < len(gone)]
        away_ends = [end for end in ends if looks_away[end]]
        signs_ms = np.sort([*track.time_ms[away_ends], *time_ms[turned[gap]]])
        if length_ms <= _BLINK_MS and ends and not len(signs_ms):
            continue
        if len(signs_ms):
            probabilities[gap] = _mostly_away(model.unseen_away[len(away_ends) == len(ends)])
            probabilities[gap][_distance(time_ms, signs_ms) > model.away_limit_ms] = np.nan
        elif length_ms > model.covered_limit_ms * len(ends) / 2:
            probabilities[gap] = np.where(track.shut[gap, None], _mostly_away(_SHUT_AWAY), np.nan)
        if length_ms > _BLINK_MS:
            gone[gap] |= _left_the_picture(track, first, last)
    unseen = ~track.found & ((track.picture_brightness < _DARK_LEVEL) | track.displaced | gone)
    probabilities[unseen] = np.nan
    return _with_reasons(track, probabilities, gone)


def _shares(likelihoods: Floats) -> Floats:
    """Give this recording's own share of each look, so that doubtful frames keep its preference."""
    shares = np.full(3, 1 / 3)
    for _ in range(8):
        shares = 0.9 * normalised(normalised(likelihoods * shares).sum(axis=0) + 5) + 0.1 / 3
    return shares


def _turned(track: FaceTrack, screen: Screen) -> Bools:
    return np.asarray(np.abs(track.head_deg - (0, screen.pitch_deg)).max(axis=1) > _TURNED_DEG)


def _mostly_away(chance: float) -> Floats:
    return np.array([(1 - chance) / 2, (1 - chance) / 2, chance])


def _distance(values: Floats, marks: Floats) -> Floats:
    """Give each value's distance to the nearest of the sorted marks."""
    after = np.searchsorted(marks, values).clip(max=len(marks) - 1)
    return np.asarray(np.abs(values - marks[[after, (after - 1).clip(0)]]).min(axis=0))


def _left_the_picture(track: FaceTrack, first: int, last: int) -> Bools:
    """Mark the faceless runs of a gap that begin or end with the face crossing the edge."""
    gone = np.zeros(last - first, bool)
    for start, stop in runs_of(~track.found[first:last]):
        gone[start:stop] = _crosses(track, first + start - 1, -1) or _crosses(
            track, first + stop, 1
        )
    return gone


def _crosses(track: FaceTrack, frame: int, inward: int) -> bool:
    """Whether the face in a frame next to a gap would, moving as it does, be half outside."""
    if not 0 <= frame < len(track.time_ms):
        return False
    frames = np.clip([frame, frame + 2 * inward], 0, len(track.time_ms) - 1)
    (centre, before), width = track.box[frames, :2] + track.box[frames, 2:] / 2, track.box[frame, 2]
    elapsed_ms = max(np.ptp(track.time_ms[frames]), 1)
    centre += np.nan_to_num(centre - before) * _EDGE_MS / elapsed_ms
    return bool(np.minimum(centre, track.picture_size[frame] - centre).min() < width / 4)


def _with_reasons(track: FaceTrack, probabilities: Floats, gone: Bools) -> Decoded:
    causes = {
        "": ~np.isnan(probabilities[:, 0]),
        DARK: np.fmin(track.brightness, track.picture_brightness) < _DARK_LEVEL,
        COVERED: track.found,
        OUT_OF_FRAME: gone,
    }
    first = np.select(list(causes.values()), range(len(causes)), -1)
    return Decoded(probabilities, np.array([*causes, NO_FACE], object)[first])

"""Moments at which the stimulus's place is known, and what they reveal about mirroring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.codes.sides import Mirroring
from lookwise.screen.calibration import CENTRE, IMAGE_LEFT, IMAGE_RIGHT, UNKNOWN
from lookwise.screen.decoding import Decoded
from lookwise.screen.track import FaceTrack

_LEAST_SEEN_MS = 1000
_LEAST_ATTENTION = 0.5
_CLEAR_SHARE = 0.8
_LEAST_APART_DEG = 8


@dataclass(frozen=True)
class KnownMoment:
    """A stretch in which one stimulus drew the participant's eyes, such as a calibration target.

    It should start once the eyes have had time to get there.
    """

    onset_ms: float
    offset_ms: float
    place: Literal["left", "right", "center"]
    """The participant's side of the screen."""


def places_at(time_ms: Floats, moments: Sequence[KnownMoment]) -> Array:
    """Give each frame's known place, or an empty string."""
    places = np.full(len(time_ms), "", "U6")
    for moment in moments:
        places[(time_ms >= moment.onset_ms) & (time_ms < moment.offset_ms)] = moment.place
    return places


def image_places(places: Array, mirroring: Mirroring) -> Ints:
    """Turn the participant's places into those that `calibrate` takes."""
    cases = [places == mirroring.convert(side) for side in ("left", "right", "center")]
    return np.select(cases, [IMAGE_LEFT, IMAGE_RIGHT, CENTRE], UNKNOWN)


def detect_mirroring(
    tracks: Sequence[FaceTrack], decoded: Sequence[Decoded], places: Sequence[Array]
) -> Mirroring:
    """Say yes or no only where the eyes followed a target on each side, and both sides agree."""
    place = np.concatenate(places)
    yaw = np.concatenate([track.gaze_deg[:, 0] for track in tracks])
    length_ms = np.concatenate([frame_offsets(track.time_ms) - track.time_ms for track in tracks])
    look = np.concatenate([np.nan_to_num(item.probabilities).argmax(axis=1) for item in decoded])
    on_screen = ~np.isnan(yaw) & np.isin(look, (IMAGE_LEFT, IMAGE_RIGHT))
    rightward, median_yaw = [], []
    for side in ("left", "right"):
        seen = on_screen & (place == side)
        needed_ms = max(_LEAST_SEEN_MS, _LEAST_ATTENTION * length_ms[place == side].sum())
        if length_ms[seen].sum() < needed_ms:
            return Mirroring(evidence=f"too little looking during the {side} targets")
        rightward.append(float(np.average(look[seen] == IMAGE_RIGHT, weights=length_ms[seen])))
        median_yaw.append(np.median(yaw[seen]))
    evidence = (
        f"gaze went toward the image's right for {rightward[0]:.0%} of left targets "
        f"and {rightward[1]:.0%} of right targets"
    )
    if abs(median_yaw[0] - median_yaw[1]) >= _LEAST_APART_DEG:
        if min(rightward[0], 1 - rightward[1]) >= _CLEAR_SHARE:
            return Mirroring("no", evidence)
        if min(1 - rightward[0], rightward[1]) >= _CLEAR_SHARE:
            return Mirroring("yes", evidence)
    return Mirroring(evidence=f"unclear: {evidence}")

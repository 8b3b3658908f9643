"""A verdict on each recording, which tells a lab which videos need a human."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.codes.looks import frame_offsets
from lookwise.screen.calibration import AWAY, Screen
from lookwise.screen.decoding import Decoded
from lookwise.screen.track import FaceTrack

# For each measure: below the first value a human should check, below the second they should code.
_LIMITS = {
    "coverage": (0.8, 0.5, "much of it could not be coded"),
    "eye_span_px": (42, 28, "the face is small"),
    "face_brightness": (30, 15, "the face is dark"),
    "separation": (2.0, 1.2, "the two sides are hard to tell apart"),
    "confidence": (0.88, 0.75, "many codes are doubtful"),
}
_LEAST_ON_SCREEN = 0.25


@dataclass(frozen=True)
class Quality:
    verdict: Literal["good", "check", "poor"]
    reasons: tuple[str, ...]
    coverage: float
    """The share of the time that is not `missing`."""
    eye_span_px: float | None
    """The median distance between the outer eye corners."""
    face_brightness: float | None
    """The face's median level, 0 to 255."""
    separation: float | None
    """The median distance of looks at the screen from the boundary, in standard errors."""
    confidence: float | None
    """The mean probability of the look given."""


def judge(
    track: FaceTrack, screen: Screen, decoded: Decoded, confidences: Floats, doubts: list[str]
) -> Quality:
    """Measure a recording and its looks' `confidences`. Any of `doubts` makes it one to check."""
    offset_ms, coded = frame_offsets(track.time_ms), decoded.reason == ""
    gaze, sd = screen.aim(track)
    on = track.has_gaze & (np.nan_to_num(decoded.probabilities).argmax(axis=1) != AWAY)
    margins = np.abs(gaze[on, 0] - screen.boundary_deg) / np.hypot(
        sd[on, 0], screen.boundary_sd_deg
    )
    if screen.layout == "single" or screen.spots:
        margins = margins[:0]
    coverage = round(float((offset_ms - track.time_ms)[coded].sum() / offset_ms[-1]), 3)
    measures = {
        "eye_span_px": _median(track.eye_span[track.found]),
        "face_brightness": _median(track.brightness[track.found]),
        "separation": _median(margins),
        "confidence": round(float(confidences[coded].mean()), 3) if coded.any() else None,
    }
    reasons, poor = list(doubts), False
    if track.has_gaze.any() and on.sum() < _LEAST_ON_SCREEN * track.has_gaze.sum():
        reasons.append("nearly all gaze is away, as it would be with the camera beside the screen")
    for name, value in ({"coverage": coverage} | measures).items():
        check_below, poor_below, reason = _LIMITS[name]
        if value is not None and value < check_below:
            reasons.append(reason)
            poor |= value < poor_below
    return Quality(
        "poor" if poor else "check" if reasons else "good", (*reasons,), coverage, **measures
    )


def _median(values: Floats) -> float | None:
    return round(float(np.median(values)), 1) if len(values) else None

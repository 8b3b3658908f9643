"""Where the camera is: the prior that follows from it, and whether a visit's gaze fits."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from lookwise.codes.looks import frame_offsets
from lookwise.screen.calibration import LAPTOP, Prior, Screen
from lookwise.screen.track import FaceTrack

Camera = Literal["top", "bottom", "left", "right", "between"]
"""At an edge of the screen as the participant sees it, or between two monitors."""

# The way from the camera to the screen's centre, toward the image's right and upward.
_WAYS = {"top": (0, -1), "bottom": (0, 1), "left": (-1, 0), "right": (1, 0), "between": (0, 0)}
_STIMULUS_SHARE = 0.3  # of the screen's width, from its centre
_BEZEL_DEG = 1.0
_USUAL_SHAPE = 0.63  # height over width
_MONITOR_CM, _TWO_MONITORS_CM = (42.0, 25.0), (110.0, 30.0)
_USUAL_DISTANCE_CM, _USUAL_DISTANCE_IN_WIDTHS = 55.0, 1.1

# In log likelihood: what another setup must gain to be taken, and to be suggested.
_TAKEN, _SUGGESTED = 1.0, 2.0
_LEAST_VISIT_MS = 400
_ON_A_SIDE, _BETWEEN = 0.4, (0.2, 0.6)  # in sides: from a monitor's middle, and from the centre
_MOST_OFF_CENTRE = 0.15  # in sides
_MOST_BETWEEN = 0.25  # of the time at the monitors


def prior_for(
    camera: Camera, screen_cm: tuple[float, float] | None = None, distance_cm: float | None = None
) -> Prior:
    """Give what to expect of gaze in an unmirrored picture."""
    if screen_cm or distance_cm:
        width, height = screen_cm or (_TWO_MONITORS_CM if camera == "between" else _MONITOR_CM)
        distance = distance_cm or max(_USUAL_DISTANCE_CM, _USUAL_DISTANCE_IN_WIDTHS * width)
        side_deg = math.degrees(math.atan(_STIMULUS_SHARE * width / distance))
        spread, tall = 0.15 if screen_cm and distance_cm else 0.3, height / width / _USUAL_SHAPE
    elif camera == "top":
        return LAPTOP
    else:
        side_deg, spread, tall = (22.0, 0.25, 0.55) if camera == "between" else (12.0, 0.24, 1.0)
    across, up = _WAYS[camera]
    edge_deg = math.degrees(math.atan(math.tan(math.radians(side_deg)) / 2 / _STIMULUS_SHARE))
    pitch_per_side = -up * LAPTOP.pitch_per_side * tall
    return Prior(
        boundary_deg=across * (edge_deg + _BEZEL_DEG),
        boundary_sd_deg=3.5 if across else LAPTOP.boundary_sd_deg,
        side_deg=side_deg,
        log_side_sd=spread,
        pitch_deg=pitch_per_side * side_deg + up * _BEZEL_DEG,
        pitch_sd_deg=LAPTOP.pitch_sd_deg if up else 8.0,
        boundary_per_side=across * edge_deg / side_deg,
        pitch_per_side=pitch_per_side,
        tall=tall,
    )


def fit_unknown_camera(
    tracks: Sequence[FaceTrack], fit: Callable[[Prior], Screen], usual: Prior
) -> tuple[Prior, Screen]:
    """Give the usual prior and its fit, or those of two monitors if the gaze plainly shows them.

    Looks far out to one side alone may be at a parent, so both sides must have been visited, about
    equally far out, with few looks where a laptop's stimuli would be.
    """
    screen, wide_prior = fit(usual), prior_for("between")
    if screen.layout != "single":
        wide = fit(wide_prior)
        is_likelier = (
            wide.side_deg > 1.5 * usual.side_deg and wide.evidence > screen.evidence + _TAKEN
        )
        if is_likelier and _shows_two_monitors(tracks, wide):
            return wide_prior, wide
    return usual, screen


def better_camera(screen: Screen, fit: Callable[[Prior], Screen], mirrored: bool) -> Camera | None:
    """Give the place of a camera that would explain the gaze far better, if there is one."""
    evidence: dict[Camera, float] = {}
    for camera in ("top", "bottom", "left", "right"):
        prior = prior_for(camera)
        evidence[camera] = fit(prior.in_a_mirror() if mirrored else prior).evidence
    best = max(evidence, key=evidence.__getitem__)
    return best if evidence[best] > screen.evidence + _SUGGESTED else None


def _shows_two_monitors(tracks: Sequence[FaceTrack], screen: Screen) -> bool:
    if abs(screen.boundary_deg) > _MOST_OFF_CENTRE * screen.side_deg:
        return False
    spent_ms = np.zeros(3)
    for track in tracks:
        across, up = (screen.aim(track)[0] - (screen.boundary_deg, screen.pitch_deg)).T
        across, up = across / screen.side_deg, up / screen.side_deg
        between = (np.abs(across) > _BETWEEN[0]) & (np.abs(across) < _BETWEEN[1])
        places = [np.abs(across + 1) < _ON_A_SIDE, np.abs(across - 1) < _ON_A_SIDE, between]
        spent_ms += places @ ((frame_offsets(track.time_ms) - track.time_ms) * (np.abs(up) < 0.7))
    *sides_ms, between_ms = spent_ms
    return bool(min(sides_ms) >= _LEAST_VISIT_MS and between_ms < _MOST_BETWEEN * sum(sides_ms))

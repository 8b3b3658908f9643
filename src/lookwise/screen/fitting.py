"""A visit's screen and mirroring, from its gaze and from all that is known of the setup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookwise.codes.arrays import Ints
from lookwise.codes.sides import Mirroring
from lookwise.screen.calibration import LAPTOP, Prior, Screen, calibrate
from lookwise.screen.camera import better_camera, fit_unknown_camera, prior_for
from lookwise.screen.coder import Coder, LabModel
from lookwise.screen.known import KnownMoment, detect_mirroring, image_places, places_at
from lookwise.screen.places import spots_of
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.targets import Fixations, Target
from lookwise.screen.track import FaceTrack

_UNUSUAL_SCREEN = "the screen seems to be of an unusual size, or off centre"
_OTHER_CAMERA = "the gaze better fits a camera at the screen's {0}: if so, give --camera {0}"
_TAKEN_AS_WIDE = "the sides were taken to be far apart: if they are, give --camera between"
_UNSURE_PLACE = "the screen's place is unsure: give its size and distance, or --calibration"
_NO_TARGETS = "the calibration file has no target for it"
_MOST_UNSURE = 0.35  # the boundary's standard error, in sides


@dataclass(frozen=True)
class Fit:
    coder: Coder
    mirroring: Mirroring
    known: list[Ints]
    """For each clip, each frame's known place."""
    doubts: list[str]
    """How the gaze does not fit what was assumed."""


class Fitter:
    def __init__(
        self,
        tracks: Sequence[FaceTrack],
        settings: ScreenSettings,
        model: LabModel,
        gaze_network: str | None,
    ) -> None:
        self._tracks, self._settings = tracks, settings
        self._stills = settings.stills or all(len(track.time_ms) == 1 for track in tracks)
        self._model = model.for_readings_of(gaze_network)
        is_described = bool(settings.camera or settings.screen_cm or settings.distance_cm)
        self._may_be_wide = not is_described and model.prior == LAPTOP
        if is_described:
            prior = prior_for(settings.camera or "top", settings.screen_cm, settings.distance_cm)
            prior = LabModel(prior).for_readings_of(gaze_network).prior
            self._model = replace(self._model, prior=prior)

    def fit(
        self, moments: Sequence[Sequence[KnownMoment]], targets: Sequence[Sequence[Target]]
    ) -> Fit:
        """Both are given for each clip. Targets at known points have the last word."""
        tracks, mirroring = self._tracks, Mirroring.stated(self._settings.mirrored)
        coder = self._coder(mirroring)
        places = [places_at(one.time_ms, own) for one, own in zip(tracks, moments, strict=True)]
        fixations = Fixations.of(coder.screen, tracks, targets)
        has_moments, is_open = not self._stills and any(moments), self._settings.mirrored is None
        if is_open and any(targets):
            mirroring = fixations.mirroring()
        elif is_open and has_moments:
            mirroring = detect_mirroring(tracks, list(map(coder.decode, tracks)), places)
        # Where the mirroring is only assumed, the sides of the moments cannot be trusted.
        if mirroring.state == "assumed no":
            places = [np.where(place == "center", place, "") for place in places]
        known = [image_places(place, mirroring) for place in places]
        if has_moments or (is_open and mirroring.mirrored):
            coder = self._coder(mirroring, known)
        if any(targets):
            screen, doubts = fixations.fit(coder.screen, mirroring)
            return Fit(replace(coder, screen=screen), mirroring, known, doubts)
        doubts = [_NO_TARGETS] if self._settings.calibration else []
        return Fit(coder, mirroring, known, doubts + self._doubts(coder, mirroring, known))

    def _coder(self, mirroring: Mirroring, known: list[Ints] | None = None) -> Coder:
        model = self._model.in_a_mirror() if mirroring.mirrored else self._model
        fit = self._fitting(mirroring, known)
        if self._may_be_wide and not self._stills:
            prior, screen = fit_unknown_camera(self._tracks, fit, model.prior)
            return Coder(screen, replace(model, prior=prior))
        return Coder(fit(model.prior), model, stills=self._stills)

    def _fitting(self, mirroring: Mirroring, known: list[Ints] | None) -> Callable[[Prior], Screen]:
        layout, spots = self._settings.layout, spots_of(self._settings.places, mirroring)
        if self._stills:
            return lambda prior: prior.screen(layout, spots)
        return lambda prior: calibrate(self._tracks, layout, known, prior, spots)

    def _doubts(self, coder: Coder, mirroring: Mirroring, known: list[Ints]) -> list[str]:
        if self._stills:
            return []
        screen = coder.screen
        if self._may_be_wide and coder.model.prior == prior_for("between"):
            return [_TAKEN_AS_WIDE]
        camera = better_camera(screen, self._fitting(mirroring, known), mirroring.mirrored)
        if camera is not None:
            return [_OTHER_CAMERA.format(camera)]
        if not coder.model.prior.expects(screen):
            return [_UNUSUAL_SCREEN]
        return [_UNSURE_PLACE] if screen.boundary_sd_deg > _MOST_UNSURE * screen.side_deg else []

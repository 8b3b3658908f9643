"""All that turns one visit's faces into looks."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.screen.calibration import LAPTOP, Prior, Screen
from lookwise.screen.decoding import Decoded, decode, decode_stills
from lookwise.screen.learning.clusters import Clusters
from lookwise.screen.learning.correction import Correction
from lookwise.screen.time_model import TimeModel, default_time_model
from lookwise.screen.track import FaceTrack
from lookwise.vision.faces.observer import face_models

# How much higher the gaze network of 0.1.0 and 0.2.0 reads a real face's pitch, and the spread.
_OLD_NETWORK_HIGHER_DEG = (9.0, 4.0)


@dataclass(frozen=True)
class LabModel:
    """What holds for all of a lab's recordings. The defaults are for any laptop.

    Its sides are those of an unmirrored picture.
    """

    prior: Prior = LAPTOP
    time_model: TimeModel = field(default_factory=default_time_model)
    correction: Correction | None = None
    gaze_network: str | None = None
    """The SHA-256 of the network whose readings it was fitted to. None is today's."""

    def in_a_mirror(self) -> "LabModel":
        correction = self.correction and self.correction.in_a_mirror()
        return replace(self, prior=self.prior.in_a_mirror(), correction=correction)

    def for_readings_of(self, gaze_network: str | None) -> "LabModel":
        """Carry the model over from its own gaze network to the one that made some observations.

        The screen's place and the looks' lengths hold. The correction does not: it mends the
        errors of one network, from that network's hidden layer.
        """
        today = (None, face_models()["gaze"])
        older = (gaze_network not in today) - (self.gaze_network not in today)
        if not older:
            return self
        shift_deg, shift_sd_deg = _OLD_NETWORK_HIGHER_DEG
        prior = replace(
            self.prior,
            pitch_deg=self.prior.pitch_deg + older * shift_deg,
            pitch_sd_deg=math.hypot(self.prior.pitch_sd_deg, shift_sd_deg),
        )
        return LabModel(prior, self.time_model, None, gaze_network)


@dataclass(frozen=True)
class Coder:
    screen: Screen
    model: LabModel
    clusters: Clusters | None = None
    """Learned from this visit's own labels."""
    stills: bool = False

    def likelihoods(self, track: FaceTrack) -> Floats:
        likelihoods = self.screen.likelihoods(track)
        if not track.has_gaze.any():
            return likelihoods
        if self.model.correction is not None:
            likelihoods *= np.exp(self.model.correction.log_odds(track, self.screen))
        if self.clusters is not None:
            likelihoods = self.clusters.temper(track, likelihoods)
        return likelihoods

    def decode(self, track: FaceTrack) -> Decoded:
        if self.stills:
            return decode_stills(track, self.screen, self.likelihoods(track))
        return decode(track, self.screen, self.likelihoods(track), self.model.time_model)

    def with_chances(self, track: FaceTrack, decoded: Decoded, chances: Floats) -> Decoded:
        """Judge by another model's probabilities. What nobody could see stays missing."""
        if not self.stills:
            chances = self.model.time_model.smooth(track.time_ms, chances)
        return Decoded(np.where((decoded.reason == "")[:, None], chances, np.nan), decoded.reason)

"""All that turns one visit's faces into looks."""

from dataclasses import dataclass, field, replace

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.screen.calibration import LAPTOP, Prior, Screen
from lookwise.screen.decoding import Decoded, decode, decode_stills
from lookwise.screen.learning.clusters import Clusters
from lookwise.screen.learning.correction import Correction
from lookwise.screen.time_model import TimeModel, default_time_model
from lookwise.screen.track import FaceTrack


@dataclass(frozen=True)
class LabModel:
    """What holds for all of a lab's recordings. The defaults are for any laptop.

    Its sides are those of an unmirrored picture.
    """

    prior: Prior = LAPTOP
    time_model: TimeModel = field(default_factory=default_time_model)
    correction: Correction | None = None

    def in_a_mirror(self) -> "LabModel":
        prior = replace(self.prior, boundary_deg=-self.prior.boundary_deg)
        return LabModel(prior, self.time_model, self.correction and self.correction.in_a_mirror())


@dataclass(frozen=True)
class Coder:
    screen: Screen
    model: LabModel
    correction: Correction | None = None
    """Learned from this visit's own labels."""
    clusters: Clusters | None = None
    stills: bool = False

    def likelihoods(self, track: FaceTrack) -> Floats:
        likelihoods = self.screen.likelihoods(track)
        if not track.has_gaze.any():
            return likelihoods
        if self.model.correction is not None:
            likelihoods *= np.exp(self.model.correction.log_odds(track, self.screen))
        if self.clusters is not None:
            likelihoods = self.clusters.temper(track, likelihoods)
        if self.correction is not None:
            likelihoods *= np.exp(self.correction.log_odds(track, self.screen))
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

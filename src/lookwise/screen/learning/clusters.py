"""What each look is like in one visit: a cluster of gaze, head pose and the eyes' appearance.

Labels anchor the clusters, and all the other frames shape them. They temper the screen's geometry
and never replace it, since a cluster alone can drift.
"""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.screen.calibration import AWAY, Screen
from lookwise.screen.learning.correction import main_directions, softmax
from lookwise.screen.track import FaceTrack

_SAY = 0.3  # the clusters' share of the log odds
_FREEDOM = 5  # of Student's t, whose tails forgive a frame that is far out
_PRIOR_FRAMES = 30
_AWAY_SD_DEG = (20.0, 15.0)
# These bring the other columns to about the scale of degrees.
_DOUBT_SCALE, _HIDDEN_SCALE = 20, 10


@dataclass(frozen=True)
class Clusters:
    screen: Screen
    hidden: Floats
    """The main directions of the gaze network's hidden layer."""
    means: Floats
    scatters: Floats

    @classmethod
    def broad(cls, track: FaceTrack, screen: Screen) -> "Clusters":
        """Give the clusters that geometry expects, from frames that all have a gaze."""
        hidden = _HIDDEN_SCALE * main_directions(track.features.astype(float))
        points = _points(track, screen, hidden)
        means = np.tile(points.mean(axis=0), (3, 1))
        means[:AWAY, 1] = screen.pitch_deg
        apart = screen.side_deg * (screen.layout == "sides")
        means[:AWAY, 0] = screen.boundary_deg + np.array([-apart, apart])
        scatters = np.tile(np.cov(points.T, bias=True) + np.eye(points.shape[1]), (3, 1, 1))
        scatters[AWAY, :2, :2] += np.diag(_AWAY_SD_DEG) ** 2
        return cls(screen, hidden, means, scatters)

    def refitted(self, track: FaceTrack, chances: Floats, broad: "Clusters") -> "Clusters":
        """Take a step toward frames with these chances of each look, held back by `broad`."""
        points = _points(track, self.screen, self.hidden)
        if self.screen.layout == "single":
            on = chances[:, :AWAY].mean(axis=1)
            chances = np.column_stack([on, on, chances[:, AWAY]])
        weights = chances * (_FREEDOM + points.shape[1]) / (_FREEDOM + self._distances(points))
        means = _blend(weights.T @ points, weights.sum(axis=0)[:, None], broad.means, _PRIOR_FRAMES)
        offsets = points - means[:, None]
        left, right, away = offsets.mT * weights.T[:, None] @ offsets
        # The sides share one shape, so that the side looked at less is not the vaguer.
        side = _blend(left + right, chances[:, :AWAY].sum(), broad.scatters[0], _PRIOR_FRAMES / 10)
        away = _blend(away, chances[:, AWAY].sum(), broad.scatters[AWAY], _PRIOR_FRAMES)
        scatters = np.array([side, side, away]) + np.eye(points.shape[1])
        return Clusters(self.screen, self.hidden, means, scatters)

    def temper(self, track: FaceTrack, likelihoods: Floats) -> Floats:
        distances = self._distances(_points(track, self.screen, self.hidden))
        power = _FREEDOM + self.means.shape[1]
        own = -(np.linalg.slogdet(self.scatters)[1] + power * np.log1p(distances / _FREEDOM)) / 2
        return softmax(_SAY * own + (1 - _SAY) * np.log(likelihoods + 1e-30))

    def _distances(self, points: Floats) -> Floats:
        offsets = points - self.means[:, None]
        return np.asarray((offsets @ np.linalg.inv(self.scatters) * offsets).sum(axis=2).T)


def _blend(total: Floats, count: Floats | float, usual: Floats, usual_count: float) -> Floats:
    return np.asarray((total + usual_count * usual) / (count + usual_count))


def _points(track: FaceTrack, screen: Screen, hidden: Floats) -> Floats:
    gaze, sd = screen.aim(track)
    doubt = _DOUBT_SCALE * np.log(sd).mean(axis=1)
    return np.column_stack([gaze, np.nan_to_num(track.head_deg), doubt, track.features @ hidden])

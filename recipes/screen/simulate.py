"""Gaze tracks without pixels, for choosing and testing the calibration's constants.

They are harder than the rendered recordings: the estimate has a bias and a gain, the camera is off
centre, and looks away return to the same few places, as to a parent or a toy.
"""

import numpy as np
from scipy.signal import lfilter

from lookwise.codes.arrays import Array
from lookwise.screen.track import FaceTrack

_FRAME_MS = 1000 / 15
_FIXATION_FRAMES = 8


def track_of(gaze_deg: Array, sd_deg: float = 3.0, frame_ms: float = _FRAME_MS) -> FaceTrack:
    """Give the track of a still, well-lit face with this gaze. NaN rows have no face."""
    count = len(gaze_deg)
    present = np.where(np.isnan(gaze_deg[:, :1]), np.nan, 1.0)
    return FaceTrack(
        time_ms=np.arange(count) * frame_ms,
        view=np.tile((0, 0, 640, 480), (count, 1)),
        picture_brightness=np.full(count, 100.0),
        box=present * (260, 180, 120, 120),
        brightness=present[:, 0] * 100,
        eye_span=present[:, 0] * 70,
        head_deg=present * (0, -5),
        gaze_deg=gaze_deg,
        gaze_sd_deg=present * (sd_deg, 1.5 * sd_deg),
        features=np.zeros((count, 0)),
        openness=present[:, 0] * 0.9,
        turned=present[:, 0] * 0,
        shut=np.zeros(count, bool),
        frozen=np.zeros(count, bool),
        displaced=np.zeros(count, bool),
        vacated=np.zeros(count, bool),
    )


def simulate(
    seed: int, preference: float, away_share: float, seconds: float = 60
) -> tuple[FaceTrack, Array]:
    """Give a track and its true looks: 0 image left (`preference`), 1 image right, 2 away."""
    random = np.random.default_rng(seed)
    side, scatter = random.uniform(8, 16), random.uniform(0.15, 0.3)
    count = int(seconds * 1000 / _FRAME_MS)
    shares = [preference * (1 - away_share), (1 - preference) * (1 - away_share), away_share]

    def away_place() -> Array:
        angle, beyond = random.uniform(0, 2 * np.pi), 10 + random.exponential(12)
        way = np.array([np.cos(angle), np.sin(angle)])
        return way * (beyond + side / np.abs(way / (1.67, 1.0)).max())

    haunts, habit = [away_place(), away_place()], random.random()
    looks, points = [], []
    while len(looks) < count:
        look = random.choice(3, p=shares)
        away = haunts[random.integers(2)] if random.random() < habit else away_place()
        place = [(-side, 0), (side, 0), away][look]
        for _ in range(1 + random.poisson(2.5)):
            offset = np.clip(random.normal(0, scatter, 2), -0.6, 0.6) * side
            looks += [look] * _FIXATION_FRAMES
            points += [place + offset] * _FIXATION_FRAMES
    noise = random.uniform(1.5, 3.5)
    drift = lfilter([0.35], [1, -0.9], random.normal(size=(count, 2)), axis=0)
    error = noise * (drift + 0.6 * random.normal(size=(count, 2))) * (1, 1.3)
    gaze = (np.array(points[:count]) - (0, 1.15 * side)) * random.uniform(0.8, 1.05)
    return track_of(gaze + error + random.normal((0, 3), (2.3, 5)), 1.1 * noise), np.array(
        looks[:count]
    )

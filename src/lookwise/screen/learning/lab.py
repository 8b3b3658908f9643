"""Fitting what holds for all of a lab's recordings: its screens, its looks and our errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lookwise.codes.sides import Mirroring
from lookwise.screen.calibration import CODED, LAPTOP, UNKNOWN, Prior, Screen, calibrate
from lookwise.screen.coder import Coder, LabModel
from lookwise.screen.labels import teaching_looks
from lookwise.screen.learning.adaptation import Examples, gather_examples, refit_screen
from lookwise.screen.learning.correction import Correction, describe, fit_correction
from lookwise.screen.learning.look_statistics import with_look_statistics
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.time_model import default_time_model
from lookwise.screen.track import FaceTrack

_PRIOR_RECORDINGS = 2  # the default's spreads count as this many
_PRIOR_LOOKS = 30
_MOST_FRAMES = 600  # of each recording
_MOST_FIXATIONS = 50  # one child's errors are alike, so more of them say little more
_MOST_FOR_CORRECTION = 80
_MOSTLY_CODED = 0.5  # short coded stretches cut looks short


@dataclass(frozen=True)
class Lesson:
    """What one coded recording teaches."""

    child: str
    track: FaceTrack
    labels: pd.DataFrame
    examples: Examples
    screen: Screen
    """Calibrated with the labels."""


def make_lesson(
    child: str, track: FaceTrack, labels: pd.DataFrame, settings: ScreenSettings
) -> Lesson | None:
    """Give None if no coded frame shows the eyes."""
    taught = teaching_looks(track.time_ms, labels, Mirroring.stated(settings.mirrored))
    examples = gather_examples([track], [taught], _MOST_FRAMES)
    if examples is None:
        return None
    told = [np.where(taught == UNKNOWN, UNKNOWN, CODED + taught)]
    coder = Coder(calibrate([track], settings.layout, told), LabModel())
    return Lesson(child, track, labels, examples, refit_screen(coder, [track], told, examples))


def fit_lab_model(lessons: Sequence[Lesson], settings: ScreenSettings) -> LabModel:
    if not lessons:
        return LabModel()
    prior = _fit_prior([lesson.screen for lesson in lessons])
    whole = [lesson.labels for lesson in lessons if _coded_share(lesson) >= _MOSTLY_CODED]
    time_model = default_time_model()
    if whole:
        time_model = with_look_statistics(time_model, whole, _PRIOR_LOOKS)
    some = lessons[:: 1 + (len(lessons) - 1) // _MOST_FOR_CORRECTION]
    model = LabModel(prior, time_model, _fit_correction(some, prior))
    return model.in_a_mirror() if settings.mirrored else model


def _coded_share(lesson: Lesson) -> float:
    coded_ms = (lesson.labels["offset_ms"] - lesson.labels["onset_ms"]).sum()
    return float(coded_ms / max(lesson.track.time_ms[-1], 1))


def _fit_prior(screens: Sequence[Screen]) -> Prior:
    found = np.array([(s.boundary_deg, np.log(s.side_deg), s.pitch_deg) for s in screens])
    usual = np.array([LAPTOP.boundary_sd_deg, LAPTOP.log_side_sd, LAPTOP.pitch_sd_deg])
    count, mean = len(found), found.mean(axis=0)
    squares = ((found - mean) ** 2).sum(axis=0) + _PRIOR_RECORDINGS * usual**2
    # The next recording strays from the lab's mean, which is itself only estimated.
    sd = np.sqrt(squares / (count - 1 + _PRIOR_RECORDINGS) * (1 + 1 / count))
    mean[1] = np.exp(mean[1])
    return Prior(*np.column_stack([mean, sd]).ravel().round(3).tolist())


def _fit_correction(lessons: Sequence[Lesson], prior: Prior) -> Correction | None:
    """Learn on calibrations without labels, as a new recording will have."""
    children = np.unique([lesson.child for lesson in lessons], return_inverse=True)[1]
    parts = []
    for child, lesson in zip(children, lessons, strict=True):
        screen = calibrate([lesson.track], lesson.screen.layout, prior=prior)
        track, looks, weights = (
            lesson.examples.track,
            lesson.examples.looks,
            lesson.examples.weights,
        )
        weights = weights * min(1, _MOST_FIXATIONS / weights.sum())
        groups = np.full(len(looks), child)
        parts.append((describe(track, screen), screen.likelihoods(track), looks, groups, weights))
    return fit_correction(*map(np.concatenate, zip(*parts, strict=True)))

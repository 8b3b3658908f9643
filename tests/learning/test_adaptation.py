"""Learning from labels, on simulated gaze."""

from dataclasses import replace

import numpy as np
import pytest

from lookwise.codes.looks import looks_from_frames
from lookwise.codes.sides import Mirroring
from lookwise.screen.calibration import UNKNOWN, calibrate
from lookwise.screen.coder import Coder, LabModel
from lookwise.screen.labels import teaching_looks
from lookwise.screen.learning.adaptation import adapt, contradicts
from lookwise.screen.learning.correction import SWAP_SIDES, Correction
from lookwise.screen.learning.lab import fit_lab_model, make_lesson
from lookwise.screen.settings import ScreenSettings
from recipes.screen.simulate import simulate

NAMES = np.array(["right", "left", "away"])


def recording(seed, shift=(0, 0), seconds=60):
    track, truth = simulate(seed, 0.5, 0.25, seconds)
    return replace(track, gaze_deg=track.gaze_deg + shift), truth


def labels_of(track, truth, coded=True, late_ms=0, names=NAMES):
    looks = looks_from_frames(track.time_ms + late_ms, np.where(coded, names[truth], "missing"))
    return looks[looks["target"] != "missing"]


def unlabelled(track, model=None, layout="sides"):
    model = model or LabModel()
    return Coder(calibrate([track], layout, prior=model.prior), model)


def adapted(track, labels, layout="sides"):
    taught = teaching_looks(track.time_ms, labels, Mirroring())
    return adapt(
        unlabelled(track, None, layout), [track], [taught], [np.full(len(taught), UNKNOWN)]
    )


def hits(coder, track, truth):
    return coder.decode(track).probabilities.argmax(axis=1) == truth


def test_a_few_labels_find_a_screen_that_is_beside_the_camera():
    errors = []
    for seed in range(4):
        track, truth = recording(seed, (17, 8), 200)
        coded = track.time_ms % 50_000 < 2000
        coders = unlabelled(track), adapted(track, labels_of(track, truth, coded))
        errors.append([1 - hits(coder, track, truth)[~coded].mean() for coder in coders])
    before, after = np.mean(errors, axis=0)
    assert before > 0.3
    assert after < before / 2


@pytest.mark.parametrize("kind", ["one stretch", "one side", "late"])
def test_poor_labels_do_no_harm_on_average(kind):
    changes = []
    for seed in range(20):
        track, truth = recording(seed)
        coded = track.time_ms < 2000 if kind == "one stretch" else track.time_ms % 15_000 < 2000
        coded &= (truth == 0) | (kind != "one side")
        labels = labels_of(track, truth, coded, 300 * (kind == "late"))
        before, after = (hits(c, track, truth) for c in (unlabelled(track), adapted(track, labels)))
        changes.append(after[~coded].mean() - before[~coded].mean())
    assert np.mean(changes) >= 0


def test_labels_of_on_find_one_stimulus_beside_the_camera():
    track, truth = recording(1)
    track.gaze_deg[truth < 2, 0] *= 0.2
    track.gaze_deg[:, 0] += 28
    coded = track.time_ms % 15_000 < 3000
    labels = labels_of(track, truth, coded, names=np.array(["on", "on", "away"]))
    assert unlabelled(track, None, "single").screen.boundary_deg < 15
    assert adapted(track, labels, "single").screen.boundary_deg == pytest.approx(28, abs=4)


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("shift", [0, 17])
def test_swapped_labels_are_told_from_a_camera_off_centre(swapped, shift):
    track, truth = recording(2, (shift, 0))
    taught = teaching_looks(track.time_ms, labels_of(track, truth), Mirroring.stated(swapped))
    assert contradicts(unlabelled(track), [track], [taught]) == swapped


def test_labels_on_frames_with_no_eyes_change_nothing():
    track, truth = recording(3)
    coded = track.time_ms < 3000
    track.gaze_deg[coded] = np.nan
    assert adapted(track, labels_of(track, truth, coded)) == unlabelled(track)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_lab_model_carries_the_camera_to_a_new_child_in_unmirrored_terms(mirrored):
    settings, lessons = ScreenSettings(mirrored=mirrored), []
    for seed in range(5):
        track, truth = recording(seed, (14, 25))
        if mirrored:
            track = replace(track, gaze_deg=track.gaze_deg * (-1, 1))
        lessons.append(make_lesson(str(seed), track, labels_of(track, truth), settings))
    model = fit_lab_model(lessons, settings)
    track, truth = recording(9, (14, 25))
    assert model.prior.boundary_deg == pytest.approx(14, abs=3)
    assert hits(unlabelled(track), track, truth).mean() < 0.7
    assert hits(unlabelled(track, model), track, truth).mean() > 0.9


def test_a_correction_in_a_mirror_judges_the_mirror_image_alike():
    random = np.random.default_rng(0)
    track, _ = recording(0, seconds=2)
    track = replace(
        track,
        **{
            n: random.normal(size=(len(track.time_ms), k))
            for n, k in (("features", 6), ("head_deg", 2))
        },
    )
    mirror = replace(
        track,
        gaze_deg=track.gaze_deg * (-1, 1),
        head_deg=track.head_deg * (-1, 1),
        features=np.roll(track.features, 3, axis=1),
    )
    correction = Correction(*(random.normal(0, 0.3, shape) for shape in (13, (13, 3), 3)))
    screen = LabModel().prior.screen("sides")
    expected = correction.log_odds(track, screen)[:, SWAP_SIDES]
    assert correction.in_a_mirror().log_odds(mirror, screen) == pytest.approx(expected)

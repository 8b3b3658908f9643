"""Calibration and the time model, on gaze tracks without pixels."""

from dataclasses import replace

import numpy as np
import pytest
from gaze_tracks import BESIDE, LEFT, MISSING, RIGHT, UNSEEN, decoded, looks_of, staged

from lookwise.screen.calibration import AWAY, IMAGE_LEFT, IMAGE_RIGHT, LAPTOP, calibrate
from lookwise.screen.quality import judge
from recipes.screen.simulate import simulate


def test_a_preference_is_not_pulled_toward_even():
    true, found = [], []
    for seed, preference in enumerate(np.linspace(0.1, 0.9, 24), 1000):
        track, truth = simulate(seed, preference, away_share=0.1 + seed % 4 * 0.2)
        for shares, looks in ((true, truth), (found, looks_of(track))):
            shares.append((looks == IMAGE_LEFT).sum() / (looks != AWAY).sum())
    assert np.polyfit(true, found, 1)[0] == pytest.approx(1, abs=0.05)
    assert np.mean(found) == pytest.approx(np.mean(true), abs=0.02)


@pytest.mark.parametrize("yaw", [7, 11, 17])
def test_a_child_who_looks_one_way_is_not_split(yaw):
    assert set(looks_of(staged(((yaw, -9), 2000), noise=3))) == {IMAGE_RIGHT}


@pytest.mark.parametrize("toy", [(36, -9), (-5, -38), (-34, 5)])
def test_a_long_look_at_a_toy_does_not_stretch_the_screen(toy):
    looks = looks_of(staged((LEFT, 60), (toy, 3000), (RIGHT, 60)))
    assert looks.tolist() == [IMAGE_LEFT] * 60 + [AWAY] * 3000 + [IMAGE_RIGHT] * 60


def test_the_boundary_follows_a_faces_own_error():
    track = staged(*[((-4, -9), 30), ((12, -9), 30)] * 10)
    assert calibrate([track], "sides").boundary_deg == pytest.approx(4, abs=1.2)


def test_an_unusual_screen_is_noticed():
    for (left, right), usual in (((-11, 11), True), ((-3, 21), False)):
        track = staged(*[((left, -9), 60), ((right, -9), 60)] * 10)
        assert LAPTOP.expects(calibrate([track], "sides")) == usual


def test_mirroring_the_gaze_swaps_the_sides():
    track, _ = simulate(1, 0.7, 0.3)
    mirrored = replace(track, gaze_deg=track.gaze_deg * (-1, 1))
    swapped = decoded(mirrored)[1].probabilities[:, [IMAGE_RIGHT, IMAGE_LEFT, AWAY]]
    assert swapped == pytest.approx(decoded(track)[1].probabilities, abs=0.01)


def test_shifts_stay_sharp_and_short_looks_survive():
    looks = looks_of(staged((LEFT, 30), (RIGHT, 4), (LEFT, 30), (BESIDE, 5), (RIGHT, 30)))
    assert looks.tolist() == [0] * 30 + [1] * 4 + [0] * 30 + [2] * 5 + [1] * 30


@pytest.mark.parametrize(
    ("before", "frames", "expected"),
    [(LEFT, 3, IMAGE_LEFT), (LEFT, 15, IMAGE_LEFT), (LEFT, 60, MISSING), (BESIDE, 60, AWAY)],
    ids=["a blink", "a passing hand", "a long cover", "turned away"],
)
def test_a_stretch_with_no_face(before, frames, expected):
    looks = looks_of(staged((RIGHT, 30), (before, 30), (UNSEEN, frames), (before, 30)))
    assert set(looks[60 : 60 + frames]) == {expected}


def test_a_child_who_turned_away_and_never_came_back_becomes_missing():
    looks = looks_of(staged((LEFT, 30), (BESIDE, 10), (UNSEEN, 900)))
    assert (looks[100], looks[-1]) == (AWAY, MISSING)


def test_the_verdict_tells_which_recordings_need_a_human():
    def quality(track):
        coder, result = decoded(track)
        return judge(track, coder.screen, result, result.probabilities.max(axis=1), [])

    looks = [(LEFT, 40), (RIGHT, 40)] * 4
    assert quality(staged(*looks)).verdict == "good"
    assert quality(staged(*looks, (UNSEEN, 600))).verdict == "poor"
    assert "nearly all gaze is away" in quality(staged(*looks, (BESIDE, 2000))).reasons[0]
    assert "hard to tell apart" in " ".join(quality(staged(*looks, noise=8, sd=8)).reasons)

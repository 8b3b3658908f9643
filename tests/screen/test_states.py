"""Lids, heads, frozen pictures and honest probabilities, on tracks without pixels."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from gaze_tracks import BESIDE, LEFT, MISSING, RIGHT, UNSEEN, decoded, looks_of, staged

from lookwise.screen.calibration import AWAY, IMAGE_LEFT, IMAGE_RIGHT, LAPTOP
from lookwise.screen.coder import LabModel
from lookwise.screen.learning.correction import Correction
from lookwise.screen.time_model import posteriors
from lookwise.screen.track import frozen_frames

BOTH = [(RIGHT, 45), (LEFT, 45)]


@pytest.mark.parametrize("frames", [1, 2, 5, 7])
def test_the_chain_gives_what_counting_every_path_gives(frames):
    random = np.random.default_rng(frames)
    start, moves = random.random(3), random.dirichlet(np.ones(3), (2, 3))
    kinds, evidence = random.integers(2, size=frames), random.random((frames, 3))
    expected, steps = np.zeros((frames, 3)), np.arange(frames)
    for first, *path in itertools.product(range(3), repeat=frames + 1):
        chances = moves[kinds, [first, *path[:-1]], path] * evidence[steps, path]
        expected[steps, path] += start[first] * chances.prod()
    expected /= expected.sum(axis=1, keepdims=True)
    assert posteriors(start, moves, kinds, evidence) == pytest.approx(expected)


@pytest.mark.parametrize(("frames", "expected"), [(5, IMAGE_LEFT), (20, AWAY), (900, AWAY)])
def test_shut_eyes_are_a_blink_or_a_look_away_by_their_length(frames, expected):
    track, shut = staged(*BOTH, (LEFT, frames), (LEFT, 30)), slice(90, 90 + frames)
    track.gaze_deg[shut], track.openness[shut], track.shut[shut] = np.nan, 0, True
    assert looks_of(track)[45:].tolist() == [0] * 45 + [expected] * frames + [0] * 30


@pytest.mark.parametrize(("usual", "expected"), [(1.0, AWAY), (0.5, IMAGE_LEFT)])
def test_lids_are_lowered_only_against_the_childs_own(usual, expected):
    track = staged(*BOTH * 3, ((-11, -16), 30), *BOTH)
    track.openness[:] = usual
    track.openness[270:300] = 0.47
    assert set(looks_of(track)[273:297]) == {expected}


def test_a_turned_head_is_away_however_briefly_and_a_hidden_one_is_not():
    for turned, expected in ((0.98, AWAY), (0.02, IMAGE_LEFT)):
        track = staged(*BOTH, (LEFT, 6), (LEFT, 30))
        track.gaze_deg[90:96], track.turned[90:96] = np.nan, turned
        assert set(looks_of(track)[90:96]) == {expected}


def test_no_face_from_the_start_or_to_the_end_is_missing():
    looks = looks_of(staged((UNSEEN, 45), *BOTH, (UNSEEN, 45)))
    assert (
        looks.tolist() == [MISSING] * 45 + [IMAGE_RIGHT] * 45 + [IMAGE_LEFT] * 45 + [MISSING] * 45
    )


@pytest.mark.parametrize("place", [(0.7, -9), (11, -19)], ids=["the centre", "the lower edge"])
def test_a_long_look_at_a_doubtful_place_stays_a_doubt(place):
    track = staged(*BOTH * 6, (place, 90), (BESIDE, 60), *BOTH)
    sureness = decoded(track)[1].probabilities.max(axis=1)
    assert np.median(sureness[540:630]) < 0.9 < np.median(sureness[:540])


def test_looks_all_over_a_tall_screen_are_not_below_it():
    places = itertools.product((-16, -6, 6, 16), (-1, -7, -13, -19))
    assert (looks_of(staged(*[(place, 15) for place in places], sd=4)) != AWAY).all()


@pytest.mark.parametrize(
    ("change", "frozen"),
    [
        ([0] * 120, True),
        (([2] * 29 + [25]) * 4, True),
        ([0, 0, 0, 0, 20] * 24, False),
        (([0] * 29 + [90]) * 4, False),
        ([0, 4, 2, 6] * 30, False),
    ],
    ids=["repeated", "with key frames", "each frame five times", "one a second", "sitting still"],
)
def test_only_a_picture_that_stays_the_same_for_long_is_frozen(change, frozen):
    change = np.array([60] * 10 + change + [60] * 10)
    found = frozen_frames(np.arange(140) * 1000 / 30, change)
    assert found.tolist() == [False] * 10 + [frozen] * 120 + [False] * 10


def test_a_lab_model_keeps_its_correction_for_its_own_gaze_network_alone():
    correction = Correction(np.zeros(7), np.zeros((7, 3)), np.zeros(3))
    old = LabModel(replace(LAPTOP, boundary_deg=14), correction=correction, gaze_network="0.2.0's")
    assert old.for_readings_of("0.2.0's") is old
    carried = old.for_readings_of(None)
    assert (carried.correction, carried.prior.boundary_deg) == (None, 14)
    assert carried.prior.pitch_deg < old.prior.pitch_deg
    assert carried.for_readings_of("0.2.0's").prior.pitch_deg == old.prior.pitch_deg

"""A reaction time comes from a movement of the eyes, and counts from the word as it was heard."""

import numpy as np
import pandas as pd
import pytest

from lookwise.codes.looks import looks_from_frames
from lookwise.measures.eyes import Eyes
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.trials import measure_trials

TRIAL = {"trial": 1, "onset_ms": 0, "offset_ms": 3000, "word_onset_ms": 1000}


def measured(screen_x, source="model", **columns):
    """Measure a trial whose target is at the right, from the eyes' place in each half second."""
    x, time_ms = np.repeat(screen_x, 10), np.arange(60) * 50.0
    frames = pd.DataFrame({"time_ms": time_ms, "screen_x": x, "screen_y": 0.5, "source": source})
    looks = looks_from_frames(time_ms, np.where(x < 0.5, "left", "right"))
    trials = pd.DataFrame([TRIAL | {"target_side": "right"} | columns])
    settings = MeasureSettings(stimulus_lag_ms=100)
    return measure_trials(looks, trials, settings, eyes=Eyes.of(frames, "sides")).iloc[0]


def test_a_move_between_the_pictures_is_timed():
    row = measured([0.2, 0.2, 0.2, 0.8, 0.8, 0.8])
    assert (row["shift"], row["reaction_time_ms"]) == ("to_target", 400)


def test_a_child_at_the_centre_gets_no_reaction_time_unless_a_human_says_so():
    wavering = [0.48, 0.48, 0.48, 0.52, 0.8, 0.8]
    row = measured(wavering)
    assert row["at_word"] == "center" and np.isnan(row["reaction_time_ms"])
    assert measured(wavering, source="human")["reaction_time_ms"] == 400


def test_a_drift_across_the_middle_is_no_shift():
    assert measured([0.3, 0.3, 0.3, 0.47, 0.53, 0.53])["shift"] == "unknown"


@pytest.mark.parametrize("lag_ms, used_ms", [(250.0, 250), (np.nan, 100)])
def test_a_measured_lag_comes_before_the_stated_one(lag_ms, used_ms):
    row = measured([0.2, 0.2, 0.2, 0.8, 0.8, 0.8], measured_lag_ms=lag_ms)
    assert (row["stimulus_lag_ms"], row["reaction_time_ms"]) == (used_ms, 500 - used_ms)
    assert row["window_onset_ms"] == 1300 + used_ms

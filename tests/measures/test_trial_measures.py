import numpy as np
import pandas as pd
import pytest
from formats.coded import looks_of
from hypothesis import given
from hypothesis import strategies as st

from lookwise.errors import UsageError
from lookwise.measures.looking import habituation_point
from lookwise.measures.settings import Habituation, MeasureSettings
from lookwise.measures.summary import summarise_trials
from lookwise.measures.trials import NoSidesError, measure_targets, measure_trials, whole_recording

L, R, A, M = "left", "right", "away", "missing"
CODED = st.lists(st.tuples(st.sampled_from([L, R, A, M]), st.integers(1, 60)), min_size=1)


def measured(*stretches, about=None, **settings):
    looks = looks_of(*stretches, start=10_000)
    trials = whole_recording(looks).assign(**(about or {}))
    return measure_trials(looks, trials, MeasureSettings(**settings)).iloc[0]


def test_the_total_rule_ends_sooner_than_the_continuous():
    row = measured(
        (A, 5000), (L, 1000), (A, 1500), (R, 1000), (A, 1500), (L, 1000), (A, 2500), (R, 9)
    )
    assert (row["looking_total_ms"], row["end_total_ms"]) == (2000, 9000)
    assert (row["looking_continuous_ms"], row["end_continuous_ms"]) == (3000, 13000)
    assert (row["looking_ms"], row["flags"]) == (3009, "")


def test_missing_is_no_look_away_and_an_end_that_depends_on_it_is_flagged():
    row = measured((L, 3000), (M, 2500), (L, 1000), (A, 2000))
    assert row["looking_continuous_ms"] == row["looking_total_ms"] == 4000
    assert "end_continuous_depends_on_missing" in row["flags"]
    assert measured((L, 3000), (A, 2000), (M, 2500), (L, 1000))["flags"] == ""


def test_a_minimum_a_cap_and_further_limits():
    looks = [(L, 500), (A, 2500), (R, 4000)]
    assert measured(*looks)["looking_continuous_ms"] == 500
    assert measured(*looks, min_looking_ms=1000, max_trial_ms=5000)["looking_continuous_ms"] == 2500
    assert measured(*looks, look_away_ms=(2000, 3000))["looking_total_3000_ms"] == 4500
    assert measured(*looks, min_looking_ms=5000)["exclude"]


@given(CODED, st.sampled_from(["continuous", "total"]), st.integers(1, 80), st.integers(0, 40))
def test_looking_time_equals_a_stopwatch_run_ms_by_ms(coded, rule, limit, least):
    looked = away = 0
    for look in np.repeat(*zip(*coded, strict=True)):
        looked += look in (L, R)
        if look != A:
            away *= rule == "total"
        elif looked and looked >= least:
            away += 1
        if away >= limit:
            break
    assert (
        measured(*coded, look_away_ms=(limit,), min_looking_ms=least)[f"looking_{rule}_ms"]
        == looked
    )


@given(CODED)
def test_totals_fill_the_trial_and_swapping_sides_swaps_them(coded):
    row = measured(*coded)
    swapped = measured(*(({L: R, R: L}.get(look, look), ms) for look, ms in coded))
    assert sum(row[f"{look}_ms"] for look in (L, R, A, M)) == sum(ms for _, ms in coded)
    assert (row["left_ms"], row["switches"]) == (swapped["right_ms"], swapped["switches"])


def test_first_and_longest_look_and_switches():
    row = measured((A, 300), (L, 500), (A, 100), (L, 200), ("center", 50), (R, 900), (L, 100))
    assert (row["first_look"], row["first_look_latency_ms"]) == (L, 300)
    assert (row["longest_look"], row["longest_look_ms"], row["switches"]) == (R, 900, 2)


@pytest.mark.parametrize(
    ("settings", "right"),
    [
        ({}, 0.75),
        ({"window_ms": (0, 2000)}, 0.5),
        ({"window_ms": (0, 2000), "stimulus_lag_ms": 200}, 0.6),
        ({"window_ms": (-2000, 0), "window_from": "end"}, 1),
    ],
)
def test_proportions_in_a_window(settings, right):
    row = measured((L, 1000), (R, 3000), (A, 500), about={"target_side": L}, **settings)
    assert (row["proportion_right"], row["proportion_target"]) == pytest.approx((right, 1 - right))


WORD = {"target_side": R, "word_onset_ms": 1000}


@pytest.mark.parametrize(
    ("looks", "at_word", "shift", "times"),
    [
        ([(L, 1600), (A, 100), (R, 2000)], "distractor", "to_target", (600, 700)),
        ([(R, 1400), (L, 2000)], "target", "to_distractor", (400, 400)),
        ([(L, 3000)], "distractor", "none", None),
        ([(L, 1600), (A, 900), (R, 900)], "distractor", "away", None),
        ([(L, 1600), (A, 100), (L, 900), (R, 900)], "distractor", "away", None),
        ([(L, 1600), (M, 100), (R, 2000)], "distractor", "unknown", None),
        ([(A, 1600), (R, 2000)], "away", "", None),
    ],
)
def test_reaction_times(looks, at_word, shift, times):
    row = measured(*looks, about=WORD).fillna("")
    assert (row["at_word"], row["shift"]) == (at_word, shift)
    assert (row["reaction_time_ms"], row["landing_time_ms"]) == (times or ("", ""))


def test_the_stimulus_lag_shortens_reaction_times_and_stands_beside_them():
    row = measured((L, 1600), (R, 2000), about=WORD, stimulus_lag_ms=250)
    assert (row["reaction_time_ms"], row["stimulus_lag_ms"]) == (350, 250)
    assert (row["window_onset_ms"], row["window_offset_ms"]) == (11_550, 13_050)


def test_time_past_the_codes_is_missing():
    trials = pd.DataFrame({"trial": ["a"], "onset_ms": [0], "offset_ms": [5000]})
    row = measure_trials(looks_of((L, 1000)), trials).iloc[0]
    assert (row["missing_ms"], row["away_ms"], row["coverage"], row["exclude"]) == (
        4000,
        0,
        0.2,
        True,
    )
    assert "past_end_of_codes" in row["flags"]
    assert measure_trials(looks_of(), trials)["missing_ms"][0] == 5000
    assert measure_trials(looks_of((L, 1000)), trials[:0]).empty


def test_on_has_looking_time_and_refuses_side_measures():
    row = measured(("on", 1000), (A, 500))
    assert row["looking_total_ms"] == 1000
    assert row[["left_ms", "right_ms", "proportion_right"]].isna().all()
    with pytest.raises(NoSidesError):
        measured(("on", 1000), about={"target_side": L})


@pytest.mark.parametrize(
    ("seconds", "settings", "expected"),
    [
        ([10, 10, 10, 5, 5, 5, 4], {}, (7, 15)),
        ([20, 1, 1, 1, 1, 1], {}, (6, 11)),
        ([10, 10, 10, 9, 9, 9], {}, (None, 15)),
        ([10, 10, 10, 9, 9, 9, 1, 1], {"most_trials": 7}, (None, 15)),
        ([2, 2, 20, 20, 20, 9, 9, 9], {"baseline": "peak"}, (8, 30)),
        ([2, 20, 2, 20, 2, 20, 2, 9, 9], {"baseline": "max"}, (9, 30)),
        # PyHab's `last` is the run that ended one trial earlier, and is tested from trial 4.
        ([2, 20, 20, 20, 9, 9, 9], {"baseline": "last"}, (None, 19)),
        ([30, 2, 2, 2], {"baseline": "last"}, (4, 17)),
        ([9, 9, 40, 4, 4, 4], {"baseline": "last"}, (6, 24)),
        ([9, 9, 9, 8, 8, 8, 3, 3, 3], {"baseline": "last", "window": "fixed"}, (9, 12)),
        # Its `threshold` is the looking that a run needs to be the baseline.
        ([10, 10, 10, 4.5, 4.5, 4.5], {"baseline": "threshold", "threshold_ms": 12}, (6, 15)),
        ([3, 3, 3, 3, 3, 3], {"baseline": "threshold", "threshold_ms": 12}, (None, np.nan)),
        ([4, 4, 4, 8, 1, 1, 1], {"baseline": "threshold", "threshold_ms": 12}, (7, 8)),
        ([9, 2, 2, 2], {"baseline": "absolute", "threshold_ms": 7}, (4, 7)),
        # A fixed window tests trials 4 to 6 and 7 to 9, even where they set the criterion.
        ([10, 10, 10, 9, 4, 4, 4, 4, 4], {"window": "fixed"}, (9, 15)),
        ([2, 2, 40, 40, 0.5, 0.25], {"baseline": "peak", "window": "fixed"}, (6, 41)),
    ],
)
def test_habituation(seconds, settings, expected):
    point = habituation_point(np.array(seconds, float), Habituation(**settings))
    assert point == pytest.approx(expected, nan_ok=True)


def test_a_recording_is_summed_up_over_the_trials_that_are_kept():
    looks = looks_of((L, 1000), (M, 900), (R, 100), (L, 950), (R, 50))
    trials = pd.DataFrame({"trial": list("abc"), "onset_ms": [0, 1000, 2000]})
    row = summarise_trials(
        measure_trials(looks, trials.assign(offset_ms=trials["onset_ms"] + 1000))
    )
    assert (row["trials_kept"], row["side_bias"], row["flags"]) == (2, 0.975, "side_bias")


@pytest.mark.parametrize(
    "wrong", [{"look_away_ms": (0,)}, {"window_ms": (5, 1)}, {"window_from": "end"}, {"rate_hz": 0}]
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(UsageError):
        MeasureSettings(**wrong)


def test_a_rooms_unknown_is_missing_and_no_look():
    rows = [("tv", 0, 1000), ("unknown", 1000, 4000)]
    room = pd.DataFrame(rows, columns=["target", "onset_ms", "offset_ms"]).assign(person="Ada")
    trials = pd.DataFrame({"trial": [1], "onset_ms": [0], "offset_ms": [4000]})
    (row,) = measure_trials(room, trials).to_dict("records")
    assert (row["looking_ms"], row["missing_ms"], row["longest_look"]) == (1000, 3000, "tv")
    assert measure_targets(room, trials).set_index("target")["proportion"]["tv"] == 1

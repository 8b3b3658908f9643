import json

import pandas as pd
import pytest
from formats.coded import looks_of, put, result

from lookwise.analysis.measure import measure

LOOKS = looks_of(("left", 1500), ("right", 1500), ("away", 500), ("missing", 500))
HEADER = "Video,Trial,Onset (s),Offset (s),Target side,Word onset (ms),Condition"


@pytest.fixture
def study(tmp_path):
    for name in ("a", "b"):
        result(tmp_path / "codes", name, LOOKS, times=[0, 2000])
    return put(tmp_path / "t.csv", HEADER, "a.mp4,1,0,4,R,1000,=dog", "b.mp4,1,0,4,L,1000,cat")


def test_the_lookit_labs_own_totals(shared, tmp_path, cli):
    folder = shared / "formats/vcode"
    assert cli("measure", folder, "-o", tmp_path).exit_code == 0
    trials = pd.read_csv(tmp_path / "trials.csv")
    totals = json.loads((folder / "expected_totals.json").read_text("utf-8"))
    assert trials["recording"].nunique() == 2
    for name, own in trials.groupby("recording"):
        expected = totals[f"{name}.txt"]
        assert list(own["offset_ms"] - own["onset_ms"]) == expected["duration_ms"]
        for place in (trial - 1 for trial in expected["scored_trials"]):
            assert own["right_ms"].iloc[place] == expected["image_left_ms"][place]
            assert own["left_ms"].iloc[place] == expected["image_right_ms"][place]


def test_a_study_gives_its_tables_and_exports(tmp_path, cli, study):
    out, exports = tmp_path / "out", ["--export", "peekbank", "--export", "eyetrackingR"]
    done = cli("measure", tmp_path / "codes", "-o", out, "--trials", study, *exports)
    assert (done.exit_code, "the participant's" in done.output) == (0, True)
    trials = pd.read_csv(out / "trials.csv")
    first = ["recording", "trial", "onset_ms", "offset_ms", "left_ms", "right_ms", "away_ms"]
    assert list(trials)[:8] == [*first, "missing_ms"]
    assert list(trials["shift"]) == ["to_target", "to_distractor"]
    assert list(trials["condition"]) == ["'=dog", "cat"]
    assert pd.read_csv(out / "recordings.csv")["mean_reaction_time_ms"][0] == 500

    course = pd.read_csv(out / "timecourse.csv").set_index(["recording", "time_ms"])
    assert list(course["proportion_target"]["a"][[475, 500]]) == [0, 1]

    points = pd.read_csv(out / "aoi_timepoints.csv")
    assert list(points["aoi_timepoint_id"]) == list(range(320))
    assert list(points["t_norm"][:160]) == list(range(-1000, 3000, 25))
    second = points[(points["trial_id"] == 1) & (points["administration_id"] == 1)]
    assert list(second["aoi"]) == ["target"] * 60 + ["distractor"] * 60 + ["missing"] * 40

    samples = pd.read_csv(out / "eyetrackingr.csv").query("participant == 'a'")
    counts = samples[["target", "distractor", "away", "trackloss"]].sum()
    assert list(counts) == [60, 60, 20, 20]

    assert cli("measure", tmp_path / "codes", "-o", out).exit_code == 0
    assert {p.name for p in out.iterdir()} == {
        "trials.csv",
        "children.csv",
        "recordings.csv",
        "measure.json",
        ".locks",
    }


def test_a_labs_trials_are_on_the_players_clock_and_our_own_are_not(tmp_path, study):
    result(tmp_path / "codes", "b", LOOKS, offset_ms=66)
    first = measure(tmp_path / "codes", tmp_path / "out", trials=study)
    assert list(first.trials["onset_ms"]) == [0, -66]
    again = measure(tmp_path / "codes", trials=tmp_path / "out/trials.csv")
    pd.testing.assert_frame_equal(first.trials, again.trials)


def test_a_coders_trial_marks_serve_for_our_codes(tmp_path):
    ours = result(tmp_path, "a", LOOKS, offset_ms=100)
    marks = put(tmp_path / "coder/a.txt", "100,0,away", "1099,0,end", "2099,0,end")
    for trials in (marks, marks.parent):
        assert list(measure(ours, trials=trials).trials["left_ms"]) == [1000, 500]


def test_a_recording_without_trials_fails_alone(tmp_path, cli, study):
    result(tmp_path / "codes", "c", LOOKS)
    done = cli("measure", tmp_path / "codes", "-o", tmp_path / "out", "--trials", study)
    assert (done.exit_code, "no trials for c" in done.output) == (1, True)
    assert list(pd.read_csv(tmp_path / "out/trials.csv")["recording"]) == ["a", "b"]


def test_a_labs_table_of_trials_is_never_replaced(tmp_path, cli, study):
    own = study.rename(tmp_path / "trials.csv")
    before = own.read_bytes()
    for words in ([], ["--trials", own]):
        assert cli("measure", tmp_path / "codes", "-o", tmp_path, *words).exit_code == 2
    assert own.read_bytes() == before


def test_a_single_layout_refuses_a_target_side(tmp_path, study):
    codes = result(tmp_path / "single", "a", looks_of(("away", 4000)), layout="single")
    assert "no sides" in str(measure(codes, trials=study).failures[0])


def test_a_room_is_measured_by_person_and_target(tmp_path):
    people = [looks_of(("toy", 300), ("2", 100), person="1"), looks_of(("toy", 400), person="2")]
    done = measure(result(tmp_path, "a", pd.concat(people)))
    assert list(done.trials["person"]) == list(done.recordings["person"]) == ["1", "2"]
    rows = done.targets[["person", "target", "proportion"]].to_numpy().tolist()
    assert rows == [["1", "2", 0.25], ["1", "toy", 0.75], ["2", "toy", 1]]


def test_habituation_counts_only_its_own_phase(tmp_path, cli):
    seconds = [1, 8, 8, 3, 3]
    looks = looks_of(*(p for s in seconds for p in [("on", s * 1000), ("away", (10 - s) * 1000)]))
    rows = [f"{n * 10},{n * 10 + 10},{'habituation' if n else 'pretest'}" for n in range(5)]
    trials = put(tmp_path / "t.csv", "onset_s,offset_s,phase", *rows)
    words = ["--trials", trials, "--habituation", "first", "--habituation-trials", 2]
    cli("measure", result(tmp_path, "a", looks), "-o", tmp_path / "out", *words)
    row = pd.read_csv(tmp_path / "out/recordings.csv").iloc[0]
    assert (row["habituation_trial"], row["habituation_criterion_ms"]) == (5, 8000)

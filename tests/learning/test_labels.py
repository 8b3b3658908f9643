"""`lookwise screen --labels`."""

import json

import pandas as pd
import pytest


@pytest.fixture
def run(cli, lab, results, tmp_path):
    def run(text, *options):
        (tmp_path / "codes.csv").write_text(f"onset_ms,offset_ms,look\n{text}", encoding="utf-8")
        labels = ("--labels", tmp_path / "codes.csv")
        return cli("screen", lab / "videos/a.mp4", "-o", results, *labels, *options)

    return run


def test_human_codes_are_kept_as_given_and_the_rest_is_the_models(run, results, truth):
    assert (
        run("0,1000,left\n2000,2500,away\n7000,7500,missing", "--sides", "participant").exit_code
        == 0
    )
    frames = pd.read_csv(results / "a.frames.csv")
    given = pd.cut(frames["time_ms"], [0, 1000, 2000, 2500, 7000, 7500], right=False, labels=False)
    given = given.map({0: "left", 2: "away", 4: "missing"})
    human = frames["source"] == "human"
    assert human.equals(given.notna())
    assert list(frames["look"][human]) == list(given[human])
    assert (frames["look"] == truth["look"])[~human].mean() > 0.85


def test_swapped_labels_are_kept_and_flagged_but_not_learned(run, results, truth):
    result = run("0,1700,left\n1700,3600,right", "--sides", "image")
    frames = pd.read_csv(results / "a.frames.csv")
    assert "sides seem swapped" in result.output
    assert json.loads((results / "a.run.json").read_bytes())["quality"]["verdict"] != "good"
    assert frames["look"][0] == "right"
    assert (frames["look"] == truth["look"])[frames["source"] == "model"].mean() > 0.85


def test_sides_become_on_under_a_single_stimulus(run, results):
    assert run("0,1700,left", "--sides", "participant", "--layout", "single").exit_code == 0
    assert set(pd.read_csv(results / "a.frames.csv")["look"]) <= {"on", "away", "missing"}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("0,1700,left", [], "whose left"),
        ("0,1700,on", [], "--layout single"),
        ("60000,62000,away", [], "within the video's time"),
    ],
)
def test_unusable_labels_leave_the_earlier_result(run, results, text, options, message):
    before = (results / "a.frames.csv").read_bytes()
    result = run(text, *options)
    assert result.exit_code == 1
    assert message in result.output
    assert (results / "a.frames.csv").read_bytes() == before


def test_a_folder_of_labels_is_matched_by_stem(cli, lab, results, tmp_path):
    (tmp_path / "few").mkdir()
    (tmp_path / "few/B.csv").write_text("onset_ms,offset_ms,look\n3600,5200,away", encoding="utf-8")
    assert cli("screen", lab / "videos", "-o", results, "--labels", tmp_path / "few").exit_code == 0
    runs = {name: json.loads((results / f"{name}.run.json").read_bytes()) for name in "abc"}
    assert [name for name, run in runs.items() if run["human_frames"]] == ["b"]

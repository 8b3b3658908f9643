import base64
import html
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formats.coded import put
from reviewing import Coder

import lookwise
from lookwise.analysis.folders import write_report
from lookwise.analysis.measure import measure
from lookwise.codes.timeline import Timeline
from lookwise.report.contents import Contents
from lookwise.report.screens import screen_groups
from lookwise.report.timelines import STEPS, strip_of
from lookwise.room.run import code_room
from lookwise.screen.run import code_screen

SAMPLES = Path(lookwise.__file__).parent / "samples"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    code_screen(SAMPLES / "infant.mp4", out, workers=2)
    code_room(SAMPLES / "room.json", out / "rooms", fps=10)
    measure(out / "infant.looks.csv", out / "measures")
    return out


@pytest.fixture
def folder(results, tmp_path):
    return shutil.copytree(results, tmp_path / "results")


def page(folder, **options):
    return " ".join(write_report(folder, **options).read_text(encoding="utf-8").split())


def test_the_page_stands_alone_and_says_what_was_not_measured(folder, results):
    text = page(folder)
    assert all(re.match("#|data:", link) for link in re.findall(r'(?:src|href)="([^"]*)', text))
    assert "has not been measured on real infants against human coders" in text
    assert f"lookwise {lookwise.__version__}" in text
    assert "<h3>rooms/room</h3>" in text and "data:image/svg" in text
    assert str(SAMPLES) not in text and str(results) not in text


def test_faces_are_shown_only_when_asked(folder):
    assert "image/jpeg" not in page(folder)
    assert page(folder, faces=True).count("image/jpeg") == 1


def test_names_stay_text(folder):
    run = folder / "infant.run.json"
    text = run.read_text(encoding="utf-8").replace('"warnings": []', '"warnings": ["<b>odd</b>"]')
    run.write_text(text, encoding="utf-8")
    assert "&lt;b&gt;odd" in page(folder)


def test_a_damaged_result_is_named_and_the_rest_are_shown(folder):
    (folder / "other.run.json").write_text("{", encoding="utf-8")
    text = page(folder)
    assert "other.run.json: not readable" in text and 'title="infant"' in text


def test_a_folder_without_results_is_a_wrong_call(tmp_path, cli):
    run = cli("report", tmp_path)
    assert run.exit_code == 2 and "holds no results" in run.output


def test_a_strip_draws_looks_in_place_and_lost_time_as_missing():
    looks = Timeline(np.array([0.0, 1000, 3000]), np.array(["left", "right"], dtype=object))
    trial = {"trial": ["a"], "onset_ms": [2000], "offset_ms": [4000], "exclude": [False]}
    strip = strip_of(looks, pd.DataFrame(trial))
    assert strip.paths == {"left": "M0 1h200", "right": "M200 1h400", "missing": "M600 1h200"}
    assert strip.shares == {"left": 0.25, "right": 0.5, "missing": 0.25}
    assert strip.trials == [(50, 50, "a", False)]


def test_a_long_recording_makes_no_larger_strip():
    looks = Timeline(np.arange(90_002.0) * 333, np.resize(["left", "right"], 90_001).astype(object))
    assert sum(path.count("M") for path in strip_of(looks).paths.values()) <= STEPS


def test_an_exclusion_made_in_review_is_shown_as_text(tmp_path):
    rows = (f"{n}, left, 0.9" for n in range(30))
    out = tmp_path / "out"
    lookwise.refine(put(tmp_path / "a.txt", *rows), out, lookwise.ReadOptions(fps=10))
    assert "in review" not in lookwise.write_report(out).read_text("utf-8")
    with lookwise.start_review(out) as server:
        Coder(server, "a").edit("excluded", reason="<asleep>")
    lookwise.measure(out, out / "measures")
    page = lookwise.write_report(out).read_text("utf-8")
    assert "excluded in review</span> &lt;asleep&gt;" in page
    assert "A human excluded 1 recording in review" in page
    assert "excluded in review as “&lt;asleep&gt;” (1)" in page


def test_the_methods_are_true_of_the_study(folder, tmp_path):
    long = "a condition whose name is so long that only its end tells it from the "
    trials = put(
        tmp_path / "t.csv",
        "trial,onset_ms,offset_ms,condition,exclude_reason",
        f"a,0,1500,{long}first,",
        f"b,5500,6500,{long}second,",
        "c,100,1200,赤ちゃん,",
        "d,2000,3000,赤ちゃん,parent interfered",
        "e,7500,12000,赤ちゃん,",
    )
    with lookwise.start_review(folder, trials=trials) as server:
        Coder(server).code("left", 0, 60)
        who = pd.read_csv(folder / "rooms/room.gaze.csv").iloc[0]
        head = {"frame": 0, "x": who["head_x"], "y": who["head_y"]}
        Coder(server, "rooms/room").edit(
            "target", "room-edit", who=head, first=0, stop=60, target="none"
        )
        (blind := Coder(server, blind=True)).post("blind", coders=["AB"], share=1)
        trial = blind.get("state").json()["blind"][0]
        blind.code("left", trial["first"], trial["stop"])
        blind.edit("finish", sample=trial["id"])
    settings = lookwise.MeasureSettings(window_ms=(100, 900))
    measure(folder / "infant.looks.csv", folder / "measures", trials=trials, settings=settings)
    text = html.unescape(page(folder))
    for words in (
        "excluded by the lab as “parent interfered” (1)",
        "with under 50% of their time or window coded (1)",
        "from 100 to 900 ms relative to the trial's onset",
        "coded 25.0% of the frames",
        "% of the people's time in view (in 1 of 1 recording)",
        "coded 1 of 5 randomly drawn trials",
        "Agreement with those codes was 100.0%",
        "side bias, with over 90% of looking to one side: 1 visit",
    ):
        assert words in text
    plot = base64.b64decode(re.search(r'svg\+xml;base64,([^"]*)', text)[1]).decode()
    assert all(name in plot for name in ("first<", "second<", ">赤ちゃん<"))


def test_a_response_without_video_counts_in_the_mirroring_as_in_its_table():
    response = {"response": "a", "mirrored": "yes", "flags": "calibration_doubtful"}
    contents = Contents(lookit=True, tables={"responses": pd.DataFrame([response])})
    (group,) = screen_groups(contents, faces=False)
    assert (group.mirrored, "calibration targets" in group.notes[0]) == ("yes", True)

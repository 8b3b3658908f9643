"""Edits reach every table, and nothing loses them."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import videos
from reviewing import Coder, frames_of, human_looks, run_of

from lookwise.analysis.folders import apply_human_work
from lookwise.analysis.measure import measure
from lookwise.demo import SAMPLES
from lookwise.formats.model import ReadOptions
from lookwise.lookit.run import code_lookit
from lookwise.refinement.run import refine
from lookwise.results.edits import Exclusion
from lookwise.results.journal import append_edit
from lookwise.review.blind import blind_agreement
from lookwise.review.worker import Updater
from lookwise.screen.run import code_screen

INFANT = SAMPLES / "infant.mp4"
SWAP = {"left": "right", "right": "left"}


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    """As if the worker were killed, so that only what is on disk counts."""
    monkeypatch.setattr(Updater, "ask", lambda *_: None)


def applied(folder):
    assert apply_human_work(folder) == []
    return folder


def test_a_rerun_keeps_edits_and_gives_the_same_tables(serve, results):
    coder, before = Coder(serve(results)), frames_of(results)
    coder.code("away", 10, 20)
    coder.code("left", 160, 190, kind="accept")
    coder.code("missing", 15, 25)
    expected = dict.fromkeys(range(10, 15), "away") | dict.fromkeys(range(15, 25), "missing")
    assert human_looks(applied(results)) == expected | dict.fromkeys(range(160, 190), "left")
    reviewed, journal = frames_of(results), (results / "infant.human/edits.jsonl").read_bytes()
    code_screen(INFANT, results)
    pd.testing.assert_frame_equal(frames_of(results), reviewed)
    assert (results / "infant.human/edits.jsonl").read_bytes() == journal
    assert run_of(results)["human"]["coders"] == ["AB"]
    for _ in range(3):
        coder.edit("undo")
    pd.testing.assert_frame_equal(frames_of(applied(results)), before)
    coder.edit("redo")
    assert human_looks(applied(results)) == dict.fromkeys(range(10, 20), "away")


def test_the_coder_learns_from_a_correction_and_leaves_accepted_looks_alone(serve, results):
    coder, before = Coder(serve(results)), run_of(results)["calibration"]
    coder.code("left", 165, 180, kind="accept")
    coder.code("away", 54, 102)  # as if what the machine took for the right stimulus were a toy
    after = frames_of(applied(results))
    assert run_of(results)["calibration"]["side_deg"] < before["side_deg"] - 1
    assert set(after["look"][165:180]) == {"left"}


def test_measures_and_exports_catch_up_by_themselves(serve, results, tmp_path, cli):
    coder = Coder(serve(results))
    coder.code("away", 0, 240)
    assert measure(results).trials[["away_ms", "exclude"]].to_numpy().tolist() == [[8000, False]]
    coder.edit("excluded", reason="fussy")
    measured = measure(results)
    assert measured.trials[["exclude", "flags"]].to_numpy().tolist() == [
        [True, "excluded_in_review"]
    ]
    assert measured.recordings["exclude"].all()
    coder.code("left", 0, 30)
    assert cli("convert", results / "infant.looks.csv", tmp_path / "x.looks.csv").exit_code == 0
    looks = pd.read_csv(tmp_path / "x.looks.csv")[["target", "offset_ms", "source"]]
    assert looks.to_numpy().tolist() == [["left", 1000, "human"], ["away", 8000, "human"]]


def test_marking_mirrored_keeps_each_code_pointing_the_same_way_and_says_so(serve, results):
    coder = Coder(serve(results))
    coder.code("left", 0, 30)
    before = frames_of(applied(results))["look"]
    assert coder.edit("mirrored", mirrored=True)["turning"]
    code_screen(INFANT, results, mirrored=False)
    assert list(frames_of(results)["look"]) == list(before.replace(SWAP))
    warnings = " ".join(run_of(results)["warnings"])
    assert "left and right are swapped" in warnings
    assert "against the option" in warnings
    coder.code("left", 30, 40, mirrored=False)  # from a tab that still shows the old sides
    coder.code("left", 40, 45, mirrored=True)
    assert list(human_looks(applied(results)).values()) == ["right"] * 40 + ["left"] * 5
    for _ in range(3):
        coder.edit("undo")
    assert list(frames_of(applied(results))["look"]) == list(before)


def test_a_coding_file_s_labels_outlast_review(serve, results, tmp_path):
    labels = tmp_path / "infant.looks.csv"
    labels.write_text("person,target,onset_ms,offset_ms\nparticipant,left,0,1000\n")
    code_screen(INFANT, results, labels=labels)
    Coder(serve(results)).code("away", 20, 40)
    assert list(human_looks(applied(results)).values()) == ["left"] * 20 + ["away"] * 20


def test_two_tabs_and_two_servers_lose_nothing(serve, results):
    coders = [
        Coder(server, coder=name) for server in (serve(results), serve(results)) for name in "AB"
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: coders[n % 4].code("away", n, n + 1), range(24)))
    assert human_looks(applied(results)) == dict.fromkeys(range(24), "away")
    coders[1].edit("undo")
    (undone,) = set(range(24)) - set(human_looks(applied(results)))
    assert undone % 2 == 1, "an undo takes back only the coder's own edit"


def test_a_torn_line_and_another_video_s_edits_are_reported(serve, results):
    coder, journal = Coder(serve(results)), results / "infant.human/edits.jsonl"
    append_edit(journal, Exclusion(coder="CD", input="another video's hash", reason="dark"))
    journal.write_bytes(journal.read_bytes() + b'{"version": 1, "ki')
    coder.code("away", 0, 3)
    assert list(human_looks(applied(results))) == [0, 1, 2]
    torn, foreign = run_of(results)["warnings"]
    assert ("Line 2" in torn, "another file" in foreign) == (True, True)
    assert run_of(results)["human"]["excluded"] == ""


def test_the_picked_face_is_followed_also_in_a_rerun(serve, tmp_path):
    pictures = [frame.picture[::2, 160:480:2] for frame in list(videos.read_frames(INFANT))[:20]]
    video = videos.write(
        tmp_path / "twins.mp4", [np.hstack([one, one[:, ::-1]]) for one in pictures]
    )
    out = tmp_path / "out"
    on_left = code_screen(video, out).results[0].frames["face_x"].median() < 160
    coder = Coder(serve(out), "twins")
    (x, y, width, height) = sorted(coder.get("faces", frame=5).json())[int(on_left)]
    assert coder.post(kind="face", frame=5, x=1, y=1).is_client_error
    coder.code("left", 0, 5, kind="accept")
    coder.code("away", 5, 8)
    other = {"frame": 5, "x": x + width / 2, "y": y + height / 2}
    assert coder.edit("face", **other, keep_corrections=True)["turning"]
    assert list(human_looks(applied(out), "twins")) == [5, 6, 7]
    coder.edit("undo")
    assert list(human_looks(applied(out), "twins")) == list(range(8))
    coder.edit("face", **other)
    assert (
        coder.post(
            kind="accept", looks=[{"target": "left", "first": 9, "stop": 12}], mirrored=False
        ).status_code
        == 409
    )
    assert human_looks(applied(out), "twins") == {}, "they were the first child's"
    assert (frames_of(out, "twins")["face_x"].median() < 160) != on_left
    assert (code_screen(video, out).results[0].frames["face_x"].median() < 160) != on_left


def test_refined_codes_are_corrected_and_a_rerun_keeps_that(serve, results, tmp_path, cli):
    old, out = tmp_path / "old", tmp_path / "refined"
    assert cli("convert", results / "infant.frames.csv", old / "infant.npz").exit_code == 0
    reading = ReadOptions(videos=INFANT)
    before = refine(old, out, reading).results[0].frames["look"]
    coder = Coder(serve(out))
    assert coder.get("frame", frame=100).is_success
    coder.code("away", 0, 30)
    assert human_looks(applied(out)) == dict.fromkeys(range(30), "away")
    coder.edit("mirrored", mirrored=True)
    again = refine(old, out, reading).results[0].frames["look"]
    assert list(again) == ["away"] * 30 + list(before.replace(SWAP)[30:])
    coder.edit("undo")
    coder.edit("undo")
    assert list(frames_of(applied(out))["look"]) == list(before)


def test_a_lookit_study_s_tables_follow_edits_without_the_download(serve, tmp_path):
    download, out = shutil.copytree(SAMPLES / "lookit/download", tmp_path / "d"), tmp_path / "out"
    before = code_lookit(download, out, exports=["eyetrackingr"]).trials
    download.rename(tmp_path / "away")
    server, first, last = serve(out), before.iloc[0], before.iloc[-1]
    coder = Coder(server, first["recording"])
    codes = coder.codes()
    assert first["trial"] in [trial["name"] for trial in codes["trials"]]
    coder.code("away", 0, len(codes["time_ms"]))
    coder.edit("mirrored", mirrored=True)
    Coder(server, last["recording"]).edit("excluded", reason="a sibling", whole_visit=False)
    after = pd.read_csv(applied(out) / "trials.csv")
    assert (list(after), after["review_reason"].iloc[-1]) == (
        [*before, "review_reason"],
        "a sibling",
    )
    assert (first["looking_ms"] > 0, after["looking_ms"][0]) == (True, 0)
    marked = before["mirrored"].mask(before["response"] == first["response"], "yes")
    assert list(after["mirrored"]) == list(marked) != list(before["mirrored"])
    assert list(after["exclude"]) == list(
        before["exclude"] | (before["recording"] == last["recording"])
    )
    tables = {path: path.read_text() for path in out.glob("*.csv")}
    code_lookit(tmp_path / "away", out, exports=["eyetrackingr"])
    assert {path: path.read_text() for path in out.glob("*.csv")} == tables


def test_blind_codes_are_hidden_kept_apart_and_scored_against_frozen_codes(serve, results, cli):
    (trials := results.with_name("t.csv")).write_text("trial,onset_ms,offset_ms\none,0,3000\n")
    server, before = serve(results, trials=trials), frames_of(results)
    ab, cd = (Coder(server, coder=name, blind=True) for name in ("AB", "CD"))
    assert ab.post("blind", coders=["AB", "CD"], share=0.2).json() == {"drawn": 1}
    assert np.isnan([ab.codes()[name] for name in ("look", "confidence", "gaze_yaw_deg")]).all()
    assert list(np.flatnonzero(np.isnan(Coder(server).codes()["look"]))) == list(range(90))
    Coder(server, coder="EF").code("away", 0, 90)
    assert Coder(server).get("state").json()["looks"] == []
    (trial,) = ab.code("left", 0, 45)["blind"]
    assert "Frame 45" in ab.post(kind="finish", sample=trial["id"]).text
    ab.code("right", 45, 90)
    assert cd.get("state").json()["looks"] == []
    cd.code("left", 0, 90)
    for coder in (ab, cd):
        coder.edit("finish", sample=trial["id"])
    assert "handed in cannot be changed" in ab.post(kind="undo").text
    assert ab.post(
        kind="code", looks=[{"target": "away", "first": 0, "stop": 9}], mirrored=False
    ).is_error
    assert human_looks(applied(results)) == dict.fromkeys(range(90), "away")
    frozen = before["look"][:90]
    expected = [(frozen == ["left"] * 45 + ["right"] * 45).mean(), (frozen == "left").mean(), 0.5]
    scores = [score.agreement.figures["agreement"] for score in blind_agreement(results)]
    assert scores == pytest.approx(expected, abs=1e-3)
    assert "Agreement between them was 50.0%" in cli("review", results, "--agreement").output

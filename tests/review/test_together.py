"""Several coders, tabs and clips: nothing is undone unseen, and the tables always agree."""

import random
import shutil

import numpy as np
import pandas as pd
import pytest
import sounds
import videos
from reviewing import Coder, frames_of, human_looks, run_of

import lookwise
from lookwise.media.sound import read_sound, read_stretch
from lookwise.review.worker import Updater


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    monkeypatch.setattr(Updater, "ask", lambda *_: None)


def applied(folder):
    assert lookwise.apply_human_work(folder) == []
    return folder


def look(target, first, stop):
    return {"looks": [{"target": target, "first": first, "stop": stop}], "mirrored": False}


def test_an_edit_that_would_undo_an_unseen_one_is_refused(serve, results):
    server = serve(results)
    ann, bob = Coder(server, coder="ann"), Coder(server, coder="bob")
    seen = bob.get("state").json()["seen"]
    undo = ann.code("away", 10, 20)["undo"]
    ann.edit("excluded", reason="asleep")
    for kind in ("code", "accept"):
        refused = bob.post(kind=kind, **look("left", 0, 15), seen=seen)
        assert "ann just saved the code “away” at 0:00.3" in refused.json()["detail"]
    assert bob.post(kind="excluded", reason="", seen=seen).status_code == 409
    assert "another tab" in ann.post(kind="undo", of=undo["id"]).text
    bob.edit("code", **look("center", 20, 22), seen=seen)
    bob.edit("accept", **look("left", 8, 15))
    expected = ["left"] * 2 + ["away"] * 10 + ["center"] * 2
    assert list(human_looks(applied(results)).values()) == expected


def test_face_and_exclusion_are_for_the_whole_visit(serve, twins):
    server = serve(out := twins)
    first, second = Coder(server, "0"), Coder(server, "1")
    second.code("left", 0, 4, kind="accept")
    for side, coder in ((0, first), (1, second), (0, first)):
        coder.codes()
        x, y, width, height = sorted(coder.get("faces", frame=5).json())[side]
        coder.edit("face", frame=5, x=x + width / 2, y=y + height / 2)
        applied(out)
        assert [frames_of(out, name)["face_x"].median() > 160 for name in "01"] == [side] * 2
    assert human_looks(out, "1") == {}
    first.edit("excluded", reason="twins")
    assert run_of(applied(out), "1")["human"]["excluded"] == "twins"
    (visit,) = first.get("recordings").json()["visits"]
    assert (visit["clips"], visit["excluded"], visit["done"]) == (["0", "1"], "twins", True)
    (again, _) = lookwise.code_screen(out.with_name("ann") / "1.mp4", out).results
    assert (again.kept, run_of(out, "1")["human"]["excluded"]) == (["--visits"], "twins")
    assert lookwise.measure(out).trials["child"].nunique() == 1
    second.edit("excluded", reason="")
    assert run_of(applied(out), "0")["human"]["excluded"] == ""


def test_a_poor_recording_is_done_only_when_all_of_it_is_checked(serve, tmp_path):
    lookwise.code_screen(videos.write(tmp_path / "v.mp4", videos.numbered(10)), tmp_path / "out")
    coder = Coder(serve(tmp_path / "out"), "v")
    for stop, done in ((9, False), (10, True)):
        coder.code("away", 0, stop)
        applied(tmp_path / "out")
        (visit,) = coder.get("recordings").json()["visits"]
        assert (visit["verdict"], visit["done"]) == ("poor", done)


def test_marked_trials_are_measured_and_keep_their_columns(serve, results, tmp_path):
    (table := tmp_path / "t.csv").write_text(
        "trial,onset_ms,offset_ms,stimulus,confidence\na,10,2000,ball,0.6\nb,3000,4000,cup,1\n"
    )
    lookwise.measure(results, results / "measures", trials=table)
    coder = Coder(serve(results))
    assert [trial["confidence"] for trial in coder.codes()["trials"]] == [0.6, 1]
    coder.edit("trial", name="first", was="a", first=1, stop=75)
    coder.edit("trial", name="b", was="b", first=90, stop=120, removed=True)
    coder.edit("trial", name="c", first=150, stop=180, condition="new")
    assert "Another trial" in coder.post(kind="trial", name="c", first=0, stop=9).text
    trials = pd.read_csv(applied(results) / "measures/trials.csv", keep_default_na=False)
    shown = trials[["trial", "onset_ms", "offset_ms", "stimulus", "condition", "trial_source"]]
    assert shown.to_numpy().tolist() == [
        ["first", 10, 2500, "ball", "", "human"],
        ["c", 5000, 6000, "", "new", "human"],
    ]


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edits_frames_looks_and_summaries_agree(serve, results, seed):
    chance, server = random.Random(seed), serve(results)
    lookwise.measure(results, results / "measures")
    coders = [Coder(server, coder=name) for name in "AB"]
    for step in range(24):
        coder, (first, stop) = chance.choice(coders), sorted(chance.sample(range(241), 2))
        target = chance.choice(["left", "center", "right", "away", "missing"])
        coding = look(target, first, stop) | {"mirrored": chance.random() < 0.5}
        asked = [
            *({"kind": kind, **coding} for kind in ("code", "code", "accept")),
            *({"kind": kind} for kind in ("undo", "redo")),
            {"kind": "mirrored", "mirrored": chance.random() < 0.5},
            {"kind": "excluded", "reason": chance.choice(["", "fussy"])},
            {"kind": "trial", "name": str(step), "first": first, "stop": stop},
        ]
        assert not coder.post(**chance.choice(asked)).is_server_error
        if step % 8 < 7:
            continue
        frames, run = frames_of(applied(results)), run_of(results)
        looks = pd.read_csv(results / "infant.looks.csv")
        holding = looks.iloc[looks["onset_ms"].searchsorted(frames["time_ms"] + 0.01) - 1]
        assert (
            holding[["target", "source"]].to_numpy().tolist()
            == frames[["look", "source"]].to_numpy().tolist()
        )
        assert run["human"]["checked"] == pytest.approx(
            (frames["source"] == "human").mean(), abs=1e-4
        )
        coder.codes()
        state = coder.get("state").json()
        shown = {n: look[0] for look in state["looks"] for n in range(*look[3:])}
        assert shown == human_looks(results)
        trials = pd.read_csv(results / "measures/trials.csv")
        assert len(trials) == max(len(state["trials"]), 1)
        frames["ms"] = np.diff(frames["time_ms"], append=looks["offset_ms"].max())
        for trial in trials.to_dict("records"):
            own = frames[(frames["time_ms"] + 0.5).between(trial["onset_ms"], trial["offset_ms"])]
            for name in ("left", "right", "away", "missing"):
                assert trial[f"{name}_ms"] == pytest.approx(
                    own["ms"][own["look"] == name].sum(), abs=0.01
                )
            assert ("excluded_in_review" in str(trial["flags"])) == bool(state["excluded"])
        (summary,) = pd.read_csv(results / "measures/recordings.csv").to_dict("records")
        assert summary["trials_kept"] == (~trials["exclude"]).sum()


def hand_in(server, name, codes, recording="infant"):
    coder = Coder(server, recording, name, blind=True)
    for code in codes:
        state = coder.code(*code)
    coder.edit("finish", sample=state["blind"][0]["id"])


def test_two_coders_agree_alike_whoever_is_named_first(serve, results, tmp_path):
    one, other = [("left", 0, 240), ("missing", 0, 60)], [("left", 0, 240), ("away", 195, 240)]
    for names in (("ann", "bob"), ("zoe", "bob")):
        server = serve(copy := shutil.copytree(results, tmp_path / names[0]))
        Coder(server).post("blind", coders=["bob"], share=1)
        assert np.isnan(Coder(server, coder=" Bob").codes()["look"]).all()
        assert Coder(server).post("blind-coder", name=names[0]).json() == {"drawn": 1}
        hand_in(server, names[0], one)
        hand_in(server, "BOB", other)
        pair = lookwise.blind_agreement(copy)[-1]
        assert pair.agreement.figures["agreement"] == pytest.approx(0.75, abs=1e-3)
        for words in ("was 75.0%", "could not tell (25.0%)", "took 100% of the study's trials"):
            assert words in pair.sentence


def test_a_lost_video_blocks_no_trial_and_an_excluded_recording_leaves_the_figures(serve, tmp_path):
    clips = [videos.write(tmp_path / f"{n}.mp4", videos.numbered(9 + n)) for n in range(3)]
    lookwise.code_screen(clips, out := tmp_path / "out", workers=1)
    coder = Coder(server := serve(out), "2")
    coder.post("blind", coders=["AB"], share=1)
    clips[0].unlink()
    progress = coder.get("blind").json()
    assert (progress["left"], "passed over" in progress["notes"][0]) == (["1", "2"], True)
    for name in "12":
        hand_in(server, "AB", [("away", 0, 9 + int(name))], name)
    coder.edit("excluded", reason="dark")
    (score,) = lookwise.blind_agreement(out)
    assert (score.trials, score.sampled, list(score.comparisons)) == (1, 2, ["1"])
    assert "later excluded: 1" in score.sentence


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.webm", "libopus")])
def test_a_piece_of_sound_is_on_the_clock_of_the_frames(tmp_path, name, codec):
    video = sounds.write(tmp_path / name, sounds.beep_at(5400, 7000), codec=codec, video_at_ms=200)
    piece, whole = read_stretch(video, 8000, 5000, 6000), read_sound(video, 8000)
    starts = [np.argmax(np.abs(samples) > 0.2) / 8 for samples in (piece, whole)]
    assert (5000 + starts[0], starts[1]) == pytest.approx((5200, 5200), abs=10)

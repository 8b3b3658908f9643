"""`screen` from video to files, on the rendered sample."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from videos import rewrite, write

import lookwise
from lookwise.demo import SAMPLES
from lookwise.media.frames import read_frame_times, read_frames
from lookwise.parallel.batch import Work

SAMPLE = SAMPLES / "infant.mp4"
TRUTH = pd.read_csv(SAMPLES / "infant.truth.csv")
SWAPPED = {"left": "right", "right": "left"}


def frames_of(video, out, **options):
    batch = lookwise.code_screen(video, out, **options)
    assert not batch.failures
    return batch.results[0].frames


@pytest.fixture(scope="module")
def out(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("screen")
    result = cli("screen", SAMPLE, "-o", folder, "--overlay", "--workers", 2)
    assert result.exit_code == 0
    assert "participant's" in result.output and "looks like a child's" in result.output
    return folder


@pytest.fixture(scope="module")
def pictures():
    return [frame.picture for frame in read_frames(SAMPLE)]


def test_the_sample_is_coded_as_it_was_rendered(out):
    frames = pd.read_csv(out / "infant.frames.csv")
    assert ",".join(frames) == (
        "frame,time_ms,look,p_left,p_right,p_away,reason,source,gaze_yaw_deg,gaze_pitch_deg,"
        "head_yaw_deg,head_pitch_deg,face_x,face_y,face_w,face_h,"
        "screen_x,screen_y,screen_x_sd,screen_y_sd"
    )
    assert (frames["look"] == TRUTH["look"]).mean() > 0.96
    assert frames["time_ms"].to_numpy() == pytest.approx(TRUTH["time_ms"], abs=1)
    assert frames[["p_left", "p_right", "p_away"]].sum(axis=1).to_numpy() == pytest.approx(
        1, abs=1e-3
    )
    errors = frames["gaze_yaw_deg"] - TRUTH["gaze_yaw_deg"]
    assert abs(errors.median()) < 3.5  # one face's constant error, which calibration takes out
    assert (errors - errors.median()).abs().median() < 1.5


def test_blinks_are_no_looks_away(out):
    assert (TRUTH["eye_openness"][TRUTH["look"] != "away"] < 0.1).any()
    looks = pd.read_csv(out / "infant.looks.csv")
    assert looks["target"].tolist() == ["left", "right", "away", "left", "right"]


def test_the_run_is_recorded_and_the_overlay_keeps_the_times(out):
    run = json.loads((out / "infant.run.json").read_text())
    assert run["sides"]["mirrored"] == "assumed no"
    assert (run["input"]["frames"], run["quality"]["verdict"]) == (len(TRUTH), "good")
    times = read_frame_times(out / "infant.overlay.mp4")[0]
    assert times == pytest.approx(TRUTH["time_ms"], abs=1)


def test_the_number_of_workers_changes_nothing(out, tmp_path):
    lookwise.code_screen(SAMPLE, tmp_path, workers=1)
    assert (tmp_path / "infant.frames.csv").read_bytes() == (out / "infant.frames.csv").read_bytes()


def test_new_settings_need_no_pixels(out, tmp_path, monkeypatch):
    shutil.copytree(out, tmp_path, dirs_exist_ok=True)
    monkeypatch.delattr(Work, "run")
    before = pd.read_csv(out / "infant.frames.csv")
    mirrored = frames_of(SAMPLE, tmp_path, mirrored=True)
    assert mirrored["look"].tolist() == before["look"].replace(SWAPPED).tolist()
    assert mirrored["p_left"].to_numpy() == pytest.approx(before["p_right"])
    assert not (tmp_path / "infant.overlay.mp4").exists()  # it showed the other sides
    single = frames_of(SAMPLE, tmp_path, layout="single")
    assert (single["look"] == TRUTH["look"].replace(["left", "right"], "on")).mean() > 0.95


def test_a_changed_video_is_observed_again_and_flipping_swaps_sides(out, tmp_path):
    video = tmp_path / "infant.mp4"
    shutil.copytree(out / "infant.observations", tmp_path / "infant.observations")
    rewrite(SAMPLE, video, np.fliplr)
    assert (frames_of(video, tmp_path)["look"] == TRUTH["look"].replace(SWAPPED)).mean() > 0.95


def test_where_the_face_sits_does_not_decide_the_side(pictures, tmp_path):
    moved = [np.pad(picture, [(0, 0), (500, 0), (0, 0)]) for picture in pictures[:100:2]]
    frames = frames_of(
        write(tmp_path / "a.mp4", moved, TRUTH["time_ms"][:100:2].tolist()), tmp_path
    )
    assert (frames["look"] == TRUTH["look"][:100:2].to_numpy()).mean() > 0.95


def test_darkness_and_an_empty_picture_are_missing_and_not_away(pictures, tmp_path):
    wall = np.full_like(pictures[0], 140)
    video = write(tmp_path / "a.mp4", pictures[:20] + [wall * 0] * 15 + pictures[:20] + [wall] * 60)
    frames = frames_of(video, tmp_path)
    assert (
        frames["look"].tolist()
        == ["left"] * 20 + ["missing"] * 15 + ["left"] * 20 + ["missing"] * 60
    )
    assert (frames["reason"][25], frames["reason"][80]) == ("dark", "out of frame")
    assert frames["p_away"].isna().tolist() == (frames["look"] == "missing").tolist()


def test_stills_are_judged_one_by_one(pictures, tmp_path):
    picks = [15, 75, 16, 76, 17]
    frames = frames_of(
        write(tmp_path / "a.mp4", [pictures[n] for n in picks]), tmp_path, stills=True
    )
    assert frames["look"].tolist() == TRUTH["look"][picks].tolist()


def test_the_user_can_name_the_face(pictures, tmp_path, cli):
    twins = [np.hstack([picture, np.fliplr(picture)]) for picture in pictures[:30]]
    video = write(tmp_path / "twins.mp4", twins)
    for x, look in ((320, "left"), (960, "right")):
        assert set(frames_of(video, tmp_path, face=lookwise.FaceHint(x, 250))["look"]) == {look}
    result = cli("screen", video, "-o", tmp_path, "--face", "5,5")
    assert (result.exit_code, "no face was found at 5, 5" in result.output) == (1, True)
    assert cli("screen", video, "-o", tmp_path, "--face", "left").exit_code == 2


def test_a_bad_input_gets_one_line_and_the_others_go_on(pictures, tmp_path, cli):
    (tmp_path / "in/visit").mkdir(parents=True)
    (tmp_path / "in/bad.mp4").write_text("no video")
    write(tmp_path / "in/visit/good.mp4", pictures[:5])
    result = cli("screen", tmp_path / "in", tmp_path / "absent.mp4", "-o", tmp_path / "out")
    errors = [line for line in result.output.splitlines() if line.startswith("error")]
    assert result.exit_code == 1
    assert ["bad.mp4" in errors[0], "absent.mp4: no such file" in errors[1]] == [True, True]
    assert len(pd.read_csv(tmp_path / "out/visit/good.frames.csv")) == 5


def test_progress_rises_to_the_whole(tmp_path):
    shares = []
    lookwise.code_screen(SAMPLE, tmp_path, progress=lambda name, share: shares.append(share))
    assert shares == sorted(shares)
    assert (len(set(shares)) >= 3, shares[-1]) == (True, pytest.approx(1))


def test_a_frozen_picture_is_missing_and_repeated_frames_are_not(pictures, tmp_path):
    thrice = [picture for picture in pictures[:45:3] for _ in range(3)]
    shown = thrice + [pictures[10]] * 60 + pictures[25:45]
    frames = frames_of(write(tmp_path / "a.mp4", shown, np.arange(125) * 33), tmp_path)
    assert set(frames["look"][:45]) == set(frames["look"][105:]) == {"left"}
    assert set(frames["reason"][50:105]) == {"frozen"}

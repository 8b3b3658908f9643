"""A child in a small tile of a large picture, from the video to the measures."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest
import videos

import lookwise
from lookwise.codes.boxes import Box
from lookwise.demo import SAMPLES
from lookwise.media.frames import read_frames
from lookwise.media.windows import Colours, Greys, cropped
from lookwise.vision.faces import finding, tiles

STEP, COUNT = 6, 18
TRUTH = pd.read_csv(SAMPLES / "infant.truth.csv")[: STEP * COUNT : STEP].reset_index()
TILE = Box(1560, 801, 320, 240)


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    pictures = np.zeros((COUNT, 1080, 1920, 3), np.uint8)
    frames = list(read_frames(SAMPLES / "infant.mp4"))[::STEP]
    for picture, frame in zip(pictures, frames, strict=False):
        picture[TILE.pixels] = cv2.resize(frame.picture, TILE[2:], interpolation=cv2.INTER_AREA)
    path, options = tmp_path_factory.mktemp("call") / "call.mp4", {"preset": "ultrafast"}
    return videos.write(path, pictures, TRUTH["time_ms"], options=options)


def coded(call, out, **options):
    batch = lookwise.code_screen(call, out, workers=1, **options)
    assert not batch.failures
    return batch.results[0]


def test_a_small_face_is_found_with_or_without_a_crop(call, tmp_path, cli):
    whole, part = (coded(call, tmp_path, crop=crop).frames for crop in (None, TILE))
    for frames in (whole, part):
        assert (frames["look"] == TRUTH["look"]).mean() > 0.9
    assert part[["face_x", "face_y"]].values == pytest.approx(whole[["face_x", "face_y"]], abs=4)
    assert json.loads((tmp_path / "call.run.json").read_bytes())["settings"]["crop"] == [*TILE]

    adult = coded(call, tmp_path, participant="adult")
    assert adult.kept == ["--crop 1560,801,320,240"]
    assert set(adult.frames["reason"]) == {"no adult"}
    assert set(coded(call, tmp_path, crop=(0, 0, 320, 240)).frames["look"]) == {"missing"}
    outside = cli("screen", call, "-o", tmp_path, "--crop", "1800,0,320,240", "--workers", 1)
    assert "1920 × 1080, and 1800,0,320,240 reaches outside it" in outside.output


def test_a_face_that_the_usual_search_misses_is_found_where_the_user_points(tmp_path):
    near = next(read_frames(SAMPLES / "infant.mp4")).picture
    picture = np.pad(near, [(0, 0), (0, 140), (0, 0)], "edge")
    picture[:75, 670:770] = cv2.resize(near, (100, 75), interpolation=cv2.INTER_AREA)
    assert len(finding.find_in_still(picture)) == 1
    cv2.imwrite(str(tmp_path / "far.png"), picture[..., ::-1])
    for _ in range(2):
        frames = coded(tmp_path / "far.png", tmp_path, face=lookwise.FaceHint(720, 40)).frames
        assert frames["face_x"][0] == pytest.approx(710, abs=6)


def test_a_tile_is_searched_again_only_once_it_changes():
    picture, rota = np.zeros((1080, 1920, 3), np.uint8), tiles.TileRota()
    picture[:100, :100] = picture[-100:, -100:] = 200
    assert (len(rota.due(picture, 1)), rota.due(picture, 1)) == (2, [])
    picture[100:200, :100] = 200
    assert [(tile.x, tile.y) for tile in rota.due(picture, 1)] == [(320, 320)]


@pytest.mark.parametrize("turn", [None, 90])
def test_a_window_has_the_whole_pictures_pixels(tmp_path, turn):
    picture = cv2.resize(np.random.default_rng(0).integers(30, 225, (3, 3, 3), np.uint8), (90, 90))
    frame = next(read_frames(videos.write(tmp_path / "a.mp4", [picture], turn=turn)))
    for box in (Box(0, 0, 90, 90), Box(7, 33, 20, 11), Box(81, 80, 9, 10)):
        for window, whole in ((Colours(frame), frame.picture), (Greys(frame), frame.grey)):
            assert window[box.pixels] == pytest.approx(whole[box.pixels].astype(int), abs=4)
        assert cropped(frame, box).picture.shape == (box.h, box.w, 3)


def test_areas_are_remembered_and_become_the_targets_of_measures(call, tmp_path):
    areas, out = tmp_path / "areas.csv", tmp_path / "out"
    areas.write_text("name,x,y,w,h\nBall,0,0,0.45,1\nShoe,0.55,0,0.45,1\n")
    coded(call, out, crop=TILE, areas=areas)
    areas.unlink()
    assert coded(call, out).looks["target"].tolist() == ["ball", "shoe"]
    assert json.loads((out / "call.run.json").read_bytes())["targets"] == ["ball", "shoe"]

    trials = tmp_path / "trials.csv"
    trials.write_text("onset_ms,offset_ms,word_onset_ms,target_area\n0,3400,1000,Shoe\n")
    measured = lookwise.measure(out, trials=trials)
    row = measured.trials.iloc[0]
    assert (row["at_word"], row["shift"]) == ("distractor", "to_target")
    assert row[["area_ball_ms", "area_shoe_ms", "reaction_time_ms"]].tolist() == [1800, 1600, 800]
    assert row["proportion_target"] == pytest.approx(1000 / 1500, abs=1e-3)
    assert measured.timecourse["on_target"].any()
    trials.write_text("onset_ms,offset_ms,target_area\n0,3400,sock\n")
    assert "sock is none of its looks" in lookwise.measure(out, trials=trials).failures[0].cause
    assert set(coded(call, out, layout="sides").looks["target"]) == {"left", "right"}

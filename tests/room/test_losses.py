"""Nobody vanishes in the middle of a room, and the verdict says who was lost."""

import json

import numpy as np
import pandas as pd
import pytest
from room.bodies import gazing, only, standing, write_boxes, write_frames

from lookwise import code_room, update_room
from lookwise.room.body_network import LYING, SITTING, STANDING
from lookwise.room.posture import steady_postures

MIDDLE = standing(x=400, y=200)


def coded(tmp_path, frames):
    """Code keypoints at 10 frames a second, in a picture of 800 × 600."""
    sized = write_boxes(tmp_path / "size.json", {}, imageWidth=800, imageHeight=600)
    file = write_frames(tmp_path / "ward.json", frames)
    return only(code_room(file, tmp_path / "out", fps=10, regions=sized))


def lying(x, y):
    turned = standing(x=0, y=0)
    return np.column_stack([x + turned[:, 1], y - turned[:, 0], turned[:, 2]])


def test_someone_who_is_lost_in_the_middle_is_kept_and_reported(tmp_path):
    result = coded(tmp_path, [[MIDDLE]] * 30 + [[]] * 70)
    lost = result.gaze[30:]
    assert len(lost) == 70 and not lost["seen"].any() and lost["gaze_yaw_deg"].isna().all()
    assert result.looks.iloc[-1][["target", "reason", "onset_ms"]].tolist() == [
        "missing",
        "lost",
        3000,
    ]
    quality = json.loads((tmp_path / "out" / "ward.run.json").read_bytes())["quality"]
    assert (quality["verdict"], quality["lost_ms"], quality["found"]) == ("poor", {"1": 7000}, 0.3)


@pytest.mark.parametrize(
    "seen",
    [
        pytest.param([standing(x=780 + n / 3) for n in range(30)], id="at the edge"),
        pytest.param(
            [standing(x=100 + 12 * n) for n in range(30)], id="walking, as through a door"
        ),
        pytest.param([MIDDLE] * 8, id="seen for a moment only"),
    ],
)
def test_someone_who_may_have_left_is_not_kept(tmp_path, seen):
    result = coded(tmp_path, [[body] for body in seen] + [[]] * 70)
    assert len(result.gaze) == len(seen)
    assert result.quality.lost_ms == {}


def test_someone_who_falls_out_of_sight_and_is_found_on_the_floor_is_one_person(tmp_path):
    gaze = coded(tmp_path, [[MIDDLE]] * 30 + [[]] * 40 + [[lying(300, 380)]] * 30).gaze
    assert gaze["person"].tolist() == ["1"] * 100
    assert gaze["posture"].tolist() == ["standing"] * 30 + ["lying"] * 70


def test_someone_who_seems_to_lie_as_they_walk_out_is_not_whoever_comes_next(tmp_path):
    out = [[standing(x=640 + 5 * n, y=200)] for n in range(28)] + [[lying(790, 200)]] * 2
    gaze = coded(tmp_path, out + [[]] * 30 + [[standing(x=650, y=200)]] * 30).gaze
    assert gaze["person"].tolist() == ["1"] * 30 + ["2"] * 30


def test_a_lost_persons_place_can_be_taken_by_someone_who_walks_in(tmp_path):
    walk = [[standing(x=10 + 13 * n, y=200)] for n in range(30)]
    gaze = coded(tmp_path, [[MIDDLE]] * 30 + [[]] * 60 + walk + [[MIDDLE]] * 60).gaze
    last = gaze.groupby("person")["frame"].max()
    assert 110 < last["1"] < 125 and last["2"] == 179


def test_a_lost_person_can_be_named_and_corrected_where_they_are_kept(tmp_path):
    coded(tmp_path, [[MIDDLE, standing(x=600, y=200)]] * 30 + [[standing(x=600, y=200)]] * 70)
    (human := tmp_path / "out" / "ward.human").mkdir()
    (human / "names.csv").write_text("name,time_ms,x,y\nAda,8000,405,200")
    header = "time_ms,x,y,onset_ms,offset_ms,target,target_time_ms,target_x,target_y"
    (human / "targets.csv").write_text(f"{header}\n0,405,200,3000,10000,hands,0,605,200")
    result = update_room(tmp_path / "out" / "ward.run.json")
    own = result.looks[result.looks["person"] == "Ada"]
    assert own.iloc[-1][["target", "source"]].tolist() == ["2's hands", "human"]
    assert (result.doubts.query("person == 'Ada'")["onset_ms"] < 3000).all()


def test_doubts_rank_a_loss_above_a_clear_look(tmp_path):
    pair = [standing(x=300, y=200, yaw=90), standing(x=500, y=200, yaw=-90)]
    assert coded(tmp_path / "clear", [pair] * 100).quality.verdict == "good"
    coded(tmp_path, [pair] * 40 + [pair[:1]] * 20 + [pair] * 40)
    doubts = pd.read_csv(tmp_path / "out" / "ward.doubts.csv")
    assert doubts["expected_error_ms"].is_monotonic_decreasing
    assert doubts.query("person == 2").iloc[0][["onset_ms", "offset_ms"]].tolist() == [4000, 6000]


@pytest.mark.parametrize(("drop", "posture"), [(3, SITTING), (8, LYING)])
def test_a_head_that_drops_to_the_floor_lies_until_it_rises(drop, posture):
    heights = 20j * np.r_[[0] * 20, [drop] * 60, [0] * 20]
    seen = gazing(np.zeros(100), place=heights, posture=np.where(heights == 0, STANDING, SITTING))
    postures = steady_postures(seen, np.arange(100) * 100.0, np.zeros(100, int)).posture
    assert postures.tolist() == [STANDING] * 20 + [posture] * 60 + [STANDING] * 20

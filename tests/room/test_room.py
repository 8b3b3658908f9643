import json
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from room.bodies import only, standing, write, write_openpose

import lookwise
from lookwise.media.frames import read_frames
from lookwise.media.overlay import write_video
from lookwise.room.run import code_room
from lookwise.vision.bodies.following import BodyFollower
from lookwise.vision.bodies.observer import BodyObserver
from lookwise.vision.bodies.search import tiles_of
from lookwise.vision.bodies.tracks import link_tracks
from lookwise.vision.body_estimator import Body
from lookwise.vision.body_points import head_centroid, head_width
from lookwise.vision.crops import Square

SAMPLE = Path(lookwise.__file__).with_name("samples") / "room.json"
COLUMNS = "frame,time_ms,person,head_x,head_y,gaze_x,gaze_y,cone90_deg,target,target_p"
COLUMNS += ",p_none,p_unknown,seen,still,source"
COLUMNS += ",gaze_yaw_deg,gaze_pitch_deg,cone90_3d_deg,distance_m,posture"


def test_the_sample_gives_its_three_people_and_every_file(cli, tmp_path):
    run = cli("room", SAMPLE, "-o", tmp_path, "--fps", 10, "--overlay")
    assert run.exit_code == 0
    gaze = pd.read_csv(tmp_path / "room.gaze.csv")
    assert ",".join(gaze.columns) == COLUMNS
    assert gaze.groupby("person").size().tolist() == [120, 120, 50]
    assert gaze["time_ms"].max() == 11900
    right = gaze[gaze["person"] == 2]
    assert right["gaze_x"].iloc[0] < -0.9
    assert right["gaze_y"].iloc[60] > 0.6
    assert len(list(read_frames(tmp_path / "room.overlay.mp4"))) == 120
    assert json.loads((tmp_path / "room.run.json").read_bytes())["keypoint_source"] == "mmpose"


def test_room_imports_no_pytorch(tmp_path):
    code = (
        "import sys; from lookwise.room.run import code_room;"
        "assert code_room(*sys.argv[1:], fps=10).results; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, SAMPLE, tmp_path], check=True)


def test_looks_cover_the_whole_recording_for_everyone(tmp_path):
    headless = standing()
    headless[1:5] = 0
    frames = {n: [headless if n == 1 or 3 <= n < 10 else standing()] for n in range(20)}
    for number in range(8, 12):
        frames[number].insert(0, standing(x=700))
    result = only(code_room(write_openpose(tmp_path / "visit", frames), tmp_path / "out", fps=10))
    assert result.recording.name == "visit"
    assert result.looks[["person", "onset_ms", "offset_ms", "reason"]].to_numpy().tolist() == [
        ["1", 0, 300, ""],
        ["1", 300, 1000, "too few head points"],
        ["1", 1000, 2000, ""],
        ["2", 0, 800, "not seen"],
        ["2", 800, 1200, ""],
        ["2", 1200, 2000, "not seen"],
    ]


def test_keypoints_need_a_rate_or_stills_and_other_inputs_go_on(cli, tmp_path):
    folder = write_openpose(tmp_path / "visit", {0: [standing()], 1: [standing()]})
    single = write(tmp_path / "one.json", [{"image_id": 1, "keypoints": standing().tolist()}])
    run = cli("room", folder, single, "-o", tmp_path / "out")
    assert run.exit_code == 1
    assert "--fps" in run.output
    assert (tmp_path / "out" / "one.gaze.csv").is_file()
    stills = only(code_room(folder, tmp_path / "out", stills=True)).gaze
    assert stills["person"].tolist() == ["1", "2"]
    assert stills["image"].str.startswith("clip_").all()
    assert cli("room", folder, "-o", tmp_path / "out", "--fps", 0).exit_code == 2


def test_tracks_survive_a_crossing_a_gap_and_shuffled_lists():
    random = np.random.default_rng(0)
    rows = [
        (frame, who, standing(x=(100 + 10 * frame, 500 - 10 * frame)[who], y=100 + 6 * who))
        for frame in range(40)
        for who in random.permutation(2)
        if not (who and 18 <= frame <= 22)
    ]
    frame, who, keypoints = map(np.array, zip(*rows, strict=True))
    places, widths = head_centroid(keypoints) @ [1, 1j], head_width(keypoints)
    np.testing.assert_array_equal(link_tracks(frame, np.arange(40) * 100.0, places, widths), who)


@pytest.mark.parametrize(("speed", "tracks"), [(0, 1), (10, 2)])
def test_someone_at_rest_is_known_again_after_a_minute_and_a_walker_is_not(speed, tracks):
    frame = np.r_[0:30, 630:660]
    places = 100 + speed * np.abs(np.arange(60) - 30) + 100j
    assert link_tracks(frame, np.arange(660) * 100.0, places, np.full(60, 20.0)).max() == tracks - 1


class BrightSpot:
    """A body estimator whose one person is the white square of a black picture."""

    def __init__(self):
        self.tiles = self.reads = 0

    def find(self, picture, tiles, known):
        self.tiles += len(tiles)
        body = None if known else self._body(picture)
        seen = body and any(abs(t.x - body.head.x) < t.side / 2 for t in tiles)
        return [body] if seen else []

    def follow(self, picture, body):
        self.reads += 1
        return self._body(picture)

    def _body(self, picture):
        y, x = np.nonzero(picture[..., 0])
        if not len(x):
            return None
        keypoints = standing(x.mean(), y.mean(), yaw=0)
        return Body(keypoints, 1.0, Square(x.mean(), y.mean(), 200))


def test_networks_rest_while_nothing_moves_and_a_newcomer_is_found_at_once():
    estimator, picture = BrightSpot(), np.zeros((270, 480, 3), np.uint8)
    follower, counts = BodyFollower(estimator), []
    for frame in range(60):
        picture[50:70, 100:120] = 255 * (frame >= 20)
        counts.append(len(follower.step(picture, frame * 40.0)))
    assert counts[:20] == [0] * 20
    assert counts[28:] == [1] * 32
    assert estimator.reads <= 2
    assert estimator.tiles < 2 * len(tiles_of(picture))


def test_an_empty_video_is_missing_throughout(tmp_path):
    blank = np.full((64, 96, 3), 128, np.uint8)
    video = write_video([(n * 100.0, blank) for n in range(3)], tmp_path / "empty.mp4")
    result = only(code_room(video, tmp_path / "out", overlay=True))
    assert result.gaze.empty
    assert result.looks[["target", "offset_ms"]].to_numpy().tolist() == [["missing", 300]]
    assert result.warnings == ["Nobody was found."]


def test_six_real_people_give_five_directions(shared, tmp_path):
    file = shared / "formats" / "poses" / "openpose_body25_six_people.json"
    gaze = only(code_room(file, tmp_path)).gaze
    assert (len(gaze), gaze["gaze_x"].count()) == (6, 5)


def test_the_classroom_has_four_people_who_keep_their_seats(shared, tmp_path):
    gaze = only(code_room(shared / "room-videos" / "classroom.gif", tmp_path)).gaze
    people = gaze.groupby("person")["head_x"]
    assert people.size().tolist() == [45] * 4
    assert people.std().max() < 5
    assert (gaze["target"] == "hands").groupby(gaze["person"]).mean().max() < 0.5


@pytest.mark.parametrize(("frame", "people"), [(0, 0), (100, 1), (210, 0)])
def test_furniture_is_nobody_and_a_back_shows_only_ears(shared, frame, people):
    frames = islice(read_frames(shared / "room-videos" / "one-by-one.mp4"), frame, frame + 1)
    (sighting,) = BodyObserver(stills=True).watch(frames)
    seen = [(row["keypoints"][:5, 2] > 0).tolist() for row in sighting.candidates]
    assert seen == [[False, False, False, True, True]] * people


def test_three_shoppers_who_stand_close_with_their_backs_turned_are_found(shared):
    frames = islice(read_frames(shared / "room-clips" / "store-aisle-detection.mp4"), 44, 54)
    seen = [sighting.candidates for sighting in BodyObserver(stills=True).watch(frames)]
    threes = [
        sorted(head_centroid(row["keypoints"])[0] for row in own) for own in seen if len(own) > 2
    ]
    assert len(threes) >= 5
    np.testing.assert_allclose(np.median(threes, axis=0), [306, 337, 370], atol=12)


def test_a_poster_is_nobody_until_it_is_named(shared, tmp_path):
    picture = next(read_frames(shared / "room-videos" / "two-heads.gif")).picture
    video = write_video([(n * 500.0, picture.copy()) for n in range(62)], tmp_path / "wall.mp4")
    result = only(code_room(video, tmp_path / "out"))
    assert result.people == 0
    x, y = re.search(r"\((\d+), (\d+)\) never moves", result.warnings[0]).groups()
    (tmp_path / "names.csv").write_text(f"name,time_ms,x,y\nAda,0,{x},{y}", encoding="utf-8")
    named = lookwise.update_room(result.recording.file("run.json"), names=tmp_path / "names.csv")
    assert set(named.gaze["person"]) == {"Ada"}


def test_a_mirrored_photo_gives_mirrored_gaze(shared, tmp_path):
    picture = next(read_frames(shared / "room-videos" / "two-heads.gif")).picture[..., ::-1]
    for name, pixels in (("a", picture), ("b", picture[:, ::-1])):
        cv2.imwrite(str(tmp_path / f"{name}.png"), pixels)
    plain, mirror = (result.gaze for result in code_room(tmp_path, tmp_path / "out").results)
    assert plain["gaze_x"][0] < -0.5
    assert mirror["gaze_x"][1] > 0.5

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from room.bodies import only, standing, write, write_boxes, write_frames

from lookwise import InputError, code_room, update_room
from lookwise.demo import SAMPLES
from lookwise.room.figures import figures_of
from lookwise.room.geometry import Geometry
from lookwise.room.identities import identify
from lookwise.room.people import Frames
from lookwise.vision.bodies.face import OPENING, no_faces

LEFT, RIGHT = standing(x=100), standing(x=700, yaw=-70)


def coded(tmp_path, frames, **options):
    file = write_frames(tmp_path / "ward.json", frames)
    return only(code_room(file, tmp_path / "out", fps=10, **options))


def human(tmp_path, name, *lines):
    path = tmp_path / "out" / "ward.human" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def named(tmp_path, frames, *lines):
    human(tmp_path, "names.csv", "name,time_ms,x,y", *lines)
    return coded(tmp_path, frames)


def test_one_name_merges_tracks_and_what_does_not_match_is_reported(tmp_path):
    frames = [[LEFT]] * 20 + [[RIGHT]] * 20
    result = named(tmp_path, frames, "Ada,500,105,100", "ada,3000,695,100", "Ben,500,700,100")
    assert result.gaze["person"].str.casefold().tolist() == ["ada"] * 40
    assert [(item.file, item.line) for item in result.unmatched] == [("names.csv", 4)]
    assert "line 4" in result.warnings[0]


def test_two_people_cannot_share_a_name(tmp_path):
    result = named(tmp_path, [[LEFT, RIGHT]] * 20, "Ada,0,105,100", "Ada,0,695,100")
    assert result.gaze["person"].tolist() == ["1", "Ada"] * 20
    assert result.unmatched[0].line == 2


def test_two_names_split_a_track_at_its_break(tmp_path):
    frames = [[LEFT]] * 20 + [[]] * 5 + [[LEFT]] * 20
    result = named(tmp_path, frames, "Ada,0,105,100", "Ben,4400,105,100")
    assert result.gaze["person"].tolist() == ["Ada"] * 20 + ["Ben"] * 20


def test_a_seat_names_its_sitter_and_a_television_hides_only_its_own_people(tmp_path):
    frames = [[LEFT, RIGHT, standing(x=10 * n, y=140)] for n in range(80)]
    boxes = {"seat:Ada": [60, 60, 150, 160], "ignore:tv": [640, 60, 760, 160]}
    gaze = coded(tmp_path, frames, regions=write_boxes(tmp_path / "r.json", boxes)).gaze
    assert gaze.groupby("person")["head_y"].agg(["size", "mean"]).round(-1).to_dict("index") == {
        "1": {"size": 80, "mean": 140},
        "Ada": {"size": 80, "mean": 100},
    }


@pytest.mark.parametrize(
    ("from_pixels", "sway", "opening", "people"),
    [(True, 0, 0.3, 1), (True, 0, 0.05, 2), (True, 0, np.nan, 2), (False, 9, np.nan, 2)],
)
def test_a_figure_that_never_moves_is_a_picture_only_if_it_is_no_sleeper(
    from_pixels, sway, opening, people
):
    keypoints = np.array(
        [[LEFT, standing(x=700 + 0.3 * np.sin(n) + sway * np.sin(n / 9))] for n in range(200)]
    )
    frame, faces = np.arange(400) // 2, no_faces(400)
    faces[:, OPENING] = opening
    figures = figures_of(frame, keypoints.reshape(-1, 17, 3), faces, Geometry(), None)
    frames = Frames(np.arange(200), np.arange(200) * 200.0, False)
    who = identify(frames, figures, [], [], None, from_pixels=from_pixels)
    assert len(who.people) == people
    assert ["(10" in warning for warning in who.warnings] == [True]


def test_human_files_reach_every_table_without_the_input_and_are_left_as_they_are(tmp_path):
    boxes = write_boxes(tmp_path / "r.json", {"door": [300, 500, 400, 600]})
    coded(tmp_path, [[LEFT, RIGHT]] * 30, regions=boxes)
    (tmp_path / "ward.json").unlink()
    boxes.unlink()
    files = [
        human(tmp_path, "names.csv", "Names", "", "Name;Time_ms;X;Y;coder", "=Ada;0;105,5;100;me"),
        human(
            tmp_path,
            "targets.csv",
            "time_ms,x,y,onset_ms,offset_ms,target,target_time_ms,target_x,target_y",
            *("0,105,100,1000,9000,Door,,,", "0,105,100,2000,2500,,0,695,100"),
            *("0,695,100,0,500,tv,,,", "0,695,100,0,500,piano,,,", "0,400,400,0,500,tv,,,"),
        ),
        write_boxes(tmp_path / "out" / "ward.human" / "regions.json", {"tv": [0, 500, 50, 600]}),
    ]
    before = [file.read_bytes() for file in files]
    result = update_room(tmp_path / "out" / "ward.run.json")
    looks = pd.read_csv(tmp_path / "out" / "ward.looks.csv").query("source == 'human'")
    assert looks.iloc[:, :4].to_numpy().tolist() == [
        ["'=Ada", "door", 1000, 2000],
        ["'=Ada", "2", 2000, 2500],
        ["'=Ada", "door", 2500, 3000],
        ["2", "tv", 0, 500],
    ]
    assert (result.gaze["source"] == "human").sum() == 25
    assert result.attention.query("period == 'all'")["human_ms"].sum() == 2500
    assert [item.line for item in result.unmatched] == [5, 6]
    again = coded(tmp_path, [[LEFT, RIGHT]] * 30)
    assert [item.line for item in again.unmatched] == [5, 6]
    assert [file.read_bytes() for file in files] == before


def test_an_update_gives_what_a_fresh_run_gives(cli, tmp_path):
    sample, regions = SAMPLES / "room.json", ("--regions", SAMPLES / "room.regions.json")
    cli("room", sample, "-o", tmp_path / "fresh", "--fps", 10, *regions)
    cli("room", sample, "-o", tmp_path / "first", "--fps", 10)
    moved = shutil.move(tmp_path / "first", tmp_path / "moved")
    assert cli("room-update", moved, *regions).exit_code == 0
    for name in ("gaze.csv", "looks.csv", "attention.csv", "together.csv", "run.json"):
        fresh, updated = (tmp_path / folder / f"room.{name}" for folder in ("fresh", "moved"))
        assert fresh.read_bytes() == updated.read_bytes()


def test_consecutive_files_are_one_recording(tmp_path):
    for name, x in (("part10", 120), ("part2", 110), ("part1", 100)):
        write_frames(tmp_path / "door" / f"{name}.json", [[standing(x=x)]] * 10)
    result = only(code_room(tmp_path / "door", tmp_path / "out", fps=10, join=True))
    assert (result.recording.name, result.people) == ("door", 1)
    assert result.gaze["time_ms"].tolist() == list(range(0, 3000, 100))
    assert result.gaze["head_x"].is_monotonic_increasing
    shutil.rmtree(tmp_path / "door")
    assert update_room(result.recording.file("run.json")).gaze.equals(result.gaze)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([], "not LabelMe"),
        ({"shapes": [{"label": "tv"}]}, "lacks 'points'"),
        ({"shapes": [{"label": "None", "points": [[0, 0]]}]}, "needs a name"),
        ({"shapes": [{"label": "tv", "points": [1, 2]}]}, "pairs of pixels"),
    ],
)
def test_bad_regions_are_refused_and_the_result_stays(tmp_path, content, cause):
    run_file = coded(tmp_path, [[LEFT]] * 3).recording.file("run.json")
    with pytest.raises(InputError, match=cause):
        update_room(run_file, regions=write(tmp_path / "r.json", content))
    assert update_room(run_file).people == 1


def test_the_picture_inside_a_labelme_file_is_not_kept(tmp_path):
    regions = write_boxes(tmp_path / "r.json", {"tv": [0, 0, 9, 9]}, imageData="PIXELS")
    run = coded(tmp_path, [[LEFT]] * 3, regions=regions).recording.file("run.json").read_bytes()
    assert json.loads(run)["regions"] == ["tv"]
    assert b"PIXELS" not in run

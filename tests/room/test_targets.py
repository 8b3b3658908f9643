import json
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from room.bodies import gazing, only, standing, write, write_boxes, write_frames

import lookwise
from benchmarks import room_simulated
from lookwise.codes.looks import LOOK_COLUMNS
from lookwise.demo import SAMPLES
from lookwise.formats.poses import read_poses
from lookwise.media.frames import read_frames
from lookwise.media.overlay import write_video
from lookwise.room.attention import attention_table, together_table
from lookwise.room.cameras import merge_looks
from lookwise.room.gaze import from_angles, to_angles
from lookwise.room.lens import Lens, Pinhole
from lookwise.room.regions import Region
from lookwise.room.smoothing import smooth_gaze
from lookwise.room.stillness import still_rows
from lookwise.room.targets import Scene
from recipes.room.simulate import simulate

REGIONS = SAMPLES / "room.regions.json"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    out = tmp_path_factory.mktemp("room")
    options = {"regions": REGIONS, "fps": 10, "start": "2026-03-14T23:59:55"}
    return only(lookwise.code_room(SAMPLES / "room.json", out, **options))


def smoothed(figures):
    return smooth_gaze(figures, np.arange(len(figures)) * 40.0, np.zeros(len(figures), int))


def looks(*rows):
    return pd.DataFrame([[*row, "", "model"] for row in rows], columns=LOOK_COLUMNS)


def test_the_filter_removes_jitter_across_180_degrees_and_keeps_a_turn_sharp():
    truth = np.repeat([180, 90], 500)
    noise = np.random.default_rng(0).normal(0, 12, (2, 1000))
    gaze = smoothed(gazing(truth + noise[0], noise[1])).gaze
    errors = np.degrees(np.arccos((gaze * from_angles(np.c_[truth, 0 * truth])).sum(axis=1)))
    assert errors.mean() < 5
    assert (errors > 30).sum() <= 4


def test_the_filter_trusts_narrow_cones_and_learns_nothing_from_repetition():
    mixed = smoothed(gazing(np.tile([0.0, 60.0], 100), 0, np.tile([8, 70], 100)))
    assert abs(to_angles(mixed.gaze)).max() < 8
    assert np.degrees(smoothed(gazing(np.zeros(200))).spread).min() >= 14.9


def target_of_first(figures, regions=(), **options):
    """Everyone is in one frame. A head of 20 px is 3.6 m away, and 138 px are a metre there."""
    figures = replace(figures, frame=0 * figures.frame)
    people = list("ABCD"[: len(figures)])
    scene = Scene(figures, np.arange(len(people)), people, regions, Pinhole(500, 0j), **options)
    (codes,), (chances,) = scene.chances(np.arange(1))
    assert chances.sum() == pytest.approx(1)
    return scene.labels[codes[chances.argmax()]]


@pytest.mark.parametrize(
    ("yaw", "spread", "target"),
    [
        (-90, 15, "door"),
        (-120, 15, "door"),
        (90, 15, "none"),
        (-90, 60, "unknown"),
        (3, 15, "camera"),
    ],
)
def test_probabilities_sum_to_one_and_pick_the_target(yaw, spread, target):
    door = Region("door", -300 + 40 * 1j ** np.arange(4))
    assert target_of_first(gazing([yaw], 0, spread), [door]) == target


def test_a_head_in_front_of_a_region_does_not_look_at_it():
    screen = Region("television", 40 * 1j ** np.arange(4))
    assert target_of_first(gazing([60], -40), [screen]) == "none"


@pytest.mark.parametrize(("yaw", "target"), [(90, "B"), (140, "C"), (45, "D")])
def test_distance_tells_apart_heads_that_are_in_line_in_the_picture(yaw, target):
    people = gazing([yaw, 0, 0, 0], place=np.array([0, 200, 140, 260]), size=[20, 20, 12, 30])
    assert target_of_first(people) == target


def test_a_nearer_head_hides_a_farther_one():
    def far_one_is_seen_past(near):
        places = np.array([0, near, 400])
        return target_of_first(
            gazing([100, 0, 0], place=places), triangulated=np.array([3.6, 3.8, 4.6])
        )

    assert (far_one_is_seen_past(140), far_one_is_seen_past(140 + 110j)) == ("B", "C")


@pytest.mark.parametrize(("pitch", "target"), [(0, "B"), (-35, "B's hands"), (-65, "hands")])
def test_hands_are_ones_own_or_anothers(pitch, target):
    two = gazing([90, -90], [pitch, 0], 10, np.array([0, 130]), hands=[28 + 60j, 100 + 70j])
    assert target_of_first(two) == target


@pytest.mark.parametrize(("pitch", "target"), [(0, "none"), (-60, "hands")])
def test_shut_eyes_look_at_nothing_but_lowered_lids_are_not_shut(pitch, target):
    two = gazing([90, 0], pitch, place=np.array([0, 200]), hands=30 + 55j, opening=0.1)
    assert target_of_first(two) == target


def test_a_blink_does_not_shut_the_eyes():
    opening = np.r_[[0.3] * 40, [0.05] * 4, [0.3] * 36, [0.05] * 40]
    figures = smoothed(gazing(np.zeros(120), opening=opening))
    shut = Scene(figures, np.zeros(120, int), ["A"], [], Pinhole(500, 0j)).eyes_shut
    assert not shut[:78].any() and shut[85:].all()


def test_a_region_that_was_named_camera_is_that_target():
    tripod = Region("camera", -300 + 40 * 1j ** np.arange(4))
    assert [target_of_first(gazing([yaw]), [tripod]) for yaw in (-90, 0)] == ["camera"] * 2


def test_only_long_stillness_is_flagged():
    seconds = np.arange(1200)
    place = np.where(seconds < 400, 0, 30 * (seconds // 120)) + 0j
    still = still_rows(gazing(np.zeros(1200), place=place), seconds * 1000.0, 0 * seconds)
    np.testing.assert_array_equal(still, seconds < 400)


def test_the_sample_is_coded_as_it_was_scripted(sample):
    seated = sample.looks[sample.looks["person"] != "3"]
    assert (seated["person"] + ">" + seated["target"]).tolist() == [
        *("Ada>Ben", "Ada>television", "Ben>Ada", "Ben>hands", "Ben>television")
    ]
    np.testing.assert_allclose(seated["onset_ms"], [0, 4200, 0, 4200, 8000], atol=200)
    assert sample.together["kind"].tolist() == ["mutual gaze", "shared attention"]
    assert sample.looks["offset_clock"].max() == "2026-03-15 00:00:07.000"
    days = sample.attention.query("period == 'day' and person == '3'")
    assert days[["start", "observed_ms"]].to_numpy().tolist() == [
        ["2026-03-14", 4000],
        ["2026-03-15", 1000],
    ]


def test_shares_are_of_observed_time_in_each_hour():
    minutes = [("tv", 0, 40), ("missing", 40, 70), ("unknown", 70, 80), ("tv", 80, 110)]
    table = looks(*(("Ada", at, a * 60_000, b * 60_000, 1) for at, a, b in minutes))
    hours = attention_table(table, datetime(2026, 1, 1, 8, 30)).query("period == 'hour'")
    tv = hours[hours["target"] == "tv"]
    assert tv["start"].str[-5:].tolist() == ["08:00", "09:00", "10:00"]
    assert tv[["share", "looks"]].to_numpy().tolist() == [[1, 1], [1, 1], [1, 0]]
    assert "unknown" not in set(hours["target"])


def test_own_hands_are_not_shared_and_a_third_person_is():
    table = looks(
        *(("A", "hands", 0, 900, 1), ("A", "C", 900, 3000, 1)),
        *(("B", "hands", 0, 2000, 1), ("B", "C", 2000, 4000, 1), ("C", "B", 0, 2500, 1)),
    )
    assert together_table(table).to_numpy().tolist() == [
        ["mutual gaze", "B", "C", "", 2000, 2500],
        ["shared attention", "A", "B", "C", 2000, 3000],
    ]


def test_two_who_look_at_one_pair_of_hands_share_attention_and_at_the_camera_do_not():
    table = looks(("A", "hands", 0, 900, 1), ("B", "A's hands", 300, 900, 1))
    table = pd.concat([table, looks(("A", "camera", 900, 2000, 1), ("B", "camera", 900, 2000, 1))])
    shared = ["shared attention", "A", "B", "A's hands", 300, 900]
    assert together_table(table).to_numpy().tolist() == [shared]


def test_the_more_certain_camera_decides():
    first = looks(("A", "tv", 0, 2000, 0.6), ("A", "unknown", 2000, 3000, 0.99))
    first = pd.concat([first, looks(("A", "none", 3000, 4000, 0.99))])
    second = looks(("A", "door", 1000, 2500, 0.9), ("A", "door", 2500, 4000, 0.4))
    merged = merge_looks([first, second], [["A", "tv"], ["A", "tv", "door"]])
    assert merged[["target", "offset_ms"]].to_numpy().tolist() == [["tv", 1000], ["door", 4000]]


def test_cameras_merge_on_their_clocks(cli, sample, tmp_path):
    poses = read_poses(SAMPLES / "room.json")
    late = write_frames(
        tmp_path / "late.json", [poses.keypoints[poses.frame == n] for n in range(30, 120)]
    )
    only(lookwise.code_room(late, tmp_path, regions=REGIONS, fps=10, start="2026-03-14T23:59:58"))
    runs = tmp_path / "late.run.json", sample.recording.file("run.json")
    merged = lookwise.merge_rooms(runs, tmp_path)
    ben = merged.looks[merged.looks["person"] == "Ben"]
    assert ben["target"].tolist() == ["Ada", "hands", "television"]
    assert ben["onset_clock"].iloc[0] == "2026-03-14 23:59:55.000"
    assert {"late: 2", "room: 3"} < set(merged.looks["person"])
    assert cli("room-merge", *runs, "-o", tmp_path, "--offset-ms", 0).exit_code == 2
    assert cli("room-merge", *runs, "-o", tmp_path, "--name", "late").exit_code == 2
    assert "merged from late, room" in lookwise.write_report(tmp_path).read_text("utf-8")


def test_a_simulated_room_gains_from_the_filter_and_the_second_camera():
    errors, ways = room_simulated.score(simulate(1, 40, room_simulated.FPS), ["default"] * 2)
    assert errors["error filtered"].mean() < 0.95 * errors["error per frame"].mean()
    one, two, calibrated = (room_simulated.f1(way["target"]) for way in ways.values())
    assert min(two, calibrated) > one > 0.55


@pytest.mark.parametrize("ending", ["eaf", "opf"])
def test_exports_have_a_tier_for_each_person_and_agree_with_the_result(
    cli, sample, tmp_path, ending
):
    table, export = sample.recording.file("looks.csv"), tmp_path / f"room.{ending}"
    assert cli("convert", table, export).exit_code == 0
    assert set(lookwise.read_codes(export).looks["person"]) == {"Ada", "Ben", "3"}
    assert json.loads(cli("agree", export, table, "--json").stdout)["agreement"] == 1


@pytest.mark.parametrize(
    ("model", "distortion"), [("standard", [-0.25, 0.05, 0, 0]), ("fisheye", [0.02, 0, 0, 0])]
)
def test_a_lens_is_undone_and_results_stay_in_the_pictures_pixels(tmp_path, model, distortion):
    content = {"camera_matrix": [[500, 0, 480], [0, 500, 360], [0, 0, 1]], "model": model}
    lens_file = write(tmp_path / "lens.json", content | {"distortion": distortion})
    lens = Lens.parse(json.loads(lens_file.read_bytes()), lens_file)
    straight = standing(x=120, y=90)
    bent, places = straight.copy(), lens.bend(straight[:, :2] @ [1, 1j])
    bent[:, 0], bent[:, 1] = places.real, places.imag
    plain, undone = (
        only(
            lookwise.code_room(write_frames(tmp_path / f"{n}.json", [[body]]), tmp_path, lens=file)
        ).gaze.iloc[0]
        for n, (body, file) in enumerate([(straight, None), (bent, lens_file)])
    )
    head, gaze = complex(plain.head_x, plain.head_y), complex(plain.gaze_x, plain.gaze_y)
    start, end = lens.bend(np.array([head, head + gaze]))
    assert abs(start - head) > 30 > 100 * abs(complex(undone.head_x, undone.head_y) - start)
    assert abs(np.angle(complex(undone.gaze_x, undone.gaze_y) / (end - start), deg=True)) < 1


def test_the_stream_is_live_and_agrees_with_the_tables(sample):
    poses, asked = read_poses(SAMPLES / "room.json"), []

    def frames():
        for frame in range(120):
            asked.append(frame)
            yield frame * 100.0, poses.keypoints[poses.frame == frame]

    live = {}
    for moment in lookwise.stream_room(frames(), regions=REGIONS):
        assert asked[-1] == moment.frame
        live |= {(moment.frame, person.name): person.target for person in moment.people}
    rows = sample.gaze[["frame", "person", "target"]].to_numpy()
    assert np.mean([live[frame, person] == target for frame, person, target in rows]) > 0.95


def test_the_skeleton_overlay_has_no_pixel_of_the_room(tmp_path):
    red = np.full((64, 96, 3), (255, 0, 0), np.uint8)
    for name in ("part2", "part10"):
        write_video([(n * 100.0, red) for n in range(3)], tmp_path / "door" / f"{name}.mp4")
    regions = write_boxes(tmp_path / "door" / "part2.json", {"tv": [5, 5, 30, 30]})
    options = {"join": True, "overlay": True, "skeleton": True, "regions": regions}
    result = only(lookwise.code_room(tmp_path / "door", tmp_path / "out", **options))
    pictures = np.array([frame.picture for frame in read_frames(result.skeleton)], int)
    assert len(pictures) == len(list(read_frames(result.overlay))) == 6
    assert abs(pictures[..., 0] - pictures[..., 1]).max() < 20 < pictures.max() - 100

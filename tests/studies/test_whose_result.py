"""A result belongs to its input's content, and remembers what the user has said of it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from reviewing import frames_of, human_looks, run_of
from room.bodies import write_boxes
from studies.lab import SWAP, film, human_stretches, room, screen, ward

import lookwise

RESULTS = Path("results")
EDITED = dict.fromkeys(range(2, 5), "away")


def excluded_by_recording():
    return lookwise.measure(RESULTS).trials.set_index("recording")["exclude"].to_dict()


def test_a_second_wave_with_the_same_name_leaves_the_first_its_human_work(coder):
    film("wave1/child03.mp4", 1), film("wave2/child03.mp4", 2)
    screen("wave1")
    ann = coder(RESULTS, "child03")
    ann.code("away", 2, 5)
    ann.edit("mirrored", mirrored=True)
    ann.edit("excluded", reason="fussy")
    first, second = screen("wave1", "wave2")
    assert excluded_by_recording() == {"wave1/child03": True, "wave2/child03": False}
    assert human_looks(RESULTS, "wave1/child03") == EDITED
    assert (first.mirroring.state, second.mirroring.state) == ("yes", "assumed no")
    assert [one.recording.name for one in screen("wave1/child03.mp4")] == ["wave1/child03"]


def test_two_videos_that_swap_names_take_their_work_along(coder):
    a, b = film("videos/a.mp4", 1), film("videos/b.mp4", 2)
    screen("videos")
    coder(RESULTS, "a").code("away", 2, 5)
    a.rename("spare"), b.rename(a), Path("spare").rename(b)
    assert "renamed" in screen("videos")[1].warnings[0]
    assert (human_looks(RESULTS, "a"), human_looks(RESULTS, "b")) == ({}, EDITED)
    assert list(excluded_by_recording()) == ["a", "b"]


@pytest.mark.parametrize(("later", "name"), [("tuesday", "tuesday/00001"), ("monday", "00001 (2)")])
def test_another_video_of_the_same_name_replaces_nothing(later, name):
    film("monday/00001.mp4", 1)
    screen("monday", mirrored=True)
    before = (RESULTS / "00001.looks.csv").read_bytes()
    shutil.rmtree("monday")
    film(f"{later}/00001.mp4", 2)
    for _ in range(2):
        (result,) = screen(later)
        assert (result.recording.name, result.mirroring.state) == (name, "assumed no")
    assert (RESULTS / "00001.looks.csv").read_bytes() == before
    assert len(excluded_by_recording()) == 2


def test_a_copy_of_a_video_counts_once(coder):
    film("videos/a.mp4", 1), film("videos/a copy.mp4", 1)
    screen("videos")
    assert excluded_by_recording() == {"a copy": True, "a": False}
    coder(RESULTS, "a copy").code("away", 2, 5)
    assert excluded_by_recording() == {"a copy": False, "a": True}


def test_a_run_into_a_subfolder_keeps_its_own_results():
    video = film("a.mp4", 1)
    screen(video, out="results/mirrored", mirrored=True)
    assert screen(video)[0].mirroring.state == "assumed no"
    assert run_of(RESULTS, "mirrored/a")["sides"]["mirrored"] == "yes"


def test_options_are_kept_until_they_are_changed_or_forgotten(cli):
    video, labels = film("videos/a.mp4", 1), Path("a.looks.csv")
    labels.write_text("person,target,onset_ms,offset_ms\nparticipant,away,400,1000\n")
    cli("screen", video, "-o", RESULTS, "--mirrored", "--face", "180,180", "--labels", labels)
    first = frames_of(RESULTS, "a")
    labels.unlink()
    said = cli("screen", video, "-o", RESULTS).output
    assert "a: kept from the last run: --mirrored --face --labels a.looks.csv" in said
    pd.testing.assert_frame_equal(frames_of(RESULTS, "a"), first)
    assert human_looks(RESULTS, "a") == EDITED
    (forgotten,) = screen(video, forget=["mirrored"])
    assert list(forgotten.frames["look"]) == list(first["look"].replace(SWAP))
    assert screen(video, forget=["all"])[0].kept == list(human_looks(RESULTS, "a")) == []
    assert cli("screen", video, "-o", RESULTS, "--forget", "mirror").exit_code == 2


def test_a_new_video_takes_the_studys_layout_and_not_another_cameras_mirroring():
    film("videos/a.mp4", 1)
    screen("videos", layout="single", mirrored=True)
    film("videos/b.mp4", 2)
    assert screen("videos")[1].kept == ["--layout single"]


def test_refine_follows_a_renamed_file_and_keeps_its_mirroring():
    codes = Path("a.txt")
    codes.write_text("".join(f"{n}, left, 0.9\n" for n in range(90)))
    lookwise.refine(codes, RESULTS, lookwise.ReadOptions(fps=30, mirrored=True))
    (again,) = lookwise.refine(codes.rename("b.txt"), RESULTS).results
    assert (set(again.looks["target"]), again.kept) == ({"left"}, ["--fps 30", "--mirrored"])
    assert list(excluded_by_recording()) == ["b"]


@pytest.mark.parametrize("by", ["review", "targets.csv"])
def test_a_correction_stays_on_its_footage_when_an_earlier_file_is_joined(coder, by):
    ward("ward/part2.json", 60)
    room("ward", join=True, fps=10, regions=write_boxes(Path("r.json"), {"tv": [0, 0, 9, 9]}))
    if by == "review":
        who = {"frame": 10, "x": 100, "y": 100}
        coder("rooms", "ward").edit("target", "room-edit", who=who, first=10, stop=40, target="tv")
    else:
        Path("rooms/ward.human").mkdir()
        lines = "time_ms,x,y,onset_ms,offset_ms,target\n1000,100,100,1000,4000,tv\n"
        Path("rooms/ward.human/targets.csv").write_text(lines)
    ward("ward/part1.json", 60, take=1)
    for _ in range(2):
        (joined,) = room("ward")
        assert human_stretches("rooms/ward.looks.csv") == [["tv", 7000, 10000]]
    assert joined.kept == ["--fps 10", "--regions", "--join"]
    ward("ward/part2.json", 60, take=2)  # another day's
    assert "no longer part" in room("ward")[0].unmatched[0].cause
    assert human_stretches("rooms/ward.looks.csv") == []


def test_another_days_file_inherits_no_name(coder):
    room(ward("ward.json", 20), fps=10)
    coder("rooms", "ward").edit(
        "name", "room-edit", who={"frame": 0, "x": 100, "y": 100}, name="Ada"
    )
    (other,) = room(ward("ward.json", 20, take=1), fps=10)
    assert set(other.gaze["person"]) == {"1", "2"}
    assert "Ada" in set(lookwise.read_codes("rooms/ward.looks.csv").looks["person"])


def test_a_copied_project_is_joined_as_before():
    ward("project/ward/part1.json", 20), ward("project/ward/part2.json", 20, take=1)
    (first,) = room("project/ward", out="project/rooms", join=True, fps=10)
    shutil.copytree("project", "copy")
    (again,) = room("copy/ward", out="copy/rooms", join=True, fps=10)
    assert again.recording.name == "ward" and again.gaze.equals(first.gaze)


def test_results_inside_the_input_are_no_inputs():
    film("videos/a.mp4", 1)
    Path("t.csv").write_text("onset_ms,offset_ms,target_side,word_onset_ms\n0,7000,left,500\n")
    screen("videos", out="videos/results", overlay=True)
    measured = lookwise.measure("videos/results", "videos/results/measured", trials="t.csv")
    assert "timecourse.png" in [path.name for path in measured.files]
    assert [one.recording.name for one in screen("videos", out="videos/results")] == ["a"]


def test_review_finds_the_video_of_results_that_were_moved_without_it(coder):
    screen(film("videos/a.mp4", 1))
    Path("archive/2027").mkdir(parents=True)
    assert coder(RESULTS.rename("archive/2027/results"), "a").get("frame", frame=3).is_success

"""Every reader gets tables that hold all human work, and `run.json` says what made them."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
from reviewing import frames_of, run_of
from room.bodies import standing, write_frames
from studies.lab import film, human_stretches, room, screen, ward, without_dot_files

import lookwise
from lookwise.results.files import sha256_of
from lookwise.screen.calibration import LAPTOP
from lookwise.screen.coder import LabModel
from lookwise.screen.model_files import save_model
from lookwise.screen.settings import ScreenSettings

RESULTS = Path("results")


def lab_model(**prior):
    save_model(LabModel(replace(LAPTOP, **prior)), Path("lab.npz"), ScreenSettings(), {})
    return Path("lab.npz")


def test_an_edit_uses_the_model_that_made_the_result(coder):
    screen(film("a.mp4", 1), model=lab_model())
    before, sha256 = frames_of(RESULTS, "a")["look"], sha256_of(Path("lab.npz"))
    lab_model(boundary_deg=40, boundary_sd_deg=0.1)
    moved = RESULTS.rename("moved")
    coder(moved, "a").code(before[0], 0, 2, kind="accept")
    assert lookwise.apply_human_work(moved) == []
    assert frames_of(moved, "a")["look"].equals(before)
    assert run_of(moved, "a")["models"]["screen"] == sha256


def test_one_accepted_frame_does_not_excuse_an_unusual_screen(coder, monkeypatch):
    monkeypatch.setattr(type(LAPTOP), "expects", lambda *_: False)
    screen(film("a.mp4", 1))
    before = run_of(RESULTS, "a")["quality"]
    assert any("unusual" in reason for reason in before["reasons"])
    coder(RESULTS, "a").code(frames_of(RESULTS, "a")["look"][3], 3, 4, kind="accept")
    lookwise.apply_human_work(RESULTS)
    assert run_of(RESULTS, "a")["quality"]["reasons"] == before["reasons"]


def test_a_study_that_was_copied_without_its_dot_files_takes_edits(study, coder, cli):
    copy = without_dot_files(study, "copy")
    trial = pd.read_csv(copy / "trials.csv").iloc[0]
    coder(copy, trial["recording"]).edit("excluded", reason="asleep")
    assert cli("review", copy, "--apply").exit_code == 0
    assert (trial["exclude"], pd.read_csv(copy / "trials.csv")["exclude"][0]) == (False, True)


def test_an_edit_of_refined_codes_is_undone_without_any_cache(coder):
    Path("a.txt").write_text("".join(f"{n}, left, 0.9\n" for n in range(90)))
    lookwise.refine("a.txt", RESULTS, lookwise.ReadOptions(fps=30))
    before, ann = (RESULTS / "a.frames.csv").read_bytes(), coder(RESULTS, "a")
    ann.code("away", 2, 5)
    assert "away" in set(lookwise.read_codes(RESULTS / "a.looks.csv").looks["target"])
    assert not list(RESULTS.glob("*.observations"))
    ann.edit("undo")
    lookwise.apply_human_work(RESULTS)
    assert (RESULTS / "a.frames.csv").read_bytes() == before


def test_the_report_and_a_measure_beside_the_results_follow_an_edit(coder):
    screen(film("videos/a.mp4", 1), film("videos/b.mp4", 2))
    lookwise.measure(RESULTS, RESULTS / "measured")
    coder(RESULTS, "a").edit("excluded", reason="asleep")
    page = " ".join(lookwise.write_report(RESULTS).read_text(encoding="utf-8").split())
    assert "A human excluded 1 recording" in page and "Of 2 trials, 1 was excluded" in page
    assert list(pd.read_csv(RESULTS / "measured/trials.csv")["exclude"]) == [True, False]


def test_an_edit_that_cannot_reach_the_tables_stops_their_use(coder):
    screen(film("videos/a.mp4", 1), film("videos/b.mp4", 2))
    coder(RESULTS, "a").code("away", 2, 5)
    shutil.rmtree(RESULTS / "a.observations")
    measured = lookwise.measure(RESULTS)
    assert list(measured.trials["recording"]) == ["b"]
    assert "a.observations" in measured.failures[0].cause
    assert "out of date" in lookwise.write_report(RESULTS).read_text(encoding="utf-8")


def test_tables_that_a_killed_run_left_are_made_again():
    screen(film("a.mp4", 1), mirrored=True)
    looks = (RESULTS / "a.looks.csv").read_bytes()
    (RESULTS / "a.run.json").unlink()
    (RESULTS / "a.looks.csv").write_text("half")
    assert not lookwise.measure(RESULTS).failures
    assert (RESULTS / "a.looks.csv").read_bytes() == looks


def test_a_correction_counts_only_while_the_person_is_there():
    frames = [[standing(700)]] * 50 + [[standing(100), standing(700)]] * 30
    write_frames(Path("ward.json"), frames)
    Path("rooms/ward.human").mkdir(parents=True)
    lines = ["time_ms,x,y,onset_ms,offset_ms,target", "6000,100,100,0,1000,hands"]
    Path("rooms/ward.human/targets.csv").write_text("\n".join([*lines, "6000,100,100,0,6000,none"]))
    (result,) = room("ward.json", fps=10)
    assert human_stretches("rooms/ward.looks.csv") == [["none", 5000, 6000]]
    human_ms = result.attention.query("period == 'all'")["human_ms"].sum()
    assert human_ms == 100 * (result.gaze["source"] == "human").sum()
    assert [item.line for item in result.unmatched] == [2]


def test_merged_cameras_follow_an_edit_of_one(coder):
    room(ward("door.json", 20), ward("window.json", 20, take=1), fps=10)
    lookwise.merge_rooms("rooms", "merged", offsets_ms=[0, 0])
    coder("rooms", "door").edit(
        "name", "room-edit", who={"frame": 0, "x": 100, "y": 100}, name="Ada"
    )
    assert "Ada" in set(lookwise.read_codes("merged/merged.looks.csv").looks["person"])

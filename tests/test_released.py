"""What each release stored still opens whole. `released/write.py` says what the zips hold."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from reviewing import Coder, frames_of, human_looks, run_of
from studies.lab import human_stretches, without_dot_files

import lookwise
from lookwise.demo import SAMPLES
from lookwise.review.worker import Updater
from lookwise.room.stored import human_hashes

EDITED = dict.fromkeys(range(2, 5), "away")
LABELLED = dict.fromkeys(range(35, 37), "away")


@pytest.fixture(autouse=True, params=["0.1.0", "0.2.0"])
def release(request, tmp_path, monkeypatch):
    """The lab's folder, with its records pointing to where it now is."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Updater, "ask", lambda *_: None)
    with zipfile.ZipFile(Path(__file__).with_name("released") / f"{request.param}.zip") as archive:
        archive.extractall()
    for path in tmp_path.rglob("*.json"):
        path.write_text(path.read_text().replace('"/lab/', f'"{tmp_path.as_posix()}/'))
    return request.param


def edit(folder, name, *edits):
    with lookwise.start_review(folder) as server:
        for make in edits:
            make(Coder(server, name))
    assert lookwise.apply_human_work(folder) == []


def test_reading_changes_no_table(release):
    before = {path: path.read_bytes() for path in Path().rglob("*.csv")}
    for folder in ("screen", "network", "refined", "rooms", "study"):
        assert not lookwise.measure(folder).failures
        page = lookwise.write_report(folder).read_text(encoding="utf-8")
        assert f"Results: lookwise {release}" in page and "not readable" not in page
    assert {path: path.read_bytes() for path in Path().rglob("*.csv")} == before
    assert lookwise.blind_agreement("screen")[0].trials == 1


@pytest.mark.parametrize("folder", ["screen", "network", "refined"])
def test_a_result_takes_edits_and_undoes_old_ones_without_its_video(folder):
    folder, labels = Path(folder), LABELLED if folder == "screen" else {}
    before, earlier = frames_of(folder), run_of(folder)
    Path("infant.mp4").unlink()
    edit(folder, "infant", lambda coder: coder.code("missing", 30, 31))
    assert human_looks(folder) == EDITED | labels | {30: "missing"}
    assert (frames_of(folder)["look"] == before["look"]).mean() > 0.9
    run = run_of(folder)
    assert run["lookwise_version"] == lookwise.__version__
    assert run["sides"] == earlier["sides"] and not Path(run["input"]["path"]).is_absolute()
    assert all(
        run["models"].get(name) == earlier["models"].get(name) for name in ("gaze", "screen")
    )
    edit(folder, "infant", *[lambda coder: coder.edit("undo")] * 2)
    assert human_looks(folder) == labels


def test_a_rerun_keeps_the_options_the_model_and_the_human_work():
    (result,) = lookwise.code_screen(Path("infant.mp4").rename("renamed.mp4"), "screen").results
    assert result.kept == ["--mirrored", "--labels", "--model lab.npz"]
    assert human_looks(Path("screen"), "renamed") == EDITED | LABELLED
    assert lookwise.blind_agreement("screen")[0].trials == 1


def test_a_model_that_has_changed_since_is_not_used():
    shutil.copy("models/network.npz", "models/lab.npz")
    with lookwise.start_review("screen") as server:
        Coder(server).code("missing", 30, 31)
    assert "gone or has changed" in lookwise.apply_human_work("screen")[0].cause


def test_an_old_measure_that_an_edit_outdates_is_made_again():
    with lookwise.start_review("screen") as server:
        Coder(server).edit("excluded", reason="asleep")
    page = lookwise.write_report("screen").read_text(encoding="utf-8")
    assert "Of 1 trial, 1 was excluded" in " ".join(page.split())


def test_its_models_code_new_videos():
    for model in ("lab", "network"):
        batch = lookwise.code_screen("infant.mp4", f"new/{model}", model=f"models/{model}.npz")
        assert batch.results[0].frames["p_left"].notna().any()
    (plain,) = lookwise.code_screen("infant.mp4", "new/plain").results
    assert (frames_of(Path("new/lab"))["look"] == plain.frames["look"]).mean() > 0.9
    batch = lookwise.code_room("ward/part2.json", "new/room", fps=10, model="models/room.npz")
    assert batch.results[0].gaze["gaze_x"].notna().any()


def test_a_room_is_updated_without_its_video():
    before = pd.read_csv("rooms/infant.gaze.csv")
    Path("infant.mp4").unlink()
    result = lookwise.update_room("rooms/infant.run.json")
    assert len(before) and list(result.gaze["frame"]) == list(before["frame"])
    assert list(result.gaze["head_x"]) == pytest.approx(list(before["head_x"]), abs=0.1)
    assert result.gaze["gaze_x"].notna().sum() == before["gaze_x"].notna().sum()


def test_a_rooms_edits_are_undone_redone_and_kept_on_their_footage():
    def people_and_regions():
        run = run_of(Path("rooms"), "ward")
        return {name for name in run["people"] + run["regions"] if not name.isdecimal()}

    undo, redo = (
        lambda coder, kind=kind: coder.edit(kind, "room-edit") for kind in ("undo", "redo")
    )
    edit("rooms", "ward", redo)
    assert people_and_regions() == {"Ada", "Cy", "cup"}
    edit("rooms", "ward", *[undo] * 5)
    assert people_and_regions() == {"Ada"}
    assert Path("rooms/room-labels.jsonl").read_text() == ""
    edit("rooms", "ward", *[redo] * 4)
    assert people_and_regions() == {"Ada", "Bo", "cup"}
    assert human_stretches("rooms/ward.looks.csv") == [["cup", 1000, 2000]]
    Path("ward/part1.json").write_text(Path("ward/part2.json").read_text() + " ")
    (joined,) = lookwise.code_room("ward", "rooms").results
    assert human_stretches("rooms/ward.looks.csv") == [["cup", 4000, 5000]]
    assert human_hashes(joined.recording) == run_of(Path("rooms"), "ward")["human_files"]


def test_a_lookit_study_takes_edits_and_gives_up_its_unpacked_videos():
    study = Path("study").rename("moved")
    before, skipped = pd.read_csv(study / "trials.csv"), (study / "skipped.csv").read_bytes()
    edit(study, before["recording"][0], lambda coder: coder.edit("excluded", reason="asleep"))
    after = pd.read_csv(study / "trials.csv")
    assert (
        list(after["trial"]) == list(before["trial"])
        and after["exclude"][0] != before["exclude"][0]
    )
    assert (study / "skipped.csv").read_bytes() == skipped and (
        study / "eyetrackingr.csv"
    ).is_file()
    result = lookwise.code_lookit("responses.json", study)
    assert result.kept == ["--design design.csv", "--export eyetrackingr", "--stimulus-lag-ms 100"]
    assert "unpacked-videos" in result.warnings[-1]
    assert human_looks(study, before["recording"][0]) == EDITED
    lookwise.code_lookit(["responses.json", SAMPLES / "lookit/download/videos.zip"], study)
    assert not (study / "unpacked-videos").exists()


def test_a_study_that_has_lost_its_dot_files_says_so_after_an_edit():
    copy = without_dot_files("study", "copy")
    with lookwise.start_review(copy) as server:
        Coder(server, pd.read_csv(copy / "trials.csv")["recording"][0]).code("left", 9, 12)
    (failure,) = lookwise.apply_human_work(copy)
    assert "lookit again" in str(failure)

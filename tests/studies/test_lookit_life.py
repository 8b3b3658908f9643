"""A Lookit study over weeks: it is moved, shared and added to, and parents change their minds."""

import os
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import videos
from lookit.downloads import write_json
from reviewing import human_looks
from studies.lab import responses

import lookwise

ZIP = Path("download/videos.zip")


def rerun(*download, out="study", **options):
    result = lookwise.code_lookit(download or "download", out, **options)
    assert not result.failures
    return result


def newer(entries):
    return write_json(entries, Path("newer.json"))


def uuids(entries):
    return [entry["response"]["uuid"] for entry in entries]


def test_a_moved_study_keeps_its_trials_without_their_videos(study):
    before = (study / "trials.csv").read_bytes()
    ZIP.unlink()
    rerun(out=study.rename("moved"))
    assert Path("moved/trials.csv").read_bytes() == before


def test_the_folder_holds_no_video_and_no_path_of_this_machine(study, tmp_path, coder):
    with zipfile.ZipFile(ZIP, "a") as archive:  # a video whose failure is listed
        name = next(
            name
            for name in archive.namelist()
            if uuids(responses())[1] in name[40:] and "consent" not in name
        )
        archive.writestr(name.replace("_1-video", "_9-video"), b"not a video")
        archive.write("download/responses.json", "data/responses.json")
    result = lookwise.code_lookit(ZIP.absolute(), study.absolute())
    assert len(result.failures) == 1
    files = [path for path in study.rglob("*") if path.is_file() and path.parent.name != ".locks"]
    assert {path.suffix for path in files} == {".csv", ".html", ".json", ".npz"}
    assert not any(os.fsencode(tmp_path) in path.read_bytes() for path in files)
    assert coder(study, result.trials["recording"][0]).get("frame", frame=9).is_success


def test_the_design_exports_and_settings_are_kept(study, cli):
    Path("design.csv").write_text("stimulus,condition\nball-drop,expected\n")
    options = ("--design", "design.csv", "--export", "eyetrackingr", "--stimulus-lag-ms", 100)
    assert cli("lookit", "download", "-o", study, *options).exit_code == 0
    Path("design.csv").unlink()
    said = cli("lookit", "download", "-o", study, "--min-coverage", 0.4).output
    assert "--design design.csv --export eyetrackingr --stimulus-lag-ms 100" in said
    trials = pd.read_csv(study / "trials.csv")
    assert ("expected" in set(trials["condition"]), set(trials["stimulus_lag_ms"])) == (True, {100})
    assert (study / "eyetrackingr.csv").is_file()
    result = rerun(forget=["design", "export"])
    assert result.kept == ["--stimulus-lag-ms 100", "--min-coverage 0.4"]
    assert "condition" not in result.trials and not (study / "eyetrackingr.csv").exists()


@pytest.mark.parametrize("how", ["rejected", "gone"])
def test_a_response_without_consent_leaves_every_command_and_can_be_deleted(study, how):
    entries = responses()
    kept, lost = uuids(entries)
    entries[1]["consent"]["ruling"] = "rejected"
    result = rerun("download", newer(entries if how == "rejected" else entries[:1]))
    assert set(result.responses["response"]) == {kept}
    assert set(lookwise.measure(study).trials["recording"].str[:36]) == {kept}
    assert set(lookwise.agree(study, study).recordings["recording"].str[:36]) == {kept}
    assert list((study / ".withdrawn").rglob(f"*{lost}*.looks.csv"))
    older = rerun("download", delete_withdrawn=True)
    assert set(older.responses["response"]) == {kept}
    assert not list(study.rglob(f"*{lost}*"))


def test_a_response_whose_consent_returns_has_its_human_work_again(study, coder):
    entries, trials = responses(), pd.read_csv(study / "trials.csv")
    name = trials["recording"][trials["response"] == uuids(entries)[0]].iloc[0]
    coder(study, name).code("away", 2, 5, mirrored=True)
    rerun(newer(entries[1:]))
    assert not (study / f"{name}.looks.csv").exists()
    rerun(newer(entries))
    assert human_looks(study, name) == dict.fromkeys(range(2, 5), "away")


def test_an_older_download_deletes_no_later_response(study):
    older = write_json(responses()[:1], Path("older.json"))
    os.utime(older, (0, 0))
    rerun(older, delete_withdrawn=True)
    ZIP.unlink()
    assert rerun().responses["videos"].min() > 0


def test_the_newest_word_on_privacy_holds(study):
    entries = responses()
    entries[0]["response"]["video_privacy"] = "public"
    write_json(entries, Path("download/responses.json"))
    entries[0]["response"]["video_privacy"] = "private"
    os.utime("download/responses.json", (1e9, 1e9))
    assert rerun(newer(entries), "download").responses["video_privacy"][0] == "private"
    assert rerun().responses["video_privacy"][0] == "private"


@pytest.mark.parametrize("reviewed", [False, True])
def test_a_webm_that_comes_after_its_mp4_costs_no_codes(coder, coded_study, reviewed):
    shutil.copytree(coded_study / "download", "download")
    entry = newer(responses()[1:])
    with zipfile.ZipFile(ZIP) as archive:
        name = next(n for n in archive.namelist() if uuids(responses())[1] in n and "_1-video" in n)
        webm = Path(archive.extract(name, "later"))
    mp4 = videos.rewrite(webm, Path(webm.with_suffix(".mp4").name))
    recording = rerun(entry, mp4).trials["recording"][0]
    if reviewed:
        coder("study", recording).code("away", 2, 5)
    assert rerun(entry, mp4, webm).trials["coverage"][0] > 0.9
    assert len(human_looks(Path("study"), recording)) == 3 * reviewed

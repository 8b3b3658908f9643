"""`train screen` and `evaluate screen` in the base install."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from lookwise.errors import InputError, UsageError
from lookwise.results.files import sha256_of
from lookwise.screen.coder import LabModel
from lookwise.screen.learning.correction import Correction
from lookwise.screen.model_files import load_model, save_model
from lookwise.screen.settings import ScreenSettings
from lookwise.training.screen.folders import find_coded
from lookwise.training.screen.videos import CodedVideos, folds_of_children, load_videos


def test_a_lab_model_is_trained_and_used(cli, lab, results, tmp_path, truth):
    model = tmp_path / "lab.npz"
    labels = ("--labels", lab / "codes", "--cache", results)
    trained = cli("train", "screen", lab / "videos", "-o", model, *labels)
    assert trained.exit_code == 0
    assert "default_accuracy" in trained.output
    assert "--children" in trained.output
    assert cli("screen", lab / "videos/a.mp4", "-o", results, "--model", model).exit_code == 0
    assert (pd.read_csv(results / "a.frames.csv")["look"] == truth["look"]).mean() > 0.9
    assert json.loads((results / "a.run.json").read_bytes())["models"]["screen"] == sha256_of(model)


def test_training_and_evaluating_import_no_pytorch():
    modules = "lookwise.training.screen.train, lookwise.training.screen.evaluate"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"],
        check=True,
    )


def test_the_accuracy_table_agrees_with_agree_and_scores_openface(
    cli, lab, results, tmp_path, truth
):
    rows = {"frame": truth.index + 1, "timestamp": truth["time_ms"] / 1000, "success": 1}
    openface = pd.DataFrame(rows | {"gaze_angle_x": np.radians(truth["gaze_yaw_deg"])})
    openface.to_csv(tmp_path / "b.csv", index=False)
    options = ("--labels", lab / "codes", "--cache", results, "--openface", tmp_path / "b.csv")
    assert (
        cli("evaluate", "screen", lab / "videos", "-o", tmp_path / "out", *options).exit_code == 0
    )
    table = pd.read_csv(tmp_path / "out/accuracy.csv", index_col="method")
    agreed = json.loads(
        cli("agree", lab / "codes/a.looks.csv", results / "a.looks.csv", "--json").stdout
    )
    assert table["recordings"].to_dict() == {
        "default": 3,
        "default, labels": 3,
        "lab model": 3,
        "OpenFace": 1,
    }
    assert table["accuracy"]["default"] == pytest.approx(agreed["agreement"], abs=1e-3)
    assert table["kappa"]["default"] == pytest.approx(agreed["kappa"], abs=1e-3)
    assert table["accuracy"]["OpenFace"] == pytest.approx(
        (truth["look"] != "away").mean(), abs=0.04
    )
    assert (tmp_path / "out/whole_videos.png").is_file()


def test_no_child_is_both_taught_and_tested(lab, results, tmp_path):
    children = tmp_path / "children.csv"
    children.write_text("Visits\nVideo;Child\nA.mp4;Kim\n\nb;7\nc;kim\n", encoding="utf-8")
    videos = load_videos(CodedVideos(lab / "videos", lab / "codes", children), results).videos
    folds = [
        ["".join(v.name for v in part) for part in fold] for fold in folds_of_children(videos, 5, 0)
    ]
    assert sorted(folds) == [["ac", "b"], ["b", "ac"]]


def test_a_video_with_swapped_codes_is_listed_and_the_others_are_used(cli, lab, results, tmp_path):
    codes = shutil.copytree(lab / "codes", tmp_path / "codes")
    looks = pd.read_csv(codes / "b.looks.csv").replace({"left": "right", "right": "left"})
    looks.to_csv(codes / "b.looks.csv", index=False)
    options = ("--labels", codes, "--cache", results, "-o", tmp_path / "out")
    result = cli("evaluate", "screen", lab / "videos", *options)
    assert result.exit_code == 1
    assert "b.looks.csv: its left and right are opposite" in result.output
    assert set(pd.read_csv(tmp_path / "out/videos.csv")["recording"]) == {"a", "c"}


def test_the_layout_of_the_icatcher_lookit_set(tmp_path):
    for name in ("ab-1", "ab-2", "ab-3", "ab-4"):
        files = [f"videos/study-x_child-y_response-{name}_privacy-public.mp4"]
        files += [f"annotations/coder{n}/study-x_child-y_response-{name}_c{n}.txt" for n in (1, 2)]
        for file in files[: 1 if name == "ab-3" else 3]:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).touch()
    table = "videoID\tchildID\twhich.dataset\nab-1\tk\t1_train\nab-2\tk\t2_test\nab-3\tm\t2_test\n"
    (tmp_path / "prephys_split0_videos_detailed.tsv").write_text(table, encoding="utf-8")
    found, warnings = find_coded(tmp_path, tmp_path / "cache", None, None, None)
    assert [(file.codes.name[-11:], file.child) for file in found] == [
        ("ab-1_c1.txt", "k"),
        ("ab-2_c1.txt", "k"),
    ]
    assert len(warnings) == 2


def test_a_table_of_children_may_not_contradict_itself(lab, tmp_path):
    (tmp_path / "children.csv").write_text("video,child\na,1\na.mp4,2\n", encoding="utf-8")
    with pytest.raises(InputError, match="two children"):
        find_coded(lab / "videos", tmp_path, lab / "codes", tmp_path / "children.csv", None)


@pytest.fixture
def saved(tmp_path):
    model = LabModel(correction=Correction(np.arange(9.0), np.ones((9, 3)), np.zeros(3)))
    save_model(model, tmp_path / "lab.npz", ScreenSettings(), {})
    return tmp_path / "lab.npz"


def test_a_model_file_is_plain_data_that_round_trips(saved):
    model = load_model(saved).model
    assert model.prior == LabModel().prior
    assert model.time_model.side_ms == LabModel().time_model.side_ms
    assert model.correction.centre.tolist() == list(range(9))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "Upgrade"),
        ({"format": "lookwise room model"}, "it is a lookwise room model"),
        ({"layout": "single"}, "--layout single"),
        ({"mirrored": True}, "--not-mirrored"),
        ({"prior": {"side_deg": -1}}, "not positive"),
        ({"prior": {"pitch_deg": float("nan")}}, "finite number"),
    ],
)
def test_a_model_that_does_not_suit_is_refused(saved, change, message):
    with np.load(saved) as stored:
        arrays = dict(stored)
    np.savez(saved, **arrays | {"about": json.dumps(json.loads(str(arrays["about"])) | change)})
    with pytest.raises(InputError, match=message):
        load_model(saved).check_fit(ScreenSettings())


def test_a_cut_off_or_absent_model_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:500])
    with pytest.raises(InputError, match="not a screen model"):
        load_model(saved).check_fit(ScreenSettings())
    with pytest.raises(UsageError, match="no such model"):
        load_model(saved.with_name("other.npz"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--epochs", 3], "Give --network"),
        (["--network", "lenet"], "No network lenet"),
        (["--network", "alexnet", "--size", 48], "from 63"),
        (["--network", "vgg", "--weights", "absent.pth"], "no such file"),
        (["--network", "vgg", "--protocol", "best"], "No protocol best"),
    ],
)
def test_a_wrong_call_stops_before_any_work(cli, lab, tmp_path, options, message):
    result = cli("evaluate", "screen", lab / "videos", "-o", tmp_path / "out", *options)
    assert result.exit_code == 2
    assert message in result.output
    assert not (tmp_path / "out").exists()

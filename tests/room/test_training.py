import json

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from room.bodies import as_openpose, crowd, standing, write, write_labels, write_openpose

from lookwise.errors import InputError
from lookwise.room.geometry import CONE90_DEG, Geometry
from lookwise.room.model_files import load_network
from lookwise.room.networks import Network
from lookwise.room.run import code_room
from lookwise.training.room.augment import balance_quadrants
from lookwise.training.room.evaluate import evaluate_room
from lookwise.training.room.heads import fit_heads
from lookwise.training.room.labels import split_by_group
from lookwise.training.room.photos import PhotoOptions, load_labels, match_head
from lookwise.training.room.train import train_room
from lookwise.vision.body_points import head_centroid


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@given(st.lists(st.integers(1, 50), min_size=3, max_size=12), st.integers(0, 99))
def test_a_split_parts_no_group_and_leaves_no_part_empty(sizes, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    parts = split_by_group(groups, (0.5, 0.2, 0.3), np.random.default_rng(seed))
    assert all(part.any() for part in parts)
    assert sorted(g for part in parts for g in set(groups[part])) == list(range(len(sizes)))


def test_mirroring_balances_the_lower_quadrants():
    keypoints, truth = crowd(100)
    lopsided = (truth[:, 0] > 0) | (np.arange(100) < 20)
    more, truth = balance_quadrants(
        (keypoints[lopsided], truth[lopsided]), np.random.default_rng(0)
    )
    assert (truth[:, 0] > 0).sum() == (truth[:, 0] < 0).sum()
    nose_side = np.where(more[:, 0, 2] > 0, more[:, 0, 0] - more[:, 5:7, 0].mean(axis=1), 0)
    assert (nose_side * truth[:, 0] > -0.1).all()


def test_a_fitted_head_has_the_yaw_that_it_was_drawn_with():
    yaws = np.array([-70, -20, 0, 40, 90])
    heads = fit_heads(np.array([standing(yaw=yaw) for yaw in yaws]), np.random.default_rng(0))
    np.testing.assert_allclose(np.degrees(heads.yaw), yaws, atol=15)


def test_a_head_matches_only_within_one_and_a_half_of_its_radius():
    people = np.array([standing(x=100, yaw=0), standing(x=300, yaw=0)])  # radius 10
    middle = head_centroid(people)[1]
    matches = [match_head(people, middle + np.array([0, away])) for away in (14, 16)]
    assert matches == [1, None]


def test_gazefollow_with_openpose_files_gives_directions_in_pixels(tmp_path):
    (tmp_path / "a").mkdir()
    for name in "12":
        cv2.imwrite(str(tmp_path / "a" / f"{name}.png"), np.zeros((400, 600, 3), np.uint8))
        people = [{"pose_keypoints_2d": as_openpose(standing(x=x))} for x in (100, 295)]
        write(tmp_path / "poses" / "a" / f"{name}_keypoints.json", {"people": people})
    text = tmp_path / "test.txt"
    text.write_text("a/1.png,1,0,0,1,1,.5,.25,1,.5\na/2.png,2,0,0,1,1,.9,.9,0,0", encoding="utf-8")
    labels = load_labels(text, PhotoOptions(keypoints=tmp_path / "poses"))
    np.testing.assert_allclose(labels.truth[0], [300, 100])
    np.testing.assert_allclose(labels.keypoints[0], standing(x=295), atol=1e-3)
    assert labels.trainable.tolist() == [True, False]


def test_a_bad_label_is_reported_with_its_line(tmp_path):
    path = write_labels(tmp_path / "labels.jsonl", 2)
    path.write_text(path.read_text("utf-8") + "\n\n" + json.dumps({"keypoints": []}), "utf-8")
    with pytest.raises(InputError, match="line 4: an entry lacks 'target'"):
        load_labels(path)


def test_outside_predictions_are_scored_by_row(tmp_path):
    path = write_labels(tmp_path / "labels.jsonl", 40)
    off = np.radians(np.arange(40))
    turned = (load_labels(path).truth @ [1, 1j]) * np.exp(1j * off)
    table = {"Row": range(40), "Gaze X": turned.real, "Gaze Y": turned.imag, "uncertainty": off}
    theirs = tmp_path / "theirs.csv"
    pd.DataFrame(table)[::-1].to_csv(theirs, sep=";", decimal=",", index=False)
    result = evaluate_room(path, tmp_path, models=["geometry"], predictions=[theirs])
    summary = result.tables["summary"].set_index("model").loc["theirs"]
    figures = summary[["mean_error_deg", "surest80_error_deg", "spearman"]].tolist()
    assert figures == pytest.approx([19.5, 15.5, 1])
    assert [file.name for file in result.figures] == ["figure5-theirs.png", "figure6.png"]


@pytest.mark.parametrize("architecture", ["net", "net0", "relu", "body"])
def test_numpy_runs_what_pytorch_trained(torch, architecture):
    from lookwise.training.room.modules import new_module
    from lookwise.vision.body_points import mirrored

    keypoints = crowd(30)[0]
    module = new_module(architecture, keypoints)
    with torch.no_grad():
        for values in module.parameters():
            values += 0.1 * torch.randn_like(values)
        expected = module(module.features(keypoints)).numpy()
        if architecture == "body":
            mirror = module(module.features(mirrored(keypoints))).numpy()
            expected = (expected + mirror * [-1, 1, 1]) / 2
    outputs = Network(architecture, module.weights(), "any", symmetric=True).outputs(keypoints)
    np.testing.assert_allclose(outputs, expected, atol=1e-3)


@pytest.mark.usefixtures("torch")
def test_fine_tuning_learns_a_tilted_camera_and_room_takes_the_result(tmp_path):
    labels = write_labels(tmp_path / "labels.jsonl", turn_deg=30)
    trained = train_room(labels, tmp_path / "site.npz", start="default", source="mmpose", epochs=60)
    assert trained.validation_error_deg < trained.error_before_deg / 2
    assert not load_network(trained.path).uses_face
    folder = write_openpose(tmp_path / "visit", {0: [standing()]})
    (result,) = code_room(folder, tmp_path / "out", model=trained.path).results
    assert "trained for keypoints from mmpose" in result.warnings[0]


@pytest.mark.usefixtures("torch")
def test_the_command_trains_the_papers_network_from_nothing(cli, tmp_path):
    labels, model = write_labels(tmp_path / "labels.jsonl"), tmp_path / "net.npz"
    run = cli("train", "room", labels, "-o", model, "--learning-rate", 0.01, "--epochs", 150)
    assert run.exit_code == 0
    unseen, truth = crowd(100, seed=1)
    assert load_network(model).predict(unseen).errors_deg(truth).mean() < 15


@pytest.mark.usefixtures("torch")
def test_one_command_gives_both_tables(cli, tmp_path):
    labels = write_labels(tmp_path / "labels.jsonl")
    table_2 = ("--fine-tune", "paper", "--camera", "camera", "--group", "person")
    words = ("--model", "geometry", "--train", labels, *table_2, "--epochs", 2)
    assert cli("evaluate", "room", labels, "-o", tmp_path, *words).exit_code == 0
    models = pd.read_csv(tmp_path / "table1.csv")["model"].tolist()
    assert models == ["people", "geometry", "net0", "relu", "net"]
    table = pd.read_csv(tmp_path / "table2.csv", keep_default_na=False)
    assert table["trained_on"].tolist() == ["a", "b", "a + b", "", "a", "b", "a + b"]
    assert table["mean_error_deg"][3:].max() < table["mean_error_deg"][:3].min()


def test_the_shipped_models_keep_their_accuracy_on_real_labels(shared):
    def score(model, labels):
        gaze = load_network(model).predict(labels.keypoints)
        errors = gaze.errors_deg(labels.truth)
        return errors.mean(), (errors <= gaze.cone90_deg).mean()

    test = load_labels(shared / "gazefollow-keypoints" / "test.jsonl")
    assert score("paper", test)[0] <= 24.6
    error, inside = score("default", test)
    assert error <= 21.2
    assert 0.88 <= inside <= 0.92
    cameras = load_labels(shared / "two-cameras" / "labels.jsonl")
    for name in ("cam1", "cam2"):
        assert score("default", cameras[cameras.column("camera") == name])[0] <= 12


def test_the_baselines_cone_is_its_90th_percentile_on_the_training_rows(shared):
    labels = load_labels(shared / "gazefollow-keypoints" / "train.jsonl")
    labels = labels[labels.trainable]
    errors = Geometry().predict(labels.keypoints).errors_deg(labels.truth)
    assert np.nanquantile(errors, 0.9) == pytest.approx(CONE90_DEG, abs=1)

"""Calibrated cameras in one space."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest
from room.bodies import only, write

from lookwise import InputError, code_room, merge_rooms
from lookwise.room.combining import tilted
from lookwise.room.gaze import normalised
from lookwise.room.lens import Lens
from recipes.room.files import frames_of, instances, write_keypoints, write_lens
from recipes.room.simulate import simulate

LENS = {"camera_matrix": [[500, 0, 320], [0, 500, 240], [0, 0, 1]], "distortion": [0, 0, 0, 0]}


def test_cameras_match_people_without_names_and_place_their_heads(tmp_path):
    room = simulate(1, 8, 10)
    for name, view in zip("ab", room.views, strict=True):
        file = write_keypoints(map(instances, frames_of(view)), tmp_path / f"{name}.json")
        only(code_room(file, tmp_path / "out", fps=10, lens=write_lens(view, tmp_path / "lens")))
    merged = merge_rooms(tmp_path / "out", tmp_path, offsets_ms=[0, 0])
    assert set(merged.looks["person"]) == {"a: 1", "a: 2", "a: 3"} and not merged.warnings
    table = pd.read_csv(tmp_path / "merged.gaze3d.csv")
    assert not table.duplicated(["time_ms", "person"]).any()
    np.testing.assert_allclose(table.groupby("person")["head_z_m"].median(), 1.2, atol=0.06)
    alone = pd.read_csv(tmp_path / "out" / "a.gaze.csv")
    assert table["cone90_3d_deg"].median() < 0.9 * alone["cone90_3d_deg"].median()


def test_a_look_at_the_camera_runs_back_along_its_ray():
    rays, gaze = normalised(np.random.default_rng(0).normal((0, 0, 3), 1, (2, 20, 3)))
    np.testing.assert_allclose(tilted(np.tile([0, 0, -1.0], (20, 1)), rays), -rays, atol=1e-6)
    np.testing.assert_allclose(tilted(tilted(gaze, rays), rays * (-1, -1, 1)), gaze, atol=1e-6)


def test_a_pose_is_read_as_opencv_means_it(tmp_path):
    rotation, translation = np.array([0.3, -0.8, 0.2]), np.array([0.5, 0.1, 4])
    content = LENS | {"rotation": rotation[:, None].tolist(), "translation": translation.tolist()}
    lens = Lens.parse(Lens.parse(content, tmp_path).to_json(), tmp_path)
    point = np.array([[0.4, -0.3, 1.2]])
    pixel = cv2.projectPoints(point, rotation, translation, lens.matrix, None)[0][:, 0] @ [1, 1j]
    ray = lens.pinhole.rays(pixel) @ lens.placing.rotation
    np.testing.assert_allclose(ray, normalised(point - lens.placing.place), atol=1e-6)


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        ({"rotation": [0, 0, 0]}, "translation"),
        ({"rotation": [0, 0, 0], "translation": [0, 0, 3500]}, "metres"),
        ({"rotation": np.diag([1, 1, -1]).tolist(), "translation": [0, 0, 3]}, "mirrors"),
    ],
)
def test_a_pose_that_no_camera_has_is_refused(tmp_path, pose, cause):
    file = write(tmp_path / "lens.json", LENS | pose)
    with pytest.raises(InputError, match=cause):
        Lens.parse(json.loads(file.read_bytes()), file)

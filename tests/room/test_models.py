import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from room.bodies import crowd, standing

from lookwise.errors import InputError, UsageError
from lookwise.room.body_network import LYING, STANDING
from lookwise.room.features import body_features, head_features, mirror_matrix
from lookwise.room.gaze import cone_of, to_angles, unit
from lookwise.room.model_files import SHIPPED, load_model
from lookwise.room.sight import estimate_gaze
from lookwise.vision.bodies.face import no_faces, with_all_measures
from lookwise.vision.body_points import mirrored

MODELS = {name: load_model(name) for name in ("default", "paper", "geometry")}
PEOPLE, TRUTH = crowd(200)


def test_the_papers_features_are_centred_and_scaled_by_the_farthest_point():
    keypoints = np.zeros((1, 17, 3))
    keypoints[0, [0, 1, 3]] = [[10, 20, 0.9], [13, 17, 0.8], [22, 17, 0.7]]
    x, y, confidence = head_features(keypoints).reshape(3, 5)
    np.testing.assert_allclose(x * np.hypot(7, 1), [-5, 0, -2, 0, 7], atol=1e-4)
    np.testing.assert_allclose(y * np.hypot(7, 1), [2, 0, -1, 0, -1], atol=1e-4)
    np.testing.assert_allclose(confidence, [0.9, 0, 0.8, 0, 0.7])


def test_the_papers_network_has_283_parameters():
    weights = MODELS["paper"].weights
    assert sum(w.size for name, w in weights.items() if not name.startswith("confidence")) == 283


@pytest.mark.parametrize("name", MODELS)
def test_a_profile_looks_the_way_it_faces(name):
    gaze = MODELS[name].predict(np.array([standing(yaw=80), standing(yaw=-80)]))
    assert (gaze.errors_deg(np.array([[1, 0], [-1, 0]])) < 35).all()


@pytest.mark.parametrize("name", MODELS)
@given(scale=st.floats(0.2, 20), shift=st.floats(-2000, 2000))
def test_place_size_and_absent_points_coordinates_do_not_matter(name, scale, shift):
    moved = PEOPLE[:20] * [scale, scale, 1] + [shift, -shift, 0]
    moved[moved[..., 2] == 0, :2] = np.nan
    before, after = (MODELS[name].predict(people).direction for people in (PEOPLE[:20], moved))
    np.testing.assert_allclose(after, before, atol=5e-3)


def test_the_default_treats_left_and_right_alike():
    np.testing.assert_allclose(
        mirror_matrix() @ body_features(PEOPLE), body_features(mirrored(PEOPLE)), atol=1e-4
    )
    plain, mirror = (MODELS["default"].predict(people) for people in (PEOPLE, mirrored(PEOPLE)))
    np.testing.assert_allclose(mirror.direction * [-1, 1], plain.direction, atol=1e-3)
    np.testing.assert_allclose(mirror.cone90_deg, plain.cone90_deg, rtol=1e-3)


def test_the_default_works_from_the_head_alone_but_not_from_one_point():
    heads = PEOPLE.copy()
    heads[:, 5:] = 0
    assert MODELS["default"].predict(heads).errors_deg(TRUTH).mean() < 15
    heads[:, 1:] = 0
    assert not MODELS["default"].predict(heads).known.any()


def test_the_cone_is_wide_for_someone_who_faces_the_camera():
    frontal, profile = (
        MODELS["default"].predict(np.array([standing(yaw=y) for y in (0, 80)])).cone90_deg
    )
    assert frontal > 70 > 40 > profile


def test_the_face_turns_the_default_and_widens_its_cone_for_a_look_into_the_camera():
    people = np.array([standing(yaw=0)] * 3)
    faces = with_all_measures(np.array([[0, 0, 30, 5], [0, 0, -30, 5], [0, 0, 0, 0]]))
    gaze = estimate_gaze(MODELS["default"], people, faces)
    assert gaze.direction[0, 0] > 0.5
    assert gaze.direction[1, 0] < -0.5
    assert gaze.cone90_deg[2] > 120
    paper = estimate_gaze(MODELS["paper"], people, faces)
    np.testing.assert_array_equal(paper.direction, MODELS["paper"].predict(people).direction)


def sight_of(people, name="default"):
    return estimate_gaze(MODELS[name], np.array(people), no_faces(len(people)))


def test_yaw_goes_all_the_way_round_and_a_level_look_stays_level():
    yaws = np.array([-175, -90, -45, 0, 45, 90, 175])
    yaw, pitch = to_angles(sight_of([standing(yaw=yaw) for yaw in yaws]).vector).T
    assert np.cos(np.radians(yaw - yaws)).min() > np.cos(np.radians(20))
    assert abs(pitch[[1, 5]]).max() < 8


def test_a_mirrored_or_turned_body_has_a_mirrored_or_turned_gaze():
    plain, mirror = sight_of(PEOPLE), sight_of(mirrored(PEOPLE))
    np.testing.assert_allclose(mirror.vector * [-1, 1, 1], plain.vector, atol=2e-3)
    lying = sight_of(PEOPLE[..., [1, 0, 2]] * [-1, 1, 1])
    assert (lying.vector[:, [1, 0, 2]] * [1, -1, 1] * plain.vector).sum(axis=1).mean() > 0.95
    assert (set(plain.posture), set(lying.posture)) == ({STANDING}, {LYING})


@pytest.mark.parametrize("name", ["paper", "geometry"])
def test_a_model_of_the_picture_keeps_its_heading_and_cone_and_gains_depth(name):
    sight, own = sight_of(PEOPLE, name), MODELS[name].predict(PEOPLE)
    np.testing.assert_allclose(unit(sight.vector[:, :2]), own.direction, atol=1e-4)
    cone_deg = np.degrees(cone_of(sight.across, sight.vector))
    np.testing.assert_allclose(cone_deg, own.cone90_deg, atol=0.1)
    assert np.degrees(np.nanmax(sight.spread)) < 60
    assert sight_of([standing(yaw=20)], name).vector[0, 2] < -0.7


def resaved(path, about=None, **arrays):
    with np.load(SHIPPED["paper"]) as stored:
        content = dict(stored)
    content["about"] = json.dumps(json.loads(str(content["about"])) | (about or {}))
    np.savez(path, **content | arrays)
    return path


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"about": {"format_version": 99}}, "newer lookwise"),
        ({"unit_bias": np.array([{}], dtype=object)}, "not a room model"),
        ({"unit_bias": np.ones(3)}, "not a room model"),
        ({"unit_bias": np.full(10, np.nan)}, "not finite"),
    ],
)
def test_a_model_file_that_is_newer_pickled_or_damaged_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        load_model(resaved(tmp_path / "model.npz", **changes))


def test_an_unknown_model_name_lists_the_known_ones():
    with pytest.raises(UsageError, match="default, paper, geometry"):
        load_model("papre")

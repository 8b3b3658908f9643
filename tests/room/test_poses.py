import numpy as np
import pytest
from room.bodies import COCO_18, as_openpose, standing, write, write_openpose
from scipy.io import savemat

from lookwise.errors import InputError
from lookwise.formats.gazefollow import read_gazefollow
from lookwise.formats.poses import read_poses
from lookwise.vision.body_points import NAMES

PERSON = standing(yaw=30)
FLAT = PERSON.ravel().tolist()


def instance(points):
    return {"keypoints": points[:, :2].tolist(), "keypoint_scores": points[:, 2].tolist()}


@pytest.mark.parametrize(
    ("source", "content"),
    [
        ("openpose", {"people": [{"pose_keypoints_2d": as_openpose(PERSON)}]}),
        ("openpose", {"people": [{"pose_keypoints": as_openpose(PERSON, COCO_18)}]}),
        ("coco", [{"image_id": 7, "keypoints": FLAT}]),
        ("alphapose", [{"image_id": "0.jpg", "keypoints": FLAT + [5, 5, 1] * 9, "idx": [0]}]),
        ("mmpose", [instance(PERSON)]),
        ("mmpose", [{"frame_id": 1, "instances": [instance(PERSON)]}]),
        (
            "mmpose",
            {
                "meta_info": {"keypoint_id2name": dict(enumerate(NAMES[::-1]))},
                "instance_info": [instance(PERSON[::-1])],
            },
        ),
    ],
)
def test_every_format_gives_the_same_named_keypoints(tmp_path, source, content):
    poses = read_poses(write(tmp_path / "pose.json", content))
    assert poses.source == source
    np.testing.assert_allclose(poses.keypoints, PERSON[None], atol=1e-3)


@pytest.mark.parametrize("layout", ["alphapose", "mmpose", "inferencer"])
def test_a_streamed_file_reads_as_a_small_one_does(tmp_path, monkeypatch, layout):
    people = {n: standing(x=100 + n) for n in (3, 1, 2, 7, 5)}
    frames = [{"frame_id": n, "instances": [instance(p)]} for n, p in people.items()]
    content = {
        "alphapose": [{"image_id": f"{n}.jpg", "keypoints": p.tolist()} for n, p in people.items()],
        "mmpose": {"instance_info": frames, "meta_info": {}},
        "inferencer": frames,
    }[layout]
    whole = read_poses(file := write(tmp_path / "pose.json", content))
    monkeypatch.setattr("lookwise.formats.poses.sequence._LARGE_BYTES", 0)
    monkeypatch.setattr("lookwise.formats.poses.coco._PEOPLE_AT_ONCE", 2)
    monkeypatch.setattr("lookwise.formats.poses.mmpose._FRAMES_AT_ONCE", 2)
    streamed = read_poses(file)
    np.testing.assert_array_equal(streamed.keypoints, whole.keypoints)
    np.testing.assert_allclose(np.diff(streamed.keypoints[:, 0, 0]), [1, 1, 2, 2], atol=1e-3)
    file.write_bytes(file.read_bytes()[:-200])
    with pytest.raises(InputError, match="not valid JSON"):
        read_poses(file)


def test_frames_go_by_number_not_by_spelling_or_place_in_the_file(tmp_path):
    entries = [{"image_id": f"{n}.jpg", "keypoints": standing(x=100 + n).tolist()} for n in (10, 2)]
    poses = read_poses(write(tmp_path / "pose.json", entries))
    assert poses.frame_numbers.tolist() == [2, 10]
    assert poses.keypoints[1, 0, 0] - poses.keypoints[0, 0, 0] == pytest.approx(8, abs=1e-3)


def test_a_folder_keeps_its_empty_and_absent_frames(tmp_path):
    poses = read_poses(write_openpose(tmp_path, {0: [], 1: [PERSON, PERSON], 5: [PERSON]}))
    assert poses.frame_numbers.tolist() == [0, 1, 5]
    assert poses.frame.tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"people": [{"pose_keypoints_2d": FLAT + [9, 9, 1] * 8}]}, "usual order"),
        ({"people": [{"pose_keypoints_2d": FLAT[:45]}]}, "15 keypoints"),
        ([{"image_id": 1, "keypoints": standing(yaw=0)[::-1].tolist()}], "expected order"),
        ([{"image_id": 1, "keypoints": (PERSON / [640, 480, 1]).tolist()}], "fractions"),
        ([{"image_id": 1, "keypoints": FLAT[:-1]}], "triples"),
        ([{"keypoints": PERSON.tolist(), "keypoint_scores": [1] * 17}], "not 2D"),
        ([{"image_id": 1}], "lacks 'keypoints'"),
        ({"shapes": []}, "no keypoints in a known format"),
    ],
)
def test_what_cannot_be_named_gets_a_message(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_poses(write(tmp_path / "pose.json", content))


def test_real_files_are_read_and_another_order_is_refused(shared):
    folder = shared / "formats" / "poses"
    counts = {"alphapose": 25, "coco_results": 125, "openpose_coco18_old_key": 1}
    assert {name: len(read_poses(folder / f"{name}.json").keypoints) for name in counts} == counts
    with pytest.raises(InputError, match="usual order"):
        read_poses(folder / "openpose_25_points_other_order.json")


def test_gazefollow_text_and_mat_give_the_mean_of_the_annotators(tmp_path):
    text = tmp_path / "test_annotations.txt"
    text.write_text(
        "a/1.jpg,1,0,0,1,1,0.5,0.25,0.7,0.5,coco,x.jpg\n"
        "a/1.jpg,2,0,0,1,1,0.5,0.25,0.9,0.7,coco,x.jpg\n"
        "a/2.jpg,3,0,0,1,1,0.5,0.25,-1,-1,1,1,9,9,0,coco,y.jpg\n",
        encoding="utf-8",
    )
    cells = {}
    values = {"path": "a/1.jpg", "eyes": [[0.5, 0.25]], "gaze": [[0.7, 0.5], [0.9, 0.7]]}
    for name, value in values.items():
        cells[f"train_{name}"] = np.empty((1, 1), object)
        cells[f"train_{name}"][0, 0] = np.array(value)
    savemat(tmp_path / "train.mat", cells)
    for people in map(read_gazefollow, (text, tmp_path / "train.mat")):
        assert people.images == ["a/1.jpg"]
        np.testing.assert_allclose([people.eye[0], people.target[0]], [[0.5, 0.25], [0.8, 0.6]])


def test_the_real_gazefollow_test_file_has_all_its_people(shared):
    people = read_gazefollow(shared / "formats" / "gazefollow" / "test2_annotations.mat")
    assert people.target.shape == (4782, 2)

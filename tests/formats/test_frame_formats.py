"""iCatcher+, OpenFace, OWLET and peyecoder."""

import plistlib

import numpy as np
import pytest
from formats.coded import looks_of, put, read, result, spans

from lookwise.errors import InputError
from lookwise.formats.model import ReadOptions
from lookwise.formats.read import read_codes

LABELS = ["none", "left", "right", "away", "noface", "nobabyface"]
SEEN = ["missing", "right", "left", "away", "missing", "missing"]


def icatcher(tmp_path, labels=LABELS):
    return put(tmp_path / "a.txt", *(f"{n}, {label}, 0.90" for n, label in enumerate(labels)))


def test_icatcher_text_has_the_images_sides_and_three_kinds_of_missing(tmp_path):
    looks = read_codes(icatcher(tmp_path), ReadOptions(fps=10)).looks
    assert spans(looks) == [(look, n * 100, n * 100 + 100) for n, look in enumerate(SEEN)]
    assert looks["reason"][looks["target"] == "missing"].nunique() == 3


def test_icatcher_npz_classes(tmp_path):
    np.savez(tmp_path / "a.npz", np.array([-3, 1, 2, 0, -2, -1]), np.array([-1, 0.5, 1, 1, -1, -1]))
    looks = read_codes(tmp_path / "a.npz", ReadOptions(fps=10)).looks
    assert list(looks["target"]) == SEEN
    assert list(looks["confidence"].dropna()) == [0.5, 1, 1]


def test_older_icatcher_has_two_columns_and_starts_late(tmp_path):
    path = put(tmp_path / "a.txt", "4, left", "5, away")
    assert read(path, fps=10) == [("right", 400, 500), ("away", 500, 600)]


def test_a_confidence_may_have_an_exponent(tmp_path):
    codes = read_codes(put(tmp_path / "a.txt", "0, left, 9E-01"), ReadOptions(fps=10))
    assert list(codes.looks["confidence"]) == [0.9]


def test_a_humans_frames_are_known_in_any_letter_case(tmp_path):
    path = put(tmp_path / "a.csv", "frame,time_ms,look,source", "0,0,left,Human")
    assert list(read_codes(path).frames["source"]) == ["human"]


def test_icatchers_on_without_a_face_is_missing(tmp_path):
    path = put(tmp_path / "a.txt", "0, on, -1.00", "1, on, 0.90", "2, off, 0.80")
    assert [look for look, *_ in read(path, fps=10)] == ["missing", "on", "away"]


def test_frames_get_no_times_by_guessing(tmp_path):
    with pytest.raises(InputError, match=r"--videos.*--fps"):
        read(icatcher(tmp_path))


def test_frames_get_their_true_times_and_mirroring_from_a_result(tmp_path):
    result(tmp_path / "out", "a", looks_of(("left", 900)), "yes", times=[0, 30, 200, 400])
    path = icatcher(tmp_path, ["left", "left", "right", "right"])
    assert read(path, videos=tmp_path / "out") == [("left", 0, 200), ("right", 200, 570)]
    with pytest.raises(InputError, match="6 frames and its video has 4"):
        read(icatcher(tmp_path), videos=tmp_path / "out")


def test_frames_get_the_times_of_a_video_whose_rate_drops(tmp_path, shared):
    video = shared / "formats/mediarecorder/firefox_30_then_10fps.webm"
    looks = read(icatcher(tmp_path, ["left"] * 119 + ["away"]), videos=video)
    assert looks[-1][1] == pytest.approx(5920, abs=40)


def test_real_icatcher_output_is_the_childs_right(shared):
    looks = read(shared / "infant-clips/backlit.icatcher.txt", videos=shared / "infant-clips")
    assert [look for look, *_ in looks] == ["missing", "right", "missing"]


OPENFACE = "frame, face_id, timestamp, confidence, success, gaze_angle_x"


def test_openface_goes_by_the_sign_and_no_face_is_away(tmp_path):
    rows = ["1, 0, 0.0, 0.9, 1, 0.2", "2, 0, 0.1, 0.9, 1, -0.2", "3, 0, 0.2, 0.0, 0, 0.3"]
    path = put(tmp_path / "a.csv", OPENFACE, *rows)
    assert read(path) == [("left", 0, 100), ("right", 100, 200), ("away", 200, 300)]
    assert read(path, mirrored=True, fps=5)[0] == ("right", 0, 200)


def test_openface_with_two_faces_asks_which(tmp_path):
    rows = ["1,0,0,1,1,0.2", "1,1,0,1,1,-0.2", "2,0,0.1,1,1,0.2", "3,1,0.2,1,1,-0.2"]
    path = put(tmp_path / "a.csv", OPENFACE, *rows)
    with pytest.raises(InputError, match="faces: 0, 1"):
        read(path)
    assert read(path, tiers=("1",)) == [("right", 0, 100), ("away", 100, 200), ("right", 200, 300)]


def test_real_openface_eye_vectors_give_the_angles_side(tmp_path, shared):
    real = shared / "formats/openface/openface2_demo.csv"
    without = put(tmp_path / "a.csv", real.read_text("utf-8").replace("gaze_angle_x", "other"))
    assert read(without) == read(real)
    assert read(real)[0][0] == "left"
    assert read(shared / "formats/openface/openface1_no_angles.csv")[0][0] == "left"


def test_owlet_has_the_screens_sides_and_names_a_trial_once(tmp_path):
    rows = ["s,0,1,100,9,Left,a", "s,100,2,700,9,Right,", "s,200,3,990,9,,b", "s,300,4,,,,"]
    path = put(tmp_path / "a.csv", "Subject_ID,Time,Frame,X-coord,Y-coord,Tag,Trial", *rows)
    codes = read_codes(path, ReadOptions(mirrored=True))
    assert list(codes.looks["target"]) == ["left", "right", "away", "missing"]
    assert codes.trials.to_numpy().tolist() == [["a", 0, 200], ["b", 200, 400]]


def test_peyecoders_two_inversions_show_the_same_trials(shared):
    long, wide = (
        read_codes(shared / f"formats/peyecoder/CueCue_101_peyeData{form}.csv")
        for form in ("", "_wide")
    )
    assert (long.file_sides, wide.file_sides) == ("participant", "image")
    assert spans(long.looks)[:70] == spans(wide.looks)[:70]
    assert list(long.trials["target_side"]) == ["left", "left", "right", "left"]
    assert long.trials[:3].to_numpy().tolist() == wide.trials[:3].to_numpy().tolist()
    assert set(long.trials["word_onset_ms"]) == {4900}


def test_peyecoder_without_an_inversion_asks_for_sides(tmp_path):
    header = "Sub Num,Trial Number,Target Side,Time,Time Centered,Response"
    path = put(tmp_path / "a.csv", header, "1,1,L,0,-100,left", "1,1,L,100,0,off")
    with pytest.raises(InputError, match="--sides"):
        read(path)
    assert read(path, sides="participant") == [("left", 0, 100), ("away", 100, 200)]
    assert read(path, sides="image", names={"off": "missing"})[1][0] == "missing"


def test_vcx_is_sorted_by_frame_and_a_false_status_closes_the_trial(tmp_path):
    events = [(30, False, "right"), (10, True, "left"), (20, True, "right")]
    responses = {
        f"Response {n}": {"Trial": 1, "Trial Status": status, "Type": look, "Frame": frame}
        for n, (frame, status, look) in enumerate(events)
    }
    (tmp_path / "a.vcx").write_bytes(plistlib.dumps({"Subject": {"Responses": responses}}))
    assert read(tmp_path / "a.vcx", fps=10) == [("right", 1000, 2000), ("left", 2000, 3000)]

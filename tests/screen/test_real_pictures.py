"""`screen` on real faces."""

import cv2
import numpy as np
import pandas as pd
import pytest
from videos import rewrite, write

import lookwise
from lookwise.media.frames import read_frames


def frames_of(inputs, out, **options):
    batch = lookwise.code_screen(inputs, out, **options)
    assert not batch.failures
    return pd.concat({result.recording.path.name: result.frames for result in batch.results})


def centre_of(frames):
    return np.column_stack([frames[f"face_{a}"] + frames[f"face_{b}"] / 2 for a, b in ("xw", "yh")])


@pytest.fixture(scope="module")
def backlit(shared):
    return shared / "infant-clips/backlit.mp4"


@pytest.fixture(scope="module")
def adult(shared):
    """An adult whose face fills a webcam's picture, and who moves a little."""
    photo = next(read_frames(shared / "london-faces/001_03.jpg")).picture
    scale = 480 / len(photo)
    shifts = ([[scale, 0, 80 + 6 * np.sin(n / 5)], [0, scale, 0]] for n in range(75))
    return [cv2.warpAffine(photo, np.array(shift), (640, 480)) for shift in shifts]


def test_a_backlit_infant_looks_right(backlit, tmp_path):
    frames = frames_of(backlit, tmp_path)
    assert len(frames) == 194
    assert (frames["look"] == "right").mean() >= 0.95


def test_flipping_swaps_the_side_and_mirrored_swaps_it_back(backlit, tmp_path):
    flipped = rewrite(backlit, tmp_path / "flipped.mp4", np.fliplr)
    assert (frames_of(flipped, tmp_path)["look"] == "left").mean() >= 0.9
    assert (frames_of(flipped, tmp_path, mirrored=True)["look"] == "right").mean() >= 0.9


def test_a_video_stored_sideways_keeps_its_side(backlit, tmp_path):
    sideways = rewrite(backlit, tmp_path / "sideways.mp4", np.rot90, turn=-90)
    assert (frames_of(sideways, tmp_path)["look"] == "right").mean() >= 0.9


def test_a_browser_recording_of_nobody_is_missing(shared, tmp_path):
    frames = frames_of(shared / "formats/mediarecorder/firefox_30_then_10fps.webm", tmp_path)
    assert frames["look"].tolist() == ["missing"] * 120
    assert frames["time_ms"].iloc[-1] == pytest.approx(5920, abs=30)


def test_the_eyes_give_the_angle_and_the_side(shared, tmp_path):
    yaw = pd.read_csv(shared / "eye-photos/labels.csv", index_col="image")["gaze_yaw_deg"]
    frames = (
        frames_of(shared / "eye-photos/images", tmp_path, stills=True).droplevel(1).loc[yaw.index]
    )
    assert (frames["gaze_yaw_deg"] - yaw).abs().mean(skipna=False) <= 4
    assert (frames["look"] == np.where(yaw > 0, "left", "right"))[yaw.abs() >= 10].all()


def test_adults_who_look_into_the_camera_are_on_the_screen(shared, tmp_path):
    frames = frames_of(shared / "london-faces", tmp_path, stills=True)
    assert frames["gaze_yaw_deg"].std() <= 2
    assert frames["look"].isin(["left", "right"]).mean() >= 0.95


@pytest.mark.parametrize("stills", [True, False])
def test_the_box_stays_on_the_infant_and_off_the_parent(shared, tmp_path, stills):
    x, y = centre_of(frames_of(shared / "infant-clips/stills.mp4", tmp_path, stills=stills)).T
    assert (x - y <= 200).sum() >= 158
    assert not (x - y > 200).any()  # model-labelled: the parent's face lies above this line


def test_the_infant_is_chosen_in_photos(shared, tmp_path):
    chosen = frames_of(shared / "infant-clips/three_faces.jpg", tmp_path)
    assert centre_of(chosen)[0] == pytest.approx((241, 323), abs=25)
    turned = frames_of(shared / "infant-clips/no_face.jpg", tmp_path)
    assert turned["look"].item() in ("away", "missing")


def test_a_parent_alone_is_missing_but_a_lone_adult_is_coded(backlit, adult, tmp_path):
    infant = [frame.picture for frame in read_frames(backlit)][:60]
    looks = frames_of(write(tmp_path / "both.mp4", adult + infant + adult), tmp_path)["look"]
    assert looks.tolist() == ["missing"] * 75 + ["right"] * 60 + ["missing"] * 75
    alone = frames_of(write(tmp_path / "alone.mp4", adult), tmp_path, layout="single")
    assert set(alone["look"]) == {"on"}


def test_the_infant_is_chosen_beside_a_larger_adult(backlit, adult, tmp_path):
    pairs = zip(read_frames(backlit), adult, strict=False)
    video = write(tmp_path / "a.mp4", [np.hstack([grown, frame.picture]) for frame, grown in pairs])
    assert (centre_of(frames_of(video, tmp_path))[:, 0] > 640).all()

"""`screen` on real faces."""

from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from videos import rewrite, write

import lookwise
from lookwise.media.frames import read_frames
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.visit import Clip, code_visit
from lookwise.vision.observations import read_observations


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
    assert frames["gaze_yaw_deg"].std(skipna=False) <= 2
    assert abs(frames["gaze_pitch_deg"].mean()) <= 3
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


def test_shut_eyes_are_no_look(shared, tmp_path):
    photos = sorted((shared / "closed-eyes").iterdir())[::4]
    assert (frames_of(photos, tmp_path)["look"] == "away").mean() >= 0.95


def test_heads_in_profile_or_bowed_are_away(shared, tmp_path):
    names = ["+90_+00", "-90_+00", "+75_-30", "-60_+30", "+00_-60", "+00_+60"]
    photos = [shared / f"head-poses/images/p02_{name}.jpg" for name in names]
    assert set(frames_of(photos, tmp_path)["look"]) == {"away"}


def test_an_adult_alone_is_said_to_be_one_and_is_no_infant(adult, tmp_path):
    (result,) = lookwise.code_screen(write(tmp_path / "a.mp4", adult[:20]), tmp_path).results
    assert result.participant == result.recording.result.run().participant == "adult"
    clip = Clip(result.recording, read_observations(result.recording.result.observations))
    for age_years, reason in ((1, "no child"), (30, "")):
        (coded,) = code_visit([replace(clip, age_years=age_years)], ScreenSettings())
        assert set(coded.frames["reason"]) == {reason}

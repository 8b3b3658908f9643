"""The renderer's truth agrees with its pixels, and its test set meets its design."""

from dataclasses import replace

import av
import numpy as np
import pandas as pd
import pytest

pytest.importorskip("moderngl", reason="needs the `render` extra")
pytest.importorskip("anny", reason="needs the `render` extra")

from recipes.render.actor import Actor, Pose
from recipes.render.geometry import Camera
from recipes.render.lighting import make_lighting
from recipes.render.person import make_person
from recipes.render.recording import Setup, render_recording
from recipes.render.stage import get_stage
from recipes.render.stills import render_stills
from recipes.render.studies import plan_recording

CAMERA = Camera(300, 300, 1200)
FRONTAL = Pose(np.array([0, 0, -600.0]), (0, 0, 0), (0, 0))
LOOKS = [(0, 1000, "left"), (1000, 2000, "right"), (2000, 3000, "missing")]
SMALL = Setup(size=(320, 240), fps=10, place=(0.35, 0.5), adult=True)


def draw(pose):
    """Give a light-skinned infant's picture, and how many eyes show."""
    person = make_person(0, age_years=1, skin_group=1)
    light = make_lighting(np.random.default_rng(0), "normal", person.skin)
    picture = np.full((300, 300, 3), 255, np.uint8)
    get_stage().set(**light.uniforms | {"glint_gain": (0, 0)})
    layers = Actor(person).layers(pose, CAMERA, 200, marked=True)
    return picture, get_stage().paint(picture, CAMERA, layers)


def pupils(pose):
    """Give the mean x and y of both pupils: the pixels that widening them darkens."""
    narrow, wide = (draw(replace(pose, pupil_mm=size))[0].astype(int) for size in (0.3, 2))
    change = (narrow - wide).sum(2).clip(0)
    eyes = [(np.indices(c.shape)[::-1] * c).sum((1, 2)) / c.sum() for c in np.hsplit(change, 2)]
    return np.mean(eyes, axis=0)


@pytest.mark.parametrize(
    ("gaze_deg", "shift_px"), [((15, 0), (4.9, 0)), ((-15, 0), (-4.9, 0)), ((0, 10), (0, -3.3))]
)
def test_pupils_move_as_far_as_the_eyeball_turns(gaze_deg, shift_px):
    # The pupil lies about 9.4 mm before the centre, and 1 mm is 2 px.
    moved = pupils(replace(FRONTAL, gaze_deg=gaze_deg)) - pupils(FRONTAL)
    assert moved == pytest.approx(shift_px, abs=0.5)


def test_gaze_is_measured_from_the_camera_and_not_the_head():
    turned = replace(FRONTAL, head_deg=(20, 0, 0))
    assert pupils(turned)[0] == pytest.approx(pupils(FRONTAL)[0], abs=1.5)


@pytest.mark.parametrize(
    ("change", "visible"),
    [
        ({"blink": 1}, 2),
        ({"head_deg": (150, 0, 0), "gaze_deg": (150, 0)}, 0),
        ({"occluder": "cover", "occluder_place": (0, 25, 0)}, 0),
        ({"occluder": "dummy"}, 2),
    ],
)
def test_counts_the_eyes_that_nothing_hides(change, visible):
    assert draw(replace(FRONTAL, **change))[1] == visible


def test_recording_has_true_times_and_the_participants_sides(tmp_path):
    path = tmp_path / "take.webm"
    truth = render_recording(path, 1, LOOKS, replace(SMALL, variable_rate=True))
    with av.open(str(path)) as video:
        assert [round(frame.time * 1000) for frame in video.decode()] == truth.time_ms.tolist()
    yaw = truth.groupby("look").gaze_yaw_deg.median()
    assert yaw["left"] > 5 and yaw["right"] < -5
    gone = truth[truth.time_ms > 2200]
    assert (gone.eyes_visible == 0).all() and gone.adult_x.notna().all()


def test_mirroring_flips_the_image_and_keeps_the_looks(tmp_path):
    plain = render_recording(tmp_path / "a.mp4", 1, LOOKS, SMALL)
    mirrored = render_recording(tmp_path / "b.mp4", 1, LOOKS, replace(SMALL, mirrored=True))
    assert mirrored.look.equals(plain.look)
    assert np.allclose(mirrored.gaze_yaw_deg, -plain.gaze_yaw_deg)
    assert np.allclose(mirrored.eye_x, 319 - plain.eye_x)


def test_refuses_a_schedule_with_a_gap(tmp_path):
    with pytest.raises(ValueError, match="must start at 500"):
        render_recording(tmp_path / "a.mp4", 1, [(0, 500, "left"), (600, 900, "away")])


def test_stills_repeat_and_splits_share_nobody(tmp_path):
    first, again, other = (
        next(render_stills(tmp_path / folder, split, 25))
        for folder, split in (("a", "train"), ("b", "train"), ("c", "validation"))
    )
    assert first.read_bytes() == again.read_bytes()
    people = [set(pd.read_csv(p.with_suffix(".truth.csv")).identity) for p in (first, other)]
    assert not people[0] & people[1]


def test_each_skin_group_meets_each_hard_condition():
    setups = pd.DataFrame([plan_recording("test", number, 2)[2] for number in range(24)])
    for hard in (setups.light.isin(["dim", "backlit"]), setups.occluder != "none", setups.adult):
        assert hard.sum() == 8
        assert hard.groupby(setups.skin_group).sum().isin([1, 2]).tolist() == [True] * 6

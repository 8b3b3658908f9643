"""Other cameras, more places and calibration targets, on gaze tracks without pixels."""

import json
from dataclasses import replace

import numpy as np
import pytest
from gaze_tracks import staged

from lookwise.errors import InputError, UsageError
from lookwise.screen.areas import Area, read_areas
from lookwise.screen.coder import LabModel
from lookwise.screen.fitting import Fitter
from lookwise.screen.frame_tables import frames_table
from lookwise.screen.places import area_chances, screen_points, with_areas, with_points
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.targets import NOT_FOLLOWED, Calibration, Target

FRAMES, LOOK_MS = 30, 2000
LAP = (0, -45)
CORNERS = {"a": (0.25, 0.25), "b": (0.75, 0.25), "c": (0.25, 0.75), "d": (0.75, 0.75)}
QUADRANTS = tuple(Area(name, x - 0.25, y - 0.25, 0.5, 0.5) for name, (x, y) in CORNERS.items())


def code(gazes, targets=(), **settings):
    """Give the middle frame of each look, and the fit. Positive yaw is the participant's left."""
    track, settings = staged(*((gaze, FRAMES) for gaze in gazes)), ScreenSettings(**settings)
    fit = Fitter([track], settings, LabModel(), None).fit([()], [targets])
    decoded = fit.coder.decode(track)
    frames = frames_table(track, decoded, settings.layout, fit.mirroring)
    if settings.places:
        chances = area_chances(fit.coder, track, decoded, settings.places, fit.mirroring)
        frames = with_areas(frames, chances)
    frames = with_points(frames, *screen_points(fit.coder, track, fit.mirroring))
    return frames[FRAMES // 2 :: FRAMES].reset_index(), fit


@pytest.mark.parametrize(
    "camera, left, right",
    [
        ("left", (-9, 0), (-31, 0)),
        ("right", (31, 0), (9, 0)),
        ("bottom", (11, 13), (-11, 13)),
        ("between", (30, 0), (-30, 0)),
    ],
)
def test_a_camera_elsewhere_needs_no_labels_and_is_never_assumed_in_silence(camera, left, right):
    gazes, truth = [left, right, left, LAP, right], ["left", "right", "left", "away", "right"]
    frames, fit = code(gazes, camera=camera)
    assert (frames["look"].tolist(), fit.doubts) == (truth, [])
    mirror = [(-yaw, pitch) for yaw, pitch in gazes]
    assert code(mirror, camera=camera, mirrored=True)[0]["look"].tolist() == truth
    assert f"--camera {camera}" in code(gazes)[1].doubts[0]


def test_the_screens_size_places_a_child_who_looks_one_way():
    size = {"screen_cm": (90, 50), "distance_cm": 60, "camera": "left"}
    assert code([(-18, 0)], **size)[0]["look"].tolist() == ["left"]
    assert code([(-27, 0)], **size | {"screen_cm": (30, 18)})[0]["look"].tolist() == ["right"]


def test_wide_sides_are_sides_but_one_wide_place_is_not():
    assert code([(28, -5), (-28, -5)] * 2)[0]["look"].tolist() == ["left", "right"] * 2
    looks = code([(11, -9), (33, -5), (-11, -9), (33, -5)])[0]["look"]
    assert looks.tolist() == ["left", "away", "right", "away"]
    lopsided = code([(-15, -15), (32, -7), (32, -7), (4, -13)])[1]
    assert lopsided.coder.screen.side_deg < 16
    restless = [(10, -9), (30, -3), (33, -9), (-10, -9), (-29, -4), (-33, 0)]
    assert code(restless)[0]["look"].tolist() == ["left", "away", "away", "right", "away", "away"]


@pytest.mark.parametrize("side", [9, 15])
def test_three_places(side):
    frames, _ = code([(side, -9), (0, -9), (-side, -9), LAP], layout="three")
    assert frames["look"].tolist() == ["left", "center", "right", "away"]
    assert frames.filter(regex="^p_").sum(axis=1).tolist() == pytest.approx([1] * 4, abs=1e-3)
    assert frames["screen_x"][:3].tolist() == pytest.approx([0.2, 0.5, 0.8], abs=0.1)
    assert np.isnan(frames["screen_x"][3])


@pytest.mark.parametrize("mirrored", [False, True])
def test_targets_place_any_screen_and_settle_the_mirroring(mirrored):
    def gaze(x, y):
        return (-1 if mirrored else 1) * (40 - 36 * x), 15 - 20 * y

    shown = [*CORNERS.values()] * 2
    targets = [Target(n * LOOK_MS, (n + 1) * LOOK_MS, *xy) for n, xy in enumerate(shown)]
    gazes = [gaze(*xy) for xy in shown]
    gazes[5] = (gazes[5][0], -40)  # one target is ignored
    frames, fit = code([*gazes, gaze(0.9, 0.1)], targets, areas=QUADRANTS)
    assert frames["look"].tolist() == [*"abcda", "away", *"cdb"]
    assert (fit.mirroring.state, fit.doubts) == ("yes" if mirrored else "no", [])
    assert frames.loc[8, ["screen_x", "screen_y"]].tolist() == pytest.approx([0.9, 0.1], abs=0.15)
    assert code(gazes, targets, mirrored=not mirrored)[1].doubts == [NOT_FOLLOWED]


def test_the_bare_screen_is_other():
    pictures = (Area("ball", 0.05, 0, 0.3, 1), Area("shoe", 0.65, 0, 0.3, 1))
    looks = code([(13, -9), (0, -9), (-13, -9)], areas=pictures)[0]["look"]
    assert looks.tolist() == ["ball", "other", "shoe"]


def test_areas_are_read_from_a_table_or_a_drawing(tmp_path):
    (tmp_path / "a.csv").write_text("Name;X;Y;Width;Height\nTop Left;0;0;0,5;0,25\n")
    shape = {"label": "top left", "points": [[400, 150], [0, 0]], "shape_type": "rectangle"}
    drawing = {"shapes": [shape], "imageWidth": 800, "imageHeight": 600}
    (tmp_path / "a.json").write_text(json.dumps(drawing))
    for name in ("a.csv", "a.json"):
        assert read_areas(tmp_path / name) == (Area("top_left", 0, 0, 0.5, 0.25),)


@pytest.mark.parametrize(
    "rows, cause",
    [
        ("a,0,0,960,540", "not within the screen"),
        ("a,0,0,0.6,1\nb,0.5,0,0.5,1", "overlap"),
        ("a,0,0,0.5,1\nA,0.5,0,0.5,1", "two areas are named a"),
        ("away,0,0,1,1", 'named "away"'),
        ("", "0 areas"),
    ],
)
def test_wrong_areas_are_refused(tmp_path, rows, cause):
    (tmp_path / "a.csv").write_text(f"name,x,y,w,h\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        read_areas(tmp_path / "a.csv")


def test_a_calibration_file_gives_each_recording_its_own_points(tmp_path):
    rows = "recording,onset_s,offset_s,target\nkid.mp4,1,2,Left\nkid,2,3,d\nother,1,2,right\n"
    (tmp_path / "c.csv").write_text(rows)
    file = Calibration.read(tmp_path / "c.csv")
    own = file.of("visit1/kid", QUADRANTS)
    assert own.from_frame_at(400) == [Target(600, 1600, 0.2), Target(1600, 2600, 0.75, 0.75)]
    with pytest.raises(InputError, match="target d is none of"):
        file.of("kid", ())
    with pytest.raises(InputError, match="only for kid, other"):
        file.check_names(["third"])


@pytest.mark.parametrize(
    "wrong", [{"camera": "behind"}, {"screen_cm": (0.5, 0.3)}, {"distance_cm": np.nan}]
)
def test_a_wrong_setup_is_refused(wrong):
    with pytest.raises(UsageError):
        replace(ScreenSettings(), **wrong)

"""Skipping the mesh, and choosing among the faces that were followed."""

from pathlib import Path

import numpy as np
import pytest
from videos import write

from benchmarks.screen_skipping import coded, compare
from lookwise.demo import SAMPLES
from lookwise.media.frames import Frame, read_frames
from lookwise.screen.participant import Tracklet, youngest
from lookwise.screen.track import make_track
from lookwise.vision.crops import Square
from lookwise.vision.detection import Detection
from lookwise.vision.faces import finding as face_finding
from lookwise.vision.faces.mesh import fit_mesh
from lookwise.vision.faces.observer import FaceObserver
from lookwise.vision.faces.search import FaceSearch
from lookwise.vision.observations import read_observations

SAMPLE = SAMPLES / "infant.mp4"


def test_skipping_moves_no_shift_by_more_than_a_frame(tmp_path):
    full, skipped = (coded([SAMPLE], tmp_path, skipping)["infant"] for skipping in (False, True))
    counts = compare(full, skipped)
    assert counts["within a frame"] == counts["shifts when skipping"] == counts["shifts"] >= 4
    assert not skipped["gaze_yaw_deg"].equals(full["gaze_yaw_deg"])


def test_a_steady_face_is_fitted_in_under_a_quarter_of_the_frames(monkeypatch):
    fits, fit = [], face_finding.fit_mesh
    monkeypatch.setattr(face_finding, "fit_mesh", lambda *given: fits.append(1) or fit(*given))
    sightings = list(FaceObserver().watch(list(read_frames(SAMPLE))[:45]))
    assert [len(sighting.candidates) for sighting in sightings] == [1] * 45
    assert 0 < len(fits) < 45 / 4


@pytest.mark.parametrize("frame", [5, 6, 7, 8])
def test_a_glance_of_one_frame_is_seen_wherever_it_falls_in_a_stride(tmp_path, frame):
    frames = list(read_frames(SAMPLE))
    pictures = [frames[20].picture] * 14
    pictures[frame] = frames[80].picture
    video = write(tmp_path / "glance.mp4", pictures, np.arange(14) * 33, options={"crf": "12"})
    seen = [list(FaceObserver(skipping=s).watch(read_frames(video))) for s in (True, False)]
    yaw, full = np.array([[one.candidates[0]["gaze_deg"][0] for one in run] for run in seen])
    assert np.flatnonzero(yaw < 0).tolist() == [frame]
    assert yaw[frame] == pytest.approx(full[frame], abs=1.5)


def test_a_carried_face_stays_on_a_head_that_shakes():
    picture = next(read_frames(SAMPLE)).picture
    shifts = np.random.default_rng(0).integers(-3, 4, (30, 2))
    frames = [Frame(33 * n, np.roll(picture, (y, x), (0, 1))) for n, (x, y) in enumerate(shifts)]
    corners = np.array([one.candidates[0]["box"][:2] for one in FaceObserver().watch(frames)])
    assert np.ptp(corners - shifts, axis=0).max() < 3 < np.ptp(corners, axis=0).min()


@pytest.mark.parametrize("frame", [3, 9])
def test_no_face_is_carried_through_a_frame_that_hides_it(frame):
    picture = next(read_frames(SAMPLE)).picture
    frames = [Frame(33 * n, picture * (n != frame)) for n in range(24)]
    counts = [len(sighting.candidates) for sighting in FaceObserver().watch(frames)]
    assert counts == [int(n != frame) for n in range(24)]


def test_clutter_that_looks_young_does_not_displace_a_clear_older_face():
    def tracklet(youth, seconds, standing):
        return Tracklet(np.arange(9), youth, np.zeros(2), 100, seconds, standing)

    older, clutter = tracklet(-3, 70, 9.5), tracklet(9, 0.02, 6.6)
    assert youngest([clutter, older]) is older
    infant = tracklet(8, 1, 9)
    assert youngest([clutter, older, infant]) is infant


@pytest.mark.parametrize(
    ("place", "kept"), [((90, 110), 0), ((320, 240), 1)], ids=["wall", "child"]
)
def test_a_glimpse_that_never_moves_is_dropped_unless_it_is_a_face(place, kept):
    picture = next(read_frames(SAMPLE)).picture
    (child,) = face_finding.find_in_still(picture)
    region = child.region if child.is_at(Square(*place, 200)) else Square(*place, 120)
    hit = Detection(0.6, np.array([region.x, region.y]), region.side / 1.5, np.zeros((2, 2)))
    glimpse = face_finding.Face(fit_mesh(picture, region), hit)
    search = FaceSearch()
    assert glimpse in search.look(Frame(0, picture), [glimpse], [], now=True)
    assert search.look(Frame(1000, picture), [glimpse], [], now=True).count(glimpse) == kept


@pytest.mark.parametrize("enters", [9, 42])
def test_a_face_is_seen_from_the_frame_in_which_it_enters(enters):
    """The second case enters after the last search that is due, beside a face in clear view."""
    face = next(read_frames(SAMPLE)).picture[60:420, 160:480]
    alone, both = (np.hstack([face, other]) for other in (face * 0, face))
    frames = [Frame(33 * n, both if n >= enters else alone) for n in range(47)]
    counts = [len(sighting.candidates) for sighting in FaceObserver().watch(frames)]
    assert counts == [1] * enters + [2] * (47 - enters)


def test_eyes_that_only_the_gaze_network_half_believes_in_give_no_gaze():
    seen = read_observations(Path(__file__).parents[1] / "released/results/infant.observations")
    faces, rows = seen.candidates, np.full(len(seen.time_ms), -1)
    rows[:3] = np.arange(3)
    faces["presence"][:3], faces["eyes_seen"][:3] = (20, -6, -6), (0.6, 0.6, 0.99)
    assert make_track(seen, rows).has_gaze[:3].tolist() == [True, False, True]

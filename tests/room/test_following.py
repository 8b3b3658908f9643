"""What following skips, and what it must not."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from room.bodies import standing

from lookwise import InputError, code_room
from lookwise.demo import SAMPLES
from lookwise.media.frames import Frame, read_frames
from lookwise.media.index import Chunk
from lookwise.vision.bodies.following import BodyFollower
from lookwise.vision.bodies.head_network import read_heads, settle_on_heads
from lookwise.vision.bodies.motion import Shot
from lookwise.vision.bodies.observer import BodyObserver
from lookwise.vision.bodies.pose import PoseNetwork
from lookwise.vision.bodies.search import BodySearch
from lookwise.vision.body_estimator import Body, is_among
from lookwise.vision.body_points import MOST_PEOPLE
from lookwise.vision.crops import Square
from lookwise.vision.watching import Assignment


def texture(seed, height, width):
    coarse = np.random.default_rng(seed).uniform(60, 190, (height // 6, width // 6))
    return cv2.resize(coarse, (width, height)).astype(np.uint8)


def room(x=None, face=1, light=0):
    """A grey room in which a red figure has its head at (x, 60)."""
    picture = np.repeat(texture(0, 270, 480)[..., None] // 4 + 20, 3, axis=2)
    if x is not None:
        picture[40:260, x - 40 : x + 40] = texture(9, 220, 80)[..., None]
        picture[45:75, x - 15 : x + 15] = texture(face, 30, 30)[..., None]
        picture[40:260, x - 40 : x + 40, 0] = 220
    return picture + np.uint8(light)


def body_at(x, y=60):
    return Body(standing(x, y, yaw=0), 1.0, Square(x, y + 80, 250))


class RedFigure:
    """An estimator that counts its work, and overlooks the figure in its first few searches."""

    def __init__(self, overlooks=0):
        self.overlooks, self.tiles, self.reads = overlooks, 0, 0

    def find(self, picture, tiles, known):
        self.tiles += len(tiles)
        body = None if known else self._body(picture)
        if not body or all(abs(tile.x - body.head.x) > tile.side / 2 for tile in tiles):
            return []
        self.overlooks -= 1
        return [body] if self.overlooks < 0 else []

    def follow(self, picture, body):
        self.reads += 1
        return self._body(picture)

    def _body(self, picture):
        (columns,) = np.nonzero(picture[50, :, 0] == 220)
        return body_at(columns[0] + 40) if len(columns) else None


def noses(pictures, estimator, **options):
    frames = (Frame(40.0 * number, picture) for number, picture in enumerate(pictures))
    sightings = BodyObserver(estimator=estimator, **options).watch(frames)
    return [[row["keypoints"][0, 0] for row in sighting.candidates] for sighting in sightings]


def test_someone_who_drifts_is_carried_to_where_a_reading_puts_them():
    pictures, skipping, reading = [room(100 + n) for n in range(40)], RedFigure(), RedFigure()
    expected = noses(pictures, reading, skipping=False)
    np.testing.assert_allclose(noses(pictures, skipping), expected, atol=1)
    assert skipping.reads <= 4
    assert reading.reads == 39


def test_someone_who_changes_in_every_frame_is_read_in_every_third():
    pictures, estimator = [room(100 + 3 * n, face=n) for n in range(49)], RedFigure()
    np.testing.assert_allclose(noses(pictures, estimator), 100 + 3 * np.arange(49)[:, None])
    assert estimator.reads == 16


def test_someone_who_jumps_is_read_in_each_frame():
    places = [100] * 7 + [300] * 8
    assert noses([room(x, face=n) for n, x in enumerate(places)], RedFigure()) == [
        [x] for x in places
    ]


def test_someone_who_falls_and_escapes_the_detector_is_read_lying():
    estimator, upright = RedFigure(), RedFigure()
    estimator.find = lambda picture, *search: (
        [] if estimator.reads else upright.find(picture, *search)
    )

    def follow(picture, body):
        estimator.reads += 1
        lies = abs(body.region.angle) > 1
        return replace(body_at(104), region=body.region) if lies else None

    estimator.follow = follow
    seen = noses([room(100)] * 3 + [room(104, face=2)] * 20, estimator)
    assert seen == [[100]] * 3 + [[104]] * 20


def test_a_cameras_noise_moves_nobody():
    noise = np.random.default_rng(0).normal(0, 4, (20, 270, 480, 1)).round()
    noise[:, 50] = 0  # the row that the estimator reads
    estimator = RedFigure()
    seen = noses((room(100) + noise).astype(np.uint8), estimator)
    assert (seen, estimator.reads) == ([[100]] * 20, 0)


def test_a_head_that_changes_is_read_in_that_frame():
    estimator, reads = RedFigure(), []
    follower = BodyFollower(estimator)
    for frame in range(8):
        follower.step(room(100, face=1 + (frame >= 5)), 40.0 * frame)
        reads.append(estimator.reads)
    assert reads == [0] * 5 + [1] * 3


@pytest.mark.parametrize("entry", [1, 11, 39])
def test_a_newcomer_is_followed_back_to_the_frame_of_their_entry(entry):
    seen = noses([room(100 if n >= entry else None) for n in range(50)], RedFigure())
    assert list(map(len, seen)) == [0] * entry + [1] * (50 - entry)


def test_someone_who_was_overlooked_and_keeps_still_is_found_later():
    seen = noses([room(100 if n else None) for n in range(260)], RedFigure(overlooks=1))
    assert len(seen[-1]) == 1


def test_nobody_is_lost_while_their_pixels_stay_the_same():
    estimator = RedFigure()
    estimator.follow = lambda picture, body: None
    assert noses([room(100)] * 40, estimator) == [[100]] * 40


@pytest.mark.parametrize(
    ("score", "width", "is_part"), [(0.6, 12, True), (0.9, 12, False), (0.6, 30, False)]
)
def test_a_small_doubtful_head_on_someones_foot_is_no_second_person(score, width, is_part):
    person = body_at(100)
    foot = Body(standing(*person.keypoints[-1, :2], yaw=0, width=width), score, person.region)
    assert is_among(foot, [person]) == is_part


def test_a_doubtful_head_on_someones_body_is_no_second_person():
    person = body_at(100)
    keypoints = person.keypoints.copy()
    keypoints[:5, 0] -= 30
    assert is_among(Body(keypoints, 0.6, person.region), [person])
    assert not is_among(Body(body_at(160).keypoints, 0.6, person.region), [person])


def test_a_change_of_light_starts_no_search():
    estimator = RedFigure()
    noses([room(light=30 * (n % 50 > 25)) for n in range(260)], estimator)
    assert estimator.tiles == len(BodySearch(Shot(room(), 0)).tiles)


def test_a_picture_may_change_its_size_and_a_person_may_leave_it():
    pictures = [room(400 + 2 * n)[:, :420] for n in range(20)] + [room(100)] * 3
    assert noses(pictures, RedFigure())[-3:] == [[100]] * 3


def test_an_eye_shift_is_measured_in_its_frame_though_the_body_rests(shared):
    picture = next(read_frames(shared / "room-videos" / "two-heads.gif")).picture
    follower = BodyFollower(PoseNetwork())

    def right_one(picture, time_ms):
        return max(follower.step(picture, time_ms), key=lambda person: person.body.head.x)

    first, shifted = right_one(picture, 0), picture.copy()
    for eye in first.face.eyes:
        x, y, reach = round(eye.x), round(eye.y), round(eye.side / 5)
        iris = np.s_[y - reach : y + reach, x - reach : x + reach]
        shifted[iris] = np.roll(picture, 1, axis=1)[iris]
    assert right_one(picture, 40).face is first.face
    later = right_one(shifted, 80)
    assert later.body is first.body
    assert later.face.measures[2] - first.face.measures[2] > 3


def test_the_head_network_finds_the_head_and_mirrors_and_turns_with_the_picture():
    picture = next(read_frames(SAMPLES / "infant.mp4")).picture
    (person,) = BodyFollower(PoseNetwork()).step(picture[::2, ::2], 0)
    head = Square(2 * person.body.head.x, 2 * person.body.head.y, 2 * person.body.head.side)
    (plain,) = read_heads(picture, [head])
    (mirror,) = read_heads(picture[:, ::-1], [replace(head, x=picture.shape[1] - head.x)])
    lying = Square(len(picture) - head.y, head.x, head.side, np.pi / 2)
    (turned,) = read_heads(np.ascontiguousarray(np.rot90(picture, -1)), [lying])
    assert plain.direction[2] < -0.8
    np.testing.assert_allclose(mirror.direction * [-1, 1, 1], plain.direction, atol=0.02)
    np.testing.assert_allclose(turned.direction[[1, 0, 2]] * [1, -1, 1], plain.direction, atol=0.02)
    (settled,) = settle_on_heads(picture, [replace(head, x=head.x + 0.4 * head.side)], 2)
    assert abs(settled.place.x - head.x) < 0.15 * head.side


class Crowd:
    def __init__(self, count):
        self.count, self.signature = count, {"models": {}}

    def find(self, picture, tiles, known):
        return [body_at(-100.0 * n) for n in range(self.count)]


@pytest.mark.parametrize("stills", [False, True])
def test_a_crowd_past_the_limit_is_refused(tmp_path, stills):
    photo, chunk = tmp_path / "stadium.png", tmp_path / "chunk.npz"
    cv2.imwrite(str(photo), room())

    def fill(count):
        observer = BodyObserver(stills, Crowd(count))
        Assignment(photo, photo.stat().st_size, observer, observer.signature).fill(
            Chunk(), chunk, 1
        )

    with pytest.raises(InputError, match=r"stadium\.png: .* more than 100 people\. Crop"):
        fill(MOST_PEOPLE + 1)
    assert not chunk.exists()
    fill(MOST_PEOPLE)
    with np.load(chunk) as stored:
        assert len(stored["candidates.frame"]) == MOST_PEOPLE


def test_a_lone_photo_on_two_cores_gives_the_numbers_of_one(tmp_path):
    picture = next(read_frames(SAMPLES / "infant.mp4")).picture[::2, ::2, ::-1]
    cv2.imwrite(str(tmp_path / "a.png"), picture)
    stored = []
    for workers in (1, 2):
        assert not code_room(tmp_path / "a.png", tmp_path / str(workers), workers=workers).failures
        with np.load(next(tmp_path.glob(f"{workers}/a.observations/*.npz"))) as chunk:
            stored.append([chunk[f"candidates.{name}"].tobytes() for name in ("keypoints", "face")])
    assert stored[0] == stored[1]

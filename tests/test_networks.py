"""Networks that are rebuilt for speed give the numbers of the plain ones."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.signal import correlate

from lookwise.demo import SAMPLES
from lookwise.media.frames import read_frames
from lookwise.vision.bodies.following import BodyFollower
from lookwise.vision.bodies.pose import PoseNetwork
from lookwise.vision.convolutions import Convolutions
from lookwise.vision.crops import Square
from lookwise.vision.networks import Network, load_network, published

PICTURE = next(read_frames(SAMPLES / "infant.mp4")).picture


def test_the_mesh_gives_googles_numbers_beside_its_inner_layers():
    crop = Square(320, 240, 300).cut(PICTURE, 192)
    *ours, early, late = load_network("face_landmark")(crop)
    for one, other in zip(ours, Network(published("face_landmark"))(crop), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)
    assert (len(early), len(late)) == (24, 12)


def test_the_quantised_pose_network_puts_the_head_where_googles_does():
    (person,) = BodyFollower(PoseNetwork()).step(PICTURE, 0)
    crop = person.body.region.cut(PICTURE, 256)
    ours, theirs = (
        network(crop)[0].reshape(-1, 5)[:9, :2]
        for network in (
            load_network("pose_landmark_full"),
            Network(published("pose_landmark_full")),
        )
    )
    assert 0 < np.abs(ours - theirs).mean() < 1


def test_the_quantised_detector_is_as_sure_as_googles():
    crop = Square.around(PICTURE).cut(PICTURE, 224)
    ours, theirs = (
        network(crop, low=-1)[1]
        for network in (load_network("pose_detection"), Network(published("pose_detection")))
    )
    hits = theirs > 0
    assert hits.any()
    assert 0 < np.abs(ours - theirs)[hits].mean() < 0.3


def test_convolutions_are_scipys_in_any_thread():
    random = np.random.default_rng(0)
    crops, filters, bias = (
        random.normal(size=shape).astype(np.float32) for shape in ((4, 6, 10, 3), (4, 4, 3, 5), 5)
    )
    padded = np.pad(crops, [(0, 0), (1, 1), (1, 1), (0, 0)])
    sums = [correlate(padded, filters[None, ..., channel], "valid") for channel in range(5)]
    expected = np.maximum(np.concatenate(sums, axis=-1)[:, ::2, ::2] + bias, 0).reshape(4, -1)
    layers = Convolutions((2, 6, 10, 3), [(5, 4, 2)], [(filters.reshape(-1, 5), bias)])
    with ThreadPoolExecutor(4) as threads:
        for rows in threads.map(layers, [crops] * 50):
            np.testing.assert_allclose(rows, expected, atol=1e-4)

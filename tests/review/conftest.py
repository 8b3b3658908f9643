import shutil

import numpy as np
import pytest
import videos

from lookwise.demo import SAMPLES
from lookwise.review.server import start_review
from lookwise.room.run import code_room
from lookwise.screen.run import code_screen


@pytest.fixture(scope="session")
def coded_infant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("infant")
    code_screen(SAMPLES / "infant.mp4", folder)
    return folder


@pytest.fixture
def results(coded_infant, tmp_path):
    """A result folder of the test's own, with the rendered infant: 240 frames at 30 a second."""
    return shutil.copytree(coded_infant, tmp_path / "results")


@pytest.fixture(scope="session")
def coded_twins(tmp_path_factory):
    lab = tmp_path_factory.mktemp("twins")
    (lab / "ann").mkdir()
    faces = [one.picture[::2, 160:480:2] for one in videos.read_frames(SAMPLES / "infant.mp4")][:12]
    for clip in range(2):
        videos.write(lab / f"ann/{clip}.mp4", [np.hstack([a, a[:, ::-1]]) for a in faces[clip:]])
    code_screen(lab / "ann", lab / "out", visits=True, workers=1)
    return lab


@pytest.fixture
def twins(coded_twins, tmp_path):
    """The results of one visit, whose clips `0` and `1` each show two children."""
    return shutil.copytree(coded_twins, tmp_path / "lab") / "out"


@pytest.fixture
def room(tmp_path):
    code_room(SAMPLES / "room.json", tmp_path / "rooms", fps=10)
    return tmp_path / "rooms"


@pytest.fixture
def serve():
    servers = []

    def start(folder, **options):
        servers.append(start_review(folder, **options))
        return servers[-1]

    yield start
    assert [error for server in servers for error in server.stop()] == []

import shutil

import pytest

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

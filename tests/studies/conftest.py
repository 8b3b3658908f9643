import json
import shutil
from pathlib import Path

import pytest
from reviewing import Coder

from lookwise.demo import SAMPLES
from lookwise.lookit.run import code_lookit
from lookwise.review.server import start_review
from lookwise.review.worker import Updater


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    """No worker updates the tables, as if `review` had been killed after each edit."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Updater, "ask", lambda *_: None)


@pytest.fixture
def coder():
    """Open a result in `review`."""
    servers = []

    def open_result(folder, name):
        servers.append(start_review(folder))
        return Coder(servers[-1], name)

    yield open_result
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def coded_study(tmp_path_factory):
    """Two responses of the sample study: a mirrored one, and a short one from jsPsych."""
    lab = tmp_path_factory.mktemp("lab")
    download = shutil.copytree(SAMPLES / "lookit/download", lab / "download")
    entries = json.loads((download / "responses.json").read_bytes())
    (download / "responses.json").write_text(json.dumps(entries[1:3]))
    assert not code_lookit(download, lab / "study").failures
    return lab


@pytest.fixture
def study(coded_study):
    shutil.copytree(coded_study, ".", dirs_exist_ok=True)
    return Path("study")

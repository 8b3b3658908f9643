from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from lookwise.cli import app

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data that lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data, which is not part of the project")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run `lookwise` with the given arguments, and give the exit code and the output."""
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)

"""Running the real command in a process of its own, where faults can be dealt to it."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from faulty import FAULTS, VIDEOS

import lookwise
from lookwise.demo import SAMPLES


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Three videos, and their results from a run that nothing disturbed."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "videos").mkdir()
    for name in VIDEOS:
        shutil.copy(SAMPLES / "infant.mp4", folder / "videos" / f"{name}.mp4")
    assert not lookwise.code_screen(folder / "videos", folder / "clean").failures
    return folder


@pytest.fixture
def start(tmp_path):
    """Start a module in `tmp_path`. `fault` is a call into `faulty`, made in each process."""
    started = []

    def start(*words, fault="", module="lookwise"):
        site = tmp_path / f"site-{len(started)}"
        site.mkdir()
        (site / "sitecustomize.py").write_text(f"from faulty import *\n{fault}\n")
        paths = os.pathsep.join(map(str, (site, Path(FAULTS).parent, SAMPLES.parents[1])))
        started.append(
            subprocess.Popen(
                [sys.executable, "-m", module, *map(str, words)],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": paths},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            family = (
                []
                if process.returncode is not None
                else psutil.Process(process.pid).children(recursive=True)
            )
            process.kill()
            for child in family:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        process.wait()
        process.stdout.close()

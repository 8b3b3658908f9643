import shutil
from pathlib import Path

import pandas as pd
import pytest
import videos

import lookwise
from lookwise.codes.looks import looks_from_frames
from lookwise.media.frames import read_frames
from lookwise.screen.run import code_screen

SAMPLE = Path(lookwise.__file__).with_name("samples") / "infant.mp4"
STEP = 4


@pytest.fixture(scope="session")
def truth():
    return pd.read_csv(SAMPLE.with_suffix(".truth.csv"))[::STEP].reset_index(drop=True)


@pytest.fixture(scope="session")
def lab(tmp_path_factory, truth):
    """Three takes of the sample with their codes, its mirror image, and their results."""
    folder = tmp_path_factory.mktemp("lab")
    for part in ("videos", "codes", "mirror"):
        (folder / part).mkdir()
    pictures = [frame.picture for frame in read_frames(SAMPLE)][::STEP]
    looks = looks_from_frames(truth["time_ms"].to_numpy(float), truth["look"], source="human")
    takes = {"videos/a": pictures, "mirror/a": [picture[:, ::-1] for picture in pictures]}
    for name, take in takes.items():
        options = {"crf": "17", "preset": "ultrafast"}
        videos.write(folder / f"{name}.mp4", take, truth["time_ms"], options=options)
    code_screen(folder / "videos", folder / "results", workers=1)
    for name in "abc":
        looks.to_csv(folder / "codes" / f"{name}.looks.csv", index=False)
    for name in "bc":
        shutil.copy(folder / "videos/a.mp4", folder / f"videos/{name}.mp4")
        shutil.copytree(folder / "results/a.observations", folder / f"results/{name}.observations")
    return folder


@pytest.fixture
def results(lab, tmp_path):
    """A folder that already holds the lab's observations."""
    return shutil.copytree(lab / "results", tmp_path / "results")

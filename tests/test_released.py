"""What the first release stored still opens. `released/` is its output, for a rendered infant."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from reviewing import Coder, frames_of, human_looks

import lookwise

EDITED = dict.fromkeys(range(2, 5), "away")


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    folder = Path(__file__).with_name("released")
    monkeypatch.chdir(shutil.copytree(folder, tmp_path, dirs_exist_ok=True))


def test_its_screen_result_is_measured_reported_and_reviewed_further():
    results = Path("results")
    before = frames_of(results)
    assert lookwise.measure(results).trials["away_ms"].item() >= 600
    assert "infant" in lookwise.write_report(results).read_text(encoding="utf-8")
    with lookwise.start_review(results) as server:
        Coder(server).code("missing", 30, 32)
    assert human_looks(results) == EDITED | {30: "missing", 31: "missing"}
    assert frames_of(results)["gaze_yaw_deg"].equals(before["gaze_yaw_deg"])


def test_a_rerun_keeps_its_human_work():
    assert not lookwise.code_screen("infant.mp4", "results").failures
    assert human_looks(Path("results")) == EDITED


def test_its_room_result_is_updated_to_the_same_gaze():
    before = pd.read_csv("rooms/infant.gaze.csv")
    assert len(before)
    lookwise.update_room("rooms/infant.run.json")
    pd.testing.assert_frame_equal(pd.read_csv("rooms/infant.gaze.csv"), before, atol=1e-3)

"""Regions, names, targets and labels of a room."""

import json

import pandas as pd
import pytest
from reviewing import Coder

from lookwise.analysis.folders import apply_human_work
from lookwise.review.worker import Updater
from lookwise.training.room.labels import read_labels


@pytest.fixture
def coder(serve, room, monkeypatch):
    monkeypatch.setattr(Updater, "ask", lambda *_: None)
    return Coder(serve(room), "room")


def gaze_of(room):
    assert apply_human_work(room) == []
    return pd.read_csv(room / "room.gaze.csv", dtype={"person": str, "target": str})


def heads(room, frame=0):
    gaze = gaze_of(room).query(f"frame == {frame}")
    return [{"frame": frame, "x": x, "y": y} for x, y in gaze[["head_x", "head_y"]].to_numpy()]


def test_edits_leave_a_person_s_own_lines_alone_and_can_be_undone(coder, room):
    one, two, *_ = heads(room)
    people = set(gaze_of(room)["person"])
    (room / "room.human").mkdir()
    (room / "room.human/names.csv").write_text(
        f"Name;time_ms;x;y;note\nAda;0;{one['x']};{one['y']};mine\n"
    )
    coder.edit("name", "room-edit", who=two, name="=Bo")
    coder.edit("target", "room-edit", who=one, first=10, stop=20, target=two)
    gaze = gaze_of(room)
    assert set(gaze["person"]) == people - {"1", "2"} | {"Ada", "'=Bo"}
    corrected = gaze[gaze["source"] == "human"][["frame", "person", "target"]]
    assert corrected.to_numpy().tolist() == [[frame, "Ada", "'=Bo"] for frame in range(10, 20)]
    assert "=Bo" in coder.codes()["people"]
    assert coder.post("room-edit", kind="name", who=two, name="hands").status_code == 400
    for _ in range(2):
        coder.edit("undo", "room-edit")
    gaze = gaze_of(room)
    assert (set(gaze["person"]), set(gaze["source"])) == (people - {"1"} | {"Ada"}, {"model"})
    assert (room / "room.human/names.csv").read_text().endswith(";mine\n")


def test_a_removed_region_comes_back_with_undo(coder, room):
    square = [[0, 0], [50, 0], [50, 50], [0, 50]]
    drawn = coder.edit("region", "room-edit", name="Ada", use="seat", points=square)["regions"]
    assert drawn == [{"name": "Ada", "points": square, "use": "seat", "place": 0}]
    assert coder.post("room-edit", kind="erase", place=0, name="other").status_code == 400
    assert coder.edit("erase", "room-edit", place=0, name="Ada")["regions"] == []
    assert coder.edit("undo", "room-edit")["regions"] == drawn
    assert apply_human_work(room) == []
    (shape,) = json.loads((room / "room.regions-in-use.json").read_bytes())["shapes"]
    assert (shape["label"], shape["points"]) == ("seat:Ada", square)
    assert [path.name for path in (room / "room.human").iterdir()] == ["edits.jsonl"]


def test_clicks_become_labels_that_training_reads(coder, room):
    for person, head in enumerate([*heads(room, 7)[:2], heads(room, 8)[0]], start=1):
        point = [head["x"] + 100, head["y"] - 10 * person]
        coder.edit("label", "room-edit", who=head, person=str(person), point=point)
    coder.edit("undo", "room-edit")
    labels = read_labels(room / "room-labels.jsonl")
    assert labels.truth.round().tolist() == [[100, -10], [100, -20]]
    assert (labels.trainable.all(), labels.source) == (True, "mmpose")

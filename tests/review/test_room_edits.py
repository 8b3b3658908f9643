"""Regions, names, targets and labels of a room."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest
from reviewing import Coder

from lookwise.analysis.folders import apply_human_work
from lookwise.demo import SAMPLES
from lookwise.review.blind import blind_agreement
from lookwise.review.worker import Updater
from lookwise.room.run import code_room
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
    assert drawn == [{"name": "Ada", "points": square, "use": "seat", "place": 0, "corrections": 0}]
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


SQUARE = [[0, 0], [50, 0], [50, 50], [0, 50]]


def edit(coder, kind, **fields):
    return coder.edit(kind, "room-edit", **fields)


def refusal(coder, kind, **fields):
    response = coder.post("room-edit", kind=kind, **fields)
    assert response.is_client_error
    return response.json()["detail"]


def head_of(room, person, frame):
    (row,) = gaze_of(room).query("person == @person and frame == @frame").itertuples()
    return {"frame": frame, "x": row.head_x, "y": row.head_y}


def frames_by_person(room):
    return gaze_of(room).groupby("person")["frame"].agg(list).to_dict()


def test_people_are_renamed_split_merged_ignored_and_restored_as_wholes(coder, room):
    before = frames_by_person(room)
    edit(coder, "rename", who=head_of(room, "1", 0), name="Adda")
    edit(coder, "name", who=head_of(room, "Adda", 50), name="Ada")
    assert frames_by_person(room)["Ada"] == before["1"]
    for kind in ("name", "rename"):
        assert "two people" in refusal(coder, kind, who=head_of(room, "2", 0), name="ada")
    edit(coder, "split", who=head_of(room, "Ada", 60))
    assert frames_by_person(room)["4"] == [frame for frame in before["1"] if frame >= 60]
    later = head_of(room, "4", 70)
    assert "use Merge" in refusal(coder, "rename", who=later, name="Ada")
    edit(coder, "merge", who=later, into=head_of(room, "Ada", 3))
    edit(coder, "rename", who=later, name="Eve")
    assert frames_by_person(room)["Eve"] == before["1"]
    (ignored,) = edit(coder, "ignore", who=later)["ignored"]
    assert set(frames_by_person(room)) == {"2", "3"}
    coder.query["coder"] = "someone else"
    edit(coder, "remove", of=ignored["id"])
    assert frames_by_person(room) == {"Eve": before.pop("1"), **before}


def test_a_region_takes_its_corrections_along_and_never_a_person_s_name(coder, room):
    code_room(SAMPLES / "room.json", room, regions=SAMPLES / "room.regions.json")
    regions = coder.get("state").json()["regions"]
    (tv,) = [{"place": r["place"], "name": r["name"]} for r in regions if r["name"] == "television"]
    who = head_of(room, "Ada", 0)
    assert "A person is called" in refusal(coder, "region", name="ada", use="target", points=SQUARE)
    assert "A region is called" in refusal(coder, "rename", who=who, name="Window")
    edit(coder, "target", who=who, first=0, stop=9, target="television")
    edit(coder, "region", name="telly", use="target", points=SQUARE, replaces=tv)
    edit(coder, "confirm", who=who, looks=[{"first": 5, "stop": 12, "target": "none"}])
    human = gaze_of(room).query("source == 'human'")
    assert list(human["target"]) == ["telly"] * 9 + ["none"] * 3
    shapes = json.loads((room / "room.regions-in-use.json").read_bytes())["shapes"]
    assert (len(shapes), shapes[tv["place"]]["points"]) == (len(regions), SQUARE)
    assert "Corrected looks" in refusal(coder, "erase", **tv | {"name": "telly"})
    edit(coder, "erase", **tv | {"name": "telly"}, with_corrections=True)
    assert "telly" not in set(gaze_of(room)["target"])
    assert "The target “television” at 0:00.0 was not applied" in coder.codes()["warnings"][-1]


def test_a_head_has_one_label_in_a_frame_which_names_who_it_now_is(coder, room):
    def labels():
        lines = (room / "room-labels.jsonl").read_text().splitlines()
        return [(label["person"], label["target"]) for label in map(json.loads, lines)]

    one, two, *_ = heads(room, 7)
    for point in ([5, 5], [9, 9]):
        state = edit(coder, "label", who=one, person="1", point=point)
    assert "outside" in refusal(coder, "label", who=one, person="1", point=[-4, 9])
    assert labels() == [("room: 1", [9, 9])]
    edit(coder, "rename", who=one, name="Ada")
    gaze_of(room)
    edit(coder, "label", who=two, person="2", point=[7, 7])
    assert labels() == [("Ada", [9, 9]), ("room: 2", [7, 7])]
    edit(coder, "remove", of=state["labels"][0][3])
    assert labels() == [("room: 2", [7, 7])]


def test_keypoints_are_shown_as_skeletons_with_none_cut_off(coder):
    picture = cv2.imdecode(np.frombuffer(coder.get("frame", frame=30).content, np.uint8), 0)
    drawn = picture > 120
    assert drawn.sum() > 1000 and not (drawn[-5:].any() or drawn[:, -5:].any())


def test_a_room_is_coded_blind_against_its_frozen_targets(coder, room):
    coder.post("blind", coders=["AB"], share=1).raise_for_status()
    assert np.isnan(coder.codes()["target"]).all()
    gaze, coder.query["blind"] = gaze_of(room), True
    trial = coder.get("state").json()["blind"][0]
    own = gaze[gaze["person"] == trial["scene"]["person"]].set_index("frame")["target"]
    target = own[own.isin(trial["scene"]["targets"])].mode()[0]
    coder.code(target, trial["first"], trial["stop"])
    coder.edit("finish", sample=trial["id"])
    (score,) = blind_agreement(room)
    share = (own.reindex(range(trial["first"], trial["stop"])) == target).mean()
    assert score.agreement.figures["agreement"] == pytest.approx(share, abs=0.06)

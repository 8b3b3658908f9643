"""Starting, stopping and repeating a run, as `lookwise app` does."""

import json
import shlex
import time

import cv2
import numpy as np
import pytest
from reviewing import Coder

import lookwise
from lookwise.demo import SAMPLES
from lookwise.review import running
from lookwise.review.steps import Step


def ended(page):
    while (run := page.get("run").json())["state"] in ("running", "stopping"):
        time.sleep(0.05)
    return run


def test_the_commands_that_are_shown_repeat_the_run_whatever_the_names(tmp_path, cli):
    (source := tmp_path / "Ann's $(rooms); & co").mkdir()
    (source / "ward.json").write_bytes((SAMPLES / "room.json").read_bytes())
    (source / "broken.json").write_text(json.dumps([1]))
    out = tmp_path / "-o results"
    with lookwise.start_app() as server:
        page = Coder(server)
        page.post("run", kind="room", source=str(source), out=str(out), fps=10).raise_for_status()
        run = ended(page)
    assert (run["state"], [text.split(":")[0] for text in run["failures"]]) == (
        "done",
        ["broken.json"],
    )
    first = out.rename(tmp_path / "first")
    for step in run["steps"]:
        cli(*shlex.split(step["command"])[1:])
    assert (out / "ward.looks.csv").read_bytes() == (first / "ward.looks.csv").read_bytes()


def test_every_answer_reaches_the_run_and_a_blind_coder_gets_only_the_crop(twins, cli):
    answers = {"layout": "three", "camera": "top", "participant": "child", "mirrored": True}
    answers |= {"face": [80, 130], "crop": [0, 0, 160, 240], "visits": True}
    out = twins.with_name("app")
    with lookwise.start_app() as server:
        page = Coder(server, "0")
        page.post("run", kind="screen", source=str(twins.with_name("ann")), out=str(out), **answers)
        run = ended(page)
        assert (run["state"], run["failures"]) == ("done", [])
        page.post("open", path=str(out))
        assert page.codes()["targets"] == ["left", "center", "right", "away", "missing"]
        whole, cropped = (
            cv2.imdecode(np.frombuffer(page.get("frame", frame=3, blind=b).content, np.uint8), 0)
            for b in (False, True)
        )
    assert (whole[:, 170:].any(), cropped[:, 170:].any(), cropped[:, :150].any()) == (1, 0, 1)
    settings = (out / "0.settings.json").read_bytes()
    assert cli(*shlex.split(run["steps"][0]["command"])[1:], "--forget", "all").exit_code == 0
    assert (out / "0.settings.json").read_bytes() == settings


def test_a_run_is_stopped_and_then_goes_on(tmp_path, monkeypatch):
    def endless(progress):
        while True:
            progress("a", 0.5)
            time.sleep(0.01)

    monkeypatch.setattr(running, "steps_of", lambda _: [Step("", [], endless)])
    plan = {"kind": "room", "source": str(SAMPLES / "room.json"), "out": str(tmp_path), "fps": 10}
    with lookwise.start_app() as server:
        (page := Coder(server)).post("run", **plan)
        assert "Another run" in page.post("run", **plan).text
        page.post("stop")
        assert ended(page)["state"] == "stopped"
        monkeypatch.undo()
        page.post("run", **plan)
        assert ended(page)["state"] == "done"
        key = page.post("open", path=str(tmp_path)).json()
        assert page.get("recordings", folder=key).json()["visits"][0]["clips"] == ["room"]


@pytest.mark.parametrize("route", ["folder", "survey", "preview", "run"])
def test_review_shows_no_folder_and_starts_no_run(serve, results, route):
    assert Coder(serve(results)).get(route, path=str(results), video=0, ms=0).status_code == 404

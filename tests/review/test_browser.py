"""The page, in Chromium."""

import json
import re
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
import videos
from playwright.sync_api import expect, sync_playwright
from reviewing import frames_of, human_looks, run_of

from lookwise.screen.run import code_screen

CHROMIUM = shutil.which("chromium")
MARKUP = "<img src=x onerror=alert(1)>"
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    context, faults = browser.new_context(viewport={"width": 1366, "height": 700}), []
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield context.new_page()
    context.close()
    assert faults == []


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def open_first(page, url):
    page.goto(url)
    page.locator("a.row").first.click()
    page.wait_for_selector("canvas[data-frame]")


def to_start(page):
    """Leave the doubtful stretch, and click the start of the timeline."""
    press(page, "Escape")
    page.locator(".timeline").click(position={"x": 20, "y": 10})
    expect(page.locator("#position")).to_contain_text("frame 0")


def test_corrections_outlast_undo_a_second_tab_and_a_killed_server(page, results, serve):
    command = ["-c", "from lookwise.cli import app; app()", "review", results, "--no-browser"]
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[1]
            page.goto(url)
            page.fill("input[name=coder]", "AB")
            press(page, "Enter")
            page.locator("a.row").click()
            page.wait_for_selector("canvas[data-frame]")
            to_start(page)
            expect(page.locator("#left-edge")).to_contain_text("participant'sright")
            press(page, "i Shift+ArrowRight a")
            expect(page.locator("#look")).to_have_text("participant's rightcorrected")
            press(page, "Shift+ArrowRight s")
            expect(page.locator("#look")).to_have_text("awaycorrected")
            press(page, "z")
            expect(page.locator("#look")).to_contain_text("participant's leftmachine")
            press(page, "ArrowUp .")  # the boundary after the corrected look
            expect(page.locator("#position")).to_contain_text("frame 12")
        finally:
            server.kill()
    press(page, "s")
    expect(page.locator("#toast")).to_contain_text("Not saved")
    expect(page.locator("#look")).to_contain_text("machine")

    again, tab = serve(results, coder="CD"), page.context.new_page()
    open_first(tab, again.url)
    open_first(page, again.url)
    expect(page.locator("#checked")).to_contain_text("5% checked")
    expect(page.locator("#status")).to_have_text("Saved")
    page.reload()
    page.wait_for_selector("canvas[data-frame]")
    before, doubt = frames_of(results), pd.read_csv(results / "infant.doubts.csv").iloc[0]
    accepted = before[before["time_ms"].between(doubt["onset_ms"], doubt["offset_ms"], "left")]
    expected = accepted["look"].to_dict() | dict.fromkeys(range(12), "right")
    press(page, "Enter")
    for each in (page, tab):
        expect(each.locator("#checked")).to_contain_text(f"{len(expected) * 100 // 240}% checked")
    assert again.stop() == []
    assert human_looks(results) == expected
    assert run_of(results)["human"]["coders"] == ["AB", "CD"]


def test_the_frame_on_screen_is_the_frame_that_is_coded(page, serve, tmp_path):
    times_ms = np.cumsum(np.random.default_rng(0).choice([20, 33, 140], 90))
    video = videos.write(
        tmp_path / "v.webm", videos.numbered(90), times_ms, codec="libvpx", options={"g": "12"}
    )
    code_screen(video, tmp_path / "out")
    server = serve(tmp_path / "out", coder="AB")
    open_first(page, server.url)
    to_start(page)
    coded = []
    for keys in ("ArrowRight " * 3, "Shift+ArrowRight " * 4, "ArrowLeft " * 9, "Space"):
        press(page, keys)
        if keys == "Space":
            expect(page.locator("#position")).not_to_contain_text("frame 34")
            press(page, "Space")
        press(page, "i s")
        expect(page.locator("#checked")).to_contain_text(f"{len(coded) + 1}% checked")
        shot = cv2.imdecode(np.frombuffer(page.locator(".picture").screenshot(), np.uint8), 1)
        middle = shot[len(shot) // 2 :][:4, : shot.shape[1] // 10 * 10]
        coded.append(videos.number_of(middle))
    assert server.stop() == []
    assert (coded[:3], coded[3] > 34) == ([3, 43, 34], True)
    assert human_looks(tmp_path / "out", "v") == dict.fromkeys(coded, "away")


def test_marking_mirrored_swaps_the_labels_of_the_edges(page, results, serve):
    open_first(page, serve(results, coder="AB").url)
    to_start(page)
    press(page, "d m")
    expect(page.locator("dialog")).to_contain_text("their left and right swap too")
    press(page, "Enter")
    expect(page.locator("#left-edge")).to_contain_text("participant'sleft")
    expect(page.locator("#look")).to_have_text("participant's rightcorrected")
    press(page, "x")
    page.fill("input[name=reason]", MARKUP)
    press(page, "Enter")
    expect(page.locator(".badge.excluded")).to_be_visible()
    expect(page.locator("#status")).to_have_text("Saved")
    page.click("a.back")
    expect(page.locator("a.row")).to_contain_text(MARKUP)
    assert (run_of(results)["sides"]["mirrored"], human_looks(results)[0]) == ("yes", "right")


def test_blind_coding_ends_in_an_agreement_figure(page, results, serve):
    before = frames_of(results)
    page.goto(serve(results, coder="AB").url)
    page.get_by_text("Draw a sample").click()
    press(page, "Enter")
    page.get_by_text("Code blind").click()
    expect(page.locator("#look")).to_have_text("not coded yet")
    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("Frame 0 has no code yet")
    press(page, "d " + "Shift+ArrowRight " * 5 + "a Enter")
    share = (before["look"] == ["left"] * 50 + ["right"] * 190).mean()
    figure = re.search(r"([\d.]+)% of the time", page.inner_text("#agreement blockquote"))[1]
    assert float(figure) == pytest.approx(100 * share, abs=0.1)
    lines = (results / "infant.human/blind.jsonl").read_text().splitlines()
    assert [json.loads(line)["kind"] for line in lines] == ["sample", "code", "code", "finish"]
    code_screen(run_of(results)["input"]["path"], results)
    pd.testing.assert_frame_equal(frames_of(results), before)


def test_a_drawn_region_becomes_a_target_and_names_stay_text(page, room, serve):
    server = serve(room, coder=MARKUP)
    open_first(page, server.url)
    press(page, "r")
    expect(page.locator("#hint")).to_contain_text("Drag a rectangle")
    page.mouse.move(400, 100)
    page.mouse.down()
    page.mouse.move(600, 200, steps=3)
    page.mouse.up()
    page.fill("input[name=name]", MARKUP)
    press(page, "Enter")
    expect(page.locator("#regions")).to_contain_text(MARKUP)
    press(page, "n")
    page.fill("input[name=name]", "<b>Ada</b>")
    press(page, "Enter")
    expect(page.locator("#people .primary")).to_have_text("<b>Ada</b>")
    press(page, "i Shift+ArrowRight t")
    page.select_option("select", label=MARKUP)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("The target")
    press(page, "l")
    page.mouse.click(500, 150)
    expect(page.locator("#labels")).to_have_text("gaze labels: 1")
    assert page.locator("img, #people b").count() == 0
    assert server.stop() == []

    (shape,) = json.loads((room / "room.human/regions.json").read_bytes())["shapes"]
    (label,) = map(json.loads, (room / "room-labels.jsonl").read_bytes().splitlines())
    assert (shape["label"], shape["coder"]) == (MARKUP, MARKUP)
    assert label["target"] == pytest.approx(np.mean(shape["points"], axis=0), abs=0.2)
    looks = pd.read_csv(room / "room.looks.csv").query("source == 'human'")
    assert looks[["person", "target", "offset_ms"]].to_numpy().tolist() == [
        ["<b>Ada</b>", MARKUP, 1100]
    ]

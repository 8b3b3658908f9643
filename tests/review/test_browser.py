"""The page, in Chromium."""

import json
import os
import re
import signal
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
import sounds
import videos
from playwright.sync_api import expect, sync_playwright
from review import browsing
from reviewing import Coder, frames_of, human_looks, run_of

import lookwise
from lookwise.review.worker import Updater

MARKUP = "<img src=x onerror=alert(1)>"
pytestmark = pytest.mark.skipif(browsing.CHROMIUM is None, reason="needs chromium on the PATH")
expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browsing.CHROMIUM)


@pytest.fixture
def page(browser, monkeypatch):
    """The tables are made at once, to spare each test the start of a worker."""
    monkeypatch.setattr(Updater, "ask", lambda self, _: lookwise.apply_human_work(self._folder))
    context, faults = browser.new_context(viewport=browsing.SMALL_LAPTOP), []
    context.set_default_timeout(40_000)
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield context.new_page()
    context.close()
    assert faults == []


class Mouse:
    def __init__(self, page):
        self.page = page

    def click(self, text):
        self.page.locator(f"xpath={browsing.with_text(text)}").first.click()

    def wait(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def drag(self, start, end, y):
        box = self.page.locator(".timeline").bounding_box()
        start, end = (box["x"] + x(box["width"]) for x in (start, end))
        drag(self.page, (start + 2, box["y"] + y), (end, box["y"] + y))


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def answer(page, text):
    page.locator("dialog input").first.fill(text)
    press(page, "Enter")


def confirm(page):
    page.locator("dialog .primary").click()
    expect(page.locator("dialog")).to_have_count(0)


def open_first(page, url):
    """Open the first recording, leave its doubtful stretch, and go to its start."""
    page.goto(url)
    page.locator("a.row").first.click()
    page.wait_for_selector("canvas[data-frame]")
    press(page, "Escape")
    page.locator(".timeline").click(position={"x": 20, "y": 6})
    expect(page.locator("#position")).to_contain_text("frame 0")
    return page


def test_a_study_goes_from_videos_to_corrected_trials_with_the_mouse(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with lookwise.start_app() as server:
        page.goto(server.url)
        browsing.from_videos_to_corrected_trials(Mouse(page), tmp_path)
        with page.expect_download() as saved:
            page.get_by_label("Save trials.csv").click()
        assert list(pd.read_csv(saved.value.path())["away_ms"]) == [400]
        with page.expect_popup() as report:
            Mouse(page).click("Open the report")
        expect(report.value.locator("#methods")).to_contain_text("100.0%")


def test_two_tabs_undo_nothing_unseen(page, results, serve):
    server = serve(results, coder="AB")
    tabs = page, tab = [open_first(one, server.url) for one in (page, page.context.new_page())]
    for one in tabs:
        press(one, "m")
        expect(one.locator("dialog")).to_contain_text("Mark as mirrored?")
    for one in tabs:
        confirm(one)
        expect(one.locator("#left-edge")).to_contain_text("participant’sleft")
    assert run_of(results)["sides"]["mirrored"] == "yes"

    expect(tab.locator(".veil")).to_be_empty()
    press(tab, "i Shift+ArrowRight o")
    expect(tab.locator("#position")).to_contain_text("frame 10")
    expect(tab.locator("#accept")).to_contain_text("Watch this stretch")
    press(tab, "Enter")
    expect(tab.locator("#accept")).to_contain_text("Accept and go on")
    seen = Coder(server).get("state").text
    tab.route("**/api/state*", lambda route: route.fulfill(body=seen), times=999)
    Coder(server, coder="CD").code("away", 0, 5, mirrored=True)
    press(tab, "Enter")
    expect(tab.locator("#toast")).to_contain_text("CD just saved the code “away”")
    expect(tab.locator("#status")).to_have_text("Last edit not saved")
    assert human_looks(results) == dict.fromkeys(range(5), "away")


def test_nothing_out_of_sight_is_coded_or_accepted(page, results, serve):
    open_first(page, serve(results, coder="AB").url)
    cut_off = """[...document.querySelectorAll("button")].filter((one) => {
      const { x, y, width, height } = one.getBoundingClientRect();
      return width && !one.contains(document.elementFromPoint(x + width - 6, y + height - 3));
    }).map((one) => one.textContent)"""
    assert page.evaluate(cut_off) == []
    press(page, "i ArrowRight o Shift+ArrowRight Shift+ArrowRight")
    page.evaluate("dispatchEvent(new KeyboardEvent('keydown', {key: 'ы', code: 'KeyS'}))")
    expect(page.locator("#look")).to_have_text("awaycorrected")
    assert min(human_looks(results)) == 21, "the selection ended as the playhead left it"
    german = "{key: '[', code: 'Digit8', ctrlKey: true, altKey: true}"
    page.evaluate(f"dispatchEvent(new KeyboardEvent('keydown', {german}))")
    expect(page.get_by_label("Speed")).to_have_value("0.5")
    press(page, "e ArrowUp z")
    expect(page.locator("#toast")).to_have_text("Undone: the code “away” at 0:00.7.")
    expect(page.locator("#position")).to_contain_text("frame 21")
    press(page, "Shift+Z Shift+Z z n Enter Enter")
    expect(page.locator("#toast")).to_contain_text("Watch it to its end")
    expect(page.locator("#status")).to_have_text("Saved")
    expect(page.locator("#accept")).to_contain_text("Accept and go on")
    page.locator("a.back").press("Enter")
    expect(page.locator("a.row")).to_be_visible()
    assert human_looks(results) == {}


@pytest.mark.skipif(sys.platform == "win32", reason="pauses a process")
def test_codes_wait_for_a_paused_server_and_a_lost_one_is_told(page, results):
    command = [sys.executable, "-m", "lookwise", "review", results, "--coder=AB", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            open_first(page, server.stdout.readline().split()[1])
            os.kill(server.pid, signal.SIGSTOP)
            press(page, "i s ArrowRight i w")
            page.click("a.back")
            expect(page.locator("#offline")).to_contain_text("does not answer")
            expect(page.locator("#status")).to_have_text("Not saved yet")
            os.kill(server.pid, signal.SIGCONT)
            expect(page.locator("a.row")).to_be_visible()
        finally:
            server.kill()
    expect(page.locator("#offline")).to_contain_text("no longer running")
    assert lookwise.apply_human_work(results) == []
    assert human_looks(results) == {0: "away", 1: "missing"}


def test_the_frame_on_screen_is_the_frame_that_is_coded(page, serve, tmp_path):
    times_ms = np.cumsum(np.random.default_rng(0).choice([20, 33, 140], 90))
    video = videos.write(
        tmp_path / "v.webm", videos.numbered(90), times_ms, codec="libvpx", options={"g": "12"}
    )
    lookwise.code_screen(video, tmp_path / "out", workers=1)
    open_first(page, serve(tmp_path / "out", coder="AB").url)
    coded = []
    for keys in ("ArrowRight " * 3, "Shift+ArrowRight " * 4, "ArrowLeft " * 9, "Space"):
        press(page, keys)
        if keys == "Space":
            expect(page.locator("#position")).not_to_contain_text("frame 34")
            press(page, "Space")
        press(page, "i s")
        expect(page.locator("#checked")).to_contain_text(f"{len(coded) + 1}% checked")
        shot = cv2.imdecode(np.frombuffer(page.locator(".picture").screenshot(), np.uint8), 1)
        margin = max(round((shot.shape[1] - len(shot) * 80 / 48) / 2), 0)
        middle = shot[len(shot) // 2 :][:4, margin : shot.shape[1] - margin]
        coded.append(videos.number_of(middle[:, : middle.shape[1] // 10 * 10]))
    assert (coded[:3], coded[3] > 34) == ([3, 43, 34], True)
    assert human_looks(tmp_path / "out", "v") == dict.fromkeys(coded, "away")
    press(page, "i " + "Shift+ArrowLeft " * 3 + "s")
    expect(page.locator("#checked")).not_to_contain_text(re.compile(r"^4%"))
    page.click("a.back")
    expect(page.locator(".summary")).to_contain_text("0 of 1 done")  # since it is `poor`


def test_sound_starts_at_the_frame_and_is_off_for_blind_coders(page, serve, tmp_path):
    video = sounds.write(tmp_path / "v.mp4", sounds.beep_at(1500), video_at_ms=0)
    lookwise.code_screen(video, tmp_path / "out", workers=1)
    page.add_init_script("""
      Object.defineProperty(BaseAudioContext.prototype, "currentTime", { value: 0 });
      AudioBufferSourceNode.prototype.stop = () => {};
      AudioBufferSourceNode.prototype.start = function (when, offset) {
        const beep = this.buffer.getChannelData(0).findIndex((one) => one > 0.2);
        window.untilBeep = beep / this.buffer.sampleRate - offset;
      };""")
    open_first(page, (server := serve(tmp_path / "out", coder="AB")).url)
    expect(page.locator(".icon.sound")).to_be_visible()
    press(page, "ArrowRight " * 5 + "Space")  # to 1 s
    expect(page.locator("#position")).to_contain_text("frame 14")
    assert page.evaluate("untilBeep") == pytest.approx(0.5, abs=0.005)
    Coder(server).post("blind", coders=["AB"], share=1)
    page.goto(f"{server.url}#name=v&blind")
    expect(page.locator(".blind .tool:enabled .silent")).to_be_visible()


def test_another_face_and_an_exclusion_are_for_the_visit(page, serve, twins):
    out = twins
    Coder(server := serve(out, coder="AB"), "1").code("left", 0, 2, kind="accept")
    was_right = frames_of(out, "0")["face_x"].median() > 160
    press(open_first(page, server.url), "f")
    expect(page.locator("#hint")).to_contain_text("Click the participant’s face")
    box = page.locator(".picture").bounding_box()
    x = box["width"] / 2 + box["height"] / 3 * (-1 if was_right else 1)
    page.locator(".picture").click(position={"x": x, "y": box["height"] * 0.6})
    expect(page.locator("dialog")).to_contain_text("set aside")
    confirm(page)
    press(page, "Shift+N")
    expect(page.locator("h1")).to_have_text("1")
    press(page, "x")
    answer(page, MARKUP)
    expect(page.locator(".badge.excluded")).to_be_visible()
    page.click("a.back")
    expect(page.locator("a.row")).to_contain_text(MARKUP)
    for name in "01":
        assert (frames_of(out, name)["face_x"].median() > 160) != was_right
        assert (human_looks(out, name), run_of(out, name)["human"]["excluded"]) == ({}, MARKUP)


def test_blind_coding_keeps_later_codes_and_ends_in_an_agreement_figure(page, results, serve):
    before, mouse = frames_of(results), Mouse(page)
    page.goto(serve(results, coder="AB").url)
    for text in ("Draw a sample…", "Draw", "Code blind"):
        mouse.click(text)
    expect(page.locator("#look")).to_have_text("not coded yet")
    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("no code yet")
    ten = "Shift+ArrowRight "
    press(page, f"d {ten * 6} a {ten * 4} s ArrowLeft ArrowUp Shift+ArrowLeft a")
    expect(page.locator("#hint")).to_contain_text("0:01.67 to 0:03.33")
    page.reload()
    expect(page.locator("#position")).to_contain_text("frame 50")
    press(page, "Enter")
    expect(page.locator("dialog")).to_contain_text("You have not watched all")
    press(page, "Enter")  # a second Enter cancels
    expect(page.locator("dialog")).to_have_count(0)
    for text in ("Hand this trial in…", "Hand in"):
        mouse.click(text)
    share = (before["look"] == ["left"] * 50 + ["right"] * 50 + ["away"] * 140).mean()
    figure = re.search(r"([\d.]+)% of the time", page.inner_text("#agreement blockquote"))[1]
    assert float(figure) == pytest.approx(100 * share, abs=0.1)
    pd.testing.assert_frame_equal(frames_of(results), before)


def test_a_room_is_drawn_on_named_and_labelled_and_names_stay_text(page, room, serve):
    mouse = Mouse(open_first(page, serve(room, coder="<i>AB").url))
    press(page, "n")
    answer(page, "<b>Ada</b>")
    mouse.wait("<b>Ada</b> looks at")
    for text in ("Regions", "Draw a region"):
        mouse.click(text)
    drag(page, (330, 80), (430, 140))
    answer(page, "<b>ada</b>")
    expect(page.locator("dialog")).to_contain_text("A person is called")
    answer(page, MARKUP)
    expect(page.locator("#regions")).to_contain_text(MARKUP)
    drag(page, (380, 110), (400, 120))
    expect(page.get_by_label("Undo")).to_have_attribute("title", re.compile("changing the region"))
    press(page, "i Shift+ArrowRight")
    for text in ("Check", MARKUP, "Labels"):
        mouse.click(text)
    for x, button in ((300, "left"), (400, "left"), (350, "right"), (5, "left")):
        page.mouse.click(x, 120, button=button)
    expect(page.locator("#toast")).to_contain_text("outside the picture")
    assert page.locator("img, aside b").count() == 0

    (shape,) = json.loads((room / "room.regions-in-use.json").read_bytes())["shapes"]
    (label,) = map(json.loads, (room / "room-labels.jsonl").read_bytes().splitlines())
    assert label["target"] == pytest.approx(np.mean(shape["points"], axis=0), abs=0.3)
    looks = pd.read_csv(room / "room.looks.csv").query("source == 'human'")
    assert looks[["person", "target", "offset_ms"]].to_numpy().tolist() == [
        ["<b>Ada</b>", MARKUP, 1100]
    ]

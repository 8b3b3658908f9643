"""The main way through the page, in Debian's Firefox."""

import socket

import pytest
from review.browsing import FIREFOX, SMALL_LAPTOP, from_videos_to_corrected_trials, with_text

import lookwise

driver = pytest.importorskip("marionette_driver")
# Marionette's profile turns updates and telemetry off. Whatever is left finds no network.
OFFLINE = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}


class Mouse:
    def __init__(self, firefox):
        self.firefox = firefox
        passing = (driver.errors.NoSuchElementException, driver.errors.StaleElementException)
        self.until = driver.Wait(
            firefox, timeout=90, interval=0.3, ignored_exceptions=passing
        ).until

    def click(self, text):
        self.until(lambda page: page.find_element("xpath", with_text(text)).click() or True)

    def wait(self, text):
        self.until(lambda page: text in page.execute_script("return document.body.innerText"))

    def drag(self, start, end, y):
        box = self.firefox.find_element("css selector", ".timeline").rect
        start, end = (round(box["x"] + x(box["width"])) for x in (start, end))
        mouse, y = self.firefox.actions.sequence("pointer", "mouse"), round(box["y"] + y)
        mouse.pointer_move(start + 2, y).pointer_down().pointer_move(end, y).pointer_up().perform()


@pytest.mark.skipif(FIREFOX is None, reason="needs firefox-esr on the PATH")
def test_a_study_goes_from_videos_to_corrected_trials_in_firefox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    firefox = driver.marionette.Marionette(
        bin=FIREFOX, port=port, headless=True, prefs=OFFLINE, gecko_log="log"
    )
    try:
        firefox.start_session()
        firefox.set_window_rect(width=SMALL_LAPTOP["width"], height=SMALL_LAPTOP["height"] + 120)
        with lookwise.start_app() as server:
            firefox.navigate(server.url)
            from_videos_to_corrected_trials(Mouse(firefox), tmp_path)
    finally:
        firefox.quit(in_app=False)
        firefox.cleanup()

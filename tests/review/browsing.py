"""The page in a browser, and the way through it that a newcomer takes with the mouse alone."""

import shutil

import pandas as pd
import pytest
import videos
from reviewing import human_looks

from lookwise.demo import SAMPLES

CHROMIUM, FIREFOX = shutil.which("chromium"), shutil.which("firefox-esr")
SMALL_LAPTOP = {"width": 1093, "height": 490}
"""What a browser leaves of 1366 × 768 at 125%."""
TRIALS_ROW, LOOKS_ROW = 40, 64
"""In pixels from the timeline's top."""


def along(share):
    """Give the x of a share of the time that the timeline shows."""
    return lambda width: 76 + share * (width - 88)


def from_videos_to_corrected_trials(mouse, folder):
    """`mouse` has `click(text)`, `wait(text)` and `drag(from_x, to_x, y)` on the timeline."""
    (folder / "videos").mkdir()
    pictures = [frame.picture for frame in videos.read_frames(SAMPLES / "infant.mp4")][:40]
    videos.write(folder / "videos/child.mp4", pictures, options={"preset": "ultrafast"})
    for text in ("Code new videos", "videos"):
        mouse.click(text)
    mouse.wait("child.mp4")
    for text in ("Use this folder", "Start coding", "Check the results", "Start", "Start checking"):
        mouse.click(text)
    mouse.wait("Watch this stretch")
    mouse.drag(along(10 / 40), along(20 / 40), LOOKS_ROW)
    mouse.wait("Selected: 0:00.40 to 0:00.80")
    mouse.click("Away")
    mouse.wait("25% checked")
    for text in ("Watch this stretch", "Accept and go on"):
        mouse.click(text)
    mouse.wait("100% checked")
    mouse.drag(along(5 / 40), along(30 / 40), TRIALS_ROW)
    mouse.wait("Rename…")
    for text in ("Recordings", "Tables and report"):
        mouse.click(text)
    mouse.wait("one row for each trial")
    out = folder / "videos-results"
    (trial,) = pd.read_csv(out / "measures/trials.csv").to_dict("records")
    times = [trial[name] for name in ("onset_ms", "offset_ms", "away_ms", "left_ms")]
    assert times == pytest.approx([200, 1200, 400, 600])
    assert len(human_looks(out, "child")) == 40


def with_text(text):
    """Give the XPath of a button or link that has this label."""
    return f'(//button | //a)[.//text()[normalize-space() = "{text}"]]'

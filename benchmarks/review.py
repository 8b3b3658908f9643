"""How quickly the review page answers, with an hour-long recording among 1,000.

    python -m benchmarks.review FOLDER

The inputs are the rendered sample, repeated, and are kept in FOLDER for the next run. Times are
taken inside Chromium, from the key or click to the drawn picture or the saved edit.
"""

import argparse
import json
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.speed_inputs import repeated
from lookwise.demo import SAMPLES
from lookwise.results.files import sha256_of, write_json
from lookwise.results.recordings import Recording
from lookwise.results.records import Source
from lookwise.results.result import HUMAN
from lookwise.review.server import start_review
from lookwise.screen.options import ScreenOptions
from lookwise.screen.run import code_screen
from lookwise.screen.tables import Watched, write_visit
from lookwise.vision.observations import read_observations

SAMPLE, SAMPLE_MS, REPEATS, RECORDINGS = SAMPLES / "infant.mp4", 8000, 450, 1000

# Each resolves once the page has changed, and the browser is about to paint that change.
UNTIL = """window.until = async (holds) => {
  while (!holds()) await new Promise((resolve) => {
    const watcher = new MutationObserver(() => (watcher.disconnect(), resolve()));
    watcher.observe(document, {subtree: true, childList: true, attributes: true});
  });
  await new Promise(requestAnimationFrame);
  return performance.now();
};
window.listed = until(() => document.querySelector("a.row"));"""
OPEN = """async () => {
  const start = performance.now();
  location.hash = "name=hour";
  return await until(() => document.querySelector("#checked")
    && document.querySelector(".face").getContext("2d").getImageData(99, 49, 1, 1).data[3]) - start;
}"""
PRESS = """async (key) => {
  const frame = () => document.querySelector(".picture").dataset.frame;
  const [before, start] = [frame(), performance.now()];
  const saved = () => document.querySelector("#look").textContent.endsWith("corrected");
  dispatchEvent(new KeyboardEvent("keydown", {key}));
  return await until(key === "s" ? saved : () => frame() !== before) - start;
}"""


def build(folder: Path) -> None:
    out, video = folder / "results", folder / "hour.mp4"
    short = code_screen(SAMPLE, out).results[0].recording
    for number in range(RECORDINGS - 2):
        for ending in ("run.json", "settings.json", "frames.csv", "looks.csv", "doubts.csv"):
            shutil.copy(short.file(ending), out / f"child{number:03}.{ending}")
    repeated(SAMPLE, video, REPEATS * SAMPLE_MS / 1000)
    hour, seen = Recording(video, "hour", out), read_observations(short.result.observations)
    store, files = hour.result.observations, [f"{turn}.npz" for turn in range(REPEATS)]
    store.mkdir(exist_ok=True)
    arrays: dict[str, Any] = {f"candidates.{name}": a[:] for name, a in seen.candidates.items()}
    arrays |= {f"frames.{name}": values for name, values in seen.frames.items()}
    for turn, name in enumerate(files):
        container_ms = seen.frames["container_ms"] + turn * SAMPLE_MS
        np.savez(store / name, **arrays | {"frames.container_ms": container_ms})
    index = json.loads((short.result.observations / "index.json").read_bytes())
    index["input"] = {"bytes": video.stat().st_size, "sha256": sha256_of(video)}
    write_json(index | {"files": files, "frames": index["frames"] * REPEATS}, store / "index.json")
    seen = read_observations(store)
    settings = hour.settings("screen", Source(**seen.identity), ScreenOptions())
    write_visit([Watched(hour, seen, settings)])


def presses(page: Page, key: str, count: int, pause_ms: int) -> list[float]:
    times = []
    for _ in range(count):
        times.append(page.evaluate(PRESS, key))
        page.wait_for_timeout(pause_ms)
    return times


def measure(page: Page, url: str) -> dict[str, list[float]]:
    page.add_init_script(UNTIL)
    page.goto(url)
    times = {"list of 1,000": [page.evaluate("listed")], "open the hour": [page.evaluate(OPEN)]}
    page.keyboard.press("Escape")
    page.locator(".timeline").click(position={"x": 1000, "y": 6})
    page.wait_for_timeout(1000)
    # As a held key repeats, and far enough to pass a key frame.
    times["step forward"] = presses(page, "ArrowRight", 260, 30)
    times["step back"] = presses(page, "ArrowLeft", 520, 30)
    times["edit"], times["next doubt"] = [], []
    for _ in range(30):
        times["next doubt"] += presses(page, "n", 1, 0)
        page.keyboard.press("ArrowRight")
        page.wait_for_timeout(1000)
        times["edit"] += presses(page, "s", 1, 100)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (folder / "results" / "hour.run.json").is_file():
        build(folder)
    shutil.rmtree(folder / "results" / f"hour.{HUMAN}", ignore_errors=True)
    with (
        start_review(folder / "results", coder="timing") as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        times = measure(browser.new_page(viewport={"width": 1366, "height": 700}), server.url)
        print(f"Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores. Times in ms.")
    print(f"{'':16}{'median':>8}{'95%':>8}{'worst':>8}")
    for name, values in times.items():
        print(f"{name:16}" + "".join(f"{ms:8.0f}" for ms in np.percentile(values, [50, 95, 100])))


if __name__ == "__main__":
    main()

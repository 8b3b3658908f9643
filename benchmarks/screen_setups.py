"""`screen` in other setups than a laptop's: calls, wide sides, areas, and cameras elsewhere.

python -m benchmarks.screen_setups SHARED_FOLDER WORK_FOLDER [calls] [eyes] [dots] [cameras]
"""

import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.screen_real import Bench, Figures
from benchmarks.screen_real_inputs import FPS, held, write_video
from benchmarks.screen_rendered import beside_truth
from lookwise.screen.areas import Area
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.targets import Target
from lookwise.screen.visit import Clip, code_visit

_HELD = 6
COLUMNS = tuple(Area(str(n), n / 4, 0, 1 / 4, 1) for n in range(4))
QUADRANTS = tuple(Area(str(n), n % 2 / 2, n // 2 / 2, 1 / 2, 1 / 2) for n in range(4))
# How far the screen is moved, in half sizes, from under the camera.
_SHIFTS = {"left": (-1.08, 1.1), "right": (1.08, 1.1), "bottom": (0, 2.2), "between": (0, 1.05)}
_RENDERED, _SECONDS, _WIDE_DEG = 8, 20, 28


def looks_of(clip: Clip, **settings: object) -> np.ndarray:
    return code_visit([clip], ScreenSettings(**settings))[0].frames["look"].to_numpy()


def calls(bench: Bench) -> Figures:
    folder = bench.data.parent / "cases/files/zoom"
    truth = pd.read_csv(folder / "truth.csv")["look"]
    for name in ("small-tile", "close-experimenter"):
        (clip,) = bench.observe(folder / f"{name}.mp4", stills=False)
        yield f"{name}: agreement", (looks_of(clip) == truth).mean()


def eyes(bench: Bench) -> Figures:
    """Each person's photos at some angles, in turn. Positive angles are their left."""
    labels = pd.read_csv(bench.data / "eye-photos/labels.csv")
    for angle, layout in ((25, "sides"), (30, "sides"), (15, "three")):
        angles = [angle, -angle] * 2 if layout == "sides" else [0, angle, 0, -angle]
        for person, own in labels.set_index("gaze_yaw_deg").groupby("person"):
            photos = [bench.data / "eye-photos/images" / name for name in own["image"][angles]]
            write_video(bench.work / f"eyes{angle}/{person}.mp4", held(photos, 2 * _HELD))
        truth = np.array(["center", "left", "right"])[np.sign(angles)].repeat(2 * _HELD)
        clips = bench.observe(bench.work / f"eyes{angle}", stills=False)
        right = [(looks_of(clip, layout=layout) == truth).mean() for clip in clips]
        yield f"eye-photos at ±{angle}°, {layout}", np.mean(right)


def dots(bench: Bench) -> Figures:
    """Each session is coded with the calibration of each other session of that person."""
    labels = pd.read_csv(bench.data / "webcam-dots/labels.csv")
    sessions = {f"{who}{n}": own for (who, n), own in labels.groupby(["person", "session"])}
    for name, own in sessions.items():
        photos = [bench.data / "webcam-dots/images" / image for image in own["image"]]
        write_video(bench.work / f"dots/{name}.mp4", held(photos, _HELD))
    clips = {clip.recording.name: clip for clip in bench.observe(bench.work / "dots", False)}
    length_ms, rows = 1000 * _HELD / FPS, []
    for known, other in permutations(sessions, 2):
        if known[0] != other[0] or (int(other[1:]) - int(known[1:])) % 8 not in (1, 4):
            continue
        points = (sessions[known][["column", "row"]].to_numpy() + 0.5) / 4
        targets = [Target(n * length_ms, (n + 1) * length_ms, *xy) for n, xy in enumerate(points)]
        column, row = sessions[other][["column", "row"]].to_numpy().repeat(_HELD, axis=0).T
        for kind, areas, truth in (
            ("column", COLUMNS, column),
            ("quadrant", QUADRANTS, row // 2 * 2 + column // 2),
        ):
            visit = [replace(clips[known], targets=targets), clips[other]]
            frames = code_visit(visit, ScreenSettings(areas=areas))[1].frames
            rows.append((kind, known[0], (frames["look"] == truth.astype(str)).mean()))
    for kind, own in pd.DataFrame(rows, columns=["kind", "person", "right"]).groupby("kind"):
        yield f"webcam-dots, calibrated on another session: {kind}", own["right"].mean()
        yield "… of each person", own.groupby("person")["right"].mean().round(3).tolist()


def cameras(bench: Bench) -> Figures:
    """The first of the rendered test recordings, with the screen moved."""
    from recipes.render.recording import render_recording
    from recipes.render.studies import plan_recording

    for number in range(_RENDERED):
        camera = list(_SHIFTS)[number % len(_SHIFTS)]
        video = bench.work / f"cameras/{camera}-{number}.mp4"
        if not video.with_suffix(".truth.csv").exists():
            identity, schedule, setup = plan_recording("test", number, _SECONDS)
            side_deg = _WIDE_DEG if camera == "between" else setup.side_deg
            setup = replace(setup, fps=15, screen_shift=_SHIFTS[camera], side_deg=side_deg)
            render_recording(video, identity, schedule, setup)
    for clip in bench.observe(bench.work / "cameras", stills=False):
        results = []
        for camera in (clip.recording.name.split("-")[0], None):
            (coded,) = code_visit([clip], ScreenSettings(camera=camera))
            table = beside_truth(clip, coded.frames).query("true_look != 'missing'")
            results.append(f"{table['hit'].mean():.3f} {coded.quality.verdict:5}")
        yield f"{clip.recording.name}: with --camera, and without", "  ".join(results)


def main() -> None:
    bench = Bench(Path(sys.argv[1]) / "data", Path(sys.argv[2]))
    for measure in (calls, eyes, dots, cameras):
        if measure.__name__ in sys.argv[3:] or len(sys.argv) == 3:
            for name, value in measure(bench):
                print(f"{name:62}{round(value, 3) if isinstance(value, float) else value}")


if __name__ == "__main__":
    main()

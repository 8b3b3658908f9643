"""Time `lookwise screen` beside MediaPipe's face-mesh loop, each from start to finish.

python -m benchmarks.screen_speed WORK_FOLDER [VIDEO...]

With no video it renders two minutes at 640 × 480, which needs the `render` extra.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from lookwise.media.index import index_video

_PEER = "mediapipe==0.10.21"
_REPEATS = 3


def peer_python(folder: Path) -> Path:
    """Give the Python of the peer's own environment, which is made on first use."""
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", _PEER], check=True)
    return python


def rendered_video(path: Path) -> Path:
    if not path.exists():
        from dataclasses import replace

        from recipes.render.recording import render_recording
        from recipes.render.studies import plan_recording

        identity, schedule, setup = plan_recording("train", 2, seconds=120)
        render_recording(path, identity, schedule, replace(setup, fps=30, adult=False))
    return path


def seconds_of(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("videos", type=Path, nargs="*")
    arguments = parser.parse_args()
    peer = (
        peer_python(arguments.work / "peer"),
        Path(__file__).with_name("mediapipe_face_loop.py"),
    )
    lookwise = shutil.which("lookwise", path=Path(sys.executable).parent) or "lookwise"
    for video in arguments.videos or [rendered_video(arguments.work / "long.mp4")]:
        ours, theirs = [], []
        for _ in range(_REPEATS):
            with tempfile.TemporaryDirectory() as out:
                ours.append(seconds_of(lookwise, "screen", video, "-o", out))
            theirs.append(seconds_of(*peer, video))
        frames = index_video(video).frames
        print(
            f"{video.name}, {frames} frames, best of {_REPEATS}: "
            f"lookwise {frames / min(ours):.0f} fps, MediaPipe {frames / min(theirs):.0f} fps, "
            f"ratio {min(theirs) / min(ours):.2f}"
        )


if __name__ == "__main__":
    main()

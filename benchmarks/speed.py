"""Time lookwise beside its peers, each from start to finish, and print the table of ratios.

python -m benchmarks.speed DATA_FOLDER WORK_FOLDER

The first run renders the videos (the `render` extra), and installs each peer in an environment of
its own. iCatcher+ also needs `ffprobe`.
"""

import os
import platform
import shutil
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed_inputs import CLIP_FRAMES, clips_of, opening_of, photo_of, rendered
from lookwise.media.index import index_video

PEERS = Path(__file__).with_name("peers")
ROUNDS = 3
CLIPS = 200
_ICATCHER_FRAMES = 45

Timer = Callable[[], float]


def peer_python(work: Path, package: str, version: str) -> Path:
    folder = work / package
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    output_of(python, "-m", "pip", "install", f"{package}=={version}")
    return python


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def seconds_of(*command: str | Path) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def medians(*timers: Timer) -> list[float]:
    """Time each in turn, so that a slow spell of the machine falls on all alike."""
    rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def rates(job: str, ours: float, peer: str, theirs: float, target: float | None) -> list[str]:
    aim = "" if target is None else f"{target:g}{'' if ours / theirs >= target else ', missed'}"
    shown = f"{theirs:.1f}" if theirs < 10 else f"{theirs:.0f}"
    return [job, f"{ours:.0f} fps", f"{peer}: {shown} fps", f"**{ours / theirs:.3g}**", aim]


def rows(data: Path, work: Path) -> Iterator[list[str]]:
    webcam = rendered(work / "webcam.mp4", 27, (640, 480), 180)
    lookit = rendered(work / "lookit.webm", 25, (1280, 720), 120)
    pair = rendered(work / "pair.mp4", 29, (640, 480), 180, fps=15, adult=True)
    clips, photo = clips_of(webcam, work / "clips", CLIPS), photo_of(webcam, work / "photo.jpg")
    mediapipe = peer_python(work, "mediapipe", "0.10.21"), PEERS / "mediapipe_loop.py"
    icatcher = peer_python(work, "icatcher", "0.2.3"), PEERS / "icatcher_random.py"
    lookwise = sys.executable, "-m", "lookwise"

    def afresh(*command: str | Path) -> Timer:
        def timer() -> float:
            shutil.rmtree(work / "results", ignore_errors=True)
            return seconds_of(*command)

        return timer

    def ours(command: str, source: Path) -> Timer:
        return afresh(*lookwise, command, source, "-o", work / "results")

    def beside(job: str, video: Path, target: float | None) -> tuple[list[str], float]:
        command, kind = ("room", "pose") if "room" in job else ("screen", "face")
        timers = ours(command, video), lambda: seconds_of(*mediapipe, kind, video)
        own, theirs = (index_video(video).frames / seconds for seconds in medians(*timers))
        return rates(job, own, f"MediaPipe {kind}", theirs, target), own

    row, long_fps = beside("`screen`, 640 × 480 H.264, 3 minutes (rendered)", webcam, 2)
    yield row
    yield beside("`screen`, 1280 × 720 VP9, 2 minutes (rendered)", lookit, 1.75)[0]
    yield beside("`screen`, 640 × 480, child and parent at 15 fps (rendered)", pair, None)[0]
    opening = opening_of(webcam, work / "opening.mp4", _ICATCHER_FRAMES)
    theirs = _ICATCHER_FRAMES / float(output_of(*icatcher, opening).split()[-1])
    yield rates("`screen`, 640 × 480", long_fps, "iCatcher+, random weights", theirs, None)
    clips_fps = CLIPS * CLIP_FRAMES / ours("screen", clips)()
    yield rates(f"`screen`, {CLIPS} clips of 10 s", clips_fps, "its own long video", long_fps, 0.8)
    rooms = data / "room-videos"
    yield beside("`room`, `one-by-one.mp4` (real)", rooms / "one-by-one.mp4", 2)[0]
    yield beside("`room`, all four in `classroom.gif` (real)", rooms / "classroom.gif", 1)[0]
    call = f"import lookwise; lookwise.code_screen({str(webcam)!r}, {str(work / 'results')!r})"
    (seconds,) = medians(afresh(sys.executable, "-c", call))
    python_fps = index_video(webcam).frames / seconds
    yield rates("`code_screen` in Python, 640 × 480", python_fps, "the command", long_fps, None)
    waits = {
        "`--help`": (afresh(*lookwise, "--help"), 0.3),
        "`screen`, a photo": (ours("screen", photo), 1.5),
        "`room`, a photo": (ours("room", photo), 1.5),
    }
    for job, (timer, most) in waits.items():
        (seconds,) = medians(timer)
        yield [job, f"{seconds:.2f} s", "", "", f"{most} s{'' if seconds <= most else ', missed'}"]


def main() -> None:
    data, work = map(Path, sys.argv[1:])
    work.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| job | lookwise | beside | ratio | target |\n|---|---|---|---|---|")
    for row in rows(data, work):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

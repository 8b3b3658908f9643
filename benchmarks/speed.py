"""Time lookwise beside its peers, each from start to finish, and print the table of ratios.

python -m benchmarks.speed DATA_FOLDER WORK_FOLDER [--all]

The first run renders the videos (the `render` extra), and installs each peer in an environment of
its own. `--all` adds Python and iCatcher+, which needs `ffprobe`.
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
from itertools import chain
from pathlib import Path

from benchmarks.room_real import EMPTY
from benchmarks.speed_inputs import (
    call_with,
    four_at_once,
    opening_of,
    photo_of,
    rendered,
)
from lookwise.media.frames import read_frames
from lookwise.media.index import index_video

PEERS = Path(__file__).with_name("peers")
LOOKWISE = sys.executable, "-m", "lookwise"
ROUNDS = 3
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


class Bench:
    """The inputs and peers in a work folder, and ways to time them."""

    def __init__(self, work: Path) -> None:
        self.work, self.results = work, work / "results"
        self.webcam = rendered(work / "webcam.mp4", 31, (640, 480), 180)
        self.mediapipe = peer_python(work, "mediapipe", "0.10.21"), PEERS / "mediapipe_loop.py"

    def afresh(self, *command: str | Path) -> Timer:
        def timer() -> float:
            shutil.rmtree(self.results, ignore_errors=True)
            return seconds_of(*command)

        return timer

    def ours(self, *words: str | Path) -> Timer:
        return self.afresh(*LOOKWISE, *words, "-o", self.results)

    def loop(self, kind: str, video: Path) -> tuple[str, Timer]:
        return f"MediaPipe {kind}", lambda: seconds_of(*self.mediapipe, kind, video)


def beside(
    job: str, video: Path, ours: Timer, peer: tuple[str, Timer], target: float | None
) -> list[str]:
    own, theirs = (index_video(video).frames / seconds for seconds in medians(ours, peer[1]))
    return rates(job, own, peer[0], theirs, target)


def main_rows(data: Path, bench: Bench) -> Iterator[list[str]]:
    work, webcam, ours = bench.work, bench.webcam, bench.ours
    pair = rendered(work / "pair.mp4", 33, (640, 480), 180, fps=15, adult=True)
    call = call_with(webcam, work / "call.mp4", 180)
    one = data / "room-videos/one-by-one.mp4"
    visits = (
        frame
        for number, frame in enumerate(read_frames(one))
        if not any(first <= number <= last for first, last in EMPTY)
    )
    walking = four_at_once(visits, work / "walking.mp4", (640, 360), 10, 110)
    at_home = chain.from_iterable(map(read_frames, sorted(data.glob("home-videos/videos/*"))))
    falling = four_at_once(at_home, work / "falling.mp4", (480, 360), 15, 60)
    decoding = "decoding alone", lambda: seconds_of(sys.executable, PEERS / "decoding.py", call)
    plain = "the same without", ours("screen", webcam)
    for job, video, peer, target in (
        ("`screen`, 640 × 480 at 30 fps (rendered)", webcam, bench.loop("face", webcam), 3),
        ("`screen`, with a parent, at 15 fps (rendered)", pair, bench.loop("face", pair), 2),
        ("`screen`, a 1080p call, the child in a tile (rendered)", call, decoding, 0.5),
        ("`room`, one person (real)", one, bench.loop("pose", one), 3),
        ("`room`, four who come, stand and go (real)", walking, bench.loop("pose", walking), 2),
        ("`room`, four who fall, with cuts (real)", falling, bench.loop("pose", falling), 2),
    ):
        yield beside(job, video, ours(job.split("`")[1], video), peer, target)
    yield beside("`screen --overlay`", webcam, ours("screen", webcam, "--overlay"), plain, 0.5)


def further_rows(bench: Bench) -> Iterator[list[str]]:
    work, webcam = bench.work, bench.webcam
    command = bench.ours("screen", webcam)
    call = f"import lookwise; lookwise.code_screen({str(webcam)!r}, {str(bench.results)!r})"
    in_python = bench.afresh(sys.executable, "-c", call)
    yield beside("`code_screen` in Python", webcam, in_python, ("the command", command), None)
    long_fps = index_video(webcam).frames / command()
    icatcher = peer_python(work, "icatcher", "0.2.3"), PEERS / "icatcher_random.py"
    opening = opening_of(webcam, work / "opening.mp4", _ICATCHER_FRAMES)
    theirs = _ICATCHER_FRAMES / float(output_of(*icatcher, opening).split()[-1])
    yield rates("`screen`, 640 × 480", long_fps, "iCatcher+, random weights", theirs, None)


def waits(bench: Bench) -> Iterator[list[str]]:
    photo = photo_of(bench.webcam, bench.work / "photo.jpg")
    for job, timer in (
        ("`--help`", bench.afresh(*LOOKWISE, "--help")),
        ("`screen`, a photo", bench.ours("screen", photo)),
        ("`room`, a photo", bench.ours("room", photo)),
    ):
        yield [job, f"{medians(timer)[0]:.2f} s", "", "", ""]


def main() -> None:
    data, work = map(Path, sys.argv[1:3])
    work.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| job | lookwise | beside | ratio | target |\n|---|---|---|---|---|")
    bench = Bench(work)
    further = further_rows(bench) if "--all" in sys.argv else ()
    for row in chain(main_rows(data, bench), waits(bench), further):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

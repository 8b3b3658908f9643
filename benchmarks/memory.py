"""The peak memory of each process of `screen` and `room`, on one minute and on many.

python -m benchmarks.memory screen|room VIDEO MINUTES WORK_FOLDER

The video, an H.264 file, is repeated to those lengths. So this says nothing of speed.
"""

import shutil
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.speed_inputs import repeated


def peaks_mb(*words: str | Path) -> tuple[float, float]:
    """Give the largest resident size of any worker, and that of the command itself."""
    command = psutil.Popen([sys.executable, "-m", "lookwise", *words], stdout=sys.stderr)
    peaks: dict[int, float] = defaultdict(float)
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for process in (command, *command.children()):
                peaks[process.pid] = max(peaks[process.pid], process.memory_info().rss / 2**20)
        time.sleep(0.05)
    if command.returncode:
        sys.exit(command.returncode)
    own = peaks.pop(command.pid)
    return max(peaks.values()), own


def main() -> None:
    command, video, longest, work = (
        sys.argv[1],
        Path(sys.argv[2]),
        int(sys.argv[3]),
        Path(sys.argv[4]),
    )
    work.mkdir(parents=True, exist_ok=True)
    print("| command | minutes | a worker, MB | the command, MB |\n|---|---|---|---|")
    for minutes in (1, longest):
        shutil.rmtree(work / "results", ignore_errors=True)
        long = repeated(video, work / "repeated.mp4", 60 * minutes)
        worker, own = peaks_mb(command, long, "-o", work / "results")
        print(f"| `{command}` | {minutes} | {worker:.0f} | {own:.0f} |", flush=True)


if __name__ == "__main__":
    main()

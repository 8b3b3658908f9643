"""Time `lookwise room` on eight hours of three people's keypoints at 25 fps. Needs Linux.

    python -m benchmarks.room_hours SCRATCH [mmpose|openpose]

Three simulated minutes are repeated. SCRATCH needs 2 GB, or 5 GB for OpenPose's 720,000 files.
"""

import json
import os
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Floats
from recipes.room.files import frames_of, instances, write_keypoints, write_regions
from recipes.room.simulate import simulate

FRAMES = 8 * 3600 * 25
_COCO_18 = [0, 5, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3]


def as_openpose(people: Floats) -> str:
    points = people[:, _COCO_18].astype(float)
    points[:, 1] = people[:, 5:7].mean(axis=1) * people[:, 5:7, 2:].all(axis=1)
    return json.dumps(
        {"people": [{"pose_keypoints_2d": p.ravel().round(2).tolist()} for p in points]}
    )


def timed(*words: str | Path) -> None:
    child = subprocess.Popen([Path(sys.executable).with_name("lookwise"), *words])
    usage = os.wait4(child.pid, 0)[2]
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{words[0]}: {seconds:.0f} s of processor time, {usage.ru_maxrss / 1024:.0f} MB at most")


def main(scratch: Path, layout: str = "mmpose") -> None:
    view, other = simulate(0, 180).views
    third = other.keypoints[:, :1] + np.array([1300, 0, 0])
    frames = [np.concatenate(people) for people in zip(frames_of(view), third, strict=True)]
    scratch.mkdir(parents=True, exist_ok=True)
    if layout == "mmpose":
        path = write_keypoints(islice(cycle(map(instances, frames)), FRAMES), scratch / "day.json")
    else:
        (path := scratch / "day").mkdir(exist_ok=True)
        for number, text in enumerate(islice(cycle(map(as_openpose, frames)), FRAMES)):
            (path / f"day_{number:012}_keypoints.json").write_text(text, encoding="utf-8")
    regions = write_regions(view, scratch / "regions.json")
    timed("room", path, "-o", scratch / "out", "--fps", "25", "--regions", regions)
    timed("room-update", scratch / "out", "--regions", regions)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])

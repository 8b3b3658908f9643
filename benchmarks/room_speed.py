"""Time keypoints to gaze, on one core.

python benchmarks/room_speed.py
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import lookwise
from lookwise.formats.poses import read_poses
from lookwise.room.model_files import load_model

PEOPLE = 200_000


def best_seconds(call: Callable[[], object], calls: int, rounds: int = 5) -> float:
    """Give the processor time of one call in the quickest round."""
    times = []
    for _ in range(rounds):
        start = time.process_time()
        for _ in range(calls):
            call()
        times.append((time.process_time() - start) / calls)
    return min(times)


def main() -> None:
    sample = read_poses(Path(lookwise.__file__).with_name("samples") / "room.json").keypoints
    crowd = np.random.default_rng(0).choice(sample, PEOPLE)
    with threadpool_limits(1):
        for name in ("paper", "default"):
            predict = load_model(name).predict
            rate = PEOPLE / best_seconds(partial(predict, crowd), 1)
            alone_ms = 1000 * best_seconds(partial(predict, crowd[:1]), 1000)
            print(f"{name}: {rate:,.0f} people a second in a batch, {alone_ms:.3f} ms for one")


if __name__ == "__main__":
    main()

"""Compare `lookwise room` with a run that reads everyone anew in every frame.

    python -m benchmarks.room_skipping SCRATCH VIDEO...

The pose network's reading depends on its last one, so two runs that skip nothing differ too, if
they start in other frames. Their agreement is the most that skipping can reach.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.media.frames import Frame
from lookwise.parallel.batch import Work, run_batch
from lookwise.results.recordings import Recording
from lookwise.room.coding import code_people
from lookwise.room.model_files import load_model
from lookwise.room.people import People, people_in_store
from lookwise.room.regions import parse_regions
from lookwise.room.setup import Setup
from lookwise.room.work import RoomWork
from lookwise.vision.bodies.observer import BodyObserver
from lookwise.vision.observations import observe
from lookwise.vision.watching import Observer, Sighting

_RESTART_FRAME = 7
_SAME_PLACE = 0.03  # of the picture's length
_EDGES = {"door": (0, 20, 8, 60), "television": (92, 20, 100, 60), "rug": (30, 92, 60, 100)}
"""Made-up regions in percent of the picture, so that one person alone has targets too."""


@dataclass(frozen=True)
class Restarted:
    """Skips nothing, and starts afresh a few frames into each chunk."""

    observer = BodyObserver(skipping=False)

    @property
    def signature(self) -> Mapping[str, Any]:
        return {**self.observer.signature, "restart": _RESTART_FRAME}

    def watch(self, frames: Iterable[Frame]) -> Iterator[Sighting]:
        frames = iter(frames)
        yield from self.observer.watch(islice(frames, _RESTART_FRAME))
        yield from self.observer.watch(frames)


def gaze_of(recording: Recording, observer: Observer) -> tuple[pd.DataFrame, People]:
    def job(recording: Recording, work: Work) -> People:
        observe(recording, observer, work)
        return people_in_store(recording.result.observations)

    (people,) = run_batch([recording], job, workers=1).results
    corners = np.reshape(list(_EDGES.values()), (-1, 2, 2)) / 100 * people.size
    shapes = [
        {"label": name, "shape_type": "rectangle", "points": points}
        for name, points in zip(_EDGES, corners.tolist(), strict=True)
    ]
    setup = Setup(regions={"shapes": shapes})
    gaze = code_people(
        people,
        load_model("default"),
        setup,
        RoomWork(parse_regions(setup.regions, Path(), people.size)),
    ).gaze
    return gaze.astype({"person": str, "target": str}).dropna(subset="head_x"), people


def agreement(one: pd.DataFrame, other: pd.DataFrame, people: People) -> str:
    frames = len(people.frames.number)
    counts = [np.bincount(gaze["frame"], minlength=frames) for gaze in (one, other)]
    pairs = one.merge(other, on="frame", suffixes=("", "_2"))
    pairs["apart"] = np.hypot(*(pairs[f"head_{axis}"] - pairs[f"head_{axis}_2"] for axis in "xy"))
    pairs = pairs[pairs["apart"] < _SAME_PLACE * max(people.size or ())]
    pairs = pairs.sort_values("apart").drop_duplicates(["frame", "person"])
    names = pd.crosstab(pairs["person_2"], pairs["person"]).idxmax(axis=1).to_dict()
    same = pairs["target"] == pairs["target_2"].map(lambda target: names.get(target, target))
    turn = (pairs["gaze_x"] + 1j * pairs["gaze_y"]) * (pairs["gaze_x_2"] - 1j * pairs["gaze_y_2"])
    degrees = np.nanmean(np.abs(np.angle(turn, deg=True)))
    return f"{np.mean(counts[0] == counts[1]):.1%}, {degrees:.1f}°, {same.mean():.1%}"


def main(scratch: Path, *videos: Path) -> None:
    print("Frames with as many people, mean angle between gazes, and rows with the same target\n")
    print("| video | skipping | no skipping, from other frames |\n|---|---|---|")
    for video in videos:
        (full, people), *others = (
            gaze_of(Recording(video, f"{video.stem}-{number}", scratch), observer)
            for number, observer in enumerate([Restarted.observer, BodyObserver(), Restarted()])
        )
        cells = " | ".join(agreement(full, gaze, people) for gaze, _ in others)
        print(f"| `{video.name}` | {cells} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

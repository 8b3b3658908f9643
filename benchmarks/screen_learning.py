"""What labels and a lab model gain on rendered recordings.

python -m benchmarks.screen_learning WORK_FOLDER [RESNET18_WEIGHTS]

With weights, it also trains the paper's networks on the first 40% of each hard recording on which
the default scores under 0.9.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.screen_learning_paper import RESNET_RATE
from lookwise.codes.arrays import Bools
from lookwise.screen.labels import rows_at
from lookwise.screen.learning import adaptation
from lookwise.screen.time_model import default_time_model
from lookwise.screen.visit import code_visit
from lookwise.training.screen.crops import cached_crops
from lookwise.training.screen.evaluate import evaluate_screen
from lookwise.training.screen.experiments import network_chances, spread_labels
from lookwise.training.screen.protocols import START, splits_of
from lookwise.training.screen.settings import NetworkSettings
from lookwise.training.screen.videos import CodedVideos, Video, load_videos
from recipes.paper_screen.recordings import render_set

DRAWS = 5
HARD = 0.9


def in_order(source: CodedVideos, cache: Path) -> list[Video]:
    return sorted(load_videos(source, cache, workers=1).videos, key=lambda video: video.name[-1])


def kinds_of_labels(video: Video, seed: int) -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(seed)
    spread = spread_labels(video, 4, rng)
    late = spread.assign(onset_ms=spread["onset_ms"] + 300, offset_ms=spread["offset_ms"] + 300)
    return {
        "4%": spread,
        "4%, 300 ms late": late,
        "4%, one side kept": spread[spread["target"] == ("left", "right")[seed % 2]],
        "one 2 s stretch": video.stretches([rng.uniform(0, video.track.time_ms[-1] - 2000)], 2000),
    }


def gains(video: Video, among: Bools | bool = True) -> pd.Series:
    """Give the default's accuracy, and that plus each kind of labels' gain on unlabelled frames."""
    rows = []
    for seed in range(DRAWS):
        row = {"default": 0.0}
        for kind, labels in kinds_of_labels(video, seed).items():
            others = (rows_at(video.track.time_ms, labels) < 0) & among
            looks = (video.default_looks, video.code(labels=labels))
            before, after = (video.score(own, others)["accuracy"] for own in looks)
            row[kind] = after - before
        rows.append(row)
    return pd.DataFrame(rows).mean() + video.score(video.default_looks, among)["accuracy"]


def without_each_step(video: Video) -> pd.Series:
    """Give the accuracy with 4% labelled, when one step of the adaptation does nothing."""
    idle = {
        "refit_screen": lambda coder, *_: coder.screen,
        "_with_clusters": lambda coder, *_: coder,
    }
    figures = {}
    for step, nothing in idle.items():
        with patch.object(adaptation, step, nothing):
            figures[f"4%, without {step.strip('_')}"] = gains(video)["4%"]
    return pd.Series(figures)


def networks_on_the_start(video: Video, weights: Path) -> Iterator[tuple[str, float]]:
    """Yield the accuracy on the last 60%, of each network by itself and with our time model."""
    for settings in (
        NetworkSettings("resnet", "eyes", weights, 64, learning_rate=RESNET_RATE, epochs=4),
        NetworkSettings("alexnet", "eyes", size=64, epochs=10),
    ):
        (split,) = splits_of(START, [cached_crops(video, settings)], [40], 2, 0)
        ((_, test, chances),) = network_chances(split, settings, 0, lambda share: None)
        smooth = default_time_model().smooth(video.track.time_ms[test.frames], chances)
        yield settings.title, test.score(chances)["accuracy"]
        yield f"{settings.title}, time model", test.score(smooth)["accuracy"]


def seconds_to_adapt(video: Video) -> float:
    """Give the CPU time to code ten minutes at 30 frames a second, from repeated observations."""
    seen, count = video.clip.seen, len(video.rows)
    times = 18_000 // count
    frames, faces = (
        {name: np.concatenate([values[:]] * times) for name, values in table.items()}
        for table in (seen.frames, seen.candidates)
    )
    frames["container_ms"] = np.arange(count * times) * 1000 / 30
    faces["frame"] += np.arange(times).repeat(len(seen.candidates["frame"])) * count
    labels = video.labels.copy()
    labels[["onset_ms", "offset_ms"]] *= frames["container_ms"][count - 1] / seen.time_ms[-1]
    clip = replace(video.clip, seen=replace(seen, frames=frames, candidates=faces), labels=labels)
    start = time.process_time()
    code_visit([clip], video.settings)
    return time.process_time() - start


def show(title: str, videos: Sequence[Video], rows: Sequence[pd.Series]) -> None:
    table = pd.DataFrame(rows, index=[video.name for video in videos])
    hard = table[table["default"] < HARD].mean()
    table.loc["mean"], table.loc[f"mean where the default is under {HARD}"] = table.mean(), hard
    print(f"{title}\n{table.round(3).to_string()}\n", flush=True)


def main() -> None:
    work = Path(sys.argv[1])
    sources = {}
    for kind in ("hard", "lab", "usual"):
        folder = work / f"{kind}-test"
        render_set(kind, "test", folder)
        sources[kind] = CodedVideos(folder / "videos", folder / "codes"), folder / "cache"
    hard, usual = in_order(*sources["hard"]), in_order(*sources["usual"])
    show(
        "Hard recordings",
        hard,
        [pd.concat([gains(video), without_each_step(video)]) for video in hard],
    )
    show("Usual recordings", usual, [gains(video) for video in usual])
    print(f"Ten minutes are adapted and coded in {seconds_to_adapt(hard[0]):.2f} s\n")
    for kind in ("lab", "usual"):
        source, cache = sources[kind]
        table = evaluate_screen(source, work / f"{kind}-accuracy", cache=cache, workers=1).accuracy
        print(f"{kind}\n{table.round(3).to_string(index=False)}\n", flush=True)
    if len(sys.argv) > 2:
        hard = [video for video in hard if video.score(video.default_looks)["accuracy"] < HARD]
        rows = []
        for video in hard:
            ours = gains(video, np.arange(len(video.rows)) >= len(video.rows) * 0.4)
            theirs = dict(networks_on_the_start(video, Path(sys.argv[2])))
            rows.append(pd.concat([ours[["default", "4%"]], pd.Series(theirs)]))
            print(video.name, rows[-1].round(3).tolist(), file=sys.stderr)
        show("The last 60%", hard, rows)


if __name__ == "__main__":
    main()

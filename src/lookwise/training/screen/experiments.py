"""The rows of an accuracy table: one for each method, protocol and video."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Floats
from lookwise.codes.doubts import STRETCH_MS
from lookwise.codes.intervals import rows_at
from lookwise.codes.timeline import SIDES, Timeline
from lookwise.formats.model import ReadOptions
from lookwise.formats.read import read_codes
from lookwise.results.files import atomic
from lookwise.screen.label_files import facts_of
from lookwise.screen.learning.lab import Lesson, fit_lab_model, make_lesson
from lookwise.training.screen.crops import Crops, Pile, digest_of
from lookwise.training.screen.protocols import UNSEEN, Split
from lookwise.training.screen.settings import NetworkSettings
from lookwise.training.screen.videos import Video, folds_of_children

Row = dict[str, Any]
DEFAULT, LAB_MODEL, WITH_LABELS, OPENFACE = "default", "lab model", "default, labels", "OpenFace"
WHOLE, SPREAD = "whole", "spread"
LABELLED_PERCENT = 4


def row_of(video: Video, method: str, protocol: str, percent: int | None = None) -> Row:
    names = {"recording": video.name, "child": video.child}
    return {"method": method, "protocol": protocol, "percent": percent} | names


def scored(video: Video, looks: Array, among: Array | bool = True) -> dict[str, float]:
    default = video.score(video.default_looks, among)["accuracy"]
    return video.score(looks, among) | {"default_accuracy": default}


def default_rows(videos: Sequence[Video]) -> list[Row]:
    return [row_of(v, DEFAULT, WHOLE) | scored(v, v.default_looks) for v in videos]


def lessons_of(videos: Sequence[Video]) -> dict[str, Lesson]:
    made = {v.name: make_lesson(v.child, v.track, v.labels, v.settings) for v in videos}
    return {name: lesson for name, lesson in made.items() if lesson is not None}


def lab_rows(
    videos: Sequence[Video], lessons: Mapping[str, Lesson], folds: int, seed: int
) -> Iterator[Row]:
    """Code each child's videos with a lab model that was fitted without that child."""
    for taught, held_out in folds_of_children(videos, folds, seed):
        own = [lessons[video.name] for video in taught if video.name in lessons]
        model = fit_lab_model(own, videos[0].settings)
        for video in held_out:
            yield row_of(video, LAB_MODEL, UNSEEN) | scored(video, video.code(model))


def spread_labels(video: Video, percent: float, rng: np.random.Generator) -> pd.DataFrame:
    """Keep `percent` of the coded time: one short stretch at random in each equal part of it."""
    coded = video.clip.seen.time_ms[video.truth != "missing"]
    whole_ms = float(coded[-1] - coded[0])
    count = max(round(whole_ms * percent / 100 / STRETCH_MS), 1)
    length_ms, part_ms = whole_ms * percent / 100 / count, whole_ms / count
    onsets = coded[0] + np.arange(count) * part_ms + rng.uniform(0, part_ms - length_ms, count)
    return video.stretches(onsets.tolist(), length_ms)


def labelled_rows(videos: Sequence[Video], seed: int) -> Iterator[Row]:
    """Give each video a few of its own labels, and score the frames without one."""
    rng = np.random.default_rng(seed)
    for video in videos:
        labels = spread_labels(video, LABELLED_PERCENT, rng)
        others = rows_at(video.clip.seen.time_ms, labels) < 0
        figures = scored(video, video.code(labels=labels), others)
        yield row_of(video, WITH_LABELS, SPREAD, LABELLED_PERCENT) | figures


def openface_row(video: Video, path: Path) -> Row:
    options = ReadOptions("openface", mirrored=video.settings.mirrored)
    codes = read_codes(path, options, facts_of(video.clip.seen, video.settings))
    looks = Timeline.of(codes.looks).at(video.clip.seen.time_ms + 0.5)
    if video.settings.layout == "single":
        looks[np.isin(looks, SIDES)] = "on"
    return row_of(video, OPENFACE, WHOLE) | scored(video, looks.astype(str))


def network_chances(
    split: Split, settings: NetworkSettings, seed: int, advance: Callable[[float], None]
) -> list[tuple[str, Crops, Floats]]:
    """Train on a split, and give each test's probabilities. A finished run is not repeated."""
    from lookwise.training.screen.fitting import Run, fit_network, predict

    run = Run(settings, seed, Pile(split.training), Pile(split.validation))
    tests = Pile([crops for _, crops in split.tests])
    folder = split.training[0].video.clip.recording.out / "runs"
    file = folder / f"{digest_of([run.digest, tests.digest])}.npy"
    if file.is_file():
        advance(1.0)
    else:
        chances = predict(fit_network(run, folder, advance), tests, settings.batch_size)
        with atomic(file) as scratch, scratch.open("wb") as stream:
            np.save(stream, chances)
    parts = np.split(np.load(file), np.cumsum([len(crops.frames) for _, crops in split.tests]))
    return [(*test, part) for test, part in zip(split.tests, parts, strict=False)]


def tables_of(rows: Sequence[Row]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the summary, with each video counted once, and the table of videos."""
    kind = ["method", "protocol", "percent"]
    table = pd.DataFrame(rows).astype({"percent": "Int64"}).dropna(subset="accuracy")
    table = table.groupby([*kind, "recording", "child"], sort=False, dropna=False).mean()
    table = table.reset_index().round({"frames": 0}).astype({"frames": int})
    summary = table.groupby(kind, sort=False, dropna=False).agg(
        recordings=("recording", "size"),
        accuracy=("accuracy", "mean"),
        lowest=("accuracy", "min"),
        highest=("accuracy", "max"),
        kappa=("kappa", "mean"),
        default_accuracy=("default_accuracy", "mean"),
    )
    return summary.reset_index().round(4), table.round(4)

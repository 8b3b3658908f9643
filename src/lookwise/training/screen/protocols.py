"""The Lookit paper's ways to split frames for training and testing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Ints
from lookwise.training.screen.crops import Crops
from lookwise.training.screen.videos import folds_of_children

RANDOM, TIME, UNSEEN, START = PROTOCOLS = ("random", "time", "unseen", "start")
SEEN = "seen"
"""The test frames of the videos that the `unseen` protocol trains on."""
PERCENTS = (10, 20, 30, 40, 50, 60, 70, 80, 90)

_TRAINING, _VALIDATION = 0.85, 0.05


@dataclass(frozen=True)
class Split:
    training: list[Crops]
    validation: list[Crops]
    tests: list[tuple[str, Crops]]
    """Each with the protocol that it is reported under."""
    percent: int | None = None
    """Of the video, under `start`."""


def split_frames(crops: Crops, seed: int | None) -> list[Crops]:
    """Split 85/5/10 into training, validation and test: at random, or in order without a seed."""
    count = len(crops.frames)
    order: Ints = (
        np.arange(count) if seed is None else np.random.default_rng(seed).permutation(count)
    )
    cuts = [int(_TRAINING * count), int((_TRAINING + _VALIDATION) * count)]
    return [crops.at(np.sort(part)) for part in np.split(order, cuts)]


def splits_of(
    protocol: str, videos: Sequence[Crops], percents: Sequence[int], folds: int, seed: int
) -> Iterator[Split]:
    if protocol == UNSEEN:
        yield from _across_children(videos, folds, seed)
    for crops in videos:
        if protocol in (RANDOM, TIME):
            training, validation, test = split_frames(crops, seed if protocol == RANDOM else None)
            yield Split([training], [validation], [(protocol, test)])
        for percent in percents if protocol == START else ():
            first, rest = np.split(
                np.arange(len(crops.frames)), [len(crops.frames) * percent // 100]
            )
            yield Split(
                [crops.at(first)], [crops.at(first[:0])], [(START, crops.at(rest))], percent
            )


def _across_children(videos: Sequence[Crops], folds: int, seed: int) -> Iterator[Split]:
    named = {crops.video.name: crops for crops in videos}
    for taught, held_out in folds_of_children([crops.video for crops in videos], folds, seed):
        parts = [split_frames(named[video.name], seed) for video in taught]
        training, validation, seen = map(list, zip(*parts, strict=True))
        unseen = [(UNSEEN, named[video.name]) for video in held_out]
        yield Split(training, validation, [(SEEN, crops) for crops in seen] + unseen)

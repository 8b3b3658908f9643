"""The paper's Table 2: training and fine-tuning on each of a site's cameras, tested on all."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Bools
from lookwise.errors import InputError
from lookwise.parallel.batch import Progress, steps_of
from lookwise.room.networks import Network
from lookwise.training.room.labels import Labels, split_by_group
from lookwise.training.room.train import Settings, mean_error, train_network

SHARES = (0.5, 0.2, 0.3)
"""Training, validation and test."""
REPEATS = 3

_MOST_DRAWS = 200


def compare_cameras(
    labels: Labels,
    start: Network,
    *,
    camera: str,
    group: str,
    seed: int = 0,
    epochs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Give the mean test error on each camera, over three splits, of each way to train.

    The rows are the paper's Net#0 to Net#6: from scratch on each camera and on all; `start` as it
    is; and `start` fine-tuned on each camera and on all. No group is in two parts of a split.
    """
    labels = labels[labels.trainable]
    cameras, groups = labels.column(camera), labels.column(group)
    names = np.unique(cameras).tolist()
    choices: list[list[str]] = [[name] for name in names] + [names] * (len(names) > 1)
    plans = [(False, chosen) for chosen in choices]
    plans += [(True, []), *((True, chosen) for chosen in choices)]
    advance = steps_of(progress, "Table 2", REPEATS * (len(plans) - 1))
    errors = np.empty((REPEATS, len(plans), len(names)))
    splits = _splits(labels, cameras, groups, seed)
    for repeat, (training, validation, test) in zip(range(REPEATS), splits, strict=False):
        for row, (pretrained, chosen) in enumerate(plans):
            network, used = start, np.isin(cameras, chosen)
            if chosen:
                origin = start if pretrained else None
                settings = Settings(start.architecture, origin, seed + repeat, epochs=epochs)
                parts = labels[training & used], labels[validation & used]
                network = train_network(*parts, settings, advance)
            errors[repeat, row] = [
                mean_error(network, labels[test & (cameras == n)]) for n in names
            ]
    table = pd.DataFrame(errors.mean(axis=0), columns=[f"{name}_error_deg" for name in names])
    table.insert(0, "net", range(len(plans)))
    table.insert(1, "pretrained", [pretrained for pretrained, _ in plans])
    table.insert(2, "trained_on", [" + ".join(chosen) for _, chosen in plans])
    spread = errors.mean(axis=2).std(axis=0, ddof=1)
    return table.assign(mean_error_deg=errors.mean(axis=(0, 2)), sd_over_splits_deg=spread)


def _splits(labels: Labels, cameras: Array, groups: Array, seed: int) -> Iterator[list[Bools]]:
    """Yield splits in which every camera has rows in every part."""
    random, names = np.random.default_rng(seed), np.unique(cameras)
    for _ in range(_MOST_DRAWS * (len(np.unique(groups)) >= len(SHARES))):
        parts = split_by_group(groups, SHARES, random)
        if all((part & (cameras == name)).any() for part, name in product(parts, names)):
            yield parts
    cause = "its groups are too few to give every camera training, validation and test rows"
    raise InputError(labels.path, cause, "Label three or more groups for each camera")

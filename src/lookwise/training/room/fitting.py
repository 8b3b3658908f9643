"""The training loop, and the calibration of the cone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from lookwise.codes.arrays import Floats
from lookwise.room.gaze import Gaze
from lookwise.room.networks import Network
from lookwise.training.room.augment import Examples
from lookwise.training.room.modules import GazeModule

_COVERAGE = 0.9


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    batch_size: int
    epochs: int
    patience: int | None
    """Stop after this many epochs with no lower validation error, and keep the best weights.

    With None, the learning rate falls to zero over all epochs, and the last weights are kept.
    """
    weight_decay: float = 0.0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make PyTorch repeatable, and keep it to one thread, which is fastest at this size."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def fit(
    module: GazeModule,
    draw: Callable[[], Examples],
    validation: Examples,
    schedule: Schedule,
    advance: Callable[[float], None],
) -> int:
    """Train in place with Adam on what `draw` gives for each epoch. Gives the epoch kept."""
    optimiser = torch.optim.AdamW(
        module.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    held_out = module.features(validation[0])

    def validation_error() -> float:
        with torch.no_grad():
            outputs = module(held_out).numpy()
        return float(errors_deg(outputs, validation[1]).mean())

    best_error, best_epoch, best_weights = validation_error(), 0, module.weights()
    for epoch in range(1, schedule.epochs + 1):
        keypoints, targets = draw()
        features, truth = module.features(keypoints), torch.from_numpy(targets).float()
        batches = torch.randperm(len(truth)).split(schedule.batch_size)  # type: ignore[no-untyped-call]
        for step, rows in enumerate(batches):
            if schedule.patience is None:
                done = (epoch - 1 + step / len(batches)) / schedule.epochs
                warm_then_falling = min(20 * done + 0.02, 1 - done)
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * warm_then_falling
            optimiser.zero_grad()
            module.loss(module(features[rows]), truth[rows]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        advance(1 / schedule.epochs)
        error = validation_error()
        if schedule.patience is None or error < best_error:
            best_error, best_epoch, best_weights = error, epoch, module.weights()
        elif epoch - best_epoch >= schedule.patience:
            advance(1 - epoch / schedule.epochs)
            break
    module.load(best_weights)
    return best_epoch


def errors_deg(outputs: Floats, truth: Floats) -> Floats:
    return Gaze(outputs[:, :2], outputs[:, 2]).errors_deg(truth)


def calibrated(network: Network, outputs: Floats, truth: Floats) -> Network:
    """Set the cone, by quantile regression, so that it holds 9 in 10 of these held-out truths."""
    uncertainty = outputs[:, 2].astype(float)
    errors = np.maximum(errors_deg(outputs, truth), 0.1)
    # The conformal rank: few rows call for a higher quantile.
    level = min(1.0, _COVERAGE * (len(errors) + 1) / len(errors))

    def intercept(slope: float) -> float:
        return float(np.quantile(np.log(errors) - slope * uncertainty, level))

    def pinball(slope: float) -> float:
        excess = np.log(errors) - intercept(slope) - slope * uncertainty
        return float(np.maximum(_COVERAGE * excess, (_COVERAGE - 1) * excess).mean())

    # The loss implies a slope of 1. The bounds keep a small set from flattening the cone.
    slope = float(minimize_scalar(pinball, bounds=(0.75, 1.5)).x)
    return replace(network, cone=(intercept(slope), slope))

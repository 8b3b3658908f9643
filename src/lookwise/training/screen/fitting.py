"""Training one network on crops, from where an interrupted run stopped."""

import copy
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import update_bn

from lookwise.codes.arrays import Floats, Ints
from lookwise.errors import UsageError
from lookwise.results.files import atomic, sha256_of
from lookwise.screen.learning.correction import ALLOWED
from lookwise.screen.learning.crop_network import as_input
from lookwise.training.screen.architectures import build_network
from lookwise.training.screen.crops import Pile, digest_of
from lookwise.training.screen.settings import NetworkSettings

CHECKPOINT_SECONDS = 60.0
LEAST_VALIDATION = 100  # fewer frames would choose an epoch by chance
_SETTLING_BATCHES = 20


@dataclass(frozen=True)
class Run:
    settings: NetworkSettings
    seed: int
    training: Pile
    validation: Pile
    """Chooses the epoch to keep. If it is small, the last is kept."""

    @property
    def digest(self) -> str:
        """Stands for all that the result depends on."""
        weights = self.settings.weights
        facts = asdict(self.settings) | {"weights": weights and sha256_of(Path(weights))}
        del facts["device"]
        return digest_of([facts, self.seed, self.training.digest, self.validation.digest])


def choose_device(name: str | None) -> torch.device:
    if name is None:
        found = torch.accelerator.current_accelerator(check_available=True)
        return found or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"PyTorch cannot use the device {name}. Leave --device out.") from error


def fit_network(run: Run, folder: Path, advance: Callable[[float], None]) -> nn.Module:
    """Train with Adam. `folder` holds a checkpoint until the run is done."""
    settings, checkpoint = run.settings, folder / f"{run.digest}.checkpoint"
    if len(run.training) < 2:
        raise UsageError("Too few coded frames to train on. Code more, or lower --stride.")
    device = choose_device(settings.device)
    torch.manual_seed(run.seed)
    network = build_network(settings).to(device)
    fused = device.type in ("cpu", "cuda")
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=fused)
    state: dict[str, Any] = {"step": 0, "best_accuracy": -1.0, "best": None}
    if checkpoint.is_file():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        network.load_state_dict(state.pop("network"))
        optimiser.load_state_dict(state.pop("optimiser"))
    steps = len(_batches(run, 0))
    advance(state["step"] / steps / settings.epochs)
    saved_at = time.monotonic()
    for epoch in range(state["step"] // steps, settings.epochs):
        for batch in _batches(run, epoch)[state["step"] % steps :]:
            torch.manual_seed(run.seed << 32 | state["step"])  # dropout is the same after a resume
            _step(network, optimiser, run.training, batch)
            state["step"] += 1
            if state["step"] % steps == 0 and len(run.validation) >= LEAST_VALIDATION:
                _keep_if_best(network, run, state)
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                parts = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                with atomic(checkpoint) as scratch, scratch.open("wb") as file:
                    torch.save(state | parts, file)
                saved_at = time.monotonic()
            advance(1 / steps / settings.epochs)
    if state["best"] is None:
        _settle_norms(network, run)
    else:
        network.load_state_dict(state["best"])
    checkpoint.unlink(missing_ok=True)
    return network


@torch.no_grad()
def predict(network: nn.Module, pile: Pile, batch_size: int) -> Floats:
    network.eval()
    batches = np.split(np.arange(len(pile)), range(batch_size, len(pile), batch_size))
    log_odds = torch.cat([_log_odds(network, pile, batch) for batch in batches])
    return np.asarray(log_odds.softmax(dim=1).cpu().numpy())


def _batches(run: Run, epoch: int) -> list[Ints]:
    order = np.random.default_rng([run.seed, epoch]).permutation(len(run.training))
    size = run.settings.batch_size
    # A last frame by itself joins the batch before it, since batch normalisation needs two.
    return list(np.split(order, range(size, len(order) - 1, size)))


def _log_odds(network: nn.Module, pile: Pile, places: Ints) -> torch.Tensor:
    pictures = torch.from_numpy(as_input(pile.pictures(places)))
    log_odds: torch.Tensor = network(pictures.to(next(network.parameters()).device))
    return log_odds


def _step(network: nn.Module, optimiser: torch.optim.Optimizer, pile: Pile, batch: Ints) -> None:
    log_chances = _log_odds(network.train(), pile, batch).log_softmax(dim=1)
    ruled_out = torch.from_numpy(ALLOWED[pile.looks[batch]] == 0).to(log_chances.device)
    loss = -log_chances.masked_fill(ruled_out, -torch.inf).logsumexp(dim=1).mean()
    if not loss.isfinite():
        raise UsageError("Training diverged. Lower --learning-rate.")
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    optimiser.step()


def _settle_norms(network: nn.Module, run: Run) -> None:
    """Measure batch normalisation's statistics anew: its running means lag behind the weights."""
    batches = _batches(run, 0)[:_SETTLING_BATCHES]
    pictures = (torch.from_numpy(as_input(run.training.pictures(batch))) for batch in batches)
    update_bn(pictures, network, next(network.parameters()).device)


def _keep_if_best(network: nn.Module, run: Run, state: dict[str, Any]) -> None:
    _settle_norms(network, run)
    guesses = predict(network, run.validation, run.settings.batch_size).argmax(axis=1)
    accuracy = float(ALLOWED[run.validation.looks, guesses].mean())
    if accuracy >= state["best_accuracy"]:
        state |= {"best_accuracy": accuracy, "best": copy.deepcopy(network.state_dict())}

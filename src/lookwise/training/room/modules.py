"""The networks of `room.networks` in PyTorch, with the same names for their weights."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from lookwise.codes.arrays import Floats
from lookwise.room.features import body_features, head_features, mirror_matrix
from lookwise.room.networks import Architecture, Network

_BODY_HIDDEN = (128, 128, 128)
_PAPER_HIDDEN = (10, 10)
_PAPER_L2 = 1e-4


class GazeModule(nn.Module):
    """Dense layers with three outputs: a direction's x and y, and an uncertainty."""

    def __init__(self, architecture: Architecture, sizes: Sequence[int]) -> None:
        super().__init__()
        self.architecture = architecture
        self.dense = [nn.Linear(*pair) for pair in pairwise([*sizes, 3])]
        self.layers = nn.ModuleList(self.dense)

    def features(self, keypoints: Floats) -> Tensor:
        compute = body_features if self.architecture == "body" else head_features
        return torch.from_numpy(np.ascontiguousarray(compute(keypoints).T))

    def forward(self, values: Tensor) -> Tensor:
        for layer in self.dense[:-1]:
            values = layer(values).relu()
        outputs: Tensor = self.dense[-1](values)
        return outputs

    def loss(self, outputs: Tensor, truth: Tensor) -> Tensor:
        """The von Mises likelihood for the direction, and a Laplace one for the size of its error.

        The direction's length is its concentration, so that unclear examples count for less.
        This stands in for the paper's equation 2, which has no lower bound as σ goes to 0.
        """
        direction = outputs[:, :2]
        length = (direction.square().sum(dim=1) + 1e-8).sqrt()
        along = (direction * nn.functional.normalize(truth)).sum(dim=1)
        surprise: Tensor = torch.special.i0e(length).log() + length - along
        error = (along / length).detach().clamp(-1, 1).acos()
        return (surprise + 0.5 * _size_loss(error, outputs[:, 2])).mean()

    def weights(self) -> dict[str, Floats]:
        return {name: values.numpy().copy() for name, values in self.state_dict().items()}

    def load(self, weights: Mapping[str, Floats]) -> None:
        self.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})


class PaperModule(GazeModule):
    """Net, with ten Confidence Gated Units and 283 parameters, and its two ablations."""

    confidence_mean: Tensor
    confidence_sd: Tensor

    def __init__(self, architecture: Architecture, confidences: Floats) -> None:
        units = 15 if architecture == "relu" else 10
        super().__init__(architecture, [units, *_PAPER_HIDDEN])
        for layer in self.dense:
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(layer.bias)
        self.unit_weight = nn.Parameter(torch.ones(units))
        self.unit_bias = nn.Parameter(torch.ones(units))
        if architecture == "net":
            self.gate_weight = nn.Parameter(torch.ones(units))
        self.register_buffer("confidence_mean", torch.tensor(float(confidences.mean())))
        self.register_buffer("confidence_sd", torch.tensor(max(float(confidences.std()), 0.05)))

    def forward(self, values: Tensor) -> Tensor:
        confidence = (values[:, 10:] - self.confidence_mean) / self.confidence_sd
        values = torch.cat([values[:, :10], confidence], dim=1)[:, : len(self.unit_weight)]
        values = (values * self.unit_weight + self.unit_bias).relu()
        if self.architecture == "net":
            values = values * (confidence.repeat(1, 2) * self.gate_weight).sigmoid()
        return super().forward(values)

    def loss(self, outputs: Tensor, truth: Tensor) -> Tensor:
        hidden = (values for layer in self.dense[:-1] for values in layer.parameters())
        penalty = sum(values.square().sum() for values in hidden)
        return super().loss(outputs, truth) + _PAPER_L2 * penalty


class BodyModule(GazeModule):
    def __init__(self, hidden: Sequence[int] = _BODY_HIDDEN) -> None:
        super().__init__("body", [len(mirror_matrix()), *hidden])


class TunedBodyModule(BodyModule):
    """For fine-tuning. The first layer stays, or it would learn to recognise the few people."""

    def __init__(self, hidden: Sequence[int]) -> None:
        super().__init__(hidden)
        self.dense[0].requires_grad_(False)

    def loss(self, outputs: Tensor, truth: Tensor) -> Tensor:
        """The angle itself: a distilled network's output length is no concentration."""
        across = outputs[:, 0] * truth[:, 1] - outputs[:, 1] * truth[:, 0]
        error = torch.atan2(across, (outputs[:, :2] * truth).sum(dim=1)).abs()
        return (error + 0.05 * _size_loss(error, outputs[:, 2])).mean()


def _size_loss(error: Tensor, uncertainty: Tensor) -> Tensor:
    uncertainty = uncertainty.clamp(-5, 5)
    return error.detach() * (-uncertainty).exp() + uncertainty


def new_module(architecture: Architecture, keypoints: Floats) -> GazeModule:
    if architecture == "body":
        return BodyModule()
    return PaperModule(architecture, head_features(keypoints)[10:])


def module_of(network: Network) -> GazeModule:
    """Give a trainable copy of a network."""
    module: GazeModule
    if network.architecture == "body":
        count = len(network.weights) // 2
        hidden = [len(network.weights[f"layers.{n}.bias"]) for n in range(count - 1)]
        module = TunedBodyModule(hidden)
    else:
        module = PaperModule(network.architecture, np.zeros(1))
    module.load(network.weights)
    return module

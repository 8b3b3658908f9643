"""torchvision's networks with three outputs, their starting weights, and their export."""

import io
import pickle
import re
import warnings
from pathlib import Path

import torch
import torchvision
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from lookwise.errors import InputError
from lookwise.screen.learning.crop_network import CropNetwork
from lookwise.training.screen.settings import NetworkSettings


def build_network(settings: NetworkSettings) -> nn.Module:
    network: nn.Module = torchvision.models.get_model(settings.architecture, num_classes=3)
    if settings.weights is not None:
        _load_weights(network, Path(settings.weights), settings.architecture)
    if isinstance(network, torchvision.models.AlexNet | torchvision.models.VGG):
        _fold_pooling(network, settings.size)
    return network


def export_network(network: nn.Module, settings: NetworkSettings) -> CropNetwork:
    example, file = torch.zeros(1, 3, settings.size, settings.size), io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        # The tracing exporter writes the old, plain operators that every OpenCV reads.
        torch.onnx.export(network.cpu().eval(), (example,), file, dynamo=False, opset_version=13)  # type: ignore[arg-type]
    return CropNetwork(file.getvalue(), settings.crop, settings.size)


def _load_weights(network: nn.Module, path: Path, architecture: str) -> None:
    """Take all but the last layer, which is for other classes."""
    remedy = f"Give a .pth or .safetensors file of torchvision's {architecture}"
    try:
        if path.suffix.lower() == ".safetensors":
            stored = load_file(path)
        else:
            stored = torch.load(path, map_location="cpu", weights_only=True)
        # torchvision's own DenseNet files have the old names: norm.1 for norm1.
        stored = {re.sub(r"(norm|conv)\.([12]\.)", r"\1\2", k): v for k, v in stored.items()}
    except (
        SafetensorError,
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        LookupError,
        AttributeError,
    ) as error:
        raise InputError(path, "not a file of weights", remedy) from error
    own = dict(list(network.state_dict().items())[:-2])
    wanted = [name for name in own if not name.endswith("num_batches_tracked")]
    for name in wanted:
        if getattr(stored.get(name), "shape", None) != own[name].shape:
            raise InputError(path, f"it has no {name} of the right shape", remedy)
    network.load_state_dict({name: stored[name] for name in wanted}, strict=False)


@torch.no_grad()
def _fold_pooling(network: torchvision.models.AlexNet, size: int) -> None:
    """Merge the pooling to a fixed grid into the first dense layer, which keeps the outputs.

    At 224 px the pooling does nothing. At other sizes ONNX cannot express it, and below 224 px it
    only repeats values, at the cost of most of the weights.
    """
    channels, height, width = network.eval().features(torch.zeros(1, 3, size, size)).shape[1:]
    pooling = network.avgpool(torch.eye(height * width).reshape(-1, height, width)).flatten(1)
    dense = next(layer for layer in network.classifier if isinstance(layer, nn.Linear))
    weights = dense.weight.reshape(dense.out_features, channels, -1) @ pooling.T
    dense.weight, dense.in_features = nn.Parameter(weights.flatten(1)), channels * height * width
    network.avgpool = nn.Identity()

"""The settings of the paper's networks. The defaults are the paper's."""

import math
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

from lookwise.errors import UsageError
from lookwise.screen.learning.crop_network import Region
from lookwise.screen.model_files import CROP_SIZES

FAMILIES = {
    "alexnet": "alexnet",
    "resnet": "resnet18",
    "vgg": "vgg11_bn",
    "squeezenet": "squeezenet1_0",
    "densenet": "densenet121",
}
"""The member of each family that its bare name stands for."""
_MEMBERS = (
    r"alexnet|resnet(18|34|50|101|152)|vgg1[1369](_bn)?|squeezenet1_[01]|densenet(121|16[19]|201)"
)
_LEAST_ALEXNET = 63


@dataclass(frozen=True)
class NetworkSettings:
    network: str = "alexnet"
    """One of `FAMILIES`, or torchvision's name of a member, such as `resnet50`."""
    crop: Region = "face"
    weights: str | Path | None = None
    """A `.pth` or `.safetensors` file to start from. None trains from scratch."""
    size: int = 224
    stride: int = 1
    """Use every n-th frame."""
    batch_size: int = 32
    learning_rate: float = 2.87e-4
    epochs: int = 19
    device: str | None = None
    """As PyTorch names it. None takes a GPU if there is one."""

    def __post_init__(self) -> None:
        if not re.fullmatch(_MEMBERS, self.architecture):
            raise UsageError(f"No network {self.network}. Give one of {', '.join(FAMILIES)}.")
        if self.crop not in get_args(Region):
            raise UsageError("--crop must be face or eyes.")
        least = _LEAST_ALEXNET if self.architecture == "alexnet" else CROP_SIZES[0]
        if not least <= self.size <= CROP_SIZES[-1]:
            raise UsageError(f"--size must be from {least} to {CROP_SIZES[-1]} for this network.")
        if min(self.stride, self.epochs, self.batch_size - 1) < 1:
            raise UsageError("--stride and --epochs must be 1 or more, and --batch-size 2 or more.")
        if not (math.isfinite(self.learning_rate) and self.learning_rate > 0):
            raise UsageError("--learning-rate must be above 0.")
        if self.weights is not None and not Path(self.weights).is_file():
            raise UsageError(f"{self.weights}: no such file. Check --weights.")

    @property
    def architecture(self) -> str:
        return FAMILIES.get(self.network.lower(), self.network.lower())

    @property
    def title(self) -> str:
        start = "from scratch" if self.weights is None else "pretrained"
        return f"{self.architecture}, {self.crop}, {start}"


def require_torchvision() -> None:
    if not all(map(find_spec, ("torch", "torchvision", "onnx", "safetensors"))):
        raise UsageError("Networks need PyTorch. Install lookwise with its `train` extra.")

"""Train the head network on rendered heads and on Pointing'04's.

python -m recipes.room.head_network heads.npz poses.npz
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from lookwise.codes.arrays import Array
from lookwise.training.room.fitting import seeded
from lookwise.vision.bodies import head_network as shipped
from lookwise.vision.crops import Square
from recipes.render.lighting import make_room
from recipes.room.head_pictures import SIDE_IN_HEADS, SIDE_PX

STEPS = 7000
RENDERED, REAL, HEADLESS = 76, 4, 16
"""The crops of each kind in a batch."""

_HEAD_PX = SIDE_PX / SIDE_IN_HEADS
_MEASURED_WIDTH = 1.12  # keypoints give a head as wider than it is


class HeadModule(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks, depth = nn.Sequential(), 3
        for channels, kernel, stride in shipped.CONVOLUTIONS:
            convolution = nn.Conv2d(depth, channels, kernel, stride, 1, bias=False)
            self.blocks.append(nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(True)))
            depth = channels
        self.hidden, self.output = nn.Linear(9 * depth, 128), nn.Linear(128, len(shipped.OUTPUTS))

    def forward(self, crops: Tensor) -> Tensor:
        values = self.blocks(crops.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return self.output(self.hidden(values.flatten(1)).relu())

    def arrays(self) -> dict[str, Array]:
        """Give the weights as `head_network` takes them, with the normalisation folded in."""
        layers = {}
        for number, (convolution, norm, _) in enumerate(self.blocks):
            fused = nn.utils.fuse_conv_bn_eval(convolution, norm)
            layers[f"conv{number}"] = fused.weight.permute(2, 3, 1, 0).flatten(0, 2)
            layers[f"conv{number}.bias"] = fused.bias
        for name in ("hidden", "output"):
            layer = getattr(self, name)
            layers |= {name: layer.weight.T, f"{name}.bias": layer.bias}
        return {name: values.detach().half().numpy() for name, values in layers.items()}


def degraded(crop: Array, random: Generator) -> Array:
    """Vary a crop as cameras do: in sharpness, colour and tone."""
    if random.random() < 0.55:
        small = int(random.integers(14, shipped.CROP_PX))
        crop = cv2.resize(crop, (small, small), interpolation=cv2.INTER_AREA)
        crop = cv2.resize(crop, (shipped.CROP_PX, shipped.CROP_PX))
    vivid = 0 if random.random() < 0.1 else random.uniform(0.5, 1.5)  # night cameras see grey
    mix = (vivid * np.eye(3) + (1 - vivid) / 3) * random.lognormal(0, 0.07 * vivid, (3, 1))
    tones = 255 * np.linspace(0, 1, 256) ** random.lognormal(-0.1, 0.3)
    return cv2.LUT(cv2.transform(crop, mix), tones.astype(np.uint8))


def cluttered(crop: Array, room: Array, random: Generator) -> Array:
    """Sometimes hide a strip along one edge, as furniture or another person does."""
    if random.random() < 0.3:
        side, depth = shipped.CROP_PX, int(random.integers(4, 14))
        top, left = random.integers(0, 400, 2)
        np.rot90(crop, random.integers(4))[:depth] = room[top : top + depth, left : left + side]
    return crop


def head_example(
    picture: Array, direction: Array, random: Generator, *, real: bool
) -> tuple[Array, list[float]]:
    """Cut a crop as keypoints would place it. Give its direction, place and width as truth."""
    width = random.lognormal(0, 0.12) if real else _MEASURED_WIDTH * random.lognormal(0, 0.2)
    shift = complex(*random.normal(0, 0.08 if real else random.uniform(0.08, 0.3), 2))
    angle, flipped = random.normal(0, 0.25), bool(random.random() < 0.5)
    middle = SIDE_PX / 2 * (1 + 1j) + shift * _HEAD_PX
    side = shipped.CROP_IN_HEADS * width * _HEAD_PX
    square = Square(middle.real, middle.imag, side, angle, flipped)
    flat = np.array([complex(*direction[:2]), -shift / width]) * np.exp(-1j * angle)
    gaze, place = -flat.conj() if flipped else flat
    truth = [gaze.real, gaze.imag, direction[2], place.real, place.imag]
    truth.append(np.log(_MEASURED_WIDTH / width))
    return square.cut(picture, shipped.CROP_PX, cv2.BORDER_REPLICATE), truth


def headless_example(pictures: Array, room: Array, random: Generator) -> Array:
    """Cut a crop of a room, or of a chest, a shoulder or a part of a head."""
    angle = random.normal(0, 0.8)
    if random.random() < 0.55:
        square = Square(*random.uniform(60, 420, 2), random.uniform(25, 130), angle)
        return square.cut(room, shipped.CROP_PX, cv2.BORDER_REPLICATE)
    away = random.uniform(0.95, 1.5) * _HEAD_PX * np.exp(1j * random.normal(np.pi / 2, 1.2))
    middle = SIDE_PX / 2 * (1 + 1j) + away
    square = Square(middle.real, middle.imag, random.uniform(0.7, 2.2) * _HEAD_PX, angle)
    return square.cut(
        pictures[random.integers(len(pictures))], shipped.CROP_PX, cv2.BORDER_REPLICATE
    )


def draw_batch(
    rendered: dict[str, Array], real: dict[str, Array], rooms: list[Array], random: Generator
) -> tuple[Tensor, Tensor]:
    examples = [
        head_example(
            source["pictures"][row], source["directions"][row], random, real=source is real
        )
        for source, count in ((rendered, RENDERED), (real, REAL))
        for row in random.integers(len(source["pictures"]), size=count)
    ]
    room = rooms[random.integers(len(rooms))]
    crops = [crop for crop, _ in examples]
    for number in range(HEADLESS):
        pictures = (rendered if number else real)["pictures"]
        crops.append(headless_example(pictures, rooms[random.integers(len(rooms))], random))
    varied = np.array([degraded(cluttered(crop, room, random), random) for crop in crops])
    noise = torch.randn(varied.shape) * torch.rand(len(varied), 1, 1, 1) * 0.12
    truth = torch.tensor([truth for _, truth in examples], dtype=torch.float32)
    return torch.from_numpy(shipped.standardised(varied)) + noise, truth


def losses(outputs: Tensor, truth: Tensor) -> Tensor:
    """Give the losses of the direction, its spread, the presence, and the place and width."""
    heads = outputs[: len(truth)]
    apart = (heads[:, :3] - truth[:, :3]).norm(dim=1)
    error = torch.cosine_similarity(heads[:, :3], truth[:, :3]).detach().clamp(-1, 1).acos()
    spread = error * (-heads[:, 3]).exp() + heads[:, 3]
    is_head = (torch.arange(len(outputs)) < len(truth)).float()
    presence = functional.binary_cross_entropy_with_logits(outputs[:, 4], is_head)
    placing = (heads[:RENDERED, 5:] - truth[:RENDERED, 3:]).abs().mean()
    return torch.stack([apart.mean(), 0.1 * spread.mean(), 0.6 * presence, 0.7 * placing])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rendered", type=Path)
    parser.add_argument("real", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    rendered, real = (dict(np.load(path)) for path in (arguments.rendered, arguments.real))
    random = np.random.default_rng(0)
    rooms = [make_room(random, 480, 480, things) for things in range(100, 1600, 25)]
    cv2.setNumThreads(1)
    with seeded(0):
        module = HeadModule().to(memory_format=torch.channels_last)
        optimiser = torch.optim.AdamW(module.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 6e-3, arguments.steps, pct_start=0.08, anneal_strategy="linear"
        )
        recent = torch.zeros(4)
        for step in range(1, arguments.steps + 1):
            crops, truth = draw_batch(rendered, real, rooms, random)
            parts = losses(module(crops), truth)
            optimiser.zero_grad()
            parts.sum().backward()
            optimiser.step()
            schedule.step()
            recent += parts.detach()
            if step % 250 == 0:
                print(step, (recent / 250).numpy().round(3), flush=True)
                recent.zero_()
    np.savez_compressed(shipped.WEIGHTS, **module.eval().arrays())


if __name__ == "__main__":
    main()

"""Train the gaze network on crops of rendered stills.

python -m recipes.screen.train_gaze TRAIN_STILLS VALIDATION_STILLS [--epochs N] [-o FILE]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lookwise.codes.arrays import Array
from lookwise.vision.faces import gaze_network as net
from recipes.screen.crops import load_crops

_BATCH = 128
_EYE_FEATURES = 64


class GazeNetwork(nn.Module):
    """The trainable twin of `lookwise.vision.faces.gaze_network`."""

    def __init__(self) -> None:
        super().__init__()
        blocks, channels, cells = [], 1, np.prod(net.WINDOW)
        for width, kernel, stride in net.CONVOLUTIONS:
            convolution = nn.Conv2d(channels, width, kernel, stride, padding=1, bias=False)
            blocks.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)))
            channels, cells = width, cells // stride**2
        self.blocks = nn.Sequential(*blocks)
        self.eye = nn.Linear(channels * cells, _EYE_FEATURES)
        self.hidden0 = nn.Linear(2 * _EYE_FEATURES + len(net.GEOMETRY_MIRROR), 128)
        self.hidden1 = nn.Linear(128, 64)
        self.output = nn.Linear(64, len(net.OUTPUTS))
        with torch.no_grad():
            self.output.weight *= 0.1
            self.output.bias[2:4] = -1.5

    def forward(self, windows: Tensor, geometry: Tensor) -> Tensor:
        windows = windows - windows.mean((2, 3), keepdim=True)
        windows = windows / (windows.std((2, 3), keepdim=True, correction=0) + 1)
        maps = self.blocks(windows.contiguous(memory_format=torch.channels_last))
        eyes = self.eye(maps.permute(0, 2, 3, 1).flatten(1)).relu().view(len(geometry), 2, -1)
        mirror = torch.from_numpy(net.GEOMETRY_MIRROR)
        views = [(eyes, geometry), (eyes.flip(1), geometry * mirror)]
        values = torch.stack([torch.hstack([pair.flatten(1), pose]) for pair, pose in views])
        plain, mirrored = self.output(self.hidden1(self.hidden0(values).relu()).relu())
        return (plain + mirrored * torch.from_numpy(net.OUTPUT_MIRROR)) / 2

    def export(self, path: Path) -> None:
        """Write plain arrays, with each normalisation folded into its convolution."""
        self.eval()
        layers = {name: getattr(self, name) for name in ("eye", "hidden0", "hidden1", "output")}
        for number, block in enumerate(self.blocks):
            layers[f"conv{number}"] = nn.utils.fuse_conv_bn_eval(block[0], block[1])
        arrays = {}
        for name, layer in layers.items():
            weight = layer.weight.detach().movedim(1, -1).flatten(1).T
            arrays[f"{name}.weight"] = weight.contiguous().half().numpy()
            arrays[f"{name}.bias"] = layer.bias.detach().half().numpy()
        np.savez_compressed(path, **arrays)


def augment(crops: Tensor) -> Tensor:
    """Vary what differs between rendered and real eyes, and where the mesh puts the crop."""
    count, (height, width) = len(crops), crops.shape[2:]

    def uniform(low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(count, *shape)

    def chance(share: float) -> Tensor:
        return torch.rand(count, 1, 1, 1) < share

    values = crops.float() / 255
    values = (values / values.amax((2, 3), keepdim=True).clamp(min=0.02)).clamp(min=0.003)
    values = values ** uniform(-0.5, 0.5, 1, 1, 1).exp()
    for cells, strength in (((2, 3), 0.22), ((5, 8), 0.09), ((12, 18), 0.05)):
        field = torch.randn(count, 2, *cells) * uniform(0, strength, 1, 1, 1)
        values *= 1 + functional.interpolate(field, (height, width), mode="bilinear")
    blurred = functional.avg_pool2d(functional.pad(values, (1, 1, 1, 1), "replicate"), 3, 1)
    values = values.lerp(blurred, uniform(-0.8, 1, 1, 1, 1))
    spread = values.std((2, 3), keepdim=True)
    values += torch.randn_like(values) * spread * uniform(0, 0.25, 1, 1, 1) * chance(0.4)
    values *= crops.amax((2, 3), keepdim=True)

    scale, angle = uniform(0.9, 1.1, 1) * uniform(0.97, 1.03, 2), 0.06 * torch.randn(count, 2)
    tall = uniform(0.93, 1.07, 1)
    shift = torch.randn(count, 2, 2) * 0.8
    cos, sin = scale * angle.cos(), scale * angle.sin()
    high, wide = net.WINDOW
    rows = [
        [cos * wide / width, -sin * high / width, shift[..., 0] * 2 / width],
        [sin * wide / height, cos * tall * high / height, shift[..., 1] * 2 / height],
    ]
    matrices = torch.stack([torch.stack(row, -1) for row in rows], -2).flatten(0, 1)
    grid = functional.affine_grid(matrices, [2 * count, 1, high, wide], align_corners=False)
    # Real eyes arch more, and more variously, than the mesh's: bend the corners down or up.
    arch = uniform(-0.45, 0.1, 1, 1).repeat_interleave(2, 0)
    grid[..., 1] += arch * (grid[..., 0].square().clamp(max=0.5) - 0.08)
    values = values.view(2 * count, 1, height, width)
    return functional.grid_sample(values, grid, padding_mode="border", align_corners=False)


def true_gaze_deg(faces: dict[str, Array]) -> Array:
    return np.column_stack([faces["true_gaze_yaw_deg"], faces["true_gaze_pitch_deg"]])


def targets_of(faces: dict[str, Array]) -> Tensor:
    gaze = net.turn(net.to_vector(true_gaze_deg(faces)), -faces["roll"])
    seen = faces["true_fitted"] & (faces["true_eyes_visible"] > 0)
    columns = [gaze, faces["true_eye_openness"], seen, faces["true_fitted"]]
    return torch.from_numpy(np.column_stack(columns).astype(np.float32))


def loss_of(outputs: Tensor, targets: Tensor) -> Tensor:
    gaze, openness, seen, fitted = targets[:, :2], *targets[:, 2:].T
    error, log_sd = (outputs[:, :2] - gaze).abs(), outputs[:, 2:4].clamp(-5, 0)
    # A Laplace likelihood, tempered so that hard faces still pull on the direction.
    direction = (2**0.5 * error / log_sd.exp() + log_sd) * (log_sd.detach().exp() / 0.06) ** 0.3
    lids = (outputs[:, 4] - openness).abs() * seen
    flags = functional.binary_cross_entropy_with_logits(outputs[:, 5:], targets[:, 3:])
    return (direction.sum(1) * (0.1 + 0.9 * fitted)).mean() + 2 * lids.mean() + 2 * flags


def report(faces: dict[str, Array], weights: Path) -> str:
    """Score exported weights on open, visible eyes that look within 30° of the camera."""
    starts = range(0, len(faces["eyes"]), 256)
    batches = [{name: column[at : at + 256] for name, column in faces.items()} for at in starts]
    gaze = np.concatenate([net.estimate_gaze(batch, weights)["gaze_deg"] for batch in batches])
    truth = true_gaze_deg(faces)
    usable = faces["true_fitted"] & (faces["true_eyes_visible"] > 0)
    usable &= (faces["true_eye_openness"] > 0.4) & (np.hypot(*truth.T) < 30)
    yaw, pitch = np.abs(gaze - truth)[usable].mean(axis=0)
    return f"mean error on {usable.sum()} rendered faces: yaw {yaw:.2f}°, pitch {pitch:.2f}°"


def train(faces: dict[str, Array], epochs: int) -> GazeNetwork:
    torch.manual_seed(0)
    crops, targets = torch.from_numpy(faces["eyes"]), targets_of(faces)
    geometry = torch.from_numpy(net.geometry_of(faces))
    model = GazeNetwork().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    steps = len(crops) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, epochs * steps, pct_start=0.1)
    jitter = torch.tensor([0.08, 0.15, 0.1, 0.15])
    for epoch in range(epochs):
        total = 0.0
        for batch in torch.randperm(len(crops))[: steps * _BATCH].view(steps, _BATCH):
            pose = geometry[batch] + jitter * torch.randn(_BATCH, len(jitter))
            loss = loss_of(model(augment(crops[batch]), pose), targets[batch])
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5.0)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / steps:.3f}", flush=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("validation", type=Path)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("-o", "--out", type=Path, default=net.WEIGHTS)
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    train(load_crops(arguments.train), arguments.epochs).export(arguments.out)
    print(report(load_crops(arguments.validation), arguments.out))


if __name__ == "__main__":
    main()

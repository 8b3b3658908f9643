"""Train the gaze network on crops of rendered stills.

python -m recipes.screen.train_gaze TRAIN_STILLS VALIDATION_STILLS -o FILE [--epochs N]
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from lookwise.codes.arrays import Array
from lookwise.vision.faces import gaze_network as net
from recipes.screen.crops import load_crops

_BATCH, _REPORT_STEPS = 128, 250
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

    @classmethod
    def load(cls, path: Path) -> "GazeNetwork":
        """Read what `export` wrote. The normalisations stay folded in, and learn no more."""
        model, arrays = cls(), net.load_layers(path)
        for block in model.blocks:
            block[0].bias, block[1] = nn.Parameter(torch.empty(len(block[0].weight))), nn.Identity()
        for name, layer in model._layers().items():
            weight = torch.tensor(arrays[f"{name}.weight"]).T
            layer.weight.data = (
                weight.reshape(layer.weight.movedim(1, -1).shape).movedim(-1, 1).contiguous()
            )
            layer.bias.data = torch.tensor(arrays[f"{name}.bias"])
        return model

    def _layers(self) -> dict[str, nn.Module]:
        layers = {name: getattr(self, name) for name in ("eye", "hidden0", "hidden1", "output")}
        for number, (convolution, norm, _) in enumerate(self.blocks):
            folded = isinstance(norm, nn.Identity)
            layers[f"conv{number}"] = (
                convolution if folded else nn.utils.fuse_conv_bn_eval(convolution, norm)
            )
        return layers

    def export(self, path: Path) -> None:
        """Write plain arrays, with each normalisation folded into its convolution."""
        self.eval()
        arrays = {}
        for name, layer in self._layers().items():
            weight = layer.weight.detach().movedim(1, -1).flatten(1).T
            arrays[f"{name}.weight"] = weight.contiguous().half().numpy()
            arrays[f"{name}.bias"] = layer.bias.detach().half().numpy()
        np.savez_compressed(path, **arrays)


def augment(crops: Tensor, rendered: Tensor | float = 1.0) -> Tensor:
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
    arch = (uniform(-0.45, 0.1) * rendered).repeat_interleave(2)[:, None, None]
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
    """Give the mean loss of a batch. A target that is NaN teaches nothing."""
    known, targets = ~targets.isnan(), targets.nan_to_num()
    gaze, openness, seen, fitted = targets[:, :2], *targets[:, 2:].T
    error, log_sd = (outputs[:, :2] - gaze).abs(), outputs[:, 2:4].clamp(-5, 0)
    # A Laplace likelihood, tempered so that hard faces still pull on the direction.
    direction = (2**0.5 * error / log_sd.exp() + log_sd) * (log_sd.detach().exp() / 0.06) ** 0.3
    direction = (direction * known[:, :2]).sum(1) * (0.1 + 0.9 * fitted)
    lids = (outputs[:, 4] - openness).abs() * seen * known[:, 2]
    flags = functional.binary_cross_entropy_with_logits(
        outputs[:, 5:], targets[:, 3:], known[:, 3:].float()
    )
    return direction.mean() + 4 * lids.mean() + 2 * flags


def read_all(faces: dict[str, Array], weights: Path) -> dict[str, Array]:
    """Run exported weights on any number of faces."""
    starts = range(0, len(faces["eyes"]), 256)
    batches = ({name: column[at : at + 256] for name, column in faces.items()} for at in starts)
    parts = [net.estimate_gaze(batch, weights) for batch in batches]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def report(faces: dict[str, Array], weights: Path) -> str:
    """Score exported weights on open, visible eyes that look within 30° of the camera."""
    gaze, truth = read_all(faces, weights)["gaze_deg"], true_gaze_deg(faces)
    usable = faces["true_fitted"] & (faces["true_eyes_visible"] > 0)
    usable &= (faces["true_eye_openness"] > 0.4) & (np.hypot(*truth.T) < 30)
    yaw, pitch = np.abs(gaze - truth)[usable].mean(axis=0)
    return f"mean error on {usable.sum()} rendered faces: yaw {yaw:.2f}°, pitch {pitch:.2f}°"


def jittered(geometry: Tensor) -> Tensor:
    return geometry + torch.tensor([0.08, 0.15, 0.1, 0.15]) * torch.randn_like(geometry)


def fit(
    model: GazeNetwork,
    batches: Iterable[tuple[Tensor, Tensor, Tensor]],
    steps: int,
    rate: float,
    objective: Callable[[Tensor, Tensor], Tensor] = loss_of,
) -> GazeNetwork:
    """Learn from `steps` batches of augmented crops, geometry and targets."""
    model = model.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.998), use_buffers=True)
    total = 0.0
    for step, (windows, geometry, targets) in enumerate(batches, 1):
        loss = objective(model(windows, geometry), targets)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimiser.step()
        schedule.step()
        average.update_parameters(model)
        total += loss.item()
        if step % _REPORT_STEPS == 0:
            print(f"step {step}: loss {total / _REPORT_STEPS:.3f}", flush=True)
            total = 0.0
    return average.module


def train(faces: dict[str, Array], epochs: int) -> GazeNetwork:
    torch.manual_seed(0)
    crops, targets = torch.from_numpy(faces["eyes"]), targets_of(faces)
    geometry, steps = torch.from_numpy(net.geometry_of(faces)), len(crops) // _BATCH
    order = torch.cat([torch.randperm(len(crops))[: steps * _BATCH] for _ in range(epochs)])
    batches = (
        (augment(crops[b]), jittered(geometry[b]), targets[b]) for b in order.view(-1, _BATCH)
    )
    return fit(GazeNetwork(), batches, epochs * steps, 4e-3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("validation", type=Path)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("-o", "--out", type=Path, required=True)
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    train(load_crops(arguments.train), arguments.epochs).export(arguments.out)
    print(report(load_crops(arguments.validation), arguments.out))


if __name__ == "__main__":
    main()

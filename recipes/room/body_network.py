"""Train the body network on simulated bodies and on the keypoints of Pointing'04's heads.

python -m recipes.room.body_network poses.npz
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from lookwise.codes.arrays import Array, Floats
from lookwise.room import body_network as shipped
from lookwise.training.room import augment
from lookwise.training.room.fitting import seeded
from lookwise.vision.body_points import count_head_points, head_width, mirrored
from recipes.room.bodies import simulate_bodies

HIDDEN = (192, 128, 96)
LESSONS, EPOCHS, BATCH = 40, 8, 512
SIMULATED, REAL = 20_000, 400
"""The bodies of each kind in a lesson."""

_NOISE = np.array([0.035] * 5 + [0.09] * 12, np.float32)[:, None]  # in head widths


def examples(keypoints: Floats, gaze: Floats, *others: Array) -> tuple[Tensor, Tensor]:
    """Give the inputs and the truth of these bodies, each turned upright."""
    keypoints, turn = shipped.upright(keypoints)
    truth = np.column_stack([shipped.turned_back(gaze, 1 / turn), *others])
    rows = count_head_points(keypoints) >= 2
    inputs = shipped.network_inputs(keypoints[rows], turn[rows]).T
    return torch.from_numpy(np.ascontiguousarray(inputs)), torch.from_numpy(truth[rows]).float()


def simulated_examples(random: Generator) -> tuple[Tensor, Tensor]:
    bodies = simulate_bodies(SIMULATED, random)
    keypoints = augment.as_detected(bodies.keypoints, random)
    spread = random.uniform(0.2, 2.2, (SIMULATED, 1, 1)) * _NOISE
    keypoints[..., :2] += spread * random.standard_normal((SIMULATED, 17, 2))
    log_width = -np.log(np.maximum(head_width(keypoints), 0.1))
    hands = bodies.hands_depth / shipped.HANDS_UNIT
    return examples(keypoints, bodies.gaze, log_width, hands, bodies.posture)


def real_examples(poses: dict[str, Array], random: Generator) -> tuple[Tensor, Tensor]:
    """Only the direction is known of these, so their posture is -1."""
    rows = random.integers(len(poses["keypoints"]), size=REAL)
    keypoints, gaze = augment.shake(poses["keypoints"][rows], random), poses["directions"][rows]
    keypoints[::2], gaze[::2] = mirrored(keypoints[::2]), gaze[::2] * (-1, 1, 1)
    return examples(keypoints, gaze, *np.full((3, REAL), -1))


def losses(outputs: Tensor, truth: Tensor) -> Tensor:
    """Give the losses of the gaze, its spread, the width, the hands and the posture."""
    apart = (outputs[:, :3] - truth[:, :3]).norm(dim=1)
    error = torch.cosine_similarity(outputs[:, :3], truth[:, :3]).detach().clamp(-1, 1).acos()
    spread = error * (-outputs[:, 3]).exp() + outputs[:, 3]
    width, hands = ((outputs[:, 4:6] - truth[:, 3:5]).abs() * (truth[:, 5:] >= 0)).mean(dim=0)
    posture = functional.cross_entropy(outputs[:, 6:], truth[:, 5].long(), ignore_index=-1)
    return torch.stack([apart.mean(), 0.1 * spread.mean(), width, 0.3 * hands, 0.2 * posture])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path)
    poses, random = dict(np.load(parser.parse_args().real)), np.random.default_rng(0)
    parts = [
        part
        for _ in range(LESSONS)
        for part in (simulated_examples(random), real_examples(poses, random))
    ]
    inputs, truth = map(torch.cat, zip(*parts, strict=True))
    with seeded(0):
        sizes = pairwise([inputs.shape[1], *HIDDEN, len(shipped.OUTPUTS)])
        module = nn.Sequential(*(m for pair in sizes for m in (nn.Linear(*pair), nn.ReLU())))[:-1]
        optimiser = torch.optim.AdamW(module.parameters(), weight_decay=0.02, fused=True)
        steps = EPOCHS * (len(truth) // BATCH + 1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 4e-3, steps, pct_start=0.05, anneal_strategy="linear"
        )
        for epoch in range(EPOCHS):
            seen = []
            for rows in torch.randperm(len(truth)).split(BATCH):
                parts = losses(module(inputs[rows]), truth[rows])
                optimiser.zero_grad()
                parts.sum().backward()
                optimiser.step()
                schedule.step()
                seen.append(parts.detach())
            print(epoch, torch.stack(seen).mean(dim=0).numpy().round(3), flush=True)
    weights = {name: values.half().numpy() for name, values in module.state_dict().items()}
    np.savez_compressed(shipped.WEIGHTS, **weights)


if __name__ == "__main__":
    main()

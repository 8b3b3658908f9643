"""Train the networks that tell a child from an adult, and a head that is turned away.

python -m recipes.screen.train_appearance DATA_FOLDER TRAIN_STILLS VALIDATION_STILLS

One reads the mesh network's inner layers. The other reads the mesh's points, which are all that
older observations hold.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lookwise.codes.arrays import Array
from lookwise.screen.maturity import MATURITY_MODEL
from lookwise.vision.faces import appearance
from recipes.screen.crops import load_crops
from recipes.screen.real_crops import STRAY, load_real_crops

_STEPS, _BATCH, _HIDDEN = 1500, 256, 32
_AGE_LIMITS = (3, 10, 20)  # FairFace's bands
_FACING_DEG, _TURNED_DEG = 32, 46
_REAL_WEIGHT = 3  # against a rendered face


def _turned(angle_deg: Array, facing_deg: float, turned_deg: float) -> Array:
    return np.select([angle_deg <= facing_deg, angle_deg >= turned_deg], [0, 1], np.nan)


def rendered_targets(faces: dict[str, Array]) -> Array:
    """Give each face's age and whether it is turned, NaN where that cannot be told from it."""
    angle = np.hypot(faces["true_head_yaw_deg"], faces["true_head_pitch_deg"])
    turned = _turned(angle, _FACING_DEG, _TURNED_DEG)
    return np.column_stack(
        [np.where(faces["true_fitted"], faces["true_age_years"], np.nan), turned]
    )


def real_targets(faces: dict[str, Array]) -> Array:
    """Heads turn less than their markers. FairFace has no angles, so the mesh's own teach."""
    marker = np.fmax(np.abs(faces["true_head_yaw_deg"]), np.abs(faces["true_head_pitch_deg"]))
    clear = faces["presence"][faces["photo"]] > 0
    by_mesh = np.where(clear, np.hypot(*faces["mesh_head_deg"][faces["photo"]].T), np.nan)
    turned = np.where(
        np.isnan(marker), _turned(by_mesh, _FACING_DEG, _TURNED_DEG), _turned(marker, 30, 60)
    )
    on_face = faces["view"] != STRAY
    age = np.where(on_face, faces["true_age_years"], np.nan)
    return np.column_stack([age, np.where(on_face, turned, 0)])


def _loss(outputs: Tensor, targets: Tensor, limits: Tensor) -> Tensor:
    """An ordinal regression on the age bands, and a logistic one on the turn."""
    age, turned = targets.T
    younger = (age[:, None] < torch.tensor(_AGE_LIMITS)).float()
    by_age = functional.binary_cross_entropy_with_logits(
        outputs[:, :1] - limits, younger, (~age.isnan()).float()[:, None]
    )
    by_turn = functional.binary_cross_entropy_with_logits(
        outputs[:, 1], turned.nan_to_num(), (~turned.isnan()).float()
    )
    return 3 * by_age + by_turn


def train(inputs: Array, targets: Array, often: Array, noise: float) -> dict[str, Array]:
    """Give the layers. `noise`, in standard deviations, keeps them from leaning on any detail."""
    torch.manual_seed(0)
    values, wanted = torch.from_numpy(inputs), torch.from_numpy(targets).float()
    mean, sd = values.mean(0), values.std(0) + 1e-3
    hidden, output = nn.Linear(values.shape[1], _HIDDEN), nn.Linear(_HIDDEN, 2)
    limits = nn.Parameter(torch.tensor([4.0, 0.0, -2.0]))
    groups = [
        {"params": hidden.parameters(), "weight_decay": 1.0},
        {"params": [*output.parameters(), limits], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups)
    rates = [0.05 / values.shape[1] ** 0.5, 5e-3]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, _STEPS)
    grain = noise * torch.randn(16 * _BATCH, values.shape[1])
    drawn = torch.multinomial(torch.from_numpy(often), _STEPS * _BATCH, replacement=True)
    for batch in drawn.view(_STEPS, _BATCH):
        noisy = (values[batch] - mean) / sd + grain[torch.randint(len(grain), (_BATCH,))]
        optimiser.zero_grad()
        _loss(output(hidden(noisy).relu()), wanted[batch], limits).backward()
        optimiser.step()
        schedule.step()
    layers = {
        "hidden.weight": (hidden.weight / sd).T,
        "hidden.bias": hidden.bias - hidden.weight @ (mean / sd),
        "output.weight": output.weight.T,
        "output.bias": output.bias,
    }
    return {name: values.detach().numpy() for name, values in layers.items()}


def calibrated(layers: dict[str, Array], youth: Array, age: Array) -> dict[str, Array]:
    """Scale `youth` to the log odds of 3 to 9 years against an adult, on faces it did not see."""
    older_child, adult = youth[(age >= 3) & (age < 10)], youth[age >= 20]
    slope = (older_child.mean() - adult.mean()) / np.mean([older_child.var(), adult.var()])
    weight, bias = layers["output.weight"].copy(), layers["output.bias"].copy()
    weight[:, 0] *= slope
    bias[0] = slope * (bias[0] - (older_child.mean() + adult.mean()) / 2)
    return layers | {"output.weight": weight, "output.bias": bias}


def run(layers: dict[str, Array], inputs: Array) -> Array:
    hidden = np.maximum(inputs @ layers["hidden.weight"] + layers["hidden.bias"], 0)
    return hidden @ layers["output.weight"] + layers["output.bias"]


def report(outputs: Array, targets: Array) -> str:
    (youth, turned), (age, is_turned) = outputs.T, targets.T
    bands = {"under 3": age < 3, "3 to 9": (age >= 3) & (age < 10), "adult": age >= 20}
    lines = [
        f"  {name}: youth at 1, 50 and 99%: {np.percentile(youth[band], (1, 50, 99)).round(1)}, "
        f"above an adult's in {(youth[band, None] > youth[bands['adult']]).mean():.1%}"
        for name, band in bands.items()
    ]
    found = [f"{(turned[is_turned == truth] > 0).mean():.1%}" for truth in (1, 0)]
    return "\n".join(
        [*lines, f"  taken as turned: {found[0]} of those that are, {found[1]} of others"]
    )


def main() -> None:
    data, stills, validation = map(Path, sys.argv[1:4])
    real, rendered, others = (
        load_real_crops(data, stills),
        load_crops(stills),
        load_crops(validation),
    )
    targets = np.concatenate([real_targets(real), rendered_targets(rendered)])
    often = np.append(_REAL_WEIGHT * (real["split"] == "train"), np.ones(len(rendered["eyes"])))
    held_out = np.flatnonzero((real["split"] == "validation") & (real["presence"] > 0))
    for column, noise, path in (
        ("appearance", 1.0, appearance.WEIGHTS),
        ("shape", 0.05, MATURITY_MODEL),
    ):
        inputs = np.concatenate([real[column], rendered[column]]).reshape(len(targets), -1)
        layers = train(inputs, targets, often, noise)
        layers = calibrated(layers, run(layers, inputs[held_out])[:, 0], targets[held_out, 0])
        np.savez_compressed(path, **layers)
        print(f"{column}, real\n{report(run(layers, inputs[held_out]), targets[held_out])}")
        outputs = run(layers, others[column].reshape(len(others[column]), -1))
        print(f"{column}, rendered\n{report(outputs, rendered_targets(others))}")


if __name__ == "__main__":
    main()

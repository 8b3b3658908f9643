"""Train the small network that tells a child's face from an adult's, on rendered stills.

python -m recipes.screen.train_maturity TRAIN_STILLS VALIDATION_STILLS
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

from lookwise.codes.arrays import Array
from lookwise.screen.maturity import ADULT, MATURITY_MODEL, estimate_maturity, proportions_of
from recipes.screen.crops import load_crops

_STEPS = 3000
_NOISE = 0.3  # standard deviations, so that it leans on no fine detail of rendered faces


def train(faces: dict[str, Array]) -> dict[str, Array]:
    torch.manual_seed(0)
    features = torch.tensor(proportions_of(faces)[faces["true_fitted"]]).float()
    truth = torch.tensor(faces["true_age_years"][faces["true_fitted"]]).clamp(max=25).log1p()
    mean, sd = features.mean(0), features.std(0)
    hidden, output = nn.Linear(features.shape[1], 32), nn.Linear(32, 2)
    optimiser = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, _STEPS)
    for batch in torch.randint(len(features), (_STEPS, 256)):
        inputs = (features[batch] - mean) / sd
        maturity, log_sd = output(hidden(inputs + _NOISE * torch.randn_like(inputs)).relu()).T
        optimiser.zero_grad()
        (((maturity - truth[batch]) / log_sd.exp()) ** 2 / 2 + log_sd).mean().backward()
        optimiser.step()
        schedule.step()
    layers = {
        "hidden.weight": (hidden.weight / sd).T,
        "hidden.bias": hidden.bias - hidden.weight @ (mean / sd),
        "output.weight": output.weight.T,
        "output.bias": output.bias,
    }
    return {name: values.detach().numpy() for name, values in layers.items()}


if __name__ == "__main__":
    np.savez(MATURITY_MODEL, **train(load_crops(Path(sys.argv[1]))))
    held_out = load_crops(Path(sys.argv[2]))
    grown, age = estimate_maturity(held_out)[0] > ADULT, held_out["true_age_years"]
    for name, among in (("under 3", age < 3), ("over 18", age > 18)):
        share = grown[among & held_out["true_fitted"]].mean()
        print(f"rendered faces {name} taken as grown: {share:.1%}")

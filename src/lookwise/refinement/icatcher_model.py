"""The observation model of iCatcher+'s output: what a human codes, given what it said."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.refinement.features import Said
from lookwise.screen.time_model import normalised

ICATCHER_MODEL = Path(__file__).with_name("models") / "refine_icatcher.npz"
SWAPPED = [1, 0, 2, 3]
"""The order of `LABELS` with the sides swapped."""

Layers = list[Floats]
"""Each layer's weights, with its biases as the last row."""

_LAYERS = 3
_CHUNK = 2048


@dataclass(frozen=True)
class ObservationModel:
    exact: Layers
    rounded: Layers
    """For confidences with two decimals, which cannot tell 0.996 from 0.99999."""
    evidence_ms: float
    """The `TimeModel.evidence_ms` that suits these networks."""

    def chances(self, said: Said) -> Floats:
        """Give each step's probabilities of left, right and away."""
        layers, steps = self.rounded if said.is_rounded else self.exact, np.arange(len(said.label))
        chunks = np.split(steps, steps[_CHUNK::_CHUNK])
        return np.concatenate([chances_of(layers, said.features(at)) for at in chunks])

    def save(self, path: Path) -> None:
        layers = {str(place): layer for place, layer in enumerate(self.exact + self.rounded)}
        np.savez_compressed(path, allow_pickle=False, evidence_ms=self.evidence_ms, **layers)


def chances_of(layers: Layers, features: Floats) -> Floats:
    """Run a network on the features and on their mirror image, so that it favours no side."""

    def scores(values: Floats) -> Floats:
        values = values.reshape(len(values), -1)
        for layer in layers[:-1]:
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        return np.asarray(values @ layers[-1][:-1] + layers[-1][-1], float)

    mean = (scores(features) + scores(features[:, SWAPPED])[:, SWAPPED[:3]]) / 2
    return normalised(np.exp(mean - mean.max(axis=1, keepdims=True)))


@cache
def icatcher_model() -> ObservationModel:
    with np.load(ICATCHER_MODEL) as stored:
        layers = [stored[str(place)] for place in range(2 * _LAYERS)]
        return ObservationModel(layers[:_LAYERS], layers[_LAYERS:], float(stored["evidence_ms"]))

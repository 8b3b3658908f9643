"""The gaze networks, in NumPy alone. `lookwise.training` makes their weights."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.errors import UsageError
from lookwise.room.features import body_features, head_features, mirror_matrix
from lookwise.room.gaze import LEAST_HEAD_POINTS, Gaze, unit
from lookwise.vision.body_points import NAMES, count_head_points

Architecture = Literal["net", "net0", "relu", "body"]
"""The paper's network with gated units, without confidences, and with plain units; and ours."""

_BLOCK = 2048  # people at a time, so that the work stays in the processor's cache
_MIRROR_OUTPUT = np.array([[-1], [1], [1]], np.float32)


@dataclass(frozen=True)
class Network:
    """A network whose three outputs are a direction's x and y, and an uncertainty."""

    architecture: Architecture
    weights: Mapping[str, Floats]
    """`layers.<n>.weight` and `.bias`; for the paper's networks, also those of the input units."""
    keypoint_source: str
    """What gave the keypoints that it was trained for."""
    cone: tuple[float, float] = (0.0, 1.0)
    """Intercept and slope that turn the uncertainty into the logarithm of `cone90_deg`."""
    training: Mapping[str, Any] = field(default_factory=dict)
    symmetric: bool = False
    """For `body`: average with the mirror image's answer. A site's cameras are not symmetric."""
    uses_face: bool = False
    """Whether other sources are weighed in. Fine-tuning ends that, as it would undo the tuning."""

    def predict(self, keypoints: Floats) -> Gaze:
        """Estimate gaze from people × 17 × 3. With under two head points there is none."""
        if keypoints.shape[1:] != (len(NAMES), 3):
            raise UsageError(f"Keypoints must be people × 17 × 3, not {keypoints.shape}.")
        outputs = self.outputs(keypoints)
        outputs[count_head_points(keypoints) < LEAST_HEAD_POINTS] = np.nan
        log_cone = np.minimum(self.cone[0] + self.cone[1] * outputs[:, 2], 6)
        return Gaze(unit(outputs[:, :2]), np.minimum(np.exp(log_cone), 180))

    def outputs(self, keypoints: Floats) -> Floats:
        outputs = np.empty((3, len(keypoints)), np.float32)
        for start in range(0, len(keypoints), _BLOCK):
            block = slice(start, start + _BLOCK)
            outputs[:, block] = self._run(keypoints[block])
        return outputs.T

    def _run(self, keypoints: Floats) -> Floats:
        weight = self._layers[0][0]
        if self.architecture != "body":
            return self._dense(weight @ self._input_units(head_features(keypoints)))
        features = body_features(keypoints)
        if not self.symmetric:
            return self._dense(weight @ features)
        mirror = self._dense(self._mirrored_first_weight @ features) * _MIRROR_OUTPUT
        return (self._dense(weight @ features) + mirror) / 2

    def _input_units(self, features: Floats) -> Floats:
        weights = self.weights
        features[10:] -= weights["confidence_mean"]
        features[10:] /= weights["confidence_sd"]
        units = len(weights["unit_weight"])
        values = features[:units] * weights["unit_weight"][:, None] + weights["unit_bias"][:, None]
        np.maximum(values, 0, out=values)
        if self.architecture == "net":
            opening = weights["gate_weight"].reshape(2, 5, 1) * features[10:]
            values *= 0.5 + 0.5 * np.tanh(opening.reshape(10, -1) / 2)  # the sigmoid
        return np.asarray(values)

    def _dense(self, values: Floats) -> Floats:
        """Run the dense layers on the first one's product."""
        values += self._layers[0][1]
        for weight, bias in self._layers[1:]:
            values = weight @ np.maximum(values, 0, out=values)
            values += bias
        return values

    @cached_property
    def _layers(self) -> list[tuple[Floats, Floats]]:
        count = sum(name.startswith("layers.") for name in self.weights) // 2
        return [
            (self.weights[f"layers.{n}.weight"], self.weights[f"layers.{n}.bias"][:, None])
            for n in range(count)
        ]

    @cached_property
    def _mirrored_first_weight(self) -> Floats:
        return self._layers[0][0] @ mirror_matrix()

"""Screen models on disk."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

import cv2
import numpy as np

from lookwise.codes.arrays import Array
from lookwise.errors import InputError, UsageError
from lookwise.results.model_files import ModelFormat
from lookwise.results.records import Record
from lookwise.screen.calibration import Prior
from lookwise.screen.coder import LabModel
from lookwise.screen.learning.correction import Correction
from lookwise.screen.learning.crop_network import CropNetwork, Region
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.time_model import TimeModel
from lookwise.vision.faces.observer import face_models

FORMAT = ModelFormat("screen", version=1, most_bytes=2_000_000_000)
CROP_SIZES = range(32, 1025)

_CORRECTION = ("centre", "weights", "bias")


class _LabNumbers(Record):
    prior: Prior
    time_model: TimeModel
    gaze_network: str


@dataclass(frozen=True)
class ModelFile:
    path: Path
    model: LabModel | CropNetwork
    layout: str
    mirrored: bool
    """Whether its training videos were."""

    def check_fit(self, settings: ScreenSettings) -> None:
        """Refuse settings that the model does not suit."""
        if (self.layout == "single") != (settings.layout == "single"):
            cause = "it was trained for another layout"
            raise InputError(self.path, cause, f"Give --layout {self.layout}")
        if self.mirrored and settings.mirrored is None:
            cause = "it was trained on mirrored videos, so these may be mirrored too"
            raise InputError(self.path, cause, "Give --mirrored or --not-mirrored")


def save_model(
    model: LabModel | CropNetwork, path: Path, settings: ScreenSettings, training: Mapping[str, Any]
) -> None:
    """Write a model that was trained on videos coded with `settings`."""
    about: dict[str, Any] = {
        "layout": settings.layout,
        "mirrored": bool(settings.mirrored),
        "training": dict(training),
    }
    arrays: dict[str, Any]
    if isinstance(model, CropNetwork):
        about |= {"kind": "network", "region": model.region, "size": model.size}
        arrays = {"onnx": np.frombuffer(model.onnx, np.uint8)}
    else:
        about |= {"kind": "lab", "gaze_network": model.gaze_network or face_models()["gaze"]}
        about |= {"prior": asdict(model.prior), "time_model": asdict(model.time_model)}
        arrays = {} if model.correction is None else asdict(model.correction)
    FORMAT.write(path, about, arrays)


def load_model(path: Path) -> ModelFile:
    if not path.is_file():
        raise UsageError(f"{path}: no such model. {FORMAT.remedy}.")
    with FORMAT.read(path) as (about, arrays):
        model = _lab_model(about, arrays) if about["kind"] == "lab" else _network(about, arrays)
        return ModelFile(path, model, about["layout"], about["mirrored"])


def _lab_model(about: dict[str, Any], arrays: dict[str, Array]) -> LabModel:
    numbers = _LabNumbers.model_validate(about)
    prior, time = numbers.prior, numbers.time_model
    if max(map(abs, asdict(prior).values())) > 1000:
        raise ValueError("an angle is far too large")
    positive = (prior.boundary_sd_deg, prior.side_deg, prior.log_side_sd, prior.pitch_sd_deg)
    if not all(np.isfinite(values).all() for values in arrays.values()):
        raise ValueError("some of its numbers are not finite")
    if min(*positive, time.side_ms, time.away_ms, time.evidence_ms, time.sharpness) < 0.001:
        raise ValueError("a length or spread is not positive")
    if max(prior.log_side_sd, time.sharpness) > 10:
        raise ValueError("a spread or power is far too large")
    if not all(0 <= chance <= 1 for chance in (time.side_to_away, *time.unseen_away)):
        raise ValueError("a chance is not from 0 to 1")
    correction = Correction(*map(arrays.__getitem__, _CORRECTION)) if arrays else None
    return LabModel(prior, time, correction, numbers.gaze_network)


def _network(about: dict[str, Any], arrays: dict[str, Array]) -> CropNetwork:
    region, size = about["region"], about["size"]
    if region not in get_args(Region) or size not in CROP_SIZES:
        raise ValueError(f"it has {size} px crops of the {region}")
    network = CropNetwork(arrays["onnx"].tobytes(), region, size)
    try:
        trial = network.chances([np.zeros((size, size, 3), np.uint8)], False)
    except cv2.error as error:
        raise ValueError(str(error)) from error
    if not np.isfinite(trial).all():
        raise ValueError("some of its numbers are not finite")
    return network

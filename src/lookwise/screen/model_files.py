"""Screen models on disk: NumPy's `.npz` of plain arrays, with a JSON text under `about`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, get_args

import cv2
import numpy as np

from lookwise.codes.arrays import Array
from lookwise.codes.shapes import MALFORMED, check_shape, number, parse_json
from lookwise.errors import InputError, UsageError
from lookwise.formats.archives import read_arrays
from lookwise.results.files import atomic, sha256_of
from lookwise.screen.calibration import Prior
from lookwise.screen.coder import LabModel
from lookwise.screen.learning.correction import Correction
from lookwise.screen.learning.crop_network import CropNetwork, Region
from lookwise.screen.time_model import TimeModel
from lookwise.screen.visit import ScreenSettings
from lookwise.vision.faces.observer import face_models

FORMAT = "lookwise screen model"
FORMAT_VERSION = 1
CROP_SIZES = range(32, 1025)
MOST_BYTES = 2_000_000_000
"""When unpacked."""

_REMEDY = "Give a file that `lookwise train screen` wrote"
_CORRECTION = ("centre", "weights", "bias")
_TIME_MODEL = {field.name: number for field in fields(TimeModel)} | {
    "unseen_away": [number, number]
}


@dataclass(frozen=True)
class ModelFile:
    model: LabModel | CropNetwork
    sha256: str


def save_model(
    model: LabModel | CropNetwork, path: Path, settings: ScreenSettings, training: Mapping[str, Any]
) -> None:
    """Write a model that was trained on videos coded with `settings`."""
    about = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "layout": settings.layout,
        "mirrored": bool(settings.mirrored),
        "training": dict(training),
    }
    arrays: dict[str, Any]
    if isinstance(model, CropNetwork):
        about |= {"kind": "network", "region": model.region, "size": model.size}
        arrays = {"onnx": np.frombuffer(model.onnx, np.uint8)}
    else:
        about |= {"kind": "lab", "gaze_network": face_models()["gaze"]}
        about |= {"prior": asdict(model.prior), "time_model": asdict(model.time_model)}
        arrays = {} if model.correction is None else asdict(model.correction)
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, about=json.dumps(about, allow_nan=False), **arrays)


def load_model(path: str | Path, settings: ScreenSettings) -> ModelFile:
    """Read a model, and refuse one that does not suit `settings`."""
    path = Path(path)
    if not path.is_file():
        raise UsageError(f"{path}: no such model. {_REMEDY}.")
    try:
        arrays = read_arrays(path, MOST_BYTES)
        about = parse_json(str(arrays.pop("about")).encode())
        _check_fit(path, about, settings)
        model = _lab_model(about, arrays) if about["kind"] == "lab" else _network(about, arrays)
    except (*MALFORMED, cv2.error) as error:
        raise InputError(path, f"not a screen model ({str(error).strip()})", _REMEDY) from error
    return ModelFile(model, sha256_of(path))


def _check_fit(path: Path, about: dict[str, Any], settings: ScreenSettings) -> None:
    if about["format"] != FORMAT:
        raise ValueError(f"it is a {about['format']}")
    if about["format_version"] > FORMAT_VERSION:
        raise InputError(path, "a newer lookwise wrote it", "Upgrade lookwise")
    if about["kind"] == "lab" and about["gaze_network"] != face_models()["gaze"]:
        cause = "it was fitted to the gaze network of another version of lookwise"
        raise InputError(path, cause, "Run `lookwise train screen` again")
    if about["layout"] != settings.layout:
        raise InputError(
            path, "it was trained for another layout", f"Give --layout {about['layout']}"
        )
    if about["mirrored"] and settings.mirrored is None:
        cause = "it was trained on mirrored videos, so these may be mirrored too"
        raise InputError(path, cause, "Give --mirrored or --not-mirrored")


def _lab_model(about: dict[str, Any], arrays: dict[str, Array]) -> LabModel:
    check_shape(about, {"prior": {"*": number}, "time_model": _TIME_MODEL})
    prior = Prior(**about["prior"])
    time = TimeModel(**about["time_model"])
    positive = (prior.boundary_sd_deg, prior.side_deg, prior.log_side_sd, prior.pitch_sd_deg)
    if not all(np.isfinite(values).all() for values in arrays.values()):
        raise ValueError("some of its numbers are not finite")
    if min(*positive, time.side_ms, time.away_ms, time.evidence_ms, time.sharpness) < 0.001:
        raise ValueError("a length or spread is not positive")
    if max(prior.log_side_sd, time.sharpness) > 10:
        raise ValueError("a spread or power is far too large")
    if not all(0 <= chance <= 1 for chance in (time.side_to_away, *time.unseen_away)):
        raise ValueError("a chance is not from 0 to 1")
    return LabModel(
        prior, time, Correction(*map(arrays.__getitem__, _CORRECTION)) if arrays else None
    )


def _network(about: dict[str, Any], arrays: dict[str, Array]) -> CropNetwork:
    region, size = about["region"], about["size"]
    if region not in get_args(Region) or size not in CROP_SIZES:
        raise ValueError(f"it has {size} px crops of the {region}")
    network = CropNetwork(arrays["onnx"].tobytes(), region, size)
    if not np.isfinite(network.chances([np.zeros((size, size, 3), np.uint8)], False)).all():
        raise ValueError("some of its numbers are not finite")
    return network

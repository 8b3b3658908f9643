"""Screen models on disk: NumPy's `.npz` of plain arrays, with a JSON text under `about`."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

import cv2
import numpy as np

from lookwise.arrays import Array
from lookwise.codes.files import atomic, sha256_of
from lookwise.errors import InputError, UsageError
from lookwise.screen.calibration import Prior
from lookwise.screen.coder import LabModel
from lookwise.screen.correction import Correction
from lookwise.screen.crop_network import CropNetwork, Region
from lookwise.screen.session import ScreenSettings
from lookwise.screen.time_model import TimeModel
from lookwise.vision.face_observer import face_models

FORMAT = "lookwise screen model"
FORMAT_VERSION = 1
CROP_SIZES = range(32, 1025)

_MOST_BYTES = 2_000_000_000
_REMEDY = "Give a file that `lookwise train screen` wrote"
_CORRECTION = ("centre", "weights", "bias")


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
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("it is over 2 GB")
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        about = json.loads(str(arrays.pop("about")))
        _check_fit(path, about, settings)
        model = _lab_model(about, arrays) if about["kind"] == "lab" else _network(about, arrays)
    except (LookupError, TypeError, ValueError, zipfile.BadZipFile, zlib.error, cv2.error) as error:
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
    prior = Prior(**about["prior"])
    time = TimeModel(**about["time_model"])
    positive = (prior.boundary_sd_deg, prior.side_deg, prior.log_side_sd, prior.pitch_sd_deg)
    numbers = (*about["prior"].values(), *about["time_model"].values(), *arrays.values())
    if not all(np.isfinite(values).all() for values in numbers):
        raise ValueError("some of its numbers are not finite")
    if min(*positive, time.side_ms, time.away_ms, time.evidence_ms) <= 0:
        raise ValueError("a length or spread is not positive")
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

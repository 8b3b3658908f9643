"""Gaze models on disk: NumPy's `.npz` of plain arrays, with a JSON text under `about`."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, get_args

import numpy as np

from lookwise.codes.files import atomic, sha256_of
from lookwise.errors import InputError, UsageError
from lookwise.room.gaze import GazeModel
from lookwise.room.geometry import Geometry
from lookwise.room.networks import Architecture, Network

FORMAT = "lookwise room model"
FORMAT_VERSION = 1
SHIPPED = {
    name: Path(__file__).with_name("models") / f"{name}.npz" for name in ("default", "paper")
}
GEOMETRY = "geometry"

_MOST_BYTES = 200_000_000
_REMEDY = "Give a file that `lookwise train room` wrote"


def load_model(model: str | Path = "default") -> GazeModel:
    """Load `default`, `paper`, `geometry`, or a model file."""
    return Geometry() if model == GEOMETRY else load_network(model)


def model_identity(model: str | Path) -> str:
    """Give the hash that `run.json` records."""
    return GEOMETRY if model == GEOMETRY else sha256_of(_path_of(model))


def load_network(model: str | Path) -> Network:
    path = _path_of(model)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("it is far too large")
        with np.load(path, allow_pickle=False) as stored:
            about = json.loads(str(stored["about"]))
            if about["format"] != FORMAT:
                raise ValueError(f"its format is {about['format']}")
            if about["format_version"] > FORMAT_VERSION:
                raise InputError(path, "a newer lookwise wrote it", "Upgrade lookwise")
            weights = {name: stored[name].astype(np.float32) for name in stored if name != "about"}
        return _checked(about, weights)
    except (LookupError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(path, f"not a room model ({error})", _REMEDY) from error


def save_network(network: Network, path: Path) -> None:
    about = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "architecture": network.architecture,
        "keypoint_source": network.keypoint_source,
        "cone": network.cone,
        "symmetric": network.symmetric,
        "uses_face": network.uses_face,
        "training": dict(network.training),
    }
    arrays: dict[str, Any] = {"about": json.dumps(about), **network.weights}
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def _checked(about: dict[str, Any], weights: dict[str, Any]) -> Network:
    if about["architecture"] not in get_args(Architecture):
        raise ValueError(f"unknown architecture {about['architecture']}")
    intercept, slope = map(float, about["cone"])
    network = Network(
        about["architecture"],
        weights,
        str(about["keypoint_source"]),
        (intercept, slope),
        about["training"],
        symmetric=bool(about.get("symmetric")),
        uses_face=bool(about.get("uses_face")),
    )
    if not all(np.isfinite(values).all() for values in (*weights.values(), network.cone)):
        raise ValueError("some of its numbers are not finite")
    network.outputs(np.ones((2, 17, 3)))  # fails if the layers do not fit together
    return network


def _path_of(model: str | Path) -> Path:
    path = SHIPPED.get(model, Path(model)) if isinstance(model, str) else model
    if not path.is_file():
        raise UsageError(f"No model {model}. Give default, paper, geometry or a model file.")
    return path

"""Gaze models on disk."""

from pathlib import Path
from typing import Any, get_args

import numpy as np

from lookwise.errors import UsageError
from lookwise.results.files import sha256_of
from lookwise.results.model_files import ModelFormat
from lookwise.room import body_network
from lookwise.room.gaze import GazeModel
from lookwise.room.geometry import Geometry
from lookwise.room.networks import Architecture, Network

FORMAT = ModelFormat("room", version=1, most_bytes=200_000_000)
SHIPPED = {
    name: Path(__file__).with_name("models") / f"{name}.npz" for name in ("default", "paper")
}
GEOMETRY = "geometry"


def load_model(model: str | Path = "default") -> GazeModel:
    """Load `default`, `paper`, `geometry`, or a model file."""
    return Geometry() if model == GEOMETRY else load_network(model)


def model_hashes(model: str | Path) -> dict[str, str]:
    """Give the hashes that `run.json` records: the model's, and that of the body network."""
    own = GEOMETRY if model == GEOMETRY else sha256_of(_path_of(model))
    return {"gaze": own, "body_network": sha256_of(body_network.WEIGHTS)}


def load_network(model: str | Path) -> Network:
    with FORMAT.read(_path_of(model)) as (about, arrays), np.errstate(all="ignore"):
        return _checked(about, {name: a.astype(np.float32) for name, a in arrays.items()})


def save_network(network: Network, path: Path) -> None:
    about = {
        "architecture": network.architecture,
        "keypoint_source": network.keypoint_source,
        "cone": network.cone,
        "symmetric": network.symmetric,
        "uses_face": network.uses_face,
        "training": dict(network.training),
    }
    FORMAT.write(path, about, network.weights)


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
    trial = network.outputs(np.ones((2, 17, 3)))  # fails if the layers do not fit together
    if not all((np.abs(values) < 1e9).all() for values in (*weights.values(), network.cone, trial)):
        raise ValueError("some of its numbers are huge or not finite")
    return network


def _path_of(model: str | Path) -> Path:
    path = SHIPPED.get(model, Path(model)) if isinstance(model, str) else model
    if not path.is_file():
        raise UsageError(f"No model {model}. Give default, paper, geometry or a model file.")
    return path

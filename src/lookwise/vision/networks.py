"""Running Google's pretrained networks."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.arrays import Array, Picture
from lookwise.errors import LookwiseError
from lookwise.vision.graphs import Graph, start
from lookwise.vision.quantising import Usual, quantise

_FOLDER = Path(__file__).with_name("pretrained")
HASHES: dict[str, str] = {
    Path(name).stem: sha256
    for name, sha256 in json.loads(_FOLDER.with_suffix(".json").read_bytes()).items()
}
USUAL_VALUES = Path(__file__).with_name("usual_values.npz")
"""For each tensor that is quantised, as `network:tensor`: its low, its high and its means."""

_QUANTISED = ("pose_detection", "pose_landmark_full")
_OUTPUTS_USED = {"pose_landmark_full": (0, 1, 3, 4)}  # its mask takes over a quarter of its time
_INNER_OUTPUTS = {"face_landmark": (83, 113)}  # its last layers of 24 × 24 and of 12 × 12 cells
_loaded = threading.local()
_cores = ContextVar("cores", default=1)


class Network:
    """One network with a square RGB input. It serves one thread: get it with `load_network`."""

    def __init__(self, content: bytes, cores: int = 1) -> None:
        self._interpreter = start(content, cores)
        (entry,) = self._interpreter.get_input_details()
        self.size = int(entry["shape"][1])
        self._input = self._interpreter.tensor(entry["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, crop: Picture, low: float = 0.0) -> list[Array]:
        """Run on a `size` × `size` crop, whose 0 to 255 becomes `low` to 1. Gives the outputs."""
        values: Any = self._input()[0]
        values[:] = crop
        values *= (1 - low) / 255
        if low:
            values += low
        del values  # LiteRT refuses to run while a view of its memory is alive
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


def load_network(name: str) -> Network:
    """Give this thread's copy of a network."""
    networks: dict[str, Network] = vars(_loaded)
    cores = _cores.get()
    if (key := f"{name} on {cores}") not in networks:
        networks[key] = Network(_prepared(name), cores)
    return networks[key]


@contextmanager
def on_cores(cores: int) -> Iterator[None]:
    """Spread each of this thread's networks over some cores, which changes none of its numbers."""
    token = _cores.set(cores)
    try:
        yield
    finally:
        _cores.reset(token)


def published(name: str) -> bytes:
    """Give a network's file as Google made it."""
    path = _FOLDER / f"{name}.tflite"
    if not path.is_file():
        raise LookwiseError(f"{path} is absent. Install lookwise again with pip.")
    return path.read_bytes()


def graph_of(name: str) -> Graph:
    """Give a network with the outputs that we use."""
    graph = Graph(published(name))
    used = _OUTPUTS_USED.get(name, range(len(graph.outputs)))
    graph.outputs = [*(graph.outputs[place] for place in used), *_INNER_OUTPUTS.get(name, ())]
    return graph


@cache
def _prepared(name: str) -> bytes:
    if name not in (*_QUANTISED, *_OUTPUTS_USED, *_INNER_OUTPUTS):
        return published(name)
    graph = graph_of(name)
    if name in _QUANTISED:
        quantise(graph, _usual_values(name))
    return graph.content()


def _usual_values(name: str) -> dict[int, Usual]:
    with np.load(USUAL_VALUES) as stored:
        own = {key: stored[key].astype(np.float32) for key in stored if key.startswith(name)}
    return {
        int(key.split(":")[1]): Usual(float(row[0]), float(row[1]), row[2:])
        for key, row in own.items()
    }

"""Running Google's pretrained networks."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter

from lookwise.codes.arrays import Array, Picture
from lookwise.errors import LookwiseError
from lookwise.vision.network_pruning import exposing, pruned

_FOLDER = Path(__file__).with_name("pretrained")
HASHES: dict[str, str] = {
    Path(name).stem: sha256
    for name, sha256 in json.loads(_FOLDER.with_suffix(".json").read_bytes()).items()
}
_OUTPUTS_USED = {"pose_landmark_full": (0, 1, 3, 4)}  # its mask takes over a quarter of its time
_INNER_OUTPUTS = {"face_landmark": (83, 113)}  # its last layers of 24 × 24 and of 12 × 12 cells
_loaded = threading.local()
_cores = ContextVar("cores", default=1)
_first_load = threading.Lock()
_announced = threading.Event()


class Network:
    """One network with a square RGB input. It serves one thread: get it with `load_network`."""

    def __init__(self, name: str, cores: int) -> None:
        path = _FOLDER / f"{name}.tflite"
        if not path.is_file():
            raise LookwiseError(f"{path} is absent. Install lookwise again with pip.")
        content = path.read_bytes()
        if name in _OUTPUTS_USED:
            content = pruned(content, _OUTPUTS_USED[name])
        if name in _INNER_OUTPUTS:
            content = exposing(content, _INNER_OUTPUTS[name])
        with _without_announcement():
            self._interpreter = Interpreter(model_content=content, num_threads=cores)
            self._interpreter.allocate_tensors()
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
        networks[key] = Network(name, cores)
    return networks[key]


@contextmanager
def on_cores(cores: int) -> Iterator[None]:
    """Spread each of this thread's networks over some cores, which changes none of its numbers."""
    token = _cores.set(cores)
    try:
        yield
    finally:
        _cores.reset(token)


@contextmanager
def _without_announcement() -> Iterator[None]:
    """Hide the line that LiteRT's C++ writes to stderr on its first load."""
    with _first_load:
        if _announced.is_set():
            yield
            return
        stderr = os.dup(2)
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
            _announced.set()

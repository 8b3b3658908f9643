"""Measure what the pose networks' layers usually hold, which quantising them needs.

python -m recipes.room.usual_values DATA
"""

import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Picture
from lookwise.vision.crops import Square
from lookwise.vision.graphs import Kind
from lookwise.vision.networks import USUAL_VALUES, Network, graph_of

LAYERS = {"pose_detection": (slice(2, 84), -1.0), "pose_landmark_full": (slice(2, 66), 0.0)}
"""The layers whose outputs are quantised, and what black is in the input.

The channels of the first layers differ too much in size, and the last ones give the answers.
"""
_UNPACKING = Kind.DEQUANTIZE, Kind.DENSIFY  # these only turn stored weights into plain ones
_PICTURES = 80
_UNCLIPPED = 90  # percent of the pictures
_BORDERS = cv2.BORDER_REFLECT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_CONSTANT


def crops(data: Path, size: int) -> Iterator[Picture]:
    """Give photos of people at many sizes and tilts, from FairFace and Pointing'04 in turn."""
    random, heads = np.random.default_rng(0), sorted(data.glob("head-poses/**/*.jpg"))
    with zipfile.ZipFile(data / "fairface/images.zip") as archive:
        faces = [name for name in archive.namelist() if name.endswith(".jpg")]
        for number in range(_PICTURES):
            if number % 2:
                jpeg = heads[random.integers(len(heads))].read_bytes()
            else:
                jpeg = archive.read(faces[random.integers(len(faces))])
            photo = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
            whole = Square.around(photo)
            side = whole.side * np.exp(random.uniform(0, 1.5))
            below, tilt = side * random.uniform(0, 0.25), random.normal(0, 0.3)
            view = Square(whole.x, whole.y + below, side, tilt)
            yield view.cut(photo, size, _BORDERS[number // 2 % len(_BORDERS)])


def usual_values(data: Path, name: str) -> dict[str, Array]:
    graph, (chosen, black) = graph_of(name), LAYERS[name]
    layers = [one for one in graph.needed_for(graph.outputs) if graph.kind(one) not in _UNPACKING]
    tensors = [layer.outputs[0] for layer in layers[chosen]]
    network = Network(graph.content(tensors))
    seen = [
        [(one.min(), one.max(), *one.mean(axis=(0, 1))) for one in network(crop, black)]
        for crop in crops(data, network.size)
    ]
    values = {}
    for tensor, rows in zip(tensors, map(np.array, zip(*seen, strict=True)), strict=True):
        low = min(np.percentile(rows[:, 0], 100 - _UNCLIPPED), 0)
        high = max(np.percentile(rows[:, 1], _UNCLIPPED), 0)
        values[f"{name}:{tensor}"] = np.array([low, high, *rows[:, 2:].mean(axis=0)], np.float16)
    return values


if __name__ == "__main__":
    each = [usual_values(Path(sys.argv[1]), name) for name in LAYERS]
    np.savez(USUAL_VALUES, **{key: row for values in each for key, row in values.items()})

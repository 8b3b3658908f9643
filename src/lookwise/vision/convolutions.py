"""The convolutions with which our own networks begin, run in LiteRT."""

import threading
from collections.abc import Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from lookwise.codes.arrays import Array
from lookwise.vision.graphs import Graph, Kind, start

_RELU = schema.ActivationFunctionType.RELU
_BY_ONE = np.array([(0, 0), (1, 1), (1, 1), (0, 0)], np.int32)


class Convolutions(threading.local):
    """Layers that each pad by one and end in a ReLU. Each thread gets its own copy."""

    def __init__(
        self,
        shape: tuple[int, int, int, int],
        sizes: Sequence[tuple[int, int, int]],
        weights: Sequence[tuple[Array, Array]],
    ) -> None:
        """`shape` is of the crops that run at once, and `sizes` are channels, kernel and stride.

        Each layer has a matrix, with a column for each channel, and a bias.
        """
        graph, (count, height, width, depth) = Graph(), shape
        graph.inputs = [last := graph.add_tensor(shape)]
        for (channels, kernel, stride), (matrix, bias) in zip(sizes, weights, strict=True):
            padded = graph.add_tensor((count, height + 2, width + 2, depth))
            graph.add_layer(Kind.PAD, [last, graph.add_constant(_BY_ONE)], padded)
            filters = matrix.T.reshape(channels, kernel, kernel, depth)
            height, width = ((side + 2 - kernel) // stride + 1 for side in (height, width))
            last = graph.add_layer(
                Kind.CONV_2D,
                [padded, graph.add_constant(filters), graph.add_constant(bias)],
                graph.add_tensor((count, height, width, depth := channels)),
                schema.Conv2DOptionsT(schema.Padding.VALID, stride, stride, _RELU),
            )
        self._interpreter = start(graph.content([last]))
        self._input, self._output, self._count = graph.inputs[0], last, count

    def __call__(self, crops: Array) -> Array:
        """Give the last layer of each crop as a row. Their number is a multiple of the shape's."""
        rows = []
        for first in range(0, len(crops), self._count):
            self._interpreter.set_tensor(self._input, crops[first : first + self._count])
            self._interpreter.invoke()
            rows.append(self._interpreter.get_tensor(self._output))
        return np.array(rows).reshape(len(crops), -1)

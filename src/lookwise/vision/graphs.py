"""A network as LiteRT stores it, to be changed before it is started."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import ArrayLike

from lookwise.codes.arrays import Array

Kind = schema.BuiltinOperator
Layer = Any
"""A `schema.OperatorT`. Its `inputs` and `outputs` are the numbers of tensors."""

_SCHEMA_VERSION = 3
_TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "int32": schema.TensorType.INT32,
    "int8": schema.TensorType.INT8,
}
_first_load = threading.Lock()
_announced = threading.Event()


class Graph:
    def __init__(self, content: bytes = b"") -> None:
        """Read a `.tflite` file, or begin an empty one."""
        body = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        empty = schema.ModelT(_SCHEMA_VERSION, [], [body], buffers=[schema.BufferT()])
        # Its own types allow None for every field.
        self._model = cast(Any, schema.ModelT.InitFromPackedBuf(content, 0) if content else empty)
        (self._body,) = self._model.subgraphs
        self.inputs: list[int] = [int(tensor) for tensor in self._body.inputs]
        self.outputs: list[int] = [int(tensor) for tensor in self._body.outputs]
        self.layers: list[Layer] = self._body.operators

    def kind(self, layer: Layer) -> int:
        code = self._model.operatorCodes[layer.opcodeIndex]
        return int(max(code.builtinCode, code.deprecatedBuiltinCode))

    def shape(self, tensor: int) -> list[int]:
        return list(self._body.tensors[tensor].shape)

    def add_tensor(self, shape: Sequence[int], dtype: str = "float32") -> int:
        self._body.tensors.append(schema.TensorT(shape=list(shape), type=_TYPES[dtype]))
        return len(self._body.tensors) - 1

    def add_constant(self, values: Array) -> int:
        tensor = self.add_tensor(values.shape, values.dtype.name)
        self._body.tensors[tensor].buffer = len(self._model.buffers)
        self._model.buffers.append(schema.BufferT(np.frombuffer(values.tobytes(), np.uint8)))
        return tensor

    def set_scale(self, tensor: int, scale: ArrayLike, zero: int = 0, axis: int = 0) -> int:
        """Have whole numbers stand for `scale * (number - zero)`, with scales along an axis."""
        scales = np.ravel(scale).astype(np.float32)
        self._body.tensors[tensor].quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=np.full(len(scales), zero, np.int64), quantizedDimension=axis
        )
        return tensor

    def add_layer(self, kind: int, inputs: Sequence[int], output: int, options: Any = None) -> int:
        codes = self._model.operatorCodes
        codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=kind, builtinCode=kind))
        layer = schema.OperatorT(len(codes) - 1, list(inputs), [output], builtinOptions=options)
        if options is not None:
            layer.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
        self.layers.append(layer)
        return output

    def needed_for(self, tensors: Sequence[int]) -> list[Layer]:
        needed, layers = set(tensors), []
        for layer in reversed(self.layers):
            if not needed.isdisjoint(layer.outputs):
                needed.update(layer.inputs)
                layers.append(layer)
        return layers[::-1]

    def content(self, outputs: Sequence[int] | None = None) -> bytes:
        """Give a `.tflite` file that computes the outputs, or these tensors, and nothing else."""
        body = self._body
        body.inputs, body.outputs = self.inputs, list(self.outputs if outputs is None else outputs)
        body.operators = self.needed_for(body.outputs)
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def start(content: bytes, cores: int = 1) -> Interpreter:
    with _without_announcement():
        interpreter = Interpreter(model_content=content, num_threads=cores)
        interpreter.allocate_tensors()
    return interpreter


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

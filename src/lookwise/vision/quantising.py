"""Running the middle of a network on 8-bit whole numbers, which is about twice as fast."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from lookwise.codes.arrays import Array, Floats
from lookwise.vision.graphs import Graph, Kind, Layer

_CHANNEL_AXES = {Kind.CONV_2D: 0, Kind.DEPTHWISE_CONV_2D: 3}
_MOVING = (Kind.PAD, Kind.RESIZE_BILINEAR, Kind.DEPTH_TO_SPACE)
_MOST_BIAS = 2**29  # leaves room for the sum in 32 bits


@dataclass(frozen=True)
class Usual:
    """What a tensor holds on ordinary pictures."""

    low: float
    high: float
    means: Floats
    """Of each channel."""


def quantise(graph: Graph, usual: Mapping[int, Usual]) -> None:
    """Change each layer whose input and output are among the `usual` tensors."""
    weights, layers, graph.layers = _unpacked(graph), graph.layers, []
    twins: dict[int, int] = {}
    steps: dict[int, tuple[float, int]] = {}

    def add_twin(tensor: int, step_and_zero: tuple[float, int]) -> int:
        twins[tensor], steps[tensor] = graph.add_tensor(graph.shape(tensor), "int8"), step_and_zero
        return graph.set_scale(twins[tensor], *step_and_zero)

    for layer in layers:
        kind, first, output = graph.kind(layer), layer.inputs[0], layer.outputs[0]
        if first not in usual or output not in usual:
            graph.layers.append(layer)
            continue
        for tensor in layer.inputs:
            if tensor in usual and tensor not in twins:
                graph.add_layer(Kind.QUANTIZE, [tensor], add_twin(tensor, _steps(usual[tensor])))
        layer.inputs = [twins.get(tensor, tensor) for tensor in layer.inputs]
        if kind in _CHANNEL_AXES:
            _round_weights(graph, layer, weights, steps[first][0], usual[first].means)
        own = steps[first] if kind in _MOVING else _steps(usual[output])
        layer.outputs = [add_twin(output, own)]
        graph.layers.append(layer)
        graph.add_layer(Kind.DEQUANTIZE, layer.outputs, output)  # dropped unless a layer needs it


def _unpacked(graph: Graph) -> dict[int, Array]:
    """Give the weights as plain numbers. They are stored sparse, and in half precision."""
    tensors = [layer.outputs[0] for layer in graph.layers if graph.kind(layer) == Kind.DEQUANTIZE]
    plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES  # XNNPACK keeps weights to itself
    content = graph.content(tensors)
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=plain)
    interpreter.allocate_tensors()
    interpreter.invoke()
    return {tensor: interpreter.get_tensor(tensor) for tensor in tensors}


def _steps(usual: Usual) -> tuple[float, int]:
    """Give what one step of 255 is worth, and the number that stands for zero."""
    step = (usual.high - usual.low) / 255
    return step, round(-128 - usual.low / step)


def _round_weights(
    graph: Graph, layer: Layer, weights: Mapping[int, Array], input_step: float, means: Floats
) -> None:
    kernel, bias = (weights[tensor] for tensor in layer.inputs[1:])
    axis = _CHANNEL_AXES[graph.kind(layer)]
    others = tuple(other for other in range(kernel.ndim) if other != axis)
    steps = np.maximum(np.abs(kernel).max(others) / 127, np.abs(bias) / input_step / _MOST_BIAS)
    spread = np.expand_dims(steps := steps.clip(1e-7), others)
    whole = np.rint(kernel / spread)
    # Rounding shifts a channel's mean, and such shifts would add up from layer to layer.
    bias = bias - ((whole * spread - kernel) * means).sum(others)
    whole_bias = np.rint(bias / (steps * input_step)).astype(np.int32)
    layer.inputs[1:] = (
        graph.set_scale(graph.add_constant(whole.astype(np.int8)), steps, axis=axis),
        graph.set_scale(graph.add_constant(whole_bias), steps * input_step),
    )

"""Changing which outputs a network gives, before it is loaded.

Lists of the FlatBuffer are edited in place. LiteRT's own classes for the format take
0.1 s to do the same, which is what the cut saves on a photo.
"""

import struct
from collections.abc import Sequence

# The places of the fields in their tables, from TensorFlow Lite's schema.fbs.
_MODEL_GRAPHS = 2
_GRAPH_OUTPUTS, _GRAPH_OPERATORS = 2, 3
_OPERATOR_INPUTS, _OPERATOR_OUTPUTS = 1, 2


def pruned(content: bytes, outputs: Sequence[int]) -> bytes:
    """Give a `.tflite` file that computes only these of its outputs, to the same numbers."""
    (graph,) = (_follow(content, at) for at in _list(content, _follow(content, 0), _MODEL_GRAPHS))
    output_list = _list(content, graph, _GRAPH_OUTPUTS)
    operator_list = _list(content, graph, _GRAPH_OPERATORS)
    tensors = [_number(content, output_list[place]) for place in outputs]
    needed, kept = set(tensors), []
    for operator in (_follow(content, at) for at in reversed(operator_list)):
        takes, gives = (
            {_number(content, at) for at in _list(content, operator, field)}
            for field in (_OPERATOR_INPUTS, _OPERATOR_OUTPUTS)
        )
        if gives & needed:
            needed |= takes
            kept.append(operator)
    distances = [operator - at for operator, at in zip(reversed(kept), operator_list, strict=False)]
    edited = bytearray(content)
    for places, values in ((output_list, tensors), (operator_list, distances)):
        struct.pack_into(f"<{len(values) + 1}i", edited, places.start - 4, len(values), *values)
    return bytes(edited)


def exposing(content: bytes, tensors: Sequence[int]) -> bytes:
    """Give a `.tflite` file that has these inner tensors as outputs, after its own."""
    (graph,) = (_follow(content, at) for at in _list(content, _follow(content, 0), _MODEL_GRAPHS))
    outputs = [*(_number(content, at) for at in _list(content, graph, _GRAPH_OUTPUTS)), *tensors]
    edited = bytearray(content + bytes(-len(content) % 4))
    # The longer list goes at the file's end, and the graph is pointed to it.
    reference = _field(content, graph, _GRAPH_OUTPUTS)
    struct.pack_into("<i", edited, reference, len(edited) - reference)
    return bytes(edited + struct.pack(f"<{len(outputs) + 1}i", len(outputs), *outputs))


def _number(content: bytes, at: int, kind: str = "<i") -> int:
    return int(struct.unpack_from(kind, content, at)[0])


def _follow(content: bytes, at: int) -> int:
    """A reference is the distance from itself to its table or list."""
    return at + _number(content, at)


def _field(content: bytes, table: int, field: int) -> int:
    layout = table - _number(content, table)
    return table + _number(content, layout + 4 + 2 * field, "<H")


def _list(content: bytes, table: int, field: int) -> range:
    """Give the place of each entry of a table's list. Its length stands before the first."""
    start = _follow(content, _field(content, table, field))
    return range(start + 4, start + 4 + 4 * _number(content, start), 4)

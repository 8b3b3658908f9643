"""Reading JSON, and checking that it has the shape that the code relies on.

A shape is a type, None, a set of allowed words, a test, a tuple of alternatives, a list of one
shape (any number of items) or of several (exactly those), or a dict of fields. A field whose name
ends in `?` may be absent, and `*` stands for every field.
"""

import json
import re
from typing import Any

Shape = Any

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What Python raises when it parses or uses content of the wrong form."""

_HALF_CHARACTER = re.compile(r"\\u[dD][89a-fA-F]")


def parse_json(content: bytes) -> Any:
    """Half a character, as JavaScript leaves when it cuts an emoji, becomes `?`."""
    text = content.decode(json.detect_encoding(content))
    value = json.loads(text)
    if _HALF_CHARACTER.search(text):
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def number(value: Any) -> bool:
    """The shape of a number that can be computed with."""
    return type(value) in (int, float) and abs(value) < 1e15


def check_shape(value: Any, shape: Shape, place: str = "", *, whole: bool = True) -> None:
    """Raise `ValueError` for the first misfit. Unless `whole`, fields outside lists may lack."""
    if isinstance(shape, tuple):
        if any(_fits(value, simple) for simple in shape[:-1]):
            return
        shape = shape[-1]  # only the last alternative may have parts
    if isinstance(shape, dict) and isinstance(value, dict):
        for key, part in shape.items():
            for name in value if key == "*" else [key.removesuffix("?")]:
                if name in value:
                    check_shape(value[name], part, f"{place}.{name}", whole=whole)
                elif whole and name == key:
                    raise ValueError(f"it lacks {f'{place}.{name}'[1:]}")
    elif isinstance(shape, list) and isinstance(value, list) and len(shape) in (1, len(value)):
        for index, item in enumerate(value):
            check_shape(item, shape[index % len(shape)], f"{place}.{index}")
    elif not _fits(value, shape):
        raise ValueError(f"{place[1:] or 'its content'} cannot be {value!r:.40}")


def _fits(value: Any, shape: Shape) -> bool:
    if isinstance(shape, type):
        return type(value) is shape
    if isinstance(shape, set):
        return isinstance(value, str) and value in shape
    return bool(shape(value)) if callable(shape) else shape is None and value is None

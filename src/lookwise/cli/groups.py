"""Options that several commands share, defined once as the parameters of a function."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

Command = Callable[..., None]
Chosen = Callable[[], dict[str, Any]]
"""Gives what the user chose in a group of options, as keyword arguments for the library."""


def with_groups(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Replace each named parameter of a command with the options of a group's function.

    The command receives that function with the user's values filled in, and calls it when it is
    ready for its imports and errors.
    """
    options = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            for name, group in groups.items():
                chosen = {option: values.pop(option) for option in options[name]}
                values[name] = partial(group, **chosen)
            command(**values)

        parameters = [
            option.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for option in (options[name].values() if name in groups else [own])
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {option.name: option.annotation for option in parameters}
        return run

    return decorate

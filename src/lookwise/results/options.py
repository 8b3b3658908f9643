"""Remembering options from one run to the next."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from lookwise.errors import UsageError

ALL = "all"


@dataclass(frozen=True)
class Choices:
    """What one call says of the options that are remembered.

    >>> choices = Choices({"layout": "sides", "mirrored": None}, {"layout": "single"})
    >>> choices.over({"layout": "sides", "mirrored": True})
    ({'layout': 'single', 'mirrored': True}, ['--mirrored'])
    """

    defaults: Mapping[str, Any]
    given: Mapping[str, Any]
    """An option that is absent or None was not given."""
    forget: Collection[str] = ()

    def __post_init__(self) -> None:
        if unknown := self._forgotten - {*self.defaults, ALL}:
            names = ", ".join(name.replace("_", "-") for name in self.defaults)
            raise UsageError(f"--forget takes {names} or {ALL}, and not {min(unknown)}.")

    @property
    def _forgotten(self) -> set[str]:
        names = [self.forget] if isinstance(self.forget, str) else self.forget
        return {name.lower().lstrip("-").replace("-", "_") for name in names}

    def forgets(self, name: str) -> bool:
        return bool(self._forgotten & {name, ALL})

    def over(self, stored: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """Give each option's value, and those that were kept, as they would be typed."""
        given = {name: value for name, value in self.given.items() if value is not None}
        kept = {
            name: stored[name]
            for name, default in self.defaults.items()
            if name not in given and not self.forgets(name) and stored.get(name, default) != default
        }
        return {**self.defaults, **kept, **given}, [_typed(*pair) for pair in kept.items()]


def _typed(name: str, value: Any) -> str:
    option = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{option}" if value else f"--not-{option}"
    parts = value if type(value) in (list, tuple) else [value]
    words = [f"{part:g}" if isinstance(part, float) else str(part) for part in parts]
    if any(mark in word for word in words for mark in "={"):  # too much to show in a line
        return f"--{option}"
    return " ".join([f"--{option}", *words]).strip()

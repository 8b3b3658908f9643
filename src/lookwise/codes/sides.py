"""Whose left is meant: the one place that relates the image's sides to the participant's."""

from dataclasses import dataclass
from typing import Literal

OPPOSITE = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Mirroring:
    """Whether a recording is mirrored, and how that is known."""

    state: Literal["yes", "no", "assumed no"] = "assumed no"
    evidence: str = "none"

    @classmethod
    def stated(cls, mirrored: bool | None) -> "Mirroring":
        """Take the user's word, where None means that they gave none."""
        if mirrored is None:
            return cls()
        return cls("yes" if mirrored else "no", "stated by the user")

    @property
    def mirrored(self) -> bool:
        return self.state == "yes"

    def convert(self, look: str) -> str:
        """Turn the image's side into the participant's, or back. Other looks are unchanged."""
        return look if self.mirrored else OPPOSITE.get(look, look)

"""What each way of finding trials gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Presentation:
    """One showing of a stimulus. Times count from the recording's first frame."""

    stimulus: str
    onset_ms: float
    offset_ms: float
    confidence: float
    """From 0.5, for the least that is accepted, to 1. It ranks rows, and is no probability."""
    trial: str = ""
    """Its name, where a log gives one."""
    exclude_reason: str = ""


@dataclass(frozen=True)
class Found:
    presentations: list[Presentation]
    notes: list[str]
    """What was left out or is in doubt."""


def clock(time_ms: float) -> str:
    """Give a time as a player shows it, such as 2:05.3."""
    minutes, seconds = divmod(round(max(time_ms, 0) / 1000, 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"

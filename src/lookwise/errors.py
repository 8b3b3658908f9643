"""The errors that a user can act on."""

from pathlib import Path

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What Python raises when it parses or uses content of the wrong form."""


class LookwiseError(Exception):
    """Base of the errors whose message is meant for the user."""


class UsageError(LookwiseError, ValueError):
    """The call itself is wrong, whatever the inputs hold. Commands exit with status 2."""


class InputError(LookwiseError):
    """One input cannot be used. Commands go on with the others and exit with status 1."""

    def __init__(self, path: Path | str, cause: str, remedy: str) -> None:
        super().__init__(path, cause, remedy)
        self.path, self.cause, self.remedy = Path(path), cause, remedy

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}. {self.remedy}."


class WorkerDied(Exception):
    """A call ended the process that ran it, on each attempt."""

"""A study's run in the background, which the page watches and can stop."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from lookwise.errors import InputError, LookwiseError
from lookwise.review.steps import Plan, Step, steps_of


class _Stopped(Exception):
    pass


def plain(error: Exception) -> str:
    """Say what went wrong, with a file's name and not its whole path."""
    if isinstance(error, InputError):
        return f"{error.path.name}: {error.cause}. {error.remedy}."
    if isinstance(error, OSError):
        cause = f"{error.filename or 'A file'} cannot be used ({error.strerror or error})"
        return f"{cause}. Check that the disk is there, has room, and lets you write."
    if isinstance(error, LookwiseError):
        return str(error)
    return f"lookwise failed with {error!r}. Please report this."


class Running:
    """It begins at once. Starting its plan again goes on from what is already on disk."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._steps = plan, steps_of(plan)
        self.state = "running"
        """And then `stopping`, `stopped`, `failed` or `done`."""
        self._step, self._name, self._share = 0, "", 0.0
        self._failures: list[str] = []
        self._warnings: list[str] = []
        self._began = time.monotonic()
        self._thread = threading.Thread(target=self._run, args=[self._steps], daemon=True)
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self._thread.is_alive()

    def stop(self, *, wait: bool = False) -> None:
        if self.state == "running":
            self.state = "stopping"
        if wait:
            self._thread.join()

    def status(self) -> dict[str, Any]:
        spent_s = time.monotonic() - self._began
        return {
            "state": self.state,
            "plan": self.plan.model_dump(exclude_none=True),
            "steps": [{"title": step.title, "command": step.command} for step in self._steps],
            "step": self._step,
            "name": self._name,
            "share": self._share,
            "left_s": spent_s * (1 / self._share - 1) if self._share > 0.03 else None,
            "failures": self._failures,
            "warnings": self._warnings,
        }

    def _progress(self, name: str, share: float) -> None:
        if self.state == "stopping":
            raise _Stopped
        self._name, self._share = name, share

    def _run(self, steps: Sequence[Step]) -> None:
        try:
            for self._step, step in enumerate(steps):
                self._began = time.monotonic()
                self._progress("", 0)
                failures, warnings = step.run(self._progress)
                self._failures += map(plain, failures)
                self._warnings += warnings
            self._step, self.state = len(steps), "done"
        except _Stopped:
            self.state = "stopped"
        except Exception as error:  # the page is the only place where the user would see it
            self._failures.append(plain(error))
            self.state = "failed"

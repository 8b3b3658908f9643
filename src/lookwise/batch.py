"""Many inputs at once, where one that fails does not stop the rest."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from lookwise.errors import InputError, UsageError

Result = TypeVar("Result")
Progress = Callable[[str, float], None]
"""Called, from any thread, with the recording in hand and the share of the batch that is done."""

_MOST_WORKERS = 8  # the networks release Python's lock, but the code between them does not


class Input(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def path(self) -> Path: ...


Item = TypeVar("Item", bound=Input)


@dataclass(frozen=True)
class Batch(Generic[Result]):
    """The results of the inputs that were done, in input order, and the errors of the others."""

    results: list[Result] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)


@dataclass(frozen=True)
class Work:
    """What a batch lends to the job of one input."""

    executor: Executor
    """Runs chunks."""
    advance: Callable[[float], None]
    """Reports a further share of this job as done. Raises once the batch is interrupted."""

    def part(self, share: float) -> "Work":
        """Give the `Work` of a step that makes up `share` of this job."""
        return Work(self.executor, lambda done: self.advance(done * share))


def run_batch(
    items: Sequence[Item],
    job: Callable[[Item, Work], Result],
    *,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Batch[Result]:
    """Run `job` on each item. Jobs share one pool for their chunks, so no core idles."""
    if workers is not None and workers < 1:
        raise UsageError("The number of workers must be 1 or more.")
    workers = workers or min(os.cpu_count() or 1, _MOST_WORKERS)
    tally = _Tally(items, progress)

    def attempt(place: int, item: Item) -> Result | InputError:
        try:
            return job(item, Work(chunk_pool, lambda share: tally.advance(place, share)))
        except InputError as error:
            return error
        except OSError as error:
            cause = f"{error.strerror or error} ({error.filename or 'while reading or writing'})"
            return InputError(item.path, cause, "Check permissions and free space")
        finally:
            tally.advance(place, 1.0)

    with (
        threadpool_limits(1),
        ThreadPoolExecutor(workers) as chunk_pool,
        ThreadPoolExecutor(workers + 1) as job_pool,
    ):
        try:
            outcomes = list(job_pool.map(attempt, range(len(items)), items))
        finally:
            tally.stopped = True
    return Batch(
        [outcome for outcome in outcomes if not isinstance(outcome, InputError)],
        [outcome for outcome in outcomes if isinstance(outcome, InputError)],
    )


def steps_of(progress: Progress | None, name: str, jobs: int = 1) -> Callable[[float], None]:
    """Give a function that adds a share of one of several equal jobs to a progress bar."""
    done = 0.0

    def advance(share: float) -> None:
        nonlocal done
        done += share / jobs
        if progress is not None:
            progress(name, min(done, 1.0))

    return advance


class _Tally:
    """The share of a batch that is done, with each input weighed by its size."""

    def __init__(self, items: Sequence[Input], progress: Progress | None) -> None:
        self.stopped = False
        self._items, self._progress = items, progress
        sizes = [item.path.stat().st_size + 1 if item.path.exists() else 1 for item in items]
        total = sum(sizes)
        self._weights = [size / total for size in sizes]
        self._left = [1.0] * len(items)
        self._done = 0.0
        self._lock = threading.Lock()

    def advance(self, place: int, share: float) -> None:
        if self.stopped:
            raise KeyboardInterrupt
        if self._progress is not None:
            with self._lock:
                share = min(share, self._left[place])
                self._left[place] -= share
                self._done += share * self._weights[place]
                self._progress(self._items[place].name, min(self._done, 1.0))

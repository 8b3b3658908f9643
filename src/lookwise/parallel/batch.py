"""Many inputs at once, where one that fails does not stop the rest."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Generic, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from lookwise.errors import InputError, LookwiseError
from lookwise.parallel.workers import count_workers, open_executor

Result = TypeVar("Result")
Progress = Callable[[str, float], None]
"""Called, from any thread, with the recording in hand and the share of the batch that is done."""

_POLL_S = 0.1  # on Windows, Ctrl+C does not end a wait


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
    advance: Callable[[float], None]
    """Reports a further share of this job as done. Raises once the batch is interrupted."""
    cores: int = 1
    """This job's share of the local workers, which a lone photo would otherwise leave idle."""

    def part(self, share: float) -> "Work":
        """Give the `Work` of a step that makes up `share` of this job."""
        return replace(self, advance=lambda done: self.advance(done * share))

    def check(self) -> None:
        """Raise if the batch is interrupted."""
        self.advance(0)

    def run(self, calls: Sequence[tuple[Callable[[], Result], float]]) -> list[Result]:
        """Have the workers make calls, each given with its share. One failure drops the rest."""
        shares = {self.executor.submit(call): share for call, share in calls}
        ended: SimpleQueue[Future[Result]] = SimpleQueue()
        for future in shares:
            future.add_done_callback(ended.put)
        try:
            for _ in shares:
                future = _next(ended, self.check)
                future.result()
                self.advance(shares[future])
        finally:
            for future in shares:
                future.cancel()
        return [future.result() for future in shares]


def _next(queue: SimpleQueue[Result], meanwhile: Callable[[], None]) -> Result:
    while True:
        with suppress(Empty):
            return queue.get(timeout=_POLL_S)
        meanwhile()


def run_batch(
    items: Sequence[Item],
    job: Callable[[Item, Work], Result],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Batch[Result]:
    """Run `job` on each item, in threads. Jobs share the workers, so that none idles."""
    workers = count_workers(workers, scheduler)
    cores = 1 if scheduler else max(workers // max(len(items), 1), 1)
    tally = _Tally(items, progress)

    def attempt(place: int, item: Item) -> Result | InputError:
        try:
            return job(item, Work(executor, partial(tally.advance, place), cores))
        except Exception as error:
            return _as_failure(item.path, error)
        finally:
            tally.advance(place, 1.0)

    with (
        threadpool_limits(1),
        ThreadPoolExecutor(2 * workers) as threads,
        open_executor(workers, scheduler) as executor,
    ):
        try:
            jobs = [threads.submit(attempt, *pair) for pair in enumerate(items)]
            for future in jobs:
                while not wait([future], _POLL_S).done:
                    pass
                future.result()
        except BaseException as error:
            tally.stopped_by = error
            threads.shutdown(wait=False, cancel_futures=True)
            raise
    outcomes = [future.result() for future in jobs]
    return Batch(
        [outcome for outcome in outcomes if not isinstance(outcome, InputError)],
        [outcome for outcome in outcomes if isinstance(outcome, InputError)],
    )


def _as_failure(path: Path, error: Exception) -> InputError:
    """Say what went wrong with one input. Raise what would go wrong with all of them."""
    if isinstance(error, InputError):
        return error
    if isinstance(error, LookwiseError):
        raise error
    if isinstance(error, OSError):
        cause = f"{error.strerror or error} ({error.filename or 'while reading or writing'})"
        remedy = "Check permissions and free space, and run this again"
    else:
        cause, remedy = f"lookwise failed on it with {error!r}", "Please report this"
    failure = InputError(path, cause, remedy)
    failure.__cause__ = error
    return failure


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
        self.stopped_by: BaseException | None = None
        self._items, self._progress = items, progress
        sizes = [item.path.stat().st_size + 1 if item.path.exists() else 1 for item in items]
        total = sum(sizes)
        self._weights = [size / total for size in sizes]
        self._left = [1.0] * len(items)
        self._done = 0.0
        self._lock = threading.Lock()

    def advance(self, place: int, share: float) -> None:
        if self.stopped_by is not None:
            raise self.stopped_by
        if self._progress is not None and share:
            with self._lock:
                share = min(share, self._left[place])
                self._left[place] -= share
                self._done += share * self._weights[place]
                try:
                    self._progress(self._items[place].name, min(self._done, 1.0))
                except BaseException as error:  # the caller's way to stop a batch
                    self.stopped_by = error
                    raise

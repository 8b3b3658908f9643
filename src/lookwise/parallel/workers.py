"""Where videos are decoded: an `Executor` of local processes, or of a Dask cluster.

On either, a call that kills its process raises `WorkerDied` and harms no other call.
"""

import atexit
import gc
import os
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import current_process
from typing import Any, TypeVar

from loky import ProcessPoolExecutor, cpu_count

from lookwise.errors import UsageError, WorkerDied

Result = TypeVar("Result")

_MOST_WORKERS = 8  # by default: each takes memory, and laptops have few faster cores
_CLUSTER_WORKERS = 32
_ATTEMPTS = 2
_IDLE_S, _WATCH_S = 60, 0.25
# Otherwise NumPy starts a thread for each core in each process.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ENVIRONMENT = dict.fromkeys((*_THREAD_COUNTS, "PYTHONSAFEPATH"), "1")
_ENVIRONMENT["LOKY_MAX_MEMORY_LEAK_SIZE"] = "2e9"  # or it takes the frames of a 4K video for a leak

_spares: defaultdict[int, list[ProcessPoolExecutor]] = defaultdict(list)
"""By parent. They outlive a batch, since starting one costs as much as a short clip."""
_lock = threading.Lock()


def count_workers(workers: int | None, scheduler: str | None) -> int:
    if workers is not None and workers < 1:
        raise UsageError("The number of workers must be 1 or more.")
    return workers or (_CLUSTER_WORKERS if scheduler else min(int(cpu_count()), _MOST_WORKERS))


@contextmanager
def open_executor(workers: int, scheduler: str | None) -> Iterator[Executor]:
    """Leaving the block gives up the calls that have not ended."""
    executor: Executor
    if scheduler is not None:
        from lookwise.parallel.cluster import Cluster

        executor = Cluster(scheduler)
    elif current_process().daemon:  # a worker of the caller's own pool, which may start no process
        executor = ThreadPoolExecutor(workers)
    else:
        executor = LocalProcesses(workers)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def start_worker_early(module: str) -> None:
    """Have a process import a module meanwhile, while the caller does its own slow imports."""
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")  # their idle threads spin, on cores that the workers need
    if not (spare := _spares[os.getpid()]):
        spare.append(_new_process())
        spare[0].submit(_load, module)


class LocalProcesses(Executor):
    """Each process is a pool of its own, because a death breaks the whole pool that it is in.

    They are loky's, which do not run the caller's script again and so need no `__main__` guard.
    """

    def __init__(self, count: int) -> None:
        self._minders = ThreadPoolExecutor(count)
        self._busy: set[ProcessPoolExecutor] = set()
        self._closed = False

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return self._minders.submit(self._run, fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if cancel_futures:
            with _lock:
                self._closed, busy, self._busy = True, self._busy, set()
            for process in busy:
                process.shutdown(kill_workers=True)
        self._minders.shutdown(wait, cancel_futures=cancel_futures)

    def _run(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
        spare = _spares[os.getpid()]
        for attempt in range(_ATTEMPTS):
            with _lock:
                if self._closed:
                    break
                process = spare.pop() if spare and not attempt else _new_process()
                self._busy.add(process)
            alive = True
            try:
                result: Result = process.submit(fn, *args, **kwargs).result()
                return result
            except BrokenExecutor:
                alive = False
            finally:
                with _lock:
                    if alive and process in self._busy:
                        spare.append(process)
                    self._busy.discard(process)
        raise WorkerDied


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        1, timeout=_IDLE_S, initializer=_serve, initargs=[os.getpid()], env=_ENVIRONMENT
    )


def _serve(parent: int) -> None:
    """Leave Ctrl+C to the parent, and end with it even if it is killed."""
    import psutil

    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_S)
        os._exit(1)

    atexit.register(gc.freeze)  # the parent waits for its end, and collecting would take 0.1 s
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _load(module: str) -> None:
    import_module(module)

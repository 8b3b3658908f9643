"""The `Executor` of a Dask cluster. Paths and settings go to it, and files are shared on disk."""

from collections.abc import Callable
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    InvalidStateError,
    ThreadPoolExecutor,
)
from contextlib import suppress
from typing import Any, TypeVar

from lookwise.errors import LookwiseError, UsageError, WorkerDied
from lookwise.version import __version__

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise UsageError(
        'A scheduler needs Dask. In lookwise\'s folder, run: pip install ".[cluster]"'
    ) from error

Result = TypeVar("Result")


class Cluster(Executor):
    """Dask itself gives a dead worker's call to another."""

    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler
        try:
            if not scheduler.strip():  # Dask would take an address from its own settings
                raise ValueError("the address is empty")
            self._client = Client(scheduler, set_as_default=False)
        except (OSError, ValueError) as error:
            cause = f'No Dask scheduler answers at "{scheduler}" ({error})'
            raise UsageError(f"{cause}. Start it, and give the address that it prints.") from error
        self._suspects = ThreadPoolExecutor(1)

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        future: Future[Result] = Future()

        def send() -> Any:
            task = self._client.submit(_as_version, __version__, fn, *args, pure=False, **kwargs)
            future.add_done_callback(lambda _: task.release())
            return task

        def settle(result: Callable[[], Result], alone: bool) -> None:
            with suppress(InvalidStateError):  # it was cancelled
                try:
                    if not future.cancelled():
                        future.set_result(result())
                except KilledWorker:
                    if alone:
                        future.set_exception(WorkerDied())
                    else:  # Dask also blames the calls that were only waiting at a dying worker
                        self._suspects.submit(settle, lambda: send().result(), True)
                except CancelledError:
                    lost = f"The scheduler at {self._scheduler} has gone"
                    future.set_exception(LookwiseError(f"{lost}. Start it, and run this again."))
                except Exception as error:
                    future.set_exception(error)

        send().add_done_callback(lambda task: settle(task.result, False))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close()
        self._suspects.shutdown(wait, cancel_futures=cancel_futures)


def _as_version(version: str, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
    if version != __version__:
        found = f"A worker has lookwise {__version__}, and this machine {version}"
        raise UsageError(f"{found}. Start the workers from the same environment.")
    return fn(*args, **kwargs)

"""Decoding again in a process of its own, so that frames and edits never wait for it.

The process reads one `run.json` path a line. When its input ends, even because the server was
killed, it finishes what it was given.
"""

import json
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

from lookwise.correcting import studies_of, update_result, update_study
from lookwise.errors import LookwiseError

_PAUSE_S = 0.3  # edits come in bursts
_LONG_PAUSE_S = 5.0  # measuring a whole study is worth it only in a lull


class Updater:
    """The server's side of the worker."""

    def __init__(self) -> None:
        self.errors: dict[Path, str] = {}
        """Why the tables of a result or a study could not be written."""
        self._process: subprocess.Popen[bytes] | None = None
        self._listener: threading.Thread | None = None
        self._lock = threading.Lock()

    def ask(self, run_file: Path) -> None:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                command = [sys.executable, "-P", "-m", __name__]
                self._process = subprocess.Popen(command, 0, None, subprocess.PIPE, subprocess.PIPE)
                self._listener = threading.Thread(
                    target=self._listen, args=[self._process], daemon=True
                )
                self._listener.start()
            assert self._process.stdin is not None
            with suppress(
                OSError
            ):  # it has just died; the edit is safe, and the next one restarts it
                self._process.stdin.write(json.dumps(str(run_file)).encode() + b"\n")

    def close(self) -> None:
        """Wait until every table is written."""
        with self._lock:
            if self._process and self._process.stdin and self._listener:
                self._process.stdin.close()
                self._listener.join()
                self._process.wait()
            self._process = None

    def _listen(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout is not None
        with process.stdout:
            for path, error in map(json.loads, process.stdout):
                self.errors = {p: e for p, e in (self.errors | {Path(path): error}).items() if e}


def _attempt(update: Callable[[Path], None], path: Path) -> None:
    try:
        update(path)
        said = ""
    except (LookwiseError, OSError) as error:
        said = str(error)
    except Exception as error:  # one result must not stop the others' tables
        said = f"{path}: {error!r}"
    with suppress(OSError):  # the server is gone
        sys.stdout.buffer.raw.write(json.dumps([str(path), said]).encode() + b"\n")  # type: ignore[attr-defined]


def _work() -> None:
    asked: queue.Queue[Path | None] = queue.Queue()

    def read() -> None:
        for line in sys.stdin.buffer:
            asked.put(Path(json.loads(line)))
        asked.put(None)

    threading.Thread(target=read, daemon=True).start()
    results: set[Path] = set()
    studies: set[Path] = set()
    ended = False
    while not ended:
        with suppress(queue.Empty):
            path = asked.get(timeout=_PAUSE_S if results else _LONG_PAUSE_S if studies else None)
            ended = path is None
            if path is not None:
                results.add(path)
                continue
        lull = ended or not results
        studies |= studies_of(results)
        while results:
            _attempt(update_result, results.pop())
        while studies and lull:
            _attempt(update_study, studies.pop())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, which then waits
    with threadpool_limits(1):
        _work()

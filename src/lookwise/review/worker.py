"""Decoding again in a process of its own, so that frames and edits never wait for it.

The process reads one `run.json` path a line. When its input ends, even because the server was
killed, it finishes what it was given.
"""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from lookwise.analysis.folders import studies_of, update
from lookwise.errors import LookwiseError
from lookwise.results.result import Result
from lookwise.results.studies import Study, find_results
from lookwise.review.gaze_labels import ALL_LABELS, gather_labels

# Ctrl+C is for the server alone, which then waits for the worker.
_OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
_RETRIES = 5
_PAUSE_S = 0.3  # edits come in bursts
_LONG_PAUSE_S = 5.0  # measuring a whole study is worth it only in a lull


class Updater:
    """The server's side of the worker."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.errors: dict[Path, str] = {}
        """Why the tables of a result or a study could not be written."""
        self.pending: set[Path] = set()
        self._worker: tuple[subprocess.Popen[bytes], threading.Thread] | None = None
        self._lock = threading.Lock()

    def ask(self, run_file: Path) -> None:
        with self._lock:
            if self._worker is None or not self._worker[1].is_alive():
                command = [sys.executable, "-P", "-m", __name__, str(self._folder)]
                pipe = subprocess.PIPE
                process = subprocess.Popen(
                    command, bufsize=0, stdin=pipe, stdout=pipe, **_OWN_GROUP
                )
                listener = threading.Thread(target=self._listen, args=[process], daemon=True)
                self._worker = process, listener
                listener.start()
            self.pending.add(run_file)
            assert self._worker[0].stdin is not None
            with suppress(OSError, ValueError):  # it has just died, which the listener reports
                self._worker[0].stdin.write(json.dumps(str(run_file)).encode() + b"\n")

    def close(self) -> None:
        """Wait until every table is written."""
        with self._lock:
            if self._worker is not None and self._worker[0].stdin is not None:
                self._worker[0].stdin.close()
                self._worker[1].join()

    def _listen(self, process: "subprocess.Popen[bytes]") -> None:
        with process:
            for path, error in map(json.loads, process.stdout or ()):
                self.errors = {p: e for p, e in (self.errors | {Path(path): error}).items() if e}
                self.pending.discard(Path(path))
        lost, self.pending = self.pending, set()
        if process.returncode:
            remedy = "Its edits are saved: run `lookwise review --apply`"
            self.errors = self.errors | {
                path: f"{path}: decoding was cut off. {remedy}." for path in lost
            }


def _patiently(item: Result | Study[Any]) -> None:
    """Windows replaces no file that is open, and the server may be reading one just now."""
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            return update(item)
        time.sleep(_PAUSE_S)
    return update(item)


def _attempt(item: Result | Study[Any]) -> None:
    path = item.run_file if isinstance(item, Result) else item.record_file
    try:
        _patiently(item)
        said = ""
    except (LookwiseError, OSError) as error:
        said = str(error)
    except Exception as error:  # one result must not stop the others' tables
        said = f"{path}: {error!r}"
    with suppress(OSError):  # the server is gone
        os.write(sys.stdout.fileno(), json.dumps([str(path), said]).encode() + b"\n")


def _work(folder: Path, measuring: Executor) -> None:
    asked: queue.Queue[Path | None] = queue.Queue()

    def read() -> None:
        for line in sys.stdin.buffer:
            asked.put(Path(json.loads(line)))
        asked.put(None)

    threading.Thread(target=read, daemon=True).start()
    results: set[Result] = set()
    studies: dict[Study[Any], None] = {}  # in order, since a measure may be of a Lookit study
    ended = False
    while not ended:
        with suppress(queue.Empty):
            path = asked.get(timeout=_PAUSE_S if results else _LONG_PAUSE_S if studies else None)
            ended = path is None
            if path is not None:
                results.add(Result.of(path))
                continue
        lull = ended or not results
        studies |= dict.fromkeys(studies_of(folder, results) if results else ())
        has_room = any(result.file("gaze.csv").is_file() for result in results)
        while results:
            _attempt(results.pop())
        if has_room and (folder / ALL_LABELS).is_file():  # its people may have changed
            with suppress(LookwiseError, OSError):  # the next click says why
                gather_labels(find_results(folder), folder)
        if lull:
            for study in studies:
                measuring.submit(_attempt, study)
            studies.clear()


if __name__ == "__main__":
    with threadpool_limits(1), ThreadPoolExecutor(1) as pool:
        _work(Path(sys.argv[1]), pool)

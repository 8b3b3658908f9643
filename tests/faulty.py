"""Faults that a test sets up inside the processes that it starts, and checks of what is left."""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

FAULTS = __file__
VIDEOS = ("a", "b", "c")


def _on_opening(name, act):
    import av

    real = av.open

    def opened(file, *args, **options):
        if str(file).endswith(name):
            act()
        return real(file, *args, **options)

    av.open = opened


def crash_the_decoder(name, only_once=False):
    def crash():
        with suppress(FileExistsError):
            Path("crashed").touch(exist_ok=not only_once)
            os._exit(139)

    _on_opening(name, crash)


def hang_on_second_chunk():
    """Let one chunk be stored. Then one worker says that it hangs, and the others wait for it."""

    def hook(event, details):
        if event == "os.rename" and str(details[1]).endswith("-00001.npz"):
            wait_until(lambda: any(Path(details[1]).parent.glob("*-00000.npz")))
            if not Path("go on").exists():
                with suppress(FileExistsError):
                    Path("hangs").mkdir()
                    Path("hangs", str(os.getpid())).touch()
                    time.sleep(600)
                wait_until(Path("go on").exists)

    sys.addaudithook(hook)


def hanging_process(folder):
    return int(wait_until(lambda: next(folder.glob("hangs/*"), None)).name)


def die_before_placing(ending):
    def hook(event, details):
        if event == "os.rename" and str(details[1]).endswith(ending):
            os._exit(137)

    sys.addaudithook(hook)


def fill_the_disk(most_bytes):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))


def wait_until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise TimeoutError


def contents(folder):
    """Give each file of a result folder, scratch files included. Of a chunk, give its name."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != ".locks")
    return {path.relative_to(folder).as_posix(): _content(path) for path in files}


def _content(path):
    """The way from a result to its input depends on where the folder lies."""
    return path.suffix == ".npz" or re.sub(rb'"path": ".*/', b"", path.read_bytes())


def stamps(folder, pattern="*"):
    files = (path for path in folder.rglob(pattern) if path.parent.name != ".locks")
    return {path: path.stat().st_mtime_ns for path in files if path.is_file()}

"""`lookwise review`: the server's start and end."""

import secrets
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

import uvicorn

from lookwise.errors import InputError, UsageError
from lookwise.results.studies import study_in
from lookwise.review.api import make_app
from lookwise.review.catalog import Catalog
from lookwise.review.workspace import Workspace

_LOOPBACK = "127.0.0.1"


class ReviewServer:
    """A running server. As a context manager, it stops on leaving."""

    def __init__(self, workspace: Workspace, port: int) -> None:
        try:
            listener = socket.create_server((_LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise UsageError(f"Port {port} cannot be used ({error}). Leave --port out.") from error
        # Connections inherit it. Without it, each small answer waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        self.url = f"http://{_LOOPBACK}:{port}/{token}/"
        """Whoever has it can see the videos and edit the codes, from this machine."""
        config = uvicorn.Config(
            make_app(workspace, token, port),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
        self._workspace, self._server = workspace, uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def stop(self) -> list[str]:
        """Stop, wait until the tables hold every edit, and say of any why it does not."""
        self._server.should_exit = True
        self._thread.join()
        self._workspace.updater.close()
        return list(self._workspace.updater.errors.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def start_review(
    folder: str | Path,
    *,
    coder: str | None = None,
    trials: str | Path | None = None,
    videos: str | Path | None = None,
    port: int = 0,
) -> ReviewServer:
    """Serve the review page for a folder of results, to this machine only, and return at once.

    Parameters
    ----------
    coder
        The name that edits are saved under. None lets the page ask.
    trials
        Trials as `measure` takes them. None takes those of a `lookit` or `measure` in the folder.
    videos
        A folder to look in for videos that have moved.
    port
        0 takes a free one.
    """
    catalog = Catalog(
        Path(folder), Path(videos) if videos else None, Path(trials) if trials else None
    )
    workspace = Workspace(catalog, coder.strip() if coder else None)
    server = ReviewServer(workspace, port)
    for result in catalog.results.values():  # an earlier launch may have been killed
        with suppress(InputError):  # the page says so when the recording is opened
            if result.is_stale():
                workspace.updater.ask(result.run_file)
    if study_in(catalog.folder) is not None:  # the worker checks the studies after any result
        workspace.updater.ask(next(iter(catalog.results.values())).run_file)
    return server

"""`lookwise review` and `lookwise app`: the server, its start and its end."""

import secrets
import socket
import threading
from pathlib import Path
from typing import Any, Self

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from starlette.types import ASGIApp

from lookwise.errors import LookwiseError, UsageError
from lookwise.review import api, app_api
from lookwise.review.guard import Guard
from lookwise.review.launch import Launch
from lookwise.review.running import plain
from lookwise.review.workspace import NotHereError

_LOOPBACK = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
# Stated here, since Windows takes a script's type from its registry.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATUSES: dict[type, int] = {NotHereError: 404, UsageError: 400}
_REMEDIES = {
    "string_too_short": "Fill in the {field}.",
    "string_too_long": "Shorten the {field} to {max_length} letters.",
    "too_short": "It needs at least {min_length} {field}.",
}


def _make_app(launch: Launch, token: str, port: int) -> ASGIApp:
    # FastAPI can export each request's address, and so the token and names, by OpenTelemetry.
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, telemetry=silent)
    app.state.launch = launch
    app.include_router(api.routes, prefix=f"/{token}")
    if launch.is_app:
        app.include_router(app_api.routes, prefix=f"/{token}")
    for path in (f"/{token}/", f"/{token}/{{file}}"):
        app.add_api_route(path, _page)
    for kind in (LookwiseError, OSError):
        app.add_exception_handler(kind, _refusal)
    app.add_exception_handler(RequestValidationError, _wrong_request)
    return Guard(app, token, port)


def _page(file: str = "index.html") -> Response:
    for path in _STATIC.iterdir():
        if path.name == file and path.suffix in _TYPES:
            return FileResponse(path, media_type=_TYPES[path.suffix])
    raise HTTPException(404, "The page has no such file.")


def _refusal(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": plain(error)}, _STATUSES.get(type(error), 409))


def _wrong_request(_: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    fault = error.errors()[0]
    field = next(part for part in reversed(fault["loc"]) if isinstance(part, str))
    remedy = _REMEDIES.get(fault["type"], "The {field} cannot be used. Check it, and try again.")
    text = remedy.format(field=field.replace("_", " "), **fault.get("ctx", {}))
    return JSONResponse({"detail": text}, 422)


class ReviewServer:
    """A running server. As a context manager, it stops on leaving."""

    def __init__(self, launch: Launch, port: int) -> None:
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
            _make_app(launch, token, port),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
        self._launch, self._server = launch, uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def stop(self) -> list[str]:
        """Stop, wait until the tables hold every edit, and say of any why it does not."""
        self._server.should_exit = True
        self._thread.join()
        return self._launch.close()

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
    launch = Launch(coder, is_app=False)
    key = launch.open(
        Path(folder), Path(videos) if videos else None, Path(trials) if trials else None
    )
    server = ReviewServer(launch, port)
    launch.workspace(key).catch_up()
    return server


def start_app(*, coder: str | None = None, port: int = 0) -> ReviewServer:
    """Serve the page with no folder open, to this machine only, and return at once.

    In it, a user picks videos, codes them, and reviews the results. `coder` and `port` are as in
    `start_review`.
    """
    return ReviewServer(Launch(coder, is_app=True), port)

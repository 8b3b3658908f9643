"""The server's routes. A recording is named by its entry in the catalog, never by a path."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from starlette.types import ASGIApp

from lookwise.errors import LookwiseError, UsageError
from lookwise.review import blind, requests
from lookwise.review.catalog import GOAL, Catalog
from lookwise.review.guard import Guard
from lookwise.review.pictures import Pictures
from lookwise.review.screens import ScreenView
from lookwise.review.worker import Updater
from lookwise.screen.stored import StoredRecording

_STATIC = Path(__file__).with_name("static")
# Stated here, since Windows takes a script's type from its registry.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_MOST_OPEN = 2
_BYTES = "application/octet-stream"

Kept = TypeVar("Kept")
Coder = Annotated[requests.Name, Query()]
IsBlind = Annotated[bool, Query(alias="blind")]


class Desk:
    """What one launch has open."""

    def __init__(self, catalog: Catalog, coder: str | None) -> None:
        self.catalog, self.coder, self.updater = catalog, coder, Updater()
        self.editing = threading.Lock()
        self._views: dict[str, ScreenView] = {}
        self._pictures: dict[str, Pictures] = {}
        self._opening = threading.Lock()

    def recording(self, name: str) -> StoredRecording:
        if name not in self.catalog.recordings:
            raise HTTPException(404, "This folder has no such recording.")
        return self.catalog.recordings[name]

    def view(self, name: str, *, fresh: bool = False) -> ScreenView:
        """Only the page's loading of codes waits for the tables to be read again."""
        recording, view = self.recording(name), self._views.get(name)
        if view is None or (fresh and view.stamp != recording.path.stat().st_mtime_ns):
            earlier, view = view, ScreenView(recording)
            with self._opening:
                if earlier is None or earlier.run["input"] != view.run["input"]:
                    self._pictures.pop(name, None)
                _keep(self._views, name, lambda: view, replace=True)
        return view

    def pictures(self, name: str) -> Pictures:
        view = self.view(name)
        offset_ms = view.run["input"].get("first_frame_offset_ms") or 0

        def opened() -> Pictures:
            return Pictures(self.catalog.video(view.recording), view.time_ms, offset_ms)

        with self._opening:
            return _keep(self._pictures, name, opened)

    def state(self, name: str, coder: str, is_blind: bool) -> dict[str, Any]:
        errors = self.updater.errors
        error = errors.get(self.recording(name).path) or errors.get(self.catalog.folder)
        return self.view(name).state(coder, is_blind) | {"error": error}


def _keep(
    kept: dict[str, Kept], name: str, make: Callable[[], Kept], replace: bool = False
) -> Kept:
    earlier = kept.pop(name, None)
    kept[name] = make() if earlier is None or replace else earlier
    for old in list(kept)[:-_MOST_OPEN]:
        del kept[old]
    return kept[name]


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


Open = Annotated[Desk, Depends(_desk)]
routes = APIRouter()


@routes.get("/api/recordings")
def recordings(desk: Open) -> Response:
    catalog = desk.catalog
    about = {"folder": catalog.folder.name, "coder": desk.coder, "goal": GOAL}
    notes = [*catalog.unread, *desk.updater.errors.values()]
    return JSONResponse(about | {"recordings": catalog.rows(), "notes": notes})


@routes.get("/api/codes")
def codes(desk: Open, name: str, coder: Coder, is_blind: IsBlind = False) -> Response:
    content = desk.view(name, fresh=True).codes(coder, is_blind, desk.catalog.trials(name))
    return Response(content, media_type=_BYTES)


@routes.get("/api/state")
def state(desk: Open, name: str, coder: Coder, is_blind: IsBlind = False) -> Response:
    return JSONResponse(desk.state(name, coder, is_blind))


@routes.post("/api/edit")
def edit(
    desk: Open,
    name: str,
    coder: Coder,
    asked: Annotated[requests.ScreenEdit, Body()],
    is_blind: IsBlind = False,
) -> Response:
    view = desk.view(name)
    with desk.editing:
        done = view.edit(asked, coder, is_blind)
    if not is_blind:
        desk.updater.ask(view.recording.path)
    about = {"kind": done["kind"], "onset_ms": done.get("looks", [{}])[0].get("onset_ms")}
    return JSONResponse(desk.state(name, coder, is_blind) | {"edit": about})


@routes.get("/api/frame")
def frame(desk: Open, name: str, frame: int) -> Response:
    if not 0 <= frame < len(desk.view(name).time_ms):
        raise HTTPException(404, "The recording has no such frame.")
    return Response(desk.pictures(name).jpeg(frame), media_type="image/jpeg")


@routes.get("/api/faces")
def faces(desk: Open, name: str, frame: int) -> Response:
    return JSONResponse(desk.view(name).faces(frame))


@routes.get("/api/blind")
def blind_overview(desk: Open, coder: Coder) -> Response:
    journals = {name: blind.blind_journal(one) for name, one in desk.catalog.recordings.items()}
    trials = {name: blind.assigned(journal, coder) for name, journal in journals.items()}
    drawn = [sample for journal in journals.values() for sample in journal.standing("sample")]
    everyone = sorted({name for sample in drawn for name in sample["coders"]})
    progress = {
        name: [
            trial["done"]
            for journal in journals.values()
            for trial in blind.assigned(journal, name)
        ]
        for name in everyone
    }
    return JSONResponse(
        {
            "coders": [[name, sum(done), len(done)] for name, done in progress.items()],
            "left": [name for name, own in trials.items() if not all(one["done"] for one in own)],
            "notes": [note for journal in journals.values() for note in journal.notes],
        }
    )


@routes.get("/api/agreement")
def agreement(desk: Open) -> Response:
    return JSONResponse([result.sentence for result in blind.agreements(desk.catalog)])


@routes.post("/api/blind")
def draw(desk: Open, coder: Coder, asked: requests.Sample) -> Response:
    with desk.editing:
        coders = list(dict.fromkeys(asked.coders))
        return JSONResponse({"drawn": blind.draw_sample(desk.catalog, coder, coders, asked.share)})


@routes.get("/")
@routes.get("/{file}")
def page(file: str = "index.html") -> Response:
    for path in _STATIC.iterdir():
        if path.name == file:
            return FileResponse(path, media_type=_TYPES[path.suffix])
    raise HTTPException(404, "The page has no such file.")


def make_app(desk: Desk, token: str, port: int) -> ASGIApp:
    # FastAPI can export each request's address, and so the token and names, by OpenTelemetry.
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, telemetry=silent)
    app.state.desk = desk
    app.include_router(routes, prefix=f"/{token}")
    for kind in (LookwiseError, OSError):
        app.add_exception_handler(kind, _plain_error)
    return Guard(app, token, port)


def _plain_error(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 400 if isinstance(error, UsageError) else 409)

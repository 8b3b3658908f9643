"""The server's routes. A recording is named by its entry in the catalog, never by a path."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from starlette.types import ASGIApp

from lookwise.errors import LookwiseError, UsageError
from lookwise.review import blind, requests
from lookwise.review.catalog import GOAL
from lookwise.review.desk import Desk, NotHereError
from lookwise.review.guard import Guard
from lookwise.review.screens import ScreenView

_STATIC = Path(__file__).with_name("static")
# Stated here, since Windows takes a script's type from its registry.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATUSES: dict[type, int] = {NotHereError: 404, UsageError: 400}
_BYTES = "application/octet-stream"

Coder = Annotated[requests.Name, Query()]
IsBlind = Annotated[bool, Query(alias="blind")]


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
    return Response(desk.codes(name, coder, is_blind), media_type=_BYTES)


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
    return JSONResponse(desk.edit_screen(name, asked, coder, is_blind))


@routes.post("/api/room-edit")
def edit_room(
    desk: Open, name: str, coder: Coder, asked: Annotated[requests.RoomEdit, Body()]
) -> Response:
    return JSONResponse(desk.edit_room(name, asked, coder))


@routes.get("/api/frame")
def frame(desk: Open, name: str, frame: int) -> Response:
    return Response(desk.jpeg(name, frame), media_type="image/jpeg")


@routes.get("/api/faces")
def faces(desk: Open, name: str, frame: int) -> Response:
    return JSONResponse(desk.view_of(ScreenView, name).faces(frame))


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
    status = _STATUSES.get(type(error), 409)
    return JSONResponse({"detail": str(error)}, status)

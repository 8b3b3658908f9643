"""The server's routes. A recording is named by its entry in the catalog, never by a path."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from starlette.types import ASGIApp

from lookwise.errors import LookwiseError, UsageError
from lookwise.results.edits import Sample
from lookwise.review import blind, requests
from lookwise.review.catalog import GOAL
from lookwise.review.guard import Guard
from lookwise.review.screens import ScreenView
from lookwise.review.workspace import NotHereError, Workspace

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


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Open = Annotated[Workspace, Depends(_workspace)]
routes = APIRouter()


@routes.get("/api/recordings")
def recordings(workspace: Open) -> Response:
    catalog = workspace.catalog
    about = {"folder": catalog.folder.name, "coder": workspace.coder, "goal": GOAL}
    notes = [*catalog.unread, *workspace.updater.errors.values()]
    return JSONResponse(about | {"recordings": catalog.rows(), "notes": notes})


@routes.get("/api/codes")
def codes(workspace: Open, name: str, coder: Coder, is_blind: IsBlind = False) -> Response:
    return Response(workspace.codes(name, coder, is_blind), media_type=_BYTES)


@routes.get("/api/state")
def state(workspace: Open, name: str, coder: Coder, is_blind: IsBlind = False) -> Response:
    return JSONResponse(workspace.state(name, coder, is_blind))


@routes.post("/api/edit")
def edit(
    workspace: Open,
    name: str,
    coder: Coder,
    asked: Annotated[requests.ScreenEdit, Body()],
    is_blind: IsBlind = False,
) -> Response:
    return JSONResponse(workspace.edit_screen(name, asked, coder, is_blind))


@routes.post("/api/room-edit")
def edit_room(
    workspace: Open, name: str, coder: Coder, asked: Annotated[requests.RoomEdit, Body()]
) -> Response:
    return JSONResponse(workspace.edit_room(name, asked, coder))


@routes.get("/api/frame")
def frame(workspace: Open, name: str, frame: int) -> Response:
    return Response(workspace.jpeg(name, frame), media_type="image/jpeg")


@routes.get("/api/faces")
def faces(workspace: Open, name: str, frame: int) -> Response:
    return JSONResponse(workspace.view_of(ScreenView, name).faces(frame))


@routes.get("/api/blind")
def blind_overview(workspace: Open, coder: Coder) -> Response:
    journals = {name: one.journal(blind=True) for name, one in workspace.catalog.results.items()}
    trials = {name: blind.assigned(journal, coder) for name, journal in journals.items()}
    drawn = [sample for journal in journals.values() for sample in journal.standing(Sample)]
    everyone = sorted({name for sample in drawn for name in sample.coders})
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
def agreement(workspace: Open) -> Response:
    return JSONResponse([result.sentence for result in blind.agreements(workspace.catalog)])


@routes.post("/api/blind")
def draw(workspace: Open, coder: Coder, asked: requests.Sample) -> Response:
    with workspace.editing:
        coders = list(dict.fromkeys(asked.coders))
        return JSONResponse(
            {"drawn": blind.draw_sample(workspace.catalog, coder, coders, asked.share)}
        )


@routes.get("/")
@routes.get("/{file}")
def page(file: str = "index.html") -> Response:
    for path in _STATIC.iterdir():
        if path.name == file:
            return FileResponse(path, media_type=_TYPES[path.suffix])
    raise HTTPException(404, "The page has no such file.")


def make_app(workspace: Workspace, token: str, port: int) -> ASGIApp:
    # FastAPI can export each request's address, and so the token and names, by OpenTelemetry.
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, telemetry=silent)
    app.state.workspace = workspace
    app.include_router(routes, prefix=f"/{token}")
    for kind in (LookwiseError, OSError):
        app.add_exception_handler(kind, _plain_error)
    return Guard(app, token, port)


def _plain_error(_: Request, error: Exception) -> Response:
    status = _STATUSES.get(type(error), 409)
    return JSONResponse({"detail": str(error)}, status)

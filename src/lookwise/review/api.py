"""The routes of review. A recording is named by its entry in the catalog, never by a path."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Request
from fastapi.responses import JSONResponse, Response

from lookwise.analysis.folders import apply_human_work, write_report
from lookwise.errors import UsageError
from lookwise.review import blind, requests
from lookwise.review.launch import Launch
from lookwise.review.outputs import Measuring, make_tables, tables_in
from lookwise.review.rooms import RoomView
from lookwise.review.screens import ScreenView
from lookwise.review.visits import list_visits
from lookwise.review.workspace import SOUND_PIECE_MS, SOUND_RATE, NotHereError, Workspace

_BYTES = "application/octet-stream"
# The report has its styles and script in itself. In a sandbox, it can ask the server nothing.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-modals; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'none'"
)

Coder = Annotated[requests.Name, Query()]
IsBlind = Annotated[bool, Query(alias="blind")]


async def _launch(request: Request) -> Launch:
    launch: Launch = request.app.state.launch
    return launch


Launched = Annotated[Launch, Depends(_launch)]


async def _workspace(launch: Launched, folder: str = "") -> Workspace:
    return launch.workspace(folder)


Open = Annotated[Workspace, Depends(_workspace)]
routes = APIRouter(prefix="/api")


@routes.get("/launch")
async def about_launch(launch: Launched) -> Response:
    """The page also asks this every second, to learn whether the server still answers."""
    folders = {key: str(one.catalog.folder) for key, one in launch.workspaces.items()}
    about = {"is_app": launch.is_app, "coder": launch.coder, "user": launch.user}
    sound = {"rate": SOUND_RATE, "piece_ms": SOUND_PIECE_MS}
    return JSONResponse(about | {"folders": folders, "sound": sound})


@routes.get("/recordings")
def recordings(workspace: Open) -> Response:
    catalog, visits = workspace.catalog, list_visits(workspace.catalog)
    rows = [clip for visit in visits for clip in visit["clips"]]
    return JSONResponse(
        {
            "folder": catalog.folder.name,
            "recordings": rows,
            "visits": [visit | {"clips": [c["name"] for c in visit["clips"]]} for visit in visits],
            "notes": [*catalog.unread, *workspace.updater.errors.values()],
        }
    )


@routes.get("/codes")
def codes(workspace: Open, name: str, coder: Coder, is_blind: IsBlind = False) -> Response:
    return Response(workspace.codes(name, coder, is_blind), media_type=_BYTES)


@routes.get("/state")
def state(workspace: Open, name: str, coder: Coder, is_blind: IsBlind = False) -> Response:
    return JSONResponse(workspace.state(name, coder, is_blind))


@routes.post("/edit")
def edit(
    workspace: Open,
    name: str,
    coder: Coder,
    asked: Annotated[requests.ScreenEdit, Body()],
    is_blind: IsBlind = False,
) -> Response:
    return JSONResponse(workspace.edit(name, asked, coder, is_blind))


@routes.post("/room-edit")
def edit_room(
    workspace: Open, name: str, coder: Coder, asked: Annotated[requests.RoomEdit, Body()]
) -> Response:
    return JSONResponse(workspace.edit(name, asked, coder, False))


@routes.get("/frame")
def frame(workspace: Open, name: str, frame: int, is_blind: IsBlind = False) -> Response:
    return Response(workspace.jpeg(name, frame, is_blind), media_type="image/jpeg")


@routes.get("/sound")
def sound(workspace: Open, name: str, piece: Annotated[int, Query(ge=0, lt=10**6)]) -> Response:
    return Response(workspace.sound(name, piece), media_type=_BYTES)


@routes.get("/video")
def video(workspace: Open, name: str) -> Response:
    return JSONResponse({"is_found": workspace.catalog.can_show(workspace.result(name).name)})


@routes.get("/faces")
def faces(workspace: Open, name: str, frame: int) -> Response:
    return JSONResponse(workspace.view_of(ScreenView, name).faces(frame))


@routes.post("/proposals")
def proposals(workspace: Open, name: str, asked: requests.Proposals) -> Response:
    return JSONResponse(workspace.view_of(RoomView, name).proposals(asked.labelme))


@routes.get("/blind")
def blind_progress(workspace: Open, coder: Coder) -> Response:
    return JSONResponse(blind.progress(workspace.catalog, coder))


@routes.post("/blind")
def draw(workspace: Open, coder: Coder, asked: requests.Sample) -> Response:
    with workspace.editing:
        drawn = blind.draw_sample(workspace.catalog, coder, asked.coders, asked.share)
    return JSONResponse({"drawn": drawn})


@routes.post("/blind-coder")
def add_coder(workspace: Open, coder: Coder, asked: requests.Joiner) -> Response:
    with workspace.editing:
        return JSONResponse({"drawn": blind.add_coder(workspace.catalog, coder, asked.name)})


@routes.get("/agreement")
def agreement(workspace: Open) -> Response:
    return JSONResponse([result.sentence for result in blind.agreements(workspace.catalog)])


@routes.post("/tables")
def tables(launch: Launched, workspace: Open, asked: Measuring) -> Response:
    if asked.trials and not launch.is_app:
        raise UsageError("Give the table as --trials when you start lookwise review.")
    made = make_tables(workspace.catalog, asked)
    workspace.forget_views()  # their trials may have changed
    return JSONResponse(made)


@routes.get("/table")
def table(workspace: Open, file: str) -> Response:
    """Give one of the tables, once it holds every edit."""
    if failures := apply_human_work(workspace.catalog.folder):
        raise failures[0]
    if (path := tables_in(workspace.catalog).get(file)) is None:
        raise NotHereError("This folder has no such table.")
    return Response(path.read_bytes(), media_type="text/csv")


@routes.get("/report")
def report(workspace: Open) -> Response:
    page = write_report(workspace.catalog.folder).read_bytes()
    return Response(page, 200, {"content-security-policy": _REPORT_POLICY}, "text/html")

"""The further routes of `lookwise app`: picking folders, and starting a run."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse, Response

from lookwise.review.api import Launched, Open
from lookwise.review.pictures import as_jpeg, picture_near
from lookwise.review.places import checked_folder, list_folder, survey, videos_in
from lookwise.review.requests import Request
from lookwise.review.steps import File, Plan, steps_of
from lookwise.review.workspace import NotHereError

routes = APIRouter(prefix="/api")


class Folder(Request):
    path: File


@routes.get("/folder")
def folder(path: str | None = None) -> Response:
    return JSONResponse(list_folder(checked_folder(path)))


@routes.get("/survey")
def survey_folder(path: str) -> Response:
    return JSONResponse(survey(checked_folder(path)))


@routes.get("/preview")
def preview(path: str, video: int, ms: Annotated[float, Query(ge=0, lt=1e9)]) -> Response:
    if not (videos := videos_in(checked_folder(path))):
        raise NotHereError("That folder holds no video.")
    return Response(as_jpeg(picture_near(videos[video % len(videos)], ms)), media_type="image/jpeg")


@routes.post("/commands")
def commands(plan: Plan) -> Response:
    return JSONResponse([step.command for step in steps_of(plan)])


@routes.post("/run")
def start_run(launch: Launched, plan: Plan) -> Response:
    return JSONResponse(launch.start(plan).status())


@routes.get("/run")
def run_status(launch: Launched) -> Response:
    return JSONResponse(launch.running and launch.running.status())


@routes.post("/stop")
def stop_run(launch: Launched) -> Response:
    if launch.running:
        launch.running.stop()
    return run_status(launch)


@routes.post("/open")
def open_results(launch: Launched, asked: Folder) -> Response:
    key = launch.open(Path(asked.path))
    launch.workspace(key).catch_up()
    return JSONResponse(key)


@routes.post("/videos")
def find_videos(workspace: Open, asked: Folder) -> Response:
    workspace.catalog.look_in(checked_folder(asked.path))
    return JSONResponse(None)

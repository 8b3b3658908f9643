"""Where people look, from ordinary video. Each command is one of the functions below."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from lookwise.agreeing import agree as agree
    from lookwise.converting import convert as convert
    from lookwise.correcting import apply_human_work as apply_human_work
    from lookwise.demo import run_demo as run_demo
    from lookwise.errors import InputError as InputError
    from lookwise.errors import LookwiseError as LookwiseError
    from lookwise.errors import UsageError as UsageError
    from lookwise.formats.model import ReadOptions as ReadOptions
    from lookwise.formats.read import read_codes as read_codes
    from lookwise.lookit.run import code_lookit as code_lookit
    from lookwise.measures.settings import Habituation as Habituation
    from lookwise.measures.settings import MeasureSettings as MeasureSettings
    from lookwise.measuring import measure as measure
    from lookwise.refining import refine as refine
    from lookwise.report.page import write_report as write_report
    from lookwise.review.blind import blind_agreement as blind_agreement
    from lookwise.review.server import start_review as start_review
    from lookwise.room.cameras import merge_rooms as merge_rooms
    from lookwise.room.run import code_room as code_room
    from lookwise.room.run import update_room as update_room
    from lookwise.room.stream import stream_room as stream_room
    from lookwise.screen.participant import FaceHint as FaceHint
    from lookwise.screen.run import code_screen as code_screen
    from lookwise.training.room.evaluate import evaluate_room as evaluate_room
    from lookwise.training.room.train import train_room as train_room
    from lookwise.training.screen.evaluate import evaluate_screen as evaluate_screen
    from lookwise.training.screen.settings import NetworkSettings as NetworkSettings
    from lookwise.training.screen.train import train_screen as train_screen
    from lookwise.training.screen.videos import CodedVideos as CodedVideos

# Imported on first use, so that `lookwise --help` loads no heavy library.
_HOMES = {
    "CodedVideos": "training.screen.videos",
    "FaceHint": "screen.participant",
    "Habituation": "measures.settings",
    "InputError": "errors",
    "LookwiseError": "errors",
    "MeasureSettings": "measures.settings",
    "NetworkSettings": "training.screen.settings",
    "ReadOptions": "formats.model",
    "UsageError": "errors",
    "agree": "agreeing",
    "apply_human_work": "correcting",
    "blind_agreement": "review.blind",
    "code_lookit": "lookit.run",
    "code_room": "room.run",
    "code_screen": "screen.run",
    "convert": "converting",
    "evaluate_room": "training.room.evaluate",
    "evaluate_screen": "training.screen.evaluate",
    "measure": "measuring",
    "merge_rooms": "room.cameras",
    "read_codes": "formats.read",
    "refine": "refining",
    "run_demo": "demo",
    "start_review": "review.server",
    "stream_room": "room.stream",
    "train_room": "training.room.train",
    "train_screen": "training.screen.train",
    "update_room": "room.run",
    "write_report": "report.page",
}


def __dir__() -> list[str]:
    return ["__version__", *_HOMES]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'lookwise' has no attribute {name!r}")
        return getattr(import_module(f"lookwise.{_HOMES[name]}"), name)

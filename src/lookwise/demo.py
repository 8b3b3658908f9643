"""`lookwise demo`: the main jobs, on the small samples inside the package."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from lookwise.lookit.run import LookitResult, code_lookit
from lookwise.parallel.batch import Batch, Progress
from lookwise.room.run import RoomResult, code_room
from lookwise.screen.run import code_screen
from lookwise.screen.tables import ScreenResult

SAMPLES = Path(__file__).with_name("samples")
_ROOM_FPS = 10

Result = TypeVar("Result")


@dataclass(frozen=True)
class Demo:
    screen: ScreenResult
    lookit: LookitResult
    room: RoomResult


def run_demo(out: str | Path = "lookwise-demo", *, progress: Progress | None = None) -> Demo:
    """Code a rendered infant, a rendered Lookit study and a simulated room, in folders of `out`."""
    out = Path(out)
    screen = code_screen(SAMPLES / "infant.mp4", out / "screen", overlay=True, progress=progress)
    lookit = code_lookit(SAMPLES / "lookit" / "download", out / "lookit", progress=progress)
    regions = SAMPLES / "room.regions.json"
    room = code_room(
        SAMPLES / "room.json", out / "room", regions=regions, fps=_ROOM_FPS, overlay=True
    )
    return Demo(_only(screen), lookit, _only(room))


def _only(batch: Batch[Result]) -> Result:
    if batch.failures:
        raise batch.failures[0]
    return batch.results[0]

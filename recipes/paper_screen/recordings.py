"""Render hard recordings, one lab's, or usual ones, with their truth as coding files.

python -m recipes.paper_screen.recordings hard|lab|usual validation|test FOLDER
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.results.files import write_table
from recipes.render.recording import Setup, render_recording
from recipes.render.schedule import Schedule, draw_schedule
from recipes.render.splits import SPLITS
from recipes.render.studies import plan_recording

CAUSES = ("camera", "screen", "picture")
FPS = 5
_SETS = {"hard": (9, 240, 480), "lab": (8, 40, 504), "usual": (8, 40, 528)}
"""How many recordings, their seconds, and the first one's number in its split."""
_SIZE = (480, 360)


def _harden(setup: Setup, number: int, rng: np.random.Generator) -> Setup:
    turn, cause = divmod(number, len(CAUSES))
    way = rng.choice([-1, 1])
    if CAUSES[cause] == "camera":  # over a corner, under the screen, or beside it
        shift = ((way * 0.8, 0.0), (way * 0.2, 2.4), (way * 1.1, 1.1))[turn % 3]
        return replace(setup, screen_shift=shift)
    if CAUSES[cause] == "screen":  # a television, a small screen far off, or two monitors
        side_deg, shift = ((24, (0, 0)), (5, (way * 0.4, 0)), (20, (way * 0.4, 0.5)))[turn % 3]
        return replace(setup, side_deg=side_deg, screen_shift=shift)
    light = ("dim", "backlit", "dim")[turn % 3]
    return replace(setup, size=(320, 240), light=light, loss=1.0, blur_px=1.4)


def plan(kind: str, split: str) -> Iterator[tuple[str, int, Schedule, Setup]]:
    """Yield each recording's name, person, looks and conditions."""
    count, seconds, first = _SETS[kind]
    for number in range(count):
        identity, _, setup = plan_recording(split, first + number, 10)
        rng = np.random.default_rng([SPLITS.index(split), first + number, 7])
        schedule = draw_schedule(rng, seconds * 1000, rng.uniform(0.3, 0.7), rng.uniform(0.15, 0.4))
        setup = replace(setup, size=_SIZE, fps=FPS, variable_rate=False, adult=False)
        name = "child"
        if kind == "hard":
            name, setup = CAUSES[number % len(CAUSES)], _harden(setup, number, rng)
        elif (
            kind == "lab"
        ):  # one room for all: a wide screen, with the camera under it and off its centre
            setup = replace(setup, side_deg=rng.uniform(14, 18), screen_shift=(0.4, 2.3))
        yield f"{name}-{number}", identity, schedule, setup


def render_set(kind: str, split: str, folder: Path) -> None:
    """Write `videos/` and `codes/`, going on from any recordings that are already there."""
    for name, identity, schedule, setup in plan(kind, split):
        codes = folder / "codes" / f"{name}.csv"
        if not codes.is_file():
            render_recording(folder / "videos" / f"{name}.mp4", identity, schedule, setup)
            looks = pd.DataFrame(schedule, columns=["onset_ms", "offset_ms", "look"])
            write_table(looks.assign(sides="participant"), codes)


if __name__ == "__main__":
    render_set(sys.argv[1], sys.argv[2], Path(sys.argv[3]))

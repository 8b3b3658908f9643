"""The rendered videos that `benchmarks.speed` times. Each is made once, and none is looped."""

import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2

from lookwise.media.frames import read_frames
from recipes.render.webcam import encoder_options, write_video

FPS = 30
CLIP_FRAMES = 10 * FPS
_LOSS = 0.4


def rendered(path: Path, person: int, size: tuple[int, int], seconds: int) -> Path:
    """Give a video of one child from the test split, who sways, blinks and looks about."""
    if not path.exists():
        from recipes.render.recording import render_recording
        from recipes.render.studies import plan_recording

        identity, schedule, setup = plan_recording("test", person, seconds)
        setup = replace(setup, size=size, fps=FPS, variable_rate=False, adult=False, loss=_LOSS)
        render_recording(path, identity, schedule, setup)
    return path


def clips_of(video: Path, folder: Path, count: int) -> Path:
    """Give a folder of ten-second clips: the pieces of one video, in turn.

    lookwise shares nothing between two inputs, so a piece costs as much each time it comes.
    """
    if not folder.exists():
        frames, pieces = read_frames(video), []
        while len(piece := list(islice(frames, CLIP_FRAMES))) == CLIP_FRAMES:
            pieces.append(path := folder.with_suffix(".pieces") / f"{len(pieces)}.mp4")
            timed = (
                (cv2.cvtColor(frame.picture, cv2.COLOR_RGB2YUV_I420), {"time_ms": n * 1000 // FPS})
                for n, frame in enumerate(piece)
            )
            write_video(path, timed, FPS, encoder_options(path, _LOSS))
        folder.mkdir()
        for number in range(count):
            shutil.copy(pieces[number % len(pieces)], folder / f"{number:03}.mp4")
    return folder


def photo_of(video: Path, path: Path) -> Path:
    cv2.imwrite(str(path), cv2.cvtColor(next(read_frames(video)).picture, cv2.COLOR_RGB2BGR))
    return path

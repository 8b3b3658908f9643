"""The videos on which speed and memory are measured."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import av
import cv2

from lookwise.media.frames import Frame, read_frames
from recipes.render.webcam import encoder_options, write_video

FPS = 30
CLIP_FRAMES = 10 * FPS
_LOSS = 0.4


def rendered(
    path: Path,
    person: int,
    size: tuple[int, int],
    seconds: int,
    fps: int = FPS,
    adult: bool = False,
) -> Path:
    """Give a video of one child from the test split, who sways, blinks and looks about."""
    if not path.exists():
        from recipes.render.recording import render_recording
        from recipes.render.studies import plan_recording

        identity, schedule, setup = plan_recording("test", person, seconds)
        setup = replace(setup, size=size, fps=fps, variable_rate=False, adult=adult, loss=_LOSS)
        render_recording(path, identity, schedule, setup)
    return path


def clips_of(video: Path, folder: Path, clips: int) -> Path:
    """Give a folder of ten-second clips: the pieces of one video, in turn.

    lookwise shares nothing between two inputs, so a piece costs as much each time it comes.
    """
    if not folder.exists():
        frames, pieces = read_frames(video), []
        while len(piece := list(islice(frames, CLIP_FRAMES))) == CLIP_FRAMES:
            pieces.append(_written(piece, folder.with_suffix(".pieces") / f"{len(pieces)}.mp4"))
        folder.mkdir()
        for number in range(clips):
            shutil.copy(pieces[number % len(pieces)], folder / f"{number:03}.mp4")
    return folder


def opening_of(video: Path, path: Path, frames: int) -> Path:
    return _written(islice(read_frames(video), frames), path)


def _written(frames: Iterable[Frame], path: Path) -> Path:
    timed = (
        (cv2.cvtColor(frame.picture, cv2.COLOR_RGB2YUV_I420), {"time_ms": number * 1000 // FPS})
        for number, frame in enumerate(frames)
    )
    write_video(path, timed, FPS, encoder_options(path, _LOSS))
    return path


def repeated(video: Path, path: Path, seconds: float) -> Path:
    """Copy a video's packets again and again. It is for memory and pages, never for speed."""
    with av.open(str(video)) as source, av.open(str(path), "w") as target:
        stream = source.streams.video[0]
        copy, packets = target.add_stream_from_template(stream), list(source.demux(stream))
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in packets if p.size]
        for offset in count(0, stream.duration):
            for data, pts, dts, is_key in packets:
                if (pts + offset) * stream.time_base >= seconds:
                    return path
                packet = av.Packet(data)
                packet.pts, packet.dts, packet.is_keyframe = pts + offset, dts + offset, is_key
                packet.stream, packet.time_base = copy, stream.time_base
                target.mux(packet)
    return path


def photo_of(video: Path, path: Path) -> Path:
    cv2.imwrite(str(path), cv2.cvtColor(next(read_frames(video)).picture, cv2.COLOR_RGB2BGR))
    return path

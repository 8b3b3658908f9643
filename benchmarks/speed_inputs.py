"""The videos on which speed and memory are measured."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import av
import cv2
import numpy as np

from lookwise.codes.arrays import Picture
from lookwise.media.frames import Frame, read_frames
from recipes.render.webcam import encoder_options, write_video

FPS = 30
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


def opening_of(video: Path, path: Path, frames: int) -> Path:
    return _written((frame.picture for frame in islice(read_frames(video), frames)), path)


def call_with(child: Path, path: Path, seconds: int) -> Path:
    """Give a full HD call: a shared screen with a moving toy, and the child in a tile beside it."""

    def pictures() -> Iterator[Picture]:
        for number, frame in enumerate(islice(read_frames(child), seconds * FPS)):
            picture = np.full((1080, 1920, 3), 30, np.uint8)
            picture[60:1020, 40:1420] = 235
            toy = round(730 + 500 * math.sin(number / 40)), round(540 + 300 * math.cos(number / 27))
            cv2.circle(picture, toy, 90, (220, 60, 40), -1)
            picture[60:390, 1450:1890] = cv2.resize(frame.picture, (440, 330))
            yield picture

    return path if path.exists() else _written(pictures(), path)


def four_at_once(
    frames: Iterable[Frame], path: Path, size: tuple[int, int], fps: int, seconds: int
) -> Path:
    """Give a picture of four tiles, each of which plays the frames from another quarter on."""
    if path.exists():
        return path
    small = [cv2.resize(frame.picture, size, interpolation=cv2.INTER_AREA) for frame in frames]
    tiles = (
        [small[(number + corner * len(small) // 4) % len(small)] for corner in range(4)]
        for number in range(seconds * fps)
    )
    return _written(
        (np.vstack([np.hstack(four[:2]), np.hstack(four[2:])]) for four in tiles), path, fps
    )


def _written(pictures: Iterable[Picture], path: Path, fps: int = FPS) -> Path:
    timed = (
        (cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), {"time_ms": number * 1000 // fps})
        for number, picture in enumerate(pictures)
    )
    write_video(path, timed, fps, encoder_options(path, _LOSS))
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

"""A copy of a recording with the results drawn on it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer

from lookwise.codes.arrays import Floats, Picture
from lookwise.media.frames import read_frames
from lookwise.media.index import is_photo
from lookwise.media.sound import stream_sound
from lookwise.parallel.workers import count_workers
from lookwise.results.files import atomic
from lookwise.results.recordings import Recording
from lookwise.results.result import OVERLAY

Colour = tuple[int, int, int]
_Timed = tuple[float, Picture]
_FRAMES_AHEAD = 6
_TICK = Fraction(1, 90_000)
_QUICK_H264 = {"preset": "ultrafast", "crf": "25"}
SOUND_RATE = 44_100


def write_overlay(
    recording: Recording, draw: Callable[[int, Picture], None], on_frame: Callable[[], None]
) -> Path:
    """Write `<stem>.overlay.mp4` (`.jpg` for a photo). `draw(frame, picture)` draws in place."""

    def drawn() -> Iterable[_Timed]:
        for number, frame in enumerate(read_frames(recording.path)):
            picture = np.ascontiguousarray(frame.picture)
            draw(number, picture)
            on_frame()
            yield frame.container_ms, picture

    if not is_photo(recording.path):
        sound = stream_sound(recording.path, SOUND_RATE)
        return write_video(drawn(), recording.file(f"{OVERLAY}.mp4"), sound)
    path = recording.file(f"{OVERLAY}.jpg")
    ((_, picture),) = drawn()
    with atomic(path, locked=True) as scratch:
        _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
        scratch.write_bytes(jpeg.tobytes())
    return path


def write_video(frames: Iterable[_Timed], path: Path, sound: Iterable[Floats] = ()) -> Path:
    """Write (time in ms, picture) pairs as H.264, keeping the times from the first frame on.

    `sound` gives blocks of samples at `SOUND_RATE`, from the first frame on.
    """
    with (
        atomic(path, locked=True) as scratch,
        av.open(f"file:{scratch.absolute()}", "w", "mp4") as container,
    ):
        stream = container.add_stream("libx264", options=_QUICK_H264)
        stream.thread_type = "FRAME"
        stream.thread_count = max(count_workers(None, None) - 1, 1)  # one core draws
        stream.time_base = stream.codec_context.time_base = _TICK
        first_ms, last_pts, track = None, -1, _SoundTrack(container, iter(sound))
        for time_ms, picture in _made_ahead(iter(frames)):
            if first_ms is None:
                first_ms = time_ms
                stream.height, stream.width = (side + side % 2 for side in picture.shape[:2])
            fitted = _fit(picture, stream.width, stream.height)
            # The encoder's own conversion would set itself up anew for every frame.
            planes = np.asarray(cv2.cvtColor(fitted, cv2.COLOR_RGB2YUV_I420), np.uint8)
            frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
            frame.pts = last_pts = max(round((time_ms - first_ms) / 1000 / _TICK), last_pts + 1)
            frame.time_base = _TICK
            container.mux(stream.encode(frame))
            track.write_until(time_ms - first_ms)
        container.mux(stream.encode())
        track.close()
    return path


def _made_ahead(frames: Iterator[_Timed]) -> Iterator[_Timed]:
    """Have a thread decode and draw the next few frames while these are encoded."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(frames, _FRAMES_AHEAD))
        while ready := coming.result():
            coming = thread.submit(list, islice(frames, _FRAMES_AHEAD))
            yield from ready


class _SoundTrack:
    """Writes sound in step with the frames, so that neither piles up in memory."""

    def __init__(self, container: OutputContainer, blocks: Iterator[Floats]) -> None:
        self._container, self._written, self._stream = container, 0, None
        if (first := next(blocks, None)) is not None:
            self._stream = container.add_stream("aac", rate=SOUND_RATE, layout="mono")
            self._blocks = chain([first], blocks)

    def write_until(self, time_ms: float) -> None:
        while self._stream is not None and self._written <= time_ms / 1000 * SOUND_RATE:
            if (samples := next(self._blocks, None)) is None:
                return
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = SOUND_RATE, self._written
            self._container.mux(self._stream.encode(frame))
            self._written += len(samples)

    def close(self) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())


def draw_text(picture: Picture, text: str, at: tuple[float, float], colour: Colour) -> None:
    """Write on a dark plate whose top left is `at`, kept inside the picture and sized to it."""
    scale = max(0.4, max(picture.shape[:2]) / 1200)
    font, thickness = cv2.FONT_HERSHEY_SIMPLEX, max(1, round(scale * 1.6))
    (width, height), below = cv2.getTextSize(text, font, scale, thickness)
    x = max(0, min(round(at[0]), picture.shape[1] - width - 4))
    y = max(0, min(round(at[1]), picture.shape[0] - height - below - 4))
    cv2.rectangle(picture, (x, y), (x + width + 4, y + height + below + 4), (20, 20, 20), -1)
    cv2.putText(picture, text, (x + 2, y + height + 2), font, scale, colour, thickness, cv2.LINE_AA)


def _fit(picture: Picture, width: int, height: int) -> Picture:
    """Pad to the video's size, scaling first where the source changed size in mid-stream."""
    scale = min(width / picture.shape[1], height / picture.shape[0])
    if abs(scale - 1) > 0.02 or scale < 1:
        picture = np.asarray(cv2.resize(picture, None, fx=scale, fy=scale), np.uint8)
    if picture.shape[:2] == (height, width):
        return picture
    return np.pad(picture, [(0, height - picture.shape[0]), (0, width - picture.shape[1]), (0, 0)])

"""The exact frame that a row of a table is about, and pictures as JPEG."""

import threading
from collections import deque
from collections.abc import Generator, Sequence
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np

from lookwise.codes.arrays import Floats, Picture
from lookwise.media.frames import Frame, read_frames
from lookwise.media.index import Chunk, index_video, is_photo, open_video, unreadable

_KEPT_PIXELS = 100_000_000  # of decoded frames, so that a step back need not decode again
_MOST_KEPT = 300
_NEAR_MS = 1500  # decoding on is then quicker than a seek
_ROUNDING_MS = 0.01


def as_jpeg(picture: Picture, only: Sequence[float] | None = None) -> bytes:
    """`only` is the x, y, width and height of a part, outside which all is black."""
    if only is not None:
        x, y, width, height = (max(round(value), 0) for value in only)
        part, whole = np.s_[y : y + height, x : x + width], picture
        picture = np.zeros_like(whole)
        picture[part] = whole[part]
    colours = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", colours, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


class Pictures:
    """Finds frames by their own times, so the rate may vary and a damaged frame shifts nothing."""

    def __init__(self, video: Path, time_ms: Floats, first_frame_offset_ms: float) -> None:
        self._video, self._container_ms = video, time_ms + first_frame_offset_ms
        self._frames: Generator[Frame] | None = None
        self._kept: deque[Frame] = deque()
        self._room = 0
        self._lock = threading.Lock()

    def picture(self, row: int) -> Picture:
        with self._lock:
            return self._frame(row).picture

    def _frame(self, row: int) -> Frame:
        """Give the frame that shows at the row's time. Of frames that share a time, its own."""
        wanted = self._container_ms[row]
        twin = row - int(np.searchsorted(self._container_ms, wanted))
        kept = self._kept
        if not kept or wanted < kept[0].container_ms - _ROUNDING_MS:
            self._start(self._key_before(wanted)[0])
        elif wanted > kept[-1].container_ms + _NEAR_MS:
            key, key_ms = self._key_before(wanted)
            if key_ms > kept[-1].container_ms:
                self._start(key)
        while not kept or kept[-1].container_ms <= wanted + _ROUNDING_MS:
            if (frame := next(self._frames or iter(()), None)) is None:
                break
            self._keep(frame)
        if not kept:
            raise unreadable(self._video, f"frame {row} cannot be decoded")
        if same := [frame for frame in kept if abs(frame.container_ms - wanted) <= _ROUNDING_MS]:
            return same[min(twin, len(same) - 1)]
        return next((frame for frame in reversed(kept) if frame.container_ms < wanted), kept[0])

    def _key_before(self, container_ms: float) -> tuple[int | None, float]:
        """Give the stamp and time of a key frame at or before a time. None is the file's start."""
        if self._listed_keys is None:
            return _sought_key(self._video, container_ms)
        earlier = [key for key in self._listed_keys if key[1] <= container_ms + _ROUNDING_MS]
        return earlier[-1] if earlier else (None, 0.0)

    @cached_property
    def _listed_keys(self) -> list[tuple[int, float]] | None:
        """AVI and MPEG leave out some times, and FFmpeg's guess after a seek can be wrong."""
        if is_photo(self._video):
            return []
        container, stream = open_video(self._video)
        with container:
            if container.format.name not in ("avi", "mpeg"):
                return None
            ms_per_tick = float(stream.time_base or 1) * 1000
        keys = [chunk.key for chunk in index_video(self._video).chunks if chunk.key is not None]
        return [(key, key * ms_per_tick) for key in keys]

    def _start(self, key: int | None) -> None:
        if self._frames is not None:
            self._frames.close()
        self._kept.clear()
        self._frames = (frame for frame in read_frames(self._video, Chunk(key=key, start=key)))

    def _keep(self, frame: Frame) -> None:
        if not self._room:
            self._room = int(np.clip(3 * _KEPT_PIXELS // frame.picture.size, 8, _MOST_KEPT))
        self._kept.append(frame)
        if len(self._kept) > self._room:
            self._kept.popleft()


def picture_near(video: Path, container_ms: float) -> Picture:
    """Give the first frame from a time on, or else the last one."""
    key, found = None if is_photo(video) else _sought_key(video, container_ms)[0], None
    for found in read_frames(video, Chunk(key=key, start=key)):
        if found.container_ms >= container_ms:
            break
    if found is None:
        raise unreadable(video, "no frame can be decoded")
    return found.picture


def _sought_key(video: Path, container_ms: float) -> tuple[int | None, float]:
    container, stream = open_video(video)
    ms_per_tick = float(stream.time_base or 1) * 1000
    with container:
        # Some containers land after the time asked for: ask again from further back.
        for back_ms in (0, 2000, 30_000):
            try:
                container.seek(round((container_ms - back_ms) / ms_per_tick), stream=stream)
                keys = (p for p in container.demux(stream) if p.size and p.is_keyframe)
                packet = next(keys, None)
            except av.FFmpegError:
                continue
            stamp = None if packet is None else packet.dts if packet.pts is None else packet.pts
            if stamp is not None and 0 < stamp * ms_per_tick <= container_ms + _ROUNDING_MS:
                return stamp, stamp * ms_per_tick
    return None, 0.0

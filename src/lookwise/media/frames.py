"""Upright frames with their own times, one at a time."""

import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer
from av.video import VideoStream
from av.video.reformatter import ColorRange, VideoReformatter

from lookwise.codes.arrays import Array, Floats, Picture
from lookwise.media.index import (
    HEIF_SUFFIXES,
    MOST_PHOTO_PIXELS,
    MOST_VIDEO_PIXELS,
    Chunk,
    is_photo,
    is_timed_by_order,
    open_video,
    pixel_aspect,
    player_zero_ms,
    too_large,
    unreadable,
)

_WHOLE = Chunk()
_LARGE_BLOCK_BYTES = 30_000_000


@dataclass(frozen=True)
class Frame:
    """A frame in the decoder's own small form. Each use of `picture` or `grey` converts it."""

    container_ms: float
    """The presentation time on the container's clock, which need not start at zero."""
    _source: av.VideoFrame | Picture
    _reformatter: VideoReformatter | None = None
    _aspect: float = 1.0
    """Of the stored pixels. Those of `picture` and `grey` are square."""

    @property
    def pixels(self) -> int:
        source = self._source
        if isinstance(source, np.ndarray):
            return source[..., 0].size
        return round(source.width * self._aspect) * source.height

    @property
    def picture(self) -> Picture:
        source = self._source
        if isinstance(source, np.ndarray):
            return source
        assert self._reformatter is not None
        converted = self._reformatter.reformat(source, format="rgb24", threads=1)
        return _as_shown(converted.to_ndarray(), source, self._aspect)

    @property
    def grey(self) -> Picture:
        """The brightness alone, from 0 to 255, which most videos hold with no need for colour."""
        source = self._source
        if isinstance(source, np.ndarray) or source.format.name != "yuv420p":
            return np.asarray(cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY), np.uint8)
        luma = _levels(source.planes[0])
        luma = luma if source.color_range == ColorRange.JPEG else full_range(luma)
        return _as_shown(luma, source, self._aspect)

    @cached_property
    def planes(self) -> list[Picture] | None:
        """Y, U and V of a frame of the usual kind: 4:2:0, of limited range, shown as it is."""
        source = self._source
        if isinstance(source, np.ndarray) or source.format.name != "yuv420p":
            return None
        is_odd = source.width % 2 or source.height % 2 or self._aspect != 1
        if is_odd or source.color_range == ColorRange.JPEG or _display(source) is not None:
            return None
        return [_levels(plane) for plane in source.planes]


def _levels(plane: Any) -> Picture:
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : plane.width]


def full_range(luma: Picture) -> Picture:
    """Stretch a video's brightness, in which black is 16 and white 235."""
    return np.asarray(cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219), np.uint8)


def read_frames(path: Path, chunk: Chunk = _WHOLE) -> Iterator[Frame]:
    """Yield the readable frames of a video, of one of its chunks, or of a photo."""
    if is_photo(path):
        yield Frame(0.0, _read_photo(path))
        return
    # Once glibc has freed a block this large, it keeps smaller ones for reuse, where it would give
    # each picture's memory back to the system and take it again: see mallopt(3).
    np.empty(_LARGE_BLOCK_BYTES, np.uint8)
    container, stream = open_video(path)
    with container:
        stream.codec_context.thread_count = 1  # chunks are the unit of parallel work
        ms_per_tick = (stream.time_base or 0) * 1000
        reformatter, aspect = VideoReformatter(), pixel_aspect(stream)
        for stamp, frame in _decode(container, stream, chunk.key):
            if chunk.stop is not None and stamp >= chunk.stop:
                return
            if frame.width * frame.height > MOST_VIDEO_PIXELS:  # the size can change midway
                raise too_large(path, MOST_VIDEO_PIXELS)
            if chunk.start is None or stamp >= chunk.start:
                yield Frame(float(stamp * ms_per_tick), frame, reformatter, aspect)


def times_from_first(container_ms: Floats) -> Floats:
    """Turn the container's clock into ms from the first frame."""
    return np.maximum.accumulate(container_ms - container_ms[0]).round(3)


def read_frame_times(path: Path) -> tuple[Floats, float]:
    """Give each frame's time from the first, and the first's on the container's clock, in ms."""
    container_ms = np.array([frame.container_ms for frame in read_frames(path)])
    if not len(container_ms):
        raise unreadable(path, "none of its frames can be decoded")
    return times_from_first(container_ms), float(container_ms[0])


def first_frame_ms(path: Path) -> float:
    """Give the first frame's time on the container's clock."""
    return 0.0 if is_photo(path) else next((one.container_ms for one in read_frames(path)), 0.0)


def player_offset_ms(path: Path) -> float:
    """Give the time that a player shows at the first frame."""
    if is_photo(path):
        return 0.0
    container, _ = open_video(path)
    with container:
        return round(first_frame_ms(path) - player_zero_ms(container), 3)


def _read_photo(path: Path) -> Picture:
    from pi_heif import register_heif_opener
    from PIL import Image, ImageOps  # unlike OpenCV, it can tell the size without decoding

    register_heif_opener()
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as header:
            if header.width * header.height > MOST_PHOTO_PIXELS:
                raise too_large(path, MOST_PHOTO_PIXELS)
            if path.suffix.lower() in HEIF_SUFFIXES:  # which OpenCV does not read
                return np.array(ImageOps.exif_transpose(header).convert("RGB"), np.uint8)
    except Image.DecompressionBombError as error:
        raise too_large(path, MOST_PHOTO_PIXELS) from error
    except (OSError, ValueError, EOFError, RuntimeError) as error:
        raise unreadable(path, "not a readable photo") from error
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)  # applies EXIF rotation
    if picture is None:
        raise unreadable(path, "not a readable photo")
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), np.uint8)


def _decode(
    container: InputContainer, stream: VideoStream, key: int | None
) -> Iterator[tuple[int, av.VideoFrame]]:
    by_order = is_timed_by_order(container, stream)
    slots: deque[int | None] = deque()
    for packet in chain(_packets_from(container, stream, key), [None]):
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            continue  # a damaged frame; the caller sees that the count falls short
        if by_order and packet is not None:
            slots.append(packet.dts)
        for frame in frames:
            stamp = slots.popleft() if slots else frame.dts if frame.pts is None else frame.pts
            if stamp is not None:
                yield stamp, frame


def _packets_from(container: InputContainer, stream: VideoStream, key: int | None) -> Iterator[Any]:
    def stamp(packet: Any) -> int:
        return int((packet.dts if packet.pts is None else packet.pts) or 0)

    try:
        # Some containers land after the key frame asked for: ask again from further back.
        for seconds_back in (0, 2, 30, 10**6):
            packets = (packet for packet in container.demux(stream) if packet.size)
            if key is None:
                yield from packets
                return
            container.seek(key - int(seconds_back / (stream.time_base or 1)), stream=stream)
            packets_on = dropwhile(lambda p: not p.is_keyframe or stamp(p) < key, packets)
            first = next(packets_on, None)
            if first is not None and stamp(first) == key:
                yield from chain([first], packets_on)
                return
    except av.FFmpegError:
        return  # a cut-off end, which the index reports


def _display(frame: av.VideoFrame) -> Any:
    # `frame.side_data` would make a reference cycle, which keeps every frame in memory for long.
    return SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]


def _as_shown(picture: Array, frame: av.VideoFrame, aspect: float) -> Picture:
    if (width := max(round(frame.width * aspect), 1)) != frame.width:
        picture = cv2.resize(picture, (width, frame.height), interpolation=cv2.INTER_CUBIC)
    if (display := _display(frame)) is not None:
        # FFmpeg's display.h: (x, y) is shown at (ax + cy, bx + dy). It can mirror as well as turn.
        (a, b, _), (c, d, _), _ = np.frombuffer(bytes(display), np.int32).reshape(3, 3)
        if abs(b) > abs(a):
            picture, a, d = cv2.transpose(picture), c, b
        if a < 0:
            picture = cv2.flip(picture, 1)
        if d < 0:
            picture = cv2.flip(picture, 0)
    return np.asarray(picture, np.uint8)

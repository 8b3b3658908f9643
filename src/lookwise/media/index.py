"""A video's frame times and key frames, read without decoding, and its division into chunks."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoStream

from lookwise.codes.arrays import Ints
from lookwise.errors import InputError
from lookwise.media.endings import is_cut_short
from lookwise.results.zipped import is_zipped, open_input

MPEG_SUFFIXES = frozenset({".m2t", ".m2ts", ".mpeg", ".mpg", ".mts", ".ts", ".vob"})
VIDEO_SUFFIXES = MPEG_SUFFIXES | {".3g2", ".3gp", ".asf", ".avi", ".flv", ".gif", ".m4v", ".mkv"}
VIDEO_SUFFIXES |= {".mov", ".mp4", ".ogv", ".webm", ".wmv"}
HEIF_SUFFIXES = frozenset({".avif", ".heic", ".heif"})
PHOTO_SUFFIXES = HEIF_SUFFIXES | {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
MEDIA_SUFFIXES = VIDEO_SUFFIXES | PHOTO_SUFFIXES
MOST_VIDEO_PIXELS = 36_000_000  # 8K has 33
MOST_PHOTO_PIXELS = 160_000_000

# Playlists and the like could make FFmpeg open other files or the network.
_DEMUXERS = "mov,matroska,avi,gif,mpeg,mpegts,asf,flv,ogg"
_CUT_SHORT = "The file is cut short or damaged: only its readable frames are coded."
_MOST_PIXEL_ASPECT = 4
_CHUNK_FRAMES = 400
_NEAR_KEY = 0.02  # of all frames: how far a cut moves to be at a key frame
_LEAST_CHUNK_FRAMES = 60
_MOST_PIECES = 4  # each piece after the first decodes its way there from the same key frame


@dataclass(frozen=True)
class Chunk:
    """The frames with `start <= timestamp < stop`, decoded from the key frame at `key`.

    Timestamps are in the stream's time base. None stands for the file's beginning or end.
    """

    key: int | None = None
    start: int | None = None
    stop: int | None = None
    frames: int = 1


@dataclass(frozen=True)
class VideoIndex:
    chunks: tuple[Chunk, ...]
    warnings: tuple[str, ...] = ()
    player_zero_ms: float = 0.0
    pixel_aspect: float = 1.0

    @property
    def frames(self) -> int:
        return sum(chunk.frames for chunk in self.chunks)


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES


def unreadable(path: Path, cause: str) -> InputError:
    return InputError(path, cause, "Check that it opens in a player, or copy it again")


def too_large(path: Path, most_pixels: int) -> InputError:
    cause = f"its picture is over the limit of {most_pixels // 10**6} megapixels"
    return InputError(path, cause, "Scale it down")


def open_video(path: Path) -> tuple[InputContainer, VideoStream]:
    try:
        container = av.open(
            open_input(path) if is_zipped(path) else f"file:{path.absolute()}",
            "r",
            container_options={"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise unreadable(path, f"not a readable video ({error.strerror})") from error
    stream = container.streams.best("video")
    if not isinstance(stream, VideoStream) or stream.codec_context is None:
        container.close()
        raise unreadable(path, "it holds no video that can be decoded")
    if stream.width * stream.height * max(pixel_aspect(stream), 1) > MOST_VIDEO_PIXELS:
        container.close()
        raise too_large(path, MOST_VIDEO_PIXELS)
    return container, stream


def player_zero_ms(container: InputContainer) -> float:
    """Give where on the container's clock a player starts: with the earliest sound or picture."""
    return (container.start_time or 0) * 1000 / av.time_base


def pixel_aspect(stream: VideoStream) -> float:
    """Give a pixel's width over its height. A stated ratio beyond any camera's is a fault."""
    aspect = float(stream.sample_aspect_ratio or 1)
    return aspect if 1 / _MOST_PIXEL_ASPECT <= aspect <= _MOST_PIXEL_ASPECT else 1.0


def is_timed_by_order(container: InputContainer, stream: VideoStream) -> bool:
    """Whether frames must be counted from the start to be timed.

    AVI stores no presentation times, and FFmpeg guesses them wrongly where frames are reordered.
    """
    return container.format.name == "avi" and bool(stream.codec_context.has_b_frames)


def index_video(path: Path) -> VideoIndex:
    """Divide a video into chunks that depend on the file alone, and notice a cut-off end."""
    if is_photo(path):
        return VideoIndex((Chunk(),))
    container, stream = open_video(path)
    stamps, keys, broken, read_to, last_ms = [], [], False, 0, 0.0
    with container:
        by_order = is_timed_by_order(container, stream)
        # After a seek in an MPEG program stream, FFmpeg can give frames their neighbours' times.
        seekable = not by_order and container.format.name != "mpeg"
        try:
            for packet in container.demux():
                read_to = max(read_to, (packet.pos or 0) + packet.size)
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * (packet.time_base or 0)
                    last_ms = max(last_ms, float(end) * 1000)
                if packet.stream_index != stream.index:
                    continue
                broken |= packet.is_corrupt
                stamp = packet.dts if by_order or packet.pts is None else packet.pts
                if packet.size and stamp is not None and not packet.is_discard:
                    stamps.append(stamp)
                    if packet.is_keyframe and seekable:
                        keys.append(stamp)
        except av.FFmpegError:
            broken = True
        if not stamps:
            raise unreadable(path, "it holds no frames")
        broken |= is_cut_short(path, container, stream, stamps, read_to, last_ms)
        zero_ms, aspect = player_zero_ms(container), pixel_aspect(stream)
    if keys != sorted(keys):
        raise InputError(
            path,
            "its clock runs backwards, as when recordings are joined end to end",
            "Give the recordings as separate files",
        )
    chunks = _divide(np.sort(stamps), np.array(keys, dtype=np.int64))
    return VideoIndex(chunks, (_CUT_SHORT,) if broken else (), zero_ms, aspect)


def _cuts(total: int, keys: list[int]) -> list[int]:
    """Give each chunk's first frame. Equal chunks, in fours, keep the cores busy to the end."""
    count = min(4 * max(round(total / _CHUNK_FRAMES / 4), 1), max(total // _LEAST_CHUNK_FRAMES, 1))
    marks, cuts = [total * number // count for number in range(1, count)], {0}
    reach = min(_NEAR_KEY * total, total / count / 3)
    for first, last in pairwise([0, *keys, total]):
        inside = marks[bisect_left(marks, first) : bisect_left(marks, last)]
        if len(inside) >= _MOST_PIECES:
            inside = [first + (last - first) * n // _MOST_PIECES for n in range(_MOST_PIECES)]
        for mark in inside:
            nearest = first if mark - first < last - mark or last == total else last
            cuts.add(nearest if abs(nearest - mark) <= reach else mark)
    return sorted(cuts)


def _divide(stamps: Ints, keys: Ints) -> tuple[Chunk, ...]:
    total = len(stamps)
    cuts = _cuts(total, np.searchsorted(stamps, keys).tolist())
    chunks = []
    for first, last in pairwise([*cuts, total]):
        earlier_keys = keys[: np.searchsorted(keys, stamps[first], side="right")]
        chunks.append(
            Chunk(
                key=int(earlier_keys[-1]) if first and len(earlier_keys) > 1 else None,
                start=int(stamps[first]) if first else None,
                stop=int(stamps[last]) if last < total else None,
                frames=last - first,
            )
        )
    return tuple(chunks)

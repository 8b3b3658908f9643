"""A file's sound as one channel of samples, on the clock of its first video frame."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.audio import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from lookwise.codes.arrays import Floats
from lookwise.errors import InputError
from lookwise.media.frames import read_frames
from lookwise.media.index import is_photo, unreadable
from lookwise.results.zipped import is_zipped, open_input

SOUND_SUFFIXES = frozenset(
    {".aac", ".aif", ".aiff", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav", ".wma"}
)
MOST_HOURS = 12

# Playlists and the like could make FFmpeg open other files or the network.
_DEMUXERS = "mov,matroska,avi,gif,mpeg,mpegts,asf,flv,ogg,wav,mp3,flac,aiff,aac"
_JITTER_S = 0.015  # browsers stamp each packet as it arrives, and Matroska rounds the stamps
_RUN_UP_S = 2  # a decoder needs some packets first, and some containers land late


def read_sound(path: Path, rate: int) -> Floats:
    """Give `rate` samples a second, from -1 to 1. A file with no sound gives none.

    Sample 0 is at the first video frame. In a file with no video, it is the first that is heard.
    """
    return np.concatenate([np.zeros(0, np.float32), *stream_sound(path, rate)])


def stream_sound(path: Path, rate: int) -> Iterator[Floats]:
    """Yield the samples of `read_sound` in short blocks. Gaps in the sound are silence."""
    if is_photo(path):
        return
    with _open(path) as container:
        stream = container.streams.best("audio")
        if not isinstance(stream, AudioStream) or stream.codec_context is None:
            return
        zero_s, position = _first_frame_s(path, container), 0
        for time_s, samples in _decode(container, stream, rate):
            zero_s = time_s if zero_s is None else zero_s
            late = 0 if time_s is None else round((time_s - (zero_s or 0)) * rate) - position
            if position + late > MOST_HOURS * 3600 * rate:
                cause = f"its sound runs past the limit of {MOST_HOURS} hours"
                raise InputError(path, cause, "Cut it into shorter files")
            if position and abs(late) <= _JITTER_S * rate:
                late = 0
            yield from _silence(late, rate)
            if len(kept := samples[max(-late, 0) :]):
                yield kept
            position += max(late, 0) + len(kept)


def read_stretch(path: Path, rate: int, onset_ms: float, offset_ms: float) -> Floats:
    """Give a part of `read_sound`, padded with silence, without decoding all that comes before."""
    samples, position = np.zeros(round((offset_ms - onset_ms) * rate / 1000), np.float32), None
    if is_photo(path):
        return samples[:0]
    with _open(path) as container:
        stream = container.streams.best("audio")
        if not isinstance(stream, AudioStream) or stream.codec_context is None:
            return samples[:0]
        start_s = (_first_frame_s(path, container) or 0) + onset_ms / 1000
        if onset_ms > 1000 * _RUN_UP_S:
            with suppress(av.FFmpegError):  # it is then read from its start
                container.seek(round((start_s - _RUN_UP_S) * av.time_base))
        for time_s, block in _decode(container, stream, rate):
            stamped = position or 0 if time_s is None else round((time_s - start_s) * rate)
            if position is None or abs(stamped - position) > _JITTER_S * rate:
                position = stamped
            if position >= len(samples):
                break
            kept = block[max(-position, 0) : len(samples) - position]
            samples[max(position, 0) :][: len(kept)] = kept
            position += len(block)
    return samples


def stream_joined(paths: Sequence[Path], starts_ms: Sequence[float], rate: int) -> Iterator[Floats]:
    """Yield the sound of files that play one after the other, each from its own start."""
    position = 0
    for path, start_ms, end_ms in zip(paths, starts_ms, [*starts_ms[1:], None], strict=True):
        begins = round(start_ms * rate / 1000)
        end = None if end_ms is None else round(end_ms * rate / 1000)
        for samples in stream_sound(path, rate):
            yield from _silence(begins - position, rate)
            position = max(position, begins)
            if len(kept := samples if end is None else samples[: end - position]):
                yield kept
            position += len(kept)


def _silence(length: int, rate: int) -> Iterator[Floats]:
    return (np.zeros(min(rate, length - start), np.float32) for start in range(0, length, rate))


def _open(path: Path) -> InputContainer:
    try:
        return av.open(
            open_input(path) if is_zipped(path) else f"file:{path.absolute()}",
            "r",
            container_options={"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise unreadable(path, f"not a readable sound or video ({error.strerror})") from error


def _first_frame_s(path: Path, container: InputContainer) -> float | None:
    """An album's cover is stored as video, and is none."""
    if all(video.disposition & Disposition.attached_pic for video in container.streams.video):
        return None
    return next((frame.container_ms / 1000 for frame in read_frames(path)), None)


def _decode(
    container: InputContainer, stream: AudioStream, rate: int
) -> Iterator[tuple[float | None, Floats]]:
    """Yield blocks of samples, each with its time in seconds on the container's clock."""
    resampler, kind = av.AudioResampler(), None
    for frame in _frames(container, stream):
        if kind != (kind := (frame.sample_rate, frame.layout.nb_channels, frame.format.name)):
            resampler = av.AudioResampler("s16", "mono", rate)  # as floats, two channels would clip
        for block in resampler.resample(frame):
            plane: Any = block.planes[0]
            yield block.time, np.frombuffer(plane, np.int16, block.samples) / np.float32(2**15)


def _frames(container: InputContainer, stream: AudioStream) -> Iterator[av.AudioFrame]:
    with suppress(av.FFmpegError):  # a cut-off end, which the video's index reports
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):  # a damaged packet becomes a gap
                yield from packet.decode()

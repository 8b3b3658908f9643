"""Whether a video file is cut short. FFmpeg reads such a file up to the cut and says nothing."""

import os
from pathlib import Path

from av.container import InputContainer
from av.video import VideoStream

from lookwise.results.zipped import open_input, size_of

_SHORTFALL_MS = 1000
_BLOCK_HEADER = 4  # Matroska's track number, time and flags, which a packet's size leaves out
_GIF_TRAILER = b";"
_START_CODE, _LONGEST_PACK = b"\0\0\1", 2**17
_TRANSPORT_PACKETS = (188, 192, 204)  # plain, a camcorder's, and with error correction


def is_cut_short(
    path: Path,
    container: InputContainer,
    stream: VideoStream,
    stamps: list[int],
    read_to: int,
    last_ms: float,
) -> bool:
    """`stamps` are the video's timestamps. Any stream's last packet ends at the byte `read_to`,
    and at the time `last_ms`.
    """
    kind, frames, span = container.format.name, len(stamps), max(stamps) - min(stamps)
    if kind.startswith("mov"):
        stated = stream.duration or 0
        return frames < stream.frames and span * (frames + 1) < stated * (frames - 1)
    if kind == "avi":
        return span + 2 < stream.frames
    if kind == "gif":
        return _GIF_TRAILER not in _bytes_from(path, -1, os.SEEK_END)
    if kind == "mpegts":  # it states no length, and is made of packets of one size
        return all((size_of(path) or 0) % size for size in _TRANSPORT_PACKETS)
    if kind == "mpeg":
        return _ends_inside_a_pack(_bytes_from(path, max((size_of(path) or 0) - _LONGEST_PACK, 0)))
    if container.duration is None:  # a browser's recording
        tail = _bytes_from(path, read_to + _BLOCK_HEADER) if kind.startswith("matroska") else b""
        return _ends_inside_an_element(tail)
    span_ms = float(span * (stream.time_base or 0)) * 1000
    usual_ms = span_ms / max(frames - 1, 1)
    return container.duration / 1000 - last_ms > max(_SHORTFALL_MS, 3 * usual_ms)


def _bytes_from(path: Path, position: int, whence: int = os.SEEK_SET) -> bytes:
    with open_input(path) as file:
        file.seek(position, whence)
        return file.read()


def _ends_inside_a_pack(data: bytes) -> bool:
    """Step over the last pack of an MPEG program stream: a header, and packets with a length."""
    if (place := data.rfind(_START_CODE + b"\xba")) < 0:
        return False
    header = data[place : place + 14].ljust(14, b"\0")
    is_mpeg_2 = header[4] >> 6 == 1
    place += 14 + header[13] % 8 if is_mpeg_2 else 12
    while data[place : place + 3] == _START_CODE and data[place + 3 : place + 4] > b"\xba":
        place += 6 + int.from_bytes(data[place + 4 : place + 6])
    return place > len(data)


def _ends_inside_an_element(data: bytes) -> bool:
    """Step over EBML elements (RFC 8794): an id, a size, and that many bytes.

    The leading zero bits of an id or a size tell its width. A size of all ones is unknown, and
    the element's children then follow.
    """
    place = 0
    while place < len(data):
        place += 9 - data[place].bit_length()
        if place >= len(data):
            return True
        width = 9 - data[place].bit_length()
        ones = (1 << 7 * width) - 1
        size = int.from_bytes(data[place : place + width]) & ones
        place += width + (size if size != ones else 0)
    return place > len(data)

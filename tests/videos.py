"""Making small videos of every kind for the tests."""

from fractions import Fraction

import av
import numpy as np

from lookwise.media.frames import read_frames

MS = Fraction(1, 1000)


def write(path, pictures, times_ms=None, *, codec="libx264", options=None, turn=None, flip=False):
    """Encode pictures at the given times, or at 25 frames a second."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25, options=options or {})
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        if times_ms is not None:
            stream.time_base = stream.codec_context.time_base = MS
        if turn is not None:
            stream.set_display_rotation(turn, hflip=flip)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            if times_ms is not None:
                frame.pts, frame.time_base = round(times_ms[number]), MS
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def rewrite(source, path, change=lambda picture: picture, **options):
    """Copy a video at its own times, with each picture changed."""
    frames = list(read_frames(source))
    pictures = [change(frame.picture) for frame in frames]
    times_ms = [frame.container_ms for frame in frames]
    return write(path, pictures, times_ms, options={"crf": "17", "preset": "veryfast"}, **options)


def numbered(count, height=48, width=80):
    """Make pictures that show their own number in ten black or white bars."""
    bits = (np.arange(count)[:, None] >> np.arange(10)) & 1
    rows = np.repeat(bits * 255, width // 10, axis=1).astype(np.uint8)
    return [np.broadcast_to(row[None, :, None], (height, width, 3)) for row in rows]


def number_of(picture):
    bars = picture.reshape(len(picture), 10, -1).mean(axis=(0, 2)) > 128
    return int((bars << np.arange(10)).sum())

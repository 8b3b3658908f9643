"""Making small sounds, and videos that hold them, for the tests."""

from fractions import Fraction

import av
import numpy as np

RATE = 48_000


def write(path, samples, *, codec="aac", video_at_ms=None, sound_at_ms=0, lost=slice(0, 0)):
    """Encode samples at `RATE`, with blank frames from `video_at_ms`. `lost` packets drop out."""
    with av.open(str(path), "w") as container:
        sound = container.add_stream(codec, rate=RATE, layout="mono")
        if video_at_ms is not None:
            video = container.add_stream("libvpx" if path.suffix == ".webm" else "libx264", rate=25)
            video.width = video.height = 32
            video.time_base = video.codec_context.time_base = Fraction(1, 1000)
            for time_ms in range(video_at_ms, len(samples) * 1000 // RATE, 200):
                frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
                frame.pts, frame.time_base = time_ms, video.time_base
                container.mux(video.encode(frame))
            container.mux(video.encode())
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = RATE, sound_at_ms * RATE // 1000
        packets = [*sound.encode(frame), *sound.encode()]
        del packets[lost]
        container.mux(packets)
    return path


def beep_at(time_ms, length_ms=3000):
    """Give silence with a tone of 50 ms."""
    time_s = np.arange(length_ms * RATE // 1000) / RATE - time_ms / 1000
    return 0.5 * np.sin(2 * np.pi * 1000 * time_s) * ((time_s >= 0) & (time_s < 0.05))

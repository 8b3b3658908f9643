"""Making small sounds, and videos that hold them, for the tests."""

from fractions import Fraction

import av
import numpy as np

RATE = 48_000


def _blank(time_ms):
    return np.zeros((32, 32, 3), np.uint8)


def write(
    path, samples, *, codec="aac", video_at_ms=None, sound_at_ms=0, lost=slice(0, 0), draw=_blank
):
    """Encode samples at `RATE`, with five frames a second from `video_at_ms`.

    `draw` gives the picture at a time in ms. `lost` packets of the sound drop out.
    """
    with av.open(str(path), "w") as container:
        sound = container.add_stream(codec, rate=RATE, layout="mono")
        if video_at_ms is not None:
            video = container.add_stream("libvpx" if path.suffix == ".webm" else "libx264", rate=25)
            video.height, video.width, _ = draw(0).shape
            video.options = {"preset": "ultrafast"}
            video.time_base = video.codec_context.time_base = Fraction(1, 1000)
            for time_ms in range(video_at_ms, len(samples) * 1000 // RATE, 200):
                frame = av.VideoFrame.from_ndarray(draw(time_ms), format="rgb24")
                frame.pts, frame.time_base = time_ms, Fraction(1, 1000)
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


def word(*syllables):
    """Give a sound like speech. Each number stands for a syllable of 250 ms, with its own tune."""
    time_s, parts = np.arange(RATE // 4) / RATE, []
    for syllable in syllables:
        rng = np.random.default_rng(syllable)
        pitch = rng.uniform(180, 300) + rng.uniform(-250, 250) * time_s
        phase, harmonics = 2 * np.pi * np.cumsum(pitch) / RATE, np.arange(1, 14)[:, None]
        voice = rng.uniform(0.2, 1, (13, 1)) / harmonics**0.5 * np.sin(harmonics * phase)
        parts.append(0.1 * voice.sum(axis=0) * np.sin(4 * np.pi * time_s) ** 0.5)
    return np.concatenate(parts)


def played(length_ms, *playings):
    """Give silence with each (onset in ms, sound) added."""
    samples = np.zeros(length_ms * RATE // 1000)
    for onset_ms, sound in playings:
        samples[onset_ms * RATE // 1000 :][: len(sound)] += sound
    return samples

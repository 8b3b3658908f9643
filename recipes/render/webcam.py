"""What a webcam does to a picture: blur, sharpening, noise and compression."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd

from recipes.render.geometry import Array, Random

TRUTH_COLUMNS = (
    *("frame", "time_ms", "look", "identity", "age_years", "skin_group", "light", "occluder"),
    *("gaze_yaw_deg", "gaze_pitch_deg", "head_yaw_deg", "head_pitch_deg", "head_roll_deg"),
    *("eye_openness", "eyes_visible", "eye_x", "eye_y", "eye_span_px", "adult_x", "adult_y"),
)
Frame = tuple[Array, dict[str, object]]
"""A YUV 4:2:0 picture and its row of truth, which holds its `time_ms`."""
_MILLISECOND = Fraction(1, 1000)


@dataclass(frozen=True)
class Optics:
    """The softness of a lens, and the sharpening that the camera answers it with."""

    blur_px: float
    sharpen: float


@cache
def _noise_field() -> Array:
    field = np.random.default_rng(0).standard_normal((2048, 2048), np.float32)
    field = cv2.GaussianBlur(field, (0, 0), 0.6)
    return np.clip(128 + 24 * field / field.std(), 0, 255).astype(np.uint8)


def capture(rng: Random, picture: Array, optics: Optics, noise: float) -> Array:
    """Turn a clean RGB picture into the YUV 4:2:0 that the camera hands to its encoder."""
    height = len(picture)
    planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
    planes[:height] = cv2.GaussianBlur(planes[:height], (0, 0), optics.blur_px)
    field = _noise_field()
    top, left = rng.integers(0, np.subtract(field.shape, planes.shape) + 1)
    grain = field[top : top + len(planes), left : left + planes.shape[1]]
    for rows, gain in ((slice(height), noise / 24), (slice(height, None), noise / 48)):
        planes[rows] = cv2.addWeighted(planes[rows], 1, grain[rows], gain, -128 * gain)
    if optics.sharpen:
        luma, soft = planes[:height], cv2.GaussianBlur(planes[:height], (5, 5), 1.3)
        planes[:height] = cv2.addWeighted(luma, 1 + optics.sharpen, soft, -optics.sharpen, 0)
    return planes


def encoder_options(path: Path, loss: float, stills: bool = False) -> dict[str, str]:
    """Choose fast settings for VP9 (.webm) or H.264, with `loss` from 0 (fine) to 1 (coarse)."""
    if path.suffix == ".webm":
        level = str(round(8 + 34 * loss))
        options = {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0"}
        options |= {"crf": level, "qmin": level, "qmax": level, "b": "0"}
    else:
        options = {"preset": "superfast", "tune": "zerolatency"}
        options["qp" if stills else "crf"] = str(round(18 + 17 * loss if stills else 21 + 9 * loss))
    return options | {"g": "1" if stills else "120"}


def write_video(
    path: Path, frames: Iterable[Frame], fps: float, options: dict[str, str]
) -> pd.DataFrame:
    """Write a video and then `<stem>.truth.csv`, each under its name only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial, rows = path.with_name(f".{path.name}.part"), []
    codec = "libvpx-vp9" if path.suffix == ".webm" else "libx264"
    with av.open(str(partial), "w", format=path.suffix[1:]) as container:
        stream = container.add_stream(codec, rate=round(fps), options=options)
        assert isinstance(stream, av.VideoStream)
        stream.time_base = stream.codec_context.time_base = _MILLISECOND
        stream.codec_context.thread_count = 1
        for number, (planes, row) in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            if number == 0:
                stream.width, stream.height = frame.width, frame.height
            frame.pts, frame.time_base = int(str(row["time_ms"])), _MILLISECOND
            container.mux(stream.encode(frame))
            rows.append({"frame": number, **row})
        container.mux(stream.encode())
    partial.replace(path)
    truth = pd.DataFrame(rows, columns=[name for name in TRUTH_COLUMNS if name in rows[0]])
    truth.to_csv(partial, index=False, float_format="%.2f")
    partial.replace(path.with_suffix(".truth.csv"))
    return truth

"""Pictures and videos that are made from the real sets, for `screen_real`."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from lookwise.codes.arrays import Picture

FPS = 10
_SMALL_SPAN_PX, _DIMMING, _JPEG_QUALITY = 50, 0.35, 60


def read_photo(path: Path) -> Picture:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def write_degraded(photo: Path, eye_span: float, folder: Path) -> None:
    """Write a photo shrunk to 50 px between the outer eye corners, dimmed and compressed."""
    folder.mkdir(parents=True, exist_ok=True)
    scale = _SMALL_SPAN_PX / eye_span
    small = cv2.resize(cv2.imread(str(photo)), None, None, scale, scale, cv2.INTER_AREA)
    quality = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
    cv2.imwrite(str(folder / f"{photo.stem}.jpg"), (small * _DIMMING).astype(np.uint8), quality)


def held(photos: Sequence[Path], frames: int) -> Iterator[Picture]:
    """Yield each photo for some frames, swaying by two pixels as a sitter does."""
    for photo in map(read_photo, photos):
        for frame in range(frames):
            shift = np.array([[1, 0, 2 * np.sin(frame / 3)], [0, 1, np.cos(frame / 4)]])
            size = photo.shape[1::-1]
            yield np.asarray(cv2.warpAffine(photo, shift, size, borderMode=cv2.BORDER_REPLICATE))


def write_video(path: Path, pictures: Iterable[Picture]) -> None:
    """Write a video of fine quality, unless it is there."""
    if path.is_file():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    with av.open(str(partial), "w", format="mp4") as container:
        options = {"crf": "16", "preset": "ultrafast"}
        stream = container.add_stream("libx264", rate=Fraction(FPS), options=options)
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    partial.replace(path)

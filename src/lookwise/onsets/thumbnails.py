"""A worker's part in finding changes of picture."""

from pathlib import Path

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.codes.boxes import Box
from lookwise.errors import InputError
from lookwise.media.frames import read_frames
from lookwise.media.index import Chunk

_CELLS = 16


def read_thumbnails(video: Path, region: Box, chunk: Chunk) -> tuple[Floats, Array]:
    """Give each frame's time on the container's clock, and a small copy of its region."""
    times, thumbnails = [], []
    for frame in read_frames(video, chunk):
        picture = frame.picture
        height, width = picture.shape[:2]
        if not region.fits_in(width, height):
            cause = f"its picture is {width} × {height}, and {region} reaches outside it"
            raise InputError(video, cause, "Check --region")
        times.append(frame.container_ms)
        small = cv2.resize(picture[region.pixels], (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        thumbnails.append(small)
    return np.array(times), np.array(thumbnails, np.uint8).reshape(-1, _CELLS, _CELLS, 3)

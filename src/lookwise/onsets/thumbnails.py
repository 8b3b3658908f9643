"""A worker's part in finding changes of picture."""

from pathlib import Path

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.codes.boxes import Box
from lookwise.errors import InputError
from lookwise.media.frames import read_frames
from lookwise.media.index import Chunk
from lookwise.media.windows import Outside, cropped

_CELLS = 16


def read_thumbnails(video: Path, region: Box, chunk: Chunk) -> tuple[Floats, Array]:
    """Give each frame's time on the container's clock, and a small copy of its region."""
    times, thumbnails = [], []
    for frame in read_frames(video, chunk):
        try:
            part = cropped(frame, region).picture
        except Outside as error:
            raise InputError(video, str(error), "Check --region") from error
        times.append(frame.container_ms)
        small = cv2.resize(part, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        thumbnails.append(small)
    return np.array(times), np.array(thumbnails, np.uint8).reshape(-1, _CELLS, _CELLS, 3)

"""A small picture of the face that was coded, to check that it is the participant's."""

import base64
from itertools import islice

import numpy as np

from lookwise.errors import InputError
from lookwise.formats.tables import read_table
from lookwise.results.result import Result
from lookwise.results.zipped import size_of

_BOX = ["face_x", "face_y", "face_w", "face_h"]
_SIZE_PX = 96
_SETTLING_FRAMES = 15  # a webcam's first frames are often dark


def face_picture(result: Result) -> str | None:
    """Give a JPEG as a data address, or None where the video is gone or showed no face."""
    import cv2

    from lookwise.media.frames import read_frames

    source, frames = result.run().input, result.file("frames.csv")
    video = result.find_input(source.path)
    if size_of(video) != (source.bytes or -1) or not frames.is_file():
        return None
    try:
        table = read_table(frames, [[name] for name in _BOX], only=_BOX)
        boxes = np.column_stack([table.numbers(name, empty_ok=True) for name in _BOX])
        numbers = np.flatnonzero(~np.isnan(boxes).any(axis=1))[:_SETTLING_FRAMES]
        if not len(numbers):
            return None
        picture = next((f.picture for f in islice(read_frames(video), numbers[-1], None)), None)
    except InputError:
        return None
    if picture is None:
        return None
    x, y, width, height = boxes[numbers[-1]]
    side = int(np.clip(round(1.3 * max(width, height)), 1, 2 * max(picture.shape)))
    crop = cv2.getRectSubPix(picture, (side, side), (x + width / 2, y + height / 2))
    small = cv2.resize(crop, (_SIZE_PX, _SIZE_PX), interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR))[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"

"""Parts of a frame, converted only when they are needed: a face may be a hundredth of a call."""

from functools import cached_property

import cv2
import numpy as np

from lookwise.codes.arrays import Picture, Pixels
from lookwise.codes.boxes import Box
from lookwise.media.frames import Frame, full_range


class Colours:
    """Stands in for `frame.picture`. Slicing its rows and columns converts just those."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._planes = frame, frame.planes

    @cached_property
    def _whole(self) -> Picture:
        return self._frame.picture

    @property
    def shape(self) -> tuple[int, ...]:
        return (self._whole if self._planes is None else self._planes[0]).shape[:2]

    def __getitem__(self, window: tuple[slice, slice]) -> Picture:
        if self._planes is None:
            return self._whole[window]
        (top, bottom, _), (left, right, _) = map(slice.indices, window, self.shape)
        # Each colour sample covers 2 × 2 pixels.
        rows, columns = slice(top // 2, (bottom + 1) // 2), slice(left // 2, (right + 1) // 2)
        luma, *chroma = self._planes
        luma = luma[2 * rows.start : 2 * rows.stop, 2 * columns.start : 2 * columns.stop]
        packed = np.concatenate([luma, *(plane[rows, columns] for plane in chroma)], axis=None)
        # OpenCV takes all video as BT.601, which shifts the hue of HD video too little to matter.
        picture = cv2.cvtColor(packed.reshape(-1, luma.shape[1]), cv2.COLOR_YUV2RGB_I420)
        return np.asarray(picture[top % 2 :, left % 2 :][: bottom - top, : right - left], np.uint8)


class Greys(Colours):
    """Stands in for `frame.grey`. Its slices may have steps."""

    @cached_property
    def _whole(self) -> Picture:
        return self._frame.grey

    def __getitem__(self, window: tuple[slice, slice]) -> Picture:
        return self._whole[window] if self._planes is None else full_range(self._planes[0][window])


def luma_of(frame: Frame) -> Pixels:
    """Give the brightness in the video's own range, where only its pattern matters."""
    return Greys(frame) if frame.planes is None else frame.planes[0]


class Outside(Exception):
    """A box does not fit in a frame. The message gives the cause."""


def cropped(frame: Frame, box: Box) -> Frame:
    """Give a part of a frame as a frame of its own."""
    colours = Colours(frame)
    height, width = colours.shape
    if not box.fits_in(width, height):
        raise Outside(f"its picture is {width} × {height}, and {box} reaches outside it")
    return Frame(frame.container_ms, np.ascontiguousarray(colours[box.pixels]))

"""Each person's arrow and cone, drawn on the recording or, for keypoints, on a blank picture."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lookwise.arrays import Floats, Ints, Picture
from lookwise.batch import Work
from lookwise.codes.results import OVERLAY, Recording
from lookwise.media.overlay import Colour, draw_text, write_overlay, write_video
from lookwise.room.gaze import Gaze
from lookwise.room.people import Bodies, Frames, is_keypoint_input
from lookwise.vision.body_points import BONES, head_centroid, head_width

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = [(230, 159, 0), (86, 180, 233), (0, 200, 145), (240, 228, 66), (204, 121, 167)]
_BLANK_PX = 960
_STILL_MS = 1000
_SUBPIXEL_BITS = 3


@dataclass(frozen=True)
class Drawing:
    frames: Frames
    bodies: Bodies
    person: Ints
    gaze: Gaze

    def write(self, recording: Recording, work: Work) -> Path:
        share = 1 / len(self.frames.number)
        if not is_keypoint_input(recording.path):
            return write_overlay(recording, self.draw, lambda: work.advance(share))

        def skeletons() -> Iterator[tuple[float, Picture]]:
            keypoints = self.bodies.keypoints
            extent = keypoints[keypoints[..., 2] > 0][:, :2].max(axis=0, initial=100) * 1.15
            scale = float(_BLANK_PX / extent.max())
            width, height = np.maximum(extent * scale, _BLANK_PX / 4).astype(int)
            for row, time_ms in enumerate(self.frames.time_ms):
                picture = np.full((height, width, 3), 40, np.uint8)
                self.draw(row, picture, scale, skeletons=True)
                work.advance(share)
                yield row * _STILL_MS if np.isnan(time_ms) else time_ms, picture

        return write_video(skeletons(), recording.file(f"{OVERLAY}.mp4"))

    def draw(self, frame: int, picture: Picture, scale: float = 1, skeletons: bool = False) -> None:
        """Draw the people of one frame, in place."""
        thickness = max(1, round(max(picture.shape[:2]) / 400))
        for row in range(*np.searchsorted(self.bodies.frame, [frame, frame + 1])):
            keypoints = self.bodies.keypoints[row] * np.array([scale, scale, 1])
            colour = _COLOURS[(self.person[row] - 1) % len(_COLOURS)]
            for ends in keypoints[np.array(BONES)] if skeletons else ():
                if ends[:, 2].all():
                    line = _fixed(ends[0, :2]), _fixed(ends[1, :2])
                    cv2.line(picture, *line, (170, 170, 170), 1, cv2.LINE_AA, _SUBPIXEL_BITS)
            head, width = head_centroid(keypoints), float(head_width(keypoints))
            if np.isnan(head).any():
                continue
            longest = max(picture.shape[:2])
            reach = self.gaze.direction[row] * np.clip(3 * width, longest / 16, longest / 6)
            if not np.isnan(reach).any():
                _draw_gaze(picture, head, reach, self.gaze.cone90_deg[row], colour, thickness)
            label_at = (head[0] - longest / 100, head[1] - width - max(16, longest / 40))
            draw_text(picture, str(self.person[row]), label_at, colour)


def _draw_gaze(
    picture: Picture, head: Floats, reach: Floats, cone_deg: float, colour: Colour, thickness: int
) -> None:
    shaded = picture.copy()
    heading, radius = math.degrees(math.atan2(reach[1], reach[0])), math.hypot(*reach)
    wedge = (_fixed(head), _fixed(np.full(2, radius)), heading, -float(cone_deg), float(cone_deg))
    cv2.ellipse(shaded, *wedge, colour, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
    cv2.addWeighted(shaded, 0.22, picture, 0.78, 0, picture)
    arrow = _fixed(head), _fixed(head + reach)
    for ink, width in (((20, 20, 20), thickness + 2), (colour, thickness)):
        cv2.arrowedLine(picture, *arrow, ink, width, cv2.LINE_AA, _SUBPIXEL_BITS, 0.2)


def _fixed(point: Floats) -> tuple[int, int]:
    x, y = (point * 2**_SUBPIXEL_BITS).tolist()
    return round(x), round(y)

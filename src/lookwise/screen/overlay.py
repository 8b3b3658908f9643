"""Drawing a recording's codes on its frames."""

import math
from pathlib import Path

import cv2
import pandas as pd

from lookwise.codes.arrays import Picture
from lookwise.codes.sides import OPPOSITE, Mirroring
from lookwise.media.overlay import draw_text, write_overlay
from lookwise.parallel.batch import Work
from lookwise.results.recordings import Recording

_COLOURS = {
    "left": (86, 180, 233),
    "right": (230, 159, 0),
    "on": (0, 200, 140),
    "center": (0, 200, 140),
    "away": (214, 131, 177),
    "missing": (190, 190, 190),
}


def write_screen_overlay(
    recording: Recording, frames: pd.DataFrame, mirroring: Mirroring, work: Work
) -> Path:
    rows = frames.to_dict("records")

    def draw(number: int, picture: Picture) -> None:
        row, (height, width) = rows[number], picture.shape[:2]
        look, colour = row["look"], _COLOURS.get(row["look"], _COLOURS["on"])
        label = f"participant's {look}" if look in OPPOSITE else f"{look} {row['reason']}".strip()
        draw_text(picture, f"{row['time_ms'] / 1000:.2f} s  {label}", (0, 0), colour)
        for image_side, x in (("left", 0), ("right", width)):
            side = mirroring.convert(image_side)
            draw_text(picture, f"participant's {side}", (x, height), _COLOURS[side])
        if math.isnan(row["face_x"]):
            return
        x, y, w, h = (round(row[f"face_{part}"]) for part in "xywh")
        thickness = max(2, width // 400)
        cv2.rectangle(picture, (x, y, w, h), colour, thickness)
        if not math.isnan(row["gaze_yaw_deg"]):
            start = (x + w // 2, y + h // 3)
            yaw, pitch = math.radians(row["gaze_yaw_deg"]), math.radians(row["gaze_pitch_deg"])
            right, up = 2 * w * math.sin(yaw) * math.cos(pitch), 2 * w * math.sin(pitch)
            end = (round(start[0] + right), round(start[1] - up))
            cv2.arrowedLine(picture, start, end, colour, thickness, cv2.LINE_AA, tipLength=0.2)

    return write_overlay(recording, draw, lambda: work.advance(1 / len(rows)))

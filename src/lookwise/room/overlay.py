"""Cones, targets and regions, drawn on the recording or with skeletons on a blank picture."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from lookwise.codes.arrays import Array, Floats, Picture
from lookwise.media.frames import read_frames
from lookwise.media.overlay import SOUND_RATE, Colour, draw_text, write_overlay, write_video
from lookwise.media.sound import stream_joined
from lookwise.parallel.batch import Work
from lookwise.results.recordings import Recording
from lookwise.results.result import OVERLAY
from lookwise.room.body_network import LYING, POSTURES
from lookwise.room.coding import Coded
from lookwise.room.looks import EYES_SHUT, LOST, STILL
from lookwise.room.people import OWN_SOURCE, People
from lookwise.room.regions import MISSING, Region
from lookwise.vision.body_points import BONES, head_width

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = [(230, 159, 0), (86, 180, 233), (0, 200, 145), (240, 228, 66), (204, 121, 167)]
_GREY, _WHITE = (150, 150, 150), (235, 235, 235)
_BLANK_PX = 960
_STILL_MS = 1000
_SUBPIXEL_BITS = 3
_SMOOTH = (cv2.LINE_AA, _SUBPIXEL_BITS)
_DRAWN = ["head_x", "head_y", "gaze_x", "gaze_y", "cone90_deg", "person", "target"]
_NOTES = (LOST, EYES_SHUT, STILL, POSTURES[LYING])
_LEAST_ARROW = 0.15  # of the length that it has across the line of sight


@dataclass(frozen=True)
class Drawing:
    people: People
    coded: Coded
    recording: Recording
    work: Work

    def write_overlay(self, paths: Sequence[Path]) -> Path:
        """Draw on the input's pictures. Keypoint files have none, and get skeletons."""
        if self.people.keypoint_source != OWN_SOURCE:
            return self.write_skeletons(OVERLAY)
        bodies = self._bodies()

        def draw(frame: int, picture: Picture) -> None:
            self._draw(frame, next(bodies), picture, 1)

        if not self.recording.path.is_dir():
            return write_overlay(self.recording, draw, lambda: None)
        frames = enumerate(chain.from_iterable(map(read_frames, paths)))
        drawn = (
            (self.people.frames.time_ms[n], self._draw(n, next(bodies), frame.picture.copy(), 1))
            for n, frame in frames
        )
        starts_ms = [part.start_ms for part in self.people.source.parts or [self.people.source]]
        sound = stream_joined(paths, starts_ms, SOUND_RATE)
        return write_video(drawn, self.recording.file(f"{OVERLAY}.mp4"), sound)

    def write_skeletons(self, name: str) -> Path:
        """Draw from the stored keypoints alone, so that no pixel of the room can get in."""
        extent = np.array(self.coded.size or self._extent())
        scale = float(_BLANK_PX / extent.max())
        width, height = np.maximum(extent * scale, _BLANK_PX / 4).astype(int)

        def pictures() -> Iterator[tuple[float, Picture]]:
            for frame, bodies in enumerate(self._bodies()):
                picture = np.full((height, width, 3), 40, np.uint8)
                for ends in bodies[:, np.array(BONES)].reshape(-1, 2, 3):
                    if ends[:, 2].all():
                        line = (_fixed(complex(*end[:2]) * scale) for end in ends)
                        cv2.line(picture, next(line), next(line), (190, 190, 190), 1, *_SMOOTH)
                time_ms = np.nan_to_num(self.people.frames.time_ms[frame], nan=frame * _STILL_MS)
                yield time_ms, self._draw(frame, bodies, picture, scale)

        return write_video(pictures(), self.recording.file(f"{name}.mp4"))

    def _extent(self) -> Floats:
        places = [
            block.keypoints[block.keypoints[..., 2] > 0][:, :2].max(axis=0, initial=100)
            for block in self.people.blocks()
        ]
        return np.asarray(np.max(places, axis=0) * 1.15)

    def _rows(self, frame: int) -> slice:
        return slice(
            *self.coded.scene.figures.frame.searchsorted(np.array([frame, frame + 1], np.int32))
        )

    def _bodies(self) -> Iterator[Floats]:
        """Give each frame's keypoints, in the order of the gaze table."""
        blocks, first, keypoints = self.people.blocks(), 0, np.empty((0, 17, 3), np.float32)
        count = len(self.people.frames.number)
        for frame in range(count):
            rows = self.coded.body[self._rows(frame)]
            while rows.max(initial=-1) >= first + len(keypoints):
                first, keypoints = first + len(keypoints), next(blocks).keypoints
            self.work.advance(1 / count)
            bodies = np.zeros((len(rows), 17, 3), np.float32)
            bodies[rows >= 0] = keypoints[rows[rows >= 0] - first]
            yield bodies

    @cached_property
    def _columns(self) -> list[Array]:
        gaze, figures = self.coded.gaze, self.coded.scene.figures
        states = [
            ~figures.seen,
            self.coded.scene.eyes_shut,
            self.coded.still,
            figures.posture == LYING,
        ]
        notes = np.select(states, [np.array(f" ({note})", object) for note in _NOTES], "")
        in_plane = np.hypot(*figures.gaze[:, :2].T).clip(_LEAST_ARROW)
        return [*(gaze[name].to_numpy() for name in _DRAWN), notes, in_plane]

    @cached_property
    def _colours(self) -> dict[str, Colour]:
        return {name: _COLOURS[n % len(_COLOURS)] for n, name in enumerate(self.coded.people)}

    def _draw(self, frame: int, bodies: Floats, picture: Picture, scale: float) -> Picture:
        longest = max(picture.shape[:2])
        thickness = max(1, round(longest / 400))
        x, y, gaze_x, gaze_y, cones, people, targets, notes, in_plane = (
            column[self._rows(frame)] for column in self._columns
        )
        watched = dict(zip(targets, map(self._colours.get, people), strict=True))
        for region in self.coded.regions:
            _draw_region(picture, region, scale, watched.get(region.name), thickness)
        heads, widths = (x + 1j * y) * scale, head_width(bodies) * scale
        for row in np.flatnonzero(np.isfinite(heads)):
            head, colour, label = heads[row], self._colours[people[row]], people[row]
            if looker := watched.get(people[row]):
                radius = _fixed(widths[row])[0]
                cv2.circle(picture, _fixed(head), radius, looker, thickness, *_SMOOTH)
            if targets[row] != MISSING:
                label += f" > {targets[row]}"
            label += notes[row]
            if np.isfinite(cones[row]):
                length = np.clip(3 * widths[row], longest / 16, longest / 6)
                reach = complex(gaze_x[row], gaze_y[row]) * length * in_plane[row]
                _draw_gaze(picture, head, reach, float(cones[row]), colour, thickness)
            above = head.imag - widths[row] - max(16, longest / 40)
            draw_text(picture, label, (head.real - longest / 170 * len(label), above), colour)
        return picture


def _draw_region(
    picture: Picture, region: Region, scale: float, looker: Colour | None, thickness: int
) -> None:
    outline = region.outline * scale
    colour = (looker or _WHITE) if region.is_target else _GREY
    corners = np.array([_fixed(point) for point in outline], np.int32)
    cv2.polylines(
        picture,
        [corners],
        True,
        colour,
        thickness + 1 if looker and region.is_target else 1,
        *_SMOOTH,
    )
    if not region.is_seat:
        draw_text(picture, region.name, (outline.real.min(), outline.imag.max() + 2), colour)


def _draw_gaze(
    picture: Picture, head: complex, reach: complex, cone_deg: float, colour: Colour, thickness: int
) -> None:
    shaded = picture.copy()
    heading = math.degrees(math.atan2(reach.imag, reach.real))
    wedge = (_fixed(head), _fixed(abs(reach) * (1 + 1j)), heading, -cone_deg, cone_deg)
    cv2.ellipse(shaded, *wedge, colour, cv2.FILLED, *_SMOOTH)
    cv2.addWeighted(shaded, 0.22, picture, 0.78, 0, picture)
    arrow = _fixed(head), _fixed(head + reach)
    for ink, width in (((20, 20, 20), thickness + 2), (colour, thickness)):
        cv2.arrowedLine(picture, *arrow, ink, width, *_SMOOTH, 0.2)


def _fixed(point: complex) -> tuple[int, int]:
    point = complex(point) * 2**_SUBPIXEL_BITS
    return round(point.real), round(point.imag)

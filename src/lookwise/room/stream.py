"""Each frame's people as the frames come, for live use."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.errors import UsageError
from lookwise.media.frames import read_frames
from lookwise.room.body_network import POSTURES
from lookwise.room.coding import pinhole_for, straightened
from lookwise.room.figures import Figures, directions, figures_of
from lookwise.room.gaze import GazeModel, to_angles
from lookwise.room.model_files import load_model
from lookwise.room.posture import steady_postures
from lookwise.room.regions import MISSING, Size, drawn_size, parse_regions
from lookwise.room.setup import FileOption, Setup, read_setup
from lookwise.room.smoothing import smooth_gaze
from lookwise.room.targets import Scene
from lookwise.vision.bodies.face import no_faces
from lookwise.vision.bodies.following import BodyFollower
from lookwise.vision.bodies.observer import row_of
from lookwise.vision.bodies.pose import PoseNetwork
from lookwise.vision.bodies.tracks import Tracker

_PAST_MS = 1500


@dataclass(frozen=True)
class Person:
    name: str
    """A seat's name, or a number from 1."""
    head: tuple[float, float]
    gaze: tuple[float, float]
    """A unit vector, x right and y down. Like the cone, it is NaN if the head is not seen."""
    cone90_deg: float
    probabilities: dict[str, float]
    """Of each target. They sum to 1."""
    keypoints: Floats
    gaze_yaw_deg: float
    gaze_pitch_deg: float
    distance_m: float
    posture: str
    """These four are as in `gaze.csv`."""

    @property
    def target(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)


@dataclass(frozen=True)
class Moment:
    frame: int
    time_ms: float
    people: list[Person]


def stream_room(
    frames: str | Path | Iterable[tuple[float, Array]],
    *,
    model: str | Path = "default",
    regions: FileOption = None,
    lens: FileOption = None,
) -> Iterator[Moment]:
    """Yield each frame's people before the next frame is read. Only the past is used.

    `frames` is a video's path, or pairs of a time in ms and either an RGB picture of bytes or
    people × 17 × 3 keypoints. The options are those of `code_room`.
    """
    watcher = _Watcher(Setup(**read_setup(regions, lens=lens)), load_model(model))
    pairs = _video(Path(frames)) if isinstance(frames, str | Path) else frames
    return (watcher.step(n, time_ms, np.asarray(seen)) for n, (time_ms, seen) in enumerate(pairs))


def _video(path: Path) -> Iterator[tuple[float, Array]]:
    first_ms, time_ms = None, 0.0
    for frame in read_frames(path):
        first_ms = frame.container_ms if first_ms is None else first_ms
        time_ms = max(time_ms, round(frame.container_ms - first_ms, 3))
        yield time_ms, frame.picture


class _Watcher:
    def __init__(self, setup: Setup, model: GazeModel) -> None:
        self._setup, self._model, self._lens = setup, model, setup.the_lens()
        self._follower, self._tracker = BodyFollower(PoseNetwork()), Tracker()
        self._past: deque[tuple[float, Figures, Ints]] = deque()
        self._reach: Array = np.zeros(1, complex)  # the farthest that any head has been
        self._fit_regions(None)

    def step(self, frame: int, time_ms: float, seen: Array) -> Moment:
        if not np.isfinite(time_ms) or (self._past and time_ms < self._past[-1][0]):
            raise UsageError(f"The time of frame {frame} is {time_ms}. Give times that go forward.")
        keypoints, face = self._bodies(seen, time_ms)
        figures = figures_of(np.zeros(len(face), int), keypoints, face, self._model, self._lens)
        real = np.asarray(keypoints[..., 2].any(axis=1))
        for region in self._regions:
            real &= ~(region.hides_people & region.holds(figures.spot))
        figures, keypoints = figures[real], keypoints[real]
        count = len(figures)
        pieces = [np.array([time_ms / 1000])] * count, list(figures.place[:, None]), figures.width
        track = self._tracker.assign(frame, *pieces, np.full(count, frame)) if count else []
        figures = self._filtered(time_ms, figures, np.array(track, int))
        names = [str(number + 1) for number in track]
        for seat in (region for region in self._regions if region.is_seat):
            inside = np.flatnonzero(seat.holds(figures.spot))
            if len(inside) and seat.name not in names:
                names[min(inside, key=track.__getitem__)] = seat.name
        self._reach = np.append(self._reach, figures.place)
        self._reach = self._reach.real.max(keepdims=True) + 1j * self._reach.imag.max()
        pinhole = pinhole_for(
            self._lens, self._size or drawn_size(self._setup.regions), self._reach
        )
        scene = Scene(figures, np.arange(count), names, self._straight, pinhole)
        probabilities = [{MISSING: 1.0} for _ in names]
        for block in scene.blocks(np.flatnonzero(figures.has_gaze)):
            for row, codes, chances in zip(*block, strict=True):
                pairs = zip(scene.labels, np.bincount(codes, chances).tolist(), strict=False)
                probabilities[row] = {label: p for label, p in pairs if p > 0}
        heads, gazes = (
            [(z.real, z.imag) for z in places.tolist()]
            for places in (figures.spot, directions(figures, self._lens))
        )
        cones = np.degrees(figures.cone).tolist()
        postures = [POSTURES[posture] for posture in figures.posture]
        in_3d = *to_angles(figures.gaze).T.tolist(), scene.distance.tolist(), postures
        people = map(Person, names, heads, gazes, cones, probabilities, keypoints, *in_3d)
        return Moment(frame, time_ms, list(people))

    def _fit_regions(self, size: Size | None) -> None:
        self._size = size
        self._regions = parse_regions(self._setup.regions, Path(self._setup.regions_file), size)
        self._straight = straightened(self._regions, self._lens)

    def _bodies(self, seen: Array, time_ms: float) -> tuple[Floats, Floats]:
        if not seen.size or seen.shape[1:] == (17, 3):
            return seen.astype(np.float32).reshape(-1, 17, 3), no_faces(len(seen))
        if seen.dtype != np.uint8 or seen.shape[2:] != (3,):
            raise UsageError("Give RGB pictures of bytes, or keypoints as people × 17 × 3.")
        if (size := (seen.shape[1], seen.shape[0])) != self._size:
            self._fit_regions(size)
        rows = [row_of(seen, body) for body in self._follower.step(seen, time_ms)]
        keypoints = np.array([row["keypoints"] for row in rows], np.float32).reshape(-1, 17, 3)
        return keypoints, np.array([row["face"] for row in rows]) if rows else no_faces(0)

    def _filtered(self, time_ms: float, figures: Figures, track: Ints) -> Figures:
        """Run the filter over the last moments, and keep its answer for this one."""
        self._past.append((time_ms, figures, track))
        while self._past[0][0] < time_ms - _PAST_MS:
            self._past.popleft()
        times, parts, tracks = zip(*self._past, strict=True)
        frame = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        past = replace(Figures.joined(parts), frame=frame)
        when_and_who = np.array(times), np.concatenate(tracks)
        return steady_postures(smooth_gaze(past, *when_and_who), *when_and_who)[
            frame == len(parts) - 1
        ]

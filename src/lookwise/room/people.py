"""Everyone in one recording, whether it came as pixels or as keypoints."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.arrays import Bools, Floats, Ints
from lookwise.batch import Work
from lookwise.codes.files import sha256_of
from lookwise.codes.results import Recording
from lookwise.errors import InputError
from lookwise.formats.poses import read_poses
from lookwise.vision.bodies import BodyObserver
from lookwise.vision.body_face import no_faces
from lookwise.vision.body_points import head_centroid
from lookwise.vision.body_tracks import link_tracks
from lookwise.vision.observations import Observations, observe

OWN_SOURCE = "lookwise"
_LEAST_TRACK_MS = 450  # a body that the pose network sees for less is a fluke


@dataclass(frozen=True)
class Frames:
    """One row a frame."""

    number: Ints
    time_ms: Floats
    """NaN for unrelated pictures from a keypoint file, which have no times."""
    unrelated: bool
    images: Sequence[str] = ()
    """The names of unrelated pictures in a keypoint file."""


@dataclass(frozen=True)
class Bodies:
    """One row for each person in each frame, in order of frame."""

    frame: Ints
    """A row of `Frames`."""
    keypoints: Floats
    face: Floats
    """`vision.body_face.FACE_MEASURES`, or NaN."""

    def __getitem__(self, rows: Bools | Ints) -> "Bodies":
        return Bodies(self.frame[rows], self.keypoints[rows], self.face[rows])


@dataclass(frozen=True)
class People:
    frames: Frames
    bodies: Bodies
    keypoint_source: str
    identity: dict[str, Any]
    models: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def is_keypoint_input(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".json"


def people_in_pixels(recording: Recording, work: Work, *, stills: bool) -> People:
    observer = BodyObserver(stills)
    people = people_in_store(observe(recording, observer, work), stills=stills)
    return replace(people, models=observer.models)


def people_in_store(seen: Observations, *, stills: bool) -> People:
    frame = seen.candidates["frame"]
    keypoints = seen.candidates.get("keypoints", np.empty((0, 17, 3), np.float32))
    bodies = Bodies(frame, keypoints, seen.candidates.get("face", no_faces(0)))
    frames = Frames(np.arange(len(seen.time_ms)), seen.time_ms, stills)
    return People(frames, bodies, OWN_SOURCE, seen.identity, warnings=seen.warnings)


def people_in_keypoints(path: Path, *, stills: bool, fps: float | None) -> People:
    if not path.exists():
        raise InputError(path, "no such file", "Check the path")
    poses = read_poses(path)
    count, numbers = len(poses.images), poses.frame_numbers
    if not count:
        raise InputError(path, "it holds no frames", "Check that the pose tool found people")
    # COCO's results are of separate pictures, unless the user says otherwise by giving a rate.
    unrelated = stills or (poses.source == "coco" and fps is None)
    if count == 1 and fps is None:
        frames = Frames(np.arange(1), np.zeros(1), unrelated)
    elif unrelated:
        time_ms = np.arange(count) * (1000 / fps if fps else np.nan)
        frames = Frames(np.arange(count), time_ms.round(3), True, poses.images)
    elif numbers is None and count > 1:
        remedy = "Give each video's keypoints apart, or use --stills for unrelated pictures"
        raise InputError(path, "its frames are not one numbered series", remedy)
    elif fps is None:
        remedy = "Give the video's rate with --fps, or use --stills for unrelated pictures"
        raise InputError(path, "keypoint files hold no times", remedy)
    else:
        numbers = np.arange(1) if numbers is None else numbers
        frames = Frames(numbers, (numbers * 1000 / fps).round(3), False)
    identity: dict[str, Any] = {"frames": count}
    if path.is_file():
        identity |= {"bytes": path.stat().st_size, "sha256": sha256_of(path)}
    bodies = Bodies(poses.frame, poses.keypoints, no_faces(len(poses.frame)))
    placed = np.flatnonzero(bodies.keypoints[..., 2].any(axis=1))
    return People(frames, bodies[placed], poses.source, identity)


def track(people: People) -> tuple[Bodies, Ints]:
    """Give the bodies by frame and person, and each one's person, numbered from 1.

    People are numbered as they appear, and from the image's left. In unrelated pictures every
    body is a new person.
    """
    frames, bodies = people.frames, people.bodies
    if frames.unrelated:
        order = np.lexsort((head_centroid(bodies.keypoints)[:, 0], bodies.frame))
        return bodies[order], np.arange(len(order)) + 1
    tracks = link_tracks(bodies.frame, frames.time_ms, bodies.keypoints)
    if people.keypoint_source == OWN_SOURCE and len(frames.time_ms) > 1:
        step = frames.time_ms[-1] / (len(frames.time_ms) - 1)
        lasting = np.bincount(tracks)[tracks] * step >= min(_LEAST_TRACK_MS, frames.time_ms[-1] / 2)
        bodies, tracks = bodies[lasting], np.unique(tracks[lasting], return_inverse=True)[1]
    order = np.lexsort((tracks, bodies.frame))
    return bodies[order], tracks[order] + 1

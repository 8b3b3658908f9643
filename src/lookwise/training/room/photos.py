"""Labelled photos, GazeFollow's among them: finding the keypoints of the labelled person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.errors import InputError
from lookwise.formats import gazefollow
from lookwise.formats.poses import read_poses
from lookwise.media.frames import read_frames
from lookwise.parallel.batch import Progress, Work, run_batch
from lookwise.results.recordings import Recording
from lookwise.room.people import OWN_SOURCE, Bodies, people_in_pixels
from lookwise.training.room.labels import Labels, read_labels
from lookwise.vision.bodies.face import no_faces
from lookwise.vision.body_points import HEAD, count_head_points, head_centroid, head_width

_MATCH_RADIUS = 1.5


@dataclass(frozen=True)
class PhotoOptions:
    """How labelled photos get their keypoints."""

    images: Path | None = None
    """The folder that image names start from. By default `images/` or the labels' own folder."""
    keypoints: Path | None = None
    """OpenPose's output for the photos, to use in place of our pose network."""
    cache: Path | None = None
    """A folder that keeps what our pose network found, for the next run."""
    wide_match: bool = False
    """Also accept a head within one head width of the labelled eye, beside the paper's rule."""
    workers: int | None = None


def load_labels(
    path: str | Path, options: PhotoOptions | None = None, progress: Progress | None = None
) -> Labels:
    """Read labelled keypoints, labelled photos, or GazeFollow's `.txt` or `.mat`."""
    path, options = Path(path), options or PhotoOptions()
    if not path.is_file():
        raise InputError(path, "no such file", "Check the path")
    in_fractions = path.suffix.lower() in gazefollow.SUFFIXES
    labels = _read_gazefollow(path) if in_fractions else read_labels(path)
    if labels.source != "photos":
        return labels
    names = labels.column("image").tolist()
    seen = _find_people(path, list(dict.fromkeys(names)), options, progress)
    scale = np.array([seen[name][1] for name in names]) if in_fractions else 1
    eyes, keypoints, face = labels.eye * scale, labels.keypoints.copy(), labels.face.copy()
    for row, name in enumerate(names):
        bodies = seen[name][0]
        match = match_head(bodies.keypoints, eyes[row], wide=options.wide_match)
        if match is not None:
            keypoints[row], face[row] = bodies.keypoints[match], bodies.face[match]
    source = "openpose" if options.keypoints else OWN_SOURCE
    truth = labels.truth * scale
    return replace(labels, keypoints=keypoints, face=face, eye=eyes, truth=truth, source=source)


def match_head(keypoints: Floats, eye: Floats, *, wide: bool = False) -> int | None:
    """Pick the person whose head centroid is nearest to the labelled eye, by the paper's rule.

    The eye must lie within 1.5 times the distance from that centroid to its farthest head point.
    """
    if not count_head_points(keypoints).any():
        return None
    centroids = head_centroid(keypoints)
    distances = np.hypot(*(centroids - eye).T)
    nearest = int(np.nanargmin(distances))
    head = keypoints[nearest, HEAD]
    reach = _MATCH_RADIUS * np.hypot(*(head[head[:, 2] > 0, :2] - centroids[nearest]).T).max()
    if wide:
        reach = max(reach, float(head_width(keypoints[nearest])))
    return nearest if distances[nearest] <= reach else None


def _read_gazefollow(path: Path) -> Labels:
    people = gazefollow.read_gazefollow(path)
    count, columns = len(people.images), pd.DataFrame({"image": people.images})
    absent = np.zeros((count, 17, 3), np.float32)
    truth = people.target - people.eye
    return Labels(path, absent, no_faces(count), people.eye, truth, columns, "photos")


def _find_people(
    labels: Path, names: Sequence[str], options: PhotoOptions, progress: Progress | None
) -> Mapping[str, tuple[Bodies, tuple[int, ...]]]:
    """Give each photo's people, and its width and height."""
    beside = labels.parent / "images"
    folder = options.images or (beside if (beside / names[0]).is_file() else labels.parent)
    for name in names:
        if Path(name).anchor or ".." in Path(name).parts or not (folder / name).is_file():
            remedy = "Name the folder that holds the photos with --images"
            raise InputError(labels, f"its photo {name} is not inside {folder}", remedy)

    def find(photo: Recording, work: Work) -> tuple[Bodies, tuple[int, ...]]:
        size = next(read_frames(photo.path)).picture.shape[1::-1]
        if options.keypoints is None:
            return people_in_pixels(photo, work, stills=True).bodies, size
        poses = read_poses(_openpose_file(options.keypoints, Path(photo.name)))
        return Bodies(poses.frame, poses.keypoints, no_faces(len(poses.frame))), size

    with TemporaryDirectory() as scratch:
        photos = [Recording(folder / name, name, options.cache or Path(scratch)) for name in names]
        batch = run_batch(photos, find, workers=options.workers, progress=progress)
    if batch.failures:
        raise batch.failures[0]
    return dict(zip(names, batch.results, strict=True))


def _openpose_file(folder: Path, image: Path) -> Path:
    """Subfolders must be the photos' own, since GazeFollow's two parts repeat their file names."""
    name = image.with_name(f"{image.stem}_keypoints.json")
    if not (folder / name).is_file():
        remedy = "Run OpenPose on every photo, and keep its files in subfolders like the photos'"
        raise InputError(folder, f"it holds no {name.as_posix()}", remedy)
    return folder / name

"""Body keypoints that other tools wrote: OpenPose, AlphaPose, MMPose and COCO results."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import numpy as np

from lookwise.errors import MALFORMED, InputError
from lookwise.formats.poses.coco import read_results
from lookwise.formats.poses.layouts import LayoutError, check_plausible
from lookwise.formats.poses.mmpose import is_mmpose, read_mmpose
from lookwise.formats.poses.openpose import is_openpose_folder, read_openpose
from lookwise.formats.poses.sequence import Poses, read_lazily
from lookwise.formats.tables import listed
from lookwise.vision.body_points import MOST_PEOPLE

__all__ = ["Poses", "is_openpose_folder", "keypoint_errors", "read_poses"]

_KNOWN = "Give the JSON of OpenPose, AlphaPose or MMPose, or COCO results"


def read_poses(path: str | Path) -> Poses:
    """Read a keypoint file, or a folder of OpenPose's files, into the 17 named keypoints."""
    path = Path(path)
    with keypoint_errors(path):
        poses = _read(path)
        check_plausible(poses.keypoints)
    crowds = np.bincount(poses.frame, minlength=1)
    if crowds.max() > MOST_PEOPLE:
        frame = listed([poses.images[int(crowds.argmax())]])
        cause = f"frame {frame} has {crowds.max():,} people, and the limit is {MOST_PEOPLE}"
        raise InputError(path, cause, "Run the pose tool with a higher threshold for people")
    return poses


@contextmanager
def keypoint_errors(path: Path, remedy: str = _KNOWN) -> Iterator[None]:
    """Report content of the wrong shape as a fault of the file."""
    try:
        yield
    except LayoutError as error:
        remedy = "Save the keypoints in pixels, as BODY_25, COCO-18 or COCO-17"
        raise InputError(path, str(error), remedy) from error
    except KeyError as error:
        raise InputError(path, f"an entry lacks {error}", remedy) from error
    except MALFORMED as error:
        raise InputError(path, f"an entry has the wrong form ({error})", remedy) from error


def _read(path: Path) -> Poses:
    if path.is_dir():
        return read_openpose(path)
    content = read_lazily(path)
    if isinstance(content, dict) and "people" in content:
        return read_openpose(path)
    if isinstance(content, dict) and "instance_info" in content:
        names = content.get("meta_info", {}).get("keypoint_id2name", {})
        return read_mmpose(content["instance_info"], names)
    if not isinstance(content, list | Iterator):
        raise InputError(path, "it holds no keypoints in a known format", _KNOWN)
    rest = iter(content)
    first = list(islice(rest, 1))
    entries = chain(first, rest)
    return read_mmpose(entries, {}) if any(map(is_mmpose, first)) else read_results(entries)

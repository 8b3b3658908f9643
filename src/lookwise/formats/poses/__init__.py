"""Body keypoints that other tools wrote: OpenPose, AlphaPose, MMPose and COCO results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lookwise.errors import InputError
from lookwise.formats.poses.coco import read_results
from lookwise.formats.poses.layouts import LayoutError, check_plausible
from lookwise.formats.poses.mmpose import is_mmpose, read_mmpose
from lookwise.formats.poses.openpose import is_openpose_folder, read_openpose
from lookwise.formats.poses.sequence import Poses, read_json

__all__ = ["Poses", "is_openpose_folder", "keypoint_errors", "read_poses"]

_KNOWN = "Give the JSON of OpenPose, AlphaPose or MMPose, or COCO results"


def read_poses(path: str | Path) -> Poses:
    """Read a keypoint file, or a folder of OpenPose's files, into the 17 named keypoints."""
    path = Path(path)
    with keypoint_errors(path):
        poses = _read(path)
        check_plausible(poses.keypoints)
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
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(path, f"an entry has the wrong form ({error})", remedy) from error


def _read(path: Path) -> Poses:
    if path.is_dir():
        return read_openpose(path)
    content = read_json(path)
    if isinstance(content, dict) and "people" in content:
        return read_openpose(path)
    if is_mmpose(content):
        return read_mmpose(content)
    if isinstance(content, list):
        return read_results(content)
    raise InputError(path, "it holds no keypoints in a known format", _KNOWN)

"""GazeFollow's annotations as distributed: MATLAB files, and the text release."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.errors import MALFORMED, InputError

SUFFIXES = (".mat", ".txt")

_REMEDY = "Give one of GazeFollow's annotation files, unchanged"
_EYE_AND_GAZE = slice(6, 10)
_IN_FRAME = 14  # only in the extended training file: 1 in the picture, 0 outside it, -1 invalid


@dataclass(frozen=True)
class Annotations:
    """One row a person. Places are fractions of the picture's width and height."""

    images: list[str]
    eye: Floats
    target: Floats
    """The mean of the annotators' gaze points."""


def read_gazefollow(path: Path) -> Annotations:
    from scipy.io.matlab import MatReadError

    try:
        people = _from_mat(path) if path.suffix.lower() == ".mat" else _from_text(path)
        images, eyes, points = zip(*people, strict=True)
        targets = np.array([np.reshape(gaze, (-1, 2)).mean(axis=0) for gaze in points])
        annotations = Annotations(list(images), np.reshape(eyes, (len(images), 2)), targets)
    except (*MALFORMED, OSError, MatReadError, csv.Error, zlib.error) as error:
        raise InputError(path, f"not GazeFollow's annotations ({error})", _REMEDY) from error
    if not (np.abs([annotations.eye, annotations.target]) < 2).all():
        raise InputError(path, "its places are not fractions of the picture", _REMEDY)
    return annotations


def _from_mat(path: Path) -> list[tuple[str, Floats, Floats]]:
    from scipy.io import loadmat

    content = loadmat(str(path), appendmat=False)
    part = "train" if "train_path" in content else "test"
    columns = (content[f"{part}_{name}"].ravel() for name in ("path", "eyes", "gaze"))
    return [(str(image[0]), eye, gaze) for image, eye, gaze in zip(*columns, strict=True)]


def _from_text(path: Path) -> list[tuple[str, Floats, Floats]]:
    """The test file has a row for each annotator, so rows of one image and eye are one person."""
    people: dict[tuple[str, float, float], list[list[float]]] = {}
    for row in csv.reader(path.read_text(encoding="utf-8-sig").splitlines()):
        if not any(row) or [cell.strip() for cell in row[_IN_FRAME:][:1]] in (["0"], ["-1"]):
            continue
        eye_x, eye_y, gaze_x, gaze_y = map(float, row[_EYE_AND_GAZE])
        people.setdefault((row[0].strip(), eye_x, eye_y), []).append([gaze_x, gaze_y])
    return [(image, np.array(eye), np.array(points)) for (image, *eye), points in people.items()]

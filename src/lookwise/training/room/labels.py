"""Keypoints with the true direction of gaze: what room models are trained and scored on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from lookwise.codes.arrays import Array, Bools, Floats
from lookwise.errors import InputError
from lookwise.formats.poses import keypoint_errors, layouts
from lookwise.room.gaze import LEAST_HEAD_POINTS
from lookwise.training.room.augment import Examples
from lookwise.vision.bodies.face import no_faces
from lookwise.vision.body_points import count_head_points, head_centroid

LEAST_GAZE_PX = 5
"""A gaze point nearer to the eye than this gives no usable direction for training."""

_REMEDY = "Give one JSON object a line, with keypoints, eye and target (docs/training.md)"
_USUAL_GROUPS = ("person", "sequence", "coco_image_id", "image")


@dataclass(frozen=True)
class Labels:
    """One row for each labelled person, in the file's order."""

    path: Path
    keypoints: Floats
    """All absent where the person was not found."""
    face: Floats
    eye: Floats
    truth: Floats
    """From the eye to what is looked at, in pixels."""
    columns: pd.DataFrame
    """The plain fields of each row, such as its person and camera."""
    source: str
    """What gave the keypoints."""

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Array) -> "Labels":
        arrays = {name: getattr(self, name)[rows] for name in ("keypoints", "face", "eye", "truth")}
        return replace(self, columns=self.columns.iloc[rows], **arrays)

    @property
    def examples(self) -> Examples:
        return self.keypoints, self.truth

    @property
    def trainable(self) -> Bools:
        far_enough = np.hypot(*self.truth.T) >= LEAST_GAZE_PX
        return np.asarray(far_enough & (count_head_points(self.keypoints) >= LEAST_HEAD_POINTS))

    def column(self, name: str) -> Array:
        """Give a field of every row as text."""
        if name not in self.columns or self.columns[name].isna().any():
            whole = ", ".join(self.columns.dropna(axis=1).columns) or "none"
            raise InputError(self.path, f"not every row has `{name}`", f"Name one of: {whole}")
        return self.columns[name].to_numpy(str)

    def usual_group(self) -> str | None:
        """Give the field that splits keep together when the user names none."""
        return next((name for name in _USUAL_GROUPS if name in self.columns), None)

    def groups(self, group: str | None) -> Array:
        return self.column(group) if group else np.arange(len(self))


def read_labels(path: Path) -> Labels:
    """Read labelled keypoints, or labelled photos, whose keypoints are then still to be found."""
    records = _records(path)
    parsed = []
    for line, record in records.items():
        try:
            with keypoint_errors(path, _REMEDY):
                parsed.append(_parse(record))
        except InputError as error:
            raise InputError(path, f"line {line}: {error.cause}", error.remedy) from error
    points, eyes, targets, sources = zip(*parsed, strict=True)
    if len(set(sources)) > 1:
        raise InputError(path, "its rows hold keypoints of different kinds", "Keep one kind a file")
    with keypoint_errors(path, _REMEDY):
        stacked = layouts.stack_people(points)
        named = layouts.from_openpose if sources[0] == "openpose" else layouts.from_coco
        keypoints = layouts.scale_confidences(named(stacked))
        layouts.check_plausible(keypoints)
    source = sources[0]
    if source == "coco" and np.isin(stacked[..., 2], (0, 1, 2)).all():
        source = "labelled"
    if (
        len(stated := {str(record.get("keypoint_source", source)) for record in records.values()})
        == 1
    ):
        (source,) = stated
    eye = np.where(np.isnan(eyes), head_centroid(keypoints), eyes)
    plain = [
        {name: str(value) for name, value in record.items() if isinstance(value, str | int | float)}
        for record in records.values()
    ]
    truth = np.array(targets) - eye
    return Labels(path, keypoints, no_faces(len(eye)), eye, truth, pd.DataFrame(plain), source)


def split_by_group(groups: Array, shares: Sequence[float], random: Generator) -> list[Bools]:
    """Deal whole groups at random into parts with about these shares of the rows, none empty."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = random.permutation(len(sizes))
    middles = (np.cumsum(sizes[order]) - sizes[order] / 2) / len(groups)
    cuts = [0]
    for number, share in enumerate(np.cumsum(shares)[:-1], start=1):
        latest = len(sizes) - (len(shares) - number)
        cuts.append(int(np.clip(np.searchsorted(middles, share), cuts[-1] + 1, latest)))
    return [np.isin(member, part) for part in np.split(order, cuts[1:])]


def _records(path: Path) -> dict[int, Any]:
    records = {}
    for line, text in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            if text.strip():
                records[line] = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(path, f"line {line} is not valid JSON", _REMEDY) from error
    if not records:
        raise InputError(path, "it holds no rows", _REMEDY)
    return records


def _parse(record: Mapping[str, Any]) -> tuple[Floats, Floats, Floats, str]:
    if "pose_keypoints_2d" in record:
        points, source = record["pose_keypoints_2d"], "openpose"
    elif "image" in record and "keypoints" not in record:
        points, source = np.zeros((17, 3)), "photos"
    else:
        points, source = record["keypoints"], "coco"
    if "target_box_xywh" in record:
        left, top, width, height = record["target_box_xywh"]
        target = _mean_point([left + width / 2, top + height / 2])
    else:
        target = _mean_point(record["gaze_points" if "gaze_points" in record else "target"])
    # Without an eye, the direction starts at the head's centroid.
    has_eye = "eye" in record or source == "photos"
    eye = _mean_point(record["eye"]) if has_eye else np.full(2, np.nan)
    return layouts.as_points(points), eye, target, source


def _mean_point(values: Any) -> Floats:
    points = np.atleast_2d(np.array(values, float))
    if points.shape[1:] != (2,) or not np.isfinite(points).all():
        raise ValueError(f"{values} is not an x and a y")
    return np.asarray(points.mean(axis=0))

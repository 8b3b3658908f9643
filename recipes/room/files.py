"""A simulated camera's view as the files that `lookwise room` takes."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.codes.arrays import Array, Floats
from lookwise.vision.body_points import NAMES
from recipes.room.simulate import FOCAL_PX, PEOPLE, SIZE, Room, View, camera_axes

_SEAT = 30 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])


def beginning(room: Room, frames: int) -> Room:
    columns = ("keypoints", "seen", "heads", "gaze", "behind")
    views = [replace(v, **{key: getattr(v, key)[:frames] for key in columns}) for v in room.views]
    return Room(room.time_ms[:frames], room.target[:frames], views)


def frames_of(view: View) -> list[Floats]:
    return [people[seen] for people, seen in zip(view.keypoints, view.seen, strict=True)]


def instances(people: Floats) -> str:
    """Give one frame's people as MMPose's JSON."""
    listed = [
        {
            "keypoints": points[:, :2].round(1).tolist(),
            "keypoint_scores": points[:, 2].round(2).tolist(),
        }
        for points in people.astype(float)
    ]
    return json.dumps(listed, separators=(",", ":"))


def write_keypoints(frames: Iterable[str], path: Path) -> Path:
    """Write each frame's `instances` as MMPose's demo script does."""
    names = json.dumps({"keypoint_id2name": dict(enumerate(NAMES))})
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"meta_info":{names},"instance_info":[')
        for number, people in enumerate(frames):
            file.write(f'{"," * bool(number)}{{"frame_id":{number},"instances":{people}}}')
        file.write("]}\n")
    return path


def write_regions(view: View, path: Path) -> Path:
    """Write the things and the seats as LabelMe's JSON."""
    heads = zip(PEOPLE, view.heads.mean(axis=0), strict=False)
    outlines = view.regions | {f"seat:{name}": head + _SEAT for name, head in heads}
    shapes = [_shape(label, outline) for label, outline in outlines.items()]
    content = {"imageWidth": SIZE[0], "imageHeight": SIZE[1], "shapes": shapes}
    path.write_text(json.dumps(content) + "\n", encoding="utf-8")
    return path


def write_lens(view: View, path: Path) -> Path:
    """Write the camera's calibration, with its place in the room."""
    axes = camera_axes(view.camera)
    content = {
        "camera_matrix": [[FOCAL_PX, 0, SIZE[0] / 2], [0, FOCAL_PX, SIZE[1] / 2], [0, 0, 1]],
        "distortion": [0, 0, 0, 0],
        "rotation": axes.tolist(),
        "translation": (-axes @ view.camera).tolist(),
    }
    path.write_text(json.dumps(content) + "\n", encoding="utf-8")
    return path


def _shape(label: str, outline: Array) -> dict[str, Any]:
    points = np.column_stack([outline.real, outline.imag]).round().tolist()
    return {"label": label, "shape_type": "polygon", "points": points}


def write_labels(view: View, frames: range, path: Path) -> Path:
    """Write these frames as labels for `lookwise train room`. Each ten seconds are a `sequence`."""
    with path.open("w", encoding="utf-8") as file:
        for frame in frames:
            for who in np.flatnonzero(view.seen[frame]):
                eye = view.heads[frame, who]
                target = eye + 100 * view.gaze[frame, who]
                places = {"eye": [eye.real, eye.imag], "target": [target.real, target.imag]}
                row = {"keypoints": view.keypoints[frame, who].tolist(), "sequence": frame // 250}
                file.write(json.dumps(row | places) + "\n")
    return path

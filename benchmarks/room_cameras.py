"""Compare each of four calibrated cameras with the head direction that all four triangulate.

    python -m benchmarks.room_cameras DATA/room-clips/four-cameras WORK

The reference runs from between the ears to between the eyes and the nose, each triangulated from
our own keypoints, in the frames where all four cameras see that person.
"""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from lookwise.analysis.merge import merge_rooms
from lookwise.codes.arrays import Floats
from lookwise.room.combining import View, shared_names
from lookwise.room.gaze import CONE_IN_SPREADS, normalised
from lookwise.room.run import code_room, code_stored
from lookwise.room.setup import Setup
from lookwise.room.stored import stored_people

_SUBPIXELS = 64
_HIDDEN_WEIGHT = 0.1
_DISTORTION = (
    "radialDistortion1",
    "radialDistortion2",
    "tangentalDistortion1",
    "tangentalDistortion2",
)


def write_lenses(calibration: Path, work: Path) -> list[Path]:
    """Turn Qualisys's file, whose cameras look along -z with y up, into lens files."""
    work.mkdir(parents=True, exist_ok=True)
    files = []
    for camera in ElementTree.parse(calibration).iter("camera"):
        pose, inner = (
            {name: float(text) for name, text in camera.find(part).attrib.items()}
            for part in ("transform", "intrinsic")
        )
        rotation = np.array([[pose[f"r{i}{j}"] for j in "123"] for i in "123"]) * [[1], [-1], [-1]]
        fx, fy, cx, cy = (
            inner[name + axis] / _SUBPIXELS
            for name in ("focalLength", "centerPoint")
            for axis in "UV"
        )
        content = {
            "camera_matrix": [[fx, 0, cx], [0, fy, cy], [0, 0, 1]],
            "distortion": [inner[name] for name in _DISTORTION],
            "rotation": rotation.tolist(),
            "translation": (-rotation @ [pose[axis] / 1000 for axis in "xyz"]).tolist(),
        }
        files.append(work / f"{camera.attrib['serial']}.lens")
        files[-1].write_text(json.dumps(content), encoding="utf-8")
    return files


def triangulated(places: Floats, rays: Floats, weights: Floats) -> Floats:
    """Give the points nearest to cameras × frames × points of rays from the cameras' places."""
    matrices = (np.eye(3) - rays[..., None] * rays[..., None, :]) * weights[..., None, None]
    sides = np.einsum("cfpij,cj->fpi", matrices, places)
    return np.linalg.solve(matrices.sum(axis=0), sides[..., None])[..., 0]


def main(folder: Path, work: Path) -> None:
    views, rays, weights = [], [], []
    for file in write_lenses(folder / "Calib.qca.txt", work):
        (coded,) = code_room(
            folder / f"{file.stem}.mp4", work / "out", lens=file, workers=1
        ).results
        result = coded.recording.result
        (frames, coded), lens = code_stored(result), result.options(Setup).the_lens()
        views.append(View(coded.scene, frames.time_ms[coded.scene.figures.frame], lens.placing))
        heads = stored_people(result).bodies.keypoints[coded.body, :5]
        straight = lens.straighten(heads[..., :2] @ [1, 1j])
        rays.append(lens.pinhole.rays(straight) @ lens.placing.rotation)
        weights.append(heads[..., 2] + _HIDDEN_WEIGHT)
    own = [[f"{n + 1}: {name}" for name in view.scene.people] for n, view in enumerate(views)]
    names, tables = shared_names(views, own), []
    for name in sorted(set.intersection(*map(set, names))):
        seen = [view.seen_rows[all_.index(name)] for view, all_ in zip(views, names, strict=True)]
        frames = [view.scene.figures.frame[rows] for view, rows in zip(views, seen, strict=True)]
        common = sorted(set.intersection(*map(set, frames)))
        rows = [own[np.isin(at, common)] for own, at in zip(seen, frames, strict=True)]
        points = triangulated(
            np.array([view.placing.place for view in views]),
            *(np.array([part[n][rows[n]] for n in range(4)]) for part in (rays, weights)),
        )
        truth = normalised(np.einsum("p,fpk->fk", [0.5, 0.25, 0.25, -0.5, -0.5], points))
        for number, (view, own) in enumerate(zip(views, rows, strict=True), start=1):
            off = np.arccos((view.gaze[own] * truth).sum(axis=1).clip(-1, 1))
            distance = np.linalg.norm(points.mean(axis=1) - view.placing.place, axis=1)
            columns = {
                "view": np.where((view.rays[own] * truth).sum(axis=1) > 0, "behind", "front"),
                "off_deg": np.degrees(off),
                "in_cone": off <= CONE_IN_SPREADS * view.scene.figures.spread[own],
                "distance_error": np.abs(view.scene.distance[own] / distance - 1),
            }
            tables.append(pd.DataFrame(columns).assign(camera=number, person=name))
    table = pd.concat(tables)
    for keys in (["view", "camera", "person"], ["view"]):
        groups = table.groupby(keys)[["off_deg", "in_cone", "distance_error"]]
        print(groups.mean().round(2).assign(frames=groups.size()).to_string())
    merged = merge_rooms(work / "out", work, offsets_ms=[0] * 4)
    print(merged.attention.query("period == 'all'")[["person", "target", "share"]].to_string())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

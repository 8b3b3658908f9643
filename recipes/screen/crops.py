"""Cut the gaze network's training crops from rendered stills, with the product's own pipeline.

python -m recipes.screen.crops STILLS_FOLDER
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Picture
from lookwise.media.frames import read_frames
from lookwise.media.index import VIDEO_SUFFIXES
from lookwise.vision.crops import Square
from lookwise.vision.faces.finding import Face, look_closely
from lookwise.vision.faces.measures import cut_eyes, measure_faces
from lookwise.vision.faces.mesh import fit_mesh

FITTED_WITHIN = 0.25  # eye spans, between the mesh's eyes and the true ones
STRAY_SHARE = 0.04


def rendered_videos(folder: Path) -> list[Path]:
    """List the videos whose truth lies beside them."""
    videos = (path for path in sorted(folder.iterdir()) if path.suffix in VIDEO_SUFFIXES)
    return [video for video in videos if video.with_suffix(".truth.csv").is_file()]


def stray_face(random: np.random.Generator, picture: Picture, place: Square) -> Face:
    """Fit a mesh beside a face, as if it had slid off, to learn what is no face."""
    x, y = random.normal((place.x, place.y), 0.46 * place.side)
    stray = Square(x, y, place.side * random.uniform(0.5, 1.2), random.normal(0, 0.7))
    return Face(fit_mesh(picture, stray))


def cut_shard(video: Path) -> dict[str, Array]:
    truth = pd.read_csv(video.with_suffix(".truth.csv"))
    random = np.random.default_rng(list(video.name.encode()))
    found, eye_crops, on_face, frames = [], [], [], []
    for true, frame in zip(truth.itertuples(), read_frames(video), strict=True):
        span = true.eye_span_px
        place = Square(true.eye_x, true.eye_y + 0.3 * span, 2.6 * span)
        faces = [look_closely(frame.picture, place, 0.0)]
        if random.random() < STRAY_SHARE:
            faces.append(stray_face(random, frame.picture, place))
        for face in filter(None, faces):
            eyes = face.mesh.points[[33, 133, 263, 362], :2].mean(axis=0)
            fitted = np.hypot(*(eyes - (true.eye_x, true.eye_y))) < FITTED_WITHIN * span
            found.append(face)
            eye_crops.append(cut_eyes(frame.grey, face.mesh))
            on_face.append(fitted)
            frames.append(true.frame)
    numbers = truth.select_dtypes("number").iloc[frames]
    columns = measure_faces(found, eye_crops) | {"true_fitted": np.array(on_face)}
    return columns | {f"true_{name}": numbers[name].to_numpy() for name in numbers}


def load_crops(folder: Path) -> dict[str, Array]:
    """Give the crops of every shard in a folder, cutting those that are not yet cached."""
    cv2.setNumThreads(1)
    shards = []
    for video in rendered_videos(folder):
        cached = video.with_suffix(".crops.npz")
        if not cached.is_file():
            np.savez(cached, **cut_shard(video))
        with np.load(cached) as stored:
            shards.append(dict(stored))
    return {name: np.concatenate([shard[name] for shard in shards]) for name in shards[0]}


if __name__ == "__main__":
    print(len(load_crops(Path(sys.argv[1]))["eyes"]), "faces")

"""Measure the real faces that may be trained on, with the product's own pipeline.

python -m recipes.screen.real_crops DATA_FOLDER CACHE_FOLDER
"""

import sys
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Picture
from lookwise.vision.crops import Square
from lookwise.vision.faces.finding import Face, look_closely
from lookwise.vision.faces.iris import measure_irises
from lookwise.vision.faces.measures import cut_eyes, measure_faces
from lookwise.vision.faces.mesh import fit_mesh
from recipes.screen.crops import FITTED_WITHIN, STRAY_SHARE, stray_face

AS_IT_IS, AS_BY_WEBCAM, STRAY = range(3)
"""The views of each photo, in the column `view`."""

_AGE_YEARS = {"0-2": 1, "3-9": 6, "10-19": 15}
_ADULT_YEARS = 25
_POSE_SPLITS = {1: "train", 4: "train", 7: "train", 10: "train", 13: "train", 14: "validation"}


def fairface_labels(data: Path) -> pd.DataFrame:
    """Give FairFace's labels, with `age_years` for the middle of each band, and a `split`."""
    labels = pd.read_csv(data / "fairface/labels.csv")
    splits = np.array(["validation", "test", "train", "train", "train"])[labels.index % 5]
    return labels.assign(age_years=labels["age"].map(_AGE_YEARS).fillna(_ADULT_YEARS), split=splits)


def fairface_pictures(data: Path, names: Iterable[str]) -> Iterator[Picture]:
    """Yield these faces, each padded to twice its size, since they are cropped tightly."""
    with zipfile.ZipFile(data / "fairface/images.zip") as archive:
        entries = {Path(entry).name: entry for entry in archive.namelist()}
        for name in names:
            picture = _decoded(archive.read(entries[name]))
            margin = len(picture) // 2
            yield cv2.copyMakeBorder(picture, margin, margin, margin, margin, cv2.BORDER_REPLICATE)


def pose_labels(data: Path) -> pd.DataFrame:
    """Give the labels of `head-poses`, with a `split` by person."""
    labels = pd.read_csv(data / "head-poses/labels.csv")
    splits = labels["person"].map(_POSE_SPLITS).fillna("test")
    return labels.assign(age_years=_ADULT_YEARS, split=splits)


def _decoded(content: bytes) -> Picture:
    return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB))


def _as_by_webcam(
    random: np.random.Generator, picture: Picture, face: Face
) -> tuple[Picture, Face]:
    """Give a photo mirrored, small, dim, tinted, noisy and compressed, and its face there."""
    scale = min(random.uniform(38, 90) / face.mesh.eye_span, 1)
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)[:, ::-1]
    tint = random.uniform(0.3, 1.1) * random.normal(1, 0.06, 3)
    grain = random.normal(0, random.uniform(0, 3), (*small.shape[:2], 1))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90))]
    levels = (small * tint + grain).clip(0, 255).astype(np.uint8)
    small = _decoded(cv2.imencode(".jpg", levels[..., ::-1], quality)[1].tobytes())
    old = face.region
    region = Square(small.shape[1] - old.x * scale, old.y * scale, old.side * scale, -old.angle)
    return small, replace(face, mesh=fit_mesh(small, region))


def _measure(pictures: Iterable[Picture], labels: pd.DataFrame) -> dict[str, Array]:
    random = np.random.default_rng(0)
    faces, eyes, irises, kinds = [], [], [], []
    for row, picture in enumerate(pictures):
        height, width = picture.shape[:2]
        face = look_closely(picture, Square(width / 2, height / 2, 0.65 * height), 0.0)
        if face is None:
            continue
        views = {AS_IT_IS: (picture, face), AS_BY_WEBCAM: _as_by_webcam(random, picture, face)}
        if random.random() < STRAY_SHARE:
            stray = stray_face(random, picture, face.region)
            apart = np.linalg.norm(stray.mesh.points[168] - face.mesh.points[168])
            if apart > 2 * FITTED_WITHIN * face.mesh.eye_span:
                views[STRAY] = picture, stray
        lids = measure_irises(picture, face.mesh)
        for view, (shown, found) in views.items():
            faces.append(found)
            eyes.append(cut_eyes(cv2.cvtColor(shown, cv2.COLOR_RGB2GRAY), found.mesh))
            irises.append(lids)
            kinds.append((row, view))
    rows, view = np.array(kinds).T
    columns = measure_faces(faces, eyes) | {"irises": np.array(irises), "photo": rows, "view": view}
    own = labels.iloc[rows].reindex(columns=["age_years", "head_yaw_deg", "head_pitch_deg"])
    columns |= {f"true_{name}": own[name].to_numpy(float) for name in own}
    columns["true_head_yaw_deg"] = columns["true_head_yaw_deg"] * np.where(
        view == AS_BY_WEBCAM, -1, 1
    )
    return columns | {"split": labels["split"].to_numpy(str)[rows]}


def load_real_crops(data: Path, cache: Path) -> dict[str, Array]:
    """Give each view of FairFace and `head-poses`, but none of their test splits.

    `photo` is the row of the view that shows the photo as it is, whose `irises` all views share.
    The true head angles are those of the markers, and NaN for FairFace.
    """
    cv2.setNumThreads(1)
    file = cache / "real.crops.npz"
    if not file.is_file():
        faces, poses = (
            labels[labels["split"] != "test"]
            for labels in (fairface_labels(data), pose_labels(data))
        )
        posed = (_decoded((data / "head-poses/images" / n).read_bytes()) for n in poses["image"])
        parts = _measure(fairface_pictures(data, faces["image"]), faces), _measure(posed, poses)
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        originals = columns["view"] == AS_IT_IS
        columns["photo"] = np.flatnonzero(originals)[np.cumsum(originals) - 1]
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(file, **columns)
    with np.load(file) as stored:
        return dict(stored)


if __name__ == "__main__":
    print(len(load_real_crops(Path(sys.argv[1]), Path(sys.argv[2]))["eyes"]), "faces")

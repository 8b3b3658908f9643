"""Pointing'04, the one real set of heads in known directions, as `lookwise room` sees it.

    python -m recipes.room.head_poses DATA/head-poses poses.npz

This writes the keypoints, crops and directions of the people who are trained on.
"""

import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from lookwise.codes.arrays import Picture
from lookwise.media.frames import read_frames
from lookwise.room.gaze import from_angles
from lookwise.vision.bodies.pose import PoseNetwork
from lookwise.vision.bodies.search import tiles_of
from recipes.room.head_pictures import SIDE_IN_HEADS, SIDE_PX

TRAINING = (1, 2, 5, 7, 10, 11, 14)
UNSEEN = (4, 8, 13)


def labels_of(folder: Path, people: Collection[int]) -> pd.DataFrame:
    labels = pd.read_csv(folder / "labels.csv")
    return labels[labels["person"].isin(people)]


def half_size(folder: Path, labels: pd.DataFrame) -> Iterator[Picture]:
    for name in labels["image"]:
        picture = next(read_frames(folder / "images" / name)).picture
        yield cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def main(folder: Path, out: Path) -> None:
    labels, rows = labels_of(folder, TRAINING), []
    directions = from_angles(labels[["head_yaw_deg", "head_pitch_deg"]].to_numpy())
    for picture, direction in zip(half_size(folder, labels), directions, strict=True):
        for body in PoseNetwork().find(picture, tiles_of(picture)[:1], [])[:1]:
            around = replace(body.head, side=SIDE_IN_HEADS * body.head.side, angle=0)
            crop = around.cut(picture, SIDE_PX, cv2.BORDER_REPLICATE)
            rows.append((body.keypoints, crop, direction))
    keypoints, pictures, truth = zip(*rows, strict=True)
    np.savez(out, keypoints=keypoints, pictures=pictures, directions=truth)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

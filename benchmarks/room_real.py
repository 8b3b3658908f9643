"""Count the people that `lookwise room` finds in four real videos.

    python -m benchmarks.room_real DATA vtest.avi RESULTS

`room_crowd.csv` is model-labelled: DETR's boxes from `room_crowd_labels.py`, checked by eye by a
model, which removed two second boxes of one person and split one box that held two people.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from lookwise.codes.arrays import Bools
from lookwise.room.run import code_room

EMPTY = [(0, 55), (205, 222), (455, 497), (706, 740), (876, 916), (1207, 1229), (1368, 1393)]
"""The frames of `one-by-one.mp4` with nobody in them."""
SHOPPERS = np.array([304 + 76j, 363 + 96j, 344 + 123j])
"""The heads in frame 55 of `store-aisle-detection.mp4`, model-labelled."""
_SLACK_PX = 5
_SHOPPER_HEAD_PX = 20


def found(boxes: pd.DataFrame, heads: pd.DataFrame) -> Bools:
    """Pair boxes with heads that lie in their upper two fifths, one to one."""
    left, top, right, bottom = boxes[["left", "top", "right", "bottom"]].to_numpy().T[..., None]
    x, y = heads["head_x"].to_numpy(), heads["head_y"].to_numpy()
    fits = (x > left - _SLACK_PX) & (x < right + _SLACK_PX)
    fits &= (y > top - _SLACK_PX) & (y < top + 0.4 * (bottom - top))
    rows, columns = linear_sum_assignment(fits, maximize=True)
    return np.isin(np.arange(len(boxes)), rows[fits[rows, columns]])


def main(folder: Path, crowd: Path, out: Path) -> None:
    videos = [folder / "room-videos" / name for name in ("classroom.gif", "one-by-one.mp4")]
    videos += [folder / "room-clips" / "store-aisle-detection.mp4", crowd]
    classroom, visits, store, walkers = code_room(videos, out, workers=1).results
    print(f"classroom.gif: {classroom.people} tracks")
    print(classroom.attention.query("period == 'all'")[["person", "target", "share"]].to_string())
    shoppers = store.gaze.query("frame == 55 and seen == 1")[["head_x", "head_y"]] @ [1, 1j]
    near = np.abs(shoppers.to_numpy()[:, None] - SHOPPERS) < _SHOPPER_HEAD_PX
    print(f"store-aisle-detection.mp4: {near.any(axis=0).sum()} of 3 seen, {store.people} tracks")
    false = sum(visits.gaze["frame"].between(*span).sum() for span in EMPTY)
    print(f"one-by-one.mp4: {visits.people} tracks, {false} people in the empty frames")
    labels = pd.read_csv(Path(__file__).with_name("room_crowd.csv"))
    heads = walkers.gaze[walkers.gaze["frame"].isin(labels["frame"])]
    hits = np.concatenate(
        [found(boxes, heads[heads["frame"] == frame]) for frame, boxes in labels.groupby("frame")]
    )
    visible = hits[labels["note"] != "head not visible"]
    print(f"vtest.avi: {hits.sum()} of {len(hits)} found ({hits.mean():.1%})")
    print(f"  with a visible head: {visible.sum()} of {len(visible)} ({visible.mean():.1%})")
    print(f"  of {len(heads)} rows, {(heads['seen'] == 0).sum()} are of people kept while lost")
    print(f"  false people: {len(heads) - hits.sum()} in 20 frames; {walkers.people} tracks in all")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

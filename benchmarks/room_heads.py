"""Score `lookwise room` on real photos: known head poses, looks at the camera, and shut eyes.

    python -m benchmarks.room_heads DATA WORK

WORK keeps the resized photos and their observations, so a second run is quick.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from lookwise.room.gaze import from_angles
from lookwise.room.looks import EYES_SHUT
from lookwise.room.run import code_room
from lookwise.training.room.evaluate import evaluate_room
from lookwise.training.room.photos import PhotoOptions
from recipes.room.head_poses import UNSEEN, labels_of

_LONDON_HEAD_PX = {"wide": 250, "tall": 420}


def coded(photos: list[Path], scale: float, work: Path) -> pd.DataFrame:
    """Give the row of `gaze.csv` of the nearest person in each photo, or NaN, and its `reason`."""
    (work / "photos").mkdir(parents=True, exist_ok=True)
    files = [work / "photos" / f"{photo.stem}.png" for photo in photos]
    for photo, file in zip(photos, files, strict=True):
        resized = cv2.resize(cv2.imread(str(photo)), None, None, scale, scale, cv2.INTER_AREA)
        cv2.imwrite(str(file), resized)
    rows = {}
    for result in code_room(files, work / "out", workers=1).results:
        for row in result.gaze.nsmallest(1, "distance_m").to_dict("records"):
            reasons = result.looks[result.looks["person"] == row["person"]]["reason"]
            rows[result.recording.name] = row | {"reason": "".join(reasons)}
    return pd.DataFrame.from_dict(rows, orient="index").reindex([file.stem for file in files])


def head_poses(data: Path, work: Path) -> None:
    labels = labels_of(data, UNSEEN).query("abs(head_pitch_deg) <= 30")
    gaze = coded([data / "images" / name for name in labels["image"]], 0.5, work)
    angles = labels[["head_yaw_deg", "head_pitch_deg"]].to_numpy()
    truth, (yaw, pitch) = from_angles(angles), angles.T
    seen = gaze["gaze_x"].to_numpy() + 1j * gaze["gaze_y"].to_numpy()
    off = np.abs(np.angle(seen / (truth[:, 0] + 1j * truth[:, 1] + 1e-9), deg=True))
    chosen = np.isin(np.abs(yaw), (45, 75)) & np.isin(np.abs(pitch), (0, 30))
    down = np.degrees(np.arcsin(seen.imag[chosen & (pitch == 0)]))
    print(f"head-poses: {np.isfinite(off).sum()} of {len(off)} found")
    print(f"  {chosen.sum()} turned: {np.nanmean(off[chosen]):.1f}° off in the picture")
    print(f"  level ones: {np.nanmean(down):.1f}° down, {np.nanmean(np.abs(down)):.1f}° from level")
    vectors = from_angles(gaze[["gaze_yaw_deg", "gaze_pitch_deg"]].to_numpy())
    off = np.degrees(np.arccos((vectors * truth).sum(axis=1).clip(-1, 1)))
    inside = np.mean(off <= gaze["cone90_3d_deg"])
    print(f"  all: {np.nanmean(off):.1f}° off in 3D, {inside:.0%} inside the cone")
    turn, at_camera = np.degrees(np.arccos(-truth[:, 2])).round(), gaze["target"] == "camera"
    for name, rows in (
        ("0°", turn == 0),
        ("15° to 21°", (turn > 0) & (turn < 30)),
        ("30° or more", turn >= 30),
    ):
        print(f"  turned {name}: camera in {at_camera[rows].sum()} of {rows.sum()}")
    print(f"  eyes shut in {(gaze['reason'] == EYES_SHUT).sum()}")


def faces(data: Path, work: Path) -> None:
    for measure, px in _LONDON_HEAD_PX.items():
        gaze = coded(sorted((data / "london-faces").glob("*.jpg")), 50 / px, work / measure)
        at_camera, shut = (gaze["target"] == "camera").sum(), (gaze["reason"] == EYES_SHUT).sum()
        print(f"london-faces, 50 px {measure}: camera in {at_camera} of {len(gaze)}, {shut} shut")
    gaze = coded(sorted((data / "closed-eyes").glob("*.jpg")), 0.35, work / "shut").dropna(
        subset="target"
    )
    print(f"closed-eyes: shut in {(gaze['reason'] == EYES_SHUT).sum()} of {len(gaze)} found")


def turned(labels: Path, work: Path) -> Path:
    """Write the labelled photos again, turned by 90°, one to the left and the next to the right."""
    (work / "images").mkdir(parents=True, exist_ok=True)
    lines = []
    for number, line in enumerate(labels.read_text(encoding="utf-8").splitlines()):
        row, quarters = json.loads(line), (1, -1)[number % 2]
        picture = np.rot90(cv2.imread(str(labels.parent / "images" / row["image"])), quarters)
        cv2.imwrite(str(work / "images" / f"{number}.png"), picture)
        places = np.array([row["eye"], *row["gaze_points"]]) - (row["width"] / 2, row["height"] / 2)
        places = places[:, ::-1] * (quarters, -quarters) + (row["height"] / 2, row["width"] / 2)
        eye, *points = places.tolist()
        lines.append(json.dumps({"image": f"{number}.png", "eye": eye, "gaze_points": points}))
    (work / "labels.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return work / "labels.jsonl"


def web_photos(data: Path, work: Path) -> None:
    upright = data / "labels.jsonl"
    for name, labels in (("upright", upright), ("turned", turned(upright, work / "turned"))):
        options = PhotoOptions(cache=work / name / "cache", wide_match=True, workers=1)
        scores = evaluate_room(labels, work / name, models=["default", "paper"], photos=options)
        print(f"gazefollow-photos, {name}\n{scores.tables['summary'].round(3).to_string()}")


def main(data: Path, work: Path) -> None:
    head_poses(data / "head-poses", work / "head-poses")
    faces(data, work / "faces")
    web_photos(data / "gazefollow-photos", work / "web")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

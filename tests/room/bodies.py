"""Simulated people for the room tests, and the files that pose tools would write of them."""

import json

import numpy as np

from lookwise.room.figures import Figures
from lookwise.room.gaze import from_angles
from lookwise.vision.body_points import NAMES
from recipes.room.files import instances, write_keypoints
from recipes.room.sample import STANDING, person

# Written out from OpenPose's documentation, apart from the reader's own table.
BODY_25 = [
    "nose",
    "neck",
    "right_shoulder",
    "right_elbow",
    "right_wrist",
    "left_shoulder",
    "left_elbow",
    "left_wrist",
    "mid_hip",
    "right_hip",
    "right_knee",
    "right_ankle",
    "left_hip",
    "left_knee",
    "left_ankle",
    "right_eye",
    "left_eye",
    "right_ear",
    "left_ear",
    "toe",
    "toe",
    "heel",
    "toe",
    "toe",
    "heel",
]
COCO_18 = [name for name in BODY_25[:19] if name != "mid_hip"]


def only(batch):
    assert not batch.failures
    (result,) = batch.results
    return result


def write_frames(path, frames):
    """Write a list of each frame's people as MMPose's file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_keypoints((instances(np.array(people)) for people in frames), path)


def write_boxes(path, boxes, **more):
    shapes = [
        {"label": label, "shape_type": "rectangle", "points": [box[:2], box[2:]]}
        for label, box in boxes.items()
    ]
    return write(path, {"shapes": shapes, **more})


def standing(x=300.0, y=100.0, yaw=70.0, pitch=0.0, width=20.0):
    keypoints = person(complex(x, y), width, STANDING, (yaw, yaw, pitch))
    return np.where(keypoints[:, 2:] > 0.3, keypoints, 0).astype(np.float32)


def gazing(yaw_deg, pitch_deg=0.0, spread_deg=15.0, place=0j, **columns):
    """One standing figure in each frame, with a head 20 px wide."""
    yaw, pitch, spread, place = np.broadcast_arrays(yaw_deg, pitch_deg, spread_deg, place + 0j)
    count, spread = len(yaw), np.radians(spread)
    usual = {"width": 20.0, "size": 20.0, "hands": complex(np.nan, np.nan), "hands_depth": 0.0}
    usual |= {"has_head": True, "seen": True, "posture": np.int8(0), "opening": np.nan}
    usual |= {"frame": np.arange(count), "spot": place, "place": place}
    usual |= {"spread": spread, "across": spread} | columns
    gaze = from_angles(np.column_stack([yaw, pitch]))
    return Figures(gaze=gaze, **{k: np.broadcast_to(v, count).copy() for k, v in usual.items()})


def crowd(count, seed=0):
    """People who face every way, and the directions in which they look."""
    random = np.random.default_rng(seed)
    yaw, pitch = random.uniform(-120, 120, count), random.uniform(0, 40, count)
    keypoints = np.array([standing(yaw=a, pitch=b) for a, b in zip(yaw, pitch, strict=True)])
    keypoints[..., :2] += random.normal(0, 0.3, (count, 17, 2))
    yaw, pitch = np.radians([yaw, pitch + 10])
    return keypoints, np.column_stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch)])


def as_openpose(keypoints, order=BODY_25):
    named = dict(zip(NAMES, keypoints.tolist(), strict=True))
    named["neck"] = keypoints[5:7].mean(axis=0).tolist()
    return [value for name in order for value in named.get(name, (0, 0, 0))]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def write_openpose(folder, frames):
    """`frames` maps each frame's number to its people."""
    for number, people in frames.items():
        content = {"people": [{"pose_keypoints_2d": as_openpose(p)} for p in people]}
        write(folder / f"clip_{number:012}_keypoints.json", content)
    return folder


def write_labels(path, count=120, turn_deg=0.0):
    """Six people on two cameras. `turn_deg` turns every look, as a tilted camera would."""
    keypoints, truth = crowd(count)
    targets = 200 * (truth @ [1, 1j]) * np.exp(1j * np.radians(turn_deg)) + complex(300, 100)
    rows = (
        {
            "keypoints": points.tolist(),
            "eye": [300, 100],
            "target": [target.real, target.imag],
            "person": f"p{row // 2 % 6}",
            "camera": "ab"[row % 2],
        }
        for row, (points, target) in enumerate(zip(keypoints, targets, strict=True))
    )
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return path

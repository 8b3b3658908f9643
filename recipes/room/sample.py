"""Rebuild the demo's room: three simulated people, as MMPose would save their keypoints.

    python -m recipes.room.sample

The two at the sides look at each other, and then the right one looks down. The third walks
behind them from left to right. The rate is 10 frames a second.
"""

import json
from pathlib import Path

import numpy as np

import lookwise
from lookwise.arrays import Floats
from lookwise.training.room.heads import Heads
from lookwise.vision.body_points import NAMES

FRAMES = 50
# The left side of a body from the middle of its head, in head widths: left, down and forward.
SEATED = [[1.15, 1.5, 0], [1.3, 3.3, 0.4], [0.8, 4.2, 1.7], [0.7, 4.7, 0], [0.8, 4.9, 2.7]]
SEATED += [[0.8, 7.6, 2.6]]
STANDING = [[1.15, 1.5, 0], [1.3, 3.4, 0], [1.3, 5.0, 0.3], [0.7, 4.8, 0], [0.7, 7.5, 0.2]]
STANDING += [[0.7, 10.2, 0]]


def person(
    place: complex,
    width: float,
    side: list[list[float]],
    angles_deg: tuple[float, float, float],
    stride: float = 0.0,
) -> Floats:
    """Give 17 keypoints. The angles are the body's yaw, and the head's yaw and pitch."""
    body_yaw, yaw, pitch = np.radians(angles_deg)[:, None]
    head = Heads(yaw, pitch, np.array([complex(width)]), np.array([place]))
    swing = stride * np.array([0, -0.4, -0.9, 0, 0.8, 1.5])
    limbs = [
        place + width * (sign * left * np.cos(body_yaw[0]) + ahead * np.sin(body_yaw[0]) + 1j * y)
        for (left, y, forward), step in zip(side, swing, strict=True)
        for sign in (1, -1)
        for ahead in [forward + sign * step]
    ]
    points = np.concatenate([head.points()[0], limbs])
    scores = np.concatenate([np.where(head.in_sight()[0], 0.9, 0.1), np.full(12, 0.85)])
    return np.column_stack([points.real, points.imag, scores])


def main() -> None:
    random = np.random.default_rng(0)
    frames = []
    for frame in range(FRAMES):
        turn = float(np.clip((frame - 25) / 6, 0, 1))
        people = [
            person(190 + 290j, 26, SEATED, (55, 72, -10)),
            person(700 + 290j, 26, SEATED, (-55, -72 + 35 * turn, -10 + 48 * turn)),
            person(290 + 6 * frame + 120j, 17, STANDING, (80, 80, -5), np.sin(frame / 2)),
        ]
        instances = [
            {
                "keypoints": (points[:, :2] + random.normal(0, 0.4, (17, 2))).round(1).tolist(),
                "keypoint_scores": points[:, 2].tolist(),
            }
            for points in people
        ]
        frames.append({"frame_id": frame, "instances": instances})
    content = {"meta_info": {"keypoint_id2name": dict(enumerate(NAMES))}, "instance_info": frames}
    path = Path(lookwise.__file__).with_name("samples") / "room.json"
    path.write_text(json.dumps(content, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

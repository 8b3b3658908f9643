"""Rebuild the demo's room: three simulated people, as MMPose would save their keypoints.

    python -m recipes.room.sample

The two who sit look at each other. Then Ada watches the television while Ben reads, and at last
both watch it. A third person walks by behind them. The rate is 10 frames a second.
"""

import json
from pathlib import Path

import numpy as np

import lookwise
from lookwise.codes.arrays import Floats
from lookwise.training.room.heads import Heads
from recipes.room.files import instances, write_keypoints

FRAMES = 120
_WALK = range(10, 60)
# For the left and the right person, the head's yaw and pitch at some frames.
_SCRIPTS = (
    ([(40, 86), (44, 74)], [(40, 0), (44, 24)]),
    ([(40, -86), (44, -35), (78, -35), (82, -70)], [(40, 0), (44, 48), (78, 48), (82, 24)]),
)
_REGIONS = {
    "television": [[350, 450], [470, 530]],
    "window": [[780, 60], [920, 200]],
    "seat:Ada": [[140, 280], [250, 380]],
    "seat:Ben": [[560, 280], [670, 380]],
}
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
        left, right = (
            [np.interp(frame, *zip(*turns, strict=True)) for turns in script] for script in _SCRIPTS
        )
        people = [
            person(190 + 330j, 26, SEATED, (30, *left)),
            person(620 + 330j, 26, SEATED, (-40, *right)),
        ]
        if frame in _WALK:
            place = 230 + 8 * (frame - _WALK.start) + 60j
            people.append(person(place, 14, STANDING, (80, 80, -5), np.sin(frame / 2)))
        noise = random.normal(0, 0.4, (len(people), 17, 3)) * [1, 1, 0]
        frames.append(instances(np.array(people) + noise))
    samples = Path(lookwise.__file__).with_name("samples")
    write_keypoints(frames, samples / "room.json")
    shapes = [
        {"label": label, "shape_type": "rectangle", "points": points}
        for label, points in _REGIONS.items()
    ]
    content = {"imageWidth": 960, "imageHeight": 640, "shapes": shapes}
    (samples / "room.regions.json").write_text(json.dumps(content) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

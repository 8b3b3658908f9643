"""The observer that fills the store with everyone's keypoints."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lookwise.arrays import Picture
from lookwise.media.frames import Frame
from lookwise.vision import body_face
from lookwise.vision.body_estimator import Body, BodyEstimator
from lookwise.vision.body_following import BodyFollower, tiles_of
from lookwise.vision.body_pose import PoseNetwork
from lookwise.vision.networks import HASHES
from lookwise.vision.watching import Row, Sighting


@dataclass(frozen=True)
class BodyObserver:
    """Stores each frame's `size`, and each person's `keypoints`, `score` and `face`."""

    stills: bool = False
    estimator: BodyEstimator = field(default_factory=PoseNetwork)

    @property
    def models(self) -> dict[str, str]:
        faces = {name: HASHES[name] for name in body_face.NETWORKS}
        return dict(self.estimator.signature["models"]) | faces

    @property
    def signature(self) -> Mapping[str, Any]:
        estimator = self.estimator.signature
        return {"bodies": 2, "stills": self.stills, "estimator": estimator, "models": self.models}

    def watch(self, frames: Iterable[Frame]) -> Iterator[Sighting]:
        follower = BodyFollower(self.estimator)
        for frame in frames:
            picture = frame.picture
            if self.stills:
                bodies = self.estimator.find(picture, tiles_of(picture), [])
            else:
                bodies = follower.step(picture, frame.container_ms)
            rows = [row_of(picture, body) for body in bodies]
            yield Sighting({"size": picture.shape[1::-1]}, rows)


def row_of(picture: Picture, body: Body) -> Row:
    keypoints = body.keypoints.copy()
    inside = (keypoints[:, :2] >= 0) & (keypoints[:, :2] < picture.shape[1::-1])
    keypoints[:, 2] *= inside.all(axis=1)
    face = body_face.measure_face(picture, body)
    return {"keypoints": keypoints, "score": np.float32(body.score), "face": face}

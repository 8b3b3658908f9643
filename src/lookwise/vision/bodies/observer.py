"""The observer that fills the store with everyone's keypoints."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lookwise.codes.arrays import Picture
from lookwise.media.frames import Frame
from lookwise.vision.bodies import face as body_face
from lookwise.vision.bodies.following import BodyFollower, find_people
from lookwise.vision.bodies.head_network import weights_hash
from lookwise.vision.bodies.motion import Shot, is_inside
from lookwise.vision.bodies.person import Person, Seen
from lookwise.vision.bodies.pose import PoseNetwork
from lookwise.vision.bodies.search import tiles_of
from lookwise.vision.body_estimator import BodyEstimator
from lookwise.vision.networks import HASHES
from lookwise.vision.watching import Row, Sighting


@dataclass(frozen=True)
class BodyObserver:
    """Stores each frame's `size`, and each person's `keypoints`, `score` and `face`."""

    stills: bool = False
    estimator: BodyEstimator = field(default_factory=PoseNetwork)
    skipping: bool = True
    """False reads everyone anew in every frame, to check the skipping against."""

    @property
    def models(self) -> dict[str, str]:
        faces = {name: HASHES[name] for name in body_face.NETWORKS}
        return dict(self.estimator.signature["models"]) | faces | {"head_network": weights_hash()}

    @property
    def signature(self) -> Mapping[str, Any]:
        estimator = self.estimator.signature
        return {
            "bodies": 5,
            "stills": self.stills,
            "skipping": self.skipping,
            "estimator": estimator,
            "models": self.models,
        }

    def watch(self, frames: Iterable[Frame]) -> Iterator[Sighting]:
        # A copy, since glibc hardly reuses FFmpeg's aligned blocks once several have been held.
        shots = (Shot(frame.picture.copy(), frame.container_ms) for frame in frames)
        seen: Iterable[Seen]
        if self.stills:
            seen = ((s, find_people(self.estimator, s, tiles_of(s.picture))) for s in shots)
        else:
            seen = BodyFollower(self.estimator, skipping=self.skipping).watch(shots)
        for shot, people in seen:
            rows = [row_of(shot.picture, person) for person in people]
            yield Sighting({"size": shot.picture.shape[1::-1]}, rows)


def row_of(picture: Picture, person: Person) -> Row:
    keypoints = person.body.keypoints.copy()
    keypoints[:, 2] *= is_inside(keypoints, picture)
    face = body_face.measures_of(person.head, person.face)
    return {"keypoints": keypoints, "score": np.float32(person.body.score), "face": face}

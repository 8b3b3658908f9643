"""Rebuild the default room model: one whole-body network that imitates five.

    python -m recipes.room.default DATA/gazefollow-keypoints

Each teacher learns from four fifths of GazeFollow's images, from weak labels (the box of the
object looked at) and from simulated heads. Its errors on the other fifth calibrate the cone.
The student then learns the teachers' mean answer, on unlabelled COCO people too.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch import Tensor

from lookwise.codes.arrays import Array, Floats
from lookwise.formats.poses.layouts import scale_confidences
from lookwise.room.model_files import SHIPPED, save_network
from lookwise.room.networks import Network
from lookwise.training.room import augment, fitting, heads
from lookwise.training.room.augment import Examples
from lookwise.training.room.labels import Labels, split_by_group
from lookwise.training.room.modules import BodyModule
from lookwise.training.room.photos import load_labels
from lookwise.training.room.train import Settings, train_network
from lookwise.vision.body_points import LEFT_SHOULDER, count_head_points

TEACHERS = 5
UNLABELLED = 40_000
SIMULATED_AN_EPOCH = 1000
FRONTAL = 0.55  # radians
# GazeFollow's people look at their hands far more than people at a table do. So the more of the
# head shows, the more say the answer from the head alone has. By number of head points:
HEAD_SHARES = np.array([0, 0, 0.1, 0, 0.25, 0.65], np.float32)
HEAD_SHARE_OF_DOUBT = 0.25
LESSONS = 24
STUDENT = fitting.Schedule(3e-3, 256, 10 * LESSONS, None, weight_decay=0.01)


@dataclass(frozen=True)
class Crowd:
    """People without gaze labels."""

    image: Array
    keypoints: Floats
    poses: heads.Heads

    def simulate(self, count: int, without: Array, random: Generator) -> Examples:
        frontal = (np.abs(self.poses.yaw) < FRONTAL) & (count_head_points(self.keypoints) >= 4)
        rows = random.choice(np.flatnonzero(frontal & ~np.isin(self.image, without)), count)
        return heads.simulate_looks(self.keypoints[rows], self.poses[rows], random)


class Student(BodyModule):
    def loss(self, outputs: Tensor, truth: Tensor) -> Tensor:
        """Here `truth` is the teachers' three outputs. Only their direction matters, not length."""
        wanted = truth[:, :2] / (truth[:, :2].norm(dim=1, keepdim=True) + 1)
        apart: Tensor = ((outputs[:, :2] - wanted).square().sum(dim=1) + 1e-4).sqrt()
        return (apart + 0.3 * (outputs[:, 2] - truth[:, 2]).abs()).mean()


def read_crowd(path: Path, random: Generator) -> Crowd:
    with np.load(path) as stored:
        image, keypoints = stored["coco_image_id"], scale_confidences(stored["keypoints"])
    rows = random.permutation(np.flatnonzero(count_head_points(keypoints) >= 2))[:UNLABELLED]
    poses = heads.fit_heads(keypoints[rows], random)
    return Crowd(image[rows], heads.with_hidden_points(keypoints[rows], poses), poses)


def read_trainable(path: Path, random: Generator) -> Labels:
    labels = load_labels(path)
    labels = labels[labels.trainable]
    poses = heads.fit_heads(labels.keypoints, random)
    return replace(labels, keypoints=heads.with_hidden_points(labels.keypoints, poses))


def train_teacher(labels: Labels, fold: Array, weak: Labels, crowd: Crowd, seed: int) -> Network:
    held_out = labels[fold].column("coco_image_id")
    weak = weak[~np.isin(weak.column("coco_image_id"), held_out)]
    held_out = held_out.astype(int)

    def extra(random: Generator) -> Examples:
        return augment.join(weak.examples, crowd.simulate(SIMULATED_AN_EPOCH, held_out, random))

    return train_network(labels[~fold], labels[fold], Settings("body", seed=seed), extra=extra)


def answer(teachers: Sequence[Network], keypoints: Floats) -> Floats:
    head_only = keypoints.copy()
    head_only[:, LEFT_SHOULDER:] = 0
    whole, head = (
        np.mean([teacher.outputs(points) for teacher in teachers], axis=0)
        for points in (keypoints, head_only)
    )
    shares = np.full_like(whole, HEAD_SHARE_OF_DOUBT)
    shares[:, :2] = HEAD_SHARES[count_head_points(keypoints), None]
    return np.asarray(whole + shares * (head - whole))


def train_student(
    teachers: Sequence[Network], labels: Labels, crowd: Crowd, random: Generator
) -> Network:
    def lesson() -> Examples:
        others = crowd.keypoints[random.integers(len(crowd.image), size=2 * len(labels))]
        simulated = crowd.simulate(len(labels) // 3, np.empty(0), random)
        examples = augment.join(labels.examples, simulated, (others, np.ones((len(others), 2))))
        keypoints = augment.shake(augment.reposed(examples, random)[0], random)
        keypoints = augment.as_detected(keypoints, random)
        return keypoints, answer(teachers, keypoints)

    lessons = cycle([lesson() for _ in range(LESSONS)])
    with fitting.seeded(0):
        student = Student((192, 128, 96))
        watched = labels.keypoints[:100], labels.truth[:100]
        fitting.fit(student, lambda: next(lessons), watched, STUDENT, lambda share: None)
    return Network("body", student.weights(), "any", symmetric=True, uses_face=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds train.jsonl")
    parser.add_argument("--out", type=Path, default=SHIPPED["default"])
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    labels = read_trainable(arguments.folder / "train.jsonl", random)
    weak = read_trainable(arguments.folder / "train_weak.jsonl", random)
    crowd = read_crowd(arguments.folder / "unlabelled.npz", random)
    folds = split_by_group(labels.column("coco_image_id"), [1 / TEACHERS] * TEACHERS, random)
    teachers = [train_teacher(labels, fold, weak, crowd, n) for n, fold in enumerate(folds)]
    held_out = np.empty((len(labels), 3))
    for teacher, fold in zip(teachers, folds, strict=True):
        held_out[fold] = answer([teacher], labels.keypoints[fold])
    facts = {
        "labels": labels.path.name,
        "training_rows": len(labels),
        "weak_rows": len(weak),
        "validation_error_deg": round(float(fitting.errors_deg(held_out, labels.truth).mean()), 2),
    }
    student = replace(train_student(teachers, labels, crowd, random), training=facts)
    network = fitting.calibrated(student, held_out, labels.truth)
    print(network.training, network.cone)
    save_network(network, arguments.out)


if __name__ == "__main__":
    main()

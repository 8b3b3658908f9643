"""Rebuild the default room model: a whole-body network.

    python -m recipes.room.default DATA/gazefollow-keypoints

It learns from GazeFollow's labels, from weak labels (the box of the object looked at), and from
simulated heads on unlabelled COCO people. No image of the validation rows is used for any of them.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from lookwise.formats.poses.layouts import scale_confidences
from lookwise.room.model_files import SHIPPED, save_network
from lookwise.training.room import augment, heads
from lookwise.training.room.augment import Examples
from lookwise.training.room.photos import load_labels
from lookwise.training.room.train import Settings, hold_out, train_network
from lookwise.vision.body_points import count_head_points

UNLABELLED = 30_000
SIMULATED_AN_EPOCH = 1500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds train.jsonl")
    parser.add_argument("--out", type=Path, default=SHIPPED["default"])
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    labels = load_labels(arguments.folder / "train.jsonl")
    training, validation = hold_out(labels, "coco_image_id", seed=0)
    held_out = validation.column("coco_image_id")
    weak = load_labels(arguments.folder / "train_weak.jsonl")
    weak = weak[weak.trainable & ~np.isin(weak.column("coco_image_id"), held_out)]
    weak_points = heads.with_hidden_points(weak.keypoints, heads.fit_heads(weak.keypoints, random))
    with np.load(arguments.folder / "unlabelled.npz") as stored:
        people = stored["keypoints"][~np.isin(stored["coco_image_id"], held_out.astype(int))]
    people = scale_confidences(people[count_head_points(people) >= 2])
    people = random.permutation(people)[:UNLABELLED]
    poses = heads.fit_heads(people, random)

    def extra(random: Generator) -> Examples:
        rows = random.integers(len(people), size=SIMULATED_AN_EPOCH)
        simulated = heads.simulate_looks(people[rows], poses[rows], random)
        return augment.join((weak_points, weak.truth), simulated)

    network = train_network(training, validation, Settings("body"), extra=extra)
    print(network.training, network.cone)
    save_network(replace(network, keypoint_source="any", uses_face=True), arguments.out)


if __name__ == "__main__":
    main()

"""Rebuild `--model paper`: the assisted-living paper's Net, trained as the paper describes.

python -m recipes.room.paper DATA/gazefollow-keypoints
"""

import argparse
from pathlib import Path

from lookwise.room.model_files import SHIPPED, save_network
from lookwise.training.room.photos import load_labels
from lookwise.training.room.train import Settings, hold_out, mean_error, train_network

# So small a network lands in a better or a worse minimum by chance. Validation picks one.
SEEDS = range(4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds train.jsonl")
    parser.add_argument("--out", type=Path, default=SHIPPED["paper"])
    arguments = parser.parse_args()
    labels = load_labels(arguments.folder / "train.jsonl")
    training, validation = hold_out(labels, "coco_image_id", seed=0)
    networks = [train_network(training, validation, Settings("net", seed=seed)) for seed in SEEDS]
    for network in networks:
        print(network.training)
    save_network(min(networks, key=lambda network: mean_error(network, validation)), arguments.out)


if __name__ == "__main__":
    main()

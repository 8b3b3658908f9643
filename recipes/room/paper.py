"""Rebuild `--model paper`: the assisted-living paper's Net, trained as the paper describes.

python -m recipes.room.paper DATA/gazefollow-keypoints
"""

import argparse
from pathlib import Path

from lookwise.room.model_files import SHIPPED, save_network
from lookwise.room.networks import Network
from lookwise.training.room.photos import load_labels
from lookwise.training.room.train import Settings, hold_out, mean_error, train_network

# So small a network lands in a better or a worse minimum by chance, and shows early which. It
# hardly overfits, so all labelled rows judge that better than the validation tenth alone.
STARTS = 16
FIRST_EPOCHS = 100
FINALISTS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds train.jsonl")
    parser.add_argument("--out", type=Path, default=SHIPPED["paper"])
    arguments = parser.parse_args()
    labels = load_labels(arguments.folder / "train.jsonl")
    training, validation = hold_out(labels, "coco_image_id", seed=0)
    usable = labels[labels.trainable]

    def error(network: Network) -> float:
        return mean_error(network, usable)

    def run(seed: int, epochs: int | None = None) -> Network:
        return train_network(training, validation, Settings("net", seed=seed, epochs=epochs))

    seeds = sorted(range(STARTS), key=lambda seed: error(run(seed, FIRST_EPOCHS)))
    finalists = [run(seed) for seed in seeds[:FINALISTS]]
    for network in finalists:
        print(f"{error(network):.2f}° on all rows", network.training)
    save_network(min(finalists, key=error), arguments.out)


if __name__ == "__main__":
    main()

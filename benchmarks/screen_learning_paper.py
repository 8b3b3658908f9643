"""The Lookit paper's experiments on rendered recordings, at a size for one CPU core.

python -m benchmarks.screen_learning_paper WORK_FOLDER RESNET18_WEIGHTS
"""

import sys
from dataclasses import replace
from pathlib import Path

from lookwise.training.screen.evaluate import evaluate_screen
from lookwise.training.screen.settings import NetworkSettings
from lookwise.training.screen.videos import CodedVideos
from recipes.paper_screen.recordings import CAUSES, render_set

RESNET_RATE = 1.5e-3  # on a validation recording, it learns faster than at the paper's rate


def first_of_each_cause(folder: Path, rounds: int) -> CodedVideos:
    names = [f"{cause}-{number}" for number, cause in enumerate(CAUSES * rounds)]
    return CodedVideos([folder / "videos" / f"{name}.mp4" for name in names], folder / "codes")


def main() -> None:
    work, weights = map(Path, sys.argv[1:3])
    folder = work / "hard-test"
    render_set("hard", "test", folder)
    alexnet = NetworkSettings("alexnet", "face", size=64, stride=5, epochs=5)
    resnet = NetworkSettings("resnet", "eyes", weights, 32, 5, learning_rate=RESNET_RATE, epochs=5)
    result = evaluate_screen(
        first_of_each_cause(folder, 1),
        work / "paper",
        networks=[resnet, alexnet, replace(alexnet, crop="eyes")],
        percents=(10, 40, 70),
        cache=folder / "cache",
        workers=1,
    )
    print(result.accuracy.round(3).to_string(index=False))


if __name__ == "__main__":
    main()

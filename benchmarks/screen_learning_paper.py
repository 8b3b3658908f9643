"""The Lookit paper's experiments on rendered recordings, at a size for one CPU core.

python -m benchmarks.screen_learning_paper WORK_FOLDER RESNET18_WEIGHTS
"""

import sys
from pathlib import Path

from lookwise.training.screen.evaluate import evaluate_screen
from lookwise.training.screen.settings import NetworkSettings
from lookwise.training.screen.videos import CodedVideos
from recipes.paper_screen.recordings import CAUSES, render_set

RESNET_RATE = 1.5e-3  # on a validation recording, it learns faster than at the paper's rate


def main() -> None:
    work, weights = map(Path, sys.argv[1:3])
    folder = work / "hard-test"
    render_set("hard", "test", folder)
    videos = [folder / "videos" / f"{cause}-{number}.mp4" for number, cause in enumerate(CAUSES)]
    alexnet = NetworkSettings("alexnet", "face", size=64, stride=5, epochs=5)
    resnet = NetworkSettings("resnet", "eyes", weights, 32, 5, learning_rate=RESNET_RATE, epochs=3)
    result = evaluate_screen(
        CodedVideos(videos, folder / "codes"),
        work / "paper",
        networks=[alexnet, resnet],
        percents=(10, 40, 70),
        cache=folder / "cache",
        workers=1,
    )
    print(result.accuracy.round(3).to_string(index=False))


if __name__ == "__main__":
    main()

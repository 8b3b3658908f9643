"""What `screen` loses by skipping the mesh: its codes beside those of a run that skips none.

python -m benchmarks.screen_skipping WORK_FOLDER VIDEO_OR_FOLDER...
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.media.index import VIDEO_SUFFIXES
from lookwise.parallel.batch import Work, run_batch
from lookwise.results.recordings import Recording, find_recordings
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.visit import Clip, code_visit
from lookwise.vision.faces.observer import FaceObserver
from lookwise.vision.observations import observe


def coded(inputs: list[Path], folder: Path, skipping: bool) -> dict[str, pd.DataFrame]:
    def job(recording: Recording, work: Work) -> tuple[str, pd.DataFrame]:
        clip = Clip(recording, observe(recording, FaceObserver(skipping=skipping), work))
        return recording.name, code_visit([clip], ScreenSettings())[0].frames

    batch = run_batch(find_recordings(inputs, folder / f"skipping-{skipping}", VIDEO_SUFFIXES), job)
    if batch.failures:
        raise batch.failures[0]
    return dict(batch.results)


def shifts_of(looks: pd.Series) -> set[tuple[int, str]]:
    """Give the frame at which each look begins, and the look."""
    return set(looks[looks != looks.shift()].iloc[1:].items())


def compare(full: pd.DataFrame, skipped: pd.DataFrame) -> dict[str, int]:
    wanted, found = shifts_of(full["look"]), shifts_of(skipped["look"])
    return {
        "frames": len(full),
        "same look": int(np.sum(full["look"] == skipped["look"])),
        "shifts": len(wanted),
        "on the same frame": len(wanted & found),
        "within a frame": sum(any((n + d, to) in found for d in (-1, 0, 1)) for n, to in wanted),
        "shifts when skipping": len(found),
    }


def main() -> None:
    work, *inputs = map(Path, sys.argv[1:])
    full, skipped = coded(inputs, work, False), coded(inputs, work, True)
    table = pd.DataFrame({name: compare(full[name], skipped[name]) for name in full}).T
    table.loc["all"] = table.sum()
    print(table.assign(agreement=(table["same look"] / table["frames"]).round(4)).to_string())


if __name__ == "__main__":
    main()

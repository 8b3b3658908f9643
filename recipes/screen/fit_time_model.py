"""Learn the time model from real human codes, and iCatcher+'s stretches with no face.

python -m recipes.screen.fit_time_model LOOKIT_CODES_FOLDER
"""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from lookwise.formats.model import Codes, ReadOptions
from lookwise.formats.read import read_codes
from lookwise.results.files import write_json
from lookwise.screen.learning.look_statistics import fit_time_model
from lookwise.screen.time_model import TIME_MODEL, TimeModel


@dataclass(frozen=True)
class CodedRecording:
    coder1: Codes
    coder2: Codes
    icatcher: Codes


def read_recordings(folder: Path) -> list[CodedRecording]:
    return [
        CodedRecording(
            read_codes(path),
            read_codes(folder / "coder2" / path.name),
            read_codes(folder / "icatcher" / f"{path.stem}.npz", ReadOptions(fps=30)),
        )
        for path in sorted((folder / "coder1").glob("*.txt"))
    ]


def fit(recordings: Sequence[CodedRecording]) -> TimeModel:
    return fit_time_model([(one.coder1.looks, one.icatcher.looks) for one in recordings])


if __name__ == "__main__":
    model = fit(read_recordings(Path(sys.argv[1])))
    write_json(asdict(model), TIME_MODEL)
    print(model)

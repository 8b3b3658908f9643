"""Learn the time model from real human codes, and iCatcher+'s stretches with no face.

python -m recipes.screen.fit_time_model LOOKIT_CODES_FOLDER
"""

import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from lookwise.arrays import Array
from lookwise.codes.files import write_json
from lookwise.formats.model import ReadOptions
from lookwise.formats.read import read_codes
from lookwise.screen.time_model import TIME_MODEL, TimeModel

_SURE_ENOUGH = 0.85  # about the agreement of the best other tool with a human coder
_SIDES = ["left", "right"]


def faceless_stretches(human: pd.DataFrame, machine: pd.DataFrame) -> pd.DataFrame:
    """Give, for each stretch in which the machine saw no face, what the human coded there."""
    gaps = machine[machine["target"] == "missing"]
    gaps = gaps.groupby((gaps["onset_ms"] != gaps["offset_ms"].shift()).cumsum())
    onset, offset = gaps["onset_ms"].first().to_numpy(), gaps["offset_ms"].last().to_numpy()

    def coded_at(time_ms: Array) -> Array:
        looks = np.array(["missing", *human["target"], "missing"])
        edges = [*human["onset_ms"], human["offset_ms"].iloc[-1]]
        return looks[np.searchsorted(edges, time_ms, side="right")]

    ends = coded_at(np.stack([onset - 50, offset + 50]))
    within = coded_at(np.linspace(onset, offset, 22)[1:-1])
    stretches = {
        "length_ms": offset - onset,
        "away_ends": (ends == "away").sum(axis=0),
        "away": (within == "away").mean(axis=0),
        "went_on": ((within == ends[0]) | (within == ends[1])).mean(axis=0),
    }
    return pd.DataFrame(stretches)[(ends != "missing").all(axis=0)]


def length_at(share: float, length_ms: pd.Series, outcome: pd.Series) -> float:
    """Give the length at which an outcome's chance, logistic in log length, falls to `share`."""
    x, y = np.log(length_ms.to_numpy() / 1000), outcome.to_numpy()

    def loss(line: Array) -> float:
        logits = line[0] + line[1] * x
        return float((np.logaddexp(0, logits) - y * logits).mean())

    intercept, slope = minimize(loss, [0.0, 0.0]).x
    return round(1000 * float(np.exp((np.log(share / (1 - share)) - intercept) / slope)), -1)


def fit(folder: Path) -> TimeModel:
    looks, stretches = [], []
    for path in sorted((folder / "coder1").glob("*.txt")):
        human = read_codes(path).looks
        machine = read_codes(folder / "icatcher" / f"{path.stem}.npz", ReadOptions(fps=30)).looks
        looks.append(human.assign(following=human["target"].shift(-1)))
        stretches.append(faceless_stretches(human, machine))
    look, gap = pd.concat(looks), pd.concat(stretches)
    length_ms, at_side = look["offset_ms"] - look["onset_ms"], look["target"].isin(_SIDES)
    on_screen, away = (gap[gap["away_ends"] == ends] for ends in (0, 2))
    away_ms = length_ms[look["target"] == "away"]
    return TimeModel(
        side_ms=round(length_ms[at_side].mean()),
        away_ms=round(away_ms.mean()),
        side_to_away=round((look.loc[at_side, "following"] == "away").mean(), 3),
        covered_limit_ms=length_at(_SURE_ENOUGH, on_screen["length_ms"], on_screen["went_on"]),
        away_limit_ms=round(away_ms.quantile(0.99), -1),
        unseen_away=tuple(
            round(np.average(part["away"], weights=part["length_ms"]), 3)
            for part in (gap[gap["away_ends"] == 1], away)
        ),
    )


if __name__ == "__main__":
    model = fit(Path(sys.argv[1]))
    write_json(asdict(model), TIME_MODEL)
    print(model)

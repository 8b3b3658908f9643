"""Score `lookwise lookit` on a rendered study, against the looks that were rendered.

python -m recipes.lookit study -o STUDY
python benchmarks/lookit_study.py STUDY -o RESULTS
"""

import argparse
from pathlib import Path

import pandas as pd

from lookwise.lookit.run import code_lookit

_TOTALS = ["left_ms", "right_ms", "looking_ms", "missing_ms"]
_TOLERANCE = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    result = code_lookit(args.study / "download", args.output, workers=args.workers)
    truth = pd.read_csv(args.study / "truth.csv", index_col=["response", "trial"])
    truth["looking_ms"] = truth["left_ms"] + truth["right_ms"]
    coded = result.trials.set_index(["response", "trial"])
    if set(coded.index) != set(truth.index):
        raise SystemExit(f"The trials differ: {set(coded.index) ^ set(truth.index)}")
    coded = coded.reindex(truth.index)
    print(coded[_TOTALS].round().join(truth[_TOTALS].add_suffix("_true")).to_string(), end="\n\n")
    about = result.responses[["response", "runner", "mirrored", "calibration_accuracy"]]
    print(about.to_string(index=False), end="\n\n")

    flipped_wrongly = ((coded["mirrored"] == "yes") != truth["mirrored"]).sum()
    print(f"trials with the wrong mirror state: {flipped_wrongly}")
    worst = 0.0
    for unit, levels in (("response", ["response"]), ("trial", ["response", "trial"])):
        ours, true = (table[_TOTALS].groupby(levels).sum() for table in (coded, truth))
        for column in _TOTALS[:3]:
            error = ((ours[column] - true[column]).abs() / true[column])[true[column] > 0]
            print(
                f"{column} of a {unit}: mean error {error.mean():.1%}, worst {error.max():.1%}, "
                f"{(error <= _TOLERANCE).sum()} of {len(error)} within {_TOLERANCE:.0%}"
            )
            worst = max(worst, error.max()) if column == "looking_ms" else worst
    raise SystemExit(int(flipped_wrongly > 0 or worst > _TOLERANCE))


if __name__ == "__main__":
    main()

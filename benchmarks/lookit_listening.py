"""Take a rendered looking-while-listening study from its download to `children.csv`, and score it.

python -m recipes.lookit listening -o STUDY
python benchmarks/lookit_listening.py STUDY -o RESULTS
"""

import argparse
from pathlib import Path

import pandas as pd

from lookwise.lookit.run import code_lookit

_TOLERANCE = 0.02


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    design = args.study / "design.csv"
    result = code_lookit(args.study / "download", args.output, design=design, workers=args.workers)
    truth = pd.read_csv(args.study / "truth.csv")
    truth = truth.merge(pd.read_csv(design), left_on="word", right_on="target")
    true = truth.groupby(["response", "condition"])["proportion_target"].mean()
    coded = result.children.set_index(["response", "condition"])["mean_proportion_target"]
    both = pd.DataFrame({"coded": coded, "true": true})
    means = both.groupby("condition").mean()
    effect = means.loc["familiar"] - means.loc["novel"]
    errors = (both["coded"] - both["true"]).abs()
    print(both.round(3).to_string(), means.round(3).to_string(), sep="\n\n", end="\n\n")
    print(f"error of a child in a condition: mean {errors.mean():.3f}, worst {errors.max():.3f}")
    print(f"effect: coded {effect['coded']:.3f}, true {effect['true']:.3f}")
    raise SystemExit(int(errors.isna().any() or abs(effect["coded"] - effect["true"]) > _TOLERANCE))


if __name__ == "__main__":
    main()

"""Render a study. Run from the repository's root: python -m recipes.lookit --help."""

import argparse
from pathlib import Path

from recipes.lookit.study import (
    benchmark_study,
    demo_study,
    listening_study,
    render_study,
    write_design,
)
from recipes.render.splits import SPLITS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.lookit")
    commands = parser.add_subparsers(dest="command", required=True)
    study = commands.add_parser("study", help="the study that benchmarks/lookit_study.py scores")
    study.add_argument("--split", choices=SPLITS, default="test")
    study.add_argument("-o", "--output", type=Path, required=True)
    words = commands.add_parser("listening", help="the study of benchmarks/lookit_listening.py")
    words.add_argument("--split", choices=SPLITS, default="test")
    words.add_argument("--children", type=int, default=8)
    words.add_argument("-o", "--output", type=Path, required=True)
    demo = commands.add_parser("demo", help="the study that ships in the package")
    demo.add_argument("-o", "--output", type=Path, default="src/lookwise/samples/lookit")
    args = parser.parse_args()
    if args.command == "listening":
        render_study(listening_study(args.split, args.children), args.output)
        write_design(args.output / "design.csv")
    else:
        sittings = demo_study() if args.command == "demo" else benchmark_study(args.split)
        render_study(sittings, args.output)
    print(args.output)


if __name__ == "__main__":
    main()

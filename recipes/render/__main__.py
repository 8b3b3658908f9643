"""The renderer's commands. Run from the repository's root: python -m recipes.render --help."""

import argparse
from pathlib import Path

from recipes.render.schedule import fit_look_statistics
from recipes.render.splits import SPLITS
from recipes.render.stills import render_stills
from recipes.render.studies import render_demo, render_recordings


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m recipes.render")
    commands = parser.add_subparsers(dest="command", required=True)
    stills = commands.add_parser("stills", help="unrelated pictures, packed as video shards")
    recordings = commands.add_parser("recordings", help="whole webcam recordings")
    for command in (stills, recordings):
        command.add_argument("--split", choices=SPLITS, required=True)
        command.add_argument("--count", type=int, required=True)
        command.add_argument("-o", "--output", type=Path, required=True)
    stills.add_argument("--seed", type=int, default=0, choices=range(100), metavar="0..99")
    stills.add_argument("--turned", action="store_true", help="heads in profile and beyond")
    recordings.add_argument("--seconds", type=float, default=40)
    recordings.add_argument("--harder", action="store_true", help="add sleep, glasses and more")
    demo = commands.add_parser("demo", help="the sample that ships in the package")
    demo.add_argument("-o", "--output", type=Path, default="src/lookwise/samples/infant.mp4")
    fit = commands.add_parser("fit", help="print the look statistics of a folder of human codes")
    fit.add_argument("codes", type=Path)
    return parser


def main() -> None:
    """Run a command, and print each file as it is done."""
    args = _parser().parse_args()
    if args.command == "fit":
        print(fit_look_statistics(sorted(args.codes.iterdir())))
        return
    if args.command == "demo":
        render_demo(args.output)
        paths = iter([args.output])
    elif args.command == "stills":
        paths = render_stills(args.output, args.split, args.count, args.seed, args.turned)
    else:
        paths = render_recordings(args.output, args.split, args.count, args.seconds, args.harder)
    for path in paths:
        print(path, flush=True)


if __name__ == "__main__":
    main()

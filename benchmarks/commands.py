"""Time each command on a usual input and on one ten times larger.

    python -m benchmarks.commands WORK_FOLDER [COMMAND...]

Each is timed as a command, from start to exit, and as a call of its Python function with the
libraries already loaded. The inputs are simulated, and are written into a new folder inside
WORK_FOLDER. `train room` and `regions` need their extras.
"""

import argparse
import json
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter, sleep
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import lookwise
from benchmarks.command_inputs import Inputs

LOOKWISE = shutil.which("lookwise", path=sysconfig.get_path("scripts")) or "lookwise"
SCALES = (1, 10)

Words = Sequence[str | Path]


def run(words: Words) -> None:
    subprocess.run([LOOKWISE, *words], check=True, stdout=subprocess.DEVNULL)


@dataclass(frozen=True)
class Job:
    words: Words
    function: Callable[[], Any]
    command: Callable[[Words], None] = run


def convert(inputs: Inputs, out: Path) -> Job:
    options = lookwise.ReadOptions(fps=30)
    words = [inputs.icatcher, out / "codes.eaf", "--fps", "30"]
    return Job(words, partial(lookwise.convert, inputs.icatcher, out / "codes.eaf", options))


def refine(inputs: Inputs, out: Path) -> Job:
    call = partial(lookwise.refine, inputs.icatcher, out, lookwise.ReadOptions(fps=30))
    return Job([inputs.icatcher, "-o", out, "--fps", "30"], call)


def measure(inputs: Inputs, out: Path) -> Job:
    call = partial(lookwise.measure, inputs.results, out, trials=inputs.trials)
    return Job([inputs.results, "-o", out, "--trials", inputs.trials], call)


def agree(inputs: Inputs, out: Path) -> Job:
    both = inputs.human_codes, inputs.results
    return Job(both, partial(lookwise.agree, *both))


def report(inputs: Inputs, out: Path) -> Job:
    call = partial(lookwise.write_report, inputs.measured, out / "report.html")
    return Job([inputs.measured, "-o", out / "report.html"], call)


def served(words: Words, start: Callable[[], Any], use: Callable[[str], None]) -> Job:
    """Give the job of starting a server, and using it at its address as the page does."""

    def function() -> None:
        with start() as server:
            use(server.url)

    def command(words: Words) -> None:
        with subprocess.Popen([LOOKWISE, *words], stdout=subprocess.PIPE) as process:
            try:
                use(process.stdout.readline().decode().split()[1])
            finally:
                process.terminate()

    return Job([*words, "--no-browser"], function, command)


def ask(url: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as answer:
        return json.load(answer)


def review(inputs: Inputs, out: Path) -> Job:
    def list_recordings(url: str) -> None:
        if not ask(f"{url}api/recordings")["recordings"]:
            raise SystemExit("review lists no recording")

    return served([inputs.results], partial(lookwise.start_review, inputs.results), list_recordings)


def app(inputs: Inputs, out: Path) -> Job:
    plan = {"kind": "screen", "source": str(inputs.clips), "out": str(out)}

    def code(url: str) -> None:
        status = ask(f"{url}api/run", plan)
        while status["state"] == "running":
            sleep(0.1)
            status = ask(f"{url}api/run")
        if status["failures"]:
            raise SystemExit(status["failures"][0])

    return served([], lookwise.start_app, code)


def screen(inputs: Inputs, out: Path) -> Job:
    return Job([inputs.clips, "-o", out], partial(lookwise.code_screen, inputs.clips, out))


def trials_of_sounds(inputs: Inputs, out: Path) -> Job:
    call = partial(lookwise.find_trials, inputs.call, out / "trials.csv", sounds=inputs.sounds)
    return Job([inputs.sounds, inputs.call, "-o", out / "trials.csv"], call)


def trials_of_region(inputs: Inputs, out: Path) -> Job:
    call = partial(lookwise.find_trials, inputs.call, out / "trials.csv", region="0,0,640,360")
    return Job(["0,0,640,360", inputs.call, "-o", out / "trials.csv"], call)


def regions(inputs: Inputs, out: Path) -> Job:
    call = partial(lookwise.propose_regions, inputs.call, out / "regions.json")
    return Job([inputs.call, "-o", out / "regions.json"], call)


def room(inputs: Inputs, out: Path) -> Job:
    keypoints, regions = inputs.cameras[0]
    call = partial(lookwise.code_room, keypoints, out, fps=25, regions=regions)
    return Job([keypoints, "-o", out, "--fps", "25", "--regions", regions], call)


def room_update(inputs: Inputs, out: Path) -> Job:
    shutil.copytree(inputs.rooms, out)
    run_file = min(out.glob("*.run.json"))
    return Job(
        [run_file, "--model", "paper"], partial(lookwise.update_room, run_file, model="paper")
    )


def room_merge(inputs: Inputs, out: Path) -> Job:
    return Job([inputs.rooms, "-o", out], partial(lookwise.merge_rooms, inputs.rooms, out))


def lookit(inputs: Inputs, out: Path) -> Job:
    download, observed = inputs.lookit
    shutil.copytree(observed, out)
    return Job([download, "-o", out], partial(lookwise.code_lookit, download, out))


def train_room(inputs: Inputs, out: Path) -> Job:
    call = partial(lookwise.train_room, inputs.labels, out / "model.npz", epochs=5)
    return Job([inputs.labels, "-o", out / "model.npz", "--epochs", "5"], call)


def evaluate_room(inputs: Inputs, out: Path) -> Job:
    return Job([inputs.labels, "-o", out], partial(lookwise.evaluate_room, inputs.labels, out))


CASES: dict[str, tuple[Callable[[Inputs, Path], Job], str]] = {
    "screen": (screen, "10 rendered clips of 8 s"),
    "app": (app, "the same, from its launch to the report"),
    "trials --sounds": (trials_of_sounds, "3 minutes of 640 × 360, and 10 sounds"),
    "trials --region": (trials_of_region, "the same video"),
    "regions": (regions, "the same video"),
    "convert": (convert, "10 minutes of iCatcher+'s output, to ELAN"),
    "refine": (refine, "the same 10 minutes"),
    "measure": (measure, "20 recordings of 10 minutes, 24 trials each"),
    "agree": (agree, "the same 20, against VCode files"),
    "report": (report, "the same 20, with their measures"),
    "review": (review, "the same 20, until they are listed"),
    "room": (room, "3 minutes of two people's keypoints at 25 fps"),
    "room-update": (room_update, "the same, with another model"),
    "room-merge": (room_merge, "the same, from two cameras"),
    "lookit": (lookit, "6 responses with 10 clips in all, already observed"),
    "train room": (train_room, "1,000 labels, 5 epochs"),
    "evaluate room": (evaluate_room, "the same labels, three models"),
}


def seconds(action: Callable[[], Any]) -> float:
    began = perf_counter()
    if failures := getattr(action(), "failures", None):
        raise SystemExit(f"The benchmark's input was refused: {failures[0]}")
    return perf_counter() - began


def row(name: str, sizes: Sequence[Inputs]) -> str:
    make, usual = CASES[name]
    make(sizes[0], sizes[0].folder / f"{name} warm").function()  # loads the libraries
    commands, functions = [], []
    for inputs in sizes:
        job = make(inputs, inputs.folder / f"{name} command")
        commands.append(seconds(partial(job.command, [*name.split(), *job.words])))
        functions.append(seconds(make(inputs, inputs.folder / f"{name} function").function))
    return f"| `{name}` | {usual} | {' | '.join(f'{s:.2f}' for s in commands + functions)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("commands", nargs="*", help="all, unless some are named")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        sizes = [Inputs(Path(scratch, str(scale)), scale) for scale in SCALES]
        print("| seconds | usual input | command | command, 10× | function | function, 10× |")
        print("|---|---|---:|---:|---:|---:|")
        for name in args.commands or CASES:
            print(row(name, sizes), flush=True)


if __name__ == "__main__":
    main()

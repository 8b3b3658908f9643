"""The rendered studies: the benchmarks', and the small one that ships in the package."""

import json
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from recipes.lookit.layout import Step, Take, Visit, lay_out
from recipes.render.geometry import Random
from recipes.render.motion import Habits
from recipes.render.recording import Setup, render_recording
from recipes.render.schedule import Schedule, draw_schedule
from recipes.render.splits import split_identity

_ORIENTING_MS = 300
_LOOKS = ("left", "right", "away", "missing")
_CALIBRATION = Step("calibration", 12_000, ("left", "right", "left", "right"))
_TRIALS = tuple(Step(name, 12_000) for name in ("ball-drop", "ball-float", "box-drop"))
WORDS = {"familiar": ("ball", "shoe"), "novel": ("dax", "wug")}
_LISTENING_MS, _WORD_MS = 3000, 1000
_WINDOW_MS = (_WORD_MS + 300, _WORD_MS + 1800)


@dataclass(frozen=True)
class Sitting:
    """A visit, and what happened at it."""

    visit: Visit
    identity: int
    setup: Setup
    attentive: bool = True
    absent: str = ""
    """The step whose video never arrived."""
    lost_ms: int = 0
    """How much of the last video's end is lost."""


def benchmark_study(split: str) -> list[Sitting]:
    """Give a study with each thing that goes wrong in real ones."""
    first, second, third, fourth = (split_identity(split, 900 + n) for n in range(4))
    steps, short = (_CALIBRATION, *_TRIALS), (Step("ball-drop", 2000),)
    paused = (_CALIBRATION, Step("ball-drop", 4000, paused=True), *_TRIALS)
    mirrored = Setup(mirrored=True, variable_rate=True, fps=20, place=(0.4, 0.55), light="side")
    return [
        Sitting(Visit(1, "aQ7mXe", "pipe", steps), first, Setup()),
        Sitting(Visit(9, "aQ7mXe", "recordrtc", paused, session=True), first, mirrored),
        Sitting(
            Visit(2, "bK4rTd", "recordrtc", steps),
            second,
            Setup(age_years=0.6, distance_mm=480),
            attentive=False,
            absent="ball-float",
        ),
        Sitting(
            Visit(3, "cN2wHs", "jspsych", steps, session=True),
            third,
            Setup(age_years=2, adult=True, place=(0.4, 0.58)),
            lost_ms=5000,
        ),
        Sitting(Visit(4, "dV9pLc", "jspsych", _TRIALS), fourth, Setup(age_years=1.5)),
        Sitting(Visit(5, "eZ3yGb", "recordrtc", short, withdrawn=True), second, Setup()),
        Sitting(Visit(6, "fM6uJa", "recordrtc", short, preview=True), third, Setup()),
    ]


def listening_study(split: str, children: int) -> list[Sitting]:
    """Give a looking-while-listening study. Every other child sees each pair the other way."""
    sittings = []
    for number in range(children):
        pairs = [pair[:: -1 if number % 2 else 1] for pair in WORDS.values()]
        trials = [Step(name, _LISTENING_MS, pictures=pair) for pair in pairs for name in pair]
        steps = (Step("calibration", 4000, ("left", "right")), *trials)
        visit = Visit(number, f"child{number}", ("recordrtc", "pipe")[number % 2], steps, True)
        setup = Setup((480, 360), distance_mm=450, age_years=1.5, mirrored=number % 3 == 2)
        sittings.append(Sitting(visit, split_identity(split, 920 + number), setup))
    return sittings


def write_design(path: Path) -> None:
    rows = [
        (f"find-{name}", name, condition, _WORD_MS)
        for condition, pair in WORDS.items()
        for name in pair
    ]
    design = pd.DataFrame(rows, columns=["stimulus", "target", "condition", "word_in_audio_ms"])
    design.to_csv(path, index=False, lineterminator="\n")


def demo_study() -> list[Sitting]:
    """Give a study that is coded in a few seconds."""
    habits = Habits(9, 2, contrary_share=0, blink_gap_ms=5000, away_kind="turned")
    setup = Setup((480, 360), distance_mm=390, side_deg=14, clutter=10, loss=0.72, habits=habits)
    trials = (Step("ball-drop", 4000), Step("ball-float", 4000))
    steps = (Step("calibration", 4000, ("left", "right")), *trials)
    first, second = (split_identity("validation", 910 + n) for n in range(2))
    return [
        Sitting(Visit(1, "aQ7mXe", "pipe", steps), first, setup),
        Sitting(
            Visit(9, "aQ7mXe", "recordrtc", steps, session=True),
            first,
            replace(setup, mirrored=True),
            lost_ms=1500,
        ),
        Sitting(Visit(2, "bK4rTd", "jspsych", trials), second, setup, absent="ball-float"),
        Sitting(
            Visit(3, "cN2wHs", "pipe", (Step("ball-drop", 500),), withdrawn=True), second, setup
        ),
    ]


def render_study(sittings: Sequence[Sitting], folder: Path) -> None:
    """Write `download/videos.zip`, `download/responses.json` and `truth.csv`."""
    download = folder / "download"
    download.mkdir(parents=True, exist_ok=True)
    entries, truth = [], []
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(download / "videos.zip", "w") as archive,
    ):
        for sitting in sittings:
            entry, takes = lay_out(sitting.visit)
            entries.append(entry)
            for number, take in enumerate(takes):
                rng = np.random.default_rng([sitting.identity, sitting.visit.day, number])
                absent = any(step.name == sitting.absent for _, step, _ in take.steps)
                looks = _schedule(rng, take, sitting.attentive) if number else [(0, 200, "away")]
                end_ms = looks[-1][1] - sitting.lost_ms * (take is takes[-1])
                looks = [] if absent else _within(looks, 0, end_ms)
                truth += _true_totals(sitting, take, looks)
                if looks:
                    path = Path(scratch, f"take{take.suffix}")
                    setup = _moved(rng, sitting.setup)
                    render_recording(path, sitting.identity, looks, setup, seed=number)
                    archive.writestr(zipfile.ZipInfo(take.file), path.read_bytes())
    text = json.dumps(entries, indent=1) + "\n"
    (download / "responses.json").write_text(text, encoding="utf-8")
    pd.DataFrame(truth).to_csv(folder / "truth.csv", index=False, lineterminator="\n")


def _moved(rng: Random, setup: Setup) -> Setup:
    """Between clips, the parent shifts the child on their lap."""
    x, y = np.add(setup.place, rng.uniform(-1, 1, 2) * (0.12, 0.05))
    return replace(setup, place=(x, y), distance_mm=setup.distance_mm * rng.uniform(0.9, 1.12))


def _schedule(rng: Random, take: Take, attentive: bool) -> Schedule:
    changes: list[tuple[float, str]] = []
    for _, step, onset in take.steps:
        for number, place in enumerate(step.places):
            length = step.length_ms / len(step.places)
            at = onset + number * length + _ORIENTING_MS
            if attentive:
                changes.append((at, place))
            elif place == "left":  # stares at the other side, as a mirrored child would seem to
                changes.append((at, "right"))
            else:
                changes += [(at, "left"), (at + length / 4, "away")]
        if step.pictures:
            changes += [(onset + at, look) for at, look in _listening(rng, step)]
        elif not step.places:
            away_share = rng.uniform(0.1, 0.3) if attentive else 0.55
            drawn = draw_schedule(rng, step.length_ms, rng.uniform(0.25, 0.75), away_share)
            changes += [(onset + start, look) for start, _, look in drawn]
    changes = [now for n, now in enumerate(changes) if n == 0 or now[1] != changes[n - 1][1]]
    edges = [0, *(at for at, _ in changes[1:]), take.length_ms]
    return [(edges[n], edges[n + 1], look) for n, (_, look) in enumerate(changes)]


def _listening(rng: Random, step: Step) -> list[tuple[float, str]]:
    """A child on the distractor finds a familiar word's picture sooner, and stays on it longer."""
    target, other = ("left", "right")[:: 1 if step.pictures[0] == step.name else -1]
    is_familiar = step.name in WORDS["familiar"]
    if rng.random() < 0.5:
        found_ms = rng.uniform(450, 800) if is_familiar else rng.uniform(800, 1400)
        return [(0, other), (_WORD_MS + found_ms, target)]
    lost_ms = rng.uniform(1400, 1750) if is_familiar else rng.uniform(700, 1300)
    return [(0, target), (_WORD_MS + lost_ms, other)]


def _within(looks: Schedule, onset: float, offset: float) -> Schedule:
    cut = [(max(start, onset), min(end, offset), look) for start, end, look in looks]
    return [(start, end, look) for start, end, look in cut if end > start]


def _true_totals(sitting: Sitting, take: Take, looks: Schedule) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for frame, step, onset in take.steps:
        if step.places or sitting.visit.withdrawn or sitting.visit.preview:
            continue
        spent = dict.fromkeys(_LOOKS, 0.0)
        for start, end, look in _within(looks, onset, onset + step.length_ms):
            spent[look] += end - start
        spent["missing"] = step.length_ms - sum(spent.values())
        about = {"response": sitting.visit.response, "trial": frame}
        totals = {f"{look}_ms": round(ms) for look, ms in spent.items()}
        rows.append(about | totals | {"mirrored": sitting.setup.mirrored})
        if step.pictures:
            target = _LOOKS[step.pictures.index(step.name)]
            window = _within(looks, *np.add(onset, _WINDOW_MS))
            on_target = sum(end - start for start, end, look in window if look == target)
            rows[-1] |= {"word": step.name, "proportion_target": on_target / np.ptp(_WINDOW_MS)}
    return rows

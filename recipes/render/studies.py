"""The sets of recordings: each split's design, and the package's demo clip."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from recipes.render.geometry import Random, log_uniform
from recipes.render.motion import Habits
from recipes.render.person import SKIN_GROUPS, make_person
from recipes.render.recording import Setup, render_recording
from recipes.render.schedule import SIDES, Schedule, draw_schedule
from recipes.render.splits import SPLITS, split_identity

BLOCK = 24
"""The design is balanced over this many recordings, and nearly so over any multiple of six."""
# Which skin groups (from 0) get each condition, in each round of six recordings.
_DARK = ((0, 3), (2, 5), (1, 4), (0, 3))
_OCCLUDED = ((1, 4), (2, 3), (0, 5), (1, 4))
_WITH_ADULT = ((2, 5), (0, 3), (1, 5), (2, 4))
_RATES = (15, 15, 30, 15, 15, 24, 15, 20)
_VARIABLE_RATE = 5
"""The place in `_RATES` whose rate varies."""
_FIRST_HARDER = 600  # the harder set's people follow those of every other set

_DEMO_IDENTITY = 18_000_022
_DEMO_LOOKS: Schedule = [
    (0, 1700, "left"),
    (1700, 3600, "right"),
    (3600, 5200, "away"),
    (5200, 6800, "left"),
    (6800, 8000, "right"),
]


def _spread(rng: Random, low: float, high: float) -> list[float]:
    """Give a block's evenly spaced values, so that each skin group spans their range."""
    quarters = np.linspace(low, high, BLOCK).reshape(-1, SKIN_GROUPS)
    values: list[float] = rng.permuted(rng.permuted(quarters, axis=1), axis=0).ravel().tolist()
    return values


def _conditions(number: int) -> tuple[str, str, bool]:
    """Give a recording's light, occluder and whether an adult is in view."""
    turn, group = divmod(number % BLOCK, SKIN_GROUPS)
    light = ("normal", "side", "normal", "screen")[(turn + group) % 4]
    if group in _DARK[turn]:
        light = ("dim", "backlit")[(_DARK[turn].index(group) + turn) % 2]
    occluder = "none"
    if group in _OCCLUDED[turn]:
        occluder = ("dummy", "hand", "shoulder")[(2 * turn + _OCCLUDED[turn].index(group)) % 3]
    return light, occluder, group in _WITH_ADULT[turn]


def plan_recording(split: str, number: int, seconds: float) -> tuple[int, Schedule, Setup]:
    """Give the identity, looks and conditions of a split's n-th recording."""
    block_rng = np.random.default_rng([SPLITS.index(split), number // BLOCK, 5])
    preference, away_share, side_deg, span_px, age_years = (
        _spread(block_rng, *limits)[number % BLOCK]
        for limits in ((0.1, 0.9), (0.1, 0.7), (8, 15), (48, 86), np.log((0.33, 4)))
    )
    rng = np.random.default_rng([SPLITS.index(split), number, 6])
    identity, age_years = split_identity(split, number), round(float(np.exp(age_years)), 2)
    light, occluder, adult = _conditions(number)
    person = make_person(identity, age_years)
    focal_px = rng.uniform(440, 620) * (span_px / 65) ** 0.4
    setup = Setup(
        fps=_RATES[number % len(_RATES)],
        variable_rate=number % len(_RATES) == _VARIABLE_RATE,
        place=(rng.uniform(0.27, 0.73), rng.uniform(0.42 if adult else 0.3, 0.66)),
        distance_mm=focal_px * person.head.span_mm / span_px,
        lens_deg=float(2 * np.degrees(np.arctan(320 / focal_px))),
        side_deg=side_deg,
        age_years=age_years,
        skin_group=person.skin_group,
        light=light,
        occluder=occluder,
        covers=2 if occluder == "hand" else int(rng.random() < 0.3),
        adult=adult,
        blur_px=log_uniform(rng, 0.4, 1.0),
        loss=rng.random(),
        habits=Habits(
            sway_mm=rng.uniform(8, 26),
            head_wander_deg=rng.uniform(2, 4.5),
            contrary_share=rng.uniform(0.15, 0.4),
            blink_gap_ms=log_uniform(rng, 3500, 12000),
        ),
    )
    absent = rng.random() < (0.8 if adult else 0.12)
    absence_ms = seconds * rng.uniform(40, 100) * absent
    return identity, draw_schedule(rng, seconds * 1000, preference, away_share, absence_ms), setup


def plan_harder_recording(split: str, number: int, seconds: float) -> tuple[int, Schedule, Setup]:
    """Plan one with sleep, looks just below the screen and at its centre, and for half, glasses."""
    identity, usual, setup = plan_recording(split, _FIRST_HARDER + number, seconds)
    rng = np.random.default_rng([SPLITS.index(split), number, 8])
    schedule = [
        (onset, offset, "center" if look in SIDES and rng.random() < 0.2 else look)
        for onset, offset, look in usual
    ]
    aways = [(off - on, k) for k, (on, off, look) in enumerate(schedule) if look == "away"]
    if aways:
        _, longest = max(aways)
        schedule[longest] = (*schedule[longest][:2], "asleep")
    habits = replace(setup.habits, below_share=0.5)
    setup = replace(setup, fps=10, glasses=number % 2 == 1, variety=1.6, habits=habits)
    return identity, schedule, setup


def render_recordings(
    folder: Path, split: str, count: int, seconds: float, harder: bool = False
) -> Iterator[Path]:
    """Write a split's first `count` recordings, and yield each when it is done."""
    plan = plan_harder_recording if harder else plan_recording
    for number in range(count):
        path = folder / f"{split}-{number:03d}.{'webm' if number % 5 == 4 else 'mp4'}"
        render_recording(path, *plan(split, number, seconds))
        yield path


def render_demo(path: Path) -> None:
    """Write the package's sample: a well-lit infant who looks left, right and away."""
    habits = Habits(9, 2, contrary_share=0, blink_gap_ms=2800, away_kind="turned", smile=0.3)
    setup = Setup(
        fps=30, place=(0.5, 0.48), distance_mm=460, side_deg=13, clutter=14, habits=habits
    )
    encoder = {"preset": "slow", "crf": "20"}
    render_recording(path, _DEMO_IDENTITY, _DEMO_LOOKS, setup, encoder=encoder)
    path.with_suffix(".json").unlink()

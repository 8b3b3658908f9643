"""Fit the observation model of iCatcher+'s output to real human codes.

python -m recipes.refine.fit LOOKIT_CODES_FOLDER
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from lookwise.codes.arrays import Floats
from lookwise.codes.timeline import Timeline
from lookwise.measures.agreement import compare
from lookwise.refinement.decoding import in_steps, refine_frames
from lookwise.refinement.features import LABELS, STEP_MS, UNSEEN
from lookwise.refinement.icatcher_model import (
    ICATCHER_MODEL,
    SWAPPED,
    Layers,
    ObservationModel,
    chances_of,
)
from recipes.screen import fit_time_model
from recipes.screen.fit_time_model import CodedRecording, read_recordings

MOST_SWITCHES = 30

_PASSES = (1, 2, 4)
_EVIDENCE_MS = (STEP_MS, 2 * STEP_MS)
_EVERY = 3  # neighbouring steps teach the same
_CODER_2 = 0.4  # the second coder's share of each target
_BATCH, _RATE, _DECAY, _WIDTH = 512, 4e-3, 0.5, 64


@dataclass(frozen=True)
class Lesson:
    """One recording's training rows."""

    recording: CodedRecording
    exact: Floats
    rounded: Floats
    targets: Floats


def lesson_of(recording: CodedRecording) -> Lesson:
    frames = recording.icatcher.frames
    said, shown, _ = in_steps(frames)
    time_ms = frames["time_ms"].to_numpy()[shown] + STEP_MS / 2
    first, second = (
        (Timeline.of(coder.looks).at(time_ms)[:, None] == np.array(LABELS[:UNSEEN])).astype("f4")
        for coder in (recording.coder1, recording.coder2)
    )
    at = np.flatnonzero(first.any(axis=1))[::_EVERY]
    targets = (1 - _CODER_2) * first[at] + _CODER_2 * second[at]
    rounded = replace(said, confidence=said.confidence.round(2))
    targets /= targets.sum(axis=1, keepdims=True)
    return Lesson(recording, said.features(at), rounded.features(at), targets)


def train(lessons: Sequence[Lesson], kind: str, passes: int) -> Layers:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    features, targets = (
        torch.from_numpy(np.concatenate([getattr(lesson, name) for lesson in lessons]))
        for name in (kind, "targets")
    )
    sizes = [(features[0].numel(), _WIDTH), (_WIDTH, _WIDTH // 2), (_WIDTH // 2, UNSEEN)]
    first, second, last = layers = [torch.nn.Linear(*size) for size in sizes]
    network = torch.nn.Sequential(
        torch.nn.Flatten(), first, torch.nn.ReLU(), second, torch.nn.ReLU(), last
    )
    steps = passes * len(features) // _BATCH
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.15)
    for rows in torch.randint(len(features), (steps, _BATCH)):
        batch = features.index_select(0, rows)
        mirrored = network(batch.index_select(1, torch.tensor(SWAPPED)))[:, SWAPPED[:3]]
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy((network(batch) + mirrored) / 2, targets[rows]).backward()
        optimiser.step()
        schedule.step()
    return [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in layers]


def fit(lessons: Sequence[Lesson]) -> ObservationModel:
    """Tune on every fourth of these recordings, then train on them all."""
    held, rest = lessons[::4], [lesson for place, lesson in enumerate(lessons) if place % 4]
    trials = {passes: train(rest, "exact", passes) for passes in _PASSES}
    time = fit_time_model.fit([lesson.recording for lesson in rest])

    def loss(passes: int) -> float:
        return -sum((x.targets * np.log(chances_of(trials[passes], x.exact))).sum() for x in held)

    def merit(evidence_ms: float) -> tuple[bool, float]:
        model = ObservationModel(trials[passes], trials[passes], evidence_ms)
        scores = []
        for one in (lesson.recording for lesson in held):
            line = Timeline.of(refine_frames(one.icatcher.frames, time, model).looks)
            scores.append((figures(one, line)["agreement"], switches_a_minute(line)))
        agreement, switches = np.mean(scores, axis=0)
        return switches <= MOST_SWITCHES, agreement

    passes = min(_PASSES, key=loss)
    exact, rounded = (train(lessons, kind, passes) for kind in ("exact", "rounded"))
    return ObservationModel(exact, rounded, max(_EVIDENCE_MS, key=merit))


def figures(recording: CodedRecording, line: Timeline) -> dict[str, float]:
    """Score against coder 1, as `agree` does."""
    no_trials = pd.DataFrame(columns=["trial", "onset_ms", "offset_ms"])
    return compare([(Timeline.of(recording.coder1.looks), line)], no_trials).figures(100)


def switches_a_minute(line: Timeline) -> float:
    """Count every change of look, those to and from `missing` included."""
    return (len(line.targets) - 1) / line.durations.sum() * 60_000


if __name__ == "__main__":
    fit([lesson_of(one) for one in read_recordings(Path(sys.argv[1]))]).save(ICATCHER_MODEL)

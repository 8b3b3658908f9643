"""`refine` and its ranking on real infants, with everything refitted in each fold of recordings.

python -m benchmarks.refine LOOKIT_CODES_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.doubts import rank_stretches
from lookwise.codes.timeline import Timeline
from lookwise.refinement.decoding import Refined, refine_frames
from lookwise.refinement.icatcher_model import ObservationModel
from lookwise.screen.frame_tables import confidences
from lookwise.screen.time_model import TimeModel
from recipes.refine.fit import figures, fit, lesson_of, switches_a_minute
from recipes.screen import fit_time_model
from recipes.screen.fit_time_model import CodedRecording, read_recordings

_FOLDS = 5
_CHECKED = 0.2
_WINDOW_MS, _LEAST_LOOKING_MS = 20_000, 5000
_BASELINE, _OURS = "iCatcher+", "refine"


def checked(line: Timeline, human: Timeline, doubts: pd.DataFrame) -> Timeline:
    """Put the human's codes in for the first stretches, up to `_CHECKED` of the time."""
    spent = (doubts["offset_ms"] - doubts["onset_ms"]).cumsum()
    chosen = doubts[spent <= _CHECKED * line.durations.sum()]
    bounds = np.sort(chosen[["onset_ms", "offset_ms"]].to_numpy().ravel())
    edges = np.unique(np.concatenate([line.edges, human.edges, bounds]))
    inside = np.searchsorted(bounds, edges[:-1], side="right") % 2 == 1
    return Timeline.joined(edges, np.where(inside, human.at(edges[:-1]), line.at(edges[:-1])))


def codings(
    one: CodedRecording, refined: Refined, time: TimeModel, model: ObservationModel
) -> dict[str, Timeline]:
    frames = one.icatcher.frames
    ours, second = Timeline.of(refined.looks), Timeline.of(one.coder2.looks)
    noise = np.random.default_rng(list(one.coder1.path.stem.encode())).random(len(frames))
    at_random = rank_stretches(frames["time_ms"].to_numpy(), noise)
    as_text = frames.assign(confidence=frames["confidence"].round(2))
    return {
        _BASELINE: Timeline.of(one.icatcher.looks),
        "time model alone": Timeline.of(refine_frames(frames, time).looks),
        _OURS: ours,
        "refine, from text output": Timeline.of(refine_frames(as_text, time, model).looks),
        "refine, every third frame": Timeline.of(refine_frames(frames[1::3], time, model).looks),
        "refine + coder 2 on a random 20%": checked(ours, second, at_random),
        "refine + coder 2 on the top 20%": checked(ours, second, refined.doubts),
        "coder 2": second,
    }


def preferences(first: Timeline, line: Timeline) -> list[list[float]]:
    """Give both proportions right, less a half, in each window where both see enough looking."""
    rows = []
    for onset in np.arange(first.edges[0], first.edges[-1], _WINDOW_MS):
        parts = [source.between(onset, onset + _WINDOW_MS) for source in (first, line)]
        totals = np.array([[part.total("left"), part.total("right")] for part in parts])
        if totals.sum(axis=1).min() >= _LEAST_LOOKING_MS:
            rows.append((totals[:, 1] / totals.sum(axis=1) - 0.5).tolist())
    return rows


def summary(pairs: list[tuple[CodedRecording, Timeline]]) -> dict[str, float]:
    each = pd.DataFrame([figures(one, line) for one, line in pairs])
    before = [figures(one, Timeline.of(one.icatcher.looks))["agreement"] for one, _ in pairs]
    gains = 100 * (each["agreement"] - before)
    theirs, ours = np.concatenate(
        [preferences(Timeline.of(one.coder1.looks), line) for one, line in pairs]
    ).T
    return {
        **each.drop(columns="kappa_covered").mean(),
        "gain": gains.mean(),
        "gain_se": gains.sem(),
        "better_in": (gains > 0).sum(),
        "switches": np.mean([switches_a_minute(line) for _, line in pairs]),
        "preference_slope": theirs @ ours / (theirs @ theirs),
        "preference_error": np.abs(ours - theirs).mean(),
    }


def frame_facts(one: CodedRecording, refined: Refined) -> pd.DataFrame:
    frames = refined.frames.assign(confidence=confidences(refined.frames))
    human = Timeline.of(one.coder1.looks).at(frames["time_ms"].to_numpy() + 1)
    faceless = (one.icatcher.frames["look"] == "missing") & (frames["reason"] == "")
    kind = np.select([faceless, frames["reason"] != ""], ["short gap", "long gap"], "face seen")
    frames = frames.assign(kind=kind, agreed=frames["look"] == human)
    return frames[(human != "missing") & (frames["look"] != "missing")]


def main(folder: Path) -> None:
    lessons = [lesson_of(one) for one in read_recordings(folder)]
    results: dict[str, list[tuple[CodedRecording, Timeline]]] = {}
    facts = []
    for fold in range(_FOLDS):
        training = [lesson for place, lesson in enumerate(lessons) if place % _FOLDS != fold]
        time, model = fit_time_model.fit([x.recording for x in training]), fit(training)
        for one in (lesson.recording for lesson in lessons[fold::_FOLDS]):
            refined = refine_frames(one.icatcher.frames, time, model)
            facts.append(frame_facts(one, refined))
            for name, line in codings(one, refined, time, model).items():
                results.setdefault(name, []).append((one, line))
    table = pd.DataFrame({name: summary(pairs) for name, pairs in results.items()}).T
    print(table.round(3).to_string(), end="\n\n")
    frames = pd.concat(facts, ignore_index=True)
    for groups in ("kind", pd.cut(frames["confidence"], [0, 0.6, 0.8, 0.9, 1])):
        grouped = frames.groupby(groups)
        means = grouped[["confidence", "agreed"]].mean().assign(share=grouped.size() / len(frames))
        print(means.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

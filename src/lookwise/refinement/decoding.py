"""The time model over another tool's frames."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Array, Bools, Floats, Ints
from lookwise.codes.doubts import rank_stretches
from lookwise.codes.looks import frame_offsets, looks_from_frames
from lookwise.formats.spans import NOT_CODED
from lookwise.refinement.features import LABELS, STEP_MS, UNSEEN, Said
from lookwise.refinement.icatcher_model import ObservationModel
from lookwise.screen.calibration import AWAY
from lookwise.screen.decoding import NO_FACE
from lookwise.screen.frame_tables import confidences
from lookwise.screen.ranking import error_chances
from lookwise.screen.time_model import TimeModel, normalised
from lookwise.screen.track import runs_of

# The plain observation model, which is assumed: the chance of each label (rows), given each look.
_PLAIN = np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [1 / 3] * 3])
_PLAIN_ON_OFF = np.array([[0.8, 0.8, 0.1], [0.8, 0.8, 0.1], *_PLAIN[AWAY:]])
_PLAIN_SHARPNESS = 0.3  # a tool's errors last longer than the time model takes them to
_TIE = 0.001


@dataclass(frozen=True)
class Refined:
    frames: pd.DataFrame
    looks: pd.DataFrame
    doubts: pd.DataFrame
    """The stretches most worth a human's time, best first."""


def in_steps(frames: pd.DataFrame) -> tuple[Said, Ints, Floats]:
    """Resample frames at an even rate, leaving out gaps in the video.

    Also give the frame of each step, and each frame's middle, in steps.
    """
    time_ms = frames["time_ms"].to_numpy(float)
    lengths = (frame_offsets(time_ms) - time_ms) / STEP_MS
    ends = np.cumsum(lengths)
    shown = np.searchsorted(ends[:-1], np.arange(max(round(ends[-1]), 1)) + 0.5, side="right")
    label = _labels(frames)
    confidence = np.where(label == UNSEEN, 0, frames["confidence"].fillna(0.5).clip(0, 1))
    return Said(label[shown], confidence[shown]), shown, ends - lengths / 2 - 0.5


def refine_frames(
    frames: pd.DataFrame, time: TimeModel, model: ObservationModel | None = None
) -> Refined:
    """Refine `Codes.frames`. With no `model`, only the labels count. Human frames are kept."""
    frames = frames.reset_index(drop=True)
    said, _, middles = in_steps(frames)
    time_ms, single = frames["time_ms"].to_numpy(float), bool((frames["look"] == "on").any())
    steps = np.arange(len(said.label))
    if model is None:
        plain = (_PLAIN_ON_OFF if single else _PLAIN)[said.label]
        smoothed = replace(time, sharpness=1.0).smooth(steps * STEP_MS, plain)
        chances = normalised(smoothed**_PLAIN_SHARPNESS)
    else:
        chances = model.chances(said)
        smoothed = replace(time, evidence_ms=model.evidence_ms).smooth(steps * STEP_MS, chances)
    smoothed, chances = (
        np.column_stack([np.interp(middles, steps, column) for column in values.T])
        for values in (smoothed, chances)
    )
    if single:
        best = np.where(smoothed[:, AWAY] > 0.5, AWAY, 0)
        chances = chances @ np.array([[1, 0, 0], [1, 0, 0], [0, 0, 1]])
    else:
        best = smoothed.argmax(axis=1)
    unseen = _labels(frames) == UNSEEN
    bridged, away = _inferable(time_ms, unseen, best, time)
    sides_tie = (best != AWAY) & np.isclose(smoothed[:, 0], smoothed[:, 1], rtol=1e-9, atol=0)
    missing = unseen & (~(bridged | away) | (sides_tie & (not single)))
    missing |= (frames["reason"] == NOT_CODED).to_numpy()
    table = _table(frames, np.where(missing, UNSEEN, best), chances, missing | away, single)
    errors = error_chances(table)
    if model is not None:  # with no face a human mostly finds a look away, and little else
        errors = np.where(missing & (errors > 0), 1 - chances[:, AWAY], errors)
    looks = looks_from_frames(
        time_ms,
        table["look"],
        confidence=confidences(table),
        reason=table["reason"],
        source=table["source"],
    )
    return Refined(table, looks, rank_stretches(time_ms, errors))


def _labels(frames: pd.DataFrame) -> Ints:
    """Give places in `LABELS`, with `on` as the first. OpenFace's faceless `away` is unseen."""
    places = {look: place for place, look in enumerate(LABELS)} | {"on": 0}
    return np.where(frames["reason"] == NO_FACE, UNSEEN, frames["look"].map(places).to_numpy(int))


def _inferable(time_ms: Floats, unseen: Bools, best: Ints, time: TimeModel) -> tuple[Bools, Bools]:
    """Mark the faceless frames in short gaps, and those that carry on a look away that was seen."""
    bridged, away = np.zeros((2, len(time_ms)), bool)
    offset_ms = frame_offsets(time_ms)
    for first, last in runs_of(unseen):
        ends = [end for end in (first - 1, last) if 0 <= end < len(unseen)]
        start_ms = offset_ms[first - 1] if first else time_ms[0]
        length_ms = (time_ms[last] if last < len(unseen) else offset_ms[-1]) - start_ms
        if len(ends) == 2 and length_ms <= time.covered_limit_ms:
            bridged[first:last] = True
        elif length_ms <= time.away_limit_ms and (best[ends] == AWAY).any():
            away[first:last] = best[first:last] == AWAY
    return bridged, away


def _table(
    frames: pd.DataFrame, best: Ints, chances: Floats, with_reason: Bools, single: bool
) -> pd.DataFrame:
    human = (frames["source"] == "human").to_numpy()
    best = np.where(human, _labels(frames), best)
    chosen: Array = np.eye(len(LABELS), dtype=bool)[best, :UNSEEN]
    # Where the time model overrules the observations, the look is a toss-up.
    rival = np.where(chosen, 0, chances).max(axis=1, keepdims=True)
    chances = normalised(np.where(chosen, np.maximum(chances, rival + _TIE), chances))
    chances[human] = chosen[human]
    chances[best == UNSEEN] = np.nan
    if single:
        chances[:, :AWAY] = np.nan
    return frames[["frame", "time_ms"]].assign(
        look=np.array(("on", *LABELS[1:]) if single else LABELS)[best],
        **{f"p_{look}": chances[:, place].round(4) for place, look in enumerate(LABELS[:UNSEEN])},
        reason=frames["reason"].where(with_reason | human, ""),
        source=frames["source"],
    )

"""Room looks: joining frames into looks, and laying stretches of time over one another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Bools, Floats, Ints
from lookwise.codes.intervals import top_layer
from lookwise.codes.looks import LOOK_COLUMNS, NO_VIDEO, frame_offsets
from lookwise.room.regions import MISSING
from lookwise.room.targets import LONGEST_BREAK_MS, MISSING_CODE, Scene, Targets

if TYPE_CHECKING:  # it loads the pose networks, which a report or a merge does not need
    from lookwise.room.people import Frames

NOT_SEEN = "not seen"
LOST = "lost"
NO_HEAD = "too few head points"
NOBODY = "nobody seen"
STILL = "still"
EYES_SHUT = "eyes shut"
MODEL, HUMAN = "model", "human"

_LABELS = ["person", "target", "reason", "source"]


def looks_table(
    frames: "Frames", scene: Scene, targets: Targets, still: Bools, corrected: pd.DataFrame
) -> pd.DataFrame:
    """Give each person's looks. Unless frames are unrelated, they cover the whole recording."""
    time_ms = frames.time_ms
    if np.isnan(time_ms).any():
        return pd.DataFrame(columns=LOOK_COLUMNS)
    offsets = frame_offsets(time_ms)
    order = np.argsort(scene.person, kind="stable")
    known = targets.code[order] != MISSING_CODE
    lost = ~scene.figures.seen[order]
    headless = ~known & ~lost
    layers = [
        _runs(order[lost], scene, targets, still, (time_ms, offsets), 0).assign(reason=LOST),
        _runs(order[headless], scene, targets, still, (time_ms, offsets), 0).assign(reason=NO_HEAD),
        _runs(order[known], scene, targets, still, (time_ms, offsets), LONGEST_BREAK_MS),
    ]
    people = list(scene.people) or [""]
    if not (frames.unrelated and scene.people):
        gaps = np.flatnonzero(time_ms[1:] > offsets[:-1])
        reason = NOT_SEEN if scene.people else NOBODY
        layers.insert(0, missing(people, time_ms[:1], offsets[-1:], reason))
        layers.append(missing(people, offsets[gaps], time_ms[gaps + 1], NO_VIDEO))
    return layered([*layers, corrected], people)


def time_in_view(frames: "Frames", scene: Scene) -> pd.DataFrame:
    """Give the stretches in which each person is there. A brief loss does not end one."""
    order = np.argsort(scene.person, kind="stable")
    person, frame = scene.person[order], scene.figures.frame[order]
    rows = pd.DataFrame({"person": np.array(scene.people, object)[person]})
    rows = rows.assign(
        onset_ms=frames.time_ms[frame], offset_ms=frame_offsets(frames.time_ms)[frame]
    )
    is_new = rows["onset_ms"] - rows["offset_ms"].shift() > LONGEST_BREAK_MS
    is_new |= rows["person"] != rows["person"].shift()
    stretches = rows.groupby(is_new.cumsum())
    return stretches.agg({"person": "first", "onset_ms": "first", "offset_ms": "last"})


def missing(people: Sequence[str], onsets: Floats, offsets: Floats, reason: str) -> pd.DataFrame:
    """Give the same `missing` stretches for everyone."""
    times = pd.DataFrame({"onset_ms": onsets, "offset_ms": offsets})
    spans = pd.DataFrame({"person": people}).merge(times, how="cross")
    return spans.assign(target=MISSING, confidence=np.nan, reason=reason, source=MODEL)


def layered(layers: Sequence[pd.DataFrame], people: Sequence[str]) -> pd.DataFrame:
    """Make looks of stretches that may overlap. A later row covers an earlier one."""
    spans = pd.concat([layer for layer in layers if len(layer)], ignore_index=True)
    # All people share one axis of whole microseconds, one after the other.
    times = (spans[["onset_ms", "offset_ms"]].to_numpy(float) * 1000).round().astype(np.int64)
    start, length = times.min(), np.ptp(times) + 1
    times += pd.Index(people).get_indexer(pd.Index(spans["person"]))[:, None] * length - start
    edges = np.unique(times)
    top = top_layer(edges.searchsorted(times), len(edges) - 1)
    shown, clock = top >= 0, (edges % length + start) / 1000
    pieces = spans.iloc[top[shown]].assign(onset_ms=clock[:-1][shown], offset_ms=clock[1:][shown])
    return joined(pieces, _LABELS)[LOOK_COLUMNS]


def joined(looks: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Join rows that touch and have the same labels. Confidence is averaged over time."""
    onsets, offsets = looks["onset_ms"].to_numpy(float), looks["offset_ms"].to_numpy(float)
    texts = looks[labels].to_numpy(object)
    changes = (texts[1:] != texts[:-1]).any(axis=1) | (onsets[1:] != offsets[:-1])
    first = np.flatnonzero(np.append(True, changes)[: len(looks)])
    ms = offsets - onsets
    sums = np.add.reduceat([ms * looks["confidence"].to_numpy(float), ms], first, axis=1)
    ends = np.maximum.reduceat(offsets, first)
    whole = looks.iloc[first].assign(offset_ms=ends, confidence=(sums[0] / sums[1]).round(3))
    return whole.reset_index(drop=True)


def _runs(
    rows: Ints,
    scene: Scene,
    targets: Targets,
    still: Bools,
    times: tuple[Floats, Floats],
    longest_break_ms: float,
) -> pd.DataFrame:
    frame = scene.figures.frame[rows]
    starts = np.ones(len(rows), bool)
    starts[1:] = times[0][frame[1:]] - times[1][frame[:-1]] > longest_break_ms
    for labels in (scene.person[rows], targets.code[rows], still[rows], scene.eyes_shut[rows]):
        starts[1:] |= labels[1:] != labels[:-1]
    first = np.flatnonzero(starts)
    counts = np.diff(first, append=len(rows))
    return pd.DataFrame(
        {
            "person": np.array(scene.people, object)[scene.person[rows[first]]],
            "target": np.array(scene.labels, object)[targets.code[rows[first]]],
            "onset_ms": times[0][frame[first]],
            "offset_ms": times[1][frame[first + counts - 1]],
            "confidence": np.add.reduceat(targets.chance[rows], first, dtype=float) / counts,
            "reason": np.select(
                [still[rows[first]], scene.eyes_shut[rows[first]]], [STILL, EYES_SHUT], ""
            ),
            "source": MODEL,
        }
    )

"""From coded stretches and frames to looks with no gap or overlap."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.codes.looks import LOOK_COLUMNS, PARTICIPANT, looks_from_frames
from lookwise.codes.names import folded
from lookwise.codes.timeline import SCREEN_LOOKS
from lookwise.errors import InputError
from lookwise.formats.model import IGNORE, Coding, ReadOptions, Sides
from lookwise.formats.recording import RecordingFacts
from lookwise.formats.tables import LATEST_MS, MOST_FRAMES, listed

NOT_CODED = "not coded"
NEED_TIMES = "Give --videos for the true frame times, or --fps if the rate is known to be constant"

_DEFAULTS: dict[str, Any] = {
    "person": PARTICIPANT,
    "confidence": np.nan,
    "reason": "",
    "source": "human",
}
_DROPPED_FRAMES = 10  # some versions of iCatcher+ leave out the last few
_ADJOINING_MS = 1.001  # BORIS ends a state 1 ms before the one that excludes it, as do many labs
_SLIGHT_OVERLAP_MS = 50  # about a frame, as when a coder ends one look where the next begins


def translate(
    path: Path,
    codes: "pd.Series[str]",
    options: ReadOptions,
    known: Mapping[str, str] | None = None,
    *,
    free: bool = False,
) -> "pd.Series[str]":
    """Turn codes into looks. An unknown code is refused, unless targets are `free`."""
    looks = {
        code: (options.look_of(code, known) or (code if free else None)) if code else IGNORE
        for code in codes.unique()
    }
    if unknown := [code for code, look in looks.items() if look is None]:
        raise InputError(
            path,
            f"it has codes that are not looks: {listed(unknown)}",
            f"Say what each means, as in --map '{listed(unknown[:1])}=left' "
            "(or right, away, missing, center, on, ignore). "
            "If they name people or things that were looked at, give --map '*=keep'",
        )
    return codes.map(looks).astype(str)


def names_people(codes: Iterable[str], people: Iterable[str]) -> bool:
    """Whether a coding's people look at each other, so that its codes are the names of targets."""
    names = set(map(folded, people)) - {"", *SCREEN_LOOKS}
    return not names.isdisjoint(map(folded, set(codes)))


def check_times(path: Path, *columns: ArrayLike) -> None:
    """Refuse times that no recording has."""
    for times in (np.asarray(column, float) for column in columns):
        if len(wrong := times[~(np.abs(times) <= LATEST_MS)]):
            cause = f"it has the time {wrong[0]:g} ms, which is not within a week of the start"
            raise InputError(path, cause, "Correct it")


def check_frame_count(path: Path, count: float) -> None:
    if count > MOST_FRAMES:
        remedy = "Check its frame numbers and times, and --fps, or split it"
        raise InputError(path, f"it runs to over {MOST_FRAMES:,} frames", remedy)


def looks_from_spans(
    path: Path,
    spans: pd.DataFrame,
    uncoded: str | None = None,
    extent: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """Sort each person's spans, and fill the gaps between them, and out to `extent`."""
    columns = {
        name: np.array(spans[name] if name in spans else [_DEFAULTS[name]] * len(spans), kind)
        for name, kind in zip(LOOK_COLUMNS, "OOdddOO", strict=True)
    }
    columns["reason"][pd.isna(columns["reason"])] = ""
    onsets, offsets = columns["onset_ms"], columns["offset_ms"]
    check_times(path, onsets, offsets)
    if len(backward := onsets[offsets < onsets]):
        cause = f"the look at {backward[0]:.0f} ms ends before it begins"
        raise InputError(path, cause, "Correct its times")
    rows = np.flatnonzero((offsets > onsets) & (columns["target"] != IGNORE))
    if not len(rows):
        raise InputError(path, "it holds no look that lasts any time", "Check that it was coded")
    person = pd.factorize(columns["person"][rows])[0]
    rows = rows[np.lexsort((offsets[rows], onsets[rows], person))]
    people = [
        _fill(path, {name: values[own] for name, values in columns.items()}, uncoded, extent)
        for own in np.split(rows, np.bincount(person).cumsum()[:-1])
    ]
    return pd.DataFrame({name: np.concatenate([own[name] for own in people]) for name in columns})


def _fill(
    path: Path, spans: dict[str, Array], uncoded: str | None, extent: tuple[float, float] | None
) -> dict[str, Array]:
    """`spans` are one person's, in order."""
    onsets, targets = spans["onset_ms"], spans["target"]
    offsets = np.maximum.accumulate(spans["offset_ms"])
    clash = (offsets[:-1] - onsets[1:] > _SLIGHT_OVERLAP_MS) & (targets[:-1] != targets[1:])
    if clash.any():
        place = int(clash.argmax())
        cause = f"{targets[place]} and {targets[place + 1]} overlap at {onsets[place + 1]:.0f} ms"
        raise InputError(path, cause, "End one look before the next begins")
    offsets[:-1] = np.where(onsets[1:] - offsets[:-1] <= _ADJOINING_MS, onsets[1:], offsets[:-1])
    start, end = extent or (onsets[0], offsets[-1])
    inner = np.column_stack([onsets, offsets]).ravel()
    edges = np.concatenate([[min(start, onsets[0])], inner, [max(end, offsets[-1])]])
    gap = {
        "target": uncoded or "missing",
        "confidence": np.nan,
        "reason": NOT_CODED if uncoded in (None, "missing") else "",
        "source": spans["source"][0],
        "person": spans["person"][0],
    }
    lasting = np.diff(edges) > 0
    columns = {}
    for name, filler in gap.items():
        values = np.full(len(lasting), filler, dtype=float if name == "confidence" else object)
        values[1::2] = spans[name]
        columns[name] = values[lasting]
    new = np.zeros(lasting.sum(), dtype=bool)
    new[0] = True
    for name in ("target", "reason", "source"):
        new[1:] |= columns[name][1:] != columns[name][:-1]
    starts = edges[:-1][lasting][new]
    looks = {name: values[new] for name, values in columns.items()}
    return looks | {"onset_ms": starts, "offset_ms": np.append(starts[1:], edges[-1])}


def times_of_frames(
    path: Path, frames: Ints, options: ReadOptions, recording: RecordingFacts
) -> tuple[Floats, tuple[str, ...]]:
    """Give the times of frames numbered from 0, and any warning."""
    warnings: tuple[str, ...] = ()
    check_frame_count(path, int(frames.max()) + 1)
    if recording.frame_times is not None:
        times = recording.frame_times()
        spare = len(times) - int(frames.max()) - 1
        counts = f"it has {frames.max() + 1} frames and its video has {len(times)}"
        if 0 <= spare <= _DROPPED_FRAMES:
            return times[frames], ()
        if options.fps is None and spare > 0:
            return times[frames], (f"Check that this is the video that was coded: {counts}.",)
        if options.fps is None:
            remedy = "Give the very video that was coded: converting one changes its frame numbers"
            raise InputError(path, counts, remedy)
        warnings = (f"Its times are by --fps, since {counts}.",)
    if options.fps is None:
        raise InputError(path, "it numbers its frames and holds no times", NEED_TIMES)
    if frames.max() * 1000 / options.fps > LATEST_MS:
        raise InputError(path, "its frames run for over a week", "Check --fps")
    return (frames * 1000 / options.fps).round(3), warnings


def coding_from_frames(
    path: Path, frames: pd.DataFrame, sides: Sides | None = None, warnings: tuple[str, ...] = ()
) -> Coding:
    """Build from rows of `frame, time_ms, look`, and perhaps `confidence, reason, source`."""
    if frames.empty:
        raise InputError(path, "it holds no frames", "Check that the coding ran to its end")
    check_frame_count(path, frames["frame"].max() + 1)
    frames = frames.sort_values(["time_ms", "frame"], kind="stable", ignore_index=True)
    if (twice := frames["frame"].duplicated()).any():
        cause = f"frame {frames['frame'][twice].iloc[0]} is in it twice"
        raise InputError(path, cause, "Keep one run of one video in each file")
    defaults: dict[str, Any] = {"confidence": np.nan, "reason": "", "source": "model"}
    frames = frames.assign(**{name: v for name, v in defaults.items() if name not in frames})
    frames.loc[frames["look"] == IGNORE, ["look", "reason"]] = ["missing", NOT_CODED]
    looks = looks_from_frames(
        frames["time_ms"].to_numpy(float),
        frames["look"],
        confidence=frames["confidence"],
        reason=frames["reason"],
        source=frames["source"],
    )
    check_times(path, looks["offset_ms"])
    return Coding(looks, frames=frames, sides=sides, warnings=warnings)


def screen_looks(path: Path, looks: pd.DataFrame, format: str, allowed: set[str]) -> pd.DataFrame:
    """Refuse looks that a one-person format cannot hold."""
    if looks["person"].nunique() > 1:
        cause = f"{format} holds one person, and it has {listed(looks['person'].unique())}"
        raise InputError(path, cause, "Choose one with --tier, or convert to elan or datavyu")
    if other := sorted(set(looks["target"]) - allowed):
        remedy = f"Rename it with --map '{other[0]}=away', or convert to elan or datavyu"
        raise InputError(path, f"{format} has no code for {listed(other)}", remedy)
    return looks


def moved(spans: pd.DataFrame, by_ms: float) -> pd.DataFrame:
    """Give looks or trials on another clock."""
    if not by_ms:
        return spans
    ends = ("onset_ms", "offset_ms")
    return spans.assign(**{end: (spans[end].astype(float) + by_ms).round(3) for end in ends})


def in_whole_ms(spans: pd.DataFrame) -> pd.DataFrame:
    """Round looks or trials for formats that count whole ms from zero."""
    times = spans[["onset_ms", "offset_ms"]].astype(float).round().clip(lower=0).astype(int)
    spans = spans.assign(onset_ms=times["onset_ms"], offset_ms=times["offset_ms"])
    return spans[spans["offset_ms"] > spans["onset_ms"]]

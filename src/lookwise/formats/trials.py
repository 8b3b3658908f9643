"""Trials from a table, or from the marks of a coding file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.codes.names import area_name, picture_key
from lookwise.errors import InputError
from lookwise.formats import plain
from lookwise.formats.finding import find_codes, match_names
from lookwise.formats.model import Codes, ReadOptions
from lookwise.formats.read import read_codes
from lookwise.formats.recording import stem_of
from lookwise.formats.registry import SUFFIXES, TEXT_SUFFIXES, recognised
from lookwise.formats.spans import NOT_CODED, looks_from_spans, moved
from lookwise.formats.tables import Table, find_header, listed, peek, read_table
from lookwise.measures.children import CHILD_COLUMNS
from lookwise.measures.listening import MEASURED_LAG, TARGET_AREA

_ONSET = plain.ONSET + plain.timed("trial_onset", "trial_start")
_OFFSET = plain.OFFSET + plain.timed("trial_offset", "trial_end")
_HEADER = [_ONSET, _OFFSET + plain.DURATION]
_WORD = plain.timed("word_onset", "crit_onset", "critical_onset", "point_of_disambiguation")
_TRIAL = ("trial", "trial_number", "trial_num", "trial_id", "trial_name")
_RECORDING = ("recording", "video", "file", "filename", "response")
TARGET_PICTURE = ("target_image", "target_picture", "target")
_SIDES = {"l": "left", "r": "right", "left": "left", "right": "right"}
_NO_SIDE = ("", "n", "na", "n/a", "none")
_SHORTEST_WORD_ONSET_MS = 100


def read_trials(path: str | Path, fps: float | None = None) -> pd.DataFrame:
    """Read a table of trials into `trial, onset_ms, offset_ms`, and `recording` if it has one.

    Times are in ms, on the table's clock, and `fps` is the rate of any timecodes. `target_side` is
    the participant's, and `word_onset_ms` counts from the trial's onset. Other columns stay text.
    """
    return _trials_in(_read(Path(path), fps))


def _read(path: Path, fps: float | None) -> Table:
    table = read_table(path, _HEADER, fps=fps)
    if table.cells.empty:
        raise InputError(path, "it has a header and no trials", "Add a row for each trial")
    return table


def _recordings_in(table: Table) -> "pd.Series[str] | None":
    if (owner := table.find(*_RECORDING, *CHILD_COLUMNS)) is None:
        return None
    owners = table.names(owner)
    table.refuse(owner, owners == "", "is empty", "Name the recording in every row")
    return owners.map({text: recording_named(text) for text in set(owners)})


def _trials_in(table: Table) -> pd.DataFrame:
    trials = plain.read_spans(table, _ONSET, _OFFSET)
    plain.refuse_spans_in_seconds(table, table.need(*_ONSET), trials)
    owner, name = table.find(*_RECORDING, *CHILD_COLUMNS), table.find(*_TRIAL)
    owners = table.names(owner or "")
    if owner:
        trials.insert(0, "recording", _recordings_in(table))
    numbers = (owners.groupby(owners).cumcount() + 1).astype(str)
    trials.insert(int(bool(owner)), "trial", table.names(name) if name else numbers)
    if name:
        table.refuse(name, trials["trial"] == "", "is empty", "Name every trial")
        twice = trials.duplicated(["recording", "trial"] if owner else ["trial"])
        remedy = "Give each trial of a recording its own name, and name recordings in `recording`"
        table.refuse(name, twice, "is there twice", remedy)
    trials = trials.assign(**_listening(table, trials))
    used = {owner, name, *_ONSET, *_OFFSET, *plain.DURATION, *_WORD, *trials}
    others = {
        key: table.names(key) for key in table.titles if key not in used and table.titles[key]
    }
    return trials.assign(**others).reset_index(drop=True)


def read_target_sides(table: Table) -> "pd.Series[str]":
    """Give `left`, `right` or an empty string for each row."""
    sides = table.text("target_side").str.lower()
    table.refuse("target_side", ~sides.isin([*_SIDES, *_NO_SIDE]), "is not left or right")
    return sides.map(_SIDES).fillna("")


def _listening(table: Table, trials: pd.DataFrame) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    if table.find("target_side"):
        columns["target_side"] = read_target_sides(table)
    if table.find(TARGET_AREA):
        columns[TARGET_AREA] = table.names(TARGET_AREA).map(area_name)
    if table.find(MEASURED_LAG):
        columns[MEASURED_LAG] = table.numbers(MEASURED_LAG, empty_ok=True)
    if (target := table.find(*TARGET_PICTURE)) and {"left_image", "right_image"} <= {*table.cells}:
        columns |= _sides_of_pictures(table, target, columns.get("target_side"))
    if word := table.find(*_WORD):
        onsets = pd.Series(plain.times_in(table, word, empty_ok=True), index=trials.index)
        plain.refuse_seconds(table, word, onsets[onsets != 0], _SHORTEST_WORD_ONSET_MS)
        outside = (onsets < 0) | (onsets >= trials["offset_ms"] - trials["onset_ms"])
        table.refuse(word, outside, "is outside the trial", "Count it from the trial's onset")
        columns["word_onset_ms"] = onsets
    return columns


def _sides_of_pictures(
    table: Table, target: str, stated: "pd.Series[str] | None"
) -> dict[str, "pd.Series[str]"]:
    wanted, left, right = table.text(target), table.text("left_image"), table.text("right_image")
    is_left, is_right = (side.map(picture_key) == wanted.map(picture_key) for side in (left, right))
    is_placed = (is_left != is_right) & (wanted != "")
    sides = is_left.map({True: "left", False: "right"}).where(is_placed, "")
    if stated is not None:
        clash = is_placed & (stated != "") & (stated != sides)
        table.refuse("target_side", clash, "is not where the target picture is")
        sides = sides.where(is_placed, stated)
    table.refuse(target, (wanted != "") & (sides == ""), "is not one of left_image and right_image")
    distractor = right.where(sides == "left", left).where(sides != "", "")
    return {"target_side": sides, "target_image": wanted, "distractor_image": distractor}


def recording_named(text: str) -> str:
    """A table may name a recording by its video or its coding file."""
    from lookwise.media.index import VIDEO_SUFFIXES

    if not text:
        return ""
    path = Path(text.replace("\\", "/"))
    known = path.suffix.lower() in VIDEO_SUFFIXES | SUFFIXES
    return (path.with_name(stem_of(path)) if known else path).as_posix()


class TrialSource:
    """Gives each recording's trials from a table, a coding file or a folder of either."""

    def __init__(self, place: Path, recordings: list[str], options: ReadOptions) -> None:
        if not place.exists():
            raise InputError(place, "no such file or folder", "Check --trials")
        self._place, self._options = place, options
        self._offered: dict[str, pd.DataFrame | Table | Path] = {}
        if place.is_dir():
            self._offered |= {file.name: file.path for file in find_codes(place, trials=True)}
        elif not _is_table(place):
            self._offered[stem_of(place)] = place
        else:
            self._offered |= _by_recording(_read(place, options.fps), recordings)
        self._names = match_names(recordings, self._offered)
        if len(recordings) == 1 and self._offered.get(stem_of(place)) is place:
            self._names = {recordings[0]: stem_of(place)}

    @property
    def unused(self) -> list[str]:
        """The recordings that have trials and no codes."""
        return sorted(self._offered.keys() - set(self._names.values()))

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def trials_for(self, name: str, codes: Codes) -> pd.DataFrame:
        if name not in self._names:
            cause = f"{self._place} has no trials for {name}, only for {listed(self._offered, 6)}"
            raise InputError(codes.path, cause, "Name the recording there as its file is named")
        found = self._offered[self._names[name]]
        if isinstance(found, Path) and _is_table(found):
            found = _read(found, self._options.fps)
        if isinstance(found, Table) and _has_timecodes(found):  # which count from the first frame
            found = replace(found, fps=found.fps or _frame_rate(codes))
            return _trials_in(found).drop(columns="recording", errors="ignore")
        if not isinstance(found, Path):
            trials = _trials_in(found) if isinstance(found, Table) else found
            trials = trials.drop(columns="recording", errors="ignore").reset_index(drop=True)
            return _from_first_frame(trials, codes)
        options = replace(self._options, format=None, videos=None)
        trials = read_codes(found, options, codes.recording, sides_if_open=True).trials
        if trials.empty:
            raise InputError(found, "it marks no trials", "Give a table of trials")
        return trials


def _by_recording(table: Table, recordings: list[str]) -> dict[str, pd.DataFrame | Table]:
    """Rows with timecodes wait for their recording's frame rate. Others are checked at once."""
    owners = _recordings_in(table)
    whole = table if _has_timecodes(table) else _trials_in(table)
    if owners is None:
        return dict.fromkeys(recordings, whole)
    if isinstance(whole, Table):
        return {name: whole.where(owners == name) for name in owners.unique()}
    return {str(name): own for name, own in whole.groupby("recording", sort=False)}


def _has_timecodes(table: Table) -> bool:
    return table.has_timecodes(table.need(*_ONSET))


def _frame_rate(codes: Codes) -> float | None:
    """Give the recording's rate, if it is known and so even that timecodes can count by it."""
    times = codes.recording.frame_times() if codes.recording.frame_times else np.zeros(1)
    if len(times) < 2 or not times[-1]:
        return None
    even, step = np.linspace(0, times[-1], len(times), retstep=True)
    return 1000 / float(step) if np.abs(times - even).max() < step / 2 else None


def placed(codes: Codes, trials: pd.DataFrame) -> Codes:
    """Move the trials of codes without video times to the onsets that `trials` gives them."""
    if codes.has_video_times:
        return codes
    own = codes.trials.merge(trials[["trial", "onset_ms"]], on="trial", suffixes=("", "_video"))
    if own.empty:
        cause = "it has times within trials only, and no trial's onset in the video is known"
        raise InputError(codes.path, cause, "Give --trials, with the same trial numbers")
    shifts = own.pop("onset_ms_video") - own["onset_ms"]
    looks = [
        moved(codes.looks[codes.looks["onset_ms"].between(onset, offset, "left")], shift)
        for onset, offset, shift in zip(own["onset_ms"], own["offset_ms"], shifts, strict=True)
    ]
    coded = pd.concat(looks)
    coded = coded[coded["reason"] != NOT_CODED]
    own = own.assign(onset_ms=own["onset_ms"] + shifts, offset_ms=own["offset_ms"] + shifts)
    return replace(codes, looks=looks_from_spans(codes.path, coded), trials=own, warnings=())


def _from_first_frame(trials: pd.DataFrame, codes: Codes) -> pd.DataFrame:
    """A lab's times are a player's. Those of our own `trials.csv` count from the first frame."""
    if {"left_ms", "missing_ms"} <= set(trials):
        return trials
    return moved(trials, -codes.recording.first_frame_offset_ms)


def _is_table(path: Path) -> bool:
    """A text file is taken for a table unless it is plainly one of the coding formats."""
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return path.suffix.lower() not in SUFFIXES
    head = peek(path)
    return find_header(head, _HEADER) is not None or recognised(head) is None

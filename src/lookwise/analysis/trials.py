"""`lookwise trials`: the table of trials that `measure` takes, found in the recordings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from lookwise.codes.boxes import Box
from lookwise.errors import InputError, UsageError
from lookwise.formats import plain
from lookwise.formats.finding import match_names
from lookwise.formats.tables import first_header, listed, peek, read_table
from lookwise.media.frames import player_offset_ms, read_frames
from lookwise.media.index import VIDEO_SUFFIXES, unreadable
from lookwise.onsets.found import Found
from lookwise.onsets.pictures import find_changes
from lookwise.onsets.pyhab import LOG_ENDING, TimingLog
from lookwise.onsets.sounds import Sound, find_sounds, load_sounds
from lookwise.parallel.batch import Progress, Work, run_batch
from lookwise.results.files import write_table
from lookwise.results.recordings import Inputs, Recording, find_recordings

_COLUMNS = ["recording", "trial", "stimulus", "onset_ms", "offset_ms", "confidence"]
_EXCLUDED, _LENGTH = "exclude_reason", "duration_ms"


@dataclass(frozen=True)
class FoundTrials:
    trials: pd.DataFrame
    """The table that was written. Its times are a player's."""
    warnings: list[str]
    """What was not found, or was left out."""
    failures: list[InputError]
    """The recordings that gave no trial."""


def find_trials(
    inputs: Inputs,
    out: str | Path,
    *,
    sounds: Inputs | None = None,
    region: tuple[int, int, int, int] | str | None = None,
    pyhab: str | Path | None = None,
    sync_ms: float | None = None,
    sync_event: str | None = None,
    stimuli: str | Path | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> FoundTrials:
    """Find when each stimulus came in some videos, and write the table `out`.

    Parameters
    ----------
    sounds
        Stimulus sounds or videos, or folders of them, to find in each recording's sound.
    region
        x, y, width and height of the part of the picture that shows the stimulus.
    pyhab
        PyHab's timing log, or a folder of logs named after the videos. `sync_ms` or `sounds` sets
        it on the video's clock.
    sync_ms, sync_event
        A player's time, and the log's `EVENT` or `TRIAL:EVENT` that happened then, or that the
        sounds go with. The default is `startTrial`, and for sounds `startAttnGetter`.
    stimuli
        A table with a row for each `stimulus`. Its other columns are copied to that stimulus's
        trials, and `duration_ms` sets their length.
    """
    recordings = find_recordings(inputs, "", VIDEO_SUFFIXES)
    _check_call(len(recordings), sounds, region, pyhab, sync_ms, sync_event)
    box = None if region is None else Box.of(region, "--region")
    design = (
        pd.DataFrame({"stimulus": []}, dtype=str) if stimuli is None else _design(Path(stimuli))
    )
    _refuse_others_table(Path(out), [*_COLUMNS, _EXCLUDED, *design])
    known, warnings = ([], []) if sounds is None else load_sounds(sounds)
    logs = {} if pyhab is None else _logs(Path(pyhab), recordings)

    def job(recording: Recording, work: Work) -> tuple[pd.DataFrame, list[str]]:
        if next(read_frames(recording.path), None) is None:
            raise unreadable(recording.path, "none of its frames can be decoded")
        offset_ms = player_offset_ms(recording.path)
        if box is not None:
            found = find_changes(recording.path, box, work)
        elif pyhab is None:
            found = _heard(recording, known, work)
        elif recording.name not in logs:
            cause, name = f"{pyhab} has no log for it", f"{recording.path.stem}{LOG_ENDING}.csv"
            raise InputError(recording.path, cause, f"Name its log {name}")
        elif sync_ms is not None:
            log = TimingLog.read(logs[recording.name])
            found = log.at_time(sync_event, sync_ms - offset_ms)
        else:
            log = TimingLog.read(logs[recording.name])
            found = log.at_sounds(sync_event, _heard(recording, known, work).presentations)
        notes = [f"{recording.name}: {note}" for note in found.notes]
        return _table(recording, found, offset_ms), notes

    batch = run_batch(recordings, job, workers=workers, progress=progress)
    warnings += [note for _, notes in batch.results for note in notes]
    if not batch.results:
        return FoundTrials(pd.DataFrame(columns=_COLUMNS), warnings, batch.failures)
    trials = pd.concat([table for table, _ in batch.results], ignore_index=True)
    if stimuli is not None and (unlisted := set(trials["stimulus"]) - set(design["stimulus"])):
        warnings.append(f"{stimuli} has no row for {listed(sorted(unlisted))}.")
    trials = _with_design(trials, design)
    write_table(trials, Path(out))
    return FoundTrials(trials, warnings, batch.failures)


def _check_call(
    videos: int, sounds: object, region: object, pyhab: object, ms: float | None, event: str | None
) -> None:
    if pyhab is None and (ms is not None or event is not None):
        raise UsageError("--sync-ms and --sync-event go with --pyhab.")
    if pyhab is None and (sounds is None) == (region is None):
        raise UsageError("Give one of --sounds, --region and --pyhab.")
    if pyhab is not None and (region is not None or (sounds is None) == (ms is None)):
        raise UsageError("--pyhab needs either --sync-ms or --sounds, and takes no --region.")
    if ms is not None and (videos > 1 or not abs(ms) < float("inf")):
        raise UsageError("--sync-ms is a time in one video. Give one, or use --sounds.")


def _heard(recording: Recording, sounds: Sequence[Sound], work: Work) -> Found:
    (found,) = work.run([(partial(find_sounds, recording.path.absolute(), sounds), 1.0)])
    if not found.presentations:
        cause = " ".join(["none of the sounds is in it.", *found.notes[:3]]).removesuffix(".")
        raise InputError(recording.path, cause, "Check that they can be heard in a player")
    heard = {one.stimulus for one in found.presentations}
    absent = [sound.name for sound in sounds if sound.name not in heard]
    notes = [f"Not found: {listed(absent, len(absent))}."] if absent else []
    return Found(found.presentations, found.notes + notes)


def _logs(place: Path, recordings: Sequence[Recording]) -> dict[str, Path]:
    if not place.exists():
        raise InputError(place, "no such file or folder", "Check --pyhab")
    if place.is_dir():
        files = {file.stem.removesuffix(LOG_ENDING): file for file in sorted(place.rglob("*.csv"))}
        pairs = match_names([recording.name for recording in recordings], files)
        return {name: files[stem] for name, stem in pairs.items()}
    if len(recordings) > 1:
        raise UsageError("A log is of one video. For several, give --pyhab a folder of logs.")
    return {recordings[0].name: place}


def _table(recording: Recording, found: Found, first_frame_ms: float) -> pd.DataFrame:
    if not found.presentations:
        raise InputError(recording.path, "no trial was found in it", "Check the options")
    table = pd.DataFrame(map(asdict, found.presentations)).assign(recording=recording.name)
    table["trial"] = [name or str(number) for number, name in enumerate(table["trial"], 1)]
    table[["onset_ms", "offset_ms"]] += first_frame_ms
    return table[[*_COLUMNS, _EXCLUDED]].round({"onset_ms": 1, "offset_ms": 1, "confidence": 3})


def _design(path: Path) -> pd.DataFrame:
    table = read_table(path, [["stimulus"]])
    names = table.names("stimulus")
    table.refuse("stimulus", names.duplicated(), "is there twice", "Give each stimulus one row")
    others = [key for key in table.titles if table.titles[key] and key not in _COLUMNS]
    design = pd.DataFrame({key: table.text(key) for key in others if key not in plain.DURATION})
    if length := table.find(*plain.DURATION):
        lengths = pd.Series(plain.times_in(table, length, empty_ok=True), names.index)
        table.refuse(length, lengths <= 0, "is not above 0")
        plain.refuse_seconds(table, length, lengths, 100)
        design[_LENGTH] = lengths
    return design.assign(stimulus=names)


def _with_design(trials: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    table = trials.drop(columns=_EXCLUDED).merge(design, on="stimulus", how="left")
    if _LENGTH in table:
        table["offset_ms"] = (table["onset_ms"] + table.pop(_LENGTH)).fillna(table["offset_ms"])
    if (excluded := trials[_EXCLUDED] != "").any():
        table.loc[excluded, _EXCLUDED] = trials[_EXCLUDED]
    return table


def _refuse_others_table(out: Path, columns: Sequence[str]) -> None:
    """A lab's own table, or ours with columns that they have added, is not written over."""
    if out.is_dir() or out.suffix.lower() != ".csv":
        raise UsageError(f"{out}: -o names the table to write, such as trials.csv.")
    if out.exists() and not set(_COLUMNS) <= set(first_header(peek(out))) <= set(columns):
        raise UsageError(f"{out} is another table, or has columns added. Move it, or change -o.")

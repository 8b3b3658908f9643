"""Gathering a study's tables, its time course and its exports, one recording at a time."""

import shutil
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from lookwise.codes.timeline import SIDES
from lookwise.errors import UsageError
from lookwise.measures import exports as shapes
from lookwise.measures.listening import check_samples, sample_trials, time_course
from lookwise.measures.settings import MeasureSettings
from lookwise.results.files import write_table
from lookwise.results.studies import EXPORTS


@dataclass
class StudyTables:
    """Gathers the tables. The long exports go straight to disk, a recording at a time."""

    folder: Path
    tables: dict[str, list[pd.DataFrame]] = field(default_factory=dict)
    rows: Counter[str] = field(default_factory=Counter)

    def add(self, file: str, recording: str, table: pd.DataFrame) -> None:
        table = table.drop(columns="recording", errors="ignore")
        table.insert(0, "recording", recording)
        self.tables.setdefault(file, []).append(table)
        self.rows[file] += len(table)

    def stream(self, file: str, table: pd.DataFrame) -> None:
        part, whole = self.folder / "part", self.folder / file
        write_table(table, part)
        with part.open("rb") as source, whole.open("ab") as sink:
            if sink.tell():
                source.readline()
            shutil.copyfileobj(source, sink)
        self.rows[file] += len(table)

    def table(self, file: str) -> pd.DataFrame:
        return pd.concat(self.tables.get(file, [pd.DataFrame()]), ignore_index=True)


def checked_exports(exports: Collection[str], out: str | Path | None) -> list[str]:
    names = {name.lower() for name in exports}
    if not names <= set(EXPORTS) or (names and out is None):
        raise UsageError(f"The exports are {' and '.join(EXPORTS)}, and need an output folder.")
    return sorted(names)


def add_samples(
    output: StudyTables,
    name: str,
    looks: pd.DataFrame,
    measured: pd.DataFrame,
    settings: MeasureSettings,
    exports: Collection[str],
) -> None:
    """Add one recording's time course and exports. `measured` is from `measure_trials`."""
    aimed = with_target_side(measured)
    kept = aimed[~aimed["exclude"]]
    if "eyetrackingr" in exports:  # before anything of this recording is written
        check_samples(measured, settings.rate_hz)
    if "peekbank" in exports:
        check_samples(aimed, shapes.PEEKBANK_RATE_HZ)
    if len(kept):
        output.add("timecourse.csv", name, _course(looks, kept, settings))
    if "eyetrackingr" in exports:
        samples = sample_trials(looks, measured.drop_duplicates("trial"), settings)
        output.stream("eyetrackingr.csv", shapes.for_eyetrackingr(name, samples, measured))
    if "peekbank" in exports and len(aimed):
        _add_peekbank(name, looks, aimed, settings, output)


def with_target_side(measured: pd.DataFrame) -> pd.DataFrame:
    return measured[measured.get("target_side", pd.Series("", measured.index)).isin(SIDES)]


def _course(looks: pd.DataFrame, kept: pd.DataFrame, settings: MeasureSettings) -> pd.DataFrame:
    keys = ["person"] * ("person" in kept) + ["trial"]
    groups = ["condition"] * ("condition" in kept)
    samples = sample_trials(looks, kept.drop_duplicates("trial"), settings)
    if groups or "person" in kept:
        samples = samples.merge(kept[keys + groups], on=keys)
    return time_course(samples, keys[:-1] + groups).assign(stimulus_lag_ms=settings.stimulus_lag_ms)


def _add_peekbank(
    name: str,
    looks: pd.DataFrame,
    aimed: pd.DataFrame,
    settings: MeasureSettings,
    output: StudyTables,
) -> None:
    administration = len(output.tables.get("peekbank_trials.csv", []))
    first = output.rows["peekbank_trials.csv"]
    trials = aimed.assign(
        administration_id=administration, trial_id=range(first, first + len(aimed))
    )
    samples = sample_trials(looks, aimed, replace(settings, rate_hz=shapes.PEEKBANK_RATE_HZ))
    row_id = output.rows["aoi_timepoints.csv"]
    output.stream(
        "aoi_timepoints.csv", shapes.for_peekbank(samples, trials, administration, row_id)
    )
    kept = ["trial", "administration_id", "trial_id", "target_side", "word_onset_ms"]
    key = trials.reindex(columns=[*kept, "stimulus_lag_ms", "condition", "exclude", "flags"])
    names = {"word_onset_ms": "point_of_disambiguation", "exclude": "excluded"}
    output.add("peekbank_trials.csv", name, key.rename(columns=names))

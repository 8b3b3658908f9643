"""The tables and exports that `measure` and `lookit` both write, from each recording's trials."""

import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from lookwise.codes.timeline import SIDES
from lookwise.errors import UsageError
from lookwise.measures import peekbank
from lookwise.measures.children import children_of, summarise_children
from lookwise.measures.exports import for_eyetrackingr, lab_columns
from lookwise.measures.eyes import Eyes
from lookwise.measures.listening import check_samples, sample_trials, target_of, time_course
from lookwise.measures.settings import MeasureSettings
from lookwise.results.files import write_table
from lookwise.results.result import Result
from lookwise.results.studies import EXPORTS, PEEKBANK

_PEEKBANK_KEY = {
    **{name: name for name in ("recording", "trial", "administration_id", "trial_id")},
    **{name: name for name in ("target_side", "stimulus_lag_ms", "condition", "flags", "child")},
    **{"word_onset_ms": "point_of_disambiguation", "exclude": "excluded"},
}


@dataclass(frozen=True)
class _Measured:
    name: str
    looks: pd.DataFrame
    kept: pd.DataFrame
    """The trials that are not excluded, with each one's `child`."""
    columns: list[str]
    """Those that describe the trials."""


@dataclass
class StudyTables:
    """Gathers a study one recording at a time."""

    settings: MeasureSettings
    exports: Collection[str]
    _courses: list[pd.DataFrame] = field(default_factory=list)
    _exported: list[_Measured] = field(default_factory=list)

    def add(self, name: str, looks: pd.DataFrame, measured: pd.DataFrame) -> None:
        """Take a recording's looks and its rows from `measure_trials`, on one clock."""
        kept = measured[~measured["exclude"].astype(bool)]
        if "eyetrackingr" in self.exports:
            check_samples(kept, self.settings.rate_hz)
        if "peekbank" in self.exports:
            check_samples(with_target_side(kept), peekbank.RATE_HZ)
        targeted = kept.loc[[target_of(trial) is not None for trial in kept.to_dict("records")]]
        if len(targeted):
            self._courses.append(of_recording(name, _course(looks, targeted, self.settings)))
        if self.exports:
            kept = of_recording(name, kept)
            kept = kept.assign(child=children_of(kept))
            self._exported.append(_Measured(name, looks, kept, lab_columns(measured)))

    def tables(self, trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Give the tables by file, where `trials` has the rows of all the recordings."""
        tables = {"trials.csv": trials}
        if len(trials):
            tables["children.csv"] = summarise_children(trials, self.settings)
        if self._courses:
            tables["timecourse.csv"] = pd.concat(self._courses, ignore_index=True)
        return tables

    def write(self, tables: Mapping[str, pd.DataFrame], folder: Path, study: str) -> None:
        """Write some tables, and the exports. `study` names the dataset for Peekbank."""
        for file, table in tables.items():
            _write_for_r([table], folder / file)
        columns = list(dict.fromkeys(name for one in self._exported for name in one.columns))
        if "eyetrackingr" in self.exports and self._exported:
            parts = (self._for_eyetrackingr(one, columns) for one in self._exported)
            _write_for_r(parts, folder / "eyetrackingr.csv")
        if "peekbank" in self.exports and self._exported:
            self._write_peekbank(columns, folder, study)

    def _for_eyetrackingr(self, one: _Measured, columns: list[str]) -> pd.DataFrame:
        samples = sample_trials(one.looks, one.kept.drop_duplicates("trial"), self.settings)
        return for_eyetrackingr(one.name, samples, one.kept, columns)

    def _write_peekbank(self, columns: list[str], folder: Path, study: str) -> None:
        parts = [
            with_target_side(one.kept).assign(coding_method=_coding_method(one.looks))
            for one in self._exported
        ]
        trials = peekbank.with_ids(pd.concat(parts, ignore_index=True))
        if trials.empty:
            return
        for name, table in peekbank.describing_tables(trials, study).items():
            _write_for_r([table], folder / PEEKBANK / f"{name}.csv")
        key = trials.reindex(columns=list(dict.fromkeys([*_PEEKBANK_KEY, *columns])))
        _write_for_r([key.rename(columns=_PEEKBANK_KEY)], folder / "peekbank_trials.csv")
        _write_for_r(self._timepoints(trials), folder / "aoi_timepoints.csv")
        shutil.copy(folder / "aoi_timepoints.csv", folder / PEEKBANK)

    def _timepoints(self, trials: pd.DataFrame) -> Iterator[pd.DataFrame]:
        looks = {one.name: one.looks for one in self._exported}
        settings, count = replace(self.settings, rate_hz=peekbank.RATE_HZ), 0
        for name, own in trials.groupby("recording", sort=False):
            rows = peekbank.timepoints(sample_trials(looks[str(name)], own, settings), own, count)
            count += len(rows)
            yield rows


def checked_exports(exports: Collection[str], out: str | Path | None) -> list[str]:
    names = {name.lower() for name in exports}
    if not names <= set(EXPORTS) or (names and out is None):
        raise UsageError(f"The exports are {' and '.join(EXPORTS)}, and need an output folder.")
    return sorted(names)


def eyes_of(result: Result | None, trials: pd.DataFrame) -> Eyes | None:
    """Give a screen result's points, if it has any and the trials have a word to react to."""
    if result is None or "word_onset_ms" not in trials or not (run := result.run()).targets:
        return None
    if not result.file("frames.csv").is_file():  # the looks were passed on alone
        return None
    frames = result.table("frames.csv")
    return Eyes.of(frames, run.settings.layout) if "screen_x" in frames else None


def of_recording(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Give a table with a recording's name as its first column."""
    table = table.drop(columns="recording", errors="ignore")
    table.insert(0, "recording", name)
    return table


def with_target_side(measured: pd.DataFrame) -> pd.DataFrame:
    return measured[measured.get("target_side", pd.Series("", measured.index)).isin(SIDES)]


def _course(looks: pd.DataFrame, kept: pd.DataFrame, settings: MeasureSettings) -> pd.DataFrame:
    groups = [name for name in ("person", "condition") if name in kept]
    keys = [name for name in ("person", "trial") if name in kept]
    samples = sample_trials(looks, kept.drop_duplicates("trial"), settings)
    if groups:
        samples = samples.merge(kept[list(dict.fromkeys(keys + groups))], on=keys)
    return time_course(samples, groups).assign(stimulus_lag_ms=kept["stimulus_lag_ms"].median())


def _coding_method(looks: pd.DataFrame) -> str:
    return "automated gaze coding" if (looks["source"] == "model").any() else "manual gaze coding"


def _write_for_r(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write one table a part at a time. Base R reads TRUE as logical, and True as text."""
    scratch = path.with_name("part")
    for part in parts:
        logical = [
            name
            for name, values in part.items()
            if pd.api.types.infer_dtype(values, skipna=True) == "boolean"
        ]
        words = {str(name): part[name].map({True: "TRUE", False: "FALSE"}) for name in logical}
        write_table(part.assign(**words), scratch)
        with scratch.open("rb") as source, path.open("ab") as sink:
            if sink.tell():
                source.readline()
            shutil.copyfileobj(source, sink)

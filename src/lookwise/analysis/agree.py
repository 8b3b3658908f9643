"""`agree`: how far source B agrees with the reference A."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.analysis.reading import read_codes
from lookwise.codes.timeline import SCREEN_LOOKS, Timeline, measured_timelines
from lookwise.errors import InputError, UsageError
from lookwise.formats.finding import CodesFile, find_codes, match_names, unread_in
from lookwise.formats.model import KEEP, Codes, ReadOptions, grouped
from lookwise.formats.recording import facts_beside
from lookwise.formats.tables import listed
from lookwise.formats.trials import TrialSource, placed
from lookwise.measures import statistics
from lookwise.measures.agreement import TRIAL_MEASURES, Comparison, compare, in_order, matrix_of
from lookwise.measures.settings import MeasureSettings
from lookwise.parallel.batch import Progress
from lookwise.results.result import Result
from lookwise.update import update_table


@dataclass(frozen=True)
class Agreement:
    """Figures are means over recordings, and NaN where they are not defined."""

    figures: dict[str, float]
    """`agreement`, `kappa`, `coverage`, `agreement_covered`, `kappa_covered`, shifts and ICCs."""
    intervals: dict[str, tuple[float, float] | None]
    """Each figure's 95% interval, by bootstrap over recordings. None for one recording."""
    recordings: pd.DataFrame
    """The figures of each recording."""
    confusion_ms: pd.DataFrame
    """A's looks in rows and B's in columns, summed over recordings."""
    trials: pd.DataFrame
    """Both sources' measures of each trial."""
    shift_lags_ms: "pd.Series[float]"
    """B's time less A's, for each shift that both have."""
    shift_tolerance_ms: float
    read_as: dict[str, list[str]]
    unmatched: dict[str, list[str]]
    warnings: list[str]
    failures: list[InputError]

    def as_dict(self) -> dict[str, Any]:
        """Give what `agree --json` prints. A figure that is not defined is None."""
        opposite = self.recordings["recording"][self.recordings["opposite_sides"]]
        content = {
            "recordings": len(self.recordings),
            **self.figures,
            "shift_tolerance_ms": self.shift_tolerance_ms,
            "shift_median_lag_ms": self.shift_lags_ms.median(),
            "trials": len(self.trials),
            "intervals": self.intervals,
            "confusion_ms": self.confusion_ms.to_dict("index"),
            "sides": "participant",
            "read_as": self.read_as,
            "opposite_sides": list(opposite),
            "per_recording": self.recordings.to_dict("records"),
            "unmatched": self.unmatched,
            "warnings": self.warnings,
            "failures": [str(failure) for failure in self.failures],
        }
        return {name: _for_json(value) for name, value in content.items()}


def _for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _for_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    if isinstance(value, float):
        return round(float(value), 6) if np.isfinite(value) else None
    return value


def agree(
    a: str | Path,
    b: str | Path,
    options: ReadOptions | None = None,
    options_b: ReadOptions | None = None,
    *,
    trials: str | Path | None = None,
    settings: MeasureSettings | None = None,
    shift_tolerance_ms: float = 100.0,
    plot: str | Path | None = None,
    progress: Progress | None = None,
) -> Agreement:
    """Compare B with the reference A: two files, or folders whose files are matched by stem.

    `options` say how to read A, and B too unless `options_b` is given. Where one source is a
    result of lookwise, its mirroring, clock offset and frame times also serve for the other.
    Trials, for the ICCs, come from `trials`, or else from A's file, or else from B's, and
    `settings` say how they are measured.
    A recording that fails is listed in the result. If all fail, the first error is raised.
    """
    if not shift_tolerance_ms >= 0:
        raise UsageError("The shift tolerance must be 0 ms or more.")
    if plot is not None and Path(plot).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"{plot}: a plot's name must end in .png, .svg or .pdf.")
    options = options or ReadOptions()
    options_b = options_b or options
    pairs, unmatched, unread = _pair_files(Path(a), Path(b), options, options_b, trials)
    source = TrialSource(Path(trials), [a.name for a, _ in pairs], options) if trials else None
    comparisons: dict[str, Comparison] = {}
    read_as: dict[str, set[str]] = {"a": set(), "b": set()}
    said, failures = [], []
    for done, (file_a, file_b) in enumerate(pairs):
        if progress:
            progress(file_a.name, done / len(pairs))
        try:
            update_table(file_a.path)
            update_table(file_b.path)
            first, second = _read_pair(file_a.path, file_b.path, options, options_b)
            given = source.trials_for(file_a.name, first) if source else None
            first, second, marked = _on_one_clock(first, second, given)
            people, notes = _pair_people(first, second)
            comparison = compare(people, marked, settings)
            if not comparison.confusion:
                raise InputError(first.path, "all of it is missing", "Leave this recording out")
        except InputError as error:
            failures.append(error)
            continue
        comparisons[file_a.name] = comparison
        for side, codes in (("a", first), ("b", second)):
            read_as[side].add(codes.reading)
            said += [(codes.path, warning) for warning in codes.warnings]
        said += [(second.path, note) for note in notes]
    if not comparisons:
        raise failures[0]
    readings = {side: sorted(ways) for side, ways in read_as.items()}
    result = summarise_comparisons(comparisons, shift_tolerance_ms)
    warnings = unread + grouped(said) + _notices(result, unmatched)
    result = replace(
        result, read_as=readings, unmatched=unmatched, warnings=warnings, failures=failures
    )
    if plot is not None:
        from lookwise.report.plots import agreement_figure, save_figure

        parts = (result.confusion_ms, result.recordings, result.trials, result.shift_lags_ms)
        save_figure(agreement_figure(*parts, result.figures), Path(plot))
    return result


def _pair_files(
    a: Path, b: Path, options_a: ReadOptions, options_b: ReadOptions, trials: str | Path | None
) -> tuple[list[tuple[CodesFile, CodesFile]], dict[str, list[str]], list[str]]:
    """Give the pairs, the names that have no partner, and a warning of files that are no codes."""
    for path in (a, b):
        if not path.exists():
            raise InputError(path, "no such file or folder", "Check the path")
    files_a = {file.name: file for file in find_codes(a, options_a.format)}
    files_b = {file.name: file for file in find_codes(b, options_b.format)}
    names = match_names(files_a, files_b)
    if a.is_file() and b.is_file():
        names = dict(zip(files_a, files_b, strict=True))
    if not names:
        raise UsageError(
            f"No recording has the same name in {a} ({listed(files_a, 4)}) and in {b} "
            f"({listed(files_b, 4)}). Give each recording one file of the same stem in both."
        )
    unmatched = {
        "a": sorted(files_a.keys() - names.keys()) if b.is_dir() else [],
        "b": sorted(files_b.keys() - set(names.values())) if a.is_dir() else [],
    }
    pairs = [(files_a[name], files_b[names[name]]) for name in files_a if name in names]
    files = [*files_a.values(), *files_b.values()]
    return (
        pairs,
        unmatched,
        unread_in(dict.fromkeys([a, b]), files, [Path(trials) if trials else None]),
    )


def _read_pair(
    a: Path, b: Path, options_a: ReadOptions, options_b: ReadOptions
) -> tuple[Codes, Codes]:
    if any(result and result.run().is_room for result in map(Result.with_table, (a, b))):
        options_a, options_b = map(_with_named_targets, (options_a, options_b))
    # One --sides for both is meant for the source that leaves its sides open.
    shared = options_a.sides == options_b.sides
    first = read_codes(a, options_a, facts_beside(b), sides_if_open=shared)
    known = facts_beside(a)
    if not known and (options_a.videos, options_a.mirrored) == (
        options_b.videos,
        options_b.mirrored,
    ):
        known, options_b = first.recording, replace(options_b, videos=None)  # decoded only once
    return first, read_codes(b, options_b, known, sides_if_open=shared)


def _with_named_targets(options: ReadOptions) -> ReadOptions:
    """Beside a room's result, a code that is no look is the name of a person or thing."""
    return options if "*" in options.names else replace(options, names={**options.names, "*": KEEP})


def _on_one_clock(
    a: Codes, b: Codes, trials: pd.DataFrame | None
) -> tuple[Codes, Codes, pd.DataFrame]:
    """Settle the trials, and by them place a source that has no video times."""
    if trials is None:
        # A source without video times can be compared with its like, or with its own conversion.
        ends = [codes.looks["offset_ms"].max() for codes in (a, b)]
        if a.has_video_times == b.has_video_times or abs(ends[0] - ends[1]) <= 1:
            return a, b, a.trials if len(a.trials) else b.trials
        trials = a.trials if a.has_video_times else b.trials
    return placed(a, trials), placed(b, trials), trials


def _pair_people(a: Codes, b: Codes) -> tuple[list[tuple[Timeline, Timeline]], list[str]]:
    ours, theirs = measured_timelines(a.looks), measured_timelines(b.looks)
    names = match_names(ours, theirs)
    if len(ours) == len(theirs) == 1:
        names = dict(zip(ours, theirs, strict=True))
    if not names:
        cause = f"its people ({listed(theirs)}) are not those of {a.path} ({listed(ours)})"
        raise InputError(b.path, cause, "Rename them with --map-b, or choose one with --tier-b")
    nobody = Timeline.of(a.looks[:0])
    people = [(line, theirs[names[who]] if who in names else nobody) for who, line in ours.items()]
    absent = [who for who in ours if who not in names]
    notes = [f"It lacks {listed(absent)}, counted as missing."] if absent else []
    targets = [{look for line in one.values() for look in line.targets} for one in (ours, theirs)]
    if unshared := (targets[0] ^ targets[1]) - set(SCREEN_LOOKS):
        notes.append(f"Only one source has the targets {listed(sorted(unshared))}.")
    if a.recording.mirroring.mirrored != b.recording.mirroring.mirrored:
        notes.append("It differs from A on whether the video is mirrored.")
    return people, notes


def summarise_comparisons(comparisons: dict[str, Comparison], tolerance_ms: float) -> Agreement:
    each = pd.DataFrame([comparison.figures(tolerance_ms) for comparison in comparisons.values()])
    estimates = {
        str(name): statistics.bootstrap(
            np.array([statistics.mean_sums(value) for value in values]), statistics.mean_of
        )
        for name, values in each.items()
    }
    for name, unit in TRIAL_MEASURES.items():
        columns = [f"{name}_{side}{unit}" for side in "ab"]
        pairs = [one.trials[columns].to_numpy(float).T for one in comparisons.values()]
        sums = np.array([statistics.pair_sums(*pair) for pair in pairs])
        estimates[f"icc_{name}"] = statistics.bootstrap(sums, statistics.icc_of)
        gaps = np.array([statistics.difference_sums(*pair) for pair in pairs])
        estimates[f"difference_{name}{unit}"] = statistics.bootstrap(gaps, statistics.mean_of)
    each.insert(0, "recording", list(comparisons))
    each["compared_ms"] = [sum(c.confusion.values()) for c in comparisons.values()]
    each["opposite_sides"] = [c.opposite_sides for c in comparisons.values()]
    confusion: Counter[tuple[str, str]] = Counter()
    for comparison in comparisons.values():
        confusion.update(comparison.confusion)
    labels = in_order(["missing", *(look for pair in confusion for look in pair)])
    trials = pd.concat({name: c.trials for name, c in comparisons.items()}, names=["recording"])
    return Agreement(
        figures={name: value for name, (value, _) in estimates.items()},
        intervals={name: interval for name, (_, interval) in estimates.items()},
        recordings=each,
        confusion_ms=pd.DataFrame(matrix_of(confusion, labels)[:-1], labels[:-1], labels),
        trials=trials.reset_index(level=0).reset_index(drop=True),
        shift_lags_ms=pd.Series(np.concatenate([c.shift_lags_ms for c in comparisons.values()])),
        shift_tolerance_ms=tolerance_ms,
        read_as={},
        unmatched={},
        warnings=[],
        failures=[],
    )


def _notices(result: Agreement, unmatched: dict[str, list[str]]) -> list[str]:
    notices = [
        f"Only in {side.upper()}, and so left out: {listed(names)}."
        for side, names in unmatched.items()
        if names
    ]
    opposite = result.recordings["recording"][result.recordings["opposite_sides"]]
    if len(opposite):
        notices.append(
            f"A and B seem to have opposite sides in {len(opposite)} of {len(result.recordings)} "
            # Lookit's names differ only after their first 50 characters.
            f"recordings ({listed(opposite, 6, width=255)}). Check whose left each means "
            "(--sides-a, --sides-b), and whether the video is mirrored."
        )
    return notices

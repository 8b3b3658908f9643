"""Each response's rows of `trials.csv` and `responses.csv`, and the writing of the tables."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

import pandas as pd

from lookwise.analysis.measure import Output, add_samples
from lookwise.codes.looks import LOOK_COLUMNS
from lookwise.codes.portable import scratch_folder
from lookwise.errors import InputError
from lookwise.formats.finding import LOOKIT_TABLES
from lookwise.formats.spans import moved
from lookwise.lookit.coding import CodedResponse, CodedVideo
from lookwise.lookit.folder import ResultFolder, recording_name
from lookwise.lookit.names import VideoName
from lookwise.lookit.plan import Plan, Skip
from lookwise.lookit.spans import EXCLUDING, Span
from lookwise.measures.listening import TooManySamplesError
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.summary import summarise_trials
from lookwise.measures.trials import EXCLUDE_REASON, EXCLUDED_IN_REVIEW, KEY_COLUMNS, measure_trials
from lookwise.results.files import write_table

_FIRST_COLUMNS = ["response", *KEY_COLUMNS, "left_ms", "right_ms", "away_ms", "missing_ms"]
_CARRIED = ("child", "visit", "age_rounded_days", "condition_number")
_NOTES = "notes on timing"  # no name that a column of a design can have
_VERDICTS = ("good", "check", "poor")
_NO_LOOKS = pd.DataFrame(columns=LOOK_COLUMNS)
_LEAST_ACCURACY = 0.75
_SHORTFALL_MS = 250
_APART_MS = 1e8
_LEAST_WAIT_MS = 2000
_UPLOAD_WAIT_MS = 11_000  # jsPsych waits up to 10 s for the upload of the trial before


@dataclass(frozen=True)
class ResponseTables:
    trials: pd.DataFrame
    summary: dict[str, Any]
    skipped: list[Skip]
    joined_looks: pd.DataFrame
    """The looks of all its videos, far apart on one clock."""
    joined_trials: pd.DataFrame
    """The trials on that clock."""


def tabulate(
    plan: Plan, coded: CodedResponse, settings: MeasureSettings, *, sides: bool
) -> ResponseTables:
    skipped = plan.skipped + [
        Skip(plan.name, video.stem, error.cause) for video, error in coded.failures.items()
    ]
    rows: dict[VideoName, list[dict[str, Any]]] = {}
    allowed_ms = _usual_wait_ms(plan, coded)
    for span, fields in plan.trials:
        if row := _placed(span, coded.videos.get(span.video), allowed_ms):
            reasons = [flag for flag in span.flags if flag in EXCLUDING]
            video = coded.videos.get(span.video)
            reasons += [EXCLUDED_IN_REVIEW] * bool(video and video.excluded)
            row[EXCLUDE_REASON] = " ".join([*reasons, fields.get(EXCLUDE_REASON, "")]).strip()
            rows.setdefault(span.video, []).append(fields | row)
        else:
            skipped.append(Skip(plan.name, span.trial, "its length is unknown without its video"))
    doubtful = coded.accuracy is not None and coded.accuracy < _LEAST_ACCURACY
    parts = list(_measured(rows, coded, settings, sides))
    about = {name: plan.response.about.get(name) for name in _CARRIED}
    about |= {"mirrored": coded.mirroring.state, "calibration_accuracy": coded.accuracy}
    trials = joined = looks = pd.DataFrame()
    measures: dict[str, Any] = {
        "trials": 0,
        "trials_kept": 0,
        "exclude": True,
        "flags": "no_trials",
    }
    if parts:
        trials = pd.concat([table for table, _ in parts], ignore_index=True)
        trials["flags"] += " " + trials.pop(_NOTES) + " calibration_doubtful" * doubtful
        trials["flags"] = trials["flags"].str.split().str.join(" ")
        trials = trials.assign(**about)
        trials.insert(0, "response", plan.name)
        trials = trials.sort_values("trial_number", ignore_index=True)
        joined, looks = (
            pd.concat([moved(part[n], k * _APART_MS) for k, part in enumerate(parts)])
            for n in range(2)
        )
        joined = joined.reset_index(drop=True).fillna({"condition": ""})
        measures = summarise_trials(joined, settings)
    measures["flags"] = (measures["flags"] + " calibration_doubtful" * doubtful).strip()
    verdicts = [video.quality.verdict for video in coded.videos.values()] + ["check"] * doubtful
    summary = {
        "response": plan.name,
        **plan.response.about,
        "runner": plan.runner,
        "videos": len(coded.videos),
        "quality": max(verdicts, key=_VERDICTS.index, default="poor"),
        "mirrored": coded.mirroring.state,
        "mirror_evidence": coded.mirroring.evidence,
        "calibration_accuracy": coded.accuracy,
        "calibration_attention": coded.attention,
    }
    return ResponseTables(trials, summary | measures, skipped, looks, joined)


def _unseen_ms(span: Span, video: CodedVideo) -> float:
    """Give how much longer than its video a trial can have been."""
    return span.onset_ms + (span.longest_ms or 0) - video.first_frame_offset_ms - video.length_ms


def _usual_wait_ms(plan: Plan, coded: CodedResponse) -> float:
    """Give the unseen time that this response's gaps and uploads can account for."""
    waits = [
        max(_unseen_ms(span, coded.videos[span.video]), 0)
        for span, _ in plan.trials
        if span.longest_ms and span.video in coded.videos
    ]
    return min(2 * median(waits or [0]) + _LEAST_WAIT_MS, _UPLOAD_WAIT_MS)


def _placed(span: Span, video: CodedVideo | None, wait_ms: float) -> dict[str, Any] | None:
    """Put a span on the clock of its video's first frame. None if its end cannot be known."""
    zero = video.first_frame_offset_ms if video else 0
    onset = span.onset_ms - zero
    notes = [flag for flag in span.flags if flag not in EXCLUDING] + ["no_video"] * (not video)
    if span.offset_ms is not None:
        offset = span.offset_ms - zero
    elif span.longest_ms is not None and (video is None or video.warnings):
        offset = onset + span.longest_ms
        notes.append("time_estimated")
    elif video is not None:
        offset = max(video.length_ms, onset)
        notes += ["video_may_end_early"] * (_unseen_ms(span, video) > wait_ms)
    else:
        return None
    notes += ["video_ends_early"] * bool(video and offset > video.length_ms + _SHORTFALL_MS)
    return {
        **dict(zip(KEY_COLUMNS, (span.trial, round(onset, 3), round(offset, 3)), strict=True)),
        "ended_by": span.ended_by,
        _NOTES: " ".join(dict.fromkeys(notes)),
        "recording": recording_name(span.video),
        "quality": video.quality.verdict if video else None,
    }


def _measured(
    rows: dict[VideoName, list[dict[str, Any]]],
    coded: CodedResponse,
    settings: MeasureSettings,
    sides: bool,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    for video, own in rows.items():
        looks = coded.videos[video].looks if video in coded.videos else _NO_LOOKS
        table = measure_trials(looks, pd.DataFrame(own), settings, sides=sides)
        # The notes say more exactly why the codes end.
        table["flags"] = table["flags"].str.replace("past_end_of_codes", "")
        yield table, looks


def publish(
    parts: Sequence[ResponseTables],
    skipped: Sequence[Skip] | None,
    folder: ResultFolder,
    settings: MeasureSettings,
    exports: Collection[str],
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Write the study's tables and exports. With `skipped` None, that table stays as it is."""
    measured = [part for part in parts if len(part.trials)]
    trials = pd.concat(
        [part.trials for part in measured] or [pd.DataFrame(columns=_FIRST_COLUMNS)],
        ignore_index=True,
    )
    summaries = pd.DataFrame([part.summary for part in parts] or {"response": []}).round(4)
    left_out = pd.DataFrame(skipped, columns=list(Skip._fields))
    with scratch_folder(folder.path, "tables") as scratch:
        output = Output(scratch)
        for part in measured:
            name = part.summary["response"]
            try:
                add_samples(output, name, part.joined_looks, part.joined_trials, settings, exports)
            except TooManySamplesError as error:
                remedy = "Check its times in the download, or leave out --export"
                raise InputError(folder.path / name, str(error), remedy) from error
        tables = {"trials.csv": trials, "responses.csv": summaries, "skipped.csv": left_out}
        for name, table in ({file: output.table(file) for file in output.tables} | tables).items():
            write_table(_for_r(table), output.folder / name)
        for name in LOOKIT_TABLES:
            if name == "skipped.csv" and skipped is None:
                continue
            if (output.folder / name).exists():
                (output.folder / name).replace(folder.path / name)
            else:
                (folder.path / name).unlink(missing_ok=True)
    return trials, summaries, left_out


def _for_r(table: pd.DataFrame) -> pd.DataFrame:
    """Base R reads TRUE and FALSE as logical, and True and False as text."""
    names = [name for name in ("exclude", "excluded", "completed", "habituated") if name in table]
    return table.assign(**{name: table[name].map({True: "TRUE", False: "FALSE"}) for name in names})

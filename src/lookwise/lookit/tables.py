"""One response's rows of `trials.csv` and `responses.csv`, from its stored results."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

from lookwise.codes.looks import LOOK_COLUMNS
from lookwise.codes.sides import Mirroring
from lookwise.formats.lookit_names import VideoName, recording_name
from lookwise.formats.spans import moved
from lookwise.lookit.placed import PlacedTrials, video_named
from lookwise.lookit.plan import Skip
from lookwise.lookit.spans import EXCLUDING, Span
from lookwise.measures.settings import MeasureSettings
from lookwise.measures.summary import summarise_trials
from lookwise.measures.trials import (
    EXCLUDE_REASON,
    EXCLUDED_IN_REVIEW,
    KEY_COLUMNS,
    REVIEW_REASON,
    measure_trials,
)
from lookwise.results.records import Run
from lookwise.results.result import Result
from lookwise.results.study_tables import eyes_of

_CARRIED = ("child", "visit", "age_rounded_days", "condition_number")
_NOTES = "notes on timing"  # no name that a column of a design can have
_VERDICTS = ("", "good", "check", "poor")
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


@dataclass(frozen=True)
class CodedVideo:
    result: Result
    run: Run
    looks: pd.DataFrame

    @property
    def first_frame_offset_ms(self) -> float:
        return self.run.input.first_frame_offset_ms or 0

    @property
    def length_ms(self) -> float:
        return float(self.looks["offset_ms"].max())

    @property
    def is_damaged(self) -> bool:
        return len(self.run.warnings) > self.run.human.notes


def tabulate(
    folder: Path, placed: PlacedTrials, settings: MeasureSettings, *, sides: bool
) -> ResponseTables:
    """Measure the response whose results are in `folder`."""
    results = {video_named(stem): Result(folder, stem) for stem in placed.videos}
    videos = {
        name: CodedVideo(one, one.run(), one.table("looks.csv")) for name, one in results.items()
    }
    run = next((video.run for video in videos.values()), None)
    mirroring = run.mirroring if run else Mirroring.stated(placed.mirrored)
    check = (run and run.calibration_check) or placed
    skipped, spans = list(placed.skipped), placed.spans()
    rows: dict[VideoName, list[dict[str, Any]]] = {}
    allowed_ms = _usual_wait_ms([span for span, _ in spans], videos)
    for span, fields in spans:
        if row := _placed(span, videos.get(span.video), allowed_ms):
            reasons = [flag for flag in span.flags if flag in EXCLUDING]
            video = videos.get(span.video)
            if video and video.run.human.excluded:
                reasons.append(EXCLUDED_IN_REVIEW)
                row[REVIEW_REASON] = video.run.human.excluded
            row[EXCLUDE_REASON] = " ".join([*reasons, fields.get(EXCLUDE_REASON, "")]).strip()
            rows.setdefault(span.video, []).append(fields | row)
        else:
            skipped.append(Skip(folder.name, span.trial, "its length is unknown without its video"))
    doubtful = check.accuracy is not None and check.accuracy < _LEAST_ACCURACY
    parts = list(_measured(rows, videos, settings, sides))
    about = {name: placed.about.get(name) for name in _CARRIED}
    about["child"] = about["child"] or folder.name
    about |= {"mirrored": mirroring.state, "calibration_accuracy": check.accuracy}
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
        trials.insert(0, "response", folder.name)
        trials = trials.sort_values("trial_number", ignore_index=True)
        joined, looks = (
            pd.concat([moved(part[n], k * _APART_MS) for k, part in enumerate(parts)])
            for n in range(2)
        )
        joined = joined.sort_values("trial_number", ignore_index=True).fillna({"condition": ""})
        joined = joined.drop(columns=_NOTES).assign(**about, gender=placed.about.get("gender"))
        measures = summarise_trials(joined, settings)
    measures["flags"] = (measures["flags"] + " calibration_doubtful" * doubtful).strip()
    verdicts = [video.run.quality.verdict for video in videos.values()] + ["check"] * doubtful
    summary = {
        "response": folder.name,
        **placed.about,
        "runner": placed.runner,
        "videos": len(videos),
        "quality": max(verdicts, key=_VERDICTS.index, default="poor"),
        "mirrored": mirroring.state,
        "mirror_evidence": mirroring.evidence,
        "calibration_accuracy": check.accuracy,
        "calibration_attention": check.attention,
    }
    if reason := next(filter(None, (video.run.human.excluded for video in videos.values())), ""):
        summary[REVIEW_REASON] = reason
    return ResponseTables(trials, summary | measures, skipped, looks, joined)


def _unseen_ms(span: Span, video: CodedVideo) -> float:
    """Give how much longer than its video a trial can have been."""
    return span.onset_ms + (span.longest_ms or 0) - video.first_frame_offset_ms - video.length_ms


def _usual_wait_ms(spans: list[Span], videos: dict[VideoName, CodedVideo]) -> float:
    """Give the unseen time that this response's gaps and uploads can account for."""
    waits = [
        max(_unseen_ms(span, videos[span.video]), 0)
        for span in spans
        if span.longest_ms and span.video in videos
    ]
    return min(2 * median(waits or [0]) + _LEAST_WAIT_MS, _UPLOAD_WAIT_MS)


def _placed(span: Span, video: CodedVideo | None, wait_ms: float) -> dict[str, Any] | None:
    """Put a span on the clock of its video's first frame. None if its end cannot be known."""
    zero = video.first_frame_offset_ms if video else 0
    onset = span.onset_ms - zero
    notes = [flag for flag in span.flags if flag not in EXCLUDING]
    if video is None:
        notes.append("no_video")
    if span.offset_ms is not None:
        offset = span.offset_ms - zero
    elif span.longest_ms is not None and (video is None or video.is_damaged):
        offset = onset + span.longest_ms
        notes.append("time_estimated")
    elif video is not None:
        offset = max(video.length_ms, onset)
        if _unseen_ms(span, video) > wait_ms:
            notes.append("video_may_end_early")
    else:
        return None
    if video and offset > video.length_ms + _SHORTFALL_MS:
        notes.append("video_ends_early")
    return {
        **dict(zip(KEY_COLUMNS, (span.trial, round(onset, 3), round(offset, 3)), strict=True)),
        "ended_by": span.ended_by,
        _NOTES: " ".join(dict.fromkeys(notes)),
        "recording": recording_name(span.video),
        "quality": video.run.quality.verdict if video else None,
    }


def _measured(
    rows: dict[VideoName, list[dict[str, Any]]],
    videos: dict[VideoName, CodedVideo],
    settings: MeasureSettings,
    sides: bool,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    possible = next((coded.run.targets for coded in videos.values()), [])
    for video, own in rows.items():
        trials, coded = pd.DataFrame(own), videos.get(video)
        looks, eyes = (coded.looks, eyes_of(coded.result, trials)) if coded else (_NO_LOOKS, None)
        table = measure_trials(looks, trials, settings, sides=sides, possible=possible, eyes=eyes)
        # The notes say more exactly why the codes end.
        table["flags"] = table["flags"].str.replace("past_end_of_codes", "")
        yield table, looks

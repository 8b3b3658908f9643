"""Blind coding: a random sample of trials, each coder's own codes of it, and their agreement.

All of it lies in `<stem>.human/blind.jsonl`, which nothing that codes a recording reads.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lookwise.analysis.agree import Agreement, summarise_comparisons
from lookwise.codes.intervals import ENDS, clipped, frames_from
from lookwise.codes.looks import frame_offsets
from lookwise.codes.timeline import Timeline
from lookwise.errors import InputError, UsageError
from lookwise.measures.agreement import Comparison, compare
from lookwise.results.edits import HandIn, Look, Sample, WithLooks
from lookwise.results.journal import Journal
from lookwise.results.result import Result
from lookwise.review.catalog import Catalog
from lookwise.screen.human import looks_in
from lookwise.update import update_result

_STRETCH_MS = 10_000  # stands for a trial where a recording has none
_SHIFT_TOLERANCE_MS = 100.0


@dataclass(frozen=True)
class BlindAgreement:
    """One blind coder against the frozen codes, or against another coder."""

    coder: str
    other: str | None
    """None is the frozen codes."""
    agreement: Agreement
    trials: int
    sampled: int
    """The trials that were drawn for them, of which `trials` are finished."""
    corrected: float
    """The share of the frozen codes that a human had already checked."""

    @property
    def sentence(self) -> str:
        """Say it for a methods section."""
        result, count = self.agreement, len(self.agreement.recordings)
        who = (
            f"Coder {self.coder}" if self.other is None else f"Coders {self.coder} and {self.other}"
        )
        whose = "lookwise's codes" if self.other is None else "the codes and to each other"
        minutes = result.recordings["compared_ms"].sum() / 60_000
        kappa, interval = result.figures["kappa"], result.intervals["agreement"]
        text = (
            f"{who}, blind to {whose}, coded {self.trials} of {self.sampled} randomly drawn trials "
            f"({minutes:.1f} minutes, from {count} recording{'s' * (count != 1)}). Agreement "
            f"{'with those codes' if self.other is None else 'between them'} was "
            f"{result.figures['agreement']:.1%} of the time"
        )
        text += f" (95% CI {interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
        text += "" if math.isnan(kappa) else f", and Cohen's kappa was {kappa:.2f}"
        text += ", as means over recordings." if count > 1 else "."
        if self.other is None and self.corrected:
            text += f" A human had checked {self.corrected:.1%} of those codes beforehand."
        return text


def blind_agreement(folder: str | Path) -> list[BlindAgreement]:
    """Score the finished blind trials in a folder of results, as `agree` scores."""
    return agreements(Catalog(Path(folder), None, None))


def as_looks(table: pd.DataFrame) -> list[Look]:
    return list(map(Look.model_validate, table.to_dict("records")))


def finished(journal: Journal, coder: str) -> dict[str, HandIn]:
    """Give what a coder first handed in, by the id of its sample."""
    own = [edit for edit in journal.standing(HandIn) if edit.coder == coder]
    return {edit.sample: edit for edit in reversed(own)}


def assigned(journal: Journal, coder: str) -> list[dict[str, Any]]:
    """Give a coder's trials in one recording, without their frozen codes."""
    done = finished(journal, coder)
    trials = [
        sample.model_dump(include={"id", "trial", *ENDS}) | {"done": sample.id in done}
        for sample in journal.standing(Sample)
        if coder in sample.coders
    ]
    return sorted(trials, key=lambda trial: trial["onset_ms"])


def draw_sample(catalog: Catalog, coder: str, coders: Sequence[str], share: float) -> int:
    """Draw a share of the trials not yet drawn, freeze their codes, and give their number."""
    open_trials = list(_open_trials(catalog))
    if not open_trials:
        raise UsageError("No trial is left to draw: each is drawn, excluded or without its video.")
    drawn = random.SystemRandom().sample(open_trials, math.ceil(round(share * len(open_trials), 6)))
    for result, trial, onset_ms, offset_ms in drawn:
        update_result(result)
        sample = Sample(
            coder=coder,
            coders=list(coders),
            trial=trial,
            onset_ms=onset_ms,
            offset_ms=offset_ms,
            mirrored=result.run().mirroring.mirrored,
            looks=as_looks(clipped(result.table("looks.csv"), onset_ms, offset_ms)),
        )
        result.add_edit(sample, blind=True)
    return len(drawn)


def _open_trials(catalog: Catalog) -> Iterator[tuple[Result, str, float, float]]:
    for row in catalog.rows():
        result = catalog.results[row["name"]]
        if row["command"] == "room" or row["excluded"]:
            continue
        try:
            catalog.video(result, result.settings().input.videos[0])
        except InputError:
            continue
        time_ms = result.table("frames.csv")["time_ms"].to_numpy()
        end_ms = round(float(frame_offsets(time_ms)[-1]), 3)
        trials = [tuple(trial) for trial in catalog.trials(row["name"]).to_numpy(object)]
        if not trials and result.settings().visit:  # such as a calibration clip
            continue
        if not trials or trials[0][0] == "all":  # `measure`'s name for a whole recording
            starts = range(0, math.ceil(end_ms), _STRETCH_MS)
            trials = [(f"from {ms // 1000} s", ms, ms + _STRETCH_MS) for ms in starts]
        taken = {sample.trial for sample in result.journal(blind=True).standing(Sample)}
        edges = np.append(time_ms, end_ms)
        for name, *ends in trials:
            first, stop = frames_from(time_ms, ends)
            if first < stop and str(name) not in taken:
                yield result, str(name), float(edges[first]), float(edges[stop])


def agreements(catalog: Catalog) -> list[BlindAgreement]:
    journals = {name: result.journal(blind=True) for name, result in catalog.results.items()}
    samples = [sample for journal in journals.values() for sample in journal.standing(Sample)]
    coders = sorted({coder for sample in samples for coder in sample.coders})
    pairs = [*((coder, None) for coder in coders), *combinations(coders, 2)]
    return list(filter(None, (_agreement(journals, *pair) for pair in pairs)))


def _agreement(
    journals: dict[str, Journal], coder: str, other: str | None
) -> BlindAgreement | None:
    comparisons: dict[str, Comparison] = {}
    scored, sampled = [], 0
    for name, journal in journals.items():
        samples = [
            one for one in journal.standing(Sample) if {coder, other or coder} <= set(one.coders)
        ]
        sampled += len(samples)
        first: Mapping[str, WithLooks] = finished(journal, coder)
        second: Mapping[str, WithLooks] = {one.id: one for one in samples}
        second = finished(journal, other) if other else second
        if both := [one for one in samples if one.id in first and one.id in second]:
            a, b = (
                Timeline.of(looks_in([side[one.id] for one in both], both[0].mirrored))
                for side in (first, second)
            )
            comparison = compare([(a, b)], pd.DataFrame(map(dict, both)))
            comparisons |= {name: comparison} if comparison.confusion else {}
            scored += both
    if not comparisons:
        return None
    frozen = looks_in(scored, mirrored=False)
    lengths = frozen["offset_ms"] - frozen["onset_ms"]
    corrected = float(lengths[frozen["source"] == "human"].sum() / lengths.sum())
    agreement = summarise_comparisons(comparisons, _SHIFT_TOLERANCE_MS)
    return BlindAgreement(coder, other, agreement, len(scored), sampled, corrected)

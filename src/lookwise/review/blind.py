"""A folder's blind sample: drawing it, its coders' progress, and their agreement.

All of it lies in `<stem>.human/blind.jsonl`, which nothing that codes a recording reads.
"""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lookwise.analysis.agree import Agreement, summarise_comparisons
from lookwise.codes.intervals import clipped, frames_from
from lookwise.codes.looks import frame_offsets
from lookwise.errors import InputError, UsageError
from lookwise.report.blind import SHIFT_TOLERANCE_MS, BlindScore, blind_scores
from lookwise.results.edits import Joining, Sample, TrialMark, coder_key
from lookwise.results.marked_trials import with_marked_trials
from lookwise.results.result import Result
from lookwise.results.samples import coders_of, handed_in, samples_in, unfinished
from lookwise.review.blind_coding import as_looks
from lookwise.review.catalog import Catalog
from lookwise.review.rooms import RoomView
from lookwise.update import update_result

_STRETCH_MS = 10_000  # stands for a trial where a recording has none


class BlindAgreement(BlindScore):
    """One blind coder against the frozen codes, or against another coder."""

    @cached_property
    def agreement(self) -> Agreement:
        return summarise_comparisons(self.comparisons, SHIFT_TOLERANCE_MS)


def blind_agreement(folder: str | Path) -> list[BlindAgreement]:
    """Score the finished blind trials in a folder of results, as `agree` scores."""
    return agreements(Catalog(Path(folder), None, None))


def agreements(catalog: Catalog) -> list[BlindAgreement]:
    drawn = {name: one for name, one in catalog.results.items() if one.journal(blind=True).edits}
    for result in drawn.values():
        update_result(result)  # an exclusion may be in the journal alone
    return [BlindAgreement(**vars(score)) for score in blind_scores(drawn)]


def progress(catalog: Catalog, coder: str) -> dict[str, Any]:
    """Say how far each coder is, and which recordings this one can code next."""
    journals = {name: one.journal(blind=True) for name, one in catalog.results.items()}
    notes = [note for journal in journals.values() for note in journal.notes]
    journals = {
        name: journal
        for name, journal in journals.items()
        if journal.edits and not catalog.row(name)["excluded"]
    }
    coders = coders_of([sample for journal in journals.values() for sample in samples_in(journal)])
    waiting = [name for name, journal in journals.items() if unfinished(journal, coder)]
    left = [name for name in waiting if catalog.can_show(name)]
    if gone := [catalog.row(name)["label"] for name in waiting if name not in left]:
        notes.append(f"These are passed over until their videos are found: {', '.join(gone)}.")
    return {
        "coders": [
            [
                name,
                sum(len(handed_in(journal, name)) for journal in journals.values()),
                sum(len(samples_in(journal, name)) for journal in journals.values()),
            ]
            for name in coders
        ],
        "is_coder": coder_key(coder) in map(coder_key, coders),
        "left": left,
        "notes": notes,
    }


def add_coder(catalog: Catalog, coder: str, joiner: str) -> int:
    """Give a further coder all the drawn trials, and count those that are new to them."""
    count = 0
    for result in catalog.results.values():
        journal = result.journal(blind=True)
        own = {sample.id for sample in samples_in(journal, joiner)}
        if new := [sample.id for sample in samples_in(journal) if sample.id not in own]:
            result.add_edit(Joining(coder=coder, joiner=joiner, samples=new), blind=True)
            count += len(new)
    if not count:
        raise UsageError(f"{joiner} already has every drawn trial. Give another coder's name.")
    return count


class _Trial(NamedTuple):
    result: Result
    name: str
    onset_ms: float
    offset_ms: float
    people: Sequence[str] = ()
    """Of a room: those who are in view for most of it. One of them is drawn."""


def draw_sample(catalog: Catalog, coder: str, coders: Sequence[str], share: float) -> int:
    """Draw a share of the trials not yet drawn, freeze their codes, and give their number."""
    chance, among = random.SystemRandom(), 0
    open_trials: list[_Trial] = []
    for name, result in catalog.results.items():
        with suppress(InputError):  # the list says what is wrong with it
            update_result(result)
            taken = {sample.trial for sample in samples_in(result.journal(blind=True))}
            own = [trial for trial in _trials(catalog, name) if trial.name not in taken]
            open_trials, among = open_trials + own, among + len(own) + len(taken)
    if not open_trials:
        raise UsageError("No trial is left to draw: each is drawn, excluded or without its video.")
    drawn = chance.sample(open_trials, math.ceil(round(share * len(open_trials), 6)))
    names, room = list({coder_key(name): name for name in coders}.values()), None
    for result, name, onset_ms, offset_ms, people in sorted(drawn, key=lambda one: one.result.name):
        looks, scene = clipped(result.table("looks.csv"), onset_ms, offset_ms), None
        if people:
            room = room if room and room.result == result else RoomView(result)
            scene, looks = room.frozen(chance.choice(people), looks)
        sample = Sample(
            coder=coder,
            coders=names,
            trial=name,
            onset_ms=onset_ms,
            offset_ms=offset_ms,
            mirrored=result.run().mirroring.mirrored,
            looks=as_looks(looks),
            share=round((among - len(open_trials) + len(drawn)) / among, 4),
            scene=scene,
        )
        result.add_edit(sample, blind=True)
    return len(drawn)


def _trials(catalog: Catalog, name: str) -> Iterator[_Trial]:
    result, row = catalog.results[name], catalog.row(name)
    if row["excluded"] or not catalog.can_show(name):
        return
    room = RoomView(result) if row["command"] == "room" else None
    time_ms = room.time_ms if room else result.table("frames.csv")["time_ms"].to_numpy()
    edges = np.append(time_ms, frame_offsets(time_ms)[-1].round(3))
    table = with_marked_trials(catalog.trials(name), result.journal().standing(TrialMark))
    trials = [] if room else table[["trial", "onset_ms", "offset_ms"]].to_numpy(object).tolist()
    if not trials and not catalog.is_lookit(name):  # there, it is such as a calibration clip
        starts = range(0, math.ceil(edges[-1]), _STRETCH_MS)
        trials = [[f"from {ms // 1000} s", ms, ms + _STRETCH_MS] for ms in starts]
    for trial, *ends in trials:
        first, stop = frames_from(time_ms, ends)
        people = room.mostly_in_view(first, stop) if room else []
        if first < stop and (people or not room):
            yield _Trial(result, str(trial), float(edges[first]), float(edges[stop]), people)

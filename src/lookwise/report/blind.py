"""How far blind coders agree with the frozen codes and with each other, as a methods sentence."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from lookwise.codes.timeline import Timeline
from lookwise.measures import statistics
from lookwise.measures.agreement import Comparison, compare
from lookwise.report.wording import counted
from lookwise.results.edits import Sample, WithLooks
from lookwise.results.journal import Journal
from lookwise.results.result import Result
from lookwise.results.samples import coders_of, handed_in, samples_in
from lookwise.screen.human import looks_in

SHIFT_TOLERANCE_MS = 100.0


@dataclass(frozen=True)
class BlindScore:
    """One blind coder against the frozen codes, or against another coder."""

    coder: str
    other: str | None
    """None is the frozen codes."""
    comparisons: dict[str, Comparison]
    """By recording."""
    scored: list[Sample]
    sampled: int
    """The trials that were drawn for them, of which `trials` are finished."""
    excluded: int
    """Further drawn trials, which are left out since their recordings are now excluded."""

    @property
    def trials(self) -> int:
        return len(self.scored)

    @property
    def corrected(self) -> float:
        """The share of the frozen codes that a human had already checked."""
        looks = [look for sample in self.scored for look in sample.looks]
        checked = sum(look.offset_ms - look.onset_ms for look in looks if look.source == "human")
        return checked / self._coded_ms

    @property
    def _coded_ms(self) -> float:
        return max(sum(sample.offset_ms - sample.onset_ms for sample in self.scored), 1e-9)

    @property
    def sentence(self) -> str:
        """Say it for a methods section."""
        return " ".join([self._what_was_coded(), self._figures(), *self._remarks()])

    def _what_was_coded(self) -> str:
        who = f"Coder {self.coder}, blind to lookwise's codes,"
        if self.other:
            who = f"Coders {self.coder} and {self.other}, blind to the codes and to each other,"
        unit = "stretches of one person's gaze" if self.scored[0].scene else "trials"
        recordings = counted(len(self.comparisons), "recording")
        text = (
            f"{who} coded {self.trials} of {self.sampled} randomly drawn {unit} "
            f"({self._coded_ms / 60_000:.1f} minutes, from {recordings})."
        )
        if share := max(sample.share or 0 for sample in self.scored):
            text += f" The draw took {share:.0%} of the study's {unit}."
        return text

    def _figures(self) -> str:
        each = [one.figures(SHIFT_TOLERANCE_MS) for one in self.comparisons.values()]
        (share, interval), (kappa, _) = (
            statistics.bootstrap(
                np.array([statistics.mean_sums(one[name]) for one in each]), statistics.mean_of
            )
            for name in ("agreement", "kappa")
        )
        whom = "between them" if self.other else "with those codes"
        text = f"Agreement {whom} was {share:.1%} of the time"
        if interval:
            text += f" (95% CI {interval[0]:.1%} to {interval[1]:.1%})"
        if not math.isnan(kappa):
            text += f", and Cohen's kappa was {kappa:.2f}"
        return text + (", as means over recordings." if len(each) > 1 else ".")

    def _remarks(self) -> Iterator[str]:
        pairs = [pair for one in self.comparisons.values() for pair in one.confusion.items()]
        left_out = max(1 - sum(ms for _, ms in pairs) / self._coded_ms, 0)
        who = "either coder" if self.other else "the coder"
        yield f"Time in which {who} could not tell ({left_out:.1%}) was left out."
        if uncoded := sum(ms for (_, second), ms in pairs if second == "missing"):
            counts = "a disagreement" if self.scored[0].scene else "away"
            share = uncoded / self._coded_ms
            yield f"Time that lookwise left missing ({share:.1%}) counted as {counts}."
        if not self.other and self.corrected:
            yield f"A human had checked {self.corrected:.1%} of those codes beforehand."
        if self.excluded:
            yield f"Left out since their recordings were later excluded: {self.excluded} drawn."


def blind_scores(results: Mapping[str, Result]) -> list[BlindScore]:
    """Score the trials that were handed in. Screens and rooms are scored apart."""
    journals = {name: result.journal(blind=True) for name, result in results.items()}
    runs = {name: results[name].run() for name, journal in journals.items() if journal.edits}
    excluded = {name for name, run in runs.items() if run.human.excluded}
    scores = []
    for is_room in (False, True):
        own = {name: journals[name] for name, run in runs.items() if run.is_room == is_room}
        coders = coders_of([sample for journal in own.values() for sample in samples_in(journal)])
        for pair in (*([coder] for coder in coders), *map(list, combinations(coders, 2))):
            scores.append(_score(own, excluded, pair))
    return [score for score in scores if score.comparisons]


def _score(journals: Mapping[str, Journal], excluded: set[str], coders: list[str]) -> BlindScore:
    comparisons: dict[str, Comparison] = {}
    scored = []
    samples = {name: samples_in(journal, *coders) for name, journal in journals.items()}
    left_out = sum(len(samples.pop(name, [])) for name in excluded)
    for name, own in samples.items():
        sides: list[Mapping[str, WithLooks]] = [handed_in(journals[name], one) for one in coders]
        first, second, *_ = *sides, {sample.id: sample for sample in own}
        if both := [sample for sample in own if sample.id in first and sample.id in second]:
            a, b = (
                Timeline.of(looks_in([side[sample.id] for sample in both], both[0].mirrored))
                for side in (first, second)
            )
            if len(coders) == 2:  # neither is the reference, so each one's doubt counts alike
                a = _where_coded(a, b)
            comparison = compare([(a, b)], pd.DataFrame(map(dict, both)))
            comparisons |= {name: comparison} if comparison.confusion else {}
            scored += both
    other = coders[1] if len(coders) == 2 else None
    sampled = sum(map(len, samples.values()))
    return BlindScore(coders[0], other, comparisons, scored, sampled, left_out)


def _where_coded(looks: Timeline, other: Timeline) -> Timeline:
    """Give `looks`, with `missing` wherever `other` has it."""
    edges = np.union1d(looks.edges, other.edges)
    targets = looks.at(edges[:-1])
    targets[other.at(edges[:-1]) == "missing"] = "missing"
    return Timeline.joined(edges, targets)

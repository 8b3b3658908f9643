"""Trials from PyHab's timing log, set on a video's clock.

The log, `*_trialTiming.csv`, has the columns `trialNum`, `trialType`, `event` and `time`. Times
are seconds from the experiment's start. A trial that is repeated keeps its number.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats
from lookwise.errors import InputError
from lookwise.formats.tables import listed, read_table
from lookwise.onsets.found import Found, Presentation

LOG_ENDING = "_trialTiming"
_START, _END, _ATTENTION, _ZERO = "startTrial", "endTrial", "startAttnGetter", "start"
_SAME_MOMENT_MS = 250


@dataclass(frozen=True)
class TimingLog:
    path: Path
    events: pd.DataFrame
    """`trial, kind, event, time_ms`, in order of time."""

    @classmethod
    def read(cls, path: Path) -> "TimingLog":
        table = read_table(path, [["trial_num", "trialnum"], ["event"], ["time"]])
        columns = {
            "trial": table.names("trial_num", "trialnum"),
            "kind": table.text("trial_type", "trialtype"),
            "event": table.text("event"),
            "time_ms": table.times("time", seconds=True),
        }
        return cls(path, pd.DataFrame(columns).sort_values("time_ms", kind="stable"))

    def times_of(self, moment: str) -> Floats:
        """Give each time of `EVENT` or `TRIAL:EVENT`. `start` is the log's zero."""
        trial, _, event = moment.rpartition(":")
        if event == _ZERO:
            return np.zeros(1)
        own = self.events[self.events["event"].str.casefold() == event.casefold()]
        own = own[own["trial"] == trial] if trial else own
        if own.empty:
            cause = f"it has no {moment}. Its events are {listed(self.events['event'].unique())}"
            raise InputError(self.path, cause, "Name one with --sync-event, such as 1:startTrial")
        return own["time_ms"].to_numpy(float)

    def at_time(self, moment: str | None, time_ms: float) -> Found:
        """Give the trials, given when a moment first came in the video."""
        return self._trials(time_ms - self.times_of(moment or _START)[0], 1.0, [])

    def at_sounds(self, moment: str | None, heard: Sequence[Presentation]) -> Found:
        """Give the trials, given the sounds that were played at a kind of moment.

        The clocks are set so that most sounds fall on one. A single moment takes the first sound.
        """
        has_attention = (self.events["event"] == _ATTENTION).any()
        moment = moment or (_ATTENTION if has_attention else _START)
        logged = self.times_of(moment)
        heard = heard[:1] if len(logged) == 1 else heard
        shifts = np.sort(np.subtract.outer([one.onset_ms for one in heard], logged).ravel())
        votes = np.searchsorted(shifts, shifts + _SAME_MOMENT_MS) - np.arange(len(shifts))
        best = int(votes.argmax())
        agreeing, tied = shifts[best : best + votes[best]], shifts[votes == votes[best]]
        if np.ptp(tied) > _SAME_MOMENT_MS or 2 * len(agreeing) < min(len(heard), len(logged)):
            cause = f"its {len(logged)} {moment} do not fit the {len(heard)} sounds in just one way"
            remedy = "Name the moment of the first sound, such as --sync-event 1:startTrial"
            raise InputError(self.path, cause, remedy)
        note = f"Set by {len(agreeing)} of {len(logged)} {moment}"
        note += f", which differ by up to {np.ptp(agreeing):.0f} ms."
        confidence = max(one.confidence for one in heard)
        return self._trials(float(np.median(agreeing)), confidence, [note])

    def _trials(self, shift_ms: float, confidence: float, notes: list[str]) -> Found:
        bounds = self.events[self.events["event"].isin([_START, _END])].to_dict("records")
        left = Counter(row["trial"] for row in bounds if row["event"] == _START)
        attempts, shown = left.copy(), []
        for start, end in zip(bounds, [*bounds[1:], None], strict=False):
            if start["event"] != _START:
                continue
            trial, excluded = start["trial"], ""
            left[trial] -= 1
            if end is None or (end["trial"], end["event"]) != (trial, _END):
                notes.append(f"Trial {trial} has no end in the log, and is left out.")
                continue
            if left[trial]:
                trial, excluded = f"{trial} (attempt {attempts[trial] - left[trial]})", "repeated"
            times = (start["time_ms"] + shift_ms, end["time_ms"] + shift_ms)
            if times[0] < 0:
                notes.append(f"Trial {trial} begins before the video.")
            shown.append(Presentation(start["kind"], *times, confidence, trial, excluded))
        return Found(shown, notes)

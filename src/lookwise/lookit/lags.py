"""How much later than Lookit logged it each trial's stimulus was heard in the webcam's sound."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from lookwise.codes.names import folded
from lookwise.errors import InputError
from lookwise.lookit.placed import PlacedTrials
from lookwise.lookit.plan import Plan
from lookwise.lookit.spans import Span, stimuli
from lookwise.media.frames import player_offset_ms
from lookwise.onsets.sounds import Sound, find_sounds, load_sounds
from lookwise.parallel.batch import Work
from lookwise.results.zipped import size_of

_EARLIEST_MS, _LATEST_MS = -500, 2000


def sounds_in(
    out: Path, stored: str | None, *, is_remembered: bool
) -> tuple[list[Sound], list[str]]:
    """Give the stimulus sounds and any warnings. A study may have moved away from its folder."""
    if stored is None:
        return [], []
    if (folder := (out / stored).resolve()).exists():
        return load_sounds(folder)
    if not is_remembered:
        raise InputError(folder, "no such folder", "Check --sounds")
    return [], [f"{folder.name} is gone, so no new lag was measured. Give --sounds again."]


def measure_lags(plan: Plan, sounds: Sequence[Sound], out: Path, work: Work) -> dict[str, float]:
    """Give the lag in ms of each trial whose sound is found.

    A video that cannot be searched now keeps the lags of the last run.
    """
    lags = {}
    with suppress(InputError):
        lags = dict(PlacedTrials.read(PlacedTrials.file_in(out / plan.name)).lags or {})
    for video, member in plan.videos.items():
        spans = [span for span, _ in plan.trials if span.video == video]
        if not (spans and sounds) or size_of(member.path) is None:
            continue
        with suppress(InputError):  # it has no sound, or its coding has failed with the cause
            (found,) = work.run([(partial(find_sounds, member.path.absolute(), sounds), 0)])
            zero_ms = player_offset_ms(member.path)
            for span in spans:
                lags.pop(span.trial, None)
                names = _own_sounds(span, sounds)
                logged_ms = span.onset_ms - span.cue_ms if span.audio_ms is None else span.audio_ms
                heard = (one for one in found.presentations if one.stimulus in names)
                for lag_ms in (zero_ms + one.onset_ms - logged_ms for one in heard):
                    if _EARLIEST_MS <= lag_ms <= _LATEST_MS:
                        lags.setdefault(span.trial, round(lag_ms, 1))
    return lags


def _own_sounds(span: Span, sounds: Sequence[Sound]) -> set[str]:
    """Give the sounds that a trial's data name, or all where they name none."""
    shown, names = set(map(folded, stimuli(span.frame))), {sound.name for sound in sounds}
    return {name for name in names if folded(name) in shown} or names

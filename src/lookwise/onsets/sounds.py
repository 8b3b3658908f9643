"""Finding each playing of a study's stimulus sounds in a recording."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Floats
from lookwise.errors import InputError, UsageError
from lookwise.media.index import VIDEO_SUFFIXES
from lookwise.media.sound import SOUND_SUFFIXES, read_sound
from lookwise.onsets.found import Found, Presentation, clock
from lookwise.onsets.matching import HOP, RATE, align, compare, loudness, search
from lookwise.results.recordings import Inputs, find_recordings

_PART = 4 * RATE
_AUDIBLE = 10 ** (-30 / 10)  # of the loudest moment's power
_SILENT = 1e-4
_DRIFT = RATE // 20  # two sound cards' clocks part, and a browser's sound skips
_ECHOES = range(RATE // 100, RATE * 3 // 10)
_HIDDEN_ARRIVAL = 0.25  # talking may leave the sound this share of the evidence of its echo
_EVIDENCE, _SHARE_OF_PERFECT = 75.0, 0.5
# Talk can resemble a sound up to this evidence, so such a one must be about as clear as the others.
_PLAIN_EVIDENCE, _SHARE_OF_USUAL = 150.0, 0.4
_MOST_SHORTFALL = 2.0
# Less is forgiven of a faint sound, and where others fit nearly as well: it may be their shared
# opening that was heard. A clear lead is this share of the evidence.
_SHORTFALL_IF_UNCLEAR, _CLEAR_LEAD = 1.1, 0.25
_LEAST_LEAD = 4.0  # of evidence, over another sound at the same place


@dataclass(frozen=True)
class Sound:
    """A stimulus's sound. Its first part is searched for, and the others are followed from it."""

    name: str
    samples: Floats
    parts: tuple[slice, ...]
    """Its audible stretches, of a few seconds each."""
    perfect: tuple[float, ...]
    """The evidence of each part in a flawless recording."""

    @property
    def needed(self) -> list[float]:
        """The evidence at which each part counts as heard."""
        return [min(_EVIDENCE, _SHARE_OF_PERFECT * most) for most in self.perfect]

    @classmethod
    def of(cls, name: str, samples: Floats) -> "Sound | None":
        """Give None for silence."""
        power = loudness(samples)
        audible = np.flatnonzero(power > max(_AUDIBLE * power.max(), _SILENT)) * HOP
        if not len(audible):
            return None
        first, last = max(audible[0] - HOP, 0), audible[-1] + HOP
        edges = np.linspace(first, last, math.ceil((last - first) / _PART) + 1).astype(int).tolist()
        parts = [slice(a, b) for a, b in pairwise(edges) if ((a <= audible) & (audible < b)).any()]
        perfect = [compare(samples, samples[part], part.start).evidence for part in parts]
        return cls(name, samples, (*parts,), (*perfect,))


@dataclass(frozen=True)
class _Playing:
    """Places are samples of the recording."""

    sound: Sound
    start: int
    """Of the file, which may begin with silence."""
    heard: range
    whole: bool
    """It goes on to its end."""
    shortfall: float
    """Of its first part."""
    evidence: float

    @property
    def clarity(self) -> float:
        return self.evidence / sum(self.sound.perfect)


def load_sounds(places: Inputs) -> tuple[list[Sound], list[str]]:
    """Give the sounds of some files or folders, named by their stems, and any warnings.

    Of files with one stem, such as an mp3 and its ogg, one is taken.
    """
    files = [one.path for one in find_recordings(places, "", SOUND_SUFFIXES | VIDEO_SUFFIXES)]
    sounds: dict[str, Sound] = {}
    for file in files:
        if (sound := Sound.of(file.stem, read_sound(file, RATE))) is None:
            continue
        first = sounds.setdefault(file.stem, sound)
        if first is not sound and not _is_copy(sound, first):
            cause = f"another sound is named {file.stem} too"
            raise InputError(file, cause, "Give each stimulus a name of its own")
    if not sounds:
        raise UsageError("None of the files of --sounds has any sound.")
    silent = sorted({file.stem for file in files} - sounds.keys())
    warnings = [f"Silent, and so not looked for: {', '.join(silent)}."] if silent else []
    return list(sounds.values()), warnings


def _is_copy(one: Sound, other: Sound) -> bool:
    return bool(find_in_samples(one.samples, [other]).presentations)


def find_sounds(video: Path, sounds: Sequence[Sound]) -> Found:
    """Give each playing of the sounds, from the start of its file to the end."""
    recording = read_sound(video, RATE)
    if not recording.any():
        raise InputError(video, "it has no sound", "Find its trials in the picture, or from a log")
    return find_in_samples(recording, sounds)


def find_in_samples(recording: Floats, sounds: Sequence[Sound]) -> Found:
    heads = [sound.samples[sound.parts[0]] for sound in sounds]
    tested = (_follow(recording, sounds[which], at) for which, at in search(recording, heads))
    contests, shown, notes = _contests(list(filter(None, tested))), [], []
    plain = [best.clarity for best, *_ in contests if best.evidence > _PLAIN_EVIDENCE]
    least_clarity = _SHARE_OF_USUAL * np.median(plain or [0])
    for best, *rivals in contests:
        others = [rival for rival in rivals if rival.sound is not best.sound]
        lead = best.evidence - max((other.evidence for other in others), default=0)
        onset_ms = _before_echo(recording, best) * 1000 / RATE
        is_clear = lead > _CLEAR_LEAD * best.evidence and best.evidence > 1.6 * best.sound.needed[0]
        if best.evidence <= _PLAIN_EVIDENCE and best.clarity < least_clarity:
            what = f"is like {best.sound.name}, but far fainter than the others"
            notes.append(f"The sound at {clock(onset_ms)} {what}, and is left out.")
            continue
        if best.shortfall > (_MOST_SHORTFALL if is_clear else _SHORTFALL_IF_UNCLEAR):
            if best.evidence > _PLAIN_EVIDENCE:
                what = f"is only partly like {best.sound.name}"
                notes.append(f"The sound at {clock(onset_ms)} {what}, and is left out.")
            continue
        if others and lead < _LEAST_LEAD:
            names = f"{best.sound.name} or {others[0].sound.name}"
            notes.append(f"The sound at {clock(onset_ms)} could be {names}, and is left out.")
            continue
        length = len(best.sound.samples) if best.whole else best.heard.stop - best.start
        offset_ms = min(onset_ms + length * 1000 / RATE, len(recording) * 1000 / RATE)
        if not best.whole:
            notes.append(f"{best.sound.name} at {clock(onset_ms)} stops before its end.")
        strength = min(best.evidence / best.sound.needed[0], lead / _LEAST_LEAD)
        shown.append(Presentation(best.sound.name, onset_ms, offset_ms, 1 - 0.5**strength))
    return Found(shown, notes)


def _follow(recording: Floats, sound: Sound, head_at: int) -> _Playing | None:
    """Test a place for a sound's first part, and see how far the rest goes on."""
    head, start = sound.parts[0], head_at - sound.parts[0].start
    test = compare(recording, sound.samples[head], head_at)
    if test.evidence < sound.needed[0]:
        return None
    shortfall = test.shortfall
    evidence, stop, drift, whole = test.evidence, start + head.stop, 0, True
    for part, needed in zip(sound.parts[1:], sound.needed[1:], strict=True):
        at = align(recording, sound.samples[part], start + part.start + drift, _DRIFT)
        test = compare(recording, sound.samples[part], at)
        whole = test.evidence >= needed and test.shortfall <= _MOST_SHORTFALL
        if test.evidence >= needed:
            evidence, drift = evidence + test.evidence, at - start - part.start
            stop = at + (part.stop - part.start if whole else test.last_heard)
        elif at - stop > _PART:  # one part may be drowned out, but not two
            break
    return _Playing(sound, start, range(head_at, stop), whole, shortfall, evidence)


def _contests(playings: Sequence[_Playing]) -> list[list[_Playing]]:
    """Group playings that claim the same stretch. Groups are in order, each with its best first."""
    groups: list[list[_Playing]] = []
    for playing in sorted(playings, key=lambda one: -one.evidence):
        place = bisect_left(groups, playing.heard.start, key=lambda group: group[0].heard.start)
        for group in groups[max(place - 1, 0) : place + 1]:
            one, other = group[0].heard, playing.heard
            shared = min(one.stop, other.stop) - max(one.start, other.start)
            if shared > min(len(one), len(other)) / 3:
                group.append(playing)
                break
        else:
            groups.insert(place, [playing])
    return groups


def _before_echo(recording: Floats, playing: _Playing) -> int:
    """Give the start of the sound's first arrival, which need not be its loudest."""
    head, at = playing.sound.samples[playing.sound.parts[0]], playing.heard.start
    reach = len(_ECHOES) // 2
    earlier = align(recording, head, at - _ECHOES.start - reach, reach)
    before, then = (compare(recording, head, place).evidence for place in (earlier, at))
    if before < playing.sound.needed[0]:
        return playing.start
    # A tune that repeats its notes fits a little earlier too, and does so on itself.
    shifted, perfect = (compare(head, head, place).evidence for place in (earlier - at, 0))
    is_echo = before / then > _HIDDEN_ARRIVAL + 2 * max(shifted / perfect, 0)
    return playing.start - (at - earlier if is_echo else 0)

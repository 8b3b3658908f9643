"""Coding the videos of one response together, and checking the codes against its calibration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lookwise.codes.looks import frame_offsets, looks_from_frames
from lookwise.codes.sides import OPPOSITE, Mirroring
from lookwise.codes.timeline import SIDES, Timeline
from lookwise.errors import InputError
from lookwise.lookit.folder import ResultFolder
from lookwise.lookit.names import VideoName
from lookwise.lookit.plan import Plan
from lookwise.lookit.spans import EXCLUDING, Span
from lookwise.parallel.batch import Work
from lookwise.screen.human import HumanWork
from lookwise.screen.known import KnownMoment
from lookwise.screen.quality import Quality
from lookwise.screen.run import write_result
from lookwise.screen.stored import keep_given
from lookwise.screen.visit import Clip, ScreenSettings, code_visit
from lookwise.vision.faces.observer import FaceObserver
from lookwise.vision.observations import observe

_ORIENTING_MS = 600  # the stimulus's lag, and an infant's time to get there
_LONGEST_TARGET_MS = 5000  # the last target's end event can come long after it went
_LEAST_CHECKED_MS = 500


@dataclass(frozen=True)
class CodedVideo:
    looks: pd.DataFrame
    quality: Quality
    first_frame_offset_ms: float
    length_ms: float
    warnings: list[str]
    """Of the video itself."""
    excluded: str = ""
    """Why it was excluded in `review`."""
    notes: Sequence[str] = ()
    """Of the human work on it."""


@dataclass
class CodedResponse:
    mirroring: Mirroring
    videos: dict[VideoName, CodedVideo] = field(default_factory=dict)
    failures: dict[VideoName, InputError] = field(default_factory=dict)
    accuracy: float | None = None
    """Of the looking during calibration targets, the share on their side: both sides' mean."""
    attention: float | None = None
    """The share of the left and right targets' time that was spent looking at the screen."""


def code_response(
    plan: Plan, folder: ResultFolder, settings: ScreenSettings, work: Work
) -> CodedResponse:
    """Code each video that can be read, with one calibration, and write its results."""
    clips, failures = {}, {}
    total = sum(member.size + 1 for member in plan.videos.values())
    for video, member in plan.videos.items():
        try:
            recording = folder.recording(video, member)
            seen = observe(recording, FaceObserver(), work.part((member.size + 1) / total))
        except InputError as error:
            failures[video] = error
            continue
        targets = [span for span in plan.targets if span.video == video]
        known = _known_moments(targets, seen.identity["first_frame_offset_ms"])
        known *= settings.layout == "sides"
        human = HumanWork.read(recording, seen.identity["sha256"])
        clips[video] = Clip(recording, seen, known=known, human=human)
        keep_given(clips[video])
    return replace(code_clips(clips, settings), failures=failures)


def code_clips(clips: Mapping[VideoName, Clip], settings: ScreenSettings) -> CodedResponse:
    """Code a response's observed videos, and write their results."""
    result = CodedResponse(Mirroring.stated(settings.mirrored))
    if not clips:
        return result
    for (video, clip), coded in zip(
        clips.items(), code_visit(list(clips.values()), settings), strict=True
    ):
        written = write_result(clip, coded, settings)
        result.mirroring = coded.mirroring
        result.videos[video] = CodedVideo(
            written.looks,
            written.quality,
            clip.seen.identity["first_frame_offset_ms"],
            float(frame_offsets(clip.seen.time_ms)[-1]),
            clip.seen.warnings,
            clip.human.excluded,
            [note for note in written.warnings if note not in clip.seen.warnings],
        )
    if any(moment.place in SIDES for clip in clips.values() for moment in clip.known):
        blind = replace(settings, mirrored=result.mirroring.mirrored)
        result.accuracy, result.attention = _check(list(clips.values()), blind)
    return result


def _known_moments(targets: Sequence[Span], first_frame_ms: float) -> list[KnownMoment]:
    moments = []
    for span in targets:
        onset = span.onset_ms - first_frame_ms
        length = np.inf if span.offset_ms is None else span.offset_ms - span.onset_ms
        if span.place != "unknown" and not set(span.flags) & set(EXCLUDING):
            offset = onset + min(length, _LONGEST_TARGET_MS)
            moments.append(KnownMoment(onset + _ORIENTING_MS, offset, span.place))  # type: ignore[arg-type]
    return moments


def _check(clips: Sequence[Clip], settings: ScreenSettings) -> tuple[float | None, float | None]:
    """Code again without the targets, so that the check is not of what the coder was told."""
    hits, misses, shown_ms = dict.fromkeys(SIDES, 0.0), dict.fromkeys(SIDES, 0.0), 0.0
    blind = code_visit(
        [replace(clip, known=(), human=clip.human.face_alone()) for clip in clips], settings
    )
    for clip, coded in zip(clips, blind, strict=True):
        looks = Timeline.of(looks_from_frames(clip.seen.time_ms, coded.frames["look"]))
        for moment in clip.known:
            if moment.place in SIDES:
                part = looks.between(moment.onset_ms, min(moment.offset_ms, looks.edges[-1]))
                hits[moment.place] += part.total(moment.place)
                misses[moment.place] += part.total(OPPOSITE[moment.place])
                shown_ms += part.durations.sum()
    looked = {side: hits[side] + misses[side] for side in SIDES}
    attention = round(sum(looked.values()) / shown_ms, 3) if shown_ms else None
    if min(looked.values()) < _LEAST_CHECKED_MS:
        return None, attention
    return round(sum(hits[side] / looked[side] for side in SIDES) / 2, 3), attention

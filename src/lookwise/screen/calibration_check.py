"""How well a visit's codes follow its calibration targets."""

from collections.abc import Sequence
from dataclasses import replace

from lookwise.codes.looks import looks_from_frames
from lookwise.codes.sides import OPPOSITE, Mirroring
from lookwise.codes.timeline import SIDES, Timeline
from lookwise.results.records import CalibrationCheck
from lookwise.screen.coder import LabModel
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.visit import Clip, code_visit

_LEAST_CHECKED_MS = 500


def check_calibration(
    clips: Sequence[Clip], settings: ScreenSettings, mirroring: Mirroring, model: LabModel | None
) -> CalibrationCheck | None:
    """Code again without the targets, so that the check is not of what the coder was told.

    Give None if no target was at a side.
    """
    if not any(moment.place in SIDES for clip in clips for moment in clip.known):
        return None
    untold = [
        replace(clip, known=(), targets=(), labels=None, human=clip.human.face_alone())
        for clip in clips
    ]
    codes = code_visit(untold, replace(settings, mirrored=mirroring.mirrored), model)
    hits, misses, shown_ms = dict.fromkeys(SIDES, 0.0), dict.fromkeys(SIDES, 0.0), 0.0
    for clip, coded in zip(clips, codes, strict=True):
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
        return CalibrationCheck(accuracy=None, attention=attention)
    accuracy = round(sum(hits[side] / looked[side] for side in SIDES) / 2, 3)
    return CalibrationCheck(accuracy=accuracy, attention=attention)

"""From the observations of one visit to codes. No video is needed here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats, Ints
from lookwise.codes.sides import Mirroring
from lookwise.errors import InputError
from lookwise.results.recordings import Recording
from lookwise.screen import participant
from lookwise.screen.calibration import Layout, Screen
from lookwise.screen.coder import LabModel
from lookwise.screen.fitting import Fit, Fitter
from lookwise.screen.frame_tables import confidences, frames_table
from lookwise.screen.human import HumanWork, marked_mirroring, picked_faces
from lookwise.screen.known import KnownMoment
from lookwise.screen.labels import teaching_looks, with_labels
from lookwise.screen.learning.adaptation import adapt, contradicts
from lookwise.screen.maturity import too_grown_for
from lookwise.screen.places import area_chances, screen_points, with_areas, with_points
from lookwise.screen.quality import Quality, judge
from lookwise.screen.settings import ScreenSettings
from lookwise.screen.targets import Target
from lookwise.screen.track import FaceTrack, make_track
from lookwise.vision.observations import Observations

_ADULT_BESIDE_OTHERS = "several faces are in view and none looks like a child's"
_ONLY_AN_ADULT = "only an adult seems to be in view: if that is the child, pick the face in review"
_ONLY_A_CHILD = "only a child seems to be in view: if that is the adult, pick the face in review"
_ADULT_IN_A_CORNER = "the only face is an adult's, far from the middle, as an experimenter's is"
_NOBODY = {_ONLY_AN_ADULT: "no child", _ONLY_A_CHILD: "no adult"}
"""The reason of the frames in which only someone else is seen."""
_USUAL_CHILD_YEARS = 5
_IN_A_CORNER = 0.35  # of the picture, from its middle
OPPOSITE_LABELS = "the labels' sides seem swapped: check --sides and --mirrored"


@dataclass(frozen=True)
class Clip:
    """One observed video of a visit."""

    recording: Recording
    seen: Observations
    known: Sequence[KnownMoment] = ()
    labels: pd.DataFrame | None = None
    """A human's looks (`target, onset_ms, offset_ms, reason`), in the participant's sides."""
    chances: Floats | None = None
    """A crop network's probabilities for each frame, which take the place of the gaze's."""
    human: HumanWork = HumanWork()  # noqa: RUF009 (frozen)
    """What was done in `review`. It comes before the labels and the settings."""
    age_years: float | None = None
    """The participant's, if known. A face that is plainly older is then not coded."""
    targets: Sequence[Target] = ()
    """From a calibration file, on the frames' clock."""


@dataclass(frozen=True)
class Choice:
    """What can be said of the face that was taken as the participant's."""

    looks_like: Literal["child", "adult"] | None
    """None where no face was found."""
    doubts: tuple[str, ...]


@dataclass(frozen=True)
class CodedClip:
    frames: pd.DataFrame
    """The table of `<stem>.frames.csv`."""
    mirroring: Mirroring
    screen: Screen
    quality: Quality
    chances: Floats | None = None
    """The clip's own, as they were given."""
    looks_like: Literal["child", "adult"] | None = None
    """Whose face the participant's seems to be."""


def code_visit(
    clips: Sequence[Clip], settings: ScreenSettings, model: LabModel | None = None
) -> list[CodedClip]:
    """Code clips of one participant at one camera. They share a calibration and a mirroring."""
    settings = as_marked(settings, clips)
    tracks, choice = follow_participant(clips, settings)
    fit = fit_coder(clips, tracks, settings, model or LabModel())
    coder, mirroring, doubts = fit.coder, fit.mirroring, list(choice.doubts)
    clips = [_with_reviewed_looks(clip, mirroring, settings.layout) for clip in clips]
    learns = not coder.stills and not settings.places
    if learns and any(clip.labels is not None for clip in clips):
        taught = [teaching_looks(clip.seen.time_ms, clip.labels, mirroring) for clip in clips]
        if contradicts(coder, tracks, taught):
            doubts.append(OPPOSITE_LABELS)
        else:
            coder = adapt(coder, tracks, taught, fit.known)
    if coder.screen == fit.coder.screen:  # labels excuse an unusual screen only if they moved it
        doubts += fit.doubts
    coded = []
    for clip, track in zip(clips, tracks, strict=True):
        decoded = coder.decode(track)
        if clip.chances is not None:
            decoded = coder.with_chances(track, decoded, clip.chances)
        for doubt in _NOBODY.keys() & doubts:
            decoded.reason[clip.seen.candidates["frame"]] = _NOBODY[doubt]
        frames = frames_table(track, decoded, settings.layout, mirroring)
        if settings.places:
            chances = area_chances(coder, track, decoded, settings.places, mirroring)
            frames = with_areas(frames, chances)
        quality = judge(track, coder.screen, decoded, confidences(frames), doubts)
        frames = with_labels(frames, clip.labels)
        frames = with_points(frames, *screen_points(coder, track, mirroring))
        coded.append(
            CodedClip(frames, mirroring, coder.screen, quality, clip.chances, choice.looks_like)
        )
    return coded


def as_marked(settings: ScreenSettings, clips: Sequence[Clip]) -> ScreenSettings:
    """Give the settings with the mirroring that was marked in `review`, if any was."""
    works = [clip.human for clip in clips]
    return replace(settings, mirrored=marked_mirroring(works, settings.mirrored))


def _with_reviewed_looks(clip: Clip, mirroring: Mirroring, layout: Layout) -> Clip:
    labels = clip.human.over(clip.labels, clip.seen.time_ms, mirroring.mirrored, layout)
    return replace(clip, labels=labels)


def fit_coder(
    clips: Sequence[Clip], tracks: Sequence[FaceTrack], settings: ScreenSettings, model: LabModel
) -> Fit:
    """Calibrate without labels."""
    fitter = Fitter(tracks, settings, model, clips[0].seen.models.get("gaze"))
    return fitter.fit([clip.known for clip in clips], [clip.targets for clip in clips])


def follow_participant(
    clips: Sequence[Clip], settings: ScreenSettings
) -> tuple[list[FaceTrack], Choice]:
    """Give the participant's track in each clip."""
    rows, choice = participant_rows(clips, settings)
    return [make_track(clip.seen, own) for clip, own in zip(clips, rows, strict=True)], choice


def participant_rows(clips: Sequence[Clip], settings: ScreenSettings) -> tuple[list[Ints], Choice]:
    """Give each frame's row of the participant's face, or -1."""
    tracklets = [participant.find_tracklets(clip.seen, settings.stills) for clip in clips]
    named: list[participant.Tracklet | None] = [None] * len(clips)
    if settings.face is not None:
        pairs = zip(clips, tracklets, strict=True)
        named = [participant.hinted(clip.seen, own, settings.face) for clip, own in pairs]
        if not any(named):
            cause = f"no face was found at {settings.face.x:g}, {settings.face.y:g}"
            raise InputError(clips[0].recording.path, cause, "Give --face a point on the face")
    observed = [clip.seen for clip in clips]
    picked, doubts = picked_faces([clip.human for clip in clips], observed, tracklets)
    named = [new or old for new, old in zip(picked, named, strict=True)]
    if settings.participant == "adult" and not any(named):
        anyone, tracklets = any(tracklets), participant.adults(tracklets)
        doubts += [_ONLY_A_CHILD] if anyone and not any(tracklets) else []
    everyone = [tracklet for own in tracklets for tracklet in own]
    anchor = next(filter(None, named), None) or participant.youngest(everyone)
    nobody = [np.full(len(clip.seen.time_ms), -1) for clip in clips]
    if anchor is None:
        return nobody, Choice(None, (*doubts,))
    youth, age_years = participant.typical_youth(everyone, anchor), _child_age(clips, settings)
    if not any(named) and age_years is not None and too_grown_for(youth, age_years):
        return nobody, Choice("adult", (*doubts, _ONLY_AN_ADULT))
    rows = [
        participant.choose_rows(clip.seen, own, youth, name)
        for clip, own, name in zip(clips, tracklets, named, strict=True)
    ]
    if youth < 0 and not any(named) and settings.participant != "adult":
        doubts += _doubts_of_an_adult(clips, anchor)
    return rows, Choice("adult" if youth < 0 else "child", (*doubts,))


def _child_age(clips: Sequence[Clip], settings: ScreenSettings) -> float | None:
    """Give the age by which a plainly older face is ruled out, if any is to be."""
    faces = [clip.seen.candidates for clip in clips]
    # Observations of 0.2.0 tell age too roughly to rule anyone out.
    if settings.participant == "adult" or any(len(f["frame"]) and "youth" not in f for f in faces):
        return None
    if clips[0].age_years is None and settings.participant == "child":
        return _USUAL_CHILD_YEARS
    return clips[0].age_years


def _doubts_of_an_adult(clips: Sequence[Clip], face: participant.Tracklet) -> list[str]:
    if any(_shows_several(clip.seen) for clip in clips):
        return [_ADULT_BESIDE_OTHERS]
    return [_ADULT_IN_A_CORNER] if face.off_centre > _IN_A_CORNER else []


def _shows_several(seen: Observations) -> bool:
    clear = seen.candidates["frame"][seen.candidates.get("eyes_seen", np.zeros(0)) > 0.5]
    return bool((np.bincount(clear, minlength=len(seen.time_ms)) > 1).mean() > 0.1)

"""From the observations of one visit to codes. No video is needed here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from lookwise.codes.arrays import Floats, Ints
from lookwise.codes.sides import Mirroring
from lookwise.errors import InputError, UsageError
from lookwise.results.recordings import Recording
from lookwise.screen import participant
from lookwise.screen.calibration import AWAY, Layout, Screen, calibrate
from lookwise.screen.coder import Coder, LabModel
from lookwise.screen.decoding import Decoded
from lookwise.screen.human import HumanWork, marked_mirroring, picked_faces
from lookwise.screen.known import KnownMoment, detect_mirroring, image_places, places_at
from lookwise.screen.labels import teaching_looks, with_labels
from lookwise.screen.learning.adaptation import adapt, contradicts
from lookwise.screen.maturity import too_grown_for
from lookwise.screen.participant import FaceHint
from lookwise.screen.quality import Quality, judge
from lookwise.screen.track import FaceTrack, make_track
from lookwise.vision.observations import Observations

_ADULT_BESIDE_OTHERS = "several faces are in view and none looks like a child's"
_ONLY_AN_ADULT = "only an adult seems to be in view: if that is the child, pick the face in review"
NO_CHILD = "no child"
_UNUSUAL_SCREEN = "the screen seems to be of an unusual size, or off centre"
OPPOSITE_LABELS = "the labels' sides seem swapped: check --sides and --mirrored"


@dataclass(frozen=True)
class ScreenSettings:
    layout: Layout = "sides"
    mirrored: bool | None = None
    """None lets known moments decide, and without them assumes no."""
    stills: bool = False
    face: FaceHint | None = None

    def __post_init__(self) -> None:
        if self.layout not in ("sides", "single"):
            raise UsageError("The layout must be sides or single.")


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
    doubts = list(choice.doubts)
    coder, mirroring, known = fit_coder(clips, tracks, settings, model or LabModel())
    clips = [_with_reviewed_looks(clip, mirroring, settings.layout) for clip in clips]
    unaided = coder.screen
    if not coder.stills and any(clip.labels is not None for clip in clips):
        taught = [teaching_looks(clip.seen.time_ms, clip.labels, mirroring) for clip in clips]
        if contradicts(coder, tracks, taught):
            doubts.append(OPPOSITE_LABELS)
        else:
            coder = adapt(coder, tracks, taught, known)
    # Labels excuse an unusual screen only if they moved it.
    if not coder.stills and coder.screen == unaided and not coder.model.prior.expects(unaided):
        doubts.append(_UNUSUAL_SCREEN)
    coded = []
    for clip, track in zip(clips, tracks, strict=True):
        decoded = coder.decode(track)
        if clip.chances is not None:
            decoded = coder.with_chances(track, decoded, clip.chances)
        if _ONLY_AN_ADULT in doubts:
            decoded.reason[clip.seen.candidates["frame"]] = NO_CHILD
        frames = frames_table(track, decoded, settings.layout, mirroring)
        quality = judge(track, coder.screen, decoded, doubts)
        frames = with_labels(frames, clip.labels)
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
) -> tuple[Coder, Mirroring, list[Ints]]:
    """Calibrate without labels. Also give the mirroring, and each frame's known place."""

    model = model.for_readings_of(clips[0].seen.models.get("gaze"))

    def calibrated(mirroring: Mirroring, known: list[Ints] | None = None) -> Coder:
        seen = model.in_a_mirror() if mirroring.mirrored else model
        if settings.stills or all(len(track.time_ms) == 1 for track in tracks):
            return Coder(seen.prior.screen(settings.layout), seen, stills=True)
        return Coder(calibrate(tracks, settings.layout, known, seen.prior), seen)

    mirroring = Mirroring.stated(settings.mirrored)
    coder = calibrated(mirroring)
    places = [places_at(clip.seen.time_ms, clip.known) for clip in clips]
    has_targets = not coder.stills and any(clip.known for clip in clips)
    if has_targets and settings.mirrored is None:
        mirroring = detect_mirroring(tracks, list(map(coder.decode, tracks)), places)
    # Where the mirroring is only assumed, the sides of the targets cannot be trusted.
    if mirroring.state == "assumed no":
        places = [np.where(place == "center", place, "") for place in places]
    known = [image_places(place, mirroring) for place in places]
    return calibrated(mirroring, known) if has_targets else coder, mirroring, known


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
    everyone = [tracklet for own in tracklets for tracklet in own]
    anchor = next(filter(None, named), None) or participant.youngest(everyone)
    nobody = [np.full(len(clip.seen.time_ms), -1) for clip in clips]
    if anchor is None:
        return nobody, Choice(None, (*doubts,))
    youth, age_years = participant.typical_youth(everyone, anchor), clips[0].age_years
    if any(
        "youth" not in clip.seen.candidates and own
        for clip, own in zip(clips, tracklets, strict=True)
    ):
        age_years = None  # observations of 0.2.0 tell age too roughly to rule anyone out
    if not any(named) and age_years is not None and too_grown_for(youth, age_years):
        return nobody, Choice("adult", (*doubts, _ONLY_AN_ADULT))
    rows = [
        participant.choose_rows(clip.seen, own, youth, name)
        for clip, own, name in zip(clips, tracklets, named, strict=True)
    ]
    if youth < 0 and not any(named) and any(_shows_several(clip.seen) for clip in clips):
        doubts.append(_ADULT_BESIDE_OTHERS)
    return rows, Choice("adult" if youth < 0 else "child", (*doubts,))


def _shows_several(seen: Observations) -> bool:
    clear = seen.candidates["frame"][seen.candidates.get("eyes_seen", np.zeros(0)) > 0.5]
    return bool((np.bincount(clear, minlength=len(seen.time_ms)) > 1).mean() > 0.1)


def frames_table(
    track: FaceTrack, decoded: Decoded, layout: Layout, mirroring: Mirroring
) -> pd.DataFrame:
    """Lay out a clip's codes in the participant's sides."""
    names = [mirroring.convert(look) for look in ("left", "right", "away")]
    known = np.nan_to_num(decoded.probabilities)
    choice = known.argmax(axis=1)
    if layout == "single":
        choice = np.where(known[:, AWAY] > 0.5, AWAY, 3)
    looks = np.array([*names, "on", "missing"], object)[np.where(decoded.reason == "", choice, -1)]
    chances = dict(zip(names, decoded.probabilities.T.round(4), strict=True))
    numbers = np.hstack([track.gaze_deg, track.head_deg, track.box]).round(1)
    angles = [f"{part}_{axis}_deg" for part in ("gaze", "head") for axis in ("yaw", "pitch")]
    return pd.DataFrame(
        {
            "frame": np.arange(len(looks)),
            "time_ms": track.time_ms,
            "look": looks,
            **{f"p_{look}": chances[look] for look in ("left", "right", "away")},
            "reason": decoded.reason,
            "source": "model",
            **dict(zip([*angles, "face_x", "face_y", "face_w", "face_h"], numbers.T, strict=True)),
        }
    )

"""The kinds of frame in Lookit's frame player, and the events that bound their stimuli.

Each entry is from the frame's `component.js` in ember-lookit-frameplayer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from lookwise.lookit.responses import Frame


@dataclass(frozen=True)
class FrameKind:
    starts: tuple[str, ...] = ()
    """The events that start a trial. Without any, the frame has no trial."""
    clears: str = ""
    """An event that blanks the screen between pictures, and a last time as the trial ends."""
    end: str = ""
    """An event that ends the trial, beside those that end any."""


_VIDEO = FrameKind(("videoStarted", "audioStarted"))
_PICTURES = FrameKind(("displayImages", "displayAllImages", "startAudio"))
_TRIANGLES = FrameKind(("startTestTrial",), "clearTriangles")
_AFTER_AN_INTRO = FrameKind(("startTestVideo", "startAlternateVideo", "startTestImages"))
_AS_RECORDING_BEGINS = FrameKind(("startRecording",))
_WITHOUT_TRIALS = """
    lookit-calibration lookit-start-recording lookit-stop-recording lookit-text lookit-instructions
    lookit-instruction-video lookit-survey lookit-mood-questionnaire lookit-exit-survey exit-survey
    lookit-iframe lookit-webcam-display lookit-stimuli-preview lookit-preview-explanation
    video-preview video-config video-config-quality frame-select
"""
KINDS = {
    "exp-lookit-video": _VIDEO,
    "exp-lookit-video-infant-control": _VIDEO,
    "exp-lookit-images-audio": _PICTURES,
    "exp-lookit-images-audio-infant-control": _PICTURES,
    "exp-lookit-change-detection": FrameKind(("startTestTrial",), "clearImages"),
    "exp-lookit-geometry-alternation": _TRIANGLES,
    "exp-lookit-geometry-alternation-open": _TRIANGLES,
    "exp-lookit-preferential-looking": _AFTER_AN_INTRO,
    "exp-lookit-composite-video-trial": _AFTER_AN_INTRO,
    "exp-lookit-story-page": _AS_RECORDING_BEGINS,
    "exp-lookit-dialogue-page": _AS_RECORDING_BEGINS,
    "exp-lookit-observation": _AS_RECORDING_BEGINS,
    **{f"exp-{name}": FrameKind() for name in _WITHOUT_TRIALS.split()},
}
_UNNAMED = FrameKind((*_VIDEO.starts, *_PICTURES.starts))
_TESTS = FrameKind((*_AFTER_AN_INTRO.starts, "startTestTrial"))
_INTROS = {"startAnnouncement", "startIntro"}
STARTS = {event for kind in KINDS.values() for event in kind.starts}


def kind_name(frame: Frame) -> str:
    """Give the name before each event's own. The oldest data has none."""
    names = (str(event.get("eventType")).rpartition(":")[0] for event in frame.events)
    return next(names, "")


def kind_of(frame: Frame, stated: Mapping[str, tuple[str, str]]) -> FrameKind | None:
    """Give None for a frame that is not known. `stated` has the user's start and end events."""
    name = kind_name(frame)
    if name in stated:
        start, end = stated[name]
        return FrameKind((start,), end=end)
    events = {str(event.get("eventType")).rpartition(":")[2] for event in frame.events}
    # exp-lookit-video once was what became the composite trial, whose intro is a video too.
    if name in ("", "exp-lookit-video") and events & {*_TESTS.starts, *_INTROS}:
        return _TESTS
    return KINDS.get(name) if name else _UNNAMED

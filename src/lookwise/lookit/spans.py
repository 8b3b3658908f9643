"""What a runner's data says about a response's videos."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from lookwise.formats.lookit_names import VideoName, names_consent
from lookwise.lookit.responses import Frame, Response, truth

PAUSED, NOT_FULLSCREEN, TIME_UNCERTAIN = "paused", "left_fullscreen", "time_uncertain"
AUDIO_FAILED = "audio_failed"
EXCLUDING = (PAUSED, NOT_FULLSCREEN, TIME_UNCERTAIN, AUDIO_FAILED)
"""The flags of a span that was not shown as planned, or cannot be placed in its video."""
END_OF_VIDEO = "end of video"
LATEST_MS = 12 * 3_600_000
"""How far into its video a trial can lie."""

_VIDEO_KEY = re.compile(r"videoId|sessionVideoId|videoList\.\d+|chs_recording\.filename")
_STIMULUS_KEY = re.compile(
    r"videoShown|videosShown\.\d+|audioPlayed|images\.\d+\.src|stimulus(\.\d+)?"
    r"|(left|right|center)Image"
)
_MEDIA_FILE = re.compile(
    r"""([^/\\"'<>=]{1,100})\.(?:mp4|webm|mov|ogg|ogv|mp3|wav|png|jpe?g|gif|svg)\b""", re.IGNORECASE
)


@dataclass(frozen=True)
class Span:
    """A trial or a calibration target, on the clock of its video's stream."""

    frame: Frame
    trial: str
    video: VideoName
    onset_ms: float
    offset_ms: float | None
    """None is the end of the video."""
    ended_by: str
    flags: tuple[str, ...] = ()
    place: str = ""
    """Of a calibration target: the participant's left, right or center."""
    audio_ms: float | None = None
    """When its audio started."""
    longest_ms: float | None = None
    """Where the end is the video's: the most that the trial can have lasted."""
    cue_ms: float = 0
    """How long the frame had shown a cue, before the pictures on both sides began the trial."""

    @property
    def is_possible(self) -> bool:
        return all(abs(ms or 0) <= LATEST_MS for ms in (self.onset_ms, self.offset_ms))


@dataclass(frozen=True)
class Timing:
    runner: str
    spans: list[Span]
    untimed: list[tuple[Frame, str]]
    """The frames that look like trials and cannot be placed in a video, and why."""


def videos_named(frame: Frame) -> set[VideoName]:
    """Give the videos that a frame's data or events name."""
    texts = {
        value
        for fields in (frame.data, *frame.events)
        for key, value in fields.items()
        if isinstance(value, str) and "videoStream" in value and _VIDEO_KEY.fullmatch(key)
    }
    return set(filter(None, map(VideoName.parse, texts)))


def is_consent(frame: Frame) -> bool:
    kinds = [str(event.get("eventType")).rpartition(":")[0] for event in frame.events]
    return (
        frame.data.get("frameType") == "CONSENT"
        or bool(truth(frame.data.get("chs_recording.is_consent")))
        or any(map(names_consent, [frame.id, *kinds]))
    )


def consent_clips(response: Response, videos: Iterable[VideoName]) -> set[VideoName]:
    """Older consent clips have no prefix, so the frame's type, kind and name count as well."""
    frames = [frame for frame in response.frames if is_consent(frame)]
    ids = {frame.id for frame in frames}
    named = {video for frame in frames for video in videos_named(frame)}
    return {
        video
        for video in videos
        if video.has_consent_prefix
        or (
            not video.spans_frames
            and (video in named or video.frame in ids or names_consent(video.frame))
        )
    }


def stimuli(frame: Frame) -> list[str]:
    """Give the stems of the media files shown. Text that was shown could hold the child's name."""
    texts = [str(value) for key, value in frame.data.items() if _STIMULUS_KEY.fullmatch(key)]
    stems = [unquote(stem).strip() for text in texts for stem in _MEDIA_FILE.findall(text[:5000])]
    return list(dict.fromkeys(stems))

"""Trials and calibration targets from the events of Lookit's frame player."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from lookwise.formats.lookit_names import VideoName
from lookwise.lookit.responses import Fields, Frame, Response, number
from lookwise.lookit.spans import (
    END_OF_VIDEO,
    NOT_FULLSCREEN,
    PAUSED,
    Span,
    Timing,
    is_consent,
    videos_named,
)

_TARGET = "startCalibration"
_TEST_STARTS = {"startTestTrial", "startTestVideo"}
"""In the frames that have them, any earlier video is an attention getter."""
_AUDIO_STARTS = {"startAudio", "audioStarted"}
_STARTS = {"videoStarted", "displayImages", *_AUDIO_STARTS}
_PAUSES = {"pauseStudy", "pauseTrial", "pauseVideo"}
_ENDS = {"trialCompleted", "trialComplete", "lookawayEndedTrial", "parentEndedTrial"}
_LAST_ENDS = {"stoppingCapture", "stopSessionRecording", "nextFrame"}
_PLACES = ("left", "right", "center")
_LEAST_STEP_MS = 200  # Pipe's clock moves in steps of 100 ms
_PIPE_STEP_MS = 150
_FULLSCREEN_GRACE_MS = 500


@dataclass(frozen=True)
class _Event:
    name: str
    wall_ms: float
    streams: dict[VideoName, float]
    """The stream time in each video that was being made, the frame's own first. NaN if unknown."""
    location: str


class _Clock:
    """Places events in videos, in ms, whichever unit the runner wrote."""

    def __init__(self, events: Iterable[_Event]) -> None:
        self._readings: dict[VideoName, list[tuple[float, float]]] = defaultdict(list)
        for event in events:
            for video, stream in event.streams.items():
                if stream >= 0 and not math.isnan(event.wall_ms):
                    self._readings[video].append((event.wall_ms, stream))
        self.ms_per_unit = self._unit()

    def _unit(self) -> float | None:
        """Pipe wrote seconds and RecordRTC ms under one name: the slope against the wall tells."""
        steps = [
            (first > 0, (second - first) / (later - wall))
            for readings in self._readings.values()
            for (wall, first), (later, second) in pairwise(sorted(readings))
            if second > first and later - wall >= _LEAST_STEP_MS
        ]
        # A reading of 0 may be from long before the recording began.
        slopes = [slope for running, slope in steps if running] or [slope for _, slope in steps]
        if not slopes:
            return None
        return 1 if statistics.median(slopes) > 1000**-0.5 else 1000

    def time(self, event: _Event, video: VideoName) -> tuple[float, bool]:
        """Give the event's time in the video, or NaN, and whether the wall clock had to help."""
        scale, stream = self.ms_per_unit or math.nan, event.streams.get(video, math.nan)
        if stream > 0 or (stream == 0 and scale == 1):
            return stream * scale, False
        running = [reading for reading in self._readings[video] if reading[1] > 0]
        if not running or math.isnan(event.wall_ms):
            return stream * scale, False
        wall, near = min(running, key=lambda reading: abs(reading[0] - event.wall_ms))
        estimate = near * scale + event.wall_ms - wall
        return (0, False) if stream == 0 and abs(estimate) <= _PIPE_STEP_MS else (estimate, True)


def time_frames(
    response: Response, videos: Collection[VideoName], present: set[VideoName]
) -> Timing:
    """Find the spans of a response. `videos` are all that it names or has, less consent clips."""
    sessions = [video for video in videos if video.spans_frames]
    frames = []
    for frame in response.frames:
        if not is_consent(frame):
            named = videos_named(frame)
            own = [v for v in videos if not v.spans_frames and (v.frame == frame.id or v in named)]
            frames.append((frame, [_event(fields, own, sessions) for fields in frame.events]))
    clock = _Clock(event for _, events in frames for event in events)
    unit = {1.0: " (ms)", 1000.0: " (seconds)", None: ""}[clock.ms_per_unit]
    timing = Timing(f"frame player{unit}", [], [])
    for frame, events in frames:
        restarts = 0
        for shown in _showings(events):
            trial = frame.id + f"-restart-{restarts}" * bool(restarts)
            restarts += shown[0].name != _TARGET
            video = min(shown[0].streams, key=lambda video: video not in present, default=None)
            span = video and _span(frame, trial, video, shown, events, clock)
            if span:
                timing.spans.append(span)
            elif video:
                timing.untimed.append((frame, "its events have no usable stream time"))
    return timing


def _event(fields: Fields, own: Sequence[VideoName], sessions: Sequence[VideoName]) -> _Event:
    wall_ms = _wall_ms(fields.get("timestamp"))

    def video(key: str, candidates: Sequence[VideoName]) -> VideoName | None:
        if (named := VideoName.parse(fields.get(key))) in candidates:
            return named
        # Names and events are stamped by one clock, so the latest name so far is the video's.
        earlier = [video for video in candidates if not video.named_ms > wall_ms]
        return max(earlier, key=lambda video: video.named_ms, default=None)

    stream, streams = number(fields.get("streamTime")), {}
    if clip := video("videoId", own) or min(own, key=lambda v: v.named_ms, default=None):
        streams[clip] = stream
    in_session = number(fields.get("sessionStreamTime"))
    if math.isnan(in_session) and not clip:  # older runners have the one field
        in_session = stream
    recording = "sessionVideoId" in fields or not math.isnan(in_session)
    if recording and (session := video("sessionVideoId", sessions)):
        streams[session] = in_session
    name = str(fields.get("eventType")).rpartition(":")[2]
    return _Event(name, wall_ms, streams, str(fields.get("location")))


def _wall_ms(text: object) -> float:
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000


def _showings(events: Sequence[_Event]) -> Iterator[list[_Event]]:
    """Yield the events of each trial or target, from its start to its end if it has one.

    A trial starts at its first start event, since a video logs one each time that it loops.
    """
    names = {event.name for event in events}
    starts = {_TARGET} | (names & _TEST_STARTS or (set() if _TARGET in names else _STARTS))
    shown: list[_Event] = []
    for event in events:
        if not shown:
            shown = [event] * (event.name in starts)
            continue
        shown.append(event)
        next_part = shown[0].name == _TARGET and event.name in starts
        if next_part or event.name in _PAUSES | _ENDS | _LAST_ENDS:
            yield shown
            if event.name in _ENDS:
                return
            shown = [event] * next_part
    if shown:
        yield shown


def _ending(shown: Sequence[_Event]) -> _Event | None:
    last = shown[-1]
    ended = len(shown) > 1 and last.name in _PAUSES | _ENDS | _LAST_ENDS
    if len(shown) > 1 and shown[0].name == _TARGET and last.name in {_TARGET, *_TEST_STARTS}:
        return last
    playing = [event for event in shown if event.name in ("videoStarted", "videoPaused")]
    if playing and playing[-1].name == "videoPaused" and last.name not in _PAUSES | _ENDS:
        return playing[-1]
    return last if ended else None


def _span(
    frame: Frame,
    trial: str,
    video: VideoName,
    shown: Sequence[_Event],
    events: Sequence[_Event],
    clock: _Clock,
) -> Span | None:
    start, end = shown[0], _ending(shown)
    onset, estimated = clock.time(start, video)
    offset, end_estimated = clock.time(end, video) if end else (math.inf, False)
    if end and offset <= onset:  # a stream's clock can stall or be reset as recording stops
        offset, end_estimated = onset + end.wall_ms - start.wall_ms, True
    if not offset >= onset:
        return None
    until = (end or shown[-1]).wall_ms
    flags = {
        PAUSED: end is not None and end.name in _PAUSES,
        NOT_FULLSCREEN: _out_of_fullscreen_ms(events, start.wall_ms, until) > _FULLSCREEN_GRACE_MS,
        "time_estimated": estimated or end_estimated,
        "started_twice": sum(event.name == "videoStarted" for event in shown) > 1,
        "no_end_event": end is None,
    }
    audio = [clock.time(event, video)[0] for event in shown if event.name in _AUDIO_STARTS]
    place = start.location if start.location in _PLACES else "unknown"
    return Span(
        frame,
        trial,
        video,
        onset,
        offset if end else None,
        end.name if end else END_OF_VIDEO,
        tuple(flag for flag, holds in flags.items() if holds),
        place * (start.name == _TARGET),
        audio[0] if audio else None,
    )


def _out_of_fullscreen_ms(events: Sequence[_Event], onset_ms: float, offset_ms: float) -> float:
    changes = [event for event in events if event.name in ("leftFullscreen", "enteredFullscreen")]
    if not changes:
        return 0
    outside = [changes[0].name == "enteredFullscreen"]
    outside += [event.name == "leftFullscreen" for event in changes]
    edges = pairwise([-math.inf, *(event.wall_ms for event in changes), math.inf])
    return sum(
        max(min(end, offset_ms) - max(start, onset_ms), 0)
        for (start, end), out in zip(edges, outside, strict=True)
        if out
    )

"""Trials and calibration targets from the events of Lookit's frame player."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from lookwise.codes.timeline import SIDES
from lookwise.formats.lookit_names import VideoName
from lookwise.lookit.frame_kinds import STARTS, FrameKind, kind_name, kind_of
from lookwise.lookit.pictures import side_pictures
from lookwise.lookit.responses import Fields, Frame, Response, number
from lookwise.lookit.spans import (
    AUDIO_FAILED,
    END_OF_VIDEO,
    NOT_FULLSCREEN,
    PAUSED,
    Span,
    Timing,
    is_consent,
    videos_named,
)

_TARGET = "startCalibration"
_AUDIO_STARTS = {"startAudio", "audioStarted"}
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
    subject: str
    """The place of a calibration target, or the id of a picture."""


@dataclass(frozen=True)
class _Showing:
    """A trial or a calibration target."""

    events: list[_Event]
    """From its start on."""
    end: _Event | None

    @property
    def start(self) -> _Event:
        return self.events[0]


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


def has_recorded(frame: Frame) -> bool:
    """Frames that only show the camera name a video too, and never make it."""
    return (
        not frame.events
        or any(key.startswith("videoList.") for key in frame.data)
        or any(_name_of(e) in STARTS or number(e.get("streamTime")) > 0 for e in frame.events)
    )


def time_frames(
    response: Response,
    videos: Collection[VideoName],
    present: set[VideoName],
    stated: Mapping[str, tuple[str, str]],
) -> Timing:
    """Find the spans of a response. `videos` are all that it made or has, less consent clips.

    `stated` has the start and end events of kinds of frame that the user has described.
    """
    sessions = [video for video in videos if video.spans_frames]
    frames = []
    for frame in response.frames:
        named = videos_named(frame)
        own = [v for v in videos if not v.spans_frames and (v.frame == frame.id or v in named)]
        frames.append((frame, [_event(fields, own, sessions) for fields in frame.events]))
    outside = _out_of_fullscreen([events for _, events in frames])
    frames = [(frame, events) for frame, events in frames if not is_consent(frame)]
    clock = _Clock(event for _, events in frames for event in events)
    unit = {1.0: " (ms)", 1000.0: " (seconds)", None: ""}[clock.ms_per_unit]
    timing = Timing(f"frame player{unit}", [], [])
    for frame, events in frames:
        if not any(event.streams for event in events):
            continue
        if (kind := kind_of(frame, stated)) is None:
            why = f"{kind_name(frame)} is not a known kind of frame: give its --frame-events"
            timing.untimed.append((frame, why))
            continue
        showings, restarts = _showings(events, kind), 0
        if kind.starts and all(one.start.name == _TARGET for one in showings):
            timing.untimed.append((frame, "no event says that its stimulus started"))
        for shown in showings:
            trial = f"{frame.id}-restart-{restarts}" if restarts else frame.id
            restarts += shown.start.name != _TARGET
            video = min(shown.start.streams, key=lambda video: video not in present, default=None)
            if span := video and _span(frame, trial, video, shown, clock, outside):
                timing.spans.append(span)
            elif video:
                timing.untimed.append((frame, "its events have no usable stream time"))
    return timing


def _name_of(event: Fields) -> str:
    return str(event.get("eventType")).rpartition(":")[2]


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
    subject = str(fields.get("location") or fields.get("imageId"))
    return _Event(_name_of(fields), wall_ms, streams, subject)


def _wall_ms(text: object) -> float:
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000


def _showings(events: Sequence[_Event], kind: FrameKind) -> list[_Showing]:
    """Find each trial or target. A looping video logs a start each time, and the first counts."""
    starts, ends = {_TARGET, *kind.starts}, {*_ENDS, kind.end}
    showings: list[_Showing] = []
    shown: list[_Event] = []
    for event in events:
        if not shown:
            shown = [event] if event.name in starts else []
            continue
        shown.append(event)
        is_next_part = shown[0].name == _TARGET and event.name in starts
        if is_next_part or event.name in _PAUSES | ends:
            showings.append(_Showing(shown, event))
            shown = [event] if is_next_part else []
            if event.name in ends:
                break
        elif event.name in _LAST_ENDS:
            showings.append(_Showing(shown, _earlier_end(shown, kind) or event))
            shown = []
    if shown:
        showings.append(_Showing(shown, _earlier_end(shown, kind)))
    pause = next((event for event in events if event.name in _PAUSES), None)
    if pause and kind.starts and all(one.start.name == _TARGET for one in showings):
        showings.append(_Showing([pause], pause))  # paused before its stimulus came
    return showings


def _earlier_end(shown: Sequence[_Event], kind: FrameKind) -> _Event | None:
    """Give the event after which nothing more was shown, in a trial with no end event."""
    goes = kind.clears or "videoPaused"
    changes = [e for e in shown if e.name == goes or e.name.startswith(("present", "videoStarted"))]
    has_shown = len(changes) > 1 or not kind.clears
    return changes[-1] if changes and has_shown and changes[-1].name == goes else None


def _when_both_sides_show(frame: Frame, shown: _Showing) -> _Event:
    """Give the trial's start, or the later event that ends a central cue before two pictures."""
    pictures, places = side_pictures(frame), []
    for side in SIDES:
        own = [picture for picture in pictures if picture.side == side]
        if not own:
            return shown.start
        if all(picture.is_delayed for picture in own):
            ids = {picture.id for picture in own}
            arrivals = (
                place
                for place, event in enumerate(shown.events)
                if event.name == "displayImage" and event.subject in ids
            )
            places.append(next(arrivals, 0))
    return shown.events[max(places, default=0)]


def _span(
    frame: Frame,
    trial: str,
    video: VideoName,
    shown: _Showing,
    clock: _Clock,
    outside: Sequence[tuple[float, float]],
) -> Span | None:
    start, end = _when_both_sides_show(frame, shown), shown.end
    onset, estimated = clock.time(start, video)
    offset, end_estimated = clock.time(end, video) if end else (math.inf, False)
    if end and end is not start and offset <= onset:  # the clock can stall as recording stops
        offset, end_estimated = onset + end.wall_ms - start.wall_ms, True
    if not offset >= onset:
        return None
    names, until = [event.name for event in shown.events], (end or shown.events[-1]).wall_ms
    outside_ms = sum(max(min(back, until) - max(left, start.wall_ms), 0) for left, back in outside)
    flags = {
        PAUSED: end is not None and end.name in _PAUSES,
        NOT_FULLSCREEN: outside_ms > _FULLSCREEN_GRACE_MS,
        AUDIO_FAILED: "failedToStartAudio" in names,
        "time_estimated": estimated or end_estimated,
        "started_twice": names.count("videoStarted") > 1 or "replayAudio" in names,
        "no_end_event": end is None,
    }
    audio = [clock.time(event, video)[0] for event in shown.events if event.name in _AUDIO_STARTS]
    place = start.subject if start.subject in _PLACES else "unknown"
    return Span(
        frame,
        trial,
        video,
        onset,
        offset if end else None,
        end.name if end else END_OF_VIDEO,
        tuple(flag for flag, holds in flags.items() if holds),
        place if start.name == _TARGET else "",
        audio[0] if audio else None,
        cue_ms=onset - clock.time(shown.start, video)[0],
    )


def _out_of_fullscreen(frames: Sequence[Sequence[_Event]]) -> list[tuple[float, float]]:
    """Give the stretches on the wall clock. Only changes are logged, so one lasts across frames."""
    stretches: list[tuple[float, float]] = []
    left_ms: float | None = None
    for events in frames:
        for event in events:
            if event.name == "leftFullscreen" and left_ms is None:
                left_ms = event.wall_ms
            elif event.name == "enteredFullscreen":
                if left_ms is None:  # a study begins outside, and a closing frame logs nothing
                    left_ms = max(events[0].wall_ms, stretches[-1][1]) if stretches else -math.inf
                stretches.append((left_ms, event.wall_ms))
                left_ms = None
    return stretches if left_ms is None else [*stretches, (left_ms, math.inf)]

"""Trials from the data of Lookit's jsPsych runner."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from lookwise.formats.lookit_names import VideoName, frame_index
from lookwise.lookit.responses import Frame, Response, number, truth
from lookwise.lookit.spans import END_OF_VIDEO, LATEST_MS, TIME_UNCERTAIN, Span, Timing, is_consent

_START, _STOP = "start-record", "stop-record"


@dataclass(frozen=True)
class _Trial:
    frame: Frame
    start_ms: float
    """In the video, or NaN."""
    after_ms: float
    """`time_elapsed` when the trial before it ended. A gap or an upload may have followed."""
    end_ms: float
    """Its own `time_elapsed`."""

    @property
    def guessed(self) -> bool:
        return self.frame.data.get("chs_recording.start_time_source") == "fallback"


def is_jspsych(response: Response) -> bool:
    return any("trial_type" in frame.data for frame in response.frames)


def time_trials(response: Response, videos: Collection[VideoName]) -> Timing:
    """Find the spans of a response. `videos` are all that it names or has, less consent clips."""
    by_frame = {video.frame.removesuffix("-multiframe"): video for video in videos}
    recorded: dict[VideoName, list[_Trial]] = defaultdict(list)
    sessions: set[VideoName] = set()
    session, after_ms = None, 0.0
    for frame in sorted(response.frames, key=lambda frame: frame_index(frame.id)):
        kind, end_ms = str(frame.data.get("trial_type")), number(frame.data.get("time_elapsed"))
        named = VideoName.parse(frame.data.get("chs_recording.filename"))
        video = named or by_frame.get(frame.id) or session
        if kind.startswith((_START, _STOP)):
            session = video if kind.startswith(_START) else None
        elif video is not None and video in videos and not is_consent(frame):
            start_ms = number(frame.data.get("chs_recording.stream_time.trial_start_ms"))
            recorded[video].append(_Trial(frame, start_ms, after_ms, end_ms))
            if video == session or truth(frame.data.get("chs_recording.is_session_recording")):
                sessions.add(video)
        after_ms = end_ms
    timing = Timing("jsPsych", [], [])
    for video, trials in recorded.items():
        for span in _in_session(video, trials) if video in sessions else _in_own(video, trials):
            if math.isnan(span.onset_ms):
                timing.untimed.append((span.frame, "it has no stream time and no time_elapsed"))
            else:
                timing.spans.append(span)
    return timing


def _in_own(video: VideoName, trials: list[_Trial]) -> Iterator[Span]:
    """A trial's own recording stops when it ends, and starts a little after it does."""
    for trial in trials:
        known = not math.isnan(trial.start_ms)
        onset = trial.start_ms if known else 0.0
        flags = [TIME_UNCERTAIN] * trial.guessed + ["time_estimated"] * (not known)
        longest = trial.end_ms - trial.after_ms
        yield Span(
            trial.frame,
            trial.frame.id,
            video,
            onset,
            None,
            END_OF_VIDEO,
            tuple(flags),
            longest_ms=longest if 0 < longest <= LATEST_MS else None,
        )


def _in_session(video: VideoName, trials: list[_Trial]) -> Iterator[Span]:
    """Ends are known on jsPsych's clock alone, so find where the video begins on it.

    No trial starts before the last one ended, and the trial with the least gap fixes the offset.
    """
    zeros = [(trial.guessed, trial.after_ms - trial.start_ms) for trial in trials]
    zeros = [(guessed, zero) for guessed, zero in zeros if not math.isnan(zero)]
    best = [zero for guessed, zero in zeros if not guessed] or [zero for _, zero in zeros]
    zero = max(best, default=trials[0].after_ms)
    for trial, following in zip(trials, [*trials[1:], None], strict=True):
        known = not math.isnan(trial.start_ms)
        onset = trial.start_ms if known else trial.after_ms - zero
        ends = [trial.end_ms - zero, following.start_ms if following else math.nan]
        offset = min((end for end in ends if end >= onset), default=None)
        flags = (TIME_UNCERTAIN,) * (trial.guessed or not known)
        ended_by = END_OF_VIDEO if offset is None else "time_elapsed"
        yield Span(trial.frame, trial.frame.id, video, onset, offset, ended_by, flags)
